package kernel

import (
	"fmt"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	register(appending(appendNumericSize), "pg_size_pretty(numeric)")
}

// appendNumericSize writes a number of bytes in the largest unit of which there are at least ten.
func appendNumericSize(dst []byte, args []*value.Vector, row int32) (_ []byte, err error) {
	const tooMany = 10 << 10
	size := args[0].Numerics[row]
	if !size.IsFinite() {
		return fmt.Appendf(dst, "%s PB", size), nil
	}
	unit, shown := "bytes", size
	for i, larger := range []string{"kB", "MB", "GB", "TB", "PB"} {
		if numeric.Compare(shown.Abs(), numeric.FromInt(tooMany)) < 0 {
			break
		}
		// It is rounded to the nearest, by way of whole halves.
		unit = larger
		shown, err = size.DivTrunc(numeric.FromInt(512 << (10 * i)))
		if err == nil {
			shown, err = shown.Add(numeric.FromInt(int64(size.Sign())))
		}
		if err == nil {
			shown, err = shown.DivTrunc(numeric.FromInt(2))
		}
		if err != nil {
			return nil, err
		}
	}
	return fmt.Appendf(dst, "%s %s", shown, unit), nil
}
