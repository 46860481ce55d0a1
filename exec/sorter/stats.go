package sorter

import (
	"fmt"
	"time"

	"pgsmj/exec"
	"pgsmj/memory"
	"pgsmj/spillstore"
)

// Stats is what a sort did.
type Stats struct {
	SortTime    time.Duration // spent ordering buffers, on all cores together
	PeakMemory  int64
	CachedRuns  int
	SpilledRuns int
	MergePasses int // the most merges that any record went through, the final one included
	Spilled     spillstore.Traffic
}

func (s *Sorter) record(change func(*Stats)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.stats)
}

// Stats returns the figures so far.
func (s *Sorter) Stats() (stats Stats) {
	s.record(func(current *Stats) { stats = *current })
	stats.PeakMemory = s.working.Peak() + s.cache.Peak()
	if stats.CachedRuns+stats.SpilledRuns > 1 {
		stats.MergePasses++
	}
	return stats
}

// ReportAs has EXPLAIN ANALYZE show the figures under op.
func (s *Sorter) ReportAs(op exec.Operator) {
	if profile := s.scope.Profile; profile != nil {
		s.scope.Defer(func() { profile.Note(op, s.Stats().lines()...) })
	}
}

func (s Stats) lines() []string {
	method := "in memory"
	if s.SpilledRuns > 0 {
		method = "external merge"
	}
	lines := []string{fmt.Sprintf("Sort Method: %s  Peak Memory: %s  Runs: %d  Merge Passes: %d  Sort Time: %.3f ms",
		method, memory.Format(s.PeakMemory), s.CachedRuns+s.SpilledRuns, s.MergePasses, s.SortTime.Seconds()*1000)}
	if s.SpilledRuns > 0 {
		lines = append(lines, fmt.Sprintf("Spilled: %s in %d runs  Disk: %s",
			memory.Format(s.Spilled.Bytes), s.SpilledRuns, memory.Format(s.Spilled.Stored)))
	}
	return lines
}
