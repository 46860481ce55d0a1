package rank

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// caseless stands for a source that ranks text without regard to case. It counts the values that it is sent.
type caseless struct {
	source.Evaluator
	source.Routine
	sent, largest int
}

func (c *caseless) Name() string { return "caseless" }

func (c *caseless) Prepare(*algebra.Expr, *source.Delegator) (source.Routine, error) { return c, nil }

func (c *caseless) Compute(_ context.Context, args []*value.Vector, rows []int32, out *value.Vector, _ *value.Arena) error {
	values := make([]value.Datum, len(rows))
	for i, row := range rows {
		values[i] = args[0].Datum(int(row))
	}
	for i, rank := range denseRanks(values) {
		out.Ints[rows[i]] = int64(rank)
	}
	c.sent, c.largest = c.sent+len(rows), max(c.largest, len(rows))
	return nil
}

func denseRanks(values []value.Datum) []int {
	keys := make([]string, len(values))
	for i, d := range values {
		keys[i] = strings.ToLower(string(d.Bytes))
		if d.Null {
			keys[i] = "\xff"
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(keys)))
	ranks := make([]int, len(keys))
	for i, key := range keys {
		below, _ := slices.BinarySearch(distinct, key)
		ranks[i] = below + 1
	}
	return ranks
}

// check ranks the values in requests of so many bytes, compares that with ranking them all at once, and returns the source.
func check(t *testing.T, values []value.Datum, requestBytes int) *caseless {
	t.Helper()
	rig, ranker := exectest.NewRig(t, exectest.Setup{}), new(caseless)
	rig.Env.Delegator = &source.Delegator{Evaluators: []source.Evaluator{ranker}}
	var rows, want []exectest.Row
	for i, rank := range denseRanks(values) {
		rows = append(rows, exectest.Row{exectest.Int(i), values[i]})
		want = append(want, exectest.Row{exectest.Int(i), values[i], exectest.Int(rank)})
	}
	types := []*value.Type{value.Int4, value.Text}
	input := &exectest.Input{Types: types, Streams: [][]exectest.Row{rows}}
	got, err := rig.Run(&Rank{Input: input, Types: types, Column: 1, RequestBytes: requestBytes})
	if err != nil {
		t.Fatal(err)
	}
	exectest.CheckSameRows(t, got[0], want)
	return ranker
}

// stride thins out the seeded cases for the quick run, with the tag serverless. long_test.go sets it to 1.
var stride = 5

func TestRanksMatchOneRequest(t *testing.T) {
	for seed := uint64(0); seed < 24; seed += uint64(stride) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			values := make([]value.Datum, []int{0, 1, 50, 700}[seed%4])
			distinct := []int{1, 10, 10_000}[random.IntN(3)]
			for i := range values {
				values[i] = exectest.Text(fmt.Sprint([]string{"w", "W"}[random.IntN(2)], random.IntN(distinct)))
				if random.IntN(10) == 0 {
					values[i] = exectest.Null
				}
			}
			check(t, values, []int{1, 2000, RequestBytes}[random.IntN(3)])
		})
	}
}

func TestRequestsAreBoundedAndFew(t *testing.T) {
	const count, perRequest = 8000, 500
	values := make([]value.Datum, count)
	for i := range values {
		values[i] = exectest.Text(fmt.Sprintf("%05d", i)) // Sorted input makes runs that do not overlap.
	}
	ranker := check(t, values, perRequest*recordOverhead)
	if ranker.largest > perRequest || ranker.sent > 5*count {
		t.Errorf("%d values were sent, up to %d at once", ranker.sent, ranker.largest)
	}
}
