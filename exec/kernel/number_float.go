package kernel

import (
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

var (
	errFloatOverflow  = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow")
	errNegativeRoot   = pgerr.New(pgerr.InvalidArgumentForPower, "cannot take square root of a negative number")
)

// floatType computes in float64, and rounds to F. For one operation on float4s that equals computing in float32.
type floatType[F float32 | float64] struct{}

var (
	float4Type floatType[float32]
	float8Type floatType[float64]
)

const radiansPerDegree = math.Pi / 180

func init() {
	float4Type.registerOperators("float4,float4")
	for _, pair := range []string{"float4,float8", "float8,float4", "float8,float8"} {
		float8Type.registerOperators(pair)
	}
	register(unary(sameNumber[float64]), "+(float4)", "+(float8)")
	register(totalFloat(func(f float64) float64 { return -f }), "-(float4)", "-(float8)")
	register(totalFloat(math.Abs), "@(float4)", "@(float8)", "abs(float4)", "abs(float8)")
	register(totalFloat(floatSign), "sign(float8)")
	register(totalFloat(math.RoundToEven), "round(float8)")
	register(totalFloat(math.Trunc), "trunc(float8)")
	register(totalFloat(math.Ceil), "ceil(float8)", "ceiling(float8)")
	register(totalFloat(math.Floor), "floor(float8)")
	register(unary(floatRoot), "sqrt(float8)", "|/(float8)")
	register(unary(func(f float64) (float64, error) { return float8Type.divide(f, radiansPerDegree) }), "degrees(float8)")
	register(unary(func(f float64) (float64, error) { return float8Type.multiply(f, radiansPerDegree) }), "radians(float8)")
	register(nullary(func(*Site) float64 { return math.Pi }), "pi()")
}

func (t floatType[F]) registerOperators(pair string) {
	registerComparisons(always(value.CompareFloats), pair)
	register(binary(t.add), "+("+pair+")")
	register(binary(t.subtract), "-("+pair+")")
	register(binary(t.multiply), "*("+pair+")")
	register(binary(t.divide), "/("+pair+")")
}

// totalFloat lifts a function that cannot fail.
func totalFloat(f func(float64) float64) Factory {
	return unary(func(a float64) (float64, error) { return f(a), nil })
}

func isInfinite(f float64) bool { return math.Abs(f) > math.MaxFloat64 }

// floatRangeError blames the range for a result that is infinite or zero, unless the operands account for it.
func floatRangeError(result float64, mayBeInfinite, mayBeZero bool) error {
	switch {
	case isInfinite(result) && !mayBeInfinite:
		return errFloatOverflow
	case result == 0 && !mayBeZero:
		return errFloatUnderflow
	}
	return nil
}

func (floatType[F]) checked(exact float64, mayBeInfinite, mayBeZero bool) (float64, error) {
	result := float64(F(exact))
	return result, floatRangeError(result, mayBeInfinite, mayBeZero)
}

func (t floatType[F]) add(a, b float64) (float64, error) {
	return t.checked(a+b, isInfinite(a) || isInfinite(b), true)
}

func (t floatType[F]) subtract(a, b float64) (float64, error) {
	return t.checked(a-b, isInfinite(a) || isInfinite(b), true)
}

func (t floatType[F]) multiply(a, b float64) (float64, error) {
	return t.checked(a*b, isInfinite(a) || isInfinite(b), a == 0 || b == 0)
}

func (t floatType[F]) divide(a, b float64) (float64, error) {
	if b == 0 && !math.IsNaN(a) {
		return 0, errZeroDivisor
	}
	return t.checked(a/b, isInfinite(a), a == 0 || isInfinite(b))
}

func floatSign(f float64) float64 { return float64(value.Truth(f > 0) - value.Truth(f < 0)) }

func floatRoot(f float64) (float64, error) {
	if f < 0 {
		return 0, errNegativeRoot
	}
	return math.Sqrt(f), nil
}
