package exec_test

import (
	"testing"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// repeated emits one batch three times.
type repeated struct{ batch *value.Batch }

func (op repeated) Open(*exec.Scope) ([]exec.Stream, error) {
	return (&exectest.Table{Batches: []*value.Batch{op.batch, op.batch, op.batch}}).Open(nil)
}

func TestKeptBatchIsOverwritten(t *testing.T) {
	for typ, d := range map[*value.Type]value.Datum{
		value.Int8: {Int: 7}, value.Float8: {Float: 7}, value.Numeric: {Numeric: numeric.FromInt(7)},
		value.Interval: {Interval: datetime.Interval{Micros: 7}}, value.Text: exectest.Text("seven"),
	} {
		original := value.NewBatch([]*value.Type{typ})
		original.Resize(5)
		for row := range original.Rows {
			original.Columns[0].Set(row, d)
		}
		show := func(b *value.Batch) string { return string(b.Columns[0].AppendText(nil, 4, new(value.Settings))) }
		want := show(original)
		var kept *value.Batch
		var keptBytes []byte
		checkKept := func() {
			if kept != nil && (show(kept) == want || string(keptBytes) == want) {
				t.Errorf("%s: a kept batch still holds %s", typ, want)
			}
		}
		err := exectest.NewRig(t, exectest.Setup{}).Scope.Run(repeated{original}, func(*exec.Scope) {}, func(b *value.Batch) error {
			checkKept()
			if got := show(b); got != want {
				t.Errorf("%s: got %s, want %s", typ, got, want)
			}
			kept, keptBytes = b, b.Columns[0].Datum(4).Bytes
			return nil
		})
		checkKept()
		if err != nil || kept == nil || show(original) != want {
			t.Errorf("%s: the producer's batch holds %s; error: %v", typ, show(original), err)
		}
	}
}

func TestInvalidationSparesConstants(t *testing.T) {
	constant := algebra.NewConst(value.Text, exectest.Text("constant"))
	op := &exec.Project{Input: numbers(3000, 1), Exprs: []*algebra.Expr{constant}}
	for _, row := range run(t, exectest.Setup{}, op) {
		if row.String() != "constant|" {
			t.Fatalf("got %s", row)
		}
	}
}

func TestMalformedBatchIsABug(t *testing.T) {
	for name, b := range map[string]*value.Batch{
		"empty":     {},
		"too large": {Rows: value.BatchRows + 1},
		"ragged":    {Rows: 2, Columns: []*value.Vector{value.NewVector(value.Int8, 3)}},
	} {
		if _, err := exectest.NewRig(t, exectest.Setup{}).Run(repeated{b}); !pgerr.Is(err, pgerr.InternalError) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
