// Package numeric implements PostgreSQL's exact numeric type: a scaled integer while the value fits 64 bits, and a
// big integer beyond.
package numeric

import (
	"cmp"
	"math/big"

	"pgsmj/internal/base/pgerr"
)

// Numeric is coefficient × 10^-scale, or one of three special values. It is immutable; the zero value is 0.
type Numeric struct {
	coef  int64
	wide  *big.Int // the coefficient, only when it does not fit coef
	scale int32    // digits shown after the point; never negative
	form  form
}

type form uint8

const (
	finite form = iota
	negativeInfinity
	positiveInfinity
	notANumber
)

// What PostgreSQL's storage format can hold.
const (
	maxIntegerDigits = 131072
	maxScale         = 16383
)

var (
	errOverflow       = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	errDivisionByZero = pgerr.New(pgerr.DivisionByZero, "division by zero")
)

// FromInt returns i, with no digits after the point.
func FromInt(i int64) Numeric { return Numeric{coef: i} }

// FromScaled returns coef × 10^-scale. A negative scale appends zeros.
func FromScaled(coef int64, scale int32) Numeric {
	n := Numeric{coef: coef, scale: scale}
	if scale < 0 {
		return n.extended(0)
	}
	return n
}

// Scaled is the reverse of FromScaled. It reports false for a value that is not finite, or whose coefficient is too wide.
func (n Numeric) Scaled() (coef int64, scale int32, ok bool) { return n.coef, n.scale, n.narrow() }

// NaN returns the value that is not a number.
func NaN() Numeric { return Numeric{form: notANumber} }

// infinity returns the infinity of the given sign. Sign 0, as in zero times infinity, has none and gives NaN.
func infinity(sign int) Numeric {
	switch {
	case sign < 0:
		return Numeric{form: negativeInfinity}
	case sign > 0:
		return Numeric{form: positiveInfinity}
	}
	return NaN()
}

// IsFinite reports whether n is neither NaN nor an infinity.
func (n Numeric) IsFinite() bool { return n.form == finite }

func (n Numeric) IsNaN() bool { return n.form == notANumber }

// Scale returns the number of digits shown after the point.
func (n Numeric) Scale() int32 { return n.scale }

// Sign returns -1, 0 or 1 as n sorts before, with or after zero. That makes NaN positive.
func (n Numeric) Sign() int {
	switch {
	case n.form == negativeInfinity:
		return -1
	case n.form != finite:
		return 1
	case n.wide != nil:
		return n.wide.Sign()
	}
	return cmp.Compare(n.coef, 0)
}

// narrow reports whether coef holds the value.
func (n Numeric) narrow() bool { return n.wide == nil && n.form == finite }

func (n Numeric) isZero() bool { return n.coef == 0 && n.narrow() }

// Checked returns n, or an error if it has more digits before the point than PostgreSQL can store.
// The methods that return an error have checked already; those that round have not.
func (n Numeric) Checked() (Numeric, error) {
	// A digit takes more than three bits, so nearly every value is passed without counting.
	if n.wide != nil && n.wide.BitLen() > 3*maxIntegerDigits && n.integerDigits() > maxIntegerDigits {
		return Numeric{}, errOverflow
	}
	return n, nil
}

var formRank = [...]int{negativeInfinity: -1, finite: 0, positiveInfinity: 1, notANumber: 2}

// Compare returns -1, 0 or 1. Scale plays no part, and NaN equals itself and is greater than all else.
func Compare(a, b Numeric) int {
	if x, y, ok := alignNarrow(a, b); ok {
		return cmp.Compare(x, y)
	}
	if a.form != finite || b.form != finite {
		return cmp.Compare(formRank[a.form], formRank[b.form])
	}
	if a.narrow() && b.narrow() {
		// The one with the smaller scale overflowed on the way to the other's, so it is further from zero.
		if a.scale < b.scale {
			return a.Sign()
		}
		return -b.Sign()
	}
	x, y := alignWide(a, b)
	return x.Cmp(y)
}
