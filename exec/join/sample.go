package join

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// sample holds an input's rows, as one long batch, for as long as they are few enough to broadcast.
type sample struct {
	scope     *exec.Scope
	threshold int64
	full      chan struct{} // closed once a batch has been refused

	mu     sync.Mutex
	rows   *value.Batch
	arena  value.Arena
	meter  memory.Meter
	size   int64 // of the values
	held   int64 // with the vectors' slack, and the hash table to come
	frozen bool
}

func newSample(s *exec.Scope, columns []*algebra.Column, threshold int64) *sample {
	m := &sample{
		scope: s, threshold: threshold, full: make(chan struct{}), rows: value.NewBatch(algebra.Types(columns)),
		meter: memory.Meter{Account: s.Grant.Account(0)},
	}
	s.Defer(m.meter.Account.Close)
	return m
}

// add copies a batch, or reports that the input is not small.
func (m *sample) add(b *value.Batch) bool {
	size, held := int64(0), int64(b.Rows*hashedRowSize)
	for _, v := range b.Columns {
		data, slots := v.Size()
		size, held = size+data, held+data+2*slots
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.frozen {
		return false
	}
	large := m.size+size > m.threshold || m.rows.Rows+b.Rows > cmp.Or(m.scope.BroadcastRows, math.MaxInt)
	// The sample may take the shares of the join's two sorts, which a broadcast does not run.
	if large || m.held+held > 2*m.scope.Share || !m.meter.Fits(m.held+held) {
		m.frozen = true
		close(m.full)
		return false
	}
	m.size += size
	m.held += held
	m.rows.Rows += b.Rows
	for i, v := range m.rows.Columns {
		v.Append(b.Columns[i], &m.arena)
	}
	return true
}

// read copies streams into the sample, and returns nil if they all end before it is full. Otherwise each stream is paused
// within the batch that did not fit, and read returns streams that emit the sample and then resume them.
func (m *sample) read(streams []exec.Stream) ([]exec.Stream, error) {
	var running, replayed, replaying atomic.Int64
	running.Store(int64(len(streams)))
	replaying.Store(int64(len(streams)))
	ended, rest := make(chan struct{}), make([]exec.Stream, len(streams))
	for i, stream := range streams {
		resume, failure := make(chan exec.Emit, 1), error(nil)
		task := m.scope.Go(func() error {
			var emit exec.Emit
			failure = stream(func(b *value.Batch) error {
				if emit == nil && m.add(b) {
					return nil
				}
				if emit == nil {
					select {
					case emit = <-resume:
					case <-m.scope.Ctx.Done():
						return m.scope.Err()
					}
				}
				return emit(b)
			})
			if emit != nil {
				return nil // The error may be the consumer's own, which is not the scope's.
			}
			if failure == nil && running.Add(-1) == 0 {
				close(ended)
			}
			return failure
		})
		rest[i] = func(emit exec.Emit) error {
			if err := m.replay(&replayed, emit); err != nil {
				return err
			}
			if replaying.Add(-1) == 0 {
				m.release()
			}
			resume <- emit
			if err := task.Wait(); failure == nil {
				return err
			}
			return failure
		}
	}
	select {
	case <-ended:
		return nil, nil
	case <-m.full:
		return rest, nil
	case <-m.scope.Ctx.Done():
		return nil, m.scope.Err()
	}
}

// replay emits batches of the sample until others have taken the rest.
func (m *sample) replay(taken *atomic.Int64, emit exec.Emit) error {
	for {
		from := int(taken.Add(value.BatchRows)) - value.BatchRows
		if from >= m.rows.Rows {
			return nil
		}
		if err := m.scope.Cut(m.rows.Slice(from, min(from+value.BatchRows, m.rows.Rows)), emit); err != nil {
			return err
		}
	}
}

func (m *sample) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rows, m.arena = nil, value.Arena{}
	m.meter.Release()
}
