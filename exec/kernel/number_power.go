package kernel

import (
	"cmp"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	register(numericSeriesOf(numeric.Numeric.Exp), "exp(numeric)")
	register(numericSeriesOf(numeric.Numeric.Ln), "ln(numeric)")
	register(numericSeriesOf(func(n numeric.Numeric) (numeric.Numeric, error) {
		return numeric.Log(numeric.FromInt(10), n)
	}), "log(numeric)", "log10(numeric)")
	register(func(site *Site) (Kernel, error) { return seriesKernel(site, numeric.Log), nil }, "log(numeric,numeric)")
	register(numericPower, "^(numeric,numeric)", "pow(numeric,numeric)", "power(numeric,numeric)")
	register(unaryAt(func(site *Site, n int64) (numeric.Numeric, error) {
		if err := site.Err(); err != nil {
			return numeric.Numeric{}, err
		}
		product, err := numeric.Factorial(n)
		site.Arena.Charge(product.HeapSize())
		return product, err
	}), "factorial(int8)")
}

// maxSeriesScale keeps one call of a series, which cannot be interrupted, well under a second. No result has over 1,000 decimals.
const maxSeriesScale = 2000

// seriesKernel makes a kernel of a function of the first and the last argument.
func seriesKernel(site *Site, f func(first, last numeric.Numeric) (numeric.Numeric, error)) Kernel {
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) (err error) {
		first, last := args[0].Numerics[row], args[len(args)-1].Numerics[row]
		if err := cmp.Or(site.Err(), site.Arena.Err()); err != nil {
			return err
		}
		if max(first.Scale(), last.Scale()) > maxSeriesScale {
			return ErrDelegate
		}
		out.Numerics[row], err = f(first, last)
		site.Arena.Charge(out.Numerics[row].HeapSize())
		return err
	})
}

func numericSeriesOf(f func(numeric.Numeric) (numeric.Numeric, error)) Factory {
	return func(site *Site) (Kernel, error) {
		return seriesKernel(site, func(n, _ numeric.Numeric) (numeric.Numeric, error) { return f(n) }), nil
	}
}

// numericPower follows the source's version, so that the digits do not depend on whether a call is pushed down.
func numericPower(site *Site) (Kernel, error) {
	rule := numeric.SixteenDigits
	if site.Delegator.Predates(16) {
		rule = numeric.SixteenDecimals
	}
	return seriesKernel(site, func(base, exponent numeric.Numeric) (numeric.Numeric, error) { return base.Power(exponent, rule) }), nil
}
