package adapter

import (
	"database/sql/driver"
	"math"
	"strconv"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

// Decoder is the type of Column.Decode.
type Decoder = func(to Cell, raw driver.Value) bool

// Converter returns the Decoder for a column that may hold integers, floats, text and blobs. A value fits if it has one plain
// meaning in the type.
func Converter(t *value.Type) Decoder {
	switch t {
	case value.Text:
		return func(to Cell, raw driver.Value) bool { return to.SetText(spelled(raw), 0) }
	case value.Bytea:
		return convertToBytes
	case value.Int2, value.Int4, value.Int8:
		return convertToInteger
	case value.Float8:
		return convertToFloat
	case value.Bool:
		return convertToBool
	case value.UUID:
		return convertToUUID
	case value.Date:
		return convertToDate
	case value.Time:
		return convertToTime
	case value.Timestamp, value.TimestampTZ:
		return convertToTimestamp
	}
	return parseSpelled
}

// NumericConverter returns the Converter for numbers that are shown with at least some decimals. One that has more keeps them.
func NumericConverter(scale int32) Decoder {
	return func(to Cell, raw driver.Value) bool {
		n, err := numeric.Parse(spelled(raw))
		if err == nil && n.IsFinite() && n.Scale() < scale {
			n = n.Round(scale)
		}
		return err == nil && to.SetNumeric(n)
	}
}

// roundingConverter returns the Converter for numeric(precision, scale).
func roundingConverter(precision, scale int32) Decoder {
	return func(to Cell, raw driver.Value) bool {
		n, err := numeric.Parse(spelled(raw))
		if err == nil {
			n, err = n.Fit(precision, scale)
		}
		return err == nil && to.SetNumeric(n)
	}
}

var shortestFloats = &value.Settings{ExtraFloatDigits: 1}

// spelled returns a value's text. That of a blob is its bytes.
func spelled(raw driver.Value) []byte {
	switch raw := raw.(type) {
	case []byte:
		return raw
	case string:
		return []byte(raw)
	case int64:
		return strconv.AppendInt(nil, raw, 10)
	case uint64:
		return strconv.AppendUint(nil, raw, 10)
	case float64:
		return value.Float8.Codec.AppendText(nil, &value.Vector{Floats: []float64{raw}}, 0, shortestFloats)
	}
	return nil
}

func parseSpelled(to Cell, raw driver.Value) bool {
	text := spelled(raw)
	return value.CheckUTF8(text) == nil && to.Parse(text)
}

func convertToBytes(to Cell, raw driver.Value) bool {
	switch raw.(type) {
	case string, []byte:
		return to.SetBytes(spelled(raw))
	}
	return false
}

// convertToInteger takes 2.0, and does not round 2.5.
func convertToInteger(to Cell, raw driver.Value) bool {
	if parseSpelled(to, raw) {
		return true
	}
	n, err := numeric.Parse(spelled(raw))
	return err == nil && n.IsFinite() && n.MinScale() == 0 && to.Parse(n.Trunc(0).AppendText(nil))
}

func convertToFloat(to Cell, raw driver.Value) bool {
	switch raw := raw.(type) {
	case float64:
		return to.SetFloat(raw)
	case int64:
		return math.Abs(float64(raw)) < 1<<53 && to.SetFloat(float64(raw))
	}
	return parseSpelled(to, raw)
}

func convertToBool(to Cell, raw driver.Value) bool {
	if n, is := raw.(int64); is {
		return (n == 0 || n == 1) && to.SetInt(n)
	}
	return parseSpelled(to, raw)
}

func convertToUUID(to Cell, raw driver.Value) bool {
	if blob, is := raw.([]byte); is && len(blob) == value.UUIDLength {
		return to.SetBytes(blob)
	}
	return parseSpelled(to, raw)
}
