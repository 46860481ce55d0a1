package sorter

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

func TestIntegerKeysAgainstComparisonSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	const rows = 2 * denseMinimum
	ranges := [][2]int64{{0, 1}, {0, digits - 1}, {0, digits}, {200, 1 << 22}, {1 << 40, 1 << 32}, {0, 1 << 34}, {-5, 100}, {math.MaxInt64 - 9, 9}}
	for _, r := range ranges {
		for _, nullPercent := range []int{0, 5, 100} {
			v := value.NewVector(value.Int8, rows)
			for row := range rows {
				v.Ints[row], v.Nulls[row] = r[0]+random.Int64N(r[1]), random.IntN(100) < nullPercent
			}
			keys := value.Key{{}}.Encoder().Encode(&value.Batch{Rows: rows, Columns: []*value.Vector{v}})
			b := new(buffer)
			b.reset(memory.MB, rows)
			for _, key := range keys {
				b.add(0, key, nil)
			}
			b.sort(Config{Integers: true})
			slices.SortFunc(keys, bytes.Compare)
			if !slices.EqualFunc(b.entries(), keys, func(e entry, key []byte) bool { return bytes.Equal(b.key(e), key) }) {
				t.Errorf("%d values from %d, %d%% of them NULL, are out of order", r[1], r[0], nullPercent)
			}
		}
	}
}
