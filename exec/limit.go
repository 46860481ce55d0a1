package exec

import (
	"errors"
	"math"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Limit skips Offset rows of its one input stream and passes the next Count. Then it stops the work beneath it.
type Limit struct {
	Input         Operator
	Types         []*value.Type
	Offset, Count *algebra.Expr
}

func (op *Limit) Open(parent *Scope) ([]Stream, error) {
	s := parent.Child()
	streams, err := s.Open(op.Input)
	return []Stream{func(emit Emit) error {
		defer s.Close()
		enough := errors.New("limit reached") // Each limit has its own, since they nest.
		skip, err := op.rows(s, op.Offset, 0)
		if err != nil {
			return err
		}
		wanted, err := op.rows(s, op.Count, math.MaxInt64)
		if err != nil || wanted == 0 {
			return err
		}
		slice := Selecting(op.Types, emit, func(b *value.Batch) ([]int32, error) {
			from := min(skip, int64(b.Rows))
			count := min(wanted, int64(b.Rows)-from)
			skip, wanted = skip-from, wanted-count
			return value.AllRows(b.Rows)[from : from+count], nil
		})
		err = streams[0](func(b *value.Batch) error {
			if err := slice(b); err != nil || wanted > 0 {
				return err
			}
			return enough
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	}}, err
}

func (*Limit) rows(s *Scope, count *algebra.Expr, ifNull int64) (int64, error) {
	d, err := eval.Constant(s.Env, count)
	if d.Null {
		return ifNull, err
	}
	return d.Int, err
}
