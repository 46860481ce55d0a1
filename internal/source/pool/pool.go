// Package pool limits, reuses and watches the connections to a source, of whatever kind.
package pool

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxIdleTime is how long an unused connection is kept.
	maxIdleTime = 5 * time.Minute
	// freshTime is how long after an answer a connection is taken to be alive. A look would tell little more.
	freshTime = 500 * time.Microsecond
)

// ErrBusy says that all of a source's connections are in use.
var ErrBusy = errors.New("no connection is free")

// Conn is a connection that can be kept.
type Conn interface {
	// Rest ends its transaction, and reports whether it is fit to be used again.
	Rest() bool
	// Alive reports whether it has survived being idle.
	Alive() bool
	// Discard closes it. It may be called twice.
	Discard()
}

// Quota is the connections that all the roles of one source share.
type Quota struct{ Scans, Reserve *Allotment }

// NewQuota allows so many connections, and one more for delegated calls while scans hold all the others.
func NewQuota(connections int) *Quota {
	return &Quota{&Allotment{slots: make(chan struct{}, connections)}, &Allotment{slots: make(chan struct{}, 1)}}
}

// Allotment is a number of connections, which pools draw on.
type Allotment struct {
	slots chan struct{}          // a token per connection in use
	wake  atomic.Pointer[func()] // set while a statement waits for a slot

	mu   sync.Mutex
	idle []*idler // of all its pools, the oldest first
}

type idler struct {
	Conn
	owner  *state
	since  time.Time
	expiry *time.Timer
}

// Size returns how many connections it allows.
func (a *Allotment) Size() int { return cap(a.slots) }

// Free returns how many of its connections are not in use.
func (a *Allotment) Free() int { return cap(a.slots) - len(a.slots) }

// ShortShare returns how many of its connections are kept for short statements.
func (a *Allotment) ShortShare() int { return cap(a.slots) / 4 }

// HasSpare reports whether a statement that has a connection may take another.
func (a *Allotment) HasSpare() bool { return !a.IsWanted() && a.Free() > a.ShortShare() }

// Want says that a statement waits for one of its connections, and has wake called whenever one is put back. nil ends that.
func (a *Allotment) Want(wake *func()) { a.wake.Store(wake) }

// IsWanted reports whether a statement waits for one of its connections.
func (a *Allotment) IsWanted() bool { return a.wake.Load() != nil }

// Slot is the right to one of an allotment's connections. The zero value is none.
type Slot struct{ of *Allotment }

// Reserve returns a slot for Pool.Fill, if one is free.
func (a *Allotment) Reserve() (_ Slot, reserved bool) {
	select {
	case a.slots <- struct{}{}:
		return Slot{a}, true
	default:
		return Slot{}, false
	}
}

// Cancel gives up a slot that will not be filled.
func (s Slot) Cancel() {
	if s.of != nil {
		<-s.of.slots
	}
}

func (a *Allotment) release() {
	<-a.slots
	if wake := a.wake.Load(); wake != nil {
		(*wake)()
	}
}

// makeRoom closes another role's idle connection, if a new one would be too many.
func (a *Allotment) makeRoom() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) > 0 && len(a.idle)+len(a.slots) > cap(a.slots) {
		a.remove(0).Discard()
	}
}

func (a *Allotment) remove(at int) *idler {
	c := a.idle[at]
	c.expiry.Stop()
	a.idle = slices.Delete(a.idle, at, at+1)
	return c
}

func (a *Allotment) expire(c *idler) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if at := slices.Index(a.idle, c); at >= 0 {
		a.remove(at).Discard()
	}
}

type state struct {
	// Failing says that the last try at reaching the source failed.
	Failing atomic.Bool
	closed  atomic.Bool
}

// Pool has one role's connections to a source. Unlike pgxpool and database/sql it can open one without ever queueing, which is what
// keeps statements that want several from deadlocking.
type Pool[C Conn] struct {
	*Allotment
	state
	open     Opener[C]
	watchdog watchdog
}

// Opener makes a connection. If that is over a socket, it dials with what watch makes of its own way to dial.
type Opener[C Conn] func(ctx context.Context, watch func(Dial) Dial) (C, error)

// New returns a pool whose connections ask, after some silence, whether the source is still there. With 0 they wait for ever.
func New[C Conn](allotment *Allotment, silence time.Duration, open Opener[C]) *Pool[C] {
	p := &Pool[C]{Allotment: allotment, open: open}
	p.watchdog = watchdog{silence: silence, failing: &p.Failing, greet: func(ctx context.Context) error {
		c, err := open(ctx, func(dial Dial) Dial { return dial })
		if err == nil {
			c.Discard()
		}
		return err
	}}
	return p
}

// Take returns a connection for Put, or fails with ErrBusy if none is free.
func (p *Pool[C]) Take(ctx context.Context) (c C, err error) {
	slot, reserved := p.Reserve()
	if !reserved {
		return c, ErrBusy
	}
	return p.Fill(ctx, slot)
}

// Fill returns a connection for Put. It uses up a slot of the pool's allotment, even if it fails. Given none, it waits for one.
func (p *Pool[C]) Fill(ctx context.Context, slot Slot) (c C, err error) {
	if slot.of == nil {
		select {
		case p.slots <- struct{}{}:
		case <-ctx.Done():
			return c, ctx.Err()
		}
	}
	for idle := p.takeIdle(); idle != nil; idle = p.takeIdle() {
		if time.Since(idle.since) < freshTime || idle.Alive() {
			return idle.Conn.(C), nil
		}
		idle.Discard()
	}
	p.makeRoom()
	c, err = p.Connect(ctx)
	if err != nil {
		p.release()
	}
	return c, err
}

// Connect opens a connection that counts against no limit.
func (p *Pool[C]) Connect(ctx context.Context) (C, error) {
	c, err := p.open(ctx, p.watchdog.watch)
	if ctx.Err() == nil {
		p.Failing.Store(err != nil)
	}
	return c, err
}

// Borrow runs a short job of pgsmj's own. Rather than wait behind queries, which may be waiting for the job, it goes one
// connection over the limit.
func (p *Pool[C]) Borrow(ctx context.Context, job func(C) error) error {
	c, err := p.Take(ctx)
	if err == nil {
		defer p.Put(c)
	} else if errors.Is(err, ErrBusy) {
		c, err = p.Connect(ctx)
		if err == nil {
			defer c.Discard()
		}
	}
	if err != nil {
		return err
	}
	return job(c)
}

func (p *Pool[C]) takeIdle() *idler {
	p.mu.Lock()
	defer p.mu.Unlock()
	for at, c := range slices.Backward(p.idle) {
		if c.owner == &p.state {
			return p.remove(at)
		}
	}
	return nil
}

// Put ends the connection's transaction and makes it available again.
func (p *Pool[C]) Put(c C) {
	defer p.release()
	fit := c.Rest()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !fit || p.Closed() {
		c.Discard()
		return
	}
	idle := &idler{Conn: c, owner: &p.state, since: time.Now()}
	idle.expiry = time.AfterFunc(maxIdleTime, func() { p.expire(idle) })
	p.idle = append(p.idle, idle)
}

// Close stops the pool from keeping connections. Statements that were planned before may still take one.
func (p *Pool[C]) Close() {
	p.closed.Store(true)
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		c.Discard()
	}
}

// Closed reports whether Close has been called.
func (p *Pool[C]) Closed() bool { return p.closed.Load() }
