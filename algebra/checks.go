package algebra

import "pgsmj/value"

// These functions are pgsmj's own. Each returns its argument, a number of rows, or raises the error that PostgreSQL has
// for that number.
var (
	CheckLimit     = rowCheck("check_limit")
	CheckOffset    = rowCheck("check_offset")
	CheckSingleRow = rowCheck("check_single_row")
)

func rowCheck(name string) *Function {
	return &Function{
		Name: name, Kind: PlainFunction, Args: []*value.Type{value.Int8}, Result: value.Int8, Strict: true, Volatility: Stable,
	}
}
