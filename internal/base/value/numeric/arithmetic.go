package numeric

import (
	"math"
	"math/big"
	"math/bits"

	"pgsmj/internal/base/pgerr"
)

// An inexact result gets about as many digits as a float8 has, or its operands' scale if that is more, up to a limit.
const (
	inexactDigits   = 16
	maxInexactScale = 1000
)

var errNegativeRoot = pgerr.New(pgerr.InvalidArgumentForPower, "cannot take square root of a negative number")

// Neg returns -n.
func (n Numeric) Neg() Numeric {
	switch {
	case n.IsNaN():
		return n
	case n.form != finite:
		return infinity(-n.Sign())
	case n.wide != nil || n.coef == math.MinInt64:
		return fromWide(new(big.Int).Neg(n.widened()), n.scale)
	}
	return Numeric{coef: -n.coef, scale: n.scale}
}

// Abs returns |n|.
func (n Numeric) Abs() Numeric {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// Add returns n + m, at the greater of their scales.
func (n Numeric) Add(m Numeric) (Numeric, error) {
	scale := max(n.scale, m.scale)
	if x, y, ok := alignNarrow(n, m); ok {
		if sum := x + y; (sum^x)&(sum^y) >= 0 {
			return Numeric{coef: sum, scale: scale}, nil
		}
	}
	if form := formOfSum(n.form, m.form); form != finite {
		return Numeric{form: form}, nil
	}
	return n.plus(m).Checked()
}

// plus returns n + m for finite values, whatever its size.
func (n Numeric) plus(m Numeric) Numeric {
	return fromWide(new(big.Int).Add(alignWide(n, m)), max(n.scale, m.scale))
}

func formOfSum(a, b form) form {
	switch {
	case a == finite:
		return b
	case b == finite || a == b:
		return a
	}
	return notANumber
}

// Sub returns n - m, at the greater of their scales.
func (n Numeric) Sub(m Numeric) (Numeric, error) { return n.Add(m.Neg()) }

// Mul returns n × m, at the sum of their scales.
func (n Numeric) Mul(m Numeric) (Numeric, error) {
	product := n.times(m)
	if product.scale > maxScale {
		product = product.Round(maxScale)
	}
	return product.Checked()
}

// times returns n × m exactly, whatever its size and scale.
func (n Numeric) times(m Numeric) Numeric {
	scale := n.scale + m.scale
	switch {
	case n.narrow() && m.narrow():
		if hi, lo := bits.Mul64(magnitude(n.coef), magnitude(m.coef)); hi == 0 && lo <= math.MaxInt64 {
			return Numeric{coef: withSign(lo, n.coef^m.coef < 0), scale: scale}
		}
	case n.IsNaN() || m.IsNaN():
		return NaN()
	case n.form != finite || m.form != finite:
		return infinity(n.Sign() * m.Sign())
	}
	return fromWide(new(big.Int).Mul(n.widened(), m.widened()), scale)
}

// Div returns n / m, rounded to the scale that QuotientScale picks.
func (n Numeric) Div(m Numeric) (Numeric, error) {
	return n.divide(m, QuotientScale(n, m), halfAwayFromZero)
}

// DivTrunc returns the integer part of n / m.
func (n Numeric) DivTrunc(m Numeric) (Numeric, error) { return n.divide(m, 0, towardsZero) }

// QuotientScale returns the scale that PostgreSQL gives n / m. A standard deviation has the scale of its variance.
func QuotientScale(n, m Numeric) int32 {
	if n.form != finite || m.form != finite {
		return 0
	}
	nWeight, mWeight := n.weight(), m.weight()
	weight := nWeight - mWeight
	if n.leadingGroup(nWeight) <= m.leadingGroup(mWeight) {
		weight--
	}
	return min(max(inexactDigits-weight*groupDigits, n.scale, m.scale), maxInexactScale)
}

func (n Numeric) divide(m Numeric, scale int32, mode rounding) (Numeric, error) {
	switch {
	case n.IsNaN() || m.IsNaN():
		return NaN(), nil
	case m.isZero():
		return Numeric{}, errDivisionByZero
	case n.form != finite && m.form != finite:
		return NaN(), nil
	case n.form != finite:
		return infinity(n.Sign() * m.Sign()), nil
	case m.form != finite:
		return Numeric{}, nil
	}
	return quotient(n, m, scale, mode).Checked()
}

// Mod returns what DivTrunc leaves over, which has the sign of n and the greater of their scales.
func (n Numeric) Mod(m Numeric) (Numeric, error) {
	switch {
	case m.isZero() && !n.IsNaN():
		return Numeric{}, errDivisionByZero
	case n.form != finite || m.IsNaN():
		return NaN(), nil
	case m.form != finite:
		return n, nil
	}
	scale := max(n.scale, m.scale)
	if x, y, ok := alignNarrow(n, m); ok {
		return Numeric{coef: x % y, scale: scale}, nil
	}
	return fromWide(new(big.Int).Rem(alignWide(n, m)), scale), nil
}

// GCD returns the greatest common divisor, at the greater of their scales.
func (n Numeric) GCD(m Numeric) (Numeric, error) {
	if n.form != finite || m.form != finite {
		return NaN(), nil
	}
	x, y := alignWide(n, m)
	return fromWide(new(big.Int).GCD(nil, nil, x, y), max(n.scale, m.scale)), nil
}

// LCM returns the least common multiple, at the greater of their scales.
func (n Numeric) LCM(m Numeric) (Numeric, error) {
	if n.form != finite || m.form != finite {
		return NaN(), nil
	}
	x, y := alignWide(n, m)
	multiple := new(big.Int).Mul(x, y)
	if multiple.Sign() != 0 {
		multiple.Quo(multiple.Abs(multiple), new(big.Int).GCD(nil, nil, x, y))
	}
	return fromWide(multiple, max(n.scale, m.scale)).Checked()
}

// RootScale returns the scale that PostgreSQL gives sqrt(n).
func RootScale(n Numeric) int32 {
	if n.form != finite {
		return 0
	}
	integerDigits := n.weight()*groupDigits/2 + 1
	return min(max(inexactDigits-integerDigits, n.scale), maxInexactScale)
}

// Sqrt returns the square root, correctly rounded to a scale.
func (n Numeric) Sqrt(scale int32) (Numeric, error) {
	switch {
	case n.Sign() < 0:
		return Numeric{}, errNegativeRoot
	case n.form != finite:
		return n, nil
	}
	// Rounding a half upwards depends on the next digit alone, so a root truncated after that digit is enough.
	guarded := max(scale+1, (n.scale+1)/2)
	return fromWide(wholeRoot(shiftWide(n.widened(), 2*guarded-n.scale)), guarded).Round(scale), nil
}

// wholeRoot is big.Int's Sqrt, which is slow to get its first 50 bits. Newton's method starts here from just above a float's root.
func wholeRoot(n *big.Int) *big.Int {
	const floatBits = 100
	if n.Sign() == 0 {
		return n
	}
	var rest big.Int
	dropped := uint(max(n.BitLen()-floatBits, 0) / 2)
	leading, _ := rest.Rsh(n, 2*dropped).Float64()
	root, next := big.NewInt(int64(math.Sqrt(leading))+2), new(big.Int)
	root.Lsh(root, dropped)
	for {
		next.QuoRem(n, root, &rest)
		next.Rsh(next.Add(next, root), 1)
		if next.Cmp(root) >= 0 {
			return root
		}
		root, next = next, root
	}
}
