package kernel

import (
	"bytes"

	"pgsmj/value"
	"pgsmj/value/datetime"
	"pgsmj/value/json"
)

// jsonWriter appends to_json's text of one row. It has buffers of its own, so it serves one goroutine.
type jsonWriter = func(dst []byte, v *value.Vector, row int) []byte

// NewJSONWriter returns a function that appends to_json's text of a value of type t, and null for NULL.
// A json.Normalizer makes to_jsonb's result of that.
func NewJSONWriter(t *value.Type, s *value.Settings) func(dst []byte, v *value.Vector, row int) []byte {
	write := newJSONValueWriter(t.Underlying(), s)
	return func(dst []byte, v *value.Vector, row int) []byte {
		if v.Nulls[row] {
			return append(dst, "null"...)
		}
		return write(dst, v, row)
	}
}

func newJSONValueWriter(t *value.Type, s *value.Settings) jsonWriter {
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
	text = append(text, '"', '"')
	copy(text[start+1:len(text)-1], text[start:])
	text[start] = '"'
	return text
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
