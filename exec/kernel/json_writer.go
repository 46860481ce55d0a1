package kernel

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/json"
)

// jsonWriter appends to_json's text of one row. It has buffers of its own, so it serves one goroutine.
type jsonWriter = func(dst []byte, v *value.Vector, row int) []byte

// NewJSONWriter returns a function that appends to_json's text of a value of type t, and null for NULL.
// A json.Normalizer makes to_jsonb's result of that.
func NewJSONWriter(t *value.Type, s *value.Settings) func(dst []byte, v *value.Vector, row int) []byte {
	write := newJSONValueWriter(t.Underlying(), s, ",")
	return func(dst []byte, v *value.Vector, row int) []byte {
		if v.Nulls[row] {
			return append(dst, "null"...)
		}
		return write(dst, v, row)
	}
}

// WritesAsJSON reports whether NewJSONWriter is sure to agree with PostgreSQL about t. An extension's type may have a
// cast to json, and an opaque array or record cannot be taken apart.
func WritesAsJSON(t *value.Type) bool {
	t = t.Underlying()
	switch {
	case t.Opaque():
		return !t.FromExtension() && t.Category != value.ArrayCategory && t.Category != value.CompositeCategory &&
			t.Category != value.PseudoCategory
	case t.Category == value.ArrayCategory:
		return WritesAsJSON(t.Element)
	}
	return !slices.ContainsFunc(t.Fields, func(f value.Field) bool { return !WritesAsJSON(f.Type) })
}

// newJSONValueWriter writes what is not NULL, with separator between a container's outermost items.
func newJSONValueWriter(t *value.Type, s *value.Settings, separator string) jsonWriter {
	switch t {
	case value.JSON, value.JSONB:
		return func(dst []byte, v *value.Vector, row int) []byte { return append(dst, v.Bytes[row]...) }
	case value.Text, value.Varchar, value.Bpchar, value.Name, value.Unknown:
		return func(dst []byte, v *value.Vector, row int) []byte { return json.AppendString(dst, v.Bytes[row]) }
	case value.Bool:
		return func(dst []byte, v *value.Vector, row int) []byte { return append(dst, boolAsText[v.Ints[row]]...) }
	case value.Int2, value.Int4, value.Int8, value.Float4, value.Float8, value.Numeric:
		return func(dst []byte, v *value.Vector, row int) []byte {
			return quoteUnlessFinite(t.Codec.AppendText(dst, v, row, s), len(dst))
		}
	case value.Date, value.Timestamp, value.TimestampTZ:
		return newJSONTimeWriter(t, s)
	}
	switch {
	case t.Opaque():
	case t.Category == value.ArrayCategory:
		return newJSONArrayWriter(t, s, separator)
	case t.Category == value.CompositeCategory:
		return newJSONRecordWriter(t, s, separator)
	}
	var text []byte
	return func(dst []byte, v *value.Vector, row int) []byte {
		text = v.AppendText(text[:0], row, s)
		return json.AppendString(dst, text)
	}
}

// quoteUnlessFinite makes a string of the number at text[start:] if that is NaN or an infinity, which JSON lacks.
func quoteUnlessFinite(text []byte, start int) []byte {
	if text[len(text)-1] <= '9' {
		return text
	}
	return append(slices.Insert(text, start, '"'), '"')
}

// newJSONTimeWriter amends the ISO date style to ISO 8601: a T before the time, and always minutes in the offset.
func newJSONTimeWriter(t *value.Type, s *value.Settings) jsonWriter {
	iso := &value.Settings{Settings: datetime.Settings{Zone: s.Zone}}
	return func(dst []byte, v *value.Vector, row int) []byte {
		start := len(dst)
		dst, bc := bytes.CutSuffix(t.Codec.AppendText(append(dst, '"'), v, row, iso), []byte(" BC"))
		if space := bytes.IndexByte(dst[start:], ' '); space >= 0 {
			dst[start+space] = 'T'
			if sign := bytes.LastIndexAny(dst[start:], "+-"); sign > space && bytes.IndexByte(dst[start+sign:], ':') < 0 {
				dst = append(dst, ":00"...)
			}
		}
		if bc {
			dst = append(dst, " BC"...)
		}
		return append(dst, '"')
	}
}

func newJSONArrayWriter(t *value.Type, s *value.Settings, separator string) jsonWriter {
	elements, write := value.NewVector(t.Element.Underlying(), 0), NewJSONWriter(t.Element, s)
	var next int
	var appendLevel func(dst []byte, dims []value.Dimension, separator string) []byte
	appendLevel = func(dst []byte, dims []value.Dimension, separator string) []byte {
		if len(dims) == 0 {
			next++
			return write(dst, elements, next-1)
		}
		dst = append(dst, '[')
		for i := range dims[0].Length {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = appendLevel(dst, dims[1:], ",")
		}
		return append(dst, ']')
	}
	return func(dst []byte, v *value.Vector, row int) []byte {
		dims := value.ReadArray(v.Bytes[row], elements)
		next = 0
		if len(dims) == 0 {
			return append(dst, "[]"...)
		}
		return appendLevel(dst, dims, separator)
	}
}

func newJSONRecordWriter(t *value.Type, s *value.Settings, separator string) jsonWriter {
	n := len(t.Fields)
	fields, writers, labels := make([]*value.Vector, n), make([]jsonWriter, n), make([][]byte, n)
	for i, f := range t.Fields {
		if i > 0 {
			labels[i] = []byte(separator)
		}
		labels[i] = append(json.AppendString(labels[i], []byte(f.Name)), ':')
		fields[i], writers[i] = value.NewVector(f.Type.Underlying(), 1), NewJSONWriter(f.Type, s)
	}
	return func(dst []byte, v *value.Vector, row int) []byte {
		value.ReadRecord(v.Bytes[row], fields, 0)
		dst = append(dst, '{')
		for i, write := range writers {
			dst = write(append(dst, labels[i]...), fields[i], 0)
		}
		return append(dst, '}')
	}
}
