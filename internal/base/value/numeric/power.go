package numeric

import (
	"math"
	"math/big"

	"pgsmj/internal/base/pgerr"
)

// The errors that floats have too.
var (
	ErrPowerOfZero  = pgerr.New(pgerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	ErrComplexPower = pgerr.New(pgerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
)

// WholePowerScale is a rule for the scale of a power whose exponent is a whole number.
type WholePowerScale uint8

const (
	// SixteenDigits is the rule of all other inexact results: 10.0 ^ 2 is 100.00000000000000.
	SixteenDigits WholePowerScale = iota
	// SixteenDecimals is the rule of PostgreSQL 15 and earlier: 10.0 ^ 2 is 100.0000000000000000.
	SixteenDecimals
)

// Power returns n to the power of an exponent.
func (n Numeric) Power(exponent Numeric, rule WholePowerScale) (Numeric, error) {
	isWhole := exponent.MinScale() == 0
	switch {
	case n.IsNaN() && exponent.isZero(), exponent.IsNaN() && Compare(n, one) == 0:
		return one, nil
	case n.IsNaN() || exponent.IsNaN():
		return NaN(), nil
	case n.isZero() && exponent.Sign() < 0:
		return Numeric{}, ErrPowerOfZero
	case n.Sign() < 0 && !isWhole:
		return Numeric{}, ErrComplexPower
	case n.form != finite || exponent.form != finite:
		return n.limitOfPower(exponent), nil
	}
	if count, fits := exponent.Int64(); isWhole && fits && count == int64(int32(count)) {
		return n.wholePower(count, exponent.scale, rule)
	}
	if n.isZero() {
		return Numeric{scale: inexactDigits}, nil
	}
	power, err := n.Abs().realPower(exponent)
	if n.Sign() < 0 && exponent.isOdd() {
		power = power.Neg()
	}
	return power, err
}

// isOdd is for a whole number.
func (n Numeric) isOdd() bool { return n.Trunc(0).widened().Bit(0) == 1 }

// limitOfPower is Power where an operand is infinite.
func (n Numeric) limitOfPower(exponent Numeric) Numeric {
	growth := Compare(n.Abs(), one) * exponent.Sign()
	switch {
	case growth == 0:
		return one
	case growth < 0:
		return Numeric{}
	case exponent.form == finite && exponent.isOdd():
		return n
	}
	return infinity(1)
}

// realPower returns exp(exponent × ln n), for a positive n. A rough first pass tells how many digits the logarithm needs.
func (n Numeric) realPower(exponent Numeric) (Numeric, error) {
	lnMagnitude := n.lnMagnitude()
	logarithm := func(digits int32) Numeric {
		working := max(digits-lnMagnitude+guardDigits, 0)
		return n.ln(working).timesAt(exponent, working)
	}
	const roughLimit = expLimit + 20
	rough := logarithm(0).Float64()
	switch {
	case rough > roughLimit:
		return Numeric{}, errOverflow
	case rough < -roughLimit:
		return Numeric{scale: maxInexactScale}, nil
	}
	magnitude := int32(rough * log10OfE)
	scale := inexactScale(magnitude, max(n.scale, exponent.scale))
	return logarithm(max(scale+magnitude, 0)).exp(scale)
}

func (n Numeric) wholePower(count int64, exponentScale int32, rule WholePowerScale) (Numeric, error) {
	var magnitude float64
	if !n.isZero() {
		leading, exponent := n.leadingGroups(inexactDigits / groupDigits)
		magnitude = float64(count) * (commonLog(leading) + float64(exponent))
	}
	if magnitude > maxIntegerDigits {
		return Numeric{}, errOverflow
	}
	digitsBeforePoint := int32(max(magnitude, -2*maxInexactScale))
	scale := inexactScale(digitsBeforePoint, max(n.scale, exponentScale))
	if rule == SixteenDecimals {
		scale = inexactScale(0, n.scale)
	}
	switch {
	case count == 0 || count == 1:
		return [...]Numeric{one, n}[count].Round(scale).Checked()
	case count == -1:
		return one.over(n, scale), nil
	case count == 2:
		return n.shortProduct(n, scale).Checked()
	case n.isZero() || magnitude+1 < float64(-scale):
		return Numeric{scale: scale}, nil
	}
	digits := 1 + scale + digitsBeforePoint + int32(naturalLog(math.Abs(float64(count)))) + guardDigits
	power := n.multipliedOut(max(count, -count), digits)
	if count < 0 {
		return one.divide(power, scale, halfAwayFromZero)
	}
	return power.Round(scale).Checked()
}

// multipliedOut returns a positive power by repeated squaring, keeping about so many significant digits.
func (n Numeric) multipliedOut(count int64, digits int32) Numeric {
	multiply := func(a, b Numeric) Numeric {
		return a.timesAt(b, max(min(digits-(a.weight()+b.weight())*groupDigits, a.scale+b.scale), 0))
	}
	power := [...]Numeric{one, n}[count&1]
	for count >>= 1; count > 0; count >>= 1 {
		n = multiply(n, n)
		if count&1 == 1 {
			power = multiply(n, power)
		}
	}
	return power
}

// Factorial returns 1 × 2 × … × n.
func Factorial(n int64) (Numeric, error) {
	const greatest = 32177 // whose factorial fits
	switch {
	case n < 0:
		return Numeric{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > greatest:
		return Numeric{}, errOverflow
	}
	return fromWide(new(big.Int).MulRange(1, n), 0), nil
}

// Scientific returns a finite n as significand × 10^exponent. The significand is at least 1 and below 10 until it is rounded to
// the scale, unless n is zero.
func (n Numeric) Scientific(scale int32) (significand Numeric, exponent int32) {
	if !n.isZero() {
		exponent = n.integerDigits() - 1
	}
	return n.over(FromScaled(1, -exponent), scale), exponent
}
