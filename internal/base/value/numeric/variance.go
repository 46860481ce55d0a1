package numeric

import (
	"encoding/binary"
	"math/big"
)

// PowerSums holds the count, the sum and the sum of the squares of some values. They are exact, even where they are past the
// limits of a stored numeric: only the variance has to fit. The zero value has seen nothing.
type PowerSums struct {
	count        int64
	sum, squares Sum
}

// Count returns how many values were added.
func (p *PowerSums) Count() int64 { return p.count }

func (p *PowerSums) Add(n Numeric) {
	p.count++
	p.sum.Add(n)
	p.squares.Add(n.times(n))
}

// AppendPacked appends the state, for MergePacked.
func (p *PowerSums) AppendPacked(dst []byte) []byte {
	dst = binary.AppendVarint(dst, p.count)
	dst = p.sum.total().AppendPacked(dst)
	return p.squares.total().AppendPacked(dst)
}

// MergePacked adds the values behind a packed state.
func (p *PowerSums) MergePacked(packed []byte) {
	count, at := binary.Varint(packed)
	sum, size := Unpack(packed[at:])
	squares, _ := Unpack(packed[at+size:])
	p.count += count
	p.sum.Add(sum)
	p.squares.Add(squares)
}

// Variance returns (n Σx² - (Σx)²) / (n (n - correction)), with a single rounding. The count must exceed the correction.
func (p *PowerSums) Variance(correction int64) (Numeric, error) {
	return p.variance(correction).Checked()
}

// Deviation returns the square root of the variance, at the scale of the variance.
func (p *PowerSums) Deviation(correction int64) (Numeric, error) {
	variance := p.variance(correction)
	root, err := variance.Sqrt(variance.scale)
	if err != nil {
		return Numeric{}, err
	}
	return root.Checked()
}

func (p *PowerSums) variance(correction int64) Numeric {
	sum, n := p.sum.total(), FromInt(p.count)
	if !sum.IsFinite() {
		return NaN()
	}
	// Both products have twice the scale of the sum.
	excess := fromWide(new(big.Int).Sub(alignWide(n.times(p.squares.total()), sum.times(sum))), 2*sum.scale)
	if excess.isZero() {
		return Numeric{}
	}
	divisor := n.times(FromInt(p.count - correction))
	return quotient(excess, divisor, QuotientScale(excess, divisor), halfAwayFromZero)
}
