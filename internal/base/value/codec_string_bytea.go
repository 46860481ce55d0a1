package value

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// byteaCodec reads both text forms, \x616200 and ab\000, and writes the one that bytea_output names.
type byteaCodec struct{ verbatimBinary }

func (byteaCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) (err error) {
	if digits, ok := bytes.CutPrefix(text, []byte(`\x`)); ok {
		v.Bytes[row], err = AppendFromHex(make([]byte, 0, len(digits)/2), digits)
	} else {
		v.Bytes[row], err = AppendUnescaped(make([]byte, 0, len(text)), text)
	}
	return err
}

func (byteaCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	if !s.ByteaEscape {
		dst = memory.Grow(append(dst, `\x`...), hex.EncodedLen(len(v.Bytes[row])))
		return hex.AppendEncode(dst, v.Bytes[row])
	}
	for _, b := range v.Bytes[row] {
		switch {
		case b == '\\':
			dst = append(dst, `\\`...)
		case b < ' ' || b > '~':
			dst = AppendOctalEscape(dst, b)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

// AppendFromHex decodes pairs of hexadecimal digits, which white space may separate.
func AppendFromHex(dst, text []byte) ([]byte, error) {
	var high byte
	inPair := false
	for i, c := range text {
		digit, ok := hexDigitValue(c)
		switch {
		case ok && inPair:
			dst, inPair = append(dst, high<<4|digit), false
		case ok:
			high, inPair = digit, true
		case inPair || c != ' ' && c != '\t' && c != '\n' && c != '\r':
			r, _ := utf8.DecodeRune(text[i:])
			return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
		}
	}
	if inPair {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return dst, nil
}

func hexDigitValue(c byte) (byte, bool) {
	if c >= '0' && c <= '9' {
		return c - '0', true
	}
	lower := c | 0x20
	return lower - 'a' + 10, lower >= 'a' && lower <= 'f'
}

// AppendUnescaped decodes bytea's escape form, in which a backslash starts either \\ or \ooo.
func AppendUnescaped(dst, text []byte) ([]byte, error) {
	for {
		plain := bytes.IndexByte(text, '\\')
		if plain < 0 {
			return append(dst, text...), nil
		}
		dst, text = append(dst, text[:plain]...), text[plain:]
		switch code, isOctal := octalEscape(text); {
		case isOctal && code <= 0xff:
			dst, text = append(dst, byte(code)), text[octalEscapeLength:]
		case bytes.HasPrefix(text, []byte(`\\`)):
			dst, text = append(dst, '\\'), text[2:]
		default:
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}

const octalEscapeLength = len(`\ooo`)

// AppendOctalEscape writes b as \ooo.
func AppendOctalEscape(dst []byte, b byte) []byte {
	return append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
}

// octalEscape reads a \ooo at the start of text.
func octalEscape(text []byte) (code int, ok bool) {
	if len(text) < octalEscapeLength || text[0] != '\\' {
		return 0, false
	}
	for _, c := range text[1:octalEscapeLength] {
		if c < '0' || c > '7' {
			return 0, false
		}
		code = code<<3 | int(c-'0')
	}
	return code, true
}
