package sorter

import "pgsmj/internal/base/memory"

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

// fanIn returns how many runs on disk can be read at once in the given memory. The caller holds mu.
func (s *Sorter) fanIn(available int64) int {
	block := s.sizes.Load().block
	for _, r := range s.onDisk {
		block = max(block, r.largestBlock())
	}
	return max(2, min(s.scope.FanIn, int(available)/block))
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
