package numeric

import (
	"crypto/rand"
	"math/big"
)

// Random returns any value from least to greatest, at the greater of their scales. Both are finite, and in order.
func Random(least, greatest Numeric) (Numeric, error) {
	from, to := alignWide(least, greatest)
	count := new(big.Int).Sub(to, from)
	offset, err := rand.Int(rand.Reader, count.Add(count, big.NewInt(1)))
	if err != nil {
		return Numeric{}, err
	}
	return fromWide(offset.Add(offset, from), max(least.scale, greatest.scale)), nil
}
