package sorter

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/value"
)

// The sort works on eight key bytes at a time, those in the entries' prefixes. It finds which of them vary at all, and
// makes a counting pass for each of the first few that do, least significant first. Entries that still tie are sorted
// again on the remaining bytes of the prefix, and then on the key's next eight.
//
// For customer numbers below 16 million, encoded 83 xx xx xx, that is three passes and no access to the keys. For
// addresses that all start "https://example.com/", the shared bytes are skipped in one step, and four passes then leave
// groups small enough for insertion.
const (
	insertionLimit = 24 // below it, clearing and summing the counters costs more than comparing
	maxPasses      = 4  // four bytes distinguish more entries than a buffer holds, unless they vary little
)

// radixSort sorts entries whose keys agree up to depth, and whose prefixes hold the next eight bytes.
func (b *buffer) radixSort(entries, scratch []entry, depth int) {
	if len(entries) <= insertionLimit {
		b.insertionSort(entries, depth)
		return
	}
	varying, ordered := survey(entries)
	var unsorted uint64 // the bits that no pass covers
	if !ordered {
		unsorted = countingSort(entries, scratch, varying)
	}
	for len(entries) > 1 {
		ties := 1
		for ties < len(entries) && (entries[ties].prefix^entries[0].prefix)&^unsorted == 0 {
			ties++
		}
		switch {
		case ties == 1 || unsorted == 0 && entries[0].endsBy(depth+8):
		case unsorted != 0:
			b.radixSort(entries[:ties], scratch, depth)
		default:
			b.sortBeyondPrefix(entries[:ties], scratch, depth+8)
		}
		entries = entries[ties:]
	}
}

// survey returns the bits in which the prefixes differ, and whether they are in order already.
func survey(entries []entry) (varying uint64, ordered bool) {
	first, previous, descents := entries[0].prefix, uint64(0), 0
	for _, e := range entries {
		varying |= e.prefix ^ first
		if e.prefix < previous {
			descents++
		}
		previous = e.prefix
	}
	return varying, descents == 0
}

// countingSort orders entries by the most significant varying bytes, and returns the varying bits that it left out.
func countingSort(entries, scratch []entry, varying uint64) uint64 {
	var shifts [maxPasses]uint
	passes := 0
	for shift := 56; shift >= 0 && passes < maxPasses; shift -= 8 {
		if byte(varying>>shift) != 0 {
			shifts[passes], varying = uint(shift), varying&^(0xFF<<shift)
			passes++
		}
	}
	var counts [maxPasses][256]uint32
	for _, e := range entries {
		counts[0][byte(e.prefix>>(shifts[0]&63))]++
		counts[1][byte(e.prefix>>(shifts[1]&63))]++
		counts[2][byte(e.prefix>>(shifts[2]&63))]++
		counts[3][byte(e.prefix>>(shifts[3]&63))]++
	}
	from, to := entries, scratch[:len(entries)]
	for pass := passes - 1; pass >= 0; pass-- {
		next, shift, start := &counts[pass], shifts[pass]&63, uint32(0)
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, e := range from {
			digit := byte(e.prefix >> shift)
			to[next[digit]] = e
			next[digit]++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(entries, from)
	}
	return varying
}

// sortBeyondPrefix sorts entries whose keys agree up to depth.
func (b *buffer) sortBeyondPrefix(entries, scratch []entry, depth int) {
	first := b.key(entries[0])
	if len(first) <= depth {
		return // No key is a prefix of another, so all are equal.
	}
	shared := first[depth:]
	for _, e := range entries[1:] {
		shared = shared[:sharedLength(shared, b.key(e)[depth:])]
		if len(shared) == 0 {
			break
		}
	}
	depth += len(shared)
	if depth == len(first) {
		return
	}
	for group := range slices.Chunk(entries, touchGroup) {
		b.touch(group)
		for i, e := range group {
			group[i].prefix = value.Prefix(b.key(e)[depth:])
		}
	}
	b.radixSort(entries, scratch, depth)
}

func sharedLength(a, b []byte) int {
	if bytes.HasPrefix(b, a) {
		return len(a)
	}
	n := 0
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func (b *buffer) insertionSort(entries []entry, depth int) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0; j-- {
			before := entries[j-1]
			if before.prefix < e.prefix ||
				before.prefix == e.prefix && (e.endsBy(depth+8) || bytes.Compare(b.key(before)[depth:], b.key(e)[depth:]) <= 0) {
				break
			}
			entries[j] = before
		}
		entries[j] = e
	}
}
