package algebra

import "pgsmj/internal/base/value"

// These functions are pgsmj's own. Each returns its argument, a number of rows or a percentile's fraction, or raises the error
// that PostgreSQL has for that number.
var (
	CheckLimit     = numberCheck("check_limit", value.Int8)
	CheckOffset    = numberCheck("check_offset", value.Int8)
	CheckSingleRow = numberCheck("check_single_row", value.Int8)
	CheckFraction  = numberCheck("check_fraction", value.Float8)
)

func numberCheck(name string, t *value.Type) *Function {
	return &Function{Name: name, Kind: PlainFunction, Args: []*value.Type{t}, Result: t, Strict: true, Volatility: Stable}
}
