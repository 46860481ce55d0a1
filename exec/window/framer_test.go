package window

import (
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/exec"
	"pgsmj/exec/aggregate"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// series is rows of a partition's number, a count from 0, and an offset.
type series struct{ rows, partition, offset int64 }

var seriesTypes = []*value.Type{value.Int4, value.Int4, value.Int8}

func (op series) Open(*exec.Scope) ([]exec.Stream, error) {
	return []exec.Stream{func(emit exec.Emit) error {
		b := value.NewBatch(seriesTypes)
		for n := int64(0); n < op.rows; {
			b.Resize(int(min(op.rows-n, value.BatchRows)))
			for row := range b.Rows {
				b.Columns[0].Ints[row], b.Columns[1].Ints[row], b.Columns[2].Ints[row] = n/op.partition, n, op.offset
				n++
			}
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// checkMovingSum runs sum(count) over ROWS offset PRECEDING, which has a closed form.
func checkMovingSum(tb testing.TB, rig *exectest.Rig, input series) {
	tb.Helper()
	fold, err := aggregate.NewFold(rig.Env, algebra.NewAggregate(builtin.Exact("sum", value.Int4), value.Int8, algebra.NewNull(value.Int4)))
	if err != nil {
		tb.Fatal(err)
	}
	frame := Frame{Frame: algebra.Frame{Unit: algebra.Rows, Start: algebra.Preceding, End: algebra.CurrentRow}, StartOffset: 2}
	streams, err := rig.Open(&Framer{
		Input: input, Types: seriesTypes, Keys: Keys{Partition: value.Key{{Column: 0}}}, Kept: []int{1},
		Calls: []Call{{Fold: fold, Result: value.Int8, Args: []int{1}, Frame: frame}},
	})
	if err != nil {
		tb.Fatal(err)
	}
	var n int64
	err = streams[0](func(b *value.Batch) error {
		for row, got := range b.Columns[1].Ints {
			first := max(n-input.offset, n-n%input.partition)
			if want := (first + n) * (n - first + 1) / 2; got != want || b.Columns[0].Ints[row] != n {
				tb.Fatalf("row %d is number %d with the sum %d; want %d", n, b.Columns[0].Ints[row], got, want)
			}
			n++
		}
		return nil
	})
	if err != nil || n != input.rows {
		tb.Fatalf("got %d rows of %d; error: %v", n, input.rows, err)
	}
}

func TestTinyPartitionsCostNothingEach(t *testing.T) {
	rig, input := exectest.NewRig(t, exectest.Setup{}), series{rows: 100_000, partition: 2, offset: 1}
	if allocations := testing.AllocsPerRun(1, func() { checkMovingSum(t, rig, input) }); allocations > 1000 || rig.Spilled() {
		t.Errorf("%.0f allocations; spilled: %t", allocations, rig.Spilled())
	}
}

func TestWideFrameSlidesOverDisk(t *testing.T) {
	rig := exectest.NewRig(t, exectest.Setup{Budget: 2 << 20})
	checkMovingSum(t, rig, series{rows: 300_000, partition: 200_000, offset: 70_000})
	if !rig.Spilled() {
		t.Error("nothing spilled")
	}
}

func BenchmarkMovingSum(b *testing.B) {
	const rows = 1_000_000
	for name, input := range map[string]series{
		"tiny partitions": {rows, 2, 1}, "narrow frame": {rows, rows, 6}, "wide frame": {rows, rows, 50_000},
	} {
		b.Run(name, func(b *testing.B) {
			rig := exectest.NewRig(b, exectest.Setup{})
			for b.Loop() {
				checkMovingSum(b, rig, input)
			}
		})
	}
}
