package aggregate

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"pgsmj/value"
	"pgsmj/value/numeric"
)

// variance returns the fold for one of var_pop, var_samp, variance and the three standard deviations.
func variance(name string, result *value.Type) *Fold {
	root, correction := strings.HasPrefix(name, "stddev"), value.Truth(!strings.HasSuffix(name, "_pop"))
	if result == value.Numeric {
		return summarizing(result, func(s *powerSums, out *value.Vector, row int) (err error) {
			if out.Nulls[row] = s.count <= correction; !out.Nulls[row] {
				out.Numerics[row], err = s.variance(correction, root)
			}
			return err
		})
	}
	return floatStatistic(func(m *moments) (float64, bool) {
		spread := m.sxx / (m.n - float64(correction))
		if root {
			spread = math.Sqrt(spread)
		}
		return spread, m.n > float64(correction)
	})
}

// powerSums is the exact summary of integers or numerics.
type powerSums struct {
	count        int64
	sum, squares numeric.Sum
}

func (s *powerSums) add(args []*value.Vector, row int) error {
	var x numeric.Numeric
	if v := args[0]; v.Type.Layout == value.IntLayout {
		x = numeric.FromInt(v.Ints[row])
	} else {
		x = v.Numerics[row]
	}
	square, err := x.Mul(x)
	s.count++
	s.sum.Add(x)
	s.squares.Add(square)
	return err
}

func (s *powerSums) totals() (sum, squares numeric.Numeric, err error) {
	if sum, err = s.sum.Result(); err == nil {
		squares, err = s.squares.Result()
	}
	return sum, squares, err
}

func (s *powerSums) pack(dst []byte) ([]byte, error) {
	sum, squares, err := s.totals()
	return squares.AppendPacked(sum.AppendPacked(binary.AppendVarint(dst, s.count))), err
}

func (s *powerSums) merge(packed []byte) error {
	count, at := binary.Varint(packed)
	sum, size := numeric.Unpack(packed[at:])
	squares, _ := numeric.Unpack(packed[at+size:])
	s.count += count
	s.sum.Add(sum)
	s.squares.Add(squares)
	return nil
}

// variance is (n Σx² - (Σx)²) / (n (n - correction)), with a single rounding. Its root keeps its scale.
func (s *powerSums) variance(correction int64, root bool) (numeric.Numeric, error) {
	sum, squares, err := s.totals()
	if err != nil || !sum.IsFinite() {
		return numeric.NaN(), err
	}
	apply := func(n numeric.Numeric, failure error) numeric.Numeric {
		err = cmp.Or(err, failure)
		return n
	}
	n := numeric.FromInt(s.count)
	excess := apply(apply(n.Mul(squares)).Sub(apply(sum.Mul(sum))))
	if excess.Sign() <= 0 {
		return numeric.FromInt(0), err
	}
	result := apply(excess.Div(apply(n.Mul(numeric.FromInt(s.count - correction)))))
	if root {
		result = apply(result.Sqrt(result.Scale()))
	}
	return result, err
}
