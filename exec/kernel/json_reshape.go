package kernel

import (
	"bytes"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

// The functions here write a document out again in another layout, or make one of arrays of text.

func init() {
	register(appendingAt(func(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendIndented(&pace{env: site.Env}, dst, args[0].Bytes[row], 0)
	}), "jsonb_pretty(jsonb)")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		if err := json.CheckEscapes(args[0].Bytes[row]); err != nil {
			return nil, err
		}
		return appendStrippedJSON(dst, json.Trim(args[0].Bytes[row])), nil
	}), "json_strip_nulls(json)")
	register(jsonObjectOfTexts, "json_object(_text)", "json_object(_text,_text)", "jsonb_object(_text)", "jsonb_object(_text,_text)")
}

func appendIndented(pace *pace, dst, v []byte, depth int) (_ []byte, err error) {
	if json.KindOf(v).Scalar() {
		return append(dst, v...), nil
	}
	startLine := func(depth int) { dst = append(append(dst, '\n'), bytes.Repeat([]byte("    "), depth)...) }
	dst = append(dst, v[0])
	for i, items := 0, json.Items(v); items.Next(); i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		startLine(depth + 1)
		if items.Key != nil {
			dst = append(append(dst, items.Key...), ": "...)
		}
		dst, err = appendIndented(pace, dst, items.Value, depth+1)
		if err == nil {
			err = pace.after(len(items.Value) + depth)
		}
		if err != nil {
			return nil, err
		}
		if len(dst) > maxStringSize {
			return nil, errStringBufferFull
		}
	}
	startLine(depth)
	return append(dst, v[len(v)-1]), nil
}

// appendStrippedJSON appends a json value with no null members, no spaces, and the fewest escapes.
func appendStrippedJSON(dst, v []byte) []byte {
	switch kind := json.KindOf(v); {
	case kind == json.String:
		return json.AppendString(dst, json.Unquote(nil, v))
	case kind.Scalar():
		return append(dst, v...)
	}
	dst = append(dst, v[0])
	start := len(dst)
	for items := json.Items(v); items.Next(); {
		if items.Key != nil && json.KindOf(items.Value) == json.Null {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if items.Key != nil {
			dst = append(appendStrippedJSON(dst, items.Key), ':')
		}
		dst = appendStrippedJSON(dst, items.Value)
	}
	return append(dst, v[len(v)-1])
}

// jsonObjectOfTexts takes an array of keys and one of values, or one array in which they alternate.
func jsonObjectOfTexts(site *Site) (Kernel, error) {
	keys, values := value.NewVector(value.Text, 0), value.NewVector(value.Text, 0)
	write := NewJSONWriter(value.Text, site.Settings)
	return jsonKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		keyDims := value.ReadArray(args[0].Bytes[row], keys)
		valueDims := value.ReadArray(args[len(args)-1].Bytes[row], values)
		stride, err := 1, checkParallelArrays(keyDims, valueDims)
		if len(args) == 1 {
			stride, err = 2, checkArrayOfPairs(keyDims)
		}
		if err != nil {
			return nil, err
		}
		dst = append(dst, '{')
		for i := 0; i < keys.Len(); i += stride {
			if keys.Nulls[i] {
				return nil, pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
			}
			if i > 0 {
				dst = append(dst, ", "...)
			}
			dst = write(append(write(dst, keys, i), " : "...), values, i+stride-1)
		}
		return append(dst, '}'), nil
	}), nil
}

func checkParallelArrays(keys, values []value.Dimension) error {
	switch {
	case len(keys) > 1 || len(keys) != len(values):
		return errJSONBPathDimensions
	case value.ElementCount(keys) != value.ElementCount(values):
		return pgerr.New(pgerr.ArraySubscriptError, "mismatched array dimensions")
	}
	return nil
}

func checkArrayOfPairs(dims []value.Dimension) error {
	switch {
	case len(dims) > 2:
		return errJSONBPathDimensions
	case len(dims) == 2 && dims[1].Length != 2:
		return pgerr.New(pgerr.ArraySubscriptError, "array must have two columns")
	case len(dims) == 1 && dims[0].Length%2 != 0:
		return pgerr.New(pgerr.ArraySubscriptError, "array must have even number of elements")
	}
	return nil
}
