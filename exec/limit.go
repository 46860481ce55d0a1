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

// Open implements Operator.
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
		part := value.NewBatch(op.Types)
		err = streams[0](func(b *value.Batch) error {
			from := min(skip, int64(b.Rows))
			count := min(wanted, int64(b.Rows)-from)
			skip, wanted = skip-from, wanted-count
			if count == 0 {
				return nil
			}
			if count < int64(b.Rows) {
				part.Gather(b, value.AllRows(b.Rows)[from:from+count])
				b = part
			}
			if err := emit(b); err != nil || wanted > 0 {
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
