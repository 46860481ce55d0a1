package join

import (
	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// bufferedRows is one goroutine's view of buffered rows that do not fit in a batch: a large key group, or a whole input.
type bufferedRows struct {
	buffer  *exec.Buffer
	batch   *value.Batch
	matched marks
	rows    int
	settled int             // how many of the first rows are known to have matched
	account *memory.Account // for the marks, at a bit per row
}

func newBufferedRows(s *exec.Scope, buffer *exec.Buffer, columns []*algebra.Column) *bufferedRows {
	h := &bufferedRows{buffer: buffer, batch: value.NewBatch(algebra.Types(columns)), account: s.Grant.Account(0)}
	s.Defer(h.account.Close)
	return h
}

// start begins work on the buffer's rows, none of which has matched.
func (h *bufferedRows) start(m *matcher, rows int64) {
	if m.buffered.keep == KeepNone {
		return
	}
	h.rows, h.settled = int(rows), 0
	before := cap(h.matched)
	h.matched = h.matched.cleared(int(rows))
	if cap(h.matched) != before {
		h.account.Resize(int64(8 * cap(h.matched)))
	}
}

// replay points the matcher at each batch of the buffer in turn for visit to queue items, and then back where it was. It stops
// early once done says so.
func (h *bufferedRows) replay(m *matcher, visit func(span), done func() bool) error {
	if err := m.flush(); err != nil {
		return err
	}
	c := &m.buffered
	defer func(batch *value.Batch, matched marks) { c.batch, c.matched, c.base = batch, matched, 0 }(c.batch, c.matched)
	c.matched, c.base = h.matched, 0
	reader := h.buffer.Reader(h.batch)
	for block := 0; block < h.buffer.Blocks() && !done(); block++ {
		err := reader.Replay(block, func(b *value.Batch) error {
			c.batch = b
			visit(whole(b))
			err := m.flush()
			c.base += b.Rows
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// cross makes every pair of the streamed rows and the held rows a candidate. The buffer is read once for all of them.
func (h *bufferedRows) cross(m *matcher, streamed span) error {
	done := func() bool {
		return m.allMatched(streamed) || !m.pairs && m.buffered.keep != KeepNone && h.allMatched()
	}
	return h.replay(m, func(buffered span) { m.cross(streamed, buffered) }, done)
}

func (h *bufferedRows) allMatched() bool {
	for h.settled < h.rows && h.matched.has(h.settled) {
		h.settled++
	}
	return h.settled == h.rows
}

// finish says that the held rows have met all their candidates.
func (h *bufferedRows) finish(m *matcher) error {
	if m.buffered.keep == KeepNone {
		return nil
	}
	return h.replay(m, m.finishBuffered, func() bool { return false })
}

// report notes for EXPLAIN ANALYZE what the buffers held, once the scope is closed.
func report(s *exec.Scope, op exec.Operator, buffers ...*exec.Buffer) {
	if s.Profile == nil {
		return
	}
	s.Defer(func() {
		var peak, spilled int64
		for _, buffer := range buffers {
			peak, spilled = peak+buffer.Peak(), spilled+buffer.Spilled.Bytes
		}
		if peak+spilled > 0 {
			s.Profile.Note(op, exec.Facts{exec.Size("Buffer Memory", peak), exec.Size("Buffer Spilled", spilled)})
		}
	})
}
