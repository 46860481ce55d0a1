package value

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// maxNameLength is the most bytes that a name holds: PostgreSQL's NAMEDATALEN, less the terminator.
const maxNameLength = 63

// verbatimBinary is the binary half of a codec whose values are their own binary form.
type verbatimBinary struct{}

func (verbatimBinary) ParseBinary(v *Vector, row int, data []byte) error {
	v.Bytes[row] = data
	return nil
}

func (verbatimBinary) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return memory.Append(dst, v.Bytes[row])
}

// textCodec serves text, varchar, bpchar and unknown. It is too hot to validate: bytes from a client must pass
// CheckUTF8 first.
type textCodec struct{ verbatimBinary }

func (textCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	v.Bytes[row] = text
	return nil
}

func (textCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	return memory.Append(dst, v.Bytes[row])
}

// nameCodec cuts a long name short in text form, and rejects it in binary form.
type nameCodec struct{ textCodec }

func (nameCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	v.Bytes[row] = TruncateName(text)
	return nil
}

func (nameCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) > maxNameLength {
		return pgerr.New(pgerr.NameTooLong, "identifier too long").
			WithDetail("Identifier must be less than %d characters.", maxNameLength+1)
	}
	v.Bytes[row] = data
	return nil
}

// TruncateName returns as many whole characters of text as a name holds.
func TruncateName(text []byte) []byte {
	if len(text) <= maxNameLength {
		return text
	}
	end := maxNameLength
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// TrimPadding returns a bpchar without its trailing spaces, which do not count when it is compared.
func TrimPadding(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] == ' ' {
		b = b[:len(b)-1]
	}
	return b
}

// CheckUTF8 fails unless data may be a text value: valid UTF-8 with no NUL.
func CheckUTF8(data []byte) error {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRune(data)
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		data = data[size:]
	}
	// The message shows as many bytes as the first one announces.
	announced := bits.LeadingZeros8(^data[0])
	if announced < 2 || announced > utf8.UTFMax {
		announced = 1
	}
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": % #x`,
		data[:min(announced, len(data))])
}
