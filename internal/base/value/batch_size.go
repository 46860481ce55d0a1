package value

// MaxBatchBytes is about the most that a batch's values may take, apart from its largest row. A value counts each time that it
// appears, even if the rows share its bytes, because whoever takes the batch may copy it or work on it once for each.
const MaxBatchBytes = 1 << 20

// MostRows returns how many rows so many vectors may have, for their own entries to stay within a few megabytes.
func MostRows(vectors int) int {
	const mostEntries, fewestRows = 256 << 10, 32
	return min(max(mostEntries/max(vectors, 1), fewestRows), BatchRows)
}

// Fitting returns where a batch must end that starts at one row, and would otherwise end at another. It has at least one row.
func Fitting(columns []*Vector, from, to int) int {
	size := 0
	for _, v := range columns {
		size += v.sizeBound(from, to)
	}
	if size <= MaxBatchBytes {
		return to
	}
	size = RowSize(columns, from)
	for row := from + 1; row < to; row++ {
		size += RowSize(columns, row)
		if size > MaxBatchBytes {
			return row
		}
	}
	return to
}

// RowSize returns the bytes that a row's values point to.
func RowSize(columns []*Vector, row int) (size int) {
	for _, v := range columns {
		if !v.Nulls[row] {
			size += v.sizeBound(row, row+1)
		}
	}
	return size
}

// sizeBound returns the bytes that some rows point to. For speed it includes whatever lies under their NULLs.
func (v *Vector) sizeBound(from, to int) (size int) {
	switch v.Type.Layout {
	case BytesLayout:
		for _, b := range v.Bytes[from:to] {
			size += len(b)
		}
	case NumericLayout:
		numerics := v.Numerics[from:to]
		for i := range numerics {
			size += numerics[i].HeapSize()
		}
	default:
	}
	return size
}

// Size returns the bytes that d points to.
func (d *Datum) Size() int { return len(d.Bytes) + d.Numeric.HeapSize() }
