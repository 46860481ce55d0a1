package join

import (
	"slices"
	"sync/atomic"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// NotIn adds NULL's rule to an anti join on one key. x NOT IN (list) is true when x has no match, and either the list
// is empty or neither x nor anything in the list is NULL.
//
// The facts about the list come from a Census beneath its sort. A sort has seen all its input before a join gets a row
// from it, so they are complete by the time the join outputs anything.
type NotIn struct {
	Join   exec.Operator
	Types  []*value.Type
	Key    int // the position of x in the join's output
	Census *Census
}

// Census passes its input through, and notes whether it has rows, and NULLs in one column.
type Census struct {
	Input  exec.Operator
	Column int
}

type tally struct {
	rows, nulls atomic.Bool
}

func (op *Census) Open(s *exec.Scope) ([]exec.Stream, error) {
	seen := exec.Shared[tally](s, op)
	return s.Transform(op.Input, func(emit exec.Emit) (exec.Emit, error) {
		return func(b *value.Batch) error {
			seen.rows.Store(true)
			if slices.Contains(b.Columns[op.Column].Nulls, true) {
				seen.nulls.Store(true)
			}
			return emit(b)
		}, nil
	})
}

func (op *NotIn) Open(s *exec.Scope) ([]exec.Stream, error) {
	list := exec.Share(s, op.Census, new(tally))
	return s.Transform(op.Join, func(emit exec.Emit) (exec.Emit, error) {
		var kept []int32
		return exec.Selecting(op.Types, emit, func(b *value.Batch) ([]int32, error) {
			empty, hasNull := !list.rows.Load(), list.nulls.Load()
			kept = kept[:0]
			for row, null := range b.Columns[op.Key].Nulls {
				if empty || !hasNull && !null {
					kept = append(kept, int32(row))
				}
			}
			return kept, nil
		}), nil
	})
}
