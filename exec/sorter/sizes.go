package sorter

import (
	"slices"

	"pgsmj/internal/base/memory"
)

const (
	// A buffer is sorted in the CPU's last-level cache. Beyond maxBuffer that costs more than the longer runs save.
	minBuffer = 48 * memory.KB
	maxBuffer = 8 * memory.MB
	// Smaller blocks let more runs be merged at once, but each costs a Badger transaction.
	minBlock = 8 * memory.KB
	maxBlock = 256 * memory.KB
	// wantedFanIn is the number of runs that blocks are sized for.
	wantedFanIn = 128
	// maxSpillers write runs at once. Each has a block for each partition, which the ring leaves room for.
	maxSpillers = 4
	// leastCache keeps a sort of a few rows off the disk however busy the server is.
	leastCache = 32 * memory.KB
)

// sizes is how a sorter divides its working memory. While records arrive, three quarters are the ring, and the rest is
// the blocks being written and the background merge. Afterwards all of it is read buffers.
type sizes struct {
	total         int64
	buffer, block int
}

// ringLength gives each writer a buffer to fill while another is sorted or spilled.
func (c Config) ringLength() int { return c.Writers + 1 }

func (c Config) leastWorking() int64 {
	return max(int64(c.ringLength())*minBuffer*4/3, int64(c.Partitions)*8*minBlock)
}

// Minimum returns the least memory that the sort can run in.
func (c Config) Minimum() int64 { return c.leastWorking() + leastCache }

func (c Config) divide(total int64) *sizes {
	return &sizes{
		total:  total,
		buffer: int(total*3/4) / c.ringLength(),
		block:  min(max(int(total)/(c.Partitions*wantedFanIn), minBlock), maxBlock),
	}
}

// takeShare enlarges the ring. It waits for the first full buffer, since most sorts never fill one, and tries again with each later one
// until it has its share.
func (s *Sorter) takeShare() {
	s.expanding.Lock()
	defer s.expanding.Unlock()
	total := min(s.scope.Share, int64(s.ringLength())*maxBuffer*4/3)
	for ; total > max(s.reserved, s.leastWorking()); total /= 2 {
		if s.working.TryGrow(total - s.reserved) {
			s.reserved = total
			s.sizes.Store(s.divide(total))
			return
		}
	}
	if s.reserved == 0 {
		s.reserved = s.leastWorking()
		s.working.Overdraw(s.reserved)
	}
}

// canRead reports whether runs on disk can be merged in the given memory, given the largest block of each. One large record
// has to be read whatever the memory, so it does not count.
func (s *Sorter) canRead(blocks []int, available int64) bool {
	if len(blocks) <= 1 {
		return true
	}
	needed := 0
	for _, block := range blocks {
		needed += block
	}
	if largest := slices.Max(blocks); largest >= memory.Large {
		needed -= largest
	}
	if len(blocks) == 2 {
		available = max(available, memory.Large)
	}
	return len(blocks) <= max(2, s.scope.FanIn) && int64(needed) <= available
}

// keepOnlyReadBuffers gives back the working memory that the final merge does not need.
func (s *Sorter) keepOnlyReadBuffers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	var needed int64
	for _, r := range s.onDisk {
		needed += r.readMemory()
	}
	s.working.Resize(needed)
}
