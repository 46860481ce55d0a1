package join

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// overlap joins the rows of one name whose intervals, from number to weight, overlap.
func (e *example) overlap() *Range {
	lows, highs := value.Key{{Column: name}, {Column: number}}, value.Key{{Column: name}, {Column: weight}}
	op := &Range{
		Lower: Bound{Streamed: highs, Buffered: lows, StreamedNotNull: []int{name, weight}, BufferedNotNull: []int{name, number}},
		Upper: Bound{Streamed: lows, Buffered: highs, StreamedNotNull: []int{number}, BufferedNotNull: []int{weight}},
	}
	op.Spec = e.spec(func(side int) exec.Operator {
		sort := &sorter.Sort{Input: e.input(side, e.rows[side:][:1]), Types: inputTypes, Key: lows, Partitions: e.partitions}
		if side == e.buffered || e.keep[e.buffered] != KeepNone {
			sort.Partitions = 1
		}
		return sort
	})
	a, b := op.Streamed.Columns, op.Buffered.Columns
	op.Residual = []*algebra.Expr{builtin.Call("<=", a[number].Ref(), b[weight].Ref()), builtin.Call("<=", b[number].Ref(), a[weight].Ref())}
	return op
}

func overlaps(a, b exectest.Row) bool {
	hasNull := func(row exectest.Row) bool { return row[name].Null || row[number].Null || row[weight].Null }
	return !hasNull(a) && !hasNull(b) && string(a[name].Bytes) == string(b[name].Bytes) && a[number].Int <= b[weight].Int && b[number].Int <= a[weight].Int
}

func TestRangeAgainstNaiveJoin(t *testing.T) {
	eachVariety(t, func(t *testing.T, e *example, random *rand.Rand) {
		for round, counts := range [][2]int{{0, 9}, {9, 0}, {60, 60}, {200, 30}, {1300, 1100}} {
			for side := range e.rows {
				e.rows[side] = makeRows(random, counts[side], 1+counts[0]+counts[1])
				for _, row := range e.rows[side] { // Most intervals are short, and a few span many blocks.
					row[weight].Int += row[number].Int - 2 + 300*value.Truth(random.IntN(100) == 0)
				}
			}
			e.partitions = 1 + random.IntN(3)
			setup := exectest.Setup{}
			if e.residual && round < 4 {
				setup = exectest.Spilling
			}
			got, err := exectest.NewRig(t, setup).Run(e.overlap())
			if err != nil {
				t.Fatal(err)
			}
			exectest.CheckSameRows(t, slices.Concat(got...), e.naiveBy(overlaps))
		}
	})
}
