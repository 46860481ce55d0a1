package exectest

import (
	"bytes"
	"math/rand/v2"
	"strconv"
	"testing"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// Row is a row of integers, numerics and text.
type Row []value.Datum

// Null is NULL.
var Null = value.Datum{Null: true}

// Int returns an integer.
func Int(n int) value.Datum { return value.Datum{Int: int64(n)} }

// Text returns a string, which must not be empty.
func Text(s string) value.Datum { return value.Datum{Bytes: []byte(s)} }

func (r Row) String() string {
	text := make([]byte, 0, 128)
	for _, d := range r {
		switch {
		case d.Null:
			text = append(text, "NULL"...)
		case d.Bytes != nil:
			text = append(text, d.Bytes...)
		case d.Int != 0:
			text = strconv.AppendInt(text, d.Int, 10)
		default:
			text = d.Numeric.AppendText(text)
		}
		text = append(text, '|')
	}
	return string(text)
}

// CheckSameRows fails unless got and want are the same rows, in any order.
func CheckSameRows(tb testing.TB, got, want []Row) {
	tb.Helper()
	surplus := map[string]int{}
	for _, row := range got {
		surplus[row.String()]++
	}
	for _, row := range want {
		surplus[row.String()]--
	}
	for row, count := range surplus {
		if count != 0 {
			tb.Fatalf("got %d rows, want %d; among the differences, %+d of %.200s", len(got), len(want), count, row)
		}
	}
}

// appendBatch copies out a batch's rows.
func appendBatch(rows []Row, b *value.Batch) []Row {
	for i := range b.Rows {
		row := make(Row, len(b.Columns))
		for column, v := range b.Columns {
			row[column] = v.Datum(i)
			row[column].Bytes = bytes.Clone(row[column].Bytes)
		}
		rows = append(rows, row)
	}
	return rows
}

// Input is an operator that is as awkward as an input may be. It cuts its batches at random, and leaves rubbish under
// their NULLs.
type Input struct {
	Types   []*value.Type
	Streams [][]Row
	Seed    uint64
	// Err, if set, is what each stream ends with.
	Err error
}

// Deal divides rows among streams, in turn.
func Deal(rows []Row, streams int) [][]Row {
	dealt := make([][]Row, streams)
	for i, row := range rows {
		dealt[i%streams] = append(dealt[i%streams], row)
	}
	return dealt
}

func (op *Input) Open(s *exec.Scope) ([]exec.Stream, error) {
	streams := make([]exec.Stream, len(op.Streams))
	for i, rows := range op.Streams {
		streams[i] = func(emit exec.Emit) error {
			random, b := rand.New(rand.NewPCG(op.Seed, uint64(i))), value.NewBatch(op.Types)
			for ; len(rows) > 0; rows = rows[b.Rows:] {
				size := []int{1, 1 + random.IntN(8), 1 + random.IntN(value.BatchRows), value.BatchRows}[random.IntN(4)]
				b.Resize(min(size, len(rows)))
				setRows(b, rows)
				if err := s.Cut(b, emit); err != nil {
					return err
				}
			}
			return op.Err
		}
	}
	return streams, nil
}

func setRows(b *value.Batch, rows []Row) {
	for column, v := range b.Columns {
		for i, row := range rows[:b.Rows] {
			d := row[column]
			if d.Null {
				d.Int, d.Bytes = int64(i%3), []byte("rubbish")
			}
			v.Set(i, d)
		}
	}
}
