package exec_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/catalog/builtin"
	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	types     = []*value.Type{value.Int4, value.Text}
	columns   = []*algebra.Column{{Name: "n", Type: value.Int4}, {Name: "label", Type: value.Text}}
	n         = &algebra.Expr{Op: algebra.ColumnRef, Type: value.Int4, Column: columns[0]}
	errBroken = errors.New("broken input")
)

func numbered(from, to int) (rows []exectest.Row) {
	for i := from; i < to; i++ {
		rows = append(rows, exectest.Row{exectest.Int(i), exectest.Text(fmt.Sprint("row ", i))})
	}
	return rows
}

func numbers(count, streams int) *exectest.Input {
	return &exectest.Input{Types: types, Streams: exectest.Deal(numbered(0, count), streams)}
}

func broken(count, streams int) *exectest.Input {
	input := numbers(count, streams)
	input.Err = errBroken
	return input
}

func run(t *testing.T, setup exectest.Setup, op exec.Operator) []exectest.Row {
	t.Helper()
	streams, err := exectest.NewRig(t, setup).Run(op)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Concat(streams...)
}

func checkInOrder(t *testing.T, got, want []exectest.Row) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b exectest.Row) bool { return a.String() == b.String() }) {
		t.Errorf("got %d rows, want %d:\n%.300s\n%.300s", len(got), len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestFilter(t *testing.T) {
	for _, kept := range []int{0, 1, 1500, 3000} {
		less := builtin.Call("<", n, algebra.NewInt(value.Int4, int64(kept)))
		op := &exec.Filter{Input: numbers(3000, 1), Columns: columns, Conditions: []*algebra.Expr{less}}
		checkInOrder(t, run(t, exectest.Setup{}, op), numbered(0, kept))
	}
}

func TestLimit(t *testing.T) {
	const rows = 3000
	for _, c := range [][2]int{{0, 0}, {0, 1}, {5, 7}, {1023, 2}, {1000, 1500}, {2999, 5}, {rows, 1}} {
		offset, count := algebra.NewInt(value.Int8, int64(c[0])), algebra.NewInt(value.Int8, int64(c[1]))
		op := &exec.Limit{Input: numbers(rows, 1), Types: types, Offset: offset, Count: count}
		checkInOrder(t, run(t, exectest.Setup{}, op), numbered(c[0], min(rows, c[0]+c[1])))
	}
}

func TestLimitStopsBeforeALaterFailure(t *testing.T) {
	null := algebra.NewNull(value.Int8)
	op := &exec.Limit{Input: broken(10, 1), Types: types, Offset: null, Count: algebra.NewInt(value.Int8, 10)}
	checkInOrder(t, run(t, exectest.Setup{}, op), numbered(0, 10))
	op.Count = null
	if _, err := exectest.NewRig(t, exectest.Setup{}).Run(op); !errors.Is(err, errBroken) {
		t.Errorf("with no limit, got %v", err)
	}
}

func TestGather(t *testing.T) {
	exectest.CheckSameRows(t, run(t, exectest.Setup{}, &exec.Gather{Input: numbers(5000, 4)}), numbered(0, 5000))
	if _, err := exectest.NewRig(t, exectest.Setup{}).Run(&exec.Gather{Input: broken(5000, 4)}); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
}

func TestAppendJoinsStreamsByPosition(t *testing.T) {
	got, err := exectest.NewRig(t, exectest.Setup{}).Run(&exec.Append{Inputs: []exec.Operator{numbers(3, 1), numbers(2, 2)}})
	if err != nil || len(got) != 2 {
		t.Fatalf("got %d streams and %v", len(got), err)
	}
	checkInOrder(t, got[0], slices.Concat(numbered(0, 3), numbered(0, 1)))
	checkInOrder(t, got[1], numbered(1, 2))
}

func TestExpandPadsTheShorterCall(t *testing.T) {
	one := algebra.NewInt(value.Int4, 1)
	op := &exec.Expand{Input: numbers(3, 1), Columns: columns, Kept: []int{1}, Calls: []*algebra.Expr{
		builtin.Call("generate_series", one, n), builtin.Call("generate_series", one, one),
	}}
	const want = "[row 0|NULL|1|1| row 1|1|1|1| row 2|1|1|1| row 2|2|NULL|2|]"
	if got := fmt.Sprint(run(t, exectest.Setup{}, op)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSpoolIsReadTwice(t *testing.T) {
	for _, setup := range []exectest.Setup{{}, exectest.Spilling} {
		definition := new(algebra.Definition)
		op := &exec.Let{Definition: definition, Plan: numbers(200, 1), Types: types, Input: &exec.Append{Inputs: []exec.Operator{
			&exec.Replay{Definition: definition, Stored: &types, Columns: []int{0, 1}},
			&exec.Replay{Definition: definition, Stored: &types, Columns: []int{-1, 1}},
		}}}
		rig := exectest.NewRig(t, setup)
		got, err := rig.Run(op)
		if err != nil || rig.Spilled() != setup.Refuses {
			t.Fatalf("memory refused: %t; spilled: %t; error: %v", setup.Refuses, rig.Spilled(), err)
		}
		checkInOrder(t, got[0], slices.Repeat(numbered(0, 200), 2))
	}
}

func TestSmallSizesMakeManyBlocks(t *testing.T) {
	rig := exectest.NewRig(t, exectest.Spilling)
	buffer, blocks := exec.NewBuffer(rig.Scope), 0
	streams, _ := rig.Open(numbers(100, 1))
	if _, err := buffer.Fill(streams[0]); err != nil {
		t.Fatal(err)
	}
	err := buffer.Replay(value.NewBatch(types), func(*value.Batch) error {
		blocks++ // A batch ends where its block does.
		return nil
	})
	if err != nil || blocks < 10 || buffer.Peak() > 0 {
		t.Errorf("%d blocks, and %d bytes in memory; error: %v", blocks, buffer.Peak(), err)
	}
}

func TestFailedSpoolMattersOnlyIfRead(t *testing.T) {
	definition := new(algebra.Definition)
	op := &exec.Let{Definition: definition, Plan: broken(5, 1), Types: types, Input: numbers(2, 1)}
	checkInOrder(t, run(t, exectest.Setup{}, op), numbered(0, 2))
	op.Input = &exec.Replay{Definition: definition, Stored: &types, Columns: []int{0}}
	if _, err := exectest.NewRig(t, exectest.Setup{}).Run(op); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
}

func TestScalarSubquery(t *testing.T) {
	for count, want := range []string{"[[NULL|]] <nil>", "[[0|]] <nil>", "[[]] more than one row returned by a subquery used as an expression"} {
		definition := new(algebra.Definition)
		result := &algebra.Expr{Op: algebra.Spooled, Type: value.Int4, Definition: definition}
		got, err := exectest.NewRig(t, exectest.Setup{}).Run(&exec.Let{
			Definition: definition, Plan: numbers(count, 1), Types: types,
			Input: &exec.Values{Types: types[:1], Rows: [][]*algebra.Expr{{result}}},
		})
		if shown := fmt.Sprint(got, err); shown != want {
			t.Errorf("of %d rows: got %s, want %s", count, shown, want)
		}
	}
}

func TestRoundsGrowAndAreFew(t *testing.T) {
	for rows, want := range map[int]string{2: "1", 3: "2", 18: "2", 19: "3", 5000: "4"} {
		definition := new(algebra.Definition)
		op := &exec.Rounds{
			Definition: definition, Driver: numbers(rows, 1), First: 2,
			Body: &exec.Replay{Definition: definition, Stored: &types, Columns: []int{0, 1}},
		}
		rig := exectest.NewRig(t, exectest.Setup{})
		rig.Profile = exec.NewProfile()
		got, err := rig.Run(op)
		if err != nil {
			t.Fatal(err)
		}
		checkInOrder(t, got[0], numbered(0, rows))
		if measured := rig.Profile.Of(op); measured.Notes[0][0].Value != want || measured.Rows != int64(rows) {
			t.Errorf("%d rows should take %s rounds: %+v", rows, want, measured)
		}
	}
}

func TestPanicStopsOnlyItsScope(t *testing.T) {
	rig := exectest.NewRig(t, exectest.Setup{})
	err := rig.Child().Go(func() error { panic("a fault") }).Wait()
	if !pgerr.Is(err, pgerr.InternalError) || rig.Err() != nil {
		t.Errorf("the child has %v, and its parent %v", err, rig.Err())
	}
}

func TestCloseWaitsAndThenCleansUpInReverse(t *testing.T) {
	s, order := exectest.NewRig(t, exectest.Setup{}).Child(), ""
	s.Defer(func() { order += " first" })
	s.Defer(func() { order += " second" })
	s.Go(func() error {
		<-s.Ctx.Done()
		order += "work"
		return nil
	})
	s.Close()
	s.Close()
	if order != "work second first" {
		t.Errorf("got %q", order)
	}
}

func TestAppendInLanes(t *testing.T) {
	var inputs []exec.Operator
	var want []exectest.Row
	for _, rows := range []int{3000, 0, 70_000, 5, 2000, 1} {
		inputs, want = append(inputs, numbers(rows, 1)), append(want, numbered(0, rows)...)
	}
	checkInOrder(t, run(t, exectest.Setup{}, &exec.AppendInLanes{Inputs: inputs, Types: types, Lanes: 3, Streams: 1}), want)
	exectest.CheckSameRows(t, run(t, exectest.Setup{}, &exec.AppendInLanes{Inputs: inputs, Types: types, Lanes: 3, Streams: 2}), want)
	failing := &exec.AppendInLanes{Inputs: slices.Insert(inputs, 1, exec.Operator(broken(10, 1))), Types: types, Lanes: 3, Streams: 1}
	if _, err := exectest.NewRig(t, exectest.Setup{}).Run(failing); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
}
