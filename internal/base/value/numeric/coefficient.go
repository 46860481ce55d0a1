package numeric

import (
	"math"
	"math/big"
	"math/bits"
)

// narrowDigits is the most digits that an int64 has.
const narrowDigits = 19

var powersOfTen = [narrowDigits + 1]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// widePowersOfTen covers the scales of ordinary products and quotients.
var widePowersOfTen = func() (powers [80]*big.Int) {
	powers[0] = big.NewInt(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = new(big.Int).Mul(powers[i-1], big.NewInt(10))
	}
	return powers
}()

// widePowerOfTen returns 10^exponent, which the caller must not change.
func widePowerOfTen(exponent int32) *big.Int {
	if int(exponent) < len(widePowersOfTen) {
		return widePowersOfTen[exponent]
	}
	return new(big.Int).Exp(widePowersOfTen[1], big.NewInt(int64(exponent)), nil)
}

func magnitude(i int64) uint64 {
	if i < 0 {
		return -uint64(i)
	}
	return uint64(i)
}

func withSign(magnitude uint64, negative bool) int64 {
	if negative {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

// shiftNarrow returns coef × 10^places, unless its magnitude needs more than 63 bits.
func shiftNarrow(coef int64, places int32) (int64, bool) {
	if uint32(places) > narrowDigits {
		return 0, coef == 0
	}
	hi, lo := bits.Mul64(magnitude(coef), powersOfTen[places])
	return withSign(lo, coef < 0), hi == 0 && lo <= math.MaxInt64
}

// shiftWide returns coef × 10^places, which may be coef itself.
func shiftWide(coef *big.Int, places int32) *big.Int {
	if places == 0 {
		return coef
	}
	return new(big.Int).Mul(coef, widePowerOfTen(places))
}

// fromWide returns coef × 10^-scale, and keeps coef.
func fromWide(coef *big.Int, scale int32) Numeric {
	if coef.IsInt64() {
		return Numeric{coef: coef.Int64(), scale: scale}
	}
	return Numeric{wide: coef, scale: scale}
}

// widened returns the coefficient, which the caller must not change.
func (n Numeric) widened() *big.Int {
	if n.wide != nil {
		return n.wide
	}
	return big.NewInt(n.coef)
}

// extended returns a finite n with zeros appended up to the given scale.
func (n Numeric) extended(scale int32) Numeric {
	if coef, ok := shiftNarrow(n.coef, scale-n.scale); ok && n.wide == nil {
		return Numeric{coef: coef, scale: scale}
	}
	return fromWide(shiftWide(n.widened(), scale-n.scale), scale)
}

// alignNarrow returns both coefficients at the greater scale, if both are finite and fit.
func alignNarrow(a, b Numeric) (x, y int64, ok bool) {
	x, y, ok = a.coef, b.coef, a.narrow() && b.narrow()
	switch {
	case !ok:
	case a.scale < b.scale:
		x, ok = shiftNarrow(x, b.scale-a.scale)
	case a.scale > b.scale:
		y, ok = shiftNarrow(y, a.scale-b.scale)
	}
	return x, y, ok
}

// alignWide returns both coefficients at the greater scale. The caller must not change them.
func alignWide(a, b Numeric) (x, y *big.Int) {
	scale := max(a.scale, b.scale)
	return shiftWide(a.widened(), scale-a.scale), shiftWide(b.widened(), scale-b.scale)
}

// digits returns the coefficient's decimal digits without a sign, in buf if they fit.
func (n Numeric) digits(buf *[narrowDigits]byte) []byte {
	if n.wide == nil {
		m := magnitude(n.coef)
		digits := buf[:max(countDigits(m), 1)]
		putDigits(digits, m)
		return digits
	}
	return new(big.Int).Abs(n.wide).Append(nil, 10)
}

// countDigits returns the length of m in decimal, and 0 for zero. Its length in bits leaves two candidates.
func countDigits(m uint64) int32 {
	count := int32(bits.Len64(m) * 1233 >> 12) // 1233/4096 is near enough to log10(2)
	if m >= powersOfTen[count] {
		count++
	}
	return count
}

// integerDigits returns the e for which 10^(e-1) <= |n| < 10^e. n is finite and not zero.
func (n Numeric) integerDigits() int32 {
	if n.wide == nil {
		return countDigits(magnitude(n.coef)) - n.scale
	}
	const digitsPerBit = math.Ln2 / math.Ln10
	count := int32(float64(n.wide.BitLen()) * digitsPerBit)
	if n.wide.CmpAbs(widePowerOfTen(count)) >= 0 {
		count++
	}
	return count - n.scale
}

// PostgreSQL stores digits in groups of four, aligned at the point. That shows in the binary form, and in the scale
// that it picks for an inexact result.
const (
	groupDigits = 4
	groupBase   = 10000
)

// weight returns the power of 10000 that a finite n's first group stands for, and 0 for zero.
func (n Numeric) weight() int32 {
	if n.isZero() {
		return 0
	}
	return (n.integerDigits() - 1) >> 2 // rounds down, where division would round towards zero
}

// leadingGroup returns the value of the group at n's weight.
func (n Numeric) leadingGroup(weight int32) uint64 {
	following := n.scale + weight*groupDigits
	switch {
	case n.isZero():
		return 0
	case n.wide != nil:
		return magnitude(new(big.Int).Quo(n.wide, widePowerOfTen(following)).Int64())
	case following < 0:
		return magnitude(n.coef) * powersOfTen[-following]
	}
	return magnitude(n.coef) / powersOfTen[following]
}
