package sorter

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// hashSorter sorts keys whose prefixes are spread evenly over a range. Two counting passes order them by enough of their first bits
// to leave few ties, and those are then compared.
type hashSorter struct {
	entries   []uint64 // a row's high digit, and the row
	low, high []uint32 // how many rows have each digit, and then where the next goes
	order     []int32
}

// digitPair cuts two digits from the first bits in which the prefixes of a range differ.
type digitPair struct {
	least       uint64
	shift, bits uint
}

func (d digitPair) of(prefix uint64) uint64 { return (prefix - d.least) >> (d.shift & 63) }

// sort returns the rows in the order of their keys, whose prefixes lie from least to most. They are valid until the next call.
func (h *hashSorter) sort(keys *value.SplitKeys, least, most uint64) []int32 {
	const spareBits, mostBits = 7, 12 // One key in 2^spareBits ties with another.
	count := len(keys.Prefixes)
	if count == 0 {
		return nil
	}
	digitBits := min((bits.Len(uint(count))+spareBits+1)/2, mostBits)
	d := digitPair{least: least, bits: uint(digitBits), shift: uint(max(0, bits.Len64(most-least)-2*digitBits))}
	h.entries = slices.Grow(h.entries[:0], count)[:count]
	h.order = slices.Grow(h.order[:0], count)[:count]
	h.low = append(h.low[:0], make([]uint32, 1<<digitBits)...)
	h.high = append(h.high[:0], make([]uint32, 1<<digitBits)...)
	d.count(keys.Prefixes, h.low, h.high)
	d.orderByLow(h.entries, keys.Prefixes, starts(h.low))
	orderByHigh(h.order, h.entries, starts(h.high))
	d.sortTies(keys, h.order)
	return h.order
}

// The passes are not inlined, which keeps their variables in registers.
//
//go:noinline
func (d digitPair) count(prefixes []uint64, low, high []uint32) {
	mask := uint64(len(low) - 1)
	for _, prefix := range prefixes {
		both := d.of(prefix)
		low[both&mask]++
		high[both>>(d.bits&63)]++
	}
}

// starts turns counts into the places where their entries start.
func starts(counts []uint32) []uint32 {
	start := uint32(0)
	for digit, count := range counts {
		counts[digit], start = start, start+count
	}
	return counts
}

//go:noinline
func (d digitPair) orderByLow(entries, prefixes []uint64, next []uint32) {
	mask := uint64(len(next) - 1)
	for row, prefix := range prefixes {
		both := d.of(prefix)
		at := next[both&mask]
		next[both&mask] = at + 1
		entries[at] = both>>(d.bits&63)<<32 | uint64(row)
	}
}

//go:noinline
func orderByHigh(order []int32, entries []uint64, next []uint32) {
	for _, e := range entries {
		at := next[e>>32]
		next[e>>32] = at + 1
		order[at] = int32(e & math.MaxUint32)
	}
}

// sortTies sorts each run of rows that have the same digits, if it is out of order.
func (d digitPair) sortTies(keys *value.SplitKeys, order []int32) {
	for end := firstDescent(keys, order, 1); end < len(order); end = firstDescent(keys, order, end) {
		start, tied := end-1, d.of(keys.Prefixes[order[end]])
		for start > 0 && d.of(keys.Prefixes[order[start-1]]) == tied {
			start--
		}
		for end < len(order) && d.of(keys.Prefixes[order[end]]) == tied {
			end++
		}
		slices.SortFunc(order[start:end], func(a, b int32) int { return keys.Compare(a, keys, b) })
	}
}

// firstDescent returns the first index, from the given one on, whose row's key is less than the one before.
func firstDescent(keys *value.SplitKeys, order []int32, i int) int {
	prefixes, rests := keys.Prefixes, keys.Rests
	previous := prefixes[order[i-1]]
	if rests == nil {
		for ; i < len(order) && prefixes[order[i]] >= previous; i++ {
			previous = prefixes[order[i]]
		}
		return i
	}
	for ; i < len(order); i++ {
		prefix := prefixes[order[i]]
		if prefix < previous || prefix == previous && bytes.Compare(rests[order[i]], rests[order[i-1]]) < 0 {
			break
		}
		previous = prefix
	}
	return i
}

// Integers returns some integers in order. Identifiers are spread evenly enough to sort as hashes do.
func Integers(ints []int64) []int64 {
	if len(ints) == 0 {
		return nil
	}
	least := slices.Min(ints)
	keys := value.SplitKeys{Prefixes: lists.Map(ints, func(n int64) uint64 { return uint64(n - least) })}
	return lists.Map(new(hashSorter).sort(&keys, 0, slices.Max(keys.Prefixes)), func(row int32) int64 { return ints[row] })
}
