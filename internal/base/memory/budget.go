// Package memory shares one budget among all queries.
//
// A query is admitted with the least memory that its whole plan can run in, reserved at once. Whatever an operator wants
// beyond its minimum it only tries for, and it spills when refused. So nobody waits for memory while holding some, and
// there is no deadlock to detect. A plan with more operators than the budget has minimums for is admitted on credit: see Grant.
package memory

import (
	"fmt"
	"maps"
	"slices"
	"sync"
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

	mu     sync.Mutex
	used   int64
	cached int64 // the part of used that can be revoked
	wanted bool  // by a query that waits to be admitted
	caches map[*Account]func()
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

// Held returns how much would still be reserved if every cache were revoked.
func (b *Budget) Held() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used - b.cached
}

// Admit reserves a query's minimum, unless more than ceiling would then be in use. It returns nil in that case.
func (b *Budget) Admit(minimum, ceiling int64) *Grant {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.used+minimum > ceiling {
		return nil
	}
	b.used += minimum
	return &Grant{budget: b, minimum: minimum, open: true}
}

// SetWanted says whether a query is waiting for memory. While one is, no query gets more than its share.
func (b *Budget) SetWanted(wanted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wanted = wanted
}

// RevokeCaches has one cache after another moved to disk, until that is enough.
func (b *Budget) RevokeCaches(enough func() bool) {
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

// Format writes a size as PostgreSQL's EXPLAIN does, in whole kilobytes, rounded up.
func Format(bytes int64) string { return fmt.Sprintf("%dkB", (bytes+KB-1)/KB) }
