package sorter

import (
	"cmp"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// manyRecords are worth a second goroutine.
const manyRecords = 32 * value.BatchRows

// fill unpacks a merge's next batch, which is empty at the end.
func fill(s *exec.Scope, m *Merger, out *value.KeyedUnpacker) error {
	out.Reset()
	for !out.Full() && m.Next() {
		out.Add(m.Key, m.Payload)
	}
	return cmp.Or(m.Err(), s.Err())
}

// unpack emits a merge's records as rows.
func unpack(s *exec.Scope, m *Merger, out *value.KeyedUnpacker, emit exec.Emit) error {
	for {
		if err := fill(s, m, out); err != nil || out.Batch.Rows == 0 {
			return err
		}
		if err := emit(out.Trimmed()); err != nil {
			return err
		}
	}
}

// unpackAhead is unpack on two cores: one batch is merged while the other is emitted.
func unpackAhead(parent *exec.Scope, m *Merger, batches [2]*value.KeyedUnpacker, emit exec.Emit) error {
	s := parent.UnownedChild()
	defer s.Close()
	// With no room in the channel, a batch is received only once the one before has been emitted.
	filled := make(chan *value.KeyedUnpacker)
	s.Go(func() error {
		for turn := 0; ; turn = 1 - turn {
			if err := fill(s, m, batches[turn]); err != nil {
				return err
			}
			if batches[turn].Batch.Rows == 0 {
				close(filled)
				return nil
			}
			select {
			case filled <- batches[turn]:
			case <-s.Ctx.Done():
				return nil
			}
		}
	})
	err := each(s, filled, func(out *value.KeyedUnpacker) error { return emit(out.Trimmed()) })
	return cmp.Or(err, s.Err())
}
