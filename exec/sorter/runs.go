package sorter

import (
	"cmp"
	"slices"

	"pgsmj/internal/base/lists"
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
	writers := s.newWriters(inMemory)
	for _, writer := range writers {
		writer.Expect(b.used / s.Partitions)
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
	return s.addRun(writers, inMemory)
}

// packAlone makes a run of one record.
func (s *Sorter) packAlone(partition int, key, payload []byte) error {
	inMemory := s.cache.TryGrow(int64(spillstore.MaxRecordOverhead + len(key) + len(payload)))
	writers := s.newWriters(inMemory)
	if err := writers[partition].Add(key, payload); err != nil {
		return err
	}
	defer s.wakeMergeStage()
	return cmp.Or(s.addRun(writers, inMemory), s.scope.Err())
}

// newWriters returns a writer for each partition of a run. The caller has reserved the cache for one that is in memory.
func (s *Sorter) newWriters(inMemory bool) []*spillstore.Writer {
	var keep func(int) bool
	if inMemory {
		keep = func(int) bool { return true }
	}
	writers := make([]*spillstore.Writer, s.Partitions)
	for i := range writers {
		writers[i] = s.scope.Store.NewWriter(s.sizes.Load().block, keep)
	}
	return writers
}

func (s *Sorter) addRun(writers []*spillstore.Writer, inMemory bool) error {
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
//
// Until then it lets as many runs gather as if their records were short. Keeping to the few runs of long records that can be read
// at once would rewrite the same ones again and again.
func (s *Sorter) takeSmallest(finished bool) []*run {
	s.mu.Lock()
	defer s.mu.Unlock()
	sizes := s.sizes.Load()
	final, available := sizes.total/int64(s.Partitions), sizes.total
	if !finished {
		available /= 4
		if len(s.onDisk) <= max(2, min(s.scope.FanIn, int(final)/sizes.block)) {
			return nil
		}
	}
	slices.SortFunc(s.onDisk, func(a, b *run) int { return cmp.Compare(a.bytes(), b.bytes()) })
	blocks := lists.Map(s.onDisk, func(r *run) int { return max(sizes.block, r.largestBlock()) })
	if s.canRead(blocks, final) {
		return nil
	}
	count := 2
	for ; count < len(blocks) && s.canRead(blocks[:count+1], available); count++ {
		if finished && s.canRead(append([]int{slices.Max(blocks[:count])}, blocks[count:]...), final) {
			break
		}
	}
	smallest := slices.Clone(s.onDisk[:count])
	s.onDisk = slices.Delete(s.onDisk, 0, count)
	return smallest
}

func (s *Sorter) mergePart(into *run, inputs []*run, partition int) error {
	merger := newMerger(s.Compare, partition, inputs)
	writer := s.scope.Store.NewWriter(s.sizes.Load().block, nil)
	for merger.Next() {
		if err := s.scope.Err(); err != nil {
			return err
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
