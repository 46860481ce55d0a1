package numeric

import (
	"math"
	"math/big"
	"math/bits"

	"pgsmj/internal/base/pgerr"
)

type rounding uint8

const (
	towardsZero rounding = iota
	halfAwayFromZero
	awayFromZero
)

// Round returns n with scale digits after the point, taking a half away from zero. A negative scale rounds to tens,
// hundreds and so on.
func (n Numeric) Round(scale int32) Numeric { return n.rescale(scale, halfAwayFromZero) }

// Trunc is like Round, but drops the digits.
func (n Numeric) Trunc(scale int32) Numeric { return n.rescale(scale, towardsZero) }

// Ceil returns the least integer that is not below n.
func (n Numeric) Ceil() Numeric {
	if n.Sign() > 0 {
		return n.rescale(0, awayFromZero)
	}
	return n.Trunc(0)
}

// Floor returns the greatest integer that is not above n.
func (n Numeric) Floor() Numeric { return n.Neg().Ceil().Neg() }

func (n Numeric) rescale(scale int32, mode rounding) Numeric {
	// Every value rounds to zero at the lower limit, so going further changes nothing.
	scale = min(max(scale, -maxIntegerDigits-1), maxScale)
	switch {
	case n.form != finite || scale == n.scale:
		return n
	case scale > n.scale:
		return n.extended(scale)
	case scale < 0:
		return quotient(n, FromInt(1), scale, mode).extended(0)
	}
	return quotient(n, FromInt(1), scale, mode)
}

// quotient returns n / m at the given scale, even a negative one. Both are finite, and m is not zero.
func quotient(n, m Numeric, scale int32, mode rounding) Numeric {
	places := scale - n.scale + m.scale
	nPlaces, mPlaces := max(places, 0), max(-places, 0)
	if n.narrow() && m.narrow() && nPlaces <= narrowDigits {
		hi, lo := bits.Mul64(magnitude(n.coef), powersOfTen[nPlaces])
		if shifted, ok := shiftNarrow(m.coef, mPlaces); ok && hi < magnitude(shifted) {
			divisor := magnitude(shifted)
			if q, rest := bits.Div64(hi, lo, divisor); q < math.MaxInt64 {
				if mode.bumps(rest != 0, rest >= divisor-rest) {
					q++
				}
				return Numeric{coef: withSign(q, n.coef^m.coef < 0), scale: scale}
			}
		}
	}
	divisor := shiftWide(m.widened(), mPlaces)
	q, rest := new(big.Int).QuoRem(shiftWide(n.widened(), nPlaces), divisor, new(big.Int))
	if mode.bumps(rest.Sign() != 0, rest.Lsh(rest, 1).CmpAbs(divisor) >= 0) {
		q.Add(q, rest.SetInt64(int64(n.Sign()*m.Sign())))
	}
	return fromWide(q, scale)
}

// bumps reports whether a truncated quotient must move one step away from zero.
func (r rounding) bumps(inexact, halfOrMore bool) bool {
	return r == halfAwayFromZero && halfOrMore || r == awayFromZero && inexact
}

// MinScale returns the least scale that loses nothing of n.
func (n Numeric) MinScale() int32 {
	if n.form != finite || n.isZero() {
		return 0
	}
	var buf [narrowDigits]byte
	digits := n.digits(&buf)
	zeros := len(digits) - len(trimZeros(digits))
	return max(n.scale-int32(zeros), 0)
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

// Fit returns n as a column of type numeric(precision, scale) would hold it.
func (n Numeric) Fit(precision, scale int32) (Numeric, error) {
	n = n.Round(scale)
	limit := precision - scale
	if n.IsNaN() || n.isZero() || n.form == finite && n.integerDigits() <= limit {
		return n, nil
	}
	const field = "A field with precision %d, scale %d "
	err := pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow")
	switch {
	case n.form != finite:
		err = err.WithDetail(field+"cannot hold an infinite value.", precision, scale)
	case limit == 0:
		err = err.WithDetail(field+"must round to an absolute value less than 1.", precision, scale)
	default:
		err = err.WithDetail(field+"must round to an absolute value less than 10^%d.", precision, scale, limit)
	}
	return Numeric{}, err
}
