package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"math"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/compile/bind"
)

// maxQueryShown is how much of a statement's text is kept, as with PostgreSQL's default track_activity_query_size.
const maxQueryShown = 1023

var (
	errCanceled   = pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request")
	errTerminated = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")
)

// State is what a session is doing, in pg_stat_activity's words.
type State string

// The states.
const (
	Active            State = "active"
	Idle              State = "idle"
	IdleInTransaction State = "idle in transaction"
	IdleInFailure     State = "idle in transaction (aborted)"
)

// Activity is a session's row of pg_stat_activity.
type Activity struct {
	PID             int32
	User, Database  string
	ApplicationName string
	Client          netip.AddrPort // not valid unless the client came by TCP
	// These are timestamps. TransactionStart is 0 outside a transaction, and QueryStart before the first statement.
	BackendStart, TransactionStart, QueryStart, StateChange int64

	State State
	Query string // the running statement, or else the last
	// Queries has those that hold or await anything, the oldest first. Open cursors make it more than one.
	Queries []Progress
}

// Backend is a session as others see it, and the means for them to stop it.
type Backend struct {
	engine    *Engine
	key       [4]byte
	terminate context.CancelCauseFunc
	ended     chan struct{}

	mu       sync.Mutex
	activity Activity
	queries  []*tracker
	cancel   context.CancelCauseFunc // of the latest work; a request that comes after it does nothing
}

// backends holds the listed sessions. The zero value is ready for use.
type backends struct {
	mu      sync.Mutex
	byPID   map[int32]*Backend
	lastPID int32
}

func (all *backends) find(pid int32) *Backend {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.byPID[pid]
}

func (all *backends) terminate(chosen func(user string) bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, b := range all.byPID {
		if chosen(b.activity.User) {
			b.terminate(errTerminated)
		}
	}
}

// NewBackend returns a session's Backend, which nobody else sees until List.
func (e *Engine) NewBackend(user, database string) *Backend {
	now := datetime.FromTime(time.Now())
	b := &Backend{
		engine: e, ended: make(chan struct{}),
		activity: Activity{User: user, Database: database, BackendStart: now, StateChange: now, State: Idle},
	}
	_, _ = rand.Read(b.key[:]) // it never fails
	return b
}

// List gives the session a PID and shows it to others, until Unlist. The context ends if one of them terminates it.
func (b *Backend) List(ctx context.Context, client netip.AddrPort) context.Context {
	ctx, b.terminate = context.WithCancelCause(ctx)
	b.activity.Client = client
	all := &b.engine.backends
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byPID == nil {
		all.byPID = map[int32]*Backend{}
	}
	for b.activity.PID == 0 || all.byPID[b.activity.PID] != nil {
		all.lastPID = all.lastPID%math.MaxInt32 + 1
		b.activity.PID = all.lastPID
	}
	all.byPID[b.activity.PID] = b
	return ctx
}

// Unlist undoes List, once the session has released all that it held.
func (b *Backend) Unlist() {
	b.engine.backends.mu.Lock()
	defer b.engine.backends.mu.Unlock()
	delete(b.engine.backends.byPID, b.activity.PID)
	b.terminate(nil)
	close(b.ended)
}

// Terminate ends a listed session, with an error for its client.
func (b *Backend) Terminate(cause error) { b.terminate(cause) }

// PID returns the number by which clients know the session.
func (b *Backend) PID() int32 { return b.activity.PID }

// Key returns the secret that a cancel request must quote.
func (b *Backend) Key() []byte { return b.key[:] }

// Started notes that work on a statement began at a time.
func (b *Backend) Started(query string, at, transactionStart int64) {
	if query != b.activity.Query { // Only this goroutine writes it.
		if len(query) > maxQueryShown {
			query = strings.Clone(strings.ToValidUTF8(query[:maxQueryShown], ""))
		}
		query = bind.WithoutPassword(query)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	a := &b.activity
	a.State, a.Query, a.QueryStart, a.StateChange, a.TransactionStart = Active, query, at, at, transactionStart
}

// Rested notes that the session waits for its client.
func (b *Backend) Rested(state State, transactionStart int64, applicationName string) {
	now := datetime.FromTime(time.Now())
	b.mu.Lock()
	defer b.mu.Unlock()
	a := &b.activity
	a.State, a.StateChange, a.TransactionStart, a.ApplicationName = state, now, transactionStart, applicationName
}

// Cancelable returns the context for one piece of work, which a cancel request ends.
func (b *Backend) Cancelable(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, b.cancel = context.WithCancelCause(ctx)
	return ctx, b.cancel
}

func (b *Backend) cancelWork() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cancel != nil {
		b.cancel(errCanceled)
	}
}

// Signal cancels the work of a session, or terminates it. Only an administrator may do that to another user's.
// The channel is closed when that session has ended, and is nil if there is no such session.
func (b *Backend) Signal(pid int32, terminate bool) (<-chan struct{}, error) {
	target := b.engine.backends.find(pid)
	switch {
	case target == nil:
		return nil, nil
	case !b.oversees(target.activity.User):
		action := "cancel query"
		if terminate {
			action = "terminate process"
		}
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to %s", action).
			WithDetail("The session belongs to another user.")
	case terminate:
		target.terminate(errTerminated)
	default:
		target.cancelWork()
	}
	return target.ended, nil
}

func (b *Backend) oversees(user string) bool {
	return user == b.activity.User || b.engine.Config().isAdmin(b.activity.User)
}

// Cancel stops what a session is doing, if the key is its own.
func (e *Engine) Cancel(pid int32, key []byte) {
	if target := e.backends.find(pid); target != nil && subtle.ConstantTimeCompare(target.key[:], key) == 1 {
		target.cancelWork()
	}
}

// Activity returns what each session is doing, by PID.
func (e *Engine) Activity() []Activity {
	e.backends.mu.Lock()
	defer e.backends.mu.Unlock()
	all := make([]Activity, 0, len(e.backends.byPID))
	for _, b := range e.backends.byPID {
		b.mu.Lock()
		activity := b.activity
		for _, t := range b.queries {
			activity.Queries = append(activity.Queries, t.progress())
		}
		b.mu.Unlock()
		activity.Query = strings.ToValidUTF8(activity.Query, "?")
		all = append(all, activity)
	}
	slices.SortFunc(all, func(a, b Activity) int { return cmp.Compare(a.PID, b.PID) })
	return all
}
