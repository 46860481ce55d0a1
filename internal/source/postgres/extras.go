package postgres

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/internal/source/drain"
	"pgsmj/internal/source/pool"
)

// A statement never depends on getting a connection besides its main one. Each joins the snapshot in the background, since a
// pooler may have no server for it until the statement itself has ended. Once another statement waits for one, they go back: an idle
// one at once, a busy one at the end of its range, and one whose consumer has stalled after a drain.

const (
	// An extra connection must not wait long for its locks. It could be queued behind an ALTER that is waiting for our
	// main connection, and the source cannot see that deadlock.
	extraLockTimeout = "SET LOCAL lock_timeout = '100ms';"
	// joinTimeout is how long a connection has to join the snapshot.
	joinTimeout = 5 * time.Second
)

// extras is a reader's connections other than the main one. It is safe for concurrent use.
type extras struct {
	pool    *pool.Pool[*conn]
	idle    chan *conn
	refused atomic.Bool // one has failed to join, and so would the next

	mu      sync.Mutex
	closed  bool
	joining []context.CancelFunc
	busy    map[*drain.State]struct{} // the responses that are on them
	watch   *time.Timer               // nil until there is a connection
}

func newExtras(from *pool.Pool[*conn]) *extras {
	return &extras{pool: from, idle: make(chan *conn, from.Size()), busy: map[*drain.State]struct{}{}}
}

// add makes a connection idle, or returns it to the pool if it is of no more use.
func (e *extras) add(c *conn) {
	e.mu.Lock()
	wanted := !e.closed && !c.IsClosed() && !e.pool.IsWanted()
	if wanted {
		e.idle <- c
	}
	if wanted && e.watch == nil {
		e.watch = time.AfterFunc(drain.Stall/2, e.yield)
	}
	e.mu.Unlock()
	if !wanted {
		e.pool.Put(c)
	}
}

// yield gives back what it can of the connections, if another statement waits for one.
func (e *extras) yield() {
	e.mu.Lock()
	if e.closed {
		e.mu.Unlock()
		return
	}
	e.watch.Reset(drain.Stall / 2)
	busy := slices.Collect(maps.Keys(e.busy))
	e.mu.Unlock()
	for _, response := range busy {
		if e.pool.IsWanted() {
			response.DrainIfStalled()
		}
	}
	for e.pool.IsWanted() {
		c := e.take()
		if c == nil {
			return
		}
		e.pool.Put(c)
	}
}

// take returns an idle connection, or nil.
func (e *extras) take() *conn {
	select {
	case c := <-e.idle:
		return c
	default:
		return nil
	}
}

// track notes a response that has begun on one of the connections, until the function returned is called.
func (e *extras) track(response *drain.State) (untrack func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.busy[response] = struct{}{}
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.busy, response)
	}
}

func (e *extras) isClosed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.closed
}

// close returns the idle connections to the pool. Those that are joining get a moment more, so that the pool can keep them.
func (e *extras) close() {
	e.mu.Lock()
	e.closed = true
	if e.watch != nil {
		e.watch.Stop()
	}
	for _, cancel := range e.joining {
		time.AfterFunc(drain.Stall, cancel)
	}
	e.mu.Unlock()
	var resting sync.WaitGroup // Each takes a round trip.
	for c := e.take(); c != nil; c = e.take() {
		resting.Go(func() { e.pool.Put(c) })
	}
	resting.Wait()
}

// recruit starts joining another connection to the snapshot. The channel is closed once that is idle, or has failed.
func (r *reader) recruit() <-chan struct{} {
	e, done := r.extras, make(chan struct{})
	if r.export == "" || e.refused.Load() || !e.pool.HasSpare() {
		close(done)
		return done
	}
	ctx, cancel := context.WithTimeout(context.Background(), joinTimeout)
	e.mu.Lock()
	e.joining = append(e.joining, cancel)
	e.mu.Unlock()
	go func() {
		defer close(done)
		defer cancel()
		if err := r.join(ctx); err != nil && !errors.Is(err, pool.ErrBusy) {
			e.refused.Store(true)
		}
	}()
	return done
}

func (r *reader) join(ctx context.Context) error {
	if !r.extras.pool.HasSpare() {
		return pool.ErrBusy
	}
	c, err := r.extras.pool.Take(ctx)
	if err != nil {
		return err
	}
	if !r.extras.isClosed() {
		_, err = c.exchange(ctx, importing(r.export)+r.settings+extraLockTimeout+catalogFirst+r.planCommands()+savepoint)
	}
	if err != nil {
		r.extras.pool.Put(c)
		return err
	}
	c.settings = r.settings
	r.extras.add(c)
	return nil
}

// awaitExtra returns another connection, or nil if none is to be had before unwanted is closed.
func (r *reader) awaitExtra(ctx context.Context, unwanted <-chan struct{}) *conn {
	select {
	case <-r.recruit():
		return r.idle()
	case <-unwanted:
	case <-ctx.Done():
	}
	return nil
}

// awaitConnection waits for whichever connection comes first. Unless eager, it gives the main one a moment before it recruits.
func (r *reader) awaitConnection(ctx context.Context, eager bool) (*conn, error) {
	var pending <-chan struct{}
	recruitOne := func() {
		select {
		case <-pending:
			pending = nil
		default:
		}
		if pending == nil {
			pending = r.recruit()
		}
	}
	if eager {
		recruitOne()
	}
	return r.snapshot.Await(ctx, r.extras.idle, recruitOne)
}
