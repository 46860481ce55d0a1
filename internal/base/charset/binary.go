package charset

import (
	"encoding/binary"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// EncodeBinary appends a value's binary form, with the text inside it in the encoding. e must not be nil.
func (e *Encoding) EncodeBinary(dst []byte, t *value.Type, data []byte) ([]byte, error) {
	return converter{e, e.Encode}.value(dst, t, data)
}

// DecodeBinary undoes EncodeBinary. Malformed data is left for the type's codec to refuse. e must not be nil.
func (e *Encoding) DecodeBinary(dst []byte, t *value.Type, data []byte) ([]byte, error) {
	return converter{e, e.Decode}.value(dst, t, data)
}

// converter finds the text in binary values, for one direction.
type converter struct {
	encoding *Encoding
	text     func(dst, text []byte) ([]byte, error)
}

var (
	// The binary form of these is text, after a version byte that passes for ASCII.
	textual = []string{"json", "jsonb", "jsonpath", "unknown", "cstring", "refcursor", "ltree", "lquery", "ltxtquery"}
	// These mix text with other things.
	mixed = []string{"xml", "tsvector", "tsquery"}
)

func isText(t *value.Type) bool {
	return t.Category == value.StringCategory || t.Category == value.EnumCategory || slices.Contains(textual, t.Name)
}

func mayHoldText(t *value.Type) bool {
	t = t.Underlying()
	return isText(t) || t.FromExtension() || slices.Contains(mixed, t.Name) ||
		t.Category == value.CompositeCategory || t.OID == value.RecordOID || t.Element != nil && mayHoldText(t.Element)
}

func (c converter) value(dst []byte, t *value.Type, data []byte) ([]byte, error) {
	const word = 4
	t = t.Underlying()
	switch {
	case !mayHoldText(t):
		return append(dst, data...), nil
	case isText(t):
		return c.text(dst, data)
	case t.Category == value.ArrayCategory && len(data) >= word:
		header := min(3*word+2*word*int(binary.BigEndian.Uint32(data)), len(data))
		return c.parts(append(dst, data[:header]...), data[header:], 0, func(int) *value.Type { return t.Element })
	case len(t.Fields) > 0 && len(data) >= word:
		return c.parts(append(dst, data[:word]...), data[word:], word, func(i int) *value.Type {
			return t.Fields[min(i, len(t.Fields)-1)].Type
		})
	case isASCII(data) && t.Name != "xml": // whose binary form names its encoding
		return append(dst, data...), nil
	default:
		return nil, pgerr.Unsupported("type %s in binary format with the encoding %s", t, c.encoding.name).
			WithHint("Use text format, or UTF8.")
	}
}

// parts converts an array's elements or a record's fields. Each is some bytes to skip, a length, and a value.
func (c converter) parts(dst, data []byte, skip int, typeOf func(int) *value.Type) (_ []byte, err error) {
	for i := 0; len(data) >= skip+4; i++ {
		size := int(int32(binary.BigEndian.Uint32(data[skip:])))
		dst, data = append(dst, data[:skip+4]...), data[skip+4:]
		if size < 0 {
			continue
		}
		if size > len(data) {
			break
		}
		start := len(dst)
		dst, err = c.value(dst, typeOf(i), data[:size])
		if err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		data = data[size:]
	}
	return append(dst, data...), nil
}
