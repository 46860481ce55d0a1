package datetime

import (
	"bytes"
	"cmp"
	"math"
	"testing"
)

func TestIntervalKeysSortAsIntervalsDo(t *testing.T) {
	// In order, with equal ones together.
	groups := [][]Interval{
		{intervalNegInfinity},
		{{Months: math.MinInt32}},
		{{Micros: math.MinInt64}},
		{{Micros: -1}, {Days: -1, Micros: microsPerDay - 1}},
		{{}, {Months: 1, Days: -30}},
		{{Days: 2}, {Micros: 48 * microsPerHour}},
		{{Months: 12}, {Days: 360}},
		{{Micros: math.MaxInt64}},
		{intervalInfinity},
	}
	for i, left := range groups {
		for j, right := range groups {
			a, b := left[0], right[len(right)-1]
			direct, byKey := CompareIntervals(a, b), bytes.Compare(a.AppendKey(nil), b.AppendKey(nil))
			if want := cmp.Compare(i, j); direct != want || byKey != want {
				t.Errorf("%v against %v: %d, and %d by key; want %d", a, b, direct, byKey, want)
			}
		}
	}
}
