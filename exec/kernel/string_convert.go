package kernel

import (
	"unicode/utf8"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// The functions here convert between encodings, by way of UTF-8.

func init() {
	utf8Name := []byte("UTF8")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendConverted(dst, args[0].Bytes[row], utf8Name, args[1].Bytes[row])
	}), "convert_to(text,name)")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendConverted(dst, args[0].Bytes[row], args[1].Bytes[row], utf8Name)
	}), "convert_from(bytea,name)")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendConverted(dst, args[0].Bytes[row], args[1].Bytes[row], args[2].Bytes[row])
	}), "convert(bytea,name,name)")
	register(binary(lengthInEncoding), "length(bytea,name)")
}

// namedEncoding is an encoding with its usual name, since UTF8 and SQL_ASCII are both nil.
type namedEncoding struct {
	*charset.Encoding
	name string
}

func encodingCalled(name []byte, role string) (namedEncoding, error) {
	e, proper, err := charset.Lookup(string(name))
	switch {
	case err != nil:
		return namedEncoding{}, ErrDelegate
	case proper == "":
		return namedEncoding{}, pgerr.New(pgerr.InvalidParameterValue, `invalid %sencoding name "%s"`, role, name)
	}
	return namedEncoding{e, proper}, nil
}

func appendConverted(dst, data, fromName, toName []byte) ([]byte, error) {
	from, err := encodingCalled(fromName, "source ")
	if err != nil {
		return nil, err
	}
	to, err := encodingCalled(toName, "destination ")
	switch {
	case err != nil:
		return nil, err
	case from.name == "UTF8":
		if err := value.CheckUTF8(data); err != nil {
			return nil, err
		}
		return to.Encode(dst, data)
	case to.name != "UTF8": // Only some pairs have a conversion, and it has rules of its own.
		return nil, ErrDelegate
	}
	dst, err = from.Decode(dst, data)
	if pgerr.Is(err, pgerr.UntranslatableCharacter) {
		err = preferMalformed(err, from.Encoding, data)
	}
	return dst, err
}

// preferMalformed returns the error for a malformed character anywhere in data, which PostgreSQL looks for first, or else err.
func preferMalformed(err error, e *charset.Encoding, data []byte) error {
	var room [utf8.UTFMax]byte
	for len(data) > 0 {
		width := min(e.Width(data[0]), len(data))
		if _, fault := e.Decode(room[:0], data[:width]); pgerr.Is(fault, pgerr.CharacterNotInRepertoire) {
			return fault
		}
		data = data[width:]
	}
	return err
}

func lengthInEncoding(data, name []byte) (int64, error) {
	e, err := encodingCalled(name, "")
	if err != nil {
		return 0, err
	}
	text, err := e.Decode(nil, data)
	if e.name == "SQL_ASCII" || pgerr.Is(err, pgerr.UntranslatableCharacter) {
		return 0, ErrDelegate
	}
	return inCharacters.length(text), err
}
