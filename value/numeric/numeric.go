// Package numeric implements PostgreSQL's exact numeric type: a scaled integer while the value fits 64 bits, and a
// big integer beyond.
package numeric

import "math/big"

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
