package aggregate

import (
	"bytes"
	"hash/maphash"
)

var seed = maphash.MakeSeed()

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

func (t *table) len() int { return len(t.groups) }

func (t *table) size() int64 { return int64(8*len(t.slots) + 24*cap(t.groups) + cap(t.data)) }

func (t *table) group(number int) (key, values []byte) {
	e := t.groups[number]
	return t.data[e.key:e.values], t.data[e.values:e.end]
}

// find returns the number of key's group, which it adds if it must.
func (t *table) find(key []byte) (group int32, added bool) {
	if 2*len(t.groups) >= len(t.slots) {
		t.grow()
	}
	hash, mask := uint32(maphash.Bytes(seed, key)), uint32(len(t.slots)-1)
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
	t.data = append(t.data, values...)
	t.groups[len(t.groups)-1].end = len(t.data)
}

func (t *table) grow() {
	slots := make([]slot, max(64, 2*len(t.slots)))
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
