package join

import (
	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// Loop is the block nested loop, for joins with no equality to merge on. It holds the whole buffered input, which must
// be one stream, and reads it back once per streamed batch.
//
// The streamed input's partitions share the buffer. If buffered rows are kept there must be only one, since a row's
// fate would depend on them all.
type Loop struct {
	Spec
}

func (op *Loop) Open(s *exec.Scope) ([]exec.Stream, error) {
	streams, buffered, err := op.openInputs(s)
	if err != nil {
		return nil, err
	}
	buffer := exec.NewBuffer(s)
	report(s, op, buffer)
	var rows int64
	filled := s.Go(func() (err error) {
		rows, err = buffer.Fill(buffered[0])
		return err
	})
	for i, stream := range streams {
		inner := newBufferedRows(s, buffer, op.Buffered.Columns)
		streams[i] = func(emit exec.Emit) error {
			if err := filled.Wait(); err != nil || rows == 0 && op.Streamed.Keep != KeepUnmatched {
				return err
			}
			m, err := newMatcher(s, &op.Spec, emit)
			if err != nil {
				return err
			}
			inner.start(m, rows)
			return loop(m, stream, inner)
		}
	}
	return streams, nil
}

func loop(m *matcher, outer exec.Stream, inner *bufferedRows) error {
	err := outer(func(b *value.Batch) error {
		m.streamed.start(b)
		if err := inner.cross(m, whole(b)); err != nil {
			return err
		}
		m.finishStreamed(whole(b))
		return m.flush()
	})
	if err != nil {
		return err
	}
	m.streamed.batch = nil
	return inner.finish(m)
}
