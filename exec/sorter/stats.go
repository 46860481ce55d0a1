package sorter

import (
	"time"

	"pgsmj/exec"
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

func (s Stats) lines() []exec.Facts {
	method := "in memory"
	if s.SpilledRuns > 0 {
		method = "external merge"
	}
	lines := []exec.Facts{{
		exec.Text("Sort Method", method), exec.Size("Peak Memory", s.PeakMemory), exec.Count("Runs", s.CachedRuns+s.SpilledRuns),
		exec.Count("Merge Passes", s.MergePasses), exec.Time("Sort Time", s.SortTime),
	}}
	if s.SpilledRuns > 0 {
		lines = append(lines, exec.Facts{
			exec.Count("Spilled Runs", s.SpilledRuns), exec.Size("Spilled", s.Spilled.Bytes), exec.Size("Disk", s.Spilled.Stored),
		})
	}
	return lines
}
