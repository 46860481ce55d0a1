package value

import "pgsmj/internal/base/lists"

// A batch is cut at whichever limit comes first. It then stays in the CPU's cache from one operator to the next.
const (
	BatchRows  = 1024
	BatchBytes = 128 << 10
)

// Batch is some rows, as one vector per column. It may have rows and no columns.
type Batch struct {
	Rows    int
	Columns []*Vector
}

// NewBatch returns an empty batch of the given column types.
func NewBatch(types []*Type) *Batch {
	return &Batch{Columns: lists.Map(types, func(t *Type) *Vector { return &Vector{Type: t} })}
}

// Resize sets the number of rows, as Vector.Resize does.
func (b *Batch) Resize(rows int) {
	b.Rows = rows
	for _, column := range b.Columns {
		column.Resize(rows)
	}
}

// Gather makes b the given rows of from.
func (b *Batch) Gather(from *Batch, rows []int32) {
	b.Rows = len(rows)
	for i, column := range b.Columns {
		column.Gather(from.Columns[i], rows)
	}
}

// Slice returns a batch that shares the rows of b from one index up to another. It is valid for as long as they are.
func (b *Batch) Slice(from, to int) *Batch {
	return &Batch{Rows: to - from, Columns: lists.Map(b.Columns, func(column *Vector) *Vector { return column.slice(from, to) })}
}

// Extend makes room for the row at index b.Rows, counts it, and returns its index. The vectors grow ahead of the count,
// so call Trim before handing the batch on.
func (b *Batch) Extend() int {
	row := b.Rows
	if len(b.Columns) > 0 && row == b.Columns[0].Len() {
		b.Resize(max(2*row, 16, cap(b.Columns[0].Nulls)))
	}
	b.Rows = row + 1
	return row
}

// Forget lets go of the bytes that b's vectors point to, or once did. Rows that are left over would keep large values alive.
func (b *Batch) Forget() {
	for _, column := range b.Columns {
		clear(column.Bytes[:cap(column.Bytes)])
	}
}

// Trim cuts the vectors to the rows counted by Extend.
func (b *Batch) Trim() { b.Resize(b.Rows) }

var firstRows = func() (rows [BatchRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// AllRows returns 0, 1, … n-1, for n up to BatchRows. The caller must not change them.
func AllRows(n int) []int32 { return firstRows[:n:n] }
