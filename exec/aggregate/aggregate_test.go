package aggregate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/eval"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The input is two group columns, and then these arguments.
const (
	star   = -1
	amount = 2
	big    = 3
	word   = 4
)

var inputTypes = []*value.Type{value.Int4, value.Text, value.Int4, value.Int8, value.Text}

type testCall struct {
	name     string
	argument int
	distinct bool
}

var testCalls = []testCall{
	{"count", star, false}, {"count", word, false}, {"sum", amount, false}, {"sum", big, false},
	{"min", amount, false}, {"max", word, false}, {"min", word, false},
	{"count", word, true}, {"sum", amount, true}, {"sum", big, true}, {"max", word, true},
}

func (c testCall) build(t *testing.T) Call {
	e := algebra.NewCall(builtin.Exact("count"))
	if c.argument != star {
		argument := algebra.NewNull(inputTypes[c.argument])
		e.Args = []*algebra.Expr{argument}
		if c.name != "count" {
			e = algebra.NewCall(builtin.Exact(c.name, argument.Type), argument)
		}
	}
	e.Op, e.InputCollation = algebra.Aggregate, collate.C
	e.Aggregation = &algebra.Aggregation{Arguments: len(e.Args), Distinct: c.distinct}
	fold, err := NewFold(new(eval.Env), e)
	if err != nil {
		t.Fatal(err)
	}
	call := Call{Fold: fold, Filter: -1, Distinct: c.distinct}
	if c.argument != star {
		call.Arguments = []int{c.argument}
	}
	if c.distinct {
		call.Order = value.Key{{Column: c.argument}}
	}
	return call
}

// naive computes the call over all of a group's rows.
func (c testCall) naive(rows []exectest.Row) value.Datum {
	if c.argument == star {
		return exectest.Int(len(rows))
	}
	var values []value.Datum
	for _, row := range rows {
		if !row[c.argument].Null {
			values = append(values, row[c.argument])
		}
	}
	compare := func(a, b value.Datum) int { return cmp.Or(cmp.Compare(a.Int, b.Int), bytes.Compare(a.Bytes, b.Bytes)) }
	slices.SortFunc(values, compare)
	if c.distinct {
		values = slices.CompactFunc(values, func(a, b value.Datum) bool { return compare(a, b) == 0 })
	}
	switch {
	case c.name == "count":
		return exectest.Int(len(values))
	case len(values) == 0:
		return exectest.Null
	case c.name == "min":
		return values[0]
	case c.name == "max":
		return values[len(values)-1]
	}
	var total value.Datum
	for _, v := range values {
		total.Int += v.Int
	}
	return total
}

func makeRows(random *rand.Rand, count, spread int) []exectest.Row {
	rows := make([]exectest.Row, count)
	for i := range rows {
		rows[i] = exectest.Row{
			exectest.Int(random.IntN(spread)), exectest.Text(strings.Repeat("group", 1+random.IntN(2))),
			exectest.Int(random.IntN(20) - 10), exectest.Int(random.IntN(3000) << 32),
			exectest.Text(fmt.Sprint("word ", random.IntN(3000))),
		}
		if column := random.IntN(3 * len(inputTypes)); column < len(inputTypes) {
			rows[i][column] = exectest.Null
		}
	}
	return rows
}

// example groups rows by their first columns: an operator that does it, and the rows that it must return.
func example(t *testing.T, rows []exectest.Row, streams, groups int, calls []testCall) (*Aggregate, []exectest.Row) {
	op := &Aggregate{
		Input: &exectest.Input{Types: inputTypes, Streams: exectest.Deal(rows, streams), Seed: uint64(len(rows))},
		Types: inputTypes, Groups: groups, Key: value.Key{{Column: 0}, {Column: 1}}[:groups], Partitions: 1,
	}
	for _, call := range calls {
		op.Calls = append(op.Calls, call.build(t))
	}
	members := map[string][]exectest.Row{}
	if groups == 0 {
		members[""] = nil
	}
	for _, row := range rows {
		group := row[:groups].String()
		members[group] = append(members[group], row)
	}
	var want []exectest.Row
	for _, rows := range members {
		var result exectest.Row
		if groups > 0 {
			result = slices.Clone(rows[0][:groups])
		}
		for _, call := range calls {
			result = append(result, call.naive(rows))
		}
		want = append(want, result)
	}
	return op, want
}

func check(t *testing.T, rig *exectest.Rig, op *Aggregate, want []exectest.Row) {
	t.Helper()
	got, err := rig.Run(op)
	if err != nil {
		t.Fatal(err)
	}
	exectest.CheckSameRows(t, slices.Concat(got...), want)
}

// stride thins out the seeded cases for the quick run, with the tag serverless. long_test.go sets it to 1.
var stride = 7

func TestAgainstNaiveAggregation(t *testing.T) {
	for seed := uint64(0); seed < 90; seed += uint64(stride) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			rows := makeRows(random, []int{0, 1, 50, 300, 4000}[seed%5], []int{1, 10, 3000}[random.IntN(3)])
			var calls []testCall
			for _, i := range random.Perm(len(testCalls))[:random.IntN(6)] {
				calls = append(calls, testCalls[i])
			}
			op, want := example(t, rows, 1+random.IntN(3), int(seed%3), calls)
			if op.Groups > 0 {
				op.Partitions = 1 + random.IntN(3)
			}
			var setup exectest.Setup
			if seed%4 == 0 {
				setup = exectest.Spilling
			}
			check(t, exectest.NewRig(t, setup), op, want)
		})
	}
}

func TestPresortedAgainstNaiveAggregation(t *testing.T) {
	calls := slices.DeleteFunc(slices.Clone(testCalls), func(c testCall) bool { return c.distinct })
	for seed := uint64(0); seed < 30; seed += uint64(stride) {
		random, groups := rand.New(rand.NewPCG(seed, 0)), 1+int(seed%2)
		rows := makeRows(random, []int{0, 1, 50, 300, 4000}[seed%5], []int{1, 10, 3000}[seed%3])
		slices.SortFunc(rows, func(a, b exectest.Row) int { return strings.Compare(a[:groups].String(), b[:groups].String()) })
		op, want := example(t, rows, 1, groups, calls)
		op.Presorted = true
		check(t, exectest.NewRig(t, exectest.Setup{}), op, want)
	}
}

func TestFailedInputGivesNoGroups(t *testing.T) {
	failure := errors.New("interrupted")
	op, _ := example(t, makeRows(rand.New(rand.NewPCG(2, 0)), 10_000, 5000), 2, 1, testCalls)
	op.Input.(*exectest.Input).Err = failure
	if got, err := exectest.NewRig(t, exectest.Setup{Budget: memory.MB}).Run(op); !errors.Is(err, failure) || len(got[0]) > 0 {
		t.Errorf("got %d groups and %v", len(got[0]), err)
	}
}
