package sorter

import (
	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/spillstore"
)

const feedBlock = 32 * memory.KB

// FeedMinimum is the memory of one feed: a block being filled, one waiting and one being read.
const FeedMinimum = 3 * feedBlock

// feed carries records from a goroutine of their own to a merge.
type feed struct {
	scope          *exec.Scope
	blocks, spent  chan []byte
	filling, given []byte
}

// startFeed runs fill in the background, and returns a reader of the records that it adds. A failure stops the scope.
func startFeed(s *exec.Scope, fill func(*feed) error) *spillstore.Reader {
	f := &feed{scope: s, blocks: make(chan []byte, 1), spent: make(chan []byte, 3)}
	s.Go(func() error {
		if err := fill(f); err != nil {
			return err
		}
		err := f.send()
		if err == nil {
			close(f.blocks)
		}
		return err
	})
	return spillstore.NewReader(f.receive)
}

func (f *feed) add(key, payload []byte) error {
	if size := spillstore.MaxRecordOverhead + len(key) + len(payload); size >= memory.Large {
		f.filling = memory.Grow(f.filling, size)
	}
	f.filling = spillstore.AppendRecord(f.filling, key, payload)
	if len(f.filling) < feedBlock {
		return nil
	}
	return f.send()
}

func (f *feed) send() error {
	select {
	case f.blocks <- f.filling:
	case <-f.scope.Ctx.Done():
		return f.scope.Err()
	}
	f.filling = nil
	if len(f.spent) > 0 {
		f.filling = <-f.spent
	}
	return nil
}

func (f *feed) receive() ([]byte, error) {
	if f.given != nil {
		f.spent <- memory.Reuse(f.given)
	}
	select {
	case f.given = <-f.blocks:
		return f.given, nil
	case <-f.scope.Ctx.Done():
		return nil, f.scope.Err()
	}
}
