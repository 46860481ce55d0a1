package value

import (
	"bytes"

	"pgsmj/internal/base/pgerr"
)

// The types here, bool and "char", are one byte wide.

type boolCodec struct{}

// boolWords are the spellings of a bool. Any prefix of at least the shortest length will do, in either case.
var boolWords = [...]struct {
	word     string
	shortest int
	truth    int64
}{
	{"true", 1, 1}, {"false", 1, 0}, {"yes", 1, 1}, {"no", 1, 0}, {"on", 2, 1}, {"off", 2, 0}, {"1", 1, 1}, {"0", 1, 0},
}

func (boolCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	given := bytes.Trim(text, numberSpace)
	for _, w := range boolWords {
		// The lengths in bytes are equal, so no letter outside ASCII can fold to a match.
		if n := len(given); n >= w.shortest && n <= len(w.word) && bytes.EqualFold(given, []byte(w.word[:n])) {
			v.Ints[row] = w.truth
			return nil
		}
	}
	return syntaxError("boolean", text)
}

func (boolCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 1 {
		return wrongByteCount(len(data), 1)
	}
	v.Ints[row] = Truth(data[0] != 0)
	return nil
}

func (boolCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	return append(dst, "ft"[v.Ints[row]])
}

func (boolCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return append(dst, byte(v.Ints[row]))
}

// charCodec writes zero as the empty string, and a byte outside ASCII as \ooo.
type charCodec struct{}

func (charCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	v.Ints[row] = int64(CharFromText(text))
	return nil
}

func (charCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 1 {
		return wrongByteCount(len(data), 1)
	}
	v.Ints[row] = int64(data[0])
	return nil
}

func (charCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	switch c := byte(v.Ints[row]); {
	case c == 0:
		return dst
	case c > 0x7f:
		return AppendOctalEscape(dst, c)
	default:
		return append(dst, c)
	}
}

func (charCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return append(dst, byte(v.Ints[row]))
}

// CharFromText returns the "char" that text stands for: a lone \ooo escape, or else its first byte.
func CharFromText(text []byte) byte {
	if len(text) == 0 {
		return 0
	}
	if code, ok := octalEscape(text); ok && len(text) == octalEscapeLength {
		return byte(code)
	}
	return text[0]
}

// wrongByteCount reports a binary value of fixed width that has another.
func wrongByteCount(got, want int) error {
	switch {
	case got > want:
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
	case want == 1:
		return pgerr.New(pgerr.ProtocolViolation, "no data left in message")
	default:
		return errShortMessage
	}
}
