package kernel

import (
	"math"
	"strconv"

	"pgsmj/internal/base/pgerr"
)

// ErrTooManyRows is the error for a scalar subquery with a second row.
var ErrTooManyRows = pgerr.New(pgerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

func init() {
	register(atMostRows(math.MaxInt64, pgerr.New(pgerr.InvalidRowCountInLimit, "LIMIT must not be negative")), "check_limit(int8)")
	register(atMostRows(math.MaxInt64, pgerr.New(pgerr.InvalidRowCountInOffset, "OFFSET must not be negative")), "check_offset(int8)")
	register(atMostRows(1, ErrTooManyRows), "check_single_row(int8)")
	register(unary(func(f float64) (float64, error) { return f, CheckFraction(f) }), "check_fraction(float8)")
}

func atMostRows(most int64, otherwise error) Factory {
	return unary(func(rows int64) (int64, error) {
		if rows < 0 || rows > most {
			return 0, otherwise
		}
		return rows, nil
	})
}

// CheckFraction fails unless a percentile's fraction is from 0 to 1.
func CheckFraction(f float64) error {
	if f >= 0 && f <= 1 {
		return nil
	}
	text := strconv.FormatFloat(f, 'g', 6, 64)
	if math.IsInf(f, 1) {
		text = "Infinity"
	} else if math.IsInf(f, -1) {
		text = "-Infinity"
	}
	return pgerr.New(pgerr.NumericValueOutOfRange, "percentile value %s is not between 0 and 1", text)
}
