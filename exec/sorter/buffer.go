package sorter

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"pgsmj/memory"
	"pgsmj/spillstore"
)

// entry stands for a record while it is sorted. It has no pointers, so the garbage collector never looks at it.
type entry struct {
	prefix    uint64 // eight bytes of the key, big-endian, padded with zeros
	offset    uint32
	partition uint32
}

const (
	entrySize = int(unsafe.Sizeof(entry{}))
	// firstAllocation is small, as most sorts are. A buffer then grows by growthFactor up to its limit.
	firstAllocation = 4 * memory.KB
	growthFactor    = 8
)

// buffer is one allocation, so that its size is exact whatever the records' width:
//
//	| records →        free        | scratch for the sort | ← entries |
type buffer struct {
	slots []entry
	bytes []byte // the same memory as slots
	used  int    // bytes of records
	count int

	byteLimit, rowLimit int
}

func (b *buffer) reset(byteLimit, rowLimit int) {
	b.used, b.count, b.byteLimit, b.rowLimit = 0, 0, byteLimit, rowLimit
}

func (b *buffer) sizeWith(key, payload []byte) int {
	return b.used + spillstore.MaxRecordOverhead + len(key) + len(payload) + 2*entrySize*(b.count+1)
}

// add adds a record, or reports that the buffer is full.
func (b *buffer) add(partition int, key, payload []byte) bool {
	if b.count == b.rowLimit {
		return false
	}
	if size := b.sizeWith(key, payload); size > len(b.bytes) {
		if size > b.byteLimit {
			return false
		}
		b.grow(min(max(size, growthFactor*len(b.bytes), firstAllocation), b.byteLimit))
	}
	b.count++
	b.slots[len(b.slots)-b.count] = entry{prefix: prefixOf(key), offset: uint32(b.used), partition: uint32(partition)}
	b.used = len(spillstore.AppendRecord(b.bytes[:b.used], key, payload))
	return true
}

// addFirst adds a record to an empty buffer, however large it is, and returns by how much that exceeds the limit.
func (b *buffer) addFirst(partition int, key, payload []byte) int64 {
	if size := b.sizeWith(key, payload); size > b.byteLimit {
		b.grow(size)
	}
	b.add(partition, key, payload)
	return b.excess()
}

func (b *buffer) excess() int64 {
	if len(b.bytes) < b.byteLimit+entrySize {
		return 0
	}
	return int64(len(b.bytes) - b.byteLimit)
}

func (b *buffer) grow(size int) {
	slots := make([]entry, (size+entrySize-1)/entrySize)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&slots[0])), len(slots)*entrySize)
	copy(bytes, b.bytes[:b.used])
	copy(slots[len(slots)-b.count:], b.entries())
	b.slots, b.bytes = slots, bytes
}

func (b *buffer) entries() []entry { return b.slots[len(b.slots)-b.count:] }

func (b *buffer) key(e entry) []byte {
	record := b.bytes[e.offset:]
	key, payload, _ := spillstore.RecordBounds(record)
	return record[key:payload]
}

func (b *buffer) record(e entry) []byte {
	record := b.bytes[e.offset:]
	_, _, end := spillstore.RecordBounds(record)
	return record[:end]
}

func (b *buffer) sort(compare func(a, b []byte) int) {
	entries := b.entries()
	slices.Reverse(entries) // into arrival order, which may be sorted already
	if compare != nil {
		slices.SortFunc(entries, func(x, y entry) int {
			if x.partition != y.partition {
				return int(x.partition) - int(y.partition)
			}
			return compare(b.key(x), b.key(y))
		})
		return
	}
	b.radixSort(entries, b.slots[len(b.slots)-2*b.count:][:b.count], 0)
}

// prefixOf returns the first eight bytes of key as a number that orders as they do.
func prefixOf(key []byte) (prefix uint64) {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * uint(len(key))))
	}
	for i, c := range key {
		prefix |= uint64(c) << (56 - 8*i)
	}
	return prefix
}
