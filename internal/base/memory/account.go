package memory

import (
	"math/bits"
	"sync/atomic"
)

// Grant is one admitted query's memory.
//
// Normally it covers all its operators' minimums. One that is on credit does not: they draw on it as they are used, and beyond it
// they overdraw the budget.
type Grant struct {
	budget  *Budget
	minimum int64
	unspent int64 // on credit, of what it has for the accounts' minimums; negative once they have overdrawn that
	// share is the working memory that is due to the query, and working what it has, both beyond the minimums.
	share, working int64
	open           bool
	refuses        bool
	// overdrawn is told that the credit has taken the budget past its limit. It is nil unless the grant is on credit.
	overdrawn func()
}

// RefuseSpillable makes the Spillable and Cache accounts that are opened from now on refuse every byte, their minimums too.
func (g *Grant) RefuseSpillable() { g.refuses = true }

// SetShare says how much working memory is due to the query. That much comes before any cache, and before queries that wait: with
// less, it would only hold them up for longer.
func (g *Grant) SetShare(share int64) { g.share = share }

// OnCredit says that only spare bytes of the grant are there for its accounts' minimums. If those prove to need more than the budget
// has, even without its caches, fail is called on another goroutine.
func (g *Grant) OnCredit(spare int64, fail func()) {
	b := g.budget
	var checking atomic.Bool
	fits := func() bool { return b.Used() <= b.limit }
	g.unspent, g.overdrawn = spare, func() {
		if checking.Swap(true) {
			return
		}
		go func() {
			defer checking.Store(false)
			b.RevokeCaches(fits)
			if !fits() {
				fail()
			}
		}()
	}
}

// spend draws on the grant for accounts' minimums, or gives some back. The caller holds the budget's lock.
func (g *Grant) spend(bytes int64) {
	if g.overdrawn == nil {
		return
	}
	b, before := g.budget, max(0, -g.unspent)
	g.unspent -= bytes
	b.used += max(0, -g.unspent) - before
	if bytes > 0 && g.unspent < 0 && b.used > b.limit {
		g.overdrawn()
	}
}

// Close gives back the minimum. The query's accounts are closed by their owners.
func (g *Grant) Close() {
	b := g.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if g.open {
		g.open = false
		b.used -= g.minimum
	}
}

// Account opens an account for an operator's working memory. Its first minimum bytes were reserved at admission, and
// are never refused.
func (g *Grant) Account(minimum int64) *Account {
	return &Account{budget: g.budget, grant: g, minimum: minimum, percent: workingPercent}
}

// Spillable is Account for rows that go to disk when TryGrow refuses them.
func (g *Grant) Spillable(minimum int64) *Account {
	return &Account{budget: g.budget, grant: g, minimum: minimum, percent: workingPercent, refuses: g.refuses}
}

// Cache opens an account for data that could as well be on disk. When a new query cannot be admitted, it calls revoke
// from its own goroutine to have the data moved there. That call may come just after Close.
func (g *Grant) Cache(minimum int64, revoke func()) *Account {
	b := g.budget
	a := &Account{budget: b, grant: g, minimum: minimum, percent: cachePercent, refuses: g.refuses}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.caches[a] = revoke
	return a
}

// Account is Grant.Account for memory that belongs to no admitted query.
func (b *Budget) Account() *Account { return (&Grant{budget: b}).Account(0) }

// Cache is Grant.Cache for data that belongs to no query.
func (b *Budget) Cache(revoke func()) *Account { return (&Grant{budget: b}).Cache(0, revoke) }

// Account tracks what one operator holds. It is safe for concurrent use. Every call takes the budget's lock, so callers
// count in blocks, not rows.
type Account struct {
	budget     *Budget
	grant      *Grant
	minimum    int64
	percent    int64 // of the budget, past which growth is refused
	refuses    bool
	used, peak int64
}

// TryGrow reserves n more bytes, or reports that the caller must do without. Within the query's share it may revoke caches, so the
// caller must hold no lock that a revocation takes.
func (a *Account) TryGrow(n int64) bool {
	granted, isDue := a.try(n)
	if !granted && isDue {
		a.budget.RevokeCaches(func() bool {
			granted, _ = a.try(n)
			return granted
		})
	}
	return granted
}

// try is TryGrow with no revoking. It also reports whether the bytes are within the query's share.
func (a *Account) try(n int64) (granted, isDue bool) {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	extra := a.charge(a.used+n) - a.charge(a.used)
	isDue = !a.refuses && a.percent == workingPercent && a.grant.working+extra <= a.grant.share
	if a.refuses || extra > 0 && (b.wanted && !isDue || b.used+extra > b.limit/100*a.percent) {
		return false, isDue
	}
	a.set(a.used + n)
	return true, isDue
}

// Demand reserves n bytes that the query would fail without. Unlike TryGrow it passes the queue and revokes caches, and is
// refused only if the budget has no room at all.
func (a *Account) Demand(n int64) bool {
	b, granted := a.budget, false
	b.RevokeCaches(func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		granted = b.used+a.charge(a.used+n)-a.charge(a.used) <= b.limit
		if granted {
			a.set(a.used + n)
		}
		return granted
	})
	return granted
}

// Overdraw records n bytes that cannot be done without, such as one very large row. The budget may be exceeded
// meanwhile, which stops all admission and growth until it is not.
func (a *Account) Overdraw(n int64) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.set(a.used + n)
}

// Shrink gives back n bytes.
func (a *Account) Shrink(n int64) { a.Overdraw(-n) }

// Resize sets what the account holds, as Shrink or Overdraw would.
func (a *Account) Resize(used int64) {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	a.set(used)
}

// Peak returns the most that the account has held.
func (a *Account) Peak() int64 {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	return a.peak
}

// Close gives back everything.
func (a *Account) Close() {
	a.budget.mu.Lock()
	defer a.budget.mu.Unlock()
	delete(a.budget.caches, a)
	a.set(0)
}

// charge is what holding used bytes costs the budget, over what admission reserved.
func (a *Account) charge(used int64) int64 { return max(0, used-a.minimum) }

func (a *Account) set(used int64) {
	change := a.charge(used) - a.charge(a.used)
	a.budget.used += change
	if a.percent == workingPercent {
		a.grant.working += change
	} else {
		a.budget.cached += change
	}
	a.grant.spend(min(used, a.minimum) - min(a.used, a.minimum))
	a.used, a.peak = used, max(a.peak, used)
}

// Meter follows a size that changes row by row, and takes the budget's lock only once per MeterStep.
type Meter struct {
	Account  *Account
	reserved int64
}

// MeterStep is the unit that a Meter reserves in. An account's minimum should be a multiple of it.
const MeterStep = 64 * KB

// leastStep is what a Meter starts with. It doubles up to MeterStep, so that hundreds of operators over a few rows take little.
const leastStep = KB

// Fits reports whether size bytes are, or can now be, reserved.
func (m *Meter) Fits(size int64) bool { return m.reserve(size, m.Account.TryGrow) }

// Demand is Fits for data that cannot spill.
func (m *Meter) Demand(size int64) bool { return m.reserve(size, m.Account.Demand) }

func (m *Meter) reserve(size int64, grow func(int64) bool) bool {
	if size <= m.reserved {
		return true
	}
	step := min(max(int64(1)<<bits.Len64(uint64(size-1)), leastStep), MeterStep)
	more := (size+step-1)/step*step - m.reserved
	if !grow(more) {
		return false
	}
	m.reserved += more
	return true
}

// Release gives back all that Fits reserved.
func (m *Meter) Release() {
	if m.reserved > 0 {
		m.Account.Shrink(m.reserved)
		m.reserved = 0
	}
}
