// Package charset converts text between UTF-8, which is all that pgsmj holds, and a client's encoding. Each conversion is
// PostgreSQL's, byte for byte; an encoding for which that cannot be promised is refused.
package charset

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Encoding is a superset of ASCII with one or two bytes to a character. A nil Encoding is UTF-8.
type Encoding struct {
	name string
	// isLead reports whether a byte starts a pair, and isPair whether two bytes are well formed. Both are nil if there are
	// no pairs.
	isLead func(first byte) bool
	isPair func(first, second byte) bool
	table  func() *table
}

// table maps the characters beyond ASCII to their codes and back. A code is a byte, or a pair in big-endian order. 0 is none.
type table struct {
	characters []rune
	codes      map[rune]uint16
}

// Width returns the length of the character that starts with a byte. e must not be nil.
func (e *Encoding) Width(first byte) int {
	if e.isLead != nil && e.isLead(first) {
		return 2
	}
	return 1
}

// Whole returns the length of text without the unfinished character that it may end in.
func (e *Encoding) Whole(text []byte) int {
	if e == nil {
		for at := len(text) - 1; at >= max(0, len(text)-utf8.UTFMax); at-- {
			if utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
				return at
			}
		}
		return len(text)
	}
	at := 0
	for at < len(text) && at+e.Width(text[at]) <= len(text) {
		at += e.Width(text[at])
	}
	return at
}

// Decode appends text as UTF-8. If it fails, it has appended all that came before the bad character.
func (e *Encoding) Decode(dst, text []byte) ([]byte, error) {
	if e == nil {
		err := value.CheckUTF8(text)
		if err != nil {
			text = text[:validUTF8(text)]
		}
		return append(dst, text...), err
	}
	characters := e.table().characters
	for len(text) > 0 {
		if 0 < text[0] && text[0] < utf8.RuneSelf {
			dst, text = append(dst, text[0]), text[1:]
			continue
		}
		code, width := int(text[0]), e.Width(text[0])
		if code == 0 || width > len(text) || width == 2 && !e.isPair(text[0], text[1]) {
			return dst, pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": % #x`,
				e.name, text[:min(width, len(text))])
		}
		if width == 2 {
			code = code<<8 | int(text[1])
		}
		if characters[code] == 0 {
			return dst, untranslatable(text[:width], e.name, "UTF8")
		}
		dst, text = utf8.AppendRune(dst, characters[code]), text[width:]
	}
	return dst, nil
}

// DecodeLossily returns text as UTF-8, with U+FFFD for each character that has no form there.
func (e *Encoding) DecodeLossily(text []byte) (decoded []byte) {
	if e == nil {
		return bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
	}
	for len(text) > 0 {
		width := min(e.Width(text[0]), len(text))
		var err error
		decoded, err = e.Decode(decoded, text[:width])
		if err != nil {
			decoded = utf8.AppendRune(decoded, utf8.RuneError)
		}
		text = text[width:]
	}
	return decoded
}

func validUTF8(text []byte) (length int) {
	for {
		r, size := utf8.DecodeRune(text[length:])
		if r == 0 || r == utf8.RuneError && size <= 1 {
			return length
		}
		length += size
	}
}

// Encode appends UTF-8 text in the encoding. If it fails, it has appended all that came before the bad character.
func (e *Encoding) Encode(dst, text []byte) ([]byte, error) {
	dst, rest := e.encode(dst, text)
	if len(rest) > 0 {
		_, size := utf8.DecodeRune(rest)
		return dst, untranslatable(rest[:size], "UTF8", e.name)
	}
	return dst, nil
}

// encode stops at a character that the encoding lacks.
func (e *Encoding) encode(dst, text []byte) (_, rest []byte) {
	if e == nil || isASCII(text) {
		return append(dst, text...), nil
	}
	codes := e.table().codes
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		code := uint16(r)
		if r >= utf8.RuneSelf {
			code = codes[r]
			if code == 0 {
				break
			}
		}
		if code > 0xFF {
			dst = append(dst, byte(code>>8))
		}
		dst, text = append(dst, byte(code)), text[size:]
	}
	return dst, text
}

// Approximate encodes a message that must get through, with a question mark for each character that cannot.
func (e *Encoding) Approximate(message string) string {
	encoded, rest := e.encode(nil, bytes.ToValidUTF8([]byte(message), []byte("?")))
	for len(rest) > 0 {
		_, size := utf8.DecodeRune(rest)
		encoded, rest = e.encode(append(encoded, '?'), rest[size:])
	}
	return string(encoded)
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

func untranslatable(character []byte, from, to string) error {
	return pgerr.New(pgerr.UntranslatableCharacter,
		`character with byte sequence % #x in encoding "%s" has no equivalent in encoding "%s"`, character, from, to)
}
