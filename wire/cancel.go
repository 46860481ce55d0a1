package wire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"math"
	"sync"

	"pgsmj/pgerr"
)

var errCanceled = pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request")

// cancelTarget is a session as a cancel request reaches it, from another connection.
type cancelTarget struct {
	processID uint32
	key       [4]byte

	mu   sync.Mutex
	stop context.CancelCauseFunc // of the latest message's work; a request that comes after it does nothing
}

// begin returns the context for one message's work.
func (t *cancelTarget) begin(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ctx, t.stop = context.WithCancelCause(ctx)
	return ctx, t.stop
}

func (t *cancelTarget) cancel() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stop != nil {
		t.stop(errCanceled)
	}
}

// cancelRegistry holds the live sessions. The zero value is ready for use.
type cancelRegistry struct {
	mu      sync.Mutex
	targets map[uint32]*cancelTarget
	lastID  uint32
}

func (r *cancelRegistry) add() *cancelTarget {
	target := &cancelTarget{}
	_, _ = rand.Read(target.key[:]) // it never fails
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.targets == nil {
		r.targets = map[uint32]*cancelTarget{}
	}
	for target.processID == 0 || r.targets[target.processID] != nil {
		r.lastID = r.lastID%math.MaxInt32 + 1 // clients read it as signed
		target.processID = r.lastID
	}
	r.targets[target.processID] = target
	return target
}

func (r *cancelRegistry) remove(target *cancelTarget) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.targets, target.processID)
}

// cancel stops what a session is doing, if the key is its own.
func (r *cancelRegistry) cancel(processID uint32, key []byte) {
	r.mu.Lock()
	target := r.targets[processID]
	r.mu.Unlock()
	if target != nil && subtle.ConstantTimeCompare(target.key[:], key) == 1 {
		target.cancel()
	}
}
