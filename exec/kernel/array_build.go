package kernel

import (
	"math"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(concatenateArrays, "array_cat(anycompatiblearray,anycompatiblearray)", "||(anycompatiblearray,anycompatiblearray)")
	register(extendArray(0, 1), "array_append(anycompatiblearray,anycompatible)", "||(anycompatiblearray,anycompatible)")
	register(extendArray(1, 0), "array_prepend(anycompatible,anycompatiblearray)", "||(anycompatible,anycompatiblearray)")
	register(trimArray, "trim_array(anyarray,int4)")
	register(fillArray, "array_fill(anyelement,_int4)", "array_fill(anyelement,_int4,_int4)")
}

// arrayBuilder collects one array's elements and dimensions.
type arrayBuilder struct {
	elements, scratch *value.Vector
	dims              []value.Dimension
}

func (b *arrayBuilder) add(d value.Datum) {
	n := b.elements.Len()
	b.elements.Resize(n + 1)
	b.elements.Set(n, d)
}

// addAll adds the elements of an array, if it is not NULL, and appends its dimensions to dims.
func (b *arrayBuilder) addAll(dims []value.Dimension, arrays *value.Vector, row int32) []value.Dimension {
	if arrays.Nulls[row] {
		return dims
	}
	value.ReadElements(arrays.Bytes[row], b.scratch)
	for i := range b.scratch.Len() {
		b.add(b.scratch.Datum(i))
	}
	return value.AppendDimensions(dims, arrays.Bytes[row])
}

// list gives the array one dimension. It returns true, which is how a function says that its result is not NULL.
func (b *arrayBuilder) list(lower int32) bool {
	b.dims = append(b.dims[:0], value.Dimension{Length: int32(b.elements.Len()), Lower: lower})
	return true
}

// buildingArrays returns a kernel that has fill describe each row's result, or return false for NULL.
func buildingArrays(site *Site, fill func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error)) (Kernel, error) {
	elements, err := newElements(site.Result)
	if err != nil {
		return nil, err
	}
	b := &arrayBuilder{elements: elements, scratch: value.NewVector(elements.Type, 0)}
	var result *value.Vector
	build := appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		b.elements.Resize(0)
		b.dims = b.dims[:0]
		filled, err := fill(b, args, row)
		if err == nil {
			err = value.CheckDimensions(b.dims)
		}
		result.Nulls[row] = !filled
		if err != nil || !filled {
			return dst, err
		}
		dst = value.AppendArray(dst, b.dims, b.elements)
		return dst, checkAllocation(int64(len(dst)))
	})
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		result = out
		return build(args, out, rows)
	}, nil
}

// requireAlike refuses to mix anonymous records that have different fields, which PostgreSQL takes for one type.
func requireAlike(t *value.Type, others ...*value.Type) error {
	if slices.ContainsFunc(others, func(other *value.Type) bool { return !t.Alike(other) }) {
		return ErrDelegate
	}
	return nil
}

func concatenateArrays(site *Site) (Kernel, error) {
	if err := requireAlike(site.Result, site.Args...); err != nil {
		return nil, err
	}
	var left, right []value.Dimension
	return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (_ bool, err error) {
		left, right = b.addAll(left[:0], args[0], row), b.addAll(right[:0], args[1], row)
		b.dims, err = concatenatedDimensions(left, right)
		return !args[0].Nulls[row] || !args[1].Nulls[row], err
	})
}

// concatenatedDimensions changes and returns one of its arguments. An array with one dimension less is one more item of
// the other.
func concatenatedDimensions(a, b []value.Dimension) ([]value.Dimension, error) {
	incompatible := func(detail string, args ...any) ([]value.Dimension, error) {
		return nil, pgerr.New(pgerr.ArraySubscriptError, "cannot concatenate incompatible arrays").
			WithDetail("Arrays "+detail+" are not compatible for concatenation.", args...)
	}
	outer, inner := a, b
	if len(a) < len(b) {
		outer, inner = b, a
	}
	switch {
	case len(inner) == 0:
	case len(outer) > len(inner)+1:
		return incompatible("of %d and %d dimensions", len(a), len(b))
	case len(outer) > len(inner) && !slices.Equal(outer[1:], inner):
		return incompatible("with differing dimensions")
	case len(outer) > len(inner):
		outer[0].Length++
	case !slices.Equal(outer[1:], inner[1:]):
		return incompatible("with differing element dimensions")
	default:
		outer[0].Length += inner[0].Length
	}
	return outer, nil
}

// extendArray appends or prepends, according to which argument is the array and which the element.
func extendArray(array, element int) Factory {
	return func(site *Site) (Kernel, error) {
		if !site.Args[array].IsArray() || !site.Args[array].Element.Alike(site.Args[element]) {
			return nil, ErrDelegate
		}
		return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error) {
			for i, arg := range args {
				if i == array {
					b.dims = b.addAll(b.dims, arg, row)
				} else {
					b.add(arg.Datum(int(row)))
				}
			}
			switch {
			case len(b.dims) == 0:
				return b.list(1), nil
			case len(b.dims) > 1:
				return false, pgerr.New(pgerr.DataException, "argument must be empty or one-dimensional array")
			case element < array && b.dims[0].Lower == math.MinInt32:
				return false, pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range")
			}
			return b.list(b.dims[0].Lower), nil
		})
	}
}

func trimArray(site *Site) (Kernel, error) {
	return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error) {
		var length int64
		b.dims = b.addAll(b.dims, args[0], row)
		if len(b.dims) > 0 {
			length = int64(b.dims[0].Length)
		}
		n := args[1].Ints[row]
		if n < 0 || n > length {
			return false, pgerr.New(pgerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", length)
		}
		for i := range b.dims {
			b.dims[i].Lower = 1
			if i == 0 {
				b.dims[i].Length -= int32(n)
			}
		}
		b.elements.Resize(value.ElementCount(b.dims))
		return true, nil
	})
}

func fillArray(site *Site) (Kernel, error) {
	if _, err := newElements(site.Result); err != nil {
		return nil, err
	}
	var dims []value.Dimension
	lists := []*value.Vector{value.NewVector(value.Int4, 0), value.NewVector(value.Int4, 0)}[:len(site.Args)-1]
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) (err error) {
		if err := site.Arena.Err(); err != nil {
			return err
		}
		dims, err = appendFillDimensions(dims[:0], args[1:], row, lists)
		if err != nil {
			return err
		}
		header, element := value.ArrayOfCopies(dims, args[0], int(row))
		out.Bytes[row], err = allocString(site, int64(len(header))+int64(len(element))*int64(value.ElementCount(dims)))
		if err != nil {
			return err
		}
		copy(out.Bytes[row], header)
		return fillRepeating(site, out.Bytes[row][len(header):], element)
	}), nil
}

// appendFillDimensions reads an array of lengths, and perhaps one of lower bounds. lists has a vector for each.
func appendFillDimensions(dims []value.Dimension, arrays []*value.Vector, row int32, lists []*value.Vector) ([]value.Dimension, error) {
	wrongShape := func(detail string) error {
		return pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts").WithDetail("%s", detail)
	}
	if slices.ContainsFunc(arrays, func(v *value.Vector) bool { return v.Nulls[row] }) {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	}
	for i, list := range lists {
		switch shape := value.ReadArray(arrays[i].Bytes[row], list); {
		case len(shape) > 1:
			return nil, wrongShape("Dimension array must be one dimensional.")
		case list.HasNulls():
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "dimension values cannot be null")
		case list.Len() != lists[0].Len():
			return nil, wrongShape("Low bound array has different size than dimensions array.")
		case list.Len() > value.MaxDimensions:
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)",
				list.Len(), value.MaxDimensions)
		}
	}
	for i, length := range lists[0].Ints {
		dims = append(dims, value.Dimension{Length: int32(length), Lower: 1})
		if len(lists) == 2 {
			dims[i].Lower = int32(lists[1].Ints[i])
		}
	}
	return dims, value.CheckDimensions(dims)
}
