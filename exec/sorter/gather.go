package sorter

import (
	"bytes"
	"slices"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

const gatherBlock = 32 * memory.KB

// GatherMinimum is the memory that a Gather needs for each stream: one block being filled, one waiting and one being read.
const GatherMinimum = 3 * gatherBlock

// Gather merges streams that are each in the order of Key, whose bytes must compare, into one. Each stream runs and packs its
// rows on a goroutine of its own. They must not depend on one another, since any may be kept waiting.
type Gather struct {
	Input exec.Operator
	Types []*value.Type
	Key   value.Key
}

// feed is one stream's records.
type feed struct {
	blocks, spent chan []byte
	block, rest   []byte
	key, payload  []byte
}

func (op *Gather) Open(parent *exec.Scope) ([]exec.Stream, error) {
	s := parent.Child()
	streams, err := s.Open(op.Input)
	return []exec.Stream{func(emit exec.Emit) error {
		feeds := make([]*feed, len(streams))
		for i, stream := range streams {
			f := &feed{blocks: make(chan []byte, 1), spent: make(chan []byte, 3)}
			feeds[i] = f
			s.Go(func() error { return op.fill(s, f, stream) })
		}
		return op.merge(s, feeds, emit)
	}}, err
}

func (op *Gather) fill(s *exec.Scope, f *feed, stream exec.Stream) error {
	var block, payload []byte
	send := func() error {
		select {
		case f.blocks <- block:
		case <-s.Ctx.Done():
			return s.Err()
		}
		block = nil
		if len(f.spent) > 0 {
			block = <-f.spent
		}
		return nil
	}
	encoder := op.Key.Encoder()
	err := stream(func(b *value.Batch) error {
		for row, key := range encoder.Encode(b) {
			payload = value.AppendRow(payload[:0], b.Columns, row)
			block = spillstore.AppendRecord(block, key, payload)
			if len(block) >= gatherBlock {
				if err := send(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		err = send()
	}
	if err == nil {
		close(f.blocks)
	}
	return err
}

// next moves to the next record, and reports false at the end or once the scope has stopped.
func (f *feed) next(s *exec.Scope) bool {
	for ; len(f.rest) == 0; f.rest = f.block {
		if f.block != nil {
			f.spent <- f.block[:0]
		}
		more := false
		select {
		case f.block, more = <-f.blocks:
		case <-s.Ctx.Done():
		}
		if !more {
			return false
		}
	}
	key, payload, end := spillstore.RecordBounds(f.rest)
	f.key, f.payload, f.rest = f.rest[key:payload], f.rest[payload:end], f.rest[end:]
	return true
}

func (op *Gather) merge(s *exec.Scope, all []*feed, emit exec.Emit) error {
	var feeds []*feed
	for _, f := range all {
		if f.next(s) {
			feeds = append(feeds, f)
		}
	}
	out := value.NewUnpacker(op.Types)
	for len(feeds) > 0 {
		least := 0
		for i, f := range feeds[1:] {
			if bytes.Compare(f.key, feeds[least].key) < 0 {
				least = i + 1
			}
		}
		out.Add(feeds[least].payload)
		if !feeds[least].next(s) {
			feeds = slices.Delete(feeds, least, least+1)
		}
		if out.Full() || len(feeds) == 0 {
			if err := s.Err(); err != nil { // A stream that failed may have had earlier rows.
				return err
			}
			if err := emit(out.Trimmed()); err != nil {
				return err
			}
			out.Reset()
		}
	}
	return s.Err()
}
