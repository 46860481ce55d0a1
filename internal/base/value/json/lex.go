package json

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
)

var (
	errSyntax    = pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json")
	errLoneHalf  = errSyntax.WithDetail("Unicode low surrogate must follow a high surrogate.")
	errTwoHighs  = errSyntax.WithDetail("Unicode high surrogate must not follow a high surrogate.")
	errHexDigits = errSyntax.WithDetail(`"\u" must be followed by four hexadecimal digits.`)
	errNUL       = pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
			WithDetail(`\u0000 cannot be converted to text.`)
)

// lexer cuts text that may be malformed into tokens.
type lexer struct {
	token []byte // empty at the end
	rest  []byte
	// decodable demands that every escape stands for a character that text can hold, which json does not.
	decodable bool
}

// at reports whether the token starts with c.
func (l *lexer) at(c byte) bool { return len(l.token) > 0 && l.token[0] == c }

func (l *lexer) unexpected(wanted string) error {
	if len(l.token) == 0 {
		return errSyntax.WithDetail("The input string ended unexpectedly.")
	}
	return errSyntax.WithDetail(`Expected %s, but found "%s".`, wanted, string(l.token))
}

func invalidToken(token []byte) error {
	return errSyntax.WithDetail(`Token "%s" is invalid.`, string(token))
}

func isPunctuation(c byte) bool {
	return c == ',' || c == ':' || c == '[' || c == ']' || c == '{' || c == '}'
}

func (l *lexer) advance() (err error) {
	text, size := l.rest, 0
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	switch {
	case len(text) == 0:
	case isPunctuation(text[0]):
		size = 1
	case text[0] == '"':
		size, err = l.scanString(text)
	case text[0] == '-' || isDigit(text[0]):
		size, err = scanNumber(text)
	default:
		size = max(wordEnd(text, 0), 1)
		if word := text[:size]; string(word) != "null" && string(word) != "true" && string(word) != "false" {
			err = invalidToken(word)
		}
	}
	l.token, l.rest = text[:size], text[size:]
	return err
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func wordEnd(text []byte, i int) int {
	for ; i < len(text); i++ {
		if c := text[i]; !isDigit(c) && c != '_' && c < utf8.RuneSelf && (c|0x20 < 'a' || c|0x20 > 'z') {
			break
		}
	}
	return i
}

func scanNumber(text []byte) (size int, err error) {
	accept := func(a, b byte) bool {
		found := size < len(text) && (text[size] == a || text[size] == b)
		if found {
			size++
		}
		return found
	}
	digits := func() bool {
		start := size
		for size < len(text) && isDigit(text[size]) {
			size++
		}
		return size > start
	}
	accept('-', '-')
	valid := accept('0', '0') || digits()
	if accept('.', '.') {
		valid = digits() && valid
	}
	if accept('e', 'E') {
		accept('+', '-')
		valid = digits() && valid
	}
	if end := wordEnd(text, size); end > size || !valid {
		return 0, invalidToken(text[:end])
	}
	return size, nil
}

func (l *lexer) scanString(text []byte) (size int, err error) {
	halfOpen := false // the last character was the first half of a surrogate pair
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 == len(text):
		case c == '\\' && text[i+1] == 'u':
			halfOpen, err = l.scanUnicodeEscape(text, i, halfOpen)
			if err != nil {
				return 0, err
			}
			i += unicodeEscapeSize - 1
		case halfOpen:
			return 0, errLoneHalf
		case c == '"':
			return i + 1, nil
		case c < ' ':
			return 0, errSyntax.WithDetail("Character with value 0x%02x must be escaped.", c)
		case c == '\\':
			i++
			if strings.IndexByte(escapeLetters, text[i]) < 0 {
				r, _ := utf8.DecodeRune(text[i:])
				return 0, errSyntax.WithDetail(`Escape sequence "\%c" is invalid.`, r)
			}
		}
	}
	return 0, invalidToken(text)
}

// scanUnicodeEscape checks the escape at text[at], and reports whether the second half of a pair must follow.
func (l *lexer) scanUnicodeEscape(text []byte, at int, halfOpen bool) (bool, error) {
	const firstLowSurrogate = 0xdc00
	for i := at + 2; i < at+unicodeEscapeSize; i++ {
		if i == len(text) {
			return false, invalidToken(text)
		}
		if hexValue(text[i]) < 0 {
			return false, errHexDigits
		}
	}
	r := codeUnit(text[at:])
	high := utf16.IsSurrogate(r) && r < firstLowSurrogate
	switch {
	case !l.decodable:
		return false, nil
	case high && halfOpen:
		return false, errTwoHighs
	case !high && utf16.IsSurrogate(r) != halfOpen:
		return false, errLoneHalf
	case r == 0:
		return false, errNUL
	}
	return high, nil
}
