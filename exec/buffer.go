package exec

import (
	"cmp"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

const (
	bufferBlockSize = 32 * memory.KB
	// bufferFloor is what a Buffer may keep in memory however tight the budget is.
	bufferFloor = memory.MeterStep
)

// BufferMinimum is the least memory that a Buffer works in, with the given number of concurrent readers.
func BufferMinimum(readers int) int64 { return bufferFloor + int64(1+readers)*bufferBlockSize }

// Buffer holds rows in the order they were added: in memory while it may, and the rest on disk. It is filled, finished,
// read any number of times by any number of goroutines, and then reset for reuse.
type Buffer struct {
	scope  *Scope
	meter  memory.Meter
	held   int64
	writer *spillstore.Writer
	run    *spillstore.Run
	row    []byte

	// Spilled is what has gone to disk since the buffer was made.
	Spilled spillstore.Traffic
}

// NewBuffer returns an empty buffer, which lasts as long as s.
func NewBuffer(s *Scope) *Buffer {
	b := &Buffer{scope: s, meter: memory.Meter{Account: s.Grant.Spillable(bufferFloor)}}
	s.Defer(b.meter.Account.Close)
	b.Reset()
	return b
}

func (b *Buffer) Reset() {
	if b.held > bufferFloor {
		b.meter.Release()
	}
	b.held, b.run = 0, nil
	b.writer = b.scope.Store.NewWriter(cmp.Or(b.scope.BlockBytes, bufferBlockSize), func(size int) bool {
		b.held += int64(size)
		return b.held <= max(bufferFloor, b.scope.Share) && b.meter.Fits(b.held)
	})
}

// Add appends the rows from one index up to another.
func (b *Buffer) Add(batch *value.Batch, from, to int) error {
	for row := from; row < to; row++ {
		b.row = value.AppendRow(b.row[:0], batch.Columns, row)
		if err := b.writer.Add(nil, b.row); err != nil {
			return err
		}
	}
	b.row = memory.Reuse(b.row)
	return nil
}

// Finish ends the filling, and returns the number of rows.
func (b *Buffer) Finish() (rows int64, err error) {
	b.run, err = b.writer.Close()
	b.Spilled.Add(b.writer.Traffic)
	return b.run.Records(), err
}

// Fill adds all of a stream's rows, and finishes the buffer.
func (b *Buffer) Fill(stream Stream) (rows int64, err error) {
	if err := stream(func(batch *value.Batch) error { return b.Add(batch, 0, batch.Rows) }); err != nil {
		return 0, err
	}
	return b.Finish()
}

// Peak returns the most memory that the buffer has held.
func (b *Buffer) Peak() int64 { return b.meter.Account.Peak() }

// Replay emits all the rows, using out as its batch. A batch points into one block, so it ends where that does.
func (b *Buffer) Replay(out *value.Batch, emit Emit) error {
	reader := b.Reader(out)
	for block := range b.Blocks() {
		if err := reader.Replay(block, emit); err != nil {
			return err
		}
	}
	return nil
}

// Blocks returns how many blocks the rows are in.
func (b *Buffer) Blocks() int { return b.run.Blocks() }

// BlockReader reads a finished buffer's blocks, in any order.
type BlockReader struct {
	scope   *Scope
	records *spillstore.Reader
	out     *value.Batch
}

// Reader returns a reader that uses out as its batch.
func (b *Buffer) Reader(out *value.Batch) BlockReader {
	return BlockReader{b.scope, b.run.Reader(), out}
}

// Replay emits the rows of one block.
func (r BlockReader) Replay(block int, emit Emit) error {
	r.records.Seek(block)
	r.out.Rows = 0
	for r.records.Next() {
		value.ReadRow(r.records.Payload, r.out.Columns, r.out.Extend())
		if r.out.Rows < value.BatchRows && !r.records.EndsBlock() {
			continue
		}
		if err := r.scope.Err(); err != nil {
			return err
		}
		r.out.Trim()
		if err := emit(r.out); err != nil || r.records.EndsBlock() {
			return err
		}
		r.out.Rows = 0
	}
	return r.records.Err()
}
