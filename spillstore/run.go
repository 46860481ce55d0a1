package spillstore

import (
	"sync"

	"pgsmj/internal/base/memory"
)

// Run is a sequence of records in blocks. Its first blocks may be in memory and the rest on disk. Once its Writer is
// closed it is safe for concurrent use, and may be spilled while it is being read.
type Run struct {
	store *Store
	id    uint64

	records      int64
	bytes        int64
	blocks       int
	largestBlock int
	bufferSize   int // of the largest block that is not memory.Large

	mu     sync.Mutex
	cached [][]byte // the first blocks
}

func (r *Run) Records() int64 { return r.records }

// Bytes returns the size of its records.
func (r *Run) Bytes() int64 { return r.bytes }

// LargestBlock returns the memory that a reader needs.
func (r *Run) LargestBlock() int { return r.largestBlock }

// Traffic is how much went to disk.
type Traffic struct {
	Bytes  int64 // of records
	Stored int64 // after compression and encryption
}

func (t *Traffic) Add(other Traffic) {
	t.Bytes += other.Bytes
	t.Stored += other.Stored
}

// Spill moves the blocks that are in memory to disk.
func (r *Run) Spill() (Traffic, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var traffic Traffic
	for last := len(r.cached) - 1; last >= 0; last-- {
		if err := r.put(last, &traffic, r.cached[last]); err != nil {
			return traffic, err
		}
		r.cached[last], r.cached = nil, r.cached[:last]
	}
	return traffic, nil
}

func (r *Run) put(number int, traffic *Traffic, parts ...[]byte) error {
	stored, err := r.store.put(newBlockID(r.id, number), parts...)
	if err == nil {
		traffic.Add(Traffic{Bytes: int64(totalSize(parts)), Stored: int64(stored)})
	}
	return err
}

func (r *Run) cachedBlock(number int) []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if number < len(r.cached) {
		return r.cached[number]
	}
	return nil
}

// Writer fills a new run.
type Writer struct {
	Traffic
	run       *Run
	blockSize int
	keep      func(size int) bool
	block     []byte
}

// NewWriter starts a run with blocks of about blockSize; a larger record gets a block to itself. keep is offered each
// finished block's size in memory, and from its first refusal blocks go to disk. A nil keep refuses at once.
func (s *Store) NewWriter(blockSize int, keep func(size int) bool) *Writer {
	return &Writer{run: &Run{store: s, id: s.lastRun.Add(1)}, blockSize: blockSize, keep: keep}
}

// Expect spares the first block its growing, when about so many bytes will be added.
func (w *Writer) Expect(size int) { w.block = make([]byte, 0, min(size, w.blockSize)) }

// Add appends a record.
func (w *Writer) Add(key, payload []byte) error {
	size := MaxRecordOverhead + len(key) + len(payload)
	if size >= memory.Large {
		return w.addLarge(recordParts(key, payload)...)
	}
	err := w.makeRoom(size)
	w.block = AppendRecord(w.block, key, payload)
	return err
}

// AddRecord appends a record that is already encoded.
func (w *Writer) AddRecord(record []byte) error {
	// A short record is copied in pieces of a fixed size, which take no call. What follows it is then written over.
	const short, piece = 64, 16
	if at := len(w.block); len(record) <= short && cap(record) >= short && at+short <= min(cap(w.block), w.blockSize) {
		to, from := (*[short]byte)(w.block[at:at+short]), (*[short]byte)(record[:short])
		*(*[piece]byte)(to[:]) = [piece]byte(from[:])
		*(*[piece]byte)(to[piece:]) = [piece]byte(from[piece:])
		if len(record) > 2*piece {
			*(*[piece]byte)(to[2*piece:]) = [piece]byte(from[2*piece:])
			*(*[piece]byte)(to[3*piece:]) = [piece]byte(from[3*piece:])
		}
		w.block = w.block[:at+len(record)]
		w.run.records++
		return nil
	}
	if len(record) >= memory.Large {
		return w.addLarge(record)
	}
	err := w.makeRoom(len(record))
	w.block = append(w.block, record...)
	return err
}

// addLarge adds a record as a block of its own, and copies it only if that is to stay in memory.
func (w *Writer) addLarge(parts ...[]byte) error {
	if len(w.block) > 0 {
		if err := w.flush(); err != nil {
			return err
		}
	}
	r, size := w.run, totalSize(parts)
	r.records++
	r.countBlock(size)
	if w.keep == nil || !w.keep(size) {
		w.keep = nil
		return r.put(r.blocks-1, &w.Traffic, parts...)
	}
	block := memory.Alloc(size)[:0]
	for _, part := range parts {
		block = append(block, part...)
	}
	r.cached = append(r.cached, block)
	return nil
}

func (r *Run) countBlock(size int) {
	r.blocks++
	r.bytes += int64(size)
	r.largestBlock = max(r.largestBlock, size)
	if size < memory.Large {
		r.bufferSize = max(r.bufferSize, size)
	}
}

func (w *Writer) makeRoom(size int) error {
	w.run.records++
	if len(w.block)+size <= w.blockSize || len(w.block) == 0 {
		return nil
	}
	err := w.flush()
	// A first block grows by appending, as most runs are tiny. A run that has filled one will likely fill the next.
	if cap(w.block) != w.blockSize && size <= w.blockSize {
		w.block = make([]byte, 0, w.blockSize)
	}
	return err
}

func (w *Writer) flush() error {
	r, block := w.run, w.block
	r.countBlock(len(block))
	if w.keep != nil {
		if cap(block)-len(block) > len(block)/8 {
			block = append(make([]byte, 0, len(block)), block...)
		}
		if w.keep(cap(block)) {
			r.cached, w.block = append(r.cached, block), nil
			return nil
		}
	}
	w.keep, w.block = nil, w.block[:0]
	return r.put(r.blocks-1, &w.Traffic, block)
}

// Close writes the last block, and returns the run for reading.
func (w *Writer) Close() (*Run, error) {
	var err error
	if len(w.block) > 0 {
		err = w.flush()
	}
	w.block = nil
	return w.run, err
}

// Reader reads a run's records in order. Key and Payload are the current one's, valid until the next call of Next.
// Those of memory.Large bytes stay valid.
type Reader struct {
	Key, Payload []byte

	run     *Run
	supply  func() ([]byte, error) // of blocks, in place of a run
	next    int                    // the block to load
	rest    []byte                 // of the current block
	buffer  []byte                 // for blocks from disk
	records int64
	err     error
}

// Reader returns a reader that stands before the first record.
func (r *Run) Reader() *Reader { return &Reader{run: r} }

// NewReader returns a reader of the blocks that supply returns, until one is empty.
func NewReader(supply func() ([]byte, error)) *Reader { return &Reader{supply: supply} }

// Blocks returns how many blocks the run has.
func (r *Run) Blocks() int { return r.blocks }

// Seek moves to just before a block's first record. The caller must then stop at the run's last record, or sooner.
func (r *Reader) Seek(block int) { r.next, r.rest = block, nil }

// Next moves to the next record. It reports false at the end, or on a failure that Err then returns.
func (r *Reader) Next() bool {
	if len(r.rest) == 0 && !r.loadBlock() {
		return false
	}
	key, payload, end := RecordBounds(r.rest)
	r.Key, r.Payload, r.rest = r.rest[key:payload], r.rest[payload:end], r.rest[end:]
	r.records++
	return true
}

// EndsBlock reports whether the current record is its block's last. Until then, earlier records of the block stay valid.
func (r *Reader) EndsBlock() bool { return len(r.rest) == 0 }

// Err returns what stopped Next, if not the end of the run.
func (r *Reader) Err() error { return r.err }

func (r *Reader) loadBlock() bool {
	if r.supply != nil {
		r.rest, r.err = r.supply()
		return len(r.rest) > 0
	}
	r.Key, r.Payload = nil, nil // They may be large.
	run := r.run
	id := newBlockID(run.id, r.next)
	if r.next == run.blocks {
		r.buffer = nil
		if r.records != run.records {
			r.err = corrupt(id, "ends a run with the wrong number of rows")
		}
		return false
	}
	r.rest = run.cachedBlock(r.next)
	if r.rest == nil {
		if r.buffer == nil {
			r.buffer = make([]byte, 0, run.bufferSize)
		}
		r.rest, r.err = run.store.get(id, r.buffer)
		if r.err != nil {
			return false
		}
	}
	r.next++
	return true
}
