package kernel

import (
	"math"

	"pgsmj/pgerr"
)

// ErrTooManyRows is the error for a scalar subquery with a second row.
var ErrTooManyRows = pgerr.New(pgerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

func init() {
	register(atMostRows(math.MaxInt64, pgerr.New(pgerr.InvalidRowCountInLimit, "LIMIT must not be negative")), "check_limit(int8)")
	register(atMostRows(math.MaxInt64, pgerr.New(pgerr.InvalidRowCountInOffset, "OFFSET must not be negative")), "check_offset(int8)")
	register(atMostRows(1, ErrTooManyRows), "check_single_row(int8)")
}

func atMostRows(most int64, otherwise error) Factory {
	return unary(func(rows int64) (int64, error) {
		if rows < 0 || rows > most {
			return 0, otherwise
		}
		return rows, nil
	})
}
