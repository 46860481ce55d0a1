// Package recursion runs WITH RECURSIVE in bounded memory.
//
// Each step's rows go to the consumer as they come, so a LIMIT ends an endless recursion, and to a buffer that spills,
// which is the next step's working table.
package recursion

import (
	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Recursion is the operator. Anchor and Step are one stream each, and Step is opened afresh for every step.
type Recursion struct {
	Anchor, Step exec.Operator
	Working      *algebra.Definition
	Types        []*value.Type
	// Distinct says that rows which Key finds equal to an earlier one are dropped.
	Distinct bool
	Key      value.Key
}

// Minimum returns the least memory that the operator works in.
func (op *Recursion) Minimum() int64 {
	if op.Distinct {
		return 2*exec.BufferMinimum(1) + historyMinimum()
	}
	return 2 * exec.BufferMinimum(1)
}

func (op *Recursion) Open(s *exec.Scope) ([]exec.Stream, error) {
	anchor, err := s.Open(op.Anchor)
	if err != nil {
		return nil, err
	}
	working, next := exec.NewBuffer(s), exec.NewBuffer(s)
	var seen *history
	if op.Distinct {
		seen = newHistory(s, op.Types, op.Key)
	}
	step := func(emit exec.Emit) error {
		spool := &exec.Spool{Buffer: working, Ready: s.Err}
		return s.Run(op.Step, func(scope *exec.Scope) { exec.Share(scope, op.Working, spool) }, emit)
	}
	return []exec.Stream{func(emit exec.Emit) error {
		for rows := anchor[0]; ; rows = step {
			if seen != nil {
				rows = seen.newRowsOf(rows)
			}
			count, err := next.Fill(func(keep exec.Emit) error {
				return rows(func(b *value.Batch) error {
					if err := keep(b); err != nil {
						return err
					}
					return emit(b)
				})
			})
			if err != nil || count == 0 {
				return err
			}
			working, next = next, working
			next.Reset()
		}
	}}, nil
}
