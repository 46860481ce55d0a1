package sorter

import (
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

const (
	// Small buckets are sorted together, until they have leastSorted rows.
	leastSorted = 4 * value.BatchRows
	// sortedRowSize is what sorting adds to each row: its key, two entries and its place in the order.
	sortedRowSize = 8 + 2*8 + 4
)

// bucketReader turns one partition of a HashSort's pages back into rows, in order.
type bucketReader struct {
	op    *HashSort
	scope *exec.Scope
	emit  exec.Emit
	pages *Merger
	more  bool // whether pages stands at a page
	pager value.PageReader

	meter   memory.Meter
	limit   int64
	rowSize int64 // in memory, beside the pages
	read    int   // rows of earlier buckets

	first   int          // of the buckets in hand
	rows    *value.Batch // theirs
	held    []byte       // their pages, if the rows point into them
	data    int64        // the pages' size
	encoder *value.KeyEncoder
	keys    value.SplitKeys
	sorter  hashSorter
	order   []int32 // the rows that have yet to be emitted

	out, uniform   *value.Batch
	uniformEncoder *value.KeyEncoder
}

func newBucketReader(s *exec.Scope, op *HashSort, pages *Merger, emit exec.Emit) *bucketReader {
	r := &bucketReader{
		op: op, scope: s, emit: emit, pages: pages, rowSize: sortedRowSize,
		meter: memory.Meter{Account: s.Grant.Account(memory.MeterStep)},
		limit: max(s.Share/int64(op.Partitions), memory.MeterStep),
		rows:  value.NewBatch(op.Types), out: value.NewBatch(op.Types), uniform: value.NewBatch(op.Types),
		encoder: op.Key.Encoder(), uniformEncoder: op.Key.Encoder(),
	}
	for _, t := range op.Types {
		_, slot := value.NewVector(t, 1).Size()
		r.rowSize += slot
	}
	if len(op.Key) > 1 {
		r.rowSize += 64 // for the encoded key
	}
	return r
}

func (r *bucketReader) run() error {
	defer r.meter.Account.Close()
	for r.more = r.pages.Next(); r.more; {
		r.first, _ = cutPageKey(r.pages.Key)
		bucket, fits := r.load()
		if err := r.pages.Err(); err != nil {
			return err
		}
		emit := r.emitSorted
		if !fits {
			emit = r.emitLarge
		}
		if err := emit(bucket); err != nil {
			return err
		}
		r.read += r.rows.Rows
		r.rows.Resize(0)
		r.forget()
		r.held, r.data = r.held[:0], 0
	}
	return r.pages.Err()
}

// forget lets go of large pages whose rows have been handed on.
func (r *bucketReader) forget() {
	if r.data >= memory.Large {
		r.rows.Forget()
		r.out.Forget()
		r.keys = value.SplitKeys{}
	}
}

// load unpacks the mixed pages of one bucket or more, and returns the last one's number. It reports whether all of that fitted.
func (r *bucketReader) load() (last int, fits bool) {
	last = r.first
	hasBytes := slices.ContainsFunc(r.op.Types, func(t *value.Type) bool { return t.Layout == value.BytesLayout })
	mostRows := r.scope.RunRows(r.read)
	for ; r.more; r.more = r.pages.Next() {
		bucket, kind := cutPageKey(r.pages.Key)
		enough := r.rows.Rows >= min(leastSorted, mostRows/2) || r.size(0, 0) >= min(r.limit/4, bucketBytes)
		if bucket != last && (enough || kind == uniformPage) {
			break
		}
		last = bucket
		if kind == uniformPage {
			break
		}
		page := r.pages.Payload
		size := r.size(value.PageRows(page), len(page))
		if r.rows.Rows > 0 && (r.rows.Rows > mostRows || size > r.limit || !r.meter.Fits(size)) {
			return last, false
		}
		r.data += int64(len(page))
		if hasBytes {
			page = r.hold(page)
		}
		r.pager.Read(page, r.rows)
	}
	return last, true
}

// hold returns a copy of a page that lasts as long as the rows in hand.
func (r *bucketReader) hold(page []byte) []byte {
	if len(page) >= memory.Large {
		return page // Its block is never used again.
	}
	if len(page) > cap(r.held)-len(r.held) {
		r.held = make([]byte, 0, withSlack(r.data)) // Earlier pages stay where they are, and the next bucket will fit.
	}
	r.held = append(r.held, page...)
	return r.held[len(r.held)-len(page):]
}

// size returns the memory that the rows would take, with so many more rows and bytes.
func (r *bucketReader) size(rows, bytes int) int64 {
	return withSlack(int64(r.rows.Rows+rows)*r.rowSize + r.data + int64(bytes))
}

// emitSorted emits the rows in hand, and among them the uniform pages of their last bucket.
func (r *bucketReader) emitSorted(bucket int) error {
	r.keys = r.encoder.Split(r.rows)
	shift := 64 - r.op.bucketBits()
	r.order = r.sorter.sort(&r.keys, uint64(r.first)<<shift, uint64(bucket+1)<<shift-1)
	err := r.eachPage(bucket, func(b *value.Batch) error {
		key := r.uniformEncoder.Split(b.Slice(0, 1))
		before, _ := slices.BinarySearchFunc(r.order, &key, func(row int32, key *value.SplitKeys) int { return r.keys.Compare(row, key, 0) })
		if err := r.emitFirst(before); err != nil {
			return err
		}
		return r.emit(b)
	})
	if err != nil {
		return err
	}
	return r.emitFirst(len(r.order))
}

// eachPage emits what is left of a bucket's pages, as they are.
func (r *bucketReader) eachPage(bucket int, emit exec.Emit) error {
	for ; r.more; r.more = r.pages.Next() {
		if next, _ := cutPageKey(r.pages.Key); next != bucket {
			break
		}
		r.uniform.Rows = 0
		r.pager.Read(r.pages.Payload, r.uniform)
		if err := r.scope.Cut(r.uniform, emit); err != nil {
			return err
		}
		if len(r.pages.Payload) >= memory.Large {
			r.uniform.Forget()
		}
	}
	return r.pages.Err()
}

// emitFirst emits so many of the rows that are left in the order.
func (r *bucketReader) emitFirst(count int) error {
	for rows := range slices.Chunk(r.order[:count], r.batchRows()) {
		r.out.Gather(r.rows, rows)
		if err := r.scope.Cut(r.out, r.emit); err != nil {
			return err
		}
	}
	r.order = r.order[count:]
	return nil
}

// batchRows returns how many of the rows in hand make a batch.
func (r *bucketReader) batchRows() int {
	return rowsIn(value.BatchBytes, r.rows.Rows, r.data)
}

// emitLarge gives the rows in hand and the rest of their last bucket to a Sort, and emits them.
func (r *bucketReader) emitLarge(bucket int) error {
	input := func(emit exec.Emit) error {
		for from, step := 0, r.batchRows(); from < r.rows.Rows; from += step {
			if err := r.scope.Cut(r.rows.Slice(from, min(from+step, r.rows.Rows)), emit); err != nil {
				return err
			}
		}
		r.forget()
		return r.eachPage(bucket, func(b *value.Batch) error {
			r.read += b.Rows
			return emit(b)
		})
	}
	s := r.scope.UnownedChild()
	defer s.Close()
	sort := &Sort{Types: r.op.Types, Key: r.op.Key, Partitions: 1}
	sorter := New(s, bucketSort)
	return sort.run(s, sorter, []exec.Stream{input})[0](r.emit)
}
