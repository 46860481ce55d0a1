package kernel

import "pgsmj/internal/base/value"

func init() {
	register(alongDimension(func(d value.Dimension) int32 { return d.Length }), "array_length(anyarray,int4)")
	register(alongDimension(func(d value.Dimension) int32 { return d.Lower }), "array_lower(anyarray,int4)")
	register(alongDimension(value.Dimension.Upper), "array_upper(anyarray,int4)")
	register(ofShape(func(_ *Site, dims []value.Dimension, _ []*value.Vector, row int32, out *value.Vector) {
		out.Ints[row] = int64(value.ElementCount(dims))
	}), "cardinality(anyarray)")
	register(ofShape(func(_ *Site, dims []value.Dimension, _ []*value.Vector, row int32, out *value.Vector) {
		out.Ints[row], out.Nulls[row] = int64(len(dims)), len(dims) == 0
	}), "array_ndims(anyarray)")
	register(ofShape(func(site *Site, dims []value.Dimension, _ []*value.Vector, row int32, out *value.Vector) {
		var text [value.MaxDimensions * len("[-2147483648:-2147483648]")]byte
		out.Bytes[row], out.Nulls[row] = site.Arena.Copy(value.AppendBounds(text[:0], dims)), len(dims) == 0
	}), "array_dims(anyarray)")
}

// newElements returns a vector to read an array's elements into. Only a source can look inside an opaque array.
func newElements(array *value.Type) (*value.Vector, error) {
	if !array.IsArray() {
		return nil, ErrDelegate
	}
	return value.NewVector(array.Element.Underlying(), 0), nil
}

// ofShape lifts a function of the first argument's dimensions.
func ofShape(f func(site *Site, dims []value.Dimension, args []*value.Vector, row int32, out *value.Vector)) Factory {
	return func(site *Site) (Kernel, error) {
		_, err := newElements(site.Args[0])
		var dims []value.Dimension
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			for _, row := range rows {
				dims = value.AppendDimensions(dims[:0], args[0].Bytes[row])
				f(site, dims, args, row, out)
			}
			return nil
		}, err
	}
}

// alongDimension lifts a function of the dimension that the second argument numbers. It is NULL if there is no such.
func alongDimension(f func(value.Dimension) int32) Factory {
	return ofShape(func(_ *Site, dims []value.Dimension, args []*value.Vector, row int32, out *value.Vector) {
		n := args[1].Ints[row]
		out.Nulls[row] = n < 1 || n > int64(len(dims))
		if !out.Nulls[row] {
			out.Ints[row] = int64(f(dims[n-1]))
		}
	})
}
