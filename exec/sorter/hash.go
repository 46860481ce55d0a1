package sorter

import (
	"encoding/binary"
	"math/bits"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// HashSort is the operator that orders rows by a hashed key, for a merge join. Hashes are spread evenly, so their first bits divide
// the rows into buckets that fit the CPU's cache, and only a bucket's rows are ever compared:
//
//  1. Each input stream collects a few thousand rows, and packs those of each bucket as a page (scatter.go).
//  2. A Sorter orders the pages by bucket, with its runs, spills and merges. It moves a page as one record.
//  3. Each partition unpacks a bucket, sorts it, and hands it on while it is still in the cache (bucket.go).
//
// With four buckets and hashes of two digits:
//
//	arriving   71 04 38 | 09 77 90
//	pages      0:[04] 1:[38] 2:[71] | 0:[09] 3:[77 90]
//	merged     0:[04] 0:[09]   1:[38]   2:[71]   3:[77 90]
//
// A key with a large share of the rows gets pages of its own, which need no sorting and are never held. A bucket that is still too
// large for memory is given to a Sort.
//
// Rows with equal keys are in one partition, the same for every HashSort with as many partitions.
type HashSort struct {
	Input      exec.Operator
	Types      []*value.Type
	Key        value.Key // hashed
	Partitions int
	// Bytes is the input's expected size, which sets the number of buckets.
	Bytes float64
	// Hot has the hashes of keys that are too common for one partition. Their rows are dealt out among all, or, for the other input
	// of a join, copied to all.
	Hot     []uint64
	CopyHot bool
}

const (
	// bucketBytes is the size that buckets are planned for. Unpacked and with the sort's arrays, that is within a second-level cache.
	bucketBytes = 384 * memory.KB
	// The buckets of all partitions together. Each that is added makes the pages shorter.
	minBuckets = 128
	maxBuckets = 4096
)

// bucketSort is the Sort of a bucket that is too large.
var bucketSort = Config{Writers: 1, Partitions: 1}

// Minimum returns the least memory that the sort can run in, given its input's streams.
func (op *HashSort) Minimum(streams int) int64 {
	scattering := int64(streams) * memory.MeterStep
	reading := int64(op.Partitions) * (memory.MeterStep + bucketSort.Minimum())
	return Config{Writers: streams, Partitions: op.Partitions}.Minimum() + max(scattering, reading)
}

// bucketBits returns how many of a hash's first bits number a partition's buckets.
func (op *HashSort) bucketBits() int {
	buckets := int(min(max(op.Bytes/bucketBytes, minBuckets), maxBuckets))
	return bits.Len(uint(max(1, (buckets-1)/op.Partitions)))
}

func (op *HashSort) Open(s *exec.Scope) ([]exec.Stream, error) {
	inputs, err := s.Open(op.Input)
	if err != nil {
		return nil, err
	}
	sorter := New(s, Config{Writers: len(inputs), Partitions: op.Partitions})
	sorter.ReportAs(op)
	return sorter.Run(inputs,
		func(input exec.Stream, w *Writer) error { return newScatter(s, op, w, len(inputs)).run(input) },
		func(m *Merger, emit exec.Emit) error { return newBucketReader(s, op, m, emit).run() }), nil
}

// A page's record has the key of its bucket (2 bytes) and then mixedPage, or uniformPage and the key that all its rows have. So
// a bucket's uniform pages follow its mixed ones, in the order of their keys.
const (
	mixedPage   = 0
	uniformPage = 1
)

func appendPageKey(dst []byte, bucket int, kind byte) []byte {
	return append(binary.BigEndian.AppendUint16(dst, uint16(bucket)), kind)
}

func cutPageKey(key []byte) (bucket int, kind byte) { return int(binary.BigEndian.Uint16(key)), key[2] }

// rowsIn returns how many rows fill a page or a batch of some size, given the size of so many.
func rowsIn(size int64, rows int, theirSize int64) int {
	return int(min(max(size*int64(rows)/(theirSize+1), 1), value.BatchRows))
}

// withSlack returns the memory that slices may take once they have grown to a size.
func withSlack(size int64) int64 { return size + size/4 }
