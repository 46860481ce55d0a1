package exectest

import (
	"encoding/binary"
	"fmt"
	"testing"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

// KeyTypes are the types of key that benchmarks try.
var KeyTypes = []*value.Type{value.Int8, value.UUID, value.Text}

// Table is an operator that emits batches made beforehand, so that a benchmark measures only what reads them.
type Table struct {
	Types   []*value.Type
	Batches []*value.Batch
}

// NewTable returns rows of a key, an integer and a numeric. key gives each row's key as a number, and keys order as those do.
func NewTable(keyType *value.Type, rows int, key func(row int) uint32) *Table {
	t := &Table{Types: []*value.Type{keyType, value.Int4, value.Numeric}}
	for first := 0; first < rows; first += value.BatchRows {
		b := value.NewBatch(t.Types)
		b.Resize(min(value.BatchRows, rows-first))
		for i := range b.Rows {
			b.Columns[0].Set(i, keyOf(keyType, key(first+i)))
			b.Columns[1].Ints[i] = int64(first + i)
			b.Columns[2].Numerics[i] = numeric.FromScaled(int64(first+i)*37%100_000, 2)
		}
		t.Batches = append(t.Batches, b)
	}
	return t
}

func keyOf(t *value.Type, n uint32) value.Datum {
	switch t {
	case value.UUID:
		scrambled := uint64(n) * 0x9E3779B97F4A7C15
		high := binary.BigEndian.AppendUint64(nil, uint64(n)<<32|scrambled>>32)
		return value.Datum{Bytes: binary.BigEndian.AppendUint64(high, scrambled)}
	case value.Text:
		return value.Datum{Bytes: fmt.Appendf(nil, "customer-%010d@example.com", n)}
	}
	return value.Datum{Int: int64(n)}
}

func (op *Table) Open(*exec.Scope) ([]exec.Stream, error) {
	return []exec.Stream{func(emit exec.Emit) error {
		for _, b := range op.Batches {
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// Benchmark runs an operator of one stream, which must return so many rows, and reports the time for each.
func Benchmark(b *testing.B, setup Setup, op exec.Operator, rows int) {
	for b.Loop() {
		rig, got := NewRig(b, setup), 0
		err := rig.Scope.Run(op, func(*exec.Scope) {}, func(batch *value.Batch) error {
			got += batch.Rows
			return nil
		})
		if err != nil || got != rows || rig.Store.Close() != nil {
			b.Fatalf("got %d rows, want %d: %v", got, rows, err)
		}
	}
	ReportPerRow(b, rows)
}

// ReportPerRow reports the time for a row, once a benchmark has ended whose every iteration had so many.
func ReportPerRow(b *testing.B, rows int) {
	b.ReportMetric(0, "ns/op") // Zero leaves it out.
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
