package join

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// adaptive builds the join as the planner does. The streamed input goes through a Bloom filter if it may lose rows.
func (e *example) adaptive(threshold int64) *Adaptive {
	op := &Adaptive{Threshold: threshold, Streams: e.partitions}
	key := e.key().Hashed()
	collect := &Collect{Input: e.input(e.buffered, exectest.Deal(e.rows[e.buffered], 2)), Bloom: key, Rows: 100}
	op.Inputs = [2]exec.Operator{collect, e.input(1-e.buffered, exectest.Deal(e.rows[1-e.buffered], 3))}
	spec := e.spec(func(side int) exec.Operator {
		var input exec.Operator = &Tap{Of: op, Input: side ^ e.buffered}
		if side != e.buffered && e.keep[side] != KeepUnmatched {
			input = &BloomFilter{Input: input, Types: inputTypes, Key: key, Of: collect}
		}
		return &sorter.HashSort{Input: input, Types: inputTypes, Key: key, Partitions: e.partitions}
	})
	op.Merge = &Merge{Spec: spec, StreamedKey: key, BufferedKey: key, NullSafe: e.nullSafe}
	return op
}

func TestAdaptiveAgainstNaiveJoin(t *testing.T) {
	const few, many, threshold = 30, 1500, 32 * memory.KB
	eachVariety(t, func(t *testing.T, e *example, random *rand.Rand) {
		for _, c := range []struct {
			buffered, streamed int
			patient            bool
			broadcast          string
		}{
			{0, many, false, "buffered"}, {few, 0, false, "buffered"}, {few, many, false, "buffered"},
			{many, 0, false, "streamed"}, {many, few, false, "streamed"},
			{many, few, true, ""}, {many, many, false, ""}, {many, many, true, ""},
		} {
			e.rows[e.buffered], e.rows[1-e.buffered] = makeRows(random, c.buffered, 300), makeRows(random, c.streamed, 500)
			e.nullSafe = []bool{random.IntN(2) == 0, random.IntN(2) == 0}[:1+random.IntN(2)]
			e.partitions, e.seed = 1+random.IntN(3), random.Uint64()
			op, rig := e.adaptive(threshold), exectest.NewRig(t, exectest.Setup{})
			op.Patient, rig.Profile = c.patient, exec.NewProfile()
			got, err := rig.Run(op)
			if err != nil {
				t.Fatal(err)
			}
			exectest.CheckSameRows(t, slices.Concat(got...), e.naive())
			broadcast := ""
			if notes := rig.Profile.Of(op).Notes; notes != nil {
				broadcast = notes[0][0].Value
			}
			if broadcast != c.broadcast {
				t.Errorf("%+v: the input broadcast was %q", c, broadcast)
			}
		}
	})
}

func TestFailedInputFailsAnAdaptiveJoin(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	e := &example{kind: inner, partitions: 2, nullSafe: []bool{false}}
	e.rows = [2][]exectest.Row{makeRows(random, 100, 20), makeRows(random, 100, 20)}
	for _, threshold := range []int64{-1, 0, memory.MB} {
		for side := range 2 {
			op := e.adaptive(threshold)
			[]exec.Operator{op.Inputs[0].(*Collect).Input, op.Inputs[1]}[side].(*exectest.Input).Err = errInterrupted
			if _, err := exectest.NewRig(t, exectest.Setup{}).Run(op); !errors.Is(err, errInterrupted) {
				t.Errorf("threshold %d, input %d failing: got %v", threshold, side, err)
			}
		}
	}
}

func TestCollectedKeys(t *testing.T) {
	for name, c := range map[string]struct {
		numbers []int
		domain  float64
		want    []int64 // nil if the list is given up
	}{
		"distinct and in order":      {[]int{7, -2, 7, 3}, 100, []int64{-2, 3, 7}},
		"only those that fit":        {[]int{1, 40_000, -40_000}, 100, []int64{1}},
		"none":                       {nil, 100, []int64{}},
		"most of those there can be": {rand.New(rand.NewPCG(5, 0)).Perm(2 * fewKeys), 3 * fewKeys, nil},
	} {
		t.Run(name, func(t *testing.T) {
			rows := []exectest.Row{{exectest.Null}}
			for _, n := range c.numbers {
				rows = append(rows, exectest.Row{exectest.Int(n)})
			}
			list := List{Definition: new(algebra.Definition), Type: value.Int2, Domain: c.domain}
			input := &exectest.Input{Types: []*value.Type{value.Int4}, Streams: exectest.Deal(rows, 2)}
			rig := exectest.NewRig(t, exectest.Setup{})
			got, err := rig.Run(&Collect{Input: input, Lists: []List{list}})
			if err != nil {
				t.Fatal(err)
			}
			exectest.CheckSameRows(t, slices.Concat(got...), rows)
			keys := exec.Shared[exec.KeyList](rig.Scope, list.Definition).Keys
			if (keys == nil) != (c.want == nil) || keys != nil && !slices.Equal(keys.Ints, c.want) {
				t.Errorf("got %v, want %v", keys, c.want)
			}
		})
	}
}
