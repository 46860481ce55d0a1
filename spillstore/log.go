package spillstore

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sort"
	"sync"

	"pgsmj/internal/base/memory"
)

const (
	// LogBlockSize is the usual size of a log's blocks.
	LogBlockSize = 64 * memory.KB
	// A log keeps at most this fraction of the budget in memory, since its owner may idle for hours.
	logBudgetDivisor = 32
	// Each block has an entry in memory. So that a long log has few, its blocks grow by the usual size after each
	// blocksPerStep of them, up to maxLogBlock.
	blocksPerStep = 1024
	maxLogBlock   = memory.MB

	sizeBytes = 4
)

// Log is a list of records that outlives a query, such as a temporary table. It grows at its end and is read from any
// place, also while it grows. It is safe for concurrent use.
//
// Its blocks are a cache that the budget can revoke. They spill to a plain file, encrypted like a Store's: an open Badger
// database would cost an idle session megabytes, and could not give back the disk space of rows that are rolled back.
type Log struct {
	dir       *Dir
	account   *memory.Account
	limit     int64 // the most that held may be
	blockSize int64

	mu      sync.Mutex
	blocks  []logBlock // the first spilled of them are on disk, and the rest in memory
	spilled int
	held    int64
	records int64

	file      *os.File // made at the first spill
	size      int64
	encrypter *encrypter
	writes    uint64 // so that no nonce is used twice, even after Truncate
}

type logBlock struct {
	first int64  // the number of its first record
	data  []byte // nil once spilled

	id         blockID
	start, end int64 // in the file
}

// NewLog returns an empty log. Its last block stays in memory even if the budget refuses it.
func (d *Dir) NewLog(budget *memory.Budget, blockSize int64) *Log {
	l := &Log{dir: d, limit: budget.Limit() / logBudgetDivisor, blockSize: blockSize}
	l.account = budget.Cache(l.revoke)
	return l
}

func (l *Log) Len() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.records
}

// Append adds a copy of a record.
func (l *Log) Append(record []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if MaxRecordOverhead+len(record) >= memory.Large {
		return l.appendLarge(record)
	}
	size := l.nextBlockSize()
	if l.spilled == len(l.blocks) || int64(len(l.blocks[len(l.blocks)-1].data)) >= size {
		// The last block is always in memory, so a refusal costs the earlier ones their place.
		if l.held+size <= l.limit && l.account.TryGrow(size) {
			l.account.Shrink(size) // This only asked for room. setData charges the block as it grows.
		} else if err := l.spill(); err != nil {
			return err
		}
		l.blocks = append(l.blocks, logBlock{first: l.records})
	}
	last := &l.blocks[len(l.blocks)-1]
	l.setData(last, AppendRecord(last.data, nil, record))
	l.records++
	return nil
}

func (l *Log) nextBlockSize() int64 {
	return min(l.blockSize*int64(1+len(l.blocks)/blocksPerStep), maxLogBlock)
}

// appendLarge writes a record straight to disk, as a block of its own.
func (l *Log) appendLarge(record []byte) error {
	if err := l.spill(); err != nil {
		return err
	}
	block := logBlock{first: l.records}
	if err := l.write(&block, recordParts(nil, record)...); err != nil {
		return err
	}
	l.blocks = append(l.blocks, block)
	l.spilled++
	l.records++
	return nil
}

func (l *Log) setData(block *logBlock, data []byte) {
	if change := int64(cap(data) - cap(block.data)); change != 0 {
		l.held += change
		l.account.Resize(l.held)
	}
	block.data = data
}

// revoke has nobody to report to. What cannot be written stays in memory, and Append meets the failure again.
func (l *Log) revoke() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.spill()
}

func (l *Log) spill() error {
	for ; l.spilled < len(l.blocks); l.spilled++ {
		block := &l.blocks[l.spilled]
		if err := l.write(block, block.data); err != nil {
			return err
		}
	}
	return nil
}

// write puts a block at the end of the file. It, or each of its segments, has its size in front.
func (l *Log) write(block *logBlock, parts ...[]byte) (err error) {
	if l.file == nil {
		l.encrypter, err = newEncrypter(true)
		if err == nil {
			l.file, err = l.dir.claimFile()
		}
		if err != nil {
			return ioError("open the spill store", err)
		}
	}
	l.writes++
	id, end := newBlockID(l.writes, l.spilled), l.size
	err = l.encrypter.save(id, parts, func(_ blockID, encrypted []byte) error {
		at := end
		if err := l.dir.reserve(int64(sizeBytes + len(encrypted))); err != nil {
			return err
		}
		end += int64(sizeBytes + len(encrypted))
		_, err := l.file.WriteAt(binary.BigEndian.AppendUint32(nil, uint32(len(encrypted))), at)
		if err == nil {
			_, err = l.file.WriteAt(encrypted, at+sizeBytes)
		}
		if err != nil {
			return ioError("write to the spill store", err)
		}
		return nil
	})
	if err != nil {
		l.dir.used.Add(l.size - end)
		return err
	}
	block.id, block.start, block.end = id, l.size, end
	l.size = end
	l.setData(block, nil)
	return nil
}

// Truncate forgets all but the first n records. Those may be being read meanwhile.
func (l *Log) Truncate(n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if n >= l.records {
		return
	}
	kept := l.blockOf(n-1) + 1
	for i := range l.blocks[kept:] {
		l.setData(&l.blocks[kept+i], nil)
	}
	if kept < l.spilled {
		end := l.blocks[kept].start
		l.dir.used.Add(end - l.size)
		l.size, l.spilled = end, kept
		_ = l.file.Truncate(end) // If it fails, the space is still reused.
	}
	l.blocks, l.records = l.blocks[:kept], n
	if kept > l.spilled { // In a spilled block the surplus stays, but no number leads to it.
		last, end := &l.blocks[kept-1], 0
		for range n - last.first {
			_, _, size := RecordBounds(last.data[end:])
			end += size
		}
		l.setData(last, slices.Clone(last.data[:end]))
	}
}

// blockOf returns the index of the block that has record n, and -1 for -1.
func (l *Log) blockOf(n int64) int {
	return sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].first > n }) - 1
}

// Close deletes the log. Nothing may be reading it.
func (l *Log) Close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		err = errors.Join(l.file.Close(), os.RemoveAll(l.file.Name()))
		l.dir.used.Add(-l.size)
	}
	l.account.Close()
	l.file, l.blocks, l.spilled = nil, nil, 0
	return err
}

// LogReader reads a log's records in any order, fastest when each is near the last. It holds one block.
type LogReader struct {
	log     *Log
	first   int64 // the number of the block's first record
	block   []byte
	offsets []int32 // of its records
	buffer  []byte
}

func (l *Log) Reader() *LogReader { return &LogReader{log: l} }

// Record returns record n, counting from 0. It is valid until the next call, or for good if it is memory.Large.
func (r *LogReader) Record(n int64) ([]byte, error) {
	if n < r.first || n >= r.first+int64(len(r.offsets)) {
		if err := r.load(n); err != nil {
			return nil, err
		}
	}
	record := r.block[r.offsets[n-r.first]:]
	_, start, end := RecordBounds(record)
	return record[start:end], nil
}

func (r *LogReader) load(n int64) error {
	l := r.log
	l.mu.Lock()
	at := l.blockOf(n)
	block, next := l.blocks[at], l.records
	if at+1 < len(l.blocks) {
		next = l.blocks[at+1].first
	}
	l.mu.Unlock()

	r.first, r.block, r.offsets = block.first, slices.Clip(block.data), r.offsets[:0]
	if block.data == nil {
		var err error
		r.block, err = l.read(block, r.buffer)
		if err != nil {
			return err
		}
		r.buffer = memory.Reuse(r.block)
	}
	offset := 0
	for range next - block.first {
		r.offsets = append(r.offsets, int32(offset))
		_, _, size := RecordBounds(r.block[offset:])
		offset += size
	}
	return nil
}

// read reverses write.
func (l *Log) read(block logBlock, buffer []byte) ([]byte, error) {
	encrypted := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(encrypted)
	file := io.NewSectionReader(l.file, block.start, block.end-block.start)
	return l.encrypter.load(block.id, buffer, func(id blockID, use func([]byte)) error {
		var size uint32
		if err := binary.Read(file, binary.BigEndian, &size); err != nil {
			return ioError("read from the spill store", err)
		}
		if int64(size) > file.Size() {
			return corrupt(id, "is damaged")
		}
		*encrypted = slices.Grow((*encrypted)[:0], int(size))[:size]
		if _, err := io.ReadFull(file, *encrypted); err != nil {
			return ioError("read from the spill store", err)
		}
		use(*encrypted)
		return nil
	})
}
