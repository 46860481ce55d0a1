package sorter

import (
	"math"
	"slices"
	"unsafe"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

// entry stands for a record while it is sorted. It has no pointers, so the garbage collector never looks at it.
type entry struct {
	prefix    uint64 // eight bytes of the key, big-endian, padded with zeros
	offset    uint32
	size      uint16 // of the record, or 0 if that is too large
	keySize   uint8  // up to 255
	partition uint8
}

// endsBy reports whether the key is known to have no more than so many bytes.
func (e entry) endsBy(length int) bool { return int(e.keySize) <= length && e.keySize < math.MaxUint8 }

// MaxPartitions is as many as an entry can tell apart.
const MaxPartitions = math.MaxUint8 + 1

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
	slots   []entry
	bytes   []byte // the same memory as slots
	used    int    // bytes of records
	count   int
	touched byte // keeps the compiler from dropping the loads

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
	e := entry{prefix: value.Prefix(key), offset: uint32(b.used), keySize: uint8(min(len(key), math.MaxUint8)), partition: uint8(partition)}
	b.used = len(spillstore.AppendRecord(b.bytes[:b.used], key, payload))
	if b.used-int(e.offset) <= math.MaxUint16 {
		e.size = uint16(b.used - int(e.offset))
	}
	b.slots[len(b.slots)-b.count] = e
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
	if e.size != 0 {
		return record[:e.size]
	}
	_, _, end := spillstore.RecordBounds(record)
	return record[:end]
}

// touchGroup is about as many misses as a CPU can have outstanding, and little enough to stay in its first cache.
const touchGroup = 64

// touch brings records into the CPU's cache. Go has no prefetch, but loads that nothing waits for overlap just as well.
func (b *buffer) touch(entries []entry) {
	var sum byte
	for _, e := range entries {
		sum += b.bytes[e.offset] + b.bytes[e.offset+uint32(e.size|1)-1]
	}
	b.touched = sum
}

func (b *buffer) sort(config Config) {
	entries, compare := b.entries(), config.Compare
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
	scratch := b.slots[len(b.slots)-2*b.count:][:b.count]
	sorted := config.Integers && sortDense(entries, scratch)
	if !sorted {
		b.radixSort(entries, scratch, 0)
	}
}
