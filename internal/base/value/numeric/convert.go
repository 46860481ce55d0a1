package numeric

import (
	"math"
	"strconv"
)

// Int64 rounds n to an integer, as a cast does. It reports false if that is out of range, or n is not finite.
func (n Numeric) Int64() (int64, bool) {
	n = n.Round(0)
	return n.coef, n.narrow()
}

// Float64 returns the nearest float8, which is an infinity or zero if n is out of range.
func (n Numeric) Float64() float64 {
	if n.narrow() && magnitude(n.coef) <= 1<<53 && n.scale <= narrowDigits {
		return float64(n.coef) / float64(powersOfTen[n.scale]) // both are exact, so there is one rounding
	}
	return n.parsedFloat(64)
}

// Float32 is like Float64. Narrowing that one's result instead would round twice.
func (n Numeric) Float32() float32 {
	if n.narrow() && magnitude(n.coef) <= 1<<24 && n.scale <= 10 {
		return float32(n.coef) / float32(powersOfTen[n.scale])
	}
	return float32(n.parsedFloat(32))
}

func (n Numeric) parsedFloat(bitSize int) float64 {
	if n.IsNaN() {
		return math.Float64frombits(0x7FF8 << 48) // C's NaN, whose bits differ from Go's
	}
	var buf [32]byte
	f, _ := strconv.ParseFloat(string(n.AppendText(buf[:0])), bitSize) // only range can fail, and f is then infinite
	return f
}

// FromFloat returns f rounded to the given number of significant digits, without trailing zeros after the point.
func FromFloat(f float64, digits int) (Numeric, error) {
	var buf [32]byte
	return Parse(strconv.AppendFloat(buf[:0], f, 'g', digits, 64))
}
