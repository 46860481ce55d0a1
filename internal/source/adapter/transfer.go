package adapter

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"iter"

	"pgsmj/internal/base/value"
	"pgsmj/internal/source/drain"
	"pgsmj/spillstore"
)

// transfer is one statement in progress. It has the snapshot's turn until its rows have all arrived.
type transfer struct {
	ctx       context.Context
	cancel    context.CancelFunc
	snapshot  *snapshot
	statement statement
	types     []*value.Type
	arrived   func() // is called once the turn is given up

	drain.State             // Its lock guards rows.
	rows        driver.Rows // nil before the start, and after the end
}

// run emits all the rows, and gives up the turn.
func (t *transfer) run(ctx context.Context, store *spillstore.Store, emit func(*value.Batch) error) error {
	t.ctx, t.cancel = context.WithCancel(ctx)
	defer t.stop()
	rows, err := t.snapshot.conn.Read(t.ctx, t.statement.Select)
	if err != nil {
		err = cmp.Or(t.snapshot.conn.Verify(), err)
		t.snapshot.endTurn()
		return t.snapshot.source.translate(t.ctx, err)
	}
	t.rows = rows
	t.snapshot.Watch(t, &t.State, store)
	for d := newDecoder(t.statement, t.types); ; {
		more, err := t.next(d)
		if err == nil && d.batch.Rows > 0 {
			err = emit(d.batch)
		}
		if err != nil {
			return err
		} else if !more {
			return t.replay(emit)
		}
	}
}

// next fills d's batch from the connection, and reports whether there may be more to come from there.
func (t *transfer) next(d *decoder) (more bool, err error) {
	t.Lock()
	defer t.Pause()
	if t.rows == nil {
		d.batch.Rows = 0
		return false, t.Err
	}
	err = t.receive(d)
	return t.rows != nil, err
}

// receive is fill that ends the statement after its last row or an error. The caller holds the lock.
func (t *transfer) receive(d *decoder) error {
	err := t.ctx.Err()
	if err == nil {
		err = d.fill(t.rows)
		err = cmp.Or(t.snapshot.conn.Verify(), err)
	}
	if errors.Is(err, io.EOF) {
		t.finish()
		return nil
	} else if err != nil {
		err = t.snapshot.source.translate(t.ctx, err)
		t.Abandon()
	}
	return err
}

func (t *transfer) finish() {
	_ = t.rows.Close() // If that breaks the connection, its next use says so.
	t.rows = nil
	t.snapshot.endTurn()
	t.arrived()
}

// stop cancels what is left of the statement.
func (t *transfer) stop() {
	t.cancel()
	t.Lock()
	defer t.Unlock()
	if t.rows != nil {
		t.finish()
	}
}

// Receiving implements drain.Response.
func (t *transfer) Receiving() bool { return t.rows != nil }

// Abandon implements drain.Response.
func (t *transfer) Abandon() {
	t.cancel()
	t.finish()
}

// Remainder implements drain.Response. Each record is a packed row.
func (t *transfer) Remainder() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		d := newDecoder(t.statement, t.types)
		var packed []byte
		for t.Receiving() {
			if err := t.receive(d); err != nil {
				yield(nil, err)
				return
			}
			for row := range d.batch.Rows {
				packed = value.AppendRow(packed[:0], d.batch.Columns, row)
				if !yield(packed, nil) {
					return
				}
			}
		}
	}
}

// replay emits the rows that were drained, if any were.
func (t *transfer) replay(emit func(*value.Batch) error) error {
	for out := value.NewUnpacker(t.types); t.Spilled != nil; out.Reset() {
		for !out.Full() && t.Spilled.Next() {
			out.Add(t.Spilled.Payload)
		}
		if err := cmp.Or(t.Spilled.Err(), context.Cause(t.ctx)); err != nil || out.Batch.Rows == 0 {
			return err
		}
		if err := emit(out.Trimmed()); err != nil {
			return err
		}
	}
	return nil
}
