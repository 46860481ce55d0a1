package kernel

import (
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	registerComparisons(always(numeric.Compare), "numeric,numeric")
	register(binary(numeric.Numeric.Add), "+(numeric,numeric)")
	register(binary(numeric.Numeric.Sub), "-(numeric,numeric)")
	register(binary(numeric.Numeric.Mul), "*(numeric,numeric)")
	register(binary(numeric.Numeric.Div), "/(numeric,numeric)")
	register(binary(numeric.Numeric.Mod), "%(numeric,numeric)", "mod(numeric,numeric)")
	register(binary(numeric.Numeric.DivTrunc), "div(numeric,numeric)")
	register(binary(numeric.Numeric.GCD), "gcd(numeric,numeric)")
	register(binary(numeric.Numeric.LCM), "lcm(numeric,numeric)")
	register(unary(numericRoot), "sqrt(numeric)")

	register(unary(sameNumber[numeric.Numeric]), "+(numeric)")
	register(checkedNumeric(numeric.Numeric.Neg), "-(numeric)")
	register(checkedNumeric(numeric.Numeric.Abs), "@(numeric)", "abs(numeric)")
	register(checkedNumeric(numericSign), "sign(numeric)")

	register(checkedNumeric(numeric.Numeric.Ceil), "ceil(numeric)", "ceiling(numeric)")
	register(checkedNumeric(numeric.Numeric.Floor), "floor(numeric)")
	registerNumericRounding("round", numeric.Numeric.Round)
	registerNumericRounding("trunc", numeric.Numeric.Trunc)

	register(numericScale(numeric.Numeric.Scale), "scale(numeric)")
	register(numericScale(numeric.Numeric.MinScale), "min_scale(numeric)")
	register(checkedNumeric(func(n numeric.Numeric) numeric.Numeric { return n.Trunc(n.MinScale()) }), "trim_scale(numeric)")
}

// checkedNumeric lifts a function that can fail only by its result being too large.
func checkedNumeric(f func(numeric.Numeric) numeric.Numeric) Factory {
	return unary(func(n numeric.Numeric) (numeric.Numeric, error) { return f(n).Checked() })
}

func registerNumericRounding(name string, round func(numeric.Numeric, int32) numeric.Numeric) {
	toScale := func(n numeric.Numeric, scale int64) (numeric.Numeric, error) { return round(n, int32(scale)).Checked() }
	register(binary(toScale), name+"(numeric,int4)")
	register(unary(func(n numeric.Numeric) (numeric.Numeric, error) { return toScale(n, 0) }), name+"(numeric)")
}

// numericScale lifts a measure that is NULL for NaN and the infinities.
func numericScale(measure func(numeric.Numeric) int32) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			for _, row := range rows {
				n := args[0].Numerics[row]
				out.Ints[row], out.Nulls[row] = int64(measure(n)), !n.IsFinite()
			}
			return nil
		}, nil
	}
}

func numericSign(n numeric.Numeric) numeric.Numeric {
	if n.IsNaN() {
		return n
	}
	return numeric.FromInt(int64(n.Sign()))
}

func numericRoot(n numeric.Numeric) (numeric.Numeric, error) { return n.Sqrt(numeric.RootScale(n)) }
