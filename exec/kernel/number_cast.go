package kernel

import (
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

var errOIDOutOfRange = pgerr.New(pgerr.NumericValueOutOfRange, "OID out of range")

func init() {
	for _, t := range integerTypes {
		for _, from := range integerTypes {
			if from != t {
				register(unary(t.fromInteger), t.name+"("+from.name+")")
			}
		}
		register(unary(t.fromFloat), t.name+"(float4)", t.name+"(float8)")
		register(unaryAt(t.fromNumeric), t.name+"(numeric)")
		register(unary(float4Type.fromInteger), "float4("+t.name+")")
		register(unary(float8Type.fromInteger), "float8("+t.name+")")
		register(unary(func(i int64) (numeric.Numeric, error) { return numeric.FromInt(i), nil }), "numeric("+t.name+")")
	}
	register(unary(sameNumber[int64]), "int4(bool)", "int8(oid)")
	register(unary(func(i int64) (int64, error) { return value.Truth(i != 0), nil }), "bool(int4)")
	register(unary(oidFromInteger), "oid(int8)")

	register(unary(sameNumber[float64]), "float8(float4)")
	register(unary(float4Type.fromFloat), "float4(float8)")
	register(floatFromNumeric(func(n numeric.Numeric) float64 { return float64(n.Float32()) }), "float4(numeric)")
	register(floatFromNumeric(numeric.Numeric.Float64), "float8(numeric)")

	// A float keeps only the digits that are sure to be right.
	register(unary(func(f float64) (numeric.Numeric, error) { return numeric.FromFloat(f, 6) }), "numeric(float4)")
	register(unary(func(f float64) (numeric.Numeric, error) { return numeric.FromFloat(f, 15) }), "numeric(float8)")
	register(binary(applyNumericTypmod), "numeric(numeric,int4)")
}

func sameNumber[T value.Element](v T) (T, error) { return v, nil }

func (t *integerType) fromInteger(i int64) (int64, error) { return t.checked(i, false) }

func (t *integerType) fromFloat(f float64) (int64, error) {
	f = math.RoundToEven(f)
	fits := f >= -(1<<63) && f < 1<<63 // false for NaN
	return t.checked(int64(f), !fits)
}

func (t *integerType) fromNumeric(site *Site, n numeric.Numeric) (int64, error) {
	switch {
	case n.IsNaN():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert NaN to %s", site.Result)
	case !n.IsFinite():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert infinity to %s", site.Result)
	}
	i, fits := n.Int64()
	return t.checked(i, !fits)
}

func oidFromInteger(i int64) (int64, error) {
	if i < 0 || i > math.MaxUint32 {
		return 0, errOIDOutOfRange
	}
	return i, nil
}

func (floatType[F]) fromInteger(i int64) (float64, error) { return float64(F(i)), nil }

func (t floatType[F]) fromFloat(f float64) (float64, error) {
	return t.checked(f, isInfinite(f), f == 0)
}

func floatFromNumeric(nearest func(numeric.Numeric) float64) Factory {
	return unaryAt(func(site *Site, n numeric.Numeric) (float64, error) {
		f := nearest(n)
		if floatRangeError(f, !n.IsFinite(), n.Sign() == 0) != nil {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, n, site.Result)
		}
		return f, nil
	})
}

// applyNumericTypmod reads a modifier as 4 more than: the precision in the high 16 bits, a signed scale in the low 11.
func applyNumericTypmod(n numeric.Numeric, typmod int64) (numeric.Numeric, error) {
	if typmod < 4 {
		return n, nil
	}
	fields := int32(typmod - 4)
	return n.Fit(fields>>16, fields<<21>>21)
}
