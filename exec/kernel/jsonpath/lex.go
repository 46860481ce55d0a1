package jsonpath

import (
	"regexp"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/json"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	numberToken
	variableToken
)

type token struct {
	kind tokenKind
	text string // without quotes and escapes
}

const (
	blanks = " \t\n\r\f"
	// wordEnders are the characters that a bare word cannot hold.
	wordEnders = `?%$.[]{}()|&!=<>@#,*:-+/\"` + blanks
)

var (
	longSymbols = []string{"&&", "||", "**", "<=", ">=", "==", "<>", "!="}
	number      = regexp.MustCompile(`^((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?`)
)

// lexer cuts a path into tokens, one ahead of the parser.
type lexer struct {
	token
	rest string
	err  error
}

// fail gives up. It ends the input, which ends every loop.
func (l *lexer) fail(err error) {
	if l.err == nil {
		l.err = err
	}
	l.token, l.rest = token{}, ""
}

func (l *lexer) reject(format string, args ...any) {
	l.fail(pgerr.New(pgerr.SyntaxError, format, args...))
}

func (l *lexer) unexpected() {
	if l.kind == endToken {
		l.reject("syntax error at end of jsonpath input")
	} else {
		l.reject(`syntax error at or near "%s" of jsonpath input`, l.text)
	}
}

func (l *lexer) advance() {
	l.skipBlanks()
	l.token = l.scan()
	if l.err != nil {
		l.token = token{}
	}
}

func (l *lexer) skipBlanks() {
	l.rest = strings.TrimLeft(l.rest, blanks)
	for strings.HasPrefix(l.rest, "/*") {
		_, rest, closed := strings.Cut(l.rest[2:], "*/")
		l.rest = strings.TrimLeft(rest, blanks)
		if !closed {
			l.reject("unexpected end of comment at end of jsonpath input")
		}
	}
}

func (l *lexer) take(size int) (taken string) {
	taken, l.rest = l.rest[:size], l.rest[size:]
	return taken
}

func wordSize(text string) int {
	if at := strings.IndexAny(text, wordEnders); at >= 0 {
		return at
	}
	return len(text)
}

func (l *lexer) scan() token {
	switch digits := number.FindString(l.rest); {
	case l.rest == "":
		return token{}
	case digits != "":
		l.take(len(digits))
		if wordSize(l.rest) > 0 { // Releases differ on 0x1F, 1_000 and 1a.
			l.fail(ErrUnsupported)
		}
		return token{numberToken, digits}
	case l.rest[0] == '"':
		return token{stringToken, l.quoted()}
	case strings.HasPrefix(l.rest, `$"`):
		l.take(1)
		return token{variableToken, l.quoted()}
	case l.rest[0] == '$' && wordSize(l.rest[1:]) > 0:
		l.take(1)
		return token{variableToken, l.take(wordSize(l.rest))}
	case l.rest[0] == '\\' || wordSize(l.rest) > 0:
		word := l.take(wordSize(l.rest))
		if strings.HasPrefix(l.rest, `\`) || strings.HasPrefix(l.rest, "/*") {
			l.fail(ErrUnsupported)
		}
		return token{wordToken, word}
	}
	for _, symbol := range longSymbols {
		if strings.HasPrefix(l.rest, symbol) {
			return token{symbolToken, l.take(len(symbol))}
		}
	}
	return token{symbolToken, l.take(1)}
}

// quoted reads a string. A backslash before a character that means nothing special is dropped.
func (l *lexer) quoted() string {
	var text []byte
	for l.take(1); l.rest != ""; {
		switch c := l.take(1)[0]; {
		case c == '"':
			return string(text)
		case c != '\\':
			text = append(text, c)
		case l.rest != "":
			text = l.appendEscaped(text)
		}
	}
	l.reject("unterminated quoted string at end of jsonpath input")
	return ""
}

var unicodeEscapes = regexp.MustCompile(`^u[[:xdigit:]]{4}(\\u[[:xdigit:]]{4})*`)

func (l *lexer) appendEscaped(text []byte) []byte {
	if escapes := unicodeEscapes.FindString(l.rest); escapes != "" {
		quoted := []byte(`"\` + l.take(len(escapes)) + `"`)
		if json.CheckEscapes(quoted) != nil {
			l.fail(ErrUnsupported)
			return nil
		}
		return append(text, json.Unquote(nil, quoted)...)
	}
	c := l.take(1)[0]
	if c == 'u' || c == 'x' || c == '\n' {
		l.fail(ErrUnsupported)
	}
	if at := strings.IndexByte("bfnrtv", c); at >= 0 {
		c = "\b\f\n\r\t\v"[at]
	}
	return append(text, c)
}

// at reports whether the token is a symbol or, in any case, a keyword.
func (l *lexer) at(text string) bool {
	return (l.kind == symbolToken || l.kind == wordToken) && len(l.text) == len(text) && strings.EqualFold(l.text, text)
}

func (l *lexer) accept(text string) bool {
	found := l.at(text)
	if found {
		l.advance()
	}
	return found
}

func (l *lexer) expect(text string) {
	if !l.accept(text) {
		l.unexpected()
	}
}

// consume returns the text of the token, which must be of a kind.
func (l *lexer) consume(kind tokenKind) string {
	text := l.text
	if l.kind != kind {
		l.unexpected()
	}
	l.advance()
	return text
}
