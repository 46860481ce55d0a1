package session

import (
	"context"
	"encoding/binary"
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/sink"
	"pgsmj/spillstore"
)

const (
	allRows = math.MaxInt64
	// rereadSize is about how many bytes of kept rows are sent at a time.
	rereadSize = 64 << 10
)

// rowSource is what a result takes its rows from.
type rowSource interface {
	Next(context.Context) (sink.Chunk, error)
	Close()
}

// consumer takes rows, which are valid during the call. A nil one is for rows that are only moved over.
type consumer func(sink.Chunk) error

// result is a query's rows and a place among them: before the first, on one, or after the last.
type result struct {
	rows    rowSource  // nil once they have run out
	pending sink.Chunk // taken from rows, but not reached yet
	// kept has every row that has been reached, if the result can be read backward. Otherwise rows only pass through.
	kept   *spillstore.Log
	reader *spillstore.LogReader
	buffer []byte

	position int64 // the number of the current row, from 1; after the last, that of the last
	atEnd    bool
}

func (r *result) keepIn(log *spillstore.Log) { r.kept, r.reader = log, log.Reader() }

func (r *result) keep(chunk sink.Chunk) error {
	for rest := chunk.Data; len(rest) > 0; {
		row := firstRows(sink.Chunk{Data: rest}, 1).Data
		if err := r.kept.Append(row); err != nil {
			return err
		}
		rest = rest[len(row):]
	}
	return nil
}

func (r *result) closeRows() {
	if r.rows != nil {
		r.rows.Close()
	}
	r.rows, r.pending = nil, sink.Chunk{}
}

// forward moves over up to count rows, and returns how many there were.
func (r *result) forward(ctx context.Context, count int64, emit consumer) (moved int64, err error) {
	if r.kept != nil {
		moved = min(count, r.kept.Len()-r.position)
		if err := r.reread(ctx, r.position, moved, +1, emit); err != nil {
			return 0, err
		}
		r.position += moved
	}
	for moved < count && !r.atEnd {
		chunk, err := r.take(ctx, count-moved)
		r.atEnd = chunk.Rows == 0
		if err == nil && r.kept != nil {
			err = r.keep(chunk)
		}
		if err == nil && emit != nil && !r.atEnd {
			err = emit(chunk)
		}
		if err != nil {
			return 0, err
		}
		moved += int64(chunk.Rows)
		r.position += int64(chunk.Rows)
	}
	return moved, nil
}

// take returns up to limit rows that have not been reached before, or none at the end.
func (r *result) take(ctx context.Context, limit int64) (chunk sink.Chunk, err error) {
	if r.pending.Rows == 0 && r.rows != nil {
		r.pending, err = r.rows.Next(ctx)
		if err != nil {
			return chunk, err
		}
	}
	if r.pending.Rows == 0 {
		r.closeRows()
	}
	chunk = r.pending
	if int64(chunk.Rows) > limit {
		chunk = firstRows(chunk, int(limit))
	}
	r.pending = sink.Chunk{Data: r.pending.Data[len(chunk.Data):], Rows: r.pending.Rows - chunk.Rows}
	return chunk, nil
}

// firstRows walks n messages. Each is a type byte, then a length that counts itself and the rest.
func firstRows(chunk sink.Chunk, n int) sink.Chunk {
	end := 0
	for range n {
		end += 1 + int(binary.BigEndian.Uint32(chunk.Data[end+1:]))
	}
	return sink.Chunk{Data: chunk.Data[:end], Rows: n}
}

// reread emits count kept rows, from the one at an index and on by step.
func (r *result) reread(ctx context.Context, index, count, step int64, emit consumer) error {
	for emit != nil && count > 0 {
		chunk := sink.Chunk{Data: r.buffer[:0]}
		for ; count > 0 && len(chunk.Data) < rereadSize; count, index = count-1, index+step {
			row, err := r.reader.Record(index)
			if err != nil {
				return err
			}
			chunk.Data, chunk.Rows = append(chunk.Data, row...), chunk.Rows+1
		}
		r.buffer = chunk.Data
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := emit(chunk); err != nil {
			return err
		}
	}
	return nil
}

var errForwardOnly = pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
	WithHint("Declare it with SCROLL option to enable backward scan.")

// behind returns how many rows are before the current place.
func (r *result) behind() int64 {
	if r.atEnd {
		return r.position
	}
	return max(0, r.position-1)
}

func (r *result) atStart() bool { return r.position == 0 && !r.atEnd }

func (r *result) backward(ctx context.Context, count int64, emit consumer) (int64, error) {
	if r.kept == nil {
		return 0, errForwardOnly
	}
	behind := r.behind()
	if count > 0 {
		r.position, r.atEnd = max(0, behind-count+1), false
	}
	moved := min(count, behind)
	return moved, r.reread(ctx, behind-1, moved, -1, emit)
}

// skip moves by a number of rows, backward if it is negative.
func (r *result) skip(ctx context.Context, by int64) (err error) {
	if by > 0 {
		_, err = r.forward(ctx, by, nil)
	} else if by < 0 {
		_, err = r.backward(ctx, -by, nil)
	}
	return err
}

// fetch carries out FETCH or MOVE, and returns the count for its tag.
func (r *result) fetch(ctx context.Context, direction bind.Direction, count int64, emit consumer) (int64, error) {
	var leap int64 // over rows that are not wanted
	switch direction {
	case bind.Absolute:
		return r.fetchAbsolute(ctx, count, emit)
	case bind.Relative:
		one := max(-1, min(count, 1))
		leap, count, direction = count-one, one, bind.Forward
	}
	backward := direction == bind.Backward
	if count < 0 {
		backward, count = !backward, -count
	}
	switch onRow := r.position > 0 && !r.atEnd; {
	case count == 0 && onRow && emit == nil:
		return 1, nil
	case count == 0 && onRow: // The current row again.
		leap, count, backward = -1, 1, false
	case emit == nil && (count == 0 || backward && count == allRows && r.atStart()):
		return 0, nil
	}
	if err := r.skip(ctx, leap); err != nil {
		return 0, err
	}
	if backward {
		return r.backward(ctx, count, emit)
	}
	return r.forward(ctx, count, emit)
}

// fetchAbsolute goes to a row by its number. A negative one counts from the end, and 0 is before the first.
func (r *result) fetchAbsolute(ctx context.Context, number int64, emit consumer) (int64, error) {
	var err error
	switch {
	case number < 0:
		err = r.skip(ctx, allRows)
	case !r.atStart() && number <= r.behind()+1:
		err = r.skip(ctx, -allRows)
	}
	switch {
	case err != nil || number == 0 || number > 0 && r.atEnd:
		return 0, err
	case number > 0:
		number -= r.position
	}
	return r.fetch(ctx, bind.Relative, number, emit)
}
