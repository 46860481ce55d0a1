package exec

import (
	"bytes"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Each round is larger than the last, so the work done stays in proportion to the work needed. There are few rounds, since each
// may scan a table, and the last takes all the rows that are left.
const (
	roundGrowth = 8
	lastRound   = 4
)

// Rounds serves a consumer that wants few rows of a large join. It runs Body over the first rows of Driver, then over the next
// eight times as many, and so on until the consumer stops it. Body reads them as a spool, and both are one stream.
//
// If Driver is ordered, and Body orders its own rows alike, the output is in that order. Rows with equal values of Together
// then go in the same round.
type Rounds struct {
	Definition   *algebra.Definition
	Driver, Body Operator
	First        int // the rows in the first round
	Together     value.Key
}

func (op *Rounds) Open(s *Scope) ([]Stream, error) {
	driver, err := s.Open(op.Driver)
	r := &round{op: op, scope: s, buffer: NewBuffer(s), size: op.First, encoder: op.Together.Encoder()}
	return []Stream{func(emit Emit) error {
		r.emit = emit
		if err := driver[0](r.add); err != nil || r.rows == 0 {
			return err
		}
		return r.run()
	}}, err
}

type round struct {
	op      *Rounds
	scope   *Scope
	emit    Emit
	buffer  *Buffer
	encoder *value.KeyEncoder
	last    []byte // the key of the last row added

	number, rows, size int
}

func (r *round) add(b *value.Batch) error {
	for row, key := range r.encoder.Encode(b) {
		if r.rows >= r.size && r.number+1 < lastRound && (len(r.op.Together) == 0 || !bytes.Equal(key, r.last)) {
			if err := r.run(); err != nil {
				return err
			}
		}
		if err := r.buffer.Add(b, row, row+1); err != nil {
			return err
		}
		r.rows++
		r.last = append(r.last[:0], key...)
	}
	return nil
}

func (r *round) run() error {
	if _, err := r.buffer.Finish(); err != nil {
		return err
	}
	defer r.buffer.Reset()
	r.number++
	r.rows, r.size = 0, r.size*roundGrowth
	r.scope.Profile.Note(r.op, Facts{Count("Rounds", r.number)})
	spool := &Spool{Buffer: r.buffer, Ready: func() error { return nil }}
	return r.scope.Run(r.op.Body, func(s *Scope) { Share(s, r.op.Definition, spool) }, r.emit)
}
