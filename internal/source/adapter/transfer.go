package adapter

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"sync"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// transfer is one statement in progress. It has the snapshot's turn until its rows have all arrived.
type transfer struct {
	ctx       context.Context
	cancel    context.CancelFunc
	snapshot  *snapshot
	statement statement
	types     []*value.Type
	store     *spillstore.Store
	arrived   func() // is called once the turn is given up

	mu       sync.Mutex
	rows     driver.Rows // nil before the start, and after the end
	pausedAt time.Time
	drained  *spillstore.Reader
	err      error // from draining
}

func newTransfer(ctx context.Context, s *snapshot, statement statement, types []*value.Type, store *spillstore.Store) *transfer {
	t := &transfer{snapshot: s, statement: statement, types: types, store: store, arrived: func() {}}
	t.ctx, t.cancel = context.WithCancel(ctx)
	return t
}

// run emits all the rows, and gives up the turn.
func (t *transfer) run(emit func(*value.Batch) error) error {
	defer t.stop()
	rows, err := t.snapshot.conn.Read(t.ctx, t.statement.Select)
	if err != nil {
		err = cmp.Or(t.snapshot.conn.Verify(), err)
		<-t.snapshot.turn
		return t.snapshot.source.translate(t.ctx, err)
	}
	t.rows = rows
	t.snapshot.user.Store(t)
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
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows == nil {
		d.batch.Rows = 0
		return false, t.err
	}
	err = t.receive(d)
	t.pausedAt = time.Now()
	return t.rows != nil, err
}

// receive is fill that ends the statement after its last row or an error. The caller holds mu.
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
		t.cancel()
		t.finish()
	}
	return err
}

func (t *transfer) finish() {
	_ = t.rows.Close() // If that breaks the connection, its next use says so.
	t.rows = nil
	<-t.snapshot.turn
	t.arrived()
}

// stop cancels what is left of the statement.
func (t *transfer) stop() {
	t.cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.rows != nil {
		t.finish()
	}
}

// drainIfStalled frees the connection, if the transfer's consumer is stuck, by reading the rest into the spill store.
func (t *transfer) drainIfStalled() {
	if !t.mu.TryLock() {
		return
	}
	if t.rows == nil || t.pausedAt.IsZero() || time.Since(t.pausedAt) < source.Stall {
		t.mu.Unlock()
		return
	}
	// The lock goes with the goroutine, so the consumer waits for it, and our caller is free to give up.
	go func() {
		defer t.mu.Unlock()
		t.err = t.drain()
		if t.rows != nil {
			t.cancel()
			t.finish()
		}
	}()
}

func (t *transfer) drain() (err error) {
	defer pgerr.Recover(&err)
	d, writer := newDecoder(t.statement, t.types), t.store.NewWriter(value.BatchBytes, nil)
	var packed []byte
	for t.rows != nil {
		if err := t.receive(d); err != nil {
			return err
		}
		for row := range d.batch.Rows {
			packed = value.AppendRow(packed[:0], d.batch.Columns, row)
			if err := writer.Add(nil, packed); err != nil {
				return err
			}
		}
	}
	run, err := writer.Close()
	t.drained = run.Reader()
	return err
}

// replay emits the rows that were drained, if any were.
func (t *transfer) replay(emit func(*value.Batch) error) error {
	for out := value.NewUnpacker(t.types); t.drained != nil; out.Reset() {
		for !out.Full() && t.drained.Next() {
			out.Add(t.drained.Payload)
		}
		if err := cmp.Or(t.drained.Err(), context.Cause(t.ctx)); err != nil || out.Batch.Rows == 0 {
			return err
		}
		if err := emit(out.Trimmed()); err != nil {
			return err
		}
	}
	return nil
}
