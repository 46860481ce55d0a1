// Package drain keeps the scans that share a connection from waiting for each other for ever.
//
// A connection carries one response at a time, which is read only as fast as its consumer takes the rows. That consumer may be
// waiting, however indirectly, for a scan that needs the same connection. A merge join of two tables is an example:
//
//	scan a has the connection, and has emitted a batch
//	the join wants b's first row before it takes more of a
//	scan b awaits the connection
//
// So a scan that awaits the connection looks at the one that has it. If that has stalled, the rest of its response is drained
// into the spill store, which frees the connection. Its consumer later reads on from there.
package drain

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

const (
	// Stall is how long a scan's consumer must have been away before the scan is drained.
	Stall = 200 * time.Millisecond
	// firstWait is how long to wait for the connection before looking for another. A small table is read sooner than a
	// connection is set up.
	firstWait = 5 * time.Millisecond
)

// Response is a statement's result on its way over a connection. Its methods are called with its State locked.
type Response interface {
	// Receiving reports whether it has the connection, and more can be read from that.
	Receiving() bool
	// Remainder yields all that is still to come, as records that are each valid until the next, and frees the connection. It must
	// not overwrite what the consumer was last given.
	Remainder() iter.Seq2[[]byte, error]
	// Abandon frees the connection of a response that is Receiving.
	Abandon()
}

// State is what a response's consumer shares with whoever drains it. The consumer locks it while it reads.
type State struct {
	sync.Mutex
	// Spilled has the Remainder, once that has been drained.
	Spilled *spillstore.Reader
	// Err is why the response cannot be read to its end.
	Err error

	response Response
	store    *spillstore.Store
	pausedAt time.Time // zero until the consumer's first read
}

// Pause unlocks the state, as the consumer goes away to work on what it has read.
func (s *State) Pause() {
	s.pausedAt = time.Now()
	s.Unlock()
}

// Begin says that a response has begun, and where it is to be drained to if it stalls.
func (s *State) Begin(response Response, store *spillstore.Store) {
	s.response, s.store = response, store
}

// DrainIfStalled frees the response's connection in the background, if its consumer has been away for long.
func (s *State) DrainIfStalled() {
	if !s.TryLock() {
		return
	}
	if !s.response.Receiving() || s.pausedAt.IsZero() || time.Since(s.pausedAt) < Stall {
		s.Unlock()
		return
	}
	// The lock goes with the goroutine, so the consumer waits for it, and our caller is free to give up.
	go func() {
		defer s.Unlock()
		err := s.drain()
		if s.response.Receiving() { // The consumer may not be back for long, and the connection must not stay taken.
			s.response.Abandon()
		}
		s.Err = err
	}()
}

func (s *State) drain() (err error) {
	defer pgerr.Recover(&err)
	writer := s.store.NewWriter(value.BatchBytes, nil)
	for record, err := range s.response.Remainder() {
		if err != nil {
			return err
		}
		if err := writer.Add(nil, record); err != nil {
			return err
		}
	}
	run, err := writer.Close()
	if err != nil {
		return err
	}
	s.Spilled = run.Reader()
	return nil
}

// Shared is a connection that scans take turns on. It is safe for concurrent use.
type Shared[C any] struct {
	// Free holds the connection while nobody is using it.
	Free chan C
	user atomic.Pointer[State] // of the last response on it
}

// Share returns a connection that is free.
func Share[C any](c C) *Shared[C] {
	s := &Shared[C]{Free: make(chan C, 1)}
	s.Free <- c
	return s
}

// Watch says that a response has begun on the connection, and where it is to be drained to if it stalls.
func (s *Shared[C]) Watch(response Response, state *State, store *spillstore.Store) {
	state.Begin(response, store)
	s.user.Store(state)
}

// Await returns the connection or one from others, whichever comes first. Now and then it calls recruit, which may add to
// others. Both may be nil.
func (s *Shared[C]) Await(ctx context.Context, others <-chan C, recruit func()) (c C, err error) {
	longestWait := Stall / 4
	if recruit != nil {
		longestWait = Stall // Each call may try to connect.
	}
	for wait := firstWait; ; wait = min(2*wait, longestWait) {
		select {
		case c = <-s.Free:
			return c, nil
		case c = <-others:
			return c, nil
		case <-ctx.Done():
			return c, context.Cause(ctx)
		case <-time.After(wait):
		}
		if recruit != nil {
			recruit()
		}
		if user := s.user.Load(); user != nil {
			user.DrainIfStalled()
		}
	}
}
