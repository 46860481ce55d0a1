package aggregate

import (
	"math"
	"strings"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

// variance returns the fold for one of var_pop, var_samp, variance and the three standard deviations.
func variance(name string, result *value.Type) *Fold {
	root, correction := strings.HasPrefix(name, "stddev"), value.Truth(!strings.HasSuffix(name, "_pop"))
	if result == value.Numeric {
		statistic := (*numeric.PowerSums).Variance
		if root {
			statistic = (*numeric.PowerSums).Deviation
		}
		return summarizing(result, func(s *powerSums, out *value.Vector, row int) (err error) {
			out.Nulls[row] = s.Count() <= correction
			if !out.Nulls[row] {
				out.Numerics[row], err = statistic(&s.PowerSums, correction)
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
type powerSums struct{ numeric.PowerSums }

func (s *powerSums) add(args []*value.Vector, row int) error {
	if v := args[0]; v.Type.Layout == value.IntLayout {
		s.Add(numeric.FromInt(v.Ints[row]))
	} else {
		s.Add(v.Numerics[row])
	}
	return nil
}

func (s *powerSums) pack(dst []byte) ([]byte, error) { return s.AppendPacked(dst), nil }

func (s *powerSums) merge(packed []byte) error {
	s.MergePacked(packed)
	return nil
}
