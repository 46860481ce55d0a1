package aggregate

import (
	"cmp"
	"math"
	"unsafe"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// counter counts rows, or values that are not NULL.
type counter struct {
	counts   []int64
	argument int  // the one whose NULLs do not count
	partial  bool // It adds up counts instead.
}

func newCounter() Accumulator { return new(counter) }

func (c *counter) Resize(groups int) { c.counts = resized(c.counts, groups) }
func (c *counter) Size() int64       { return int64(8 * cap(c.counts)) }

func (c *counter) Add(groups []int32, args []*value.Vector) error {
	for row, group := range groups {
		switch {
		case len(args) > 0 && args[c.argument].Nulls[row]:
		case c.partial:
			c.counts[group] += args[0].Ints[row]
		default:
			c.counts[group]++
		}
	}
	return nil
}

func (c *counter) Results(first int, out *value.Vector) error {
	copy(out.Ints, c.counts[first:])
	clear(out.Nulls)
	return nil
}

// resized returns states with the given length, any new ones zero.
func resized[T any](states []T, length int) []T {
	if length <= len(states) {
		clear(states[length:]) // They may point to much.
		return states[:length]
	}
	return append(states, make([]T, length-len(states))...)
}

// reducer is an Accumulator that ignores NULLs, and gives NULL for a group with no other values.
type reducer[In, Out value.Element, State any] struct {
	step   func(state *State, first bool, in In) error
	finish func(state *State) (Out, error)
	states []State
	seen   []bool
	heap   int64 // what step has allocated
}

func (r *reducer[In, Out, State]) Resize(groups int) {
	r.states, r.seen = resized(r.states, groups), resized(r.seen, groups)
	if groups == 0 {
		r.heap = 0
	}
}

func (r *reducer[In, Out, State]) Size() int64 {
	return r.heap + int64(cap(r.states))*int64(1+unsafe.Sizeof(*new(State)))
}

func (r *reducer[In, Out, State]) Add(groups []int32, args []*value.Vector) error {
	v := args[0]
	values := value.Values[In](v)
	for row, group := range groups {
		if v.Nulls[row] {
			continue
		}
		if err := r.step(&r.states[group], !r.seen[group], values[row]); err != nil {
			return err
		}
		r.seen[group] = true
	}
	return nil
}

func (r *reducer[In, Out, State]) Results(first int, out *value.Vector) (err error) {
	values := value.Values[Out](out)
	for row := range values {
		out.Nulls[row] = !r.seen[first+row]
		if !out.Nulls[row] {
			values[row], err = r.finish(&r.states[first+row])
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func itself[T value.Element](state *T) (T, error) { return *state, nil }

// reduce returns accumulators whose state is a value: the first, merged with each later one.
func reduce[T value.Element](merge func(state, next T) (T, error)) func() Accumulator {
	step := func(state *T, first bool, next T) (err error) {
		if first {
			*state = next
		} else {
			*state, err = merge(*state, next)
		}
		return err
	}
	return func() Accumulator { return &reducer[T, T, T]{step: step, finish: itself[T]} }
}

var addIntegers = reduce(func(a, b int64) (int64, error) {
	if total := a + b; (total > a) == (b > 0) {
		return total, nil
	}
	return 0, pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")
})

func sum(argument *value.Type) func() Accumulator {
	switch argument {
	case value.Int2, value.Int4:
		return addIntegers
	case value.Int8:
		return exactSum((*numeric.Sum).AddInt)
	case value.Numeric:
		return exactSum((*numeric.Sum).Add)
	case value.Float4:
		return floatSum(func(f float64) float64 { return float64(float32(f)) })
	case value.Float8:
		return floatSum(algebra.Keep)
	case value.Interval:
		return reduce(datetime.Interval.Add)
	}
	return nil
}

func exactSum[In value.Element](add func(*numeric.Sum, In)) func() Accumulator {
	step := func(state *numeric.Sum, _ bool, in In) error {
		add(state, in)
		return nil
	}
	return func() Accumulator {
		return &reducer[In, numeric.Numeric, numeric.Sum]{step: step, finish: (*numeric.Sum).Result}
	}
}

func floatSum(round func(float64) float64) func() Accumulator {
	return reduce(func(a, b float64) (float64, error) {
		total := round(a + b)
		if math.IsInf(total, 0) && !math.IsInf(a, 0) && !math.IsInf(b, 0) {
			return 0, errFloatOverflow
		}
		return total, nil
	})
}

// extreme is min for a direction of -1, and max for 1.
func extreme(env *eval.Env, t *value.Type, collation *collate.Collation, direction int) (func() Accumulator, error) {
	if !t.Orderable() {
		return nil, nil
	}
	switch t.Layout {
	case value.IntLayout:
		return best(cmp.Compare[int64], direction), nil
	case value.FloatLayout:
		return best(value.CompareFloats, direction), nil
	case value.NumericLayout:
		return best(numeric.Compare, direction), nil
	case value.IntervalLayout:
		return best(datetime.CompareIntervals, direction), nil
	}
	collator, err := t.OrderCollator(collation, env.DefaultCollation)
	compare, keepsLast := t.BytesComparer(collator), t != value.Bpchar // Of equals, PostgreSQL keeps the last.
	return func() Accumulator { return newBytesKeeper(compare, direction, keepsLast) }, err
}

// bytesKeeper holds a copy of each group's first value, and then of each that lies further in one direction.
type bytesKeeper struct {
	reducer[[]byte, []byte, []byte]
	compare   func(a, b []byte) int
	direction int
	keepsLast bool // of equal values
}

func newBytesKeeper(compare func(a, b []byte) int, direction int, keepsLast bool) Accumulator {
	k := &bytesKeeper{compare: compare, direction: direction, keepsLast: keepsLast}
	k.finish = itself[[]byte]
	return k
}

func (k *bytesKeeper) Add(groups []int32, args []*value.Vector) error {
	nulls, values := args[0].Nulls[:len(groups)], args[0].Bytes[:len(groups)]
	for row, group := range groups {
		if nulls[row] {
			continue
		}
		state := &k.states[group]
		if k.seen[group] {
			if order := k.compare(values[row], *state); order == -k.direction || order == 0 && !k.keepsLast {
				continue
			}
		}
		k.heap -= int64(cap(*state))
		*state, k.seen[group] = memory.Append((*state)[:0], values[row]), true
		k.heap += int64(cap(*state))
	}
	return nil
}

func best[T value.Element](compare func(a, b T) int, direction int) func() Accumulator {
	return reduce(func(state, next T) (T, error) {
		if compare(next, state) == -direction {
			return state, nil
		}
		return next, nil
	})
}

// anyValue keeps the first value that is not NULL.
func anyValue(t *value.Type) func() Accumulator {
	switch t.Layout {
	case value.IntLayout:
		return reduce(former[int64])
	case value.FloatLayout:
		return reduce(former[float64])
	case value.NumericLayout:
		return reduce(former[numeric.Numeric])
	case value.IntervalLayout:
		return reduce(former[datetime.Interval])
	}
	return func() Accumulator { return newBytesKeeper(func(_, _ []byte) int { return 0 }, 1, false) }
}

func former[T value.Element](state, _ T) (T, error) { return state, nil }

var bitwise = map[string]func() Accumulator{
	"bit_and": reduce(func(a, b int64) (int64, error) { return a & b, nil }),
	"bit_or":  reduce(func(a, b int64) (int64, error) { return a | b, nil }),
	"bit_xor": reduce(func(a, b int64) (int64, error) { return a ^ b, nil }),
}
