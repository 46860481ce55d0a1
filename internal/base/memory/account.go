package memory

// Grant is one admitted query's memory.
type Grant struct {
	budget       *Budget
	minimum      int64
	open, jumped bool
	refuses      bool
}

// RefuseSpillable makes the Spillable and Cache accounts that are opened from now on refuse every byte, their minimums too.
func (g *Grant) RefuseSpillable() { g.refuses = true }

// Close gives back the minimum. The query's accounts are closed by their owners.
func (g *Grant) Close() {
	b := g.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if g.open {
		g.open = false
		b.used -= g.minimum
		b.grants--
		b.jumped = b.jumped && !g.jumped
	}
	b.admitWaiting()
}

// Account opens an account for an operator's working memory. Its first minimum bytes were reserved at admission, and
// are never refused.
func (g *Grant) Account(minimum int64) *Account {
	return &Account{budget: g.budget, minimum: minimum, percent: workingPercent}
}

// Spillable is Account for rows that go to disk when TryGrow refuses them.
func (g *Grant) Spillable(minimum int64) *Account {
	return &Account{budget: g.budget, minimum: minimum, percent: workingPercent, refuses: g.refuses}
}

// Cache opens an account for data that could as well be on disk. When a new query cannot be admitted, it calls revoke
// from its own goroutine to have the data moved there. That call may come just after Close.
func (g *Grant) Cache(minimum int64, revoke func()) *Account {
	b := g.budget
	a := &Account{budget: b, minimum: minimum, percent: cachePercent, refuses: g.refuses}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.caches[a] = revoke
	return a
}

// Cache is Grant.Cache for data that belongs to no query.
func (b *Budget) Cache(revoke func()) *Account { return (&Grant{budget: b}).Cache(0, revoke) }

// Account tracks what one operator holds. It is safe for concurrent use. Every call takes the budget's lock, so callers
// count in blocks, not rows.
type Account struct {
	budget     *Budget
	minimum    int64
	percent    int64 // of the budget, past which growth is refused
	refuses    bool
	used, peak int64
}

// TryGrow reserves n more bytes, or reports that the caller must do without.
func (a *Account) TryGrow(n int64) bool {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	extra := a.charge(a.used+n) - a.charge(a.used)
	if a.refuses || extra > 0 && (len(b.waiting) > 0 || b.used+extra > b.limit/100*a.percent) {
		return false
	}
	a.set(a.used + n)
	return true
}

// Demand reserves n bytes that the query would fail without. Unlike TryGrow it passes the queue and revokes caches, and is
// refused only if the budget has no room at all.
func (a *Account) Demand(n int64) bool {
	b, granted := a.budget, false
	b.revokeCachesUntil(func() bool {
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
	a.budget.used += a.charge(used) - a.charge(a.used)
	a.used, a.peak = used, max(a.peak, used)
	a.budget.admitWaiting()
}

// Meter follows a size that changes row by row, and takes the budget's lock only once per MeterStep.
type Meter struct {
	Account  *Account
	reserved int64
}

// MeterStep is the unit that a Meter reserves in. An account's minimum should be a multiple of it.
const MeterStep = 64 * KB

// Fits reports whether size bytes are, or can now be, reserved.
func (m *Meter) Fits(size int64) bool { return m.reserve(size, m.Account.TryGrow) }

// Demand is Fits for data that cannot spill.
func (m *Meter) Demand(size int64) bool { return m.reserve(size, m.Account.Demand) }

func (m *Meter) reserve(size int64, grow func(int64) bool) bool {
	if size <= m.reserved {
		return true
	}
	more := (size - m.reserved + MeterStep - 1) / MeterStep * MeterStep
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
