package exec

import (
	"errors"

	"pgsmj/value"
)

// Limit skips Offset rows of its one input stream and passes the next Count. Then it stops the work beneath it.
type Limit struct {
	Input         Operator
	Types         []*value.Type
	Offset, Count int64
}

// Open implements Operator.
func (op *Limit) Open(parent *Scope) ([]Stream, error) {
	s := parent.Child()
	streams, err := s.Open(op.Input)
	return []Stream{func(emit Emit) error {
		defer s.Close()
		enough := errors.New("limit reached") // Each limit has its own, since they nest.
		skip, wanted := op.Offset, op.Count
		part := value.NewBatch(op.Types)
		err := streams[0](func(b *value.Batch) error {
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
