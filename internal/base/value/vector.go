package value

import (
	"bytes"
	"unsafe"

	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// Element is the Go type of one value in each Layout.
type Element interface {
	int64 | float64 | numeric.Numeric | datetime.Interval | []byte
}

// Vector is a column of values of one type. Nulls, and the one slice that the type's Layout names, have an entry per
// row. The value of a null row is arbitrary. The bytes behind Bytes belong to whoever filled the vector.
type Vector struct {
	Type      *Type
	Nulls     []bool
	Ints      []int64
	Floats    []float64
	Numerics  []numeric.Numeric
	Intervals []datetime.Interval
	Bytes     [][]byte
}

// NewVector returns a vector of n zero values.
func NewVector(t *Type, n int) *Vector {
	v := &Vector{Type: t}
	v.Resize(n)
	return v
}

// Values returns v's values. T must be the Element of v's layout.
func Values[T Element](v *Vector) []T {
	var values []T
	switch to := any(&values).(type) {
	case *[]int64:
		*to = v.Ints
	case *[]float64:
		*to = v.Floats
	case *[]numeric.Numeric:
		*to = v.Numerics
	case *[]datetime.Interval:
		*to = v.Intervals
	case *[][]byte:
		*to = v.Bytes
	}
	return values
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Nulls) }

// Resize sets the number of rows. Rows that remain keep their values; new ones are arbitrary.
func (v *Vector) Resize(n int) {
	v.Nulls = resized(v.Nulls, n)
	switch v.Type.Layout {
	case IntLayout:
		v.Ints = resized(v.Ints, n)
	case FloatLayout:
		v.Floats = resized(v.Floats, n)
	case NumericLayout:
		v.Numerics = resized(v.Numerics, n)
	case IntervalLayout:
		v.Intervals = resized(v.Intervals, n)
	case BytesLayout:
		v.Bytes = resized(v.Bytes, n)
	}
}

func resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return append(s[:cap(s)], make([]T, n-cap(s))...)
}

// HasNulls reports whether any row is NULL.
func (v *Vector) HasNulls() bool {
	flags := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.Nulls))), len(v.Nulls)) // IndexByte tests 32 at a time.
	return bytes.IndexByte(flags, 1) >= 0
}

// Gather makes v the given rows of from, in that order. A negative row stands for NULL.
func (v *Vector) Gather(from *Vector, rows []int32) {
	const searchedPerRow = 32 // Searching so many rows for a NULL takes less time than gathering one flag.
	v.Resize(len(rows))
	nulls := v.Nulls[:len(rows)]
	if from.Len() <= searchedPerRow*len(rows) && !from.HasNulls() {
		clear(nulls)
	} else {
		gather(nulls, from.Nulls, rows, nulls)
	}
	switch v.Type.Layout {
	case IntLayout:
		gather(v.Ints, from.Ints, rows, nulls)
	case FloatLayout:
		gather(v.Floats, from.Floats, rows, nulls)
	case NumericLayout:
		gather(v.Numerics, from.Numerics, rows, nulls)
	case IntervalLayout:
		gather(v.Intervals, from.Intervals, rows, nulls)
	case BytesLayout:
		gather(v.Bytes, from.Bytes, rows, nulls)
	}
}

//go:noinline
func gather[T any](to, from []T, rows []int32, nulls []bool) {
	to, nulls = to[:len(rows)], nulls[:len(rows)]
	for i, row := range rows {
		switch at := int(row); {
		case uint(at) < uint(len(from)):
			to[i] = from[at]
		case at < 0:
			nulls[i] = true
		default:
			panic("a gathered row is past the vector's end")
		}
	}
}

// CopyRows copies the given rows of from to the same places in v.
func (v *Vector) CopyRows(from *Vector, rows []int32) {
	copyRows(v.Nulls, from.Nulls, rows)
	switch v.Type.Layout {
	case IntLayout:
		copyRows(v.Ints, from.Ints, rows)
	case FloatLayout:
		copyRows(v.Floats, from.Floats, rows)
	case NumericLayout:
		copyRows(v.Numerics, from.Numerics, rows)
	case IntervalLayout:
		copyRows(v.Intervals, from.Intervals, rows)
	case BytesLayout:
		copyRows(v.Bytes, from.Bytes, rows)
	}
}

func copyRows[T any](to, from []T, rows []int32) {
	for _, row := range rows {
		to[row] = from[row]
	}
}

// Datum is a single value, for constants and parameters. The field that its type's Layout names holds it.
type Datum struct {
	Null     bool
	Int      int64
	Float    float64
	Numeric  numeric.Numeric
	Interval datetime.Interval
	Bytes    []byte
}

// Datum returns one row's value, which shares its bytes with v.
func (v *Vector) Datum(row int) Datum {
	if v.Nulls[row] {
		return Datum{Null: true}
	}
	switch v.Type.Layout {
	case IntLayout:
		return Datum{Int: v.Ints[row]}
	case FloatLayout:
		return Datum{Float: v.Floats[row]}
	case NumericLayout:
		return Datum{Numeric: v.Numerics[row]}
	case IntervalLayout:
		return Datum{Interval: v.Intervals[row]}
	default:
		return Datum{Bytes: v.Bytes[row]}
	}
}

// Set stores d in one row, sharing its bytes.
func (v *Vector) Set(row int, d Datum) {
	v.Nulls[row] = d.Null
	switch v.Type.Layout {
	case IntLayout:
		v.Ints[row] = d.Int
	case FloatLayout:
		v.Floats[row] = d.Float
	case NumericLayout:
		v.Numerics[row] = d.Numeric
	case IntervalLayout:
		v.Intervals[row] = d.Interval
	case BytesLayout:
		v.Bytes[row] = d.Bytes
	}
}

// Truth returns the int64 that stands for b in a bool vector.
func Truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// AppendText appends the text of a row that is not null.
func (v *Vector) AppendText(dst []byte, row int, s *Settings) []byte {
	if v.Type.Opaque() {
		return append(dst, v.Bytes[row]...)
	}
	return v.Type.Codec.AppendText(dst, v, row, s)
}

// Size returns the bytes that v's values would take in a file, roughly, and those that their places in a vector take.
func (v *Vector) Size() (data, slots int64) {
	rows := int64(v.Len())
	switch v.Type.Layout {
	case IntLayout, FloatLayout:
		return rows * int64(v.Type.Size), rows * (1 + 8)
	case NumericLayout:
		return rows*8 + int64(v.sizeBound(0, v.Len())), rows * (1 + int64(unsafe.Sizeof(numeric.Numeric{})))
	case IntervalLayout:
		return rows * 16, rows * (1 + 16)
	}
	for row, b := range v.Bytes {
		if !v.Nulls[row] {
			data += int64(len(b))
		}
	}
	return data + rows, rows * (1 + int64(unsafe.Sizeof([]byte{})))
}

// Append adds all of from's rows to v, with their bytes copied to an arena.
func (v *Vector) Append(from *Vector, arena *Arena) {
	v.Nulls = append(v.Nulls, from.Nulls...)
	switch v.Type.Layout {
	case IntLayout:
		v.Ints = append(v.Ints, from.Ints...)
	case FloatLayout:
		v.Floats = append(v.Floats, from.Floats...)
	case NumericLayout:
		v.Numerics = append(v.Numerics, from.Numerics...)
	case IntervalLayout:
		v.Intervals = append(v.Intervals, from.Intervals...)
	case BytesLayout:
		for row, b := range from.Bytes {
			if from.Nulls[row] {
				b = nil
			}
			v.Bytes = append(v.Bytes, arena.Copy(b))
		}
	}
}

// slice returns a vector that shares some of v's rows.
func (v *Vector) slice(from, to int) *Vector {
	part := &Vector{Type: v.Type, Nulls: v.Nulls[from:to:to]}
	switch v.Type.Layout {
	case IntLayout:
		part.Ints = v.Ints[from:to:to]
	case FloatLayout:
		part.Floats = v.Floats[from:to:to]
	case NumericLayout:
		part.Numerics = v.Numerics[from:to:to]
	case IntervalLayout:
		part.Intervals = v.Intervals[from:to:to]
	case BytesLayout:
		part.Bytes = v.Bytes[from:to:to]
	}
	return part
}
