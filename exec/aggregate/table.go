package aggregate

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"unsafe"

	"pgsmj/internal/base/value"
)

// table numbers distinct keys from 0, and keeps each group's packed values. It is open addressing over three flat
// slices, so a group costs no allocation and the garbage collector has nothing to trace.
type table struct {
	slots  []slot // a power of two, at most half full
	groups []extent
	data   []byte // each group's key, then its values
}

type slot struct {
	hash  uint32
	group int32 // plus one; 0 is an empty slot
}

type extent struct{ key, values, end int }

// head is a key's first bytes, padded with zeros. No key is the start of another, so most are hashed and compared by these alone.
type head struct{ a, b, c uint64 }

const headSize = 24

var (
	seed     = maphash.MakeSeed()
	headSeed = head{rand.Uint64(), rand.Uint64(), rand.Uint64()}
	// headMasks has, for each length, the bits of a head that a key so long fills.
	headMasks = func() (masks [headSize + 1]head) {
		var filled [headSize]byte
		for i := range filled {
			filled[i] = 0xFF
			masks[i+1] = wordsOf(&filled)
		}
		return masks
	}()
)

func wordsOf(b *[headSize]byte) head {
	return head{binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[16:])}
}

func (t *table) len() int { return len(t.groups) }

func (t *table) size() int64 {
	return int64(8*len(t.slots) + int(unsafe.Sizeof(extent{}))*cap(t.groups) + cap(t.data))
}

func (t *table) group(number int) (key, values []byte) {
	e := t.groups[number]
	return t.data[e.key:e.values], t.data[e.values:e.end]
}

// findKnown stores the groups of some keys, up to the first that has none yet, and returns how many that is.
func (t *table) findKnown(keys [][]byte, groups []int32) int {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	if len(slots) == 0 {
		return 0
	}
	groups = groups[:len(keys)]
	for row, key := range keys {
		if len(key) > headSize || cap(key) < headSize {
			return row
		}
		m, k := &headMasks[len(key)], wordsOf((*[headSize]byte)(key[:headSize]))
		hash := head{k.a & m.a, k.b & m.b, k.c & m.c}.hash()
		at := hash & mask
		for slots[at].hash != hash && slots[at].group != 0 {
			at = (at + 1) & mask
		}
		group := slots[at].group - 1
		if group < 0 {
			return row
		}
		start := t.groups[group].key
		known := wordsOf((*[headSize]byte)(t.data[start : start+headSize]))
		if (known.a^k.a)&m.a|(known.b^k.b)&m.b|(known.c^k.c)&m.c != 0 {
			return row
		}
		groups[row] = group
	}
	return len(keys)
}

func (h head) hash() uint32 {
	return uint32(value.Fold(value.Fold(h.a^headSeed.a, h.b^headSeed.b)^h.c, headSeed.c|1))
}

func hashOf(key []byte) uint32 {
	if len(key) > headSize {
		return uint32(maphash.Bytes(seed, key))
	}
	var padded [headSize]byte
	copy(padded[:], key)
	return wordsOf(&padded).hash()
}

// find returns the number of key's group, which it adds if it must. An added one must be described next.
func (t *table) find(key []byte) (group int32, added bool) {
	if 2*len(t.groups) >= len(t.slots) {
		t.grow()
	}
	hash, mask := hashOf(key), uint32(len(t.slots)-1)
	at := hash & mask
	for ; t.slots[at].group != 0; at = (at + 1) & mask {
		if s := t.slots[at]; s.hash == hash {
			if e := &t.groups[s.group-1]; bytes.Equal(t.data[e.key:e.values], key) {
				return s.group - 1, false
			}
		}
	}
	start := len(t.data)
	t.data = append(t.data, key...)
	t.groups = append(t.groups, extent{start, len(t.data), len(t.data)})
	t.slots[at] = slot{hash, int32(len(t.groups))}
	return int32(len(t.groups) - 1), true
}

// describe gives the group just added its values.
func (t *table) describe(values []byte) {
	t.data = slices.Grow(append(t.data, values...), headSize) // so that its key's head can be read whole
	t.groups[len(t.groups)-1].end = len(t.data)
}

func (t *table) grow() {
	slots := make([]slot, max(1024, 2*len(t.slots)))
	mask := uint32(len(slots) - 1)
	for _, s := range t.slots {
		if s.group == 0 {
			continue
		}
		at := s.hash & mask
		for slots[at].group != 0 {
			at = (at + 1) & mask
		}
		slots[at] = s
	}
	t.slots = slots
}
