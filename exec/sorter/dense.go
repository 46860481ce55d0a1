package sorter

import (
	"math"
	"math/bits"

	"pgsmj/internal/base/value"
)

// Identifiers lie close together, but their keys differ in length, so that four of their bytes vary. Taken as distances from the
// least of them, four million identifiers have 22 bits, which two counting passes sort.
const (
	digitBits      = 11
	digits         = 1 << digitBits
	maxDensePasses = 3
	denseMinimum   = digits // entries; fewer would not repay the counters
)

// sortDense sorts entries whose keys are each one integer, unless those are negative or far apart.
func sortDense(entries, scratch []entry) bool {
	if len(entries) < denseMinimum {
		return false
	}
	least, most := uint64(math.MaxUint64), uint64(0)
	for _, e := range entries {
		n, isNull := value.NaturalOfPrefix(e.prefix)
		if !isNull {
			least, most = min(least, n), max(most, n)
		}
	}
	if most < least || most == math.MaxUint64 || most-least+1 >= 1<<(maxDensePasses*digitBits) {
		return false
	}
	last := most - least + 1 // stands for NULL
	var counts [maxDensePasses][digits]uint32
	previous, descents := uint64(0), int64(0)
	for i := range entries {
		n, isNull := value.NaturalOfPrefix(entries[i].prefix)
		n -= least
		if isNull {
			n = last
		}
		entries[i].prefix = n
		descents += value.Truth(n < previous)
		previous = n
		counts[0][n%digits]++
		counts[1][n>>digitBits%digits]++
		counts[2][n>>(2*digitBits)%digits]++
	}
	if descents == 0 {
		return true
	}
	passes := (bits.Len64(last) + digitBits - 1) / digitBits
	from, to := entries, scratch[:len(entries)]
	for pass := range passes {
		next, shift, start := &counts[pass], uint(pass*digitBits)&63, uint32(0)
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, e := range from {
			digit := e.prefix >> shift % digits
			to[next[digit]] = e
			next[digit]++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(entries, from)
	}
	return true
}
