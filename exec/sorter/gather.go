package sorter

import (
	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Gather merges streams that are each in the order of Key, whose bytes must compare, into one. Each stream runs and packs its
// rows on a goroutine of its own. They must not depend on one another, since any may be kept waiting. It needs FeedMinimum
// for each.
type Gather struct {
	Input exec.Operator
	Types []*value.Type
	Key   value.Key
}

func (op *Gather) Open(parent *exec.Scope) ([]exec.Stream, error) {
	s := parent.Child()
	streams, err := s.Open(op.Input)
	return []exec.Stream{func(emit exec.Emit) error {
		m := new(Merger)
		for _, stream := range streams {
			m.readers = append(m.readers, startFeed(s, func(f *feed) error { return op.fill(f, stream) }))
		}
		return unpack(s, m, value.NewKeyedUnpacker(op.Types, nil), emit)
	}}, err
}

func (op *Gather) fill(f *feed, stream exec.Stream) error {
	var payload []byte
	encoder := op.Key.Encoder()
	return stream(func(b *value.Batch) error {
		for row, key := range encoder.Encode(b) {
			payload = value.AppendRow(payload[:0], b.Columns, row)
			if err := f.add(key, payload); err != nil {
				return err
			}
		}
		payload = memory.Reuse(payload)
		return nil
	})
}
