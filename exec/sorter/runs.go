package sorter

import (
	"cmp"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

// run is a sorted sequence of records for each partition.
type run struct {
	parts  []*spillstore.Run
	passes int // merges that its records have been through
	// revoked marks a run that was cached, and has been moved to disk to make room.
	revoked bool
}

func (r *run) bytes() (total int64) {
	for _, part := range r.parts {
		total += part.Bytes()
	}
	return total
}

func (r *run) largestBlock() (largest int) {
	for _, part := range r.parts {
		largest = max(largest, part.LargestBlock())
	}
	return largest
}

// readMemory is what reading all the run's partitions from disk at once takes.
func (r *run) readMemory() (total int64) {
	for _, part := range r.parts {
		total += int64(part.LargestBlock())
	}
	return total
}

// pack copies a sorted buffer out as a run, and returns the buffer to the ring.
func (s *Sorter) pack(b *buffer, inMemory bool) error {
	var keep func(int) bool
	if inMemory {
		keep = func(int) bool { return true } // The sort stage has reserved it.
	}
	writers := make([]*spillstore.Writer, s.Partitions)
	for i := range writers {
		writers[i] = s.scope.Store.NewWriter(s.sizes.Load().block, keep)
		writers[i].Expect(b.used / s.Partitions)
	}
	for group := range slices.Chunk(b.entries(), touchGroup) {
		b.touch(group)
		for _, e := range group {
			if err := writers[e.partition].AddRecord(b.record(e)); err != nil {
				return err
			}
		}
	}
	if excess := b.excess(); excess > 0 {
		*b = buffer{}
		s.working.Shrink(excess)
	}
	s.empty <- b

	packed := new(run)
	for _, writer := range writers {
		if err := s.closePart(packed, writer); err != nil {
			return err
		}
	}
	s.record(func(stats *Stats) {
		if inMemory {
			s.cached = append(s.cached, packed)
			stats.CachedRuns++
		} else {
			s.onDisk = append(s.onDisk, packed)
			stats.SpilledRuns++
		}
	})
	return nil
}

func (s *Sorter) closePart(r *run, writer *spillstore.Writer) error {
	part, err := writer.Close()
	r.parts = append(r.parts, part)
	s.record(func(stats *Stats) { stats.Spilled.Add(writer.Traffic) })
	return err
}

// mergeExcess merges runs on disk until there are no more than the final merge can read.
func (s *Sorter) mergeExcess(finished bool) error {
	for {
		inputs := s.takeSmallest(finished)
		if inputs == nil {
			return nil
		}
		merged := new(run)
		for _, input := range inputs {
			merged.passes = max(merged.passes, input.passes+1)
		}
		for partition := range s.Partitions {
			if err := s.mergePart(merged, inputs, partition); err != nil {
				return err
			}
		}
		s.record(func(stats *Stats) {
			s.onDisk = append(s.onDisk, merged)
			stats.MergePasses = max(stats.MergePasses, merged.passes)
		})
	}
}

// takeSmallest removes the runs to merge next, or returns nil. Merging the smallest rewrites the fewest bytes. While more
// runs are coming it takes as many as it can read; once none are, no more than it must.
func (s *Sorter) takeSmallest(finished bool) []*run {
	s.mu.Lock()
	defer s.mu.Unlock()
	total := s.sizes.Load().total
	excess := len(s.onDisk) - s.fanIn(total/int64(s.Partitions))
	if excess <= 0 {
		return nil
	}
	count := min(s.fanIn(total/4), len(s.onDisk))
	if finished {
		count = min(s.fanIn(total), excess+1)
	}
	slices.SortFunc(s.onDisk, func(a, b *run) int { return cmp.Compare(a.bytes(), b.bytes()) })
	smallest := slices.Clone(s.onDisk[:count])
	s.onDisk = slices.Delete(s.onDisk, 0, count)
	return smallest
}

func (s *Sorter) mergePart(into *run, inputs []*run, partition int) error {
	merger := newMerger(s.Compare, partition, inputs)
	writer := s.scope.Store.NewWriter(s.sizes.Load().block, nil)
	for count := 0; merger.Next(); count++ {
		if count%value.BatchRows == 0 && s.scope.Err() != nil {
			return s.scope.Err()
		}
		if err := writer.Add(merger.Key, merger.Payload); err != nil {
			return err
		}
	}
	if err := merger.Err(); err != nil {
		return err
	}
	return s.closePart(into, writer)
}

// revoke moves the cached runs to disk, even while they are being merged. It runs on another query's goroutine.
func (s *Sorter) revoke() {
	s.revoking.Lock()
	defer s.revoking.Unlock()
	s.mu.Lock()
	cached := slices.Clone(s.cached)
	s.mu.Unlock()
	for _, r := range cached {
		freed := r.bytes() - r.readMemory()
		if r.revoked || freed < r.readMemory() {
			continue
		}
		r.revoked = true
		for _, part := range r.parts {
			traffic, err := part.Spill()
			s.record(func(stats *Stats) { stats.Spilled.Add(traffic) })
			if err != nil {
				return // The rest stays in memory, where it is as readable as before.
			}
		}
		s.cache.Shrink(freed)
		s.record(func(stats *Stats) { stats.CachedRuns, stats.SpilledRuns = stats.CachedRuns-1, stats.SpilledRuns+1 })
	}
}
