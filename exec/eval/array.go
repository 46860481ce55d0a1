package eval

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// elementsOf returns an empty vector for the elements of an array type.
func elementsOf(array *value.Type) *value.Vector {
	return &value.Vector{Type: array.Element.Underlying()}
}

// push appends a row of from to v.
func push(v, from *value.Vector, row int) {
	v.Resize(v.Len() + 1)
	v.Set(v.Len()-1, from.Datum(row))
}

// arrayBuilder makes arrays, one at a time, in a program's arena.
type arrayBuilder struct {
	elements *value.Vector
	dims     []value.Dimension
	arena    *value.Arena
	scratch  []byte
}

func (p *Program) arrayBuilder(array *value.Type) *arrayBuilder {
	return &arrayBuilder{elements: elementsOf(array), arena: &p.arena}
}

func (a *arrayBuilder) reset() {
	a.dims = a.dims[:0]
	a.elements.Resize(0)
}

func (a *arrayBuilder) finish() []byte {
	if a.elements.Len() == 0 {
		a.dims = a.dims[:0]
	}
	a.scratch = value.AppendArray(a.scratch[:0], a.dims, a.elements)
	return a.arena.Keep(&a.scratch)
}

// array is ARRAY[…].
func (p *Program) array(e *algebra.Expr, args []evaluator) evaluator {
	built, inner := p.arrayBuilder(e.Type), elementsOf(e.Type)
	nested := len(args) > 0 && e.Args[0].Type == e.Type
	return computed(func(items []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			built.reset()
			built.dims = append(built.dims, value.Dimension{Length: int32(len(items)), Lower: 1})
			for i, item := range items {
				if !nested {
					push(built.elements, item, int(row))
				} else if err := built.stack(item.Datum(int(row)), inner, i == 0); err != nil {
					return err
				}
			}
			out.Bytes[row] = built.finish()
		}
		return nil
	}, false, e.Type, args)
}

// stack adds an array as the next item of the first dimension. NULL counts as an empty one.
func (a *arrayBuilder) stack(item value.Datum, elements *value.Vector, first bool) error {
	var dims []value.Dimension
	elements.Resize(0)
	if !item.Null {
		dims = value.ReadArray(item.Bytes, elements)
	}
	if first {
		a.dims = append(a.dims, dims...)
	}
	switch {
	case len(a.dims) > value.MaxDimensions:
		return pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)",
			len(a.dims), value.MaxDimensions)
	case !slices.Equal(dims, a.dims[1:]):
		return pgerr.New(pgerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
	}
	for i := range elements.Len() {
		push(a.elements, elements, i)
	}
	return nil
}

// unpackedArray is the array that was read last. A join or an unnest repeats one for many rows, and it is unpacked only once.
type unpackedArray struct {
	elements *value.Vector
	address  *byte  // which tells arrays apart only within a batch
	long     []byte // a copy that the elements point into, if a batch has room for few such arrays
}

func (u *unpackedArray) read(array []byte) *value.Vector {
	switch {
	case u.address == &array[0]:
	case len(array) < value.BatchBytes/16:
		u.long = nil
		value.ReadElements(array, u.elements)
	case !bytes.Equal(array, u.long):
		u.long = bytes.Clone(array)
		value.ReadElements(u.long, u.elements)
	}
	u.address = &array[0]
	return u.elements
}

func subscript(e *algebra.Expr, args []evaluator) evaluator {
	last := unpackedArray{elements: elementsOf(e.Args[0].Type)}
	var dims []value.Dimension
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		last.address = nil
		for _, row := range rows {
			array := args[0].Bytes[row]
			dims = value.AppendDimensions(dims[:0], array)
			at, inside := int64(0), len(dims) == len(args)-1
			for i := 0; inside && i < len(dims); i++ {
				offset, length := args[i+1].Ints[row]-int64(dims[i].Lower), int64(dims[i].Length)
				at, inside = at*length+offset, offset >= 0 && offset < length
			}
			out.Nulls[row] = true
			if !inside || value.ReadFixedElement(array, int(at), out, int(row)) {
				continue
			}
			out.Set(int(row), last.read(array).Datum(int(at)))
		}
		return nil
	}, true, e.Type, args)
}

func (p *Program) slice(e *algebra.Expr, args []evaluator) evaluator {
	built, elements := p.arrayBuilder(e.Type), elementsOf(e.Type)
	var dims []value.Dimension
	var skipped [value.MaxDimensions]int
	// take copies the part of the sub-array number at, of those that have the dimensions from depth on.
	var take func(depth, at int)
	take = func(depth, at int) {
		if depth == len(dims) {
			push(built.elements, elements, at)
			return
		}
		for i := range int(built.dims[depth].Length) {
			take(depth+1, at*int(dims[depth].Length)+skipped[depth]+i)
		}
	}
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		bounds := args[1:]
		for _, row := range rows {
			built.reset()
			dims = append(dims[:0], value.ReadArray(args[0].Bytes[row], elements)...)
			for i, dim := range dims {
				from, to := int64(dim.Lower), int64(dim.Lower)+int64(dim.Length)-1
				if 2*i < len(bounds) {
					from, to = max(from, bounds[2*i].Ints[row]), min(to, bounds[2*i+1].Ints[row])
				}
				skipped[i] = int(from - int64(dim.Lower))
				built.dims = append(built.dims, value.Dimension{Length: int32(max(0, to-from+1)), Lower: 1})
			}
			if len(bounds) <= 2*len(dims) {
				take(0, 0)
			}
			out.Bytes[row] = built.finish()
		}
		return nil
	}, true, e.Type, args)
}
