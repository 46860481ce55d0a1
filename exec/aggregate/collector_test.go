package aggregate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/eval"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func foldNamed(t *testing.T, name string, args ...*value.Type) *Fold {
	t.Helper()
	f := builtin.Functions(name)[0]
	if exact := builtin.Exact(name, args...); exact != nil {
		f = exact
	}
	var exprs []*algebra.Expr
	for _, arg := range args {
		exprs = append(exprs, algebra.NewNull(arg))
	}
	fold, err := NewFold(&eval.Env{Settings: new(value.Settings)}, algebra.NewAggregate(f, f.Result, exprs...))
	if err != nil {
		t.Fatal(err)
	}
	return fold
}

// concatenation deals 6 MB of text among groups, and returns an operator that joins each group's, and its result.
func concatenation(t *testing.T, groups int) (*Aggregate, []exectest.Row) {
	var rows, want []exectest.Row
	texts := make([][]string, groups)
	for i := range 6000 {
		text := fmt.Sprintf("%01000d", i)
		rows = append(rows, exectest.Row{exectest.Int(i % groups), exectest.Text(text), exectest.Text(",")})
		texts[i%groups] = append(texts[i%groups], text)
	}
	for group, parts := range texts {
		want = append(want, exectest.Row{exectest.Int(group), exectest.Text(strings.Join(parts, ","))})
	}
	types := []*value.Type{value.Int4, value.Text, value.Text}
	return &Aggregate{
		Input: &exectest.Input{Types: types, Streams: exectest.Deal(rows, 1)},
		Types: types, Groups: 1, Key: value.Key{{Column: 0}}, Partitions: 1,
		Calls: []Call{{Fold: foldNamed(t, "string_agg", value.Text, value.Text), Arguments: []int{1, 2}, Filter: -1}},
	}, want
}

func TestManyCollectionsSpillAndKeepTheirOrder(t *testing.T) {
	op, want := concatenation(t, 100)
	rig := exectest.NewRig(t, exectest.Setup{Budget: 2 * memory.MB})
	got, err := rig.Run(op)
	if err != nil || !rig.Spilled() {
		t.Fatalf("error %v, spilled %t", err, rig.Spilled())
	}
	exectest.CheckSameRows(t, slices.Concat(got...), want)
}

func TestOneCollectionMustFitTheBudget(t *testing.T) {
	op, want := concatenation(t, 1)
	if _, err := exectest.NewRig(t, exectest.Setup{Budget: 2 * memory.MB}).Run(op); !pgerr.Is(err, pgerr.OutOfMemory) {
		t.Errorf("in 2 MB: got %v", err)
	}
	got, err := exectest.NewRig(t, exectest.Setup{Budget: 64 * memory.MB}).Run(op)
	if err != nil {
		t.Fatal(err)
	}
	exectest.CheckSameRows(t, slices.Concat(got...), want)
}

// PostgreSQL 15 lacks these forms, so they cannot be compared with whichever server is at hand.
func TestStrictAndUniqueJSON(t *testing.T) {
	keys, values := value.NewVector(value.Text, 3), value.NewVector(value.Int4, 3)
	keys.Bytes, values.Ints, values.Nulls[1] = [][]byte{[]byte("b"), []byte("b"), []byte("a")}, []int64{1, 0, 3}, true
	for name, want := range map[string]string{
		"json_agg_strict":               `[1, 3]`,
		"json_object_agg_strict":        `{ "b" : 1, "a" : 3 }`,
		"jsonb_object_agg_strict":       `{"a": 3, "b": 1}`,
		"json_object_agg_unique_strict": `duplicate JSON object key value: "b"`,
		"jsonb_object_agg_unique":       `duplicate JSON object key value`,
	} {
		args, types := []*value.Vector{keys, values}, []*value.Type{value.Text, value.Int4}
		if !strings.Contains(name, "object") {
			args, types = args[1:], types[1:]
		}
		fold := foldNamed(t, name, types...)
		state, out := fold.Start(), value.NewVector(fold.Result, 1)
		state.Resize(1)
		err := state.Add(make([]int32, 3), args)
		if err == nil {
			err = state.Results(0, out)
		}
		got := string(out.Bytes[0])
		if err != nil {
			got = pgerr.From(err).Message
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
