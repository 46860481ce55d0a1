// Package sorter sorts any amount of data in bounded memory.
//
// The design follows Flink's BinaryExternalSorter. A fixed ring of buffers circulates between concurrent stages:
//
//	write ──▶ sort ──▶ spill ──▶ merge ──▶ final merge, streamed
//	  ▲         │        │
//	  └─────────┴────────┘ empty buffers
//
// Writers fill buffers with records. The sort stage orders a buffer and, while the budget has room for a cache, copies
// it out as a run in memory. Otherwise the spill stage writes it as a run on disk. Either way the records are now
// contiguous and in order, so every merge reads memory sequentially, and the buffer goes round again. When there are
// more runs on disk than the final merge can read at once, the merge stage joins the smallest in the background.
//
// A record that is larger than a buffer becomes a run by itself, straight from where its writer has it.
//
// Each record belongs to a partition, and a run keeps its partitions apart. The final merges, one per partition, are
// thus independent and can run on as many cores.
package sorter

import (
	"bytes"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
)

// Config describes a sort.
type Config struct {
	Writers    int
	Partitions int
	// Compare orders keys. If it is nil they are ordered as bytes, and then none may be a prefix of another.
	Compare func(a, b []byte) int
	// Integers says that each key is one integer; see value.Key.IsInteger.
	Integers bool
}

// Sorter sorts records by key. Records with equal keys come out in no particular order.
type Sorter struct {
	Config
	scope *exec.Scope

	working   *memory.Account
	cache     *memory.Account
	sizes     atomic.Pointer[sizes]
	expanding sync.Mutex
	reserved  int64 // for the ring, once it has filled

	empty, unsorted, sorted chan *buffer
	crowded                 chan struct{} // wakes the merge stage
	sorting, spilling       []exec.Task
	merging                 exec.Task

	unread   atomic.Int32 // partitions that have not been merged yet
	revoking sync.Mutex   // keeps a revocation from outliving the sorter

	mu     sync.Mutex
	cached []*run // each has paid for its own read buffers, should it be revoked
	onDisk []*run
	stats  Stats
}

// New starts a sorter, which lasts as long as s. Its failures stop s.
func New(s *exec.Scope, config Config) *Sorter {
	ring := config.ringLength()
	config.Compare = untilStopped(s, config.Compare)
	sorter := &Sorter{
		Config:   config,
		scope:    s,
		working:  s.Grant.Account(config.leastWorking()),
		empty:    make(chan *buffer, ring),
		unsorted: make(chan *buffer, ring),
		sorted:   make(chan *buffer, ring),
		crowded:  make(chan struct{}, 1),
	}
	sorter.cache = s.Grant.Cache(leastCache, sorter.revoke)
	sorter.sizes.Store(config.divide(config.leastWorking()))
	sorter.unread.Store(int32(config.Partitions))
	s.Defer(sorter.release)

	for range ring {
		sorter.empty <- new(buffer)
	}
	for range config.Writers {
		sorter.sorting = append(sorter.sorting, s.Go(sorter.sortStage))
	}
	for range min(config.Writers, maxSpillers) {
		sorter.spilling = append(sorter.spilling, s.Go(sorter.spillStage))
	}
	sorter.merging = s.Go(sorter.mergeStage)
	return sorter
}

// untilStopped returns a comparator that turns to the keys' bytes once the scope has stopped, so that a slow sort ends soon.
func untilStopped(s *exec.Scope, compare func(a, b []byte) int) func(a, b []byte) int {
	if compare == nil {
		return nil
	}
	return func(a, b []byte) int {
		if s.Ctx.Err() != nil {
			return bytes.Compare(a, b)
		}
		return compare(a, b)
	}
}

// Writer adds records. Each of Config.Writers goroutines has its own.
type Writer struct {
	sorter  *Sorter
	buffer  *buffer
	written int
}

func (s *Sorter) Writer() *Writer { return &Writer{sorter: s} }

// Add copies a record into the sorter. It blocks while no buffer is empty.
func (w *Writer) Add(partition int, key, payload []byte) error {
	if w.buffer != nil && w.buffer.add(partition, key, payload) {
		return nil
	}
	s := w.sorter
	if len(key)+len(payload) >= max(memory.Large, s.sizes.Load().buffer) {
		s.takeShare()
		return s.packAlone(partition, key, payload)
	}
	if w.buffer != nil {
		s.takeShare()
		w.Flush()
	}
	select {
	case w.buffer = <-s.empty:
	case <-s.scope.Ctx.Done():
		return s.scope.Err()
	}
	w.buffer.reset(s.sizes.Load().buffer, s.scope.RunRows(w.written))
	if excess := w.buffer.addFirst(partition, key, payload); excess > 0 {
		s.working.Overdraw(excess)
	}
	return nil
}

// Flush hands over what has been added. A writer must end with it.
func (w *Writer) Flush() {
	if w.buffer != nil {
		w.written += w.buffer.count
		w.sorter.unsorted <- w.buffer // It has room for the whole ring.
		w.buffer = nil
	}
}

// Finish waits for the stages to end, and merges until the final merge can read all runs at once.
// Every writer must have flushed.
func (s *Sorter) Finish() error {
	close(s.unsorted)
	if err := waitAll(s.sorting); err != nil {
		return err
	}
	close(s.sorted)
	if err := waitAll(s.spilling); err != nil {
		return err
	}
	close(s.crowded)
	if err := s.merging.Wait(); err != nil {
		return err
	}
	for len(s.empty) > 0 {
		<-s.empty // The ring's memory now serves as read buffers.
	}
	if err := s.mergeExcess(true); err != nil {
		return err
	}
	s.keepOnlyReadBuffers()
	return nil
}

func waitAll(tasks []exec.Task) error {
	for _, task := range tasks {
		if err := task.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// each gives work the items that arrive on a channel, until it is closed or the scope stops.
func each[T any](s *exec.Scope, items <-chan T, work func(T) error) error {
	for {
		select {
		case item, open := <-items:
			if !open {
				return nil
			}
			if err := work(item); err != nil {
				return err
			}
		case <-s.Ctx.Done():
			return nil
		}
	}
}

func (s *Sorter) sortStage() error {
	return each(s.scope, s.unsorted, func(b *buffer) error {
		start := time.Now()
		b.sort(s.Config)
		s.record(func(stats *Stats) { stats.SortTime += time.Since(start) })
		if !s.cache.TryGrow(int64(b.used)) {
			s.sorted <- b
			return nil
		}
		return s.pack(b, true)
	})
}

func (s *Sorter) spillStage() error {
	return each(s.scope, s.sorted, func(b *buffer) error {
		err := s.pack(b, false)
		s.wakeMergeStage()
		return err
	})
}

func (s *Sorter) wakeMergeStage() {
	if s.scope.BackgroundMerge {
		select {
		case s.crowded <- struct{}{}:
		default: // It has been woken already.
		}
	}
}

func (s *Sorter) mergeStage() error {
	return each(s.scope, s.crowded, func(struct{}) error { return s.mergeExcess(false) })
}

// Merge returns a partition's records in order. It may be called once per partition, after Finish.
func (s *Sorter) Merge(partition int) *Merger {
	s.mu.Lock()
	merger := newMerger(s.Compare, partition, s.cached, s.onDisk)
	s.mu.Unlock()
	// A collation's comparisons take most of a merge's time.
	shares := min(s.Writers, len(merger.readers)/2)
	if s.Compare != nil && s.Partitions == 1 && shares > 1 && s.working.TryGrow(int64(shares)*FeedMinimum) {
		merger.divide(s.scope, shares)
	}
	merger.done = func() {
		if s.unread.Add(-1) == 0 {
			s.release()
		}
	}
	return merger
}

func (s *Sorter) release() {
	s.revoking.Lock()
	defer s.revoking.Unlock()
	s.mu.Lock()
	s.cached, s.onDisk = nil, nil
	s.mu.Unlock()
	s.working.Close()
	s.cache.Close()
}
