package join

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/catalog/builtin"
	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Both inputs have these columns. The first two are the keys, and the residual is left.weight < right.weight.
const (
	number = iota
	name
	weight
	label
)

var inputTypes = []*value.Type{value.Int4, value.Text, value.Int4, value.Text}

type kind struct {
	name  string
	pairs bool
	keep  [2]Keep // the left input's, and the right's
}

var (
	inner = kind{"inner", true, [2]Keep{}}
	full  = kind{"full", true, [2]Keep{KeepUnmatched, KeepUnmatched}}
	anti  = kind{"anti", false, [2]Keep{KeepUnmatched}}
	kinds = []kind{
		inner, full, anti,
		{"left", true, [2]Keep{KeepUnmatched}},
		{"right", true, [2]Keep{KeepNone, KeepUnmatched}},
		{"semi", false, [2]Keep{KeepMatched}},
	}
)

// example is a join of a left and a right input.
type example struct {
	kind
	rows       [2][]exectest.Row
	buffered   int
	nullSafe   []bool // one per key
	residual   bool
	partitions int
	collator   *collate.Collator // for name
	seed       uint64
}

// makeRows returns rows whose numbers are below spread.
func makeRows(random *rand.Rand, count, spread int) []exectest.Row {
	orNull := func(d value.Datum) value.Datum {
		if random.IntN(8) == 0 {
			return exectest.Null
		}
		return d
	}
	rows := make([]exectest.Row, count)
	for i := range rows {
		rows[i] = exectest.Row{
			orNull(exectest.Int(random.IntN(spread))), orNull(exectest.Text([]string{"a", "B"}[random.IntN(2)])),
			orNull(exectest.Int(random.IntN(10))), exectest.Text(fmt.Sprint("row ", random.Uint32())),
		}
	}
	return rows
}

func (e *example) matches(left, right exectest.Row) bool {
	for column, nullSafe := range e.nullSafe {
		a, b := &left[column], &right[column]
		if a.Null != b.Null || a.Null && !nullSafe || a.Int != b.Int || string(a.Bytes) != string(b.Bytes) {
			return false
		}
	}
	return !e.residual || !left[weight].Null && !right[weight].Null && left[weight].Int < right[weight].Int
}

func (e *example) naive() []exectest.Row { return e.naiveBy(e.matches) }

// naiveBy tries every pair of rows.
func (e *example) naiveBy(matches func(left, right exectest.Row) bool) (out []exectest.Row) {
	matched := [2][]bool{make([]bool, len(e.rows[0])), make([]bool, len(e.rows[1]))}
	for i, left := range e.rows[0] {
		for j, right := range e.rows[1] {
			if !matches(left, right) {
				continue
			}
			matched[0][i], matched[1][j] = true, true
			if e.pairs {
				out = append(out, slices.Concat(left, right))
			}
		}
	}
	nulls := slices.Repeat(exectest.Row{exectest.Null}, len(inputTypes))
	for side, rows := range e.rows {
		for i, row := range rows {
			if keep := e.keep[side]; keep == KeepMatched && matched[side][i] || keep == KeepUnmatched && !matched[side][i] {
				halves := [2]exectest.Row{nulls, nulls}
				halves[side] = row
				out = append(out, slices.Concat(halves[:]...))
			}
		}
	}
	return out
}

// spec joins the given inputs, and outputs all the columns of both.
func (e *example) spec(input func(side int) exec.Operator) Spec {
	var sides [2]Side
	for i := range sides {
		sides[i] = Side{Input: input(i), Keep: e.keep[i]}
		for _, t := range inputTypes {
			sides[i].Columns = append(sides[i].Columns, &algebra.Column{Type: t})
		}
	}
	spec := Spec{
		Streamed: sides[1-e.buffered], Buffered: sides[e.buffered], Pairs: e.pairs,
		Output: slices.Concat(sides[0].Columns, sides[1].Columns),
	}
	if e.residual {
		less := builtin.Exact("<", value.Int4, value.Int4)
		spec.Residual = []*algebra.Expr{algebra.NewCall(less, sides[0].Columns[weight].Ref(), sides[1].Columns[weight].Ref())}
	}
	return spec
}

func (e *example) key() value.Key {
	return value.Key{{Column: number}, {Column: name, Collator: e.collator}}[:len(e.nullSafe)]
}

func (e *example) compareKeys(a, b exectest.Row) (order int) {
	for column := range e.nullSafe {
		x, y := a[column], b[column]
		order = cmp.Or(order, int(value.Truth(x.Null)-value.Truth(y.Null)), cmp.Compare(x.Int, y.Int),
			cmp.Or(e.collator, new(collate.Collator)).Compare(x.Bytes, y.Bytes))
	}
	return order
}

func (e *example) input(side int, streams [][]exectest.Row) *exectest.Input {
	return &exectest.Input{Types: inputTypes, Streams: streams, Seed: 2*e.seed + uint64(side)}
}

func (e *example) merge() *Merge {
	spec := e.spec(func(side int) exec.Operator {
		partitions := make([][]exectest.Row, e.partitions)
		for _, row := range slices.SortedFunc(slices.Values(e.rows[side]), e.compareKeys) {
			at := int(row[number].Int) % e.partitions
			partitions[at] = append(partitions[at], row)
		}
		return e.input(side, partitions)
	})
	return &Merge{Spec: spec, StreamedKey: e.key(), BufferedKey: e.key(), NullSafe: e.nullSafe}
}

func (e *example) loop() *Loop {
	return &Loop{Spec: e.spec(func(side int) exec.Operator {
		if side == e.buffered || e.keep[e.buffered] != KeepNone {
			return e.input(side, e.rows[side:][:1])
		}
		return e.input(side, exectest.Deal(e.rows[side], e.partitions))
	})}
}

// check runs a Merge if there are keys, and otherwise a Loop.
func (e *example) check(t *testing.T, rig *exectest.Rig) {
	t.Helper()
	var op exec.Operator = e.loop()
	if len(e.nullSafe) > 0 {
		op = e.merge()
	}
	got, err := rig.Run(op)
	if err != nil {
		t.Fatal(err)
	}
	exectest.CheckSameRows(t, slices.Concat(got...), e.naive())
	for _, rows := range got {
		for i, row := range rows {
			if row[label].Null {
				rows[i] = row[len(inputTypes):]
			}
		}
		if !slices.IsSortedFunc(rows, e.compareKeys) {
			t.Fatal("the output is not in the order of the keys")
		}
	}
}

// stride thins out the seeded cases for the quick run, with the tag serverless. long_test.go sets it to 1.
var stride = 11

// eachVariety runs a test for every kind of join, with either input buffered, with and without a residual.
func eachVariety(t *testing.T, test func(t *testing.T, e *example, random *rand.Rand)) {
	for i, kind := range kinds {
		for variety := range 4 {
			if (4*i+variety)%stride != 0 {
				continue
			}
			e := &example{kind: kind, buffered: variety % 2, residual: variety >= 2, partitions: 1, seed: uint64(4*i + variety)}
			t.Run(fmt.Sprintf("%s/buffered=%d/residual=%t", kind.name, e.buffered, e.residual), func(t *testing.T) {
				test(t, e, rand.New(rand.NewPCG(e.seed, 0)))
			})
		}
	}
}

func TestMergeAgainstNaiveJoin(t *testing.T) {
	libc, err := collate.NewDefault(collate.Spec{Provider: collate.Libc, Locale: "en_US.UTF-8"}).Collator()
	if err != nil {
		t.Fatal(err)
	}
	eachVariety(t, func(t *testing.T, e *example, random *rand.Rand) {
		rigs := []*exectest.Rig{exectest.NewRig(t, exectest.Setup{}), exectest.NewRig(t, exectest.Spilling)}
		for round := range 40 {
			spread := []int{1, 5, 60}[random.IntN(3)]
			for side := range e.rows {
				e.rows[side] = makeRows(random, []int{0, 1, 10, 80, 80}[random.IntN(5)], spread+random.IntN(spread))
			}
			e.nullSafe = []bool{random.IntN(2) == 0, random.IntN(2) == 0}[:1+random.IntN(2)]
			e.partitions, e.seed = 1+random.IntN(3), random.Uint64()
			e.collator = []*collate.Collator{nil, libc}[random.IntN(2)]
			e.check(t, rigs[round%4/3])
		}
	})
}

func TestMergeOfManyBatches(t *testing.T) {
	eachVariety(t, func(t *testing.T, e *example, random *rand.Rand) {
		e.rows, e.nullSafe = [2][]exectest.Row{makeRows(random, 1500, 600), makeRows(random, 1500, 800)}, []bool{false}
		e.check(t, exectest.NewRig(t, exectest.Setup{}))
	})
}

func TestLoopAgainstNaiveJoin(t *testing.T) {
	eachVariety(t, func(t *testing.T, e *example, random *rand.Rand) {
		rigs := []*exectest.Rig{exectest.NewRig(t, exectest.Setup{}), exectest.NewRig(t, exectest.Spilling)}
		for _, counts := range [][2]int{{0, 0}, {0, 5}, {5, 0}, {1, 1}, {40, 40}, {2, 1100}, {1100, 2}} {
			for _, rig := range rigs[:2-max(counts[0], counts[1])/1000] { // Forced blocks are slow by the thousand.
				e.rows = [2][]exectest.Row{makeRows(random, counts[0], 5), makeRows(random, counts[1], 5)}
				e.partitions, e.seed = 1+random.IntN(3), random.Uint64()
				e.check(t, rig)
			}
		}
	})
}

// makeHot gives an input two keys, each with more rows than a batch and more bytes than the least buffer.
func (e *example) makeHot(random *rand.Rand, side int) {
	e.rows[side], e.rows[1-side] = makeRows(random, 2500, 2), makeRows(random, 4, 3)
	e.rows[1-side][0][number] = exectest.Int(1)
	for _, row := range e.rows[side] {
		row[label].Bytes = append(row[label].Bytes, strings.Repeat("-", 150)...)
	}
}

func TestHotKeys(t *testing.T) {
	least := exec.BufferMinimum(1)
	eachVariety(t, func(t *testing.T, e *example, random *rand.Rand) {
		for _, e.nullSafe = range [][]bool{{true}, nil} {
			for _, side := range []int{e.buffered, 1 - e.buffered} {
				e.makeHot(random, side)
				rig := exectest.NewRig(t, exectest.Setup{Budget: least, Minimum: least})
				e.check(t, rig)
				if rig.Spilled() != (side == e.buffered) {
					t.Errorf("with %d keys and input %d hot, spilled: %t", len(e.nullSafe), side, rig.Spilled())
				}
			}
		}
	})
}

func TestNotIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	isNull := func(row exectest.Row) bool { return row[number].Null }
	withNulls := makeRows(random, 2000, 3000)
	for listName, list := range map[string][]exectest.Row{
		"empty":      nil,
		"no NULL":    slices.DeleteFunc(slices.Clone(withNulls), isNull),
		"some NULLs": withNulls,
		"a late NULL": append(slices.DeleteFunc(slices.Clone(withNulls), isNull),
			withNulls[slices.IndexFunc(withNulls, isNull)]),
	} {
		for buffered := range 2 {
			t.Run(fmt.Sprintf("%s/buffered=%d", listName, buffered), func(t *testing.T) {
				e := &example{kind: anti, buffered: buffered, nullSafe: []bool{false}}
				e.rows = [2][]exectest.Row{makeRows(random, 1500, 3000), list}
				census := &Census{Input: e.input(1, exectest.Deal(list, 2)), Column: number}
				spec := e.spec(func(side int) exec.Operator {
					input := []exec.Operator{e.input(0, e.rows[:1]), census}[side]
					return &sorter.Sort{Input: input, Types: inputTypes, Key: e.key(), Partitions: 3}
				})
				got, err := exectest.NewRig(t, exectest.Setup{}).Run(&NotIn{
					Join:  &Merge{Spec: spec, StreamedKey: e.key(), BufferedKey: e.key(), NullSafe: e.nullSafe},
					Types: algebra.Types(spec.Output), Key: number, Census: census,
				})
				if err != nil {
					t.Fatal(err)
				}
				exectest.CheckSameRows(t, slices.Concat(got...), slices.DeleteFunc(e.naive(), func(row exectest.Row) bool {
					return slices.ContainsFunc(list, func(item exectest.Row) bool { return isNull(row) || isNull(item) })
				}))
			})
		}
	}
}

var errInterrupted = errors.New("interrupted")

func TestFailedInputFailsTheJoin(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	e := &example{kind: full, partitions: 2, nullSafe: []bool{false}}
	e.rows = [2][]exectest.Row{makeRows(random, 100, 20), makeRows(random, 100, 20)}
	for side := range 2 {
		merge, loop := e.merge(), e.loop()
		for op, spec := range map[exec.Operator]*Spec{merge: &merge.Spec, loop: &loop.Spec} {
			[]Side{spec.Streamed, spec.Buffered}[side].Input.(*exectest.Input).Err = errInterrupted
			if _, err := exectest.NewRig(t, exectest.Setup{}).Run(op); !errors.Is(err, errInterrupted) {
				t.Errorf("%T with input %d failing: got %v", op, side, err)
			}
		}
	}
}

func TestJoinStopsWithinAHotKey(t *testing.T) {
	e := &example{kind: inner, partitions: 1, nullSafe: []bool{false}}
	e.makeHot(rand.New(rand.NewPCG(3, 0)), e.buffered)
	for _, op := range []exec.Operator{e.merge(), e.loop()} {
		for how, stop := range map[string]func(*exectest.Rig) error{
			"refused":   func(*exectest.Rig) error { return errInterrupted },
			"cancelled": func(rig *exectest.Rig) error { rig.Fail(errInterrupted); return nil },
		} {
			rig, batches := exectest.NewRig(t, exectest.Setup{Budget: 256 * memory.KB}), 0
			streams, err := rig.Open(op)
			if err == nil {
				err = streams[0](func(*value.Batch) error { batches++; return stop(rig) })
			}
			if !errors.Is(err, errInterrupted) || batches != 1 {
				t.Errorf("%T, %s: got %d batches and %v", op, how, batches, err)
			}
		}
	}
}
