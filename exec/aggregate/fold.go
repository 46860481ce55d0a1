package aggregate

import (
	"bytes"
	"cmp"
	"math"
	"unsafe"

	"pgsmj/algebra"
	"pgsmj/pgerr"
	"pgsmj/value"
	"pgsmj/value/collate"
	"pgsmj/value/datetime"
	"pgsmj/value/numeric"
)

// Fold is an aggregate whose results over parts of a group combine into its result over the whole. Others, such as avg,
// are expressions over folds.
type Fold struct {
	Result *value.Type
	// start returns an accumulator of arguments, and combine one of start's results.
	start, combine func() accumulator
}

// accumulator holds one aggregate's state for many groups.
type accumulator interface {
	// resize sets the number of groups. New ones have seen nothing.
	resize(groups int)
	// add folds row i of v into groups[i]. v is nil for count(*).
	add(groups []int32, v *value.Vector) error
	// results fills out with the results of the groups from first on. Its bytes are valid until the next add.
	results(first int, out *value.Vector) error
	size() int64
}

// NewFold returns the fold for an aggregate call, or says that there is none.
func NewFold(call *algebra.Expr) (*Fold, error) {
	fold := &Fold{Result: call.Type}
	var err error
	switch name := call.Func.Name; {
	case name == "count":
		fold.start, fold.combine = func() accumulator { return new(counter) }, addCounts
		return fold, nil
	case len(call.Args) != 1 || call.Args[0].Type.Opaque():
	case name == "sum":
		fold.start, fold.combine = sum(call.Args[0].Type), sum(call.Type)
		if call.Type == value.Int8 {
			fold.combine = fold.start // Partial sums of small integers stay bigints.
		}
	case name == "min" || name == "bool_and" || name == "every":
		fold.start, err = extreme(call.Type, call.InputCollation, -1)
	case name == "max" || name == "bool_or":
		fold.start, err = extreme(call.Type, call.InputCollation, 1)
	}
	if fold.start == nil && err == nil {
		err = pgerr.Unsupported("the aggregate %s", call.Func.Signature()).At(call.Location)
	}
	if fold.combine == nil {
		fold.combine = fold.start
	}
	return fold, err
}

// counter counts rows, or values that are not NULL.
type counter struct{ counts []int64 }

func (c *counter) resize(groups int) { c.counts = resized(c.counts, groups) }
func (c *counter) size() int64       { return int64(8 * cap(c.counts)) }

func (c *counter) add(groups []int32, v *value.Vector) error {
	for row, group := range groups {
		c.counts[group] += value.Truth(v == nil || !v.Nulls[row])
	}
	return nil
}

func (c *counter) results(first int, out *value.Vector) error {
	copy(out.Ints, c.counts[first:])
	clear(out.Nulls)
	return nil
}

// resized returns states with the given length, any new ones zero.
func resized[T any](states []T, length int) []T {
	if length <= len(states) {
		return states[:length]
	}
	return append(states, make([]T, length-len(states))...)
}

// reducer is an accumulator that ignores NULLs, and gives NULL for a group with no other values.
type reducer[In, Out value.Element, State any] struct {
	step   func(state *State, first bool, in In) error
	finish func(state *State) (Out, error)
	states []State
	seen   []bool
	heap   int64 // what step has allocated
}

func (r *reducer[In, Out, State]) resize(groups int) {
	r.states, r.seen = resized(r.states, groups), resized(r.seen, groups)
}

func (r *reducer[In, Out, State]) size() int64 {
	return r.heap + int64(cap(r.states))*int64(1+unsafe.Sizeof(*new(State)))
}

func (r *reducer[In, Out, State]) add(groups []int32, v *value.Vector) error {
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

func (r *reducer[In, Out, State]) results(first int, out *value.Vector) (err error) {
	values := value.Values[Out](out)
	for row := range values {
		if out.Nulls[row] = !r.seen[first+row]; !out.Nulls[row] {
			if values[row], err = r.finish(&r.states[first+row]); err != nil {
				return err
			}
		}
	}
	return nil
}

func itself[T value.Element](state *T) (T, error) { return *state, nil }

// reduce returns accumulators whose state is a value: the first, merged with each later one.
func reduce[T value.Element](merge func(state, next T) (T, error)) func() accumulator {
	step := func(state *T, first bool, next T) (err error) {
		if first {
			*state = next
		} else {
			*state, err = merge(*state, next)
		}
		return err
	}
	return func() accumulator { return &reducer[T, T, T]{step: step, finish: itself[T]} }
}

var addCounts = reduce(func(a, b int64) (int64, error) {
	if total := a + b; (total > a) == (b > 0) {
		return total, nil
	}
	return 0, pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")
})

func sum(argument *value.Type) func() accumulator {
	switch argument {
	case value.Int2, value.Int4:
		return addCounts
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

func exactSum[In value.Element](add func(*numeric.Sum, In)) func() accumulator {
	step := func(state *numeric.Sum, _ bool, in In) error {
		add(state, in)
		return nil
	}
	return func() accumulator {
		return &reducer[In, numeric.Numeric, numeric.Sum]{step: step, finish: (*numeric.Sum).Result}
	}
}

func floatSum(round func(float64) float64) func() accumulator {
	return reduce(func(a, b float64) (float64, error) {
		total := round(a + b)
		if math.IsInf(total, 0) && !math.IsInf(a, 0) && !math.IsInf(b, 0) {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
		}
		return total, nil
	})
}

// extreme is min for a direction of -1, and max for 1.
func extreme(t *value.Type, collation *collate.Collation, direction int) (func() accumulator, error) {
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
	compare := bytes.Compare
	if t.Collatable {
		collator, err := collation.Collator()
		if err != nil {
			return nil, err
		}
		if compare = collator.Compare; t == value.Bpchar {
			compare = func(a, b []byte) int { return collator.Compare(value.TrimPadding(a), value.TrimPadding(b)) }
		}
	}
	return func() accumulator {
		r := &reducer[[]byte, []byte, []byte]{finish: itself[[]byte]}
		r.step = func(state *[]byte, first bool, next []byte) error {
			if first || compare(next, *state) == direction {
				r.heap -= int64(cap(*state))
				*state = append((*state)[:0], next...)
				r.heap += int64(cap(*state))
			}
			return nil
		}
		return r
	}, nil
}

func best[T value.Element](compare func(a, b T) int, direction int) func() accumulator {
	return reduce(func(state, next T) (T, error) {
		if compare(next, state) == -direction {
			return state, nil
		}
		return next, nil
	})
}
