package engine

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/spillstore"
)

// Phase is what a query is mainly doing.
type Phase string

// The phases, in order.
const (
	AwaitingTurn       Phase = "waiting for a turn"
	AwaitingConnection Phase = "waiting for a connection"
	AwaitingMemory     Phase = "waiting for memory"
	TakingSnapshots    Phase = "taking snapshots"
	Reading            Phase = "reading sources"
	Computing          Phase = "computing"
	Sending            Phase = "sending rows"
)

// Phases lists them all.
var Phases = []Phase{AwaitingTurn, AwaitingConnection, AwaitingMemory, TakingSnapshots, Reading, Computing, Sending}

// Progress is how far a query has got.
type Progress struct {
	Started                int64 // a timestamp
	Phase                  Phase
	RowsRead, RowsExpected int64
	RowsSent, BytesSpilled int64
}

func (p Progress) String() string {
	return fmt.Sprintf("%s: %d of about %d rows read, %s spilled, %d rows sent",
		p.Phase, p.RowsRead, p.RowsExpected, memory.Format(p.BytesSpilled), p.RowsSent)
}

// tracker follows a query from its first wait to its end. It is safe for concurrent use.
type tracker struct {
	started, expected    int64
	read, sent, scanning atomic.Int64

	mu    sync.Mutex
	phase Phase
	store *spillstore.Store
}

func (t *tracker) enter(phase Phase, store *spillstore.Store) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.phase, t.store = phase, store
}

func (t *tracker) progress() Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := Progress{Started: t.started, Phase: t.phase, RowsRead: t.read.Load(), RowsExpected: t.expected, RowsSent: t.sent.Load()}
	if t.store != nil {
		p.BytesSpilled = t.store.Size()
	}
	switch {
	case p.Phase != Computing:
	case t.scanning.Load() > 0:
		p.Phase = Reading
	case p.RowsSent > 0:
		p.Phase = Sending
	}
	return p
}

// activity is an admission.Request's.
func (t *tracker) activity() (rows int64, computing bool) {
	p := t.progress()
	return p.RowsRead + p.RowsSent, p.Phase == Computing
}

// track shows a query among the session's, until the function returned is called.
func (b *Backend) track(expectedRows float64) (*tracker, func()) {
	t := &tracker{started: datetime.FromTime(time.Now()), expected: int64(expectedRows), phase: AwaitingConnection}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queries = append(b.queries, t)
	return t, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.queries = slices.DeleteFunc(b.queries, func(other *tracker) bool { return other == t })
	}
}
