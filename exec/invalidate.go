package exec

import (
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// A consumer that keeps a batch after its Emit has returned often gets the right answer by luck, because the producer has not
// yet reused the memory. Test binaries take that luck away. Each consumer is given a copy, which is overwritten with rubbish as
// soon as the call returns. The original cannot be overwritten, since it may point to a constant or to an operator's own rows.

// invalidating returns a stream that emits short-lived copies of another's batches.
func invalidating(stream Stream) Stream {
	return func(emit Emit) error {
		// Two copies take turns, so that the previous batch is still rubbish while the consumer has the next.
		current, previous := new(loan), new(loan)
		return stream(func(b *value.Batch) error {
			ragged := slices.ContainsFunc(b.Columns, func(v *value.Vector) bool { return v.Len() != b.Rows })
			if b.Rows < 1 || b.Rows > value.BatchRows || ragged {
				return pgerr.Bug("a batch of %d rows; with vectors of another length: %t", b.Rows, ragged)
			}
			if size := sizeBesideLargestRow(b); size > sizeTolerance*value.MaxBatchBytes {
				return pgerr.Bug("a batch of %d bytes, beside its largest row", size)
			}
			current, previous = previous, current
			current.copy(b)
			defer current.invalidate()
			return emit(&current.batch)
		})
	}
}

// sizeTolerance allows for a projection, whose input and results may each be of the most size, and for a few bytes added to each value.
const sizeTolerance = 4

func sizeBesideLargestRow(b *value.Batch) (size int) {
	if value.Fitting(b.Columns, 0, b.Rows) == b.Rows {
		return 0
	}
	largest := 0
	for row := range b.Rows {
		own := value.RowSize(b.Columns, row)
		size, largest = size+own, max(largest, own)
	}
	return size - largest
}

// loan is a copy of a batch and of the bytes that it points to.
type loan struct {
	batch value.Batch
	arena value.Arena
}

var rubbish = value.Datum{
	Int: -0x5A5A, Float: -0x5A5A, Numeric: numeric.FromInt(-0x5A5A), Interval: datetime.Interval{Micros: -0x5A5A},
	Bytes: []byte("rubbish"),
}

func (l *loan) copy(b *value.Batch) {
	for _, from := range b.Columns[len(l.batch.Columns):] {
		l.batch.Columns = append(l.batch.Columns, &value.Vector{Type: from.Type})
	}
	l.arena.Reset()
	l.batch.Resize(0)
	l.batch.Rows = b.Rows
	for i, v := range l.batch.Columns {
		v.Append(b.Columns[i], &l.arena)
		for row := range v.Bytes {
			if v.Nulls[row] { // Append leaves these empty, which would hide a consumer that reads them.
				v.Bytes[row] = l.arena.Copy(rubbish.Bytes)
			}
		}
	}
}

func (l *loan) invalidate() {
	for _, v := range l.batch.Columns {
		for _, lent := range v.Bytes {
			fill(lent, 0xA5)
		}
		fill(v.Nulls, false)
		fill(v.Ints, rubbish.Int)
		fill(v.Floats, rubbish.Float)
		fill(v.Numerics, rubbish.Numeric)
		fill(v.Intervals, rubbish.Interval)
		fill(v.Bytes, rubbish.Bytes)
	}
}

// fill doubles the filled part with each copy, since the race detector makes a loop over the elements very slow.
func fill[T any](s []T, with T) {
	for done := copy(s, []T{with}); done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}
