// Package memory shares one budget among all queries.
//
// A query is admitted with the least memory that its whole plan can run in, reserved at once. Whatever an operator wants
// beyond its minimum it only tries for, and it spills when refused. So nobody waits for memory while holding some, and
// there is no deadlock to detect.
package memory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"pgsmj/internal/base/pgerr"
)

// Sizes in bytes.
const (
	KB = 1 << 10
	MB = 1 << 20
)

// Optional memory stops short of the limit, so that a large query leaves room to admit small ones. Caches stop first:
// they only save I/O, while working memory also saves merge passes.
const (
	cachePercent   = 80
	workingPercent = 90
)

// Budget is the memory of all queries together.
type Budget struct {
	limit int64

	mu      sync.Mutex
	used    int64
	grants  int
	jumped  bool      // a grant that passed the queue is open
	waiting []*waiter // in order of arrival
	caches  map[*Account]func()
}

type waiter struct {
	size     int64
	admitted chan struct{}
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, caches: map[*Account]func(){}}
}

func (b *Budget) Limit() int64 { return b.limit }

// Used returns how much is reserved now.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Queries returns how many queries have been admitted and have not ended, and how many wait to be.
func (b *Budget) Queries() (running, waiting int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.grants, len(b.waiting)
}

// Admit reserves a plan's minimum, revoking caches and then queueing if it must. A caller that holds another grant
// goes first, since those ahead of it might be waiting for that grant, and must bound its wait with ctx.
func (b *Budget) Admit(ctx context.Context, minimum int64, holdsGrant bool) (*Grant, error) {
	if minimum > b.limit {
		return nil, pgerr.New(pgerr.OutOfMemory, "out of memory").
			WithDetail("The query needs at least %s, and the budget is %s.", Format(minimum), Format(b.limit)).
			WithHint("Raise --memory, or join fewer tables in one statement.")
	}
	w := &waiter{size: minimum, admitted: make(chan struct{})}
	b.mu.Lock()
	if holdsGrant {
		b.waiting = slices.Insert(b.waiting, 0, w)
	} else {
		b.waiting = append(b.waiting, w)
	}
	b.admitWaiting()
	b.mu.Unlock()

	b.revokeCachesUntil(w.done)
	select {
	case <-w.admitted:
	case <-ctx.Done():
	}
	if b.withdraw(w) {
		return nil, context.Cause(ctx)
	}
	return &Grant{budget: b, minimum: minimum, open: true}, nil
}

// maxJump is the most memory for a query that passes the queue. It is enough for a join or two.
const maxJump = 16 * MB

// AdmitNow is Admit for a query that need not wait, and otherwise returns nil. With mayJump, one small query at a time is let past
// the queue and the limit, so that an administrator can see and stop the queries that fill the budget.
func (b *Budget) AdmitNow(minimum int64, mayJump bool) *Grant {
	b.mu.Lock()
	defer b.mu.Unlock()
	jumps := len(b.waiting) > 0 || b.used+minimum > b.limit
	if jumps && (!mayJump || b.jumped || minimum > min(maxJump, b.limit)) {
		return nil
	}
	b.used += minimum
	b.grants++
	b.jumped = b.jumped || jumps
	return &Grant{budget: b, minimum: minimum, open: true, jumped: jumps}
}

func (b *Budget) revokeCachesUntil(enough func() bool) {
	if enough() {
		return
	}
	b.mu.Lock()
	caches := slices.Collect(maps.Values(b.caches))
	b.mu.Unlock()
	for _, revoke := range caches {
		revoke()
		if enough() {
			return
		}
	}
}

func (w *waiter) done() bool {
	select {
	case <-w.admitted:
		return true
	default:
		return false
	}
}

// withdraw takes w out of the queue, and reports false if it was admitted first.
func (b *Budget) withdraw(w *waiter) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := slices.Index(b.waiting, w)
	if at < 0 {
		return false
	}
	b.waiting = slices.Delete(b.waiting, at, at+1)
	b.admitWaiting()
	return true
}

// admitWaiting admits strictly in order, so that small plans cannot starve a large one. The caller holds mu.
func (b *Budget) admitWaiting() {
	for len(b.waiting) > 0 && b.used+b.waiting[0].size <= b.limit {
		b.used += b.waiting[0].size
		b.grants++
		close(b.waiting[0].admitted)
		b.waiting = b.waiting[1:]
	}
}

// Format writes a size as PostgreSQL's EXPLAIN does, in whole kilobytes, rounded up.
func Format(bytes int64) string { return fmt.Sprintf("%dkB", (bytes+KB-1)/KB) }
