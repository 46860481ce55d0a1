package exec

import (
	"slices"
	"sync"
	"time"

	"pgsmj/internal/base/value"
)

// Profile collects what EXPLAIN ANALYZE shows.
type Profile struct {
	start time.Time

	mu        sync.Mutex
	operators map[Operator]*Measurement
}

// Measurement is what one operator did. Operators overlap, so its times count from the start of the query.
type Measurement struct {
	Ran         bool
	Rows        int64
	First, Last time.Duration // when its first row came, and when it ended
	Notes       []Facts
}

// NewProfile starts the clock.
func NewProfile() *Profile {
	return &Profile{start: time.Now(), operators: map[Operator]*Measurement{}}
}

func (p *Profile) Of(op Operator) (copied Measurement) {
	p.update(op, func(m *Measurement) { copied = *m })
	return copied
}

// Note sets the extra lines that EXPLAIN ANALYZE shows under an operator. It does nothing on a nil profile.
func (p *Profile) Note(op Operator, lines ...Facts) {
	if p != nil {
		p.update(op, func(m *Measurement) { m.Notes = slices.Clone(lines) })
	}
}

func (p *Profile) update(op Operator, change func(*Measurement)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.operators[op] == nil {
		p.operators[op] = &Measurement{}
	}
	change(p.operators[op])
}

func (p *Profile) watch(op Operator, streams []Stream) {
	for i, stream := range streams {
		streams[i] = func(emit Emit) error {
			defer p.update(op, func(m *Measurement) {
				m.Ran, m.Last = true, time.Since(p.start)
				if m.Rows == 0 {
					m.First = m.Last
				}
			})
			return stream(func(b *value.Batch) error {
				p.update(op, func(m *Measurement) {
					if m.Rows == 0 {
						m.First = time.Since(p.start)
					}
					m.Rows += int64(b.Rows)
				})
				return emit(b)
			})
		}
	}
}
