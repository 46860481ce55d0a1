package numeric

// Exponentials, logarithms and powers are series whose every step is rounded, some eight digits past the result's scale. About one
// result in a million is therefore not the nearest to the true value. So that even those are PostgreSQL's, each step here is
// rounded at the scale where PostgreSQL rounds it. Scales come from estimates in floating point, which need the same C library.

// #cgo LDFLAGS: -lm
// #include <math.h>
// static double natural_log(double x) { return log(x); }
// static double common_log(double x) { return log10(x); }
import "C"

import (
	"math"
	"math/big"

	"pgsmj/internal/base/pgerr"
)

const (
	guardDigits = 8
	// expLimit is the least power of e that overflows.
	expLimit = 6000

	// PostgreSQL's estimates use these roundings.
	log10OfE = 0.434294481903252
	log10Of2 = 0.301029995663981
)

// The errors that floats have too.
var (
	ErrLogOfZero     = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrLogOfNegative = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
)

var (
	one = FromInt(1)
	// The series for a logarithm converges quickly between these.
	belowOne, aboveOne = FromScaled(9, 1), FromScaled(11, 1)
)

func naturalLog(f float64) float64 { return float64(C.natural_log(C.double(f))) }

func commonLog(f float64) float64 { return float64(C.common_log(C.double(f))) }

// inexactScale returns the scale of a result that is about 10^magnitude, from operands that have up to operandScale.
func inexactScale(magnitude, operandScale int32) int32 {
	return min(max(inexactDigits-magnitude, operandScale), maxInexactScale)
}

// over returns the quotient of two finite values, at any scale.
func (n Numeric) over(m Numeric, scale int32) Numeric { return quotient(n, m, scale, halfAwayFromZero) }

// timesAt returns the product of two finite values, at any scale.
func (n Numeric) timesAt(m Numeric, scale int32) Numeric { return n.times(m).over(one, scale) }

// shortProduct is timesAt for a last step, which has no guard digits. PostgreSQL multiplies group by group, and leaves out each
// product that falls more than two groups past the scale. That can tip the rounding.
func (n Numeric) shortProduct(m Numeric, scale int32) Numeric {
	wholeGroups := func(places int32) int32 { return (places + groupDigits - 1) / groupDigits * groupDigits }
	kept := wholeGroups(scale) + 2*groupDigits
	places := kept - wholeGroups(n.scale)
	done := m.Trunc(min(places, m.scale))
	sum := n.times(done)
	for places < m.scale {
		places += groupDigits
		next := m.Trunc(places)
		group := next.plus(done.Neg())
		sum = sum.plus(group.times(n.Trunc(kept - places)))
		done = next
	}
	return sum.Round(scale)
}

// Exp returns e to the power of n.
func (n Numeric) Exp() (Numeric, error) {
	switch {
	case n.form == negativeInfinity:
		return Numeric{}, nil
	case n.form != finite:
		return n, nil
	}
	magnitude := min(max(n.Float64()*log10OfE, -expLimit), expLimit)
	return n.exp(inexactScale(int32(magnitude), n.scale))
}

// exp halves n until it is small, sums 1 + x + x²/2! + …, and squares that once for each halving.
func (n Numeric) exp(scale int32) (Numeric, error) {
	estimate := n.Float64()
	switch {
	case estimate >= expLimit:
		return Numeric{}, errOverflow
	case estimate <= -expLimit:
		return Numeric{scale: scale}, nil
	}
	var halvings int32
	for reduced := math.Abs(estimate); reduced > 0.01; reduced /= 2 {
		halvings++
	}
	x := n.over(FromInt(1<<halvings), n.scale+halvings)
	digits := max(1+int32(estimate*log10OfE)+scale+int32(float64(halvings)*log10Of2), 0) + guardDigits

	sum := one.plus(x).plus(expTail(x, digits-1))
	for range halvings {
		sum = sum.timesAt(sum, max(digits-2*sum.weight()*groupDigits, 0))
	}
	return sum.Round(scale), nil
}

// expTail returns x²/2! + x³/3! + …, for a small x.
func expTail(x Numeric, scale int32) Numeric {
	var r rounder
	factor, unit := new(big.Int).Abs(x.widened()), widePowerOfTen(x.scale)
	sum, term := new(big.Int), new(big.Int).Abs(x.timesAt(x, scale).widened())
	for i := int64(2); term.Sign() != 0; i++ {
		r.divideBy(term, term, i)
		if x.Sign() < 0 && i%2 == 1 {
			sum.Sub(sum, term)
		} else {
			sum.Add(sum, term)
		}
		r.multiply(term, factor, unit)
	}
	return fromWide(sum, scale)
}

// Ln returns the natural logarithm.
func (n Numeric) Ln() (Numeric, error) {
	if err := n.checkLogarithm(); err != nil || n.form != finite {
		return n, err
	}
	return n.ln(inexactScale(n.lnMagnitude(), n.scale)), nil
}

// Log returns the logarithm of n to a base.
func Log(base, n Numeric) (Numeric, error) {
	switch {
	case base.IsNaN() || n.IsNaN():
		return NaN(), nil
	case base.Sign() <= 0:
		return Numeric{}, base.checkLogarithm()
	case n.Sign() <= 0:
		return Numeric{}, n.checkLogarithm()
	case base.form != finite && n.form != finite:
		return NaN(), nil
	case base.form != finite:
		return Numeric{}, nil
	case n.form != finite:
		return n, nil
	}
	ofBase, ofN := base.lnMagnitude(), n.lnMagnitude()
	scale := inexactScale(ofN-ofBase, max(base.scale, n.scale))
	digits := scale + ofN - ofBase + guardDigits
	return n.ln(max(digits-ofN, 0)).divide(base.ln(max(digits-ofBase, 0)), scale, halfAwayFromZero)
}

func (n Numeric) checkLogarithm() error {
	switch n.Sign() {
	case -1:
		return ErrLogOfNegative
	case 0:
		return ErrLogOfZero
	}
	return nil
}

// lnMagnitude estimates log10 |ln n|, for a positive n.
func (n Numeric) lnMagnitude() int32 {
	if Compare(n, belowOne) < 0 || Compare(n, aboveOne) > 0 {
		leading, exponent := n.leadingGroups(2)
		return int32(commonLog(math.Abs(naturalLog(leading) + float64(float64(exponent)*math.Ln10))))
	}
	excess := n.plus(one.Neg())
	if excess.isZero() {
		return 0
	}
	return excess.integerDigits() - 1
}

// leadingGroups returns |n| roughly, as leading × 10^exponent. leading is made of up to count groups, and n is not zero.
func (n Numeric) leadingGroups(count int32) (leading float64, exponent int32) {
	exponent = n.weight() * groupDigits
	rest := n.Abs()
	for {
		group := quotient(rest, one, -exponent, towardsZero)
		leading, rest = leading*groupBase+float64(group.coef), rest.plus(FromScaled(-group.coef, -exponent))
		count--
		if count == 0 || rest.isZero() {
			return leading, exponent
		}
		exponent -= groupDigits
	}
}

// ln takes square roots until n is near 1. With z = (n-1)/(n+1), half its logarithm is then z + z³/3 + z⁵/5 + …
func (n Numeric) ln(scale int32) Numeric {
	doublings := 1
	for ; Compare(n, belowOne) <= 0 || Compare(n, aboveOne) >= 0; doublings++ {
		n, _ = n.Sqrt(scale - n.weight()*groupDigits/2 + guardDigits) // n is positive.
	}
	working := scale + int32(float64(doublings)*log10Of2) + guardDigits
	z := n.plus(one.Neg()).over(n.plus(one), working)
	var r rounder
	square, unit := z.timesAt(z, working).widened(), widePowerOfTen(working)
	power := new(big.Int).Abs(z.widened())
	sum, term := new(big.Int), new(big.Int).Set(power)
	for i := int64(3); term.Sign() != 0; i += 2 {
		sum.Add(sum, term)
		r.multiply(power, square, unit)
		r.divideBy(term, power, i)
	}
	return fromWide(sum, working).shortProduct(FromInt(int64(z.Sign())<<doublings), scale)
}

// rounder does the arithmetic of a series in place, on coefficients that are not negative. Halves are rounded up.
type rounder struct{ dividend, half, rest, count big.Int }

// multiply sets n to n × factor / unit.
func (r *rounder) multiply(n, factor, unit *big.Int) {
	r.dividend.Mul(n, factor)
	r.dividend.Add(&r.dividend, r.half.Rsh(unit, 1))
	n.QuoRem(&r.dividend, unit, &r.rest)
}

// divideBy sets result to n / count.
func (r *rounder) divideBy(result, n *big.Int, count int64) {
	r.dividend.Add(n, r.half.SetInt64(count/2))
	result.QuoRem(&r.dividend, r.count.SetInt64(count), &r.rest)
}
