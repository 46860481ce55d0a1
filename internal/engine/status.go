package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"pgsmj/catalog"
)

// Status is what the engine is doing, and has done, for those who monitor it.
type Status struct {
	Sessions map[State]int
	Queries  map[Phase]int
	Sources  []catalog.Health
	RowsRead map[string]int64 // by source, ever

	Memory, MemoryLimit int64
	Spill, SpillWritten int64 // on disk now, and ever
}

// Status returns the present one. It asks no source.
func (e *Engine) Status() Status {
	s := Status{
		Sessions: map[State]int{}, Queries: map[Phase]int{}, Sources: e.catalogs.Health(), RowsRead: e.rowsRead.all(),
		Memory: e.budget.Used(), MemoryLimit: e.budget.Limit(), Spill: e.spill.Used(), SpillWritten: e.spill.Written(),
	}
	for _, a := range e.Activity() {
		s.Sessions[a.State]++
		for _, p := range a.Queries {
			s.Queries[p.Phase]++
		}
	}
	return s
}

// Probe asks each source whether it is there, and returns the answers.
func (e *Engine) Probe(ctx context.Context) []catalog.Health {
	e.catalogs.Probe(ctx)
	return e.catalogs.Health()
}

// tally is a counter for each name. The zero value is ready for use.
type tally struct {
	mu       sync.Mutex
	counters map[string]*atomic.Int64
}

func (t *tally) of(name string) *atomic.Int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counters == nil {
		t.counters = map[string]*atomic.Int64{}
	}
	if t.counters[name] == nil {
		t.counters[name] = new(atomic.Int64)
	}
	return t.counters[name]
}

func (t *tally) all() map[string]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := map[string]int64{}
	for name, counter := range t.counters {
		counts[name] = counter.Load()
	}
	return counts
}
