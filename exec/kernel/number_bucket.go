package kernel

import (
	"math"
	"sort"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

var (
	errBucketCount    = pgerr.New(pgerr.InvalidArgumentForBucket, "count must be greater than zero")
	errBucketNaN      = pgerr.New(pgerr.InvalidArgumentForBucket, "operand, lower bound, and upper bound cannot be NaN")
	errBucketInfinite = pgerr.New(pgerr.InvalidArgumentForBucket, "lower and upper bounds must be finite")
	errBucketEmpty    = pgerr.New(pgerr.InvalidArgumentForBucket, "lower bound cannot equal upper bound")
)

// histogram implements width_bucket, which numbers count equal buckets from 1 between two bounds in either order.
type histogram[T value.Element] struct {
	compare  func(a, b T) int
	isNaN    func(T) bool
	isFinite func(T) bool
	// passed returns how many whole buckets lie between from and x, which is within the bounds.
	passed func(x, from, to T, count int64) (int64, error)
}

func init() {
	isFinite := func(f float64) bool { return !isInfinite(f) }
	floats := histogram[float64]{value.CompareFloats, math.IsNaN, isFinite, floatBucketsPassed}
	register(floats.kernel, "width_bucket(float8,float8,float8,int4)")

	numerics := histogram[numeric.Numeric]{
		numeric.Compare, numeric.Numeric.IsNaN, numeric.Numeric.IsFinite, numericBucketsPassed,
	}
	register(numerics.kernel, "width_bucket(numeric,numeric,numeric,int4)")
	register(bucketByThresholds, "width_bucket(anycompatible,anycompatiblearray)")
}

func (h histogram[T]) kernel(*Site) (Kernel, error) {
	return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
		x, from, to := value.Values[T](args[0]), value.Values[T](args[1]), value.Values[T](args[2])
		for _, row := range rows {
			out.Ints[row], err = h.bucket(x[row], from[row], to[row], args[3].Ints[row])
			if err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (h histogram[T]) bucket(x, from, to T, count int64) (int64, error) {
	direction := h.compare(to, from)
	switch {
	case count <= 0:
		return 0, errBucketCount
	case h.isNaN(x) || h.isNaN(from) || h.isNaN(to):
		return 0, errBucketNaN
	case !h.isFinite(from) || !h.isFinite(to):
		return 0, errBucketInfinite
	case direction == 0:
		return 0, errBucketEmpty
	case h.compare(from, x) == direction:
		return 0, nil
	case h.compare(to, x) != direction:
		return int4Type.add(count, 1)
	}
	passed, err := h.passed(x, from, to, count)
	return min(passed+1, count), err // rounding may have carried x onto the far bound
}

func floatBucketsPassed(x, from, to float64, count int64) (int64, error) {
	if isInfinite(to - from) {
		x, from, to = x/2, from/2, to/2
	}
	return int64(float64(count) * ((x - from) / (to - from))), nil
}

func numericBucketsPassed(x, from, to numeric.Numeric, count int64) (int64, error) {
	width, err := to.Sub(from)
	if err != nil {
		return 0, err
	}
	x, err = x.Sub(from)
	if err != nil {
		return 0, err
	}
	x, err = x.Mul(numeric.FromInt(count))
	if err != nil {
		return 0, err
	}
	x, err = x.Div(width)
	passed, _ := x.Floor().Int64() // at most count
	return passed, err
}

// bucketByThresholds counts the thresholds that a value has reached. Like PostgreSQL, it trusts that they are in order.
func bucketByThresholds(site *Site) (Kernel, error) {
	thresholds, err := newElements(site.Args[1])
	if err != nil || !site.Args[0].Comparable(thresholds.Type) {
		return nil, ErrDelegate
	}
	collator, err := site.collatorFor(thresholds.Type, false)
	compare := value.NewComparer(thresholds.Type, collator)
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
		switch dims := value.ReadArray(args[1].Bytes[row], thresholds); {
		case len(dims) > 1:
			return pgerr.New(pgerr.ArraySubscriptError, "thresholds must be one-dimensional array")
		case thresholds.HasNulls():
			return pgerr.New(pgerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		out.Ints[row] = int64(sort.Search(thresholds.Len(), func(i int) bool { return compare(args[0], int(row), thresholds, i) < 0 }))
		return nil
	}), err
}
