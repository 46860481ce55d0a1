package exec

import (
	"sync"
	"sync/atomic"

	"pgsmj/internal/base/value"
)

// Append returns the rows of all its inputs, which all start at once. Its nth stream is their nth streams, one after another, so small
// inputs keep their order.
type Append struct {
	Inputs []Operator
}

func (op *Append) Open(s *Scope) ([]Stream, error) {
	var parts [][]Stream
	for _, input := range op.Inputs {
		streams, err := s.Open(input)
		if err != nil {
			return nil, err
		}
		for i, stream := range streams {
			if i == len(parts) {
				parts = append(parts, nil)
			}
			parts[i] = append(parts[i], stream)
		}
	}
	streams := make([]Stream, len(parts))
	for i, part := range parts {
		streams[i] = func(emit Emit) error {
			for _, stream := range part {
				if err := stream(emit); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return streams, nil
}

// AppendInLanes is Append for many inputs, or for those of several sources. Each lane runs the next input that has not been taken, from
// opening to closing, so only as many hold memory and connections as there are lanes. With one stream the inputs keep their order: a
// lane that is ahead holds its rows in a Buffer.
type AppendInLanes struct {
	Inputs         []Operator
	Types          []*value.Type
	Lanes, Streams int // Streams is at most Lanes
}

// mostRowsAhead is how far a lane runs ahead of its turn. More were not expected, and might never be read.
const mostRowsAhead = 64 * value.BatchRows

// lanes is a running AppendInLanes.
type lanes struct {
	*AppendInLanes
	next  atomic.Int64
	turns []chan struct{} // each is closed once the inputs before that one have emitted all their rows; nil if there is no order
}

func (op *AppendInLanes) Open(parent *Scope) ([]Stream, error) {
	l := &lanes{AppendInLanes: op}
	if op.Streams == 1 && op.Lanes > 1 {
		for range len(op.Inputs) + 1 {
			l.turns = append(l.turns, make(chan struct{}))
		}
		close(l.turns[0])
	}
	streams := make([]Stream, op.Streams)
	for i := range streams {
		s := parent.Child()
		own := make([]Stream, (op.Lanes+op.Streams-1-i)/op.Streams)
		for j := range own {
			own[j] = func(emit Emit) error { return l.run(s, emit) }
		}
		streams[i] = gathered(s, own)
	}
	return streams, nil
}

func (l *lanes) run(s *Scope, emit Emit) error {
	var ahead *Buffer
	if l.turns != nil {
		ahead = NewBuffer(s)
	}
	for {
		at := int(l.next.Add(1)) - 1
		if at >= len(l.Inputs) {
			return nil
		}
		if err := l.runInput(s, at, ahead, emit); err != nil {
			return err
		}
	}
}

func (l *lanes) runInput(s *Scope, at int, ahead *Buffer, emit Emit) error {
	input := &Gather{Input: l.Inputs[at]}
	if l.turns == nil {
		return s.Run(input, func(*Scope) {}, emit)
	}
	held := 0
	catchUp := sync.OnceValue(func() error {
		if err := Await(s.Ctx, l.turns[at]); err != nil || held == 0 {
			return err
		}
		defer ahead.Reset()
		if _, err := ahead.Finish(); err != nil {
			return err
		}
		return ahead.Replay(value.NewBatch(l.Types), emit)
	})
	err := s.Run(input, func(*Scope) {}, func(b *value.Batch) error {
		if held < mostRowsAhead && !isClosed(l.turns[at]) {
			held += b.Rows
			return ahead.Add(b, 0, b.Rows)
		}
		if err := catchUp(); err != nil {
			return err
		}
		return emit(b)
	})
	if err != nil {
		return err
	}
	if err := catchUp(); err != nil {
		return err
	}
	close(l.turns[at+1])
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
