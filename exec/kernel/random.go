package kernel

import (
	"math"
	"math/rand/v2"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	register(nullary(func(*Site) float64 { return rand.Float64() }), "random()")
	register(binary(randomInteger), "random(int4,int4)", "random(int8,int8)")
	register(binary(randomNumeric), "random(numeric,numeric)")
	register(binary(func(mean, deviation float64) (float64, error) {
		return mean + deviation*rand.NormFloat64(), nil
	}), "random_normal(float8,float8)")
	register(sampleArray, "array_shuffle(anyarray)", "array_sample(anyarray,int4)")
}

var errRandomBounds = pgerr.New(pgerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")

func randomInteger(least, greatest int64) (int64, error) {
	width := uint64(greatest - least)
	switch {
	case least > greatest:
		return 0, errRandomBounds
	case width == math.MaxUint64:
		return int64(rand.Uint64()), nil
	}
	return least + int64(rand.Uint64N(width+1)), nil
}

func randomNumeric(least, greatest numeric.Numeric) (numeric.Numeric, error) {
	for i, bound := range []numeric.Numeric{least, greatest} {
		switch name := [...]string{"lower", "upper"}[i]; {
		case bound.IsNaN():
			return bound, pgerr.New(pgerr.InvalidParameterValue, "%s bound cannot be NaN", name)
		case !bound.IsFinite():
			return bound, pgerr.New(pgerr.InvalidParameterValue, "%s bound cannot be infinity", name)
		}
	}
	if numeric.Compare(least, greatest) > 0 {
		return least, errRandomBounds
	}
	return numeric.Random(least, greatest)
}

// sampleArray picks items along the first dimension, in a random order. With no count, it picks them all.
func sampleArray(site *Site) (Kernel, error) {
	return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error) {
		var items int
		value.ReadElements(args[0].Bytes[row], b.scratch)
		b.dims = value.AppendDimensions(b.dims, args[0].Bytes[row])
		if len(b.dims) > 0 {
			items = int(b.dims[0].Length)
		}
		count := items
		if len(args) == 2 {
			count = int(args[1].Ints[row])
		}
		if count < 0 || count > items {
			return false, pgerr.New(pgerr.InvalidParameterValue, "sample size must be between 0 and %d", items)
		}
		if len(args) == 2 && items > 0 {
			b.dims[0] = value.Dimension{Length: int32(count), Lower: 1}
		}
		for _, item := range rand.Perm(items)[:count] {
			size := b.scratch.Len() / items
			for i := range size {
				b.add(b.scratch.Datum(item*size + i))
			}
		}
		return true, nil
	})
}
