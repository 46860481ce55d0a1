package json

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The letters that may follow a backslash, other than u, and what each stands for.
const (
	escapeLetters = `"\bfnrt/`
	escapedBytes  = "\"\\\b\f\n\r\t/"
)

const unicodeEscapeSize = len(`\u0000`)

// shortString is the size up to which a string with escapes is decoded on the stack.
const shortString = 64

// AppendString appends text as a JSON string, with the fewest escapes.
func AppendString(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	done := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, done = append(dst, text[done:i]...), i+1
		if at := strings.IndexByte(escapedBytes, c); at >= 0 {
			dst = append(dst, '\\', escapeLetters[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&0xf])
		}
	}
	return append(append(dst, text[done:]...), '"')
}

// Unquote returns the text of a JSON string. That is a part of quoted if it has no escapes, and otherwise overwrites
// room, which it outgrows if that is shorter than quoted. A string from a json value must have passed CheckEscapes.
func Unquote(room, quoted []byte) []byte {
	rest := quoted[1 : len(quoted)-1]
	at := bytes.IndexByte(rest, '\\')
	if at < 0 {
		return rest
	}
	text := room[:0]
	for ; at >= 0; at = bytes.IndexByte(rest, '\\') {
		r, size := decodeEscape(rest[at:])
		text, rest = utf8.AppendRune(append(text, rest[:at]...), r), rest[at+size:]
	}
	return append(text, rest...)
}

func decodeEscape(text []byte) (r rune, size int) {
	if text[1] != 'u' {
		return rune(escapedBytes[strings.IndexByte(escapeLetters, text[1])]), 2
	}
	r = codeUnit(text)
	if utf16.IsSurrogate(r) {
		return utf16.DecodeRune(r, codeUnit(text[unicodeEscapeSize:])), 2 * unicodeEscapeSize
	}
	return r, unicodeEscapeSize
}

// codeUnit returns the value of the \u escape that starts text.
func codeUnit(text []byte) (r rune) {
	for _, c := range text[2:unicodeEscapeSize] {
		r = r<<4 | hexValue(c)
	}
	return r
}

// hexValue returns -1 for anything but a hexadecimal digit.
func hexValue(c byte) rune {
	switch lower := c | 0x20; {
	case isDigit(c):
		return rune(c - '0')
	case lower >= 'a' && lower <= 'f':
		return rune(lower-'a') + 10
	}
	return -1
}

// Spells reports whether a JSON string stands for text.
func Spells(quoted, text []byte) bool {
	var room [shortString]byte
	return len(quoted)-2 >= len(text) && bytes.Equal(Unquote(room[:], quoted), text)
}

// CompareKeys orders two JSON strings as the keys of a jsonb object are: shortest first, and then by their bytes.
func CompareKeys(a, b []byte) int {
	var roomA, roomB [shortString]byte
	a, b = Unquote(roomA[:], a), Unquote(roomB[:], b)
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}
