package kernel

import (
	"pgsmj/internal/base/value"
)

func init() {
	registerIntComparisons("bool,bool")
	register(unaryAt(func(site *Site, truth int64) ([]byte, error) {
		return site.Arena.Copy([]byte(boolAsText[truth])), nil
	}), "text(bool)")
	register(countNulls(true), "num_nulls(any)")
	register(countNulls(false), "num_nonnulls(any)")
}

// boolAsText is what a cast gives. It is not the output form, which is t or f.
var boolAsText = [2]string{"false", "true"}

// countNulls counts the arguments that are null, or those that are not.
func countNulls(null bool) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			for _, row := range rows {
				out.Ints[row] = 0
				for _, arg := range args {
					out.Ints[row] += value.Truth(arg.Nulls[row] == null)
				}
			}
			return nil
		}, nil
	}
}
