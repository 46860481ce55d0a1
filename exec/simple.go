package exec

import (
	"sync"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Values produces literal rows, in one stream.
type Values struct {
	Types []*value.Type
	Rows  [][]*algebra.Expr
}

func (op *Values) Open(s *Scope) ([]Stream, error) {
	return []Stream{func(emit Emit) error {
		out := value.NewBatch(op.Types)
		size := 0
		for i, row := range op.Rows {
			at := out.Extend()
			for column, e := range row {
				d, err := eval.Constant(s.Env, e)
				if err != nil {
					return err
				}
				out.Columns[column].Set(at, d)
				size += d.Size()
			}
			if out.Rows < value.BatchRows && size < value.MaxBatchBytes && i < len(op.Rows)-1 {
				continue
			}
			out.Trim()
			if err := emit(out); err != nil {
				return err
			}
			out.Rows, size = 0, 0
		}
		return nil
	}}, nil
}

// Filter keeps the rows where all Conditions hold.
type Filter struct {
	Input      Operator
	Columns    []*algebra.Column // the input's
	Conditions []*algebra.Expr
}

func (op *Filter) Open(s *Scope) ([]Stream, error) {
	return s.Transform(op.Input, func(emit Emit) (Emit, error) {
		conditions, err := eval.Compile(s.Env, op.Columns, op.Conditions...)
		return Selecting(algebra.Types(op.Columns), emit, func(b *value.Batch) ([]int32, error) {
			return conditions.Select(b, value.AllRows(b.Rows))
		}), err
	})
}

// Selecting returns a stage that emits the rows which pick chooses from each batch. They must be in ascending order.
func Selecting(types []*value.Type, emit Emit, pick func(*value.Batch) ([]int32, error)) Emit {
	out := value.NewBatch(types)
	return func(b *value.Batch) error {
		rows, err := pick(b)
		switch {
		case err != nil || len(rows) == 0:
			return err
		case len(rows) == b.Rows:
			return emit(b)
		}
		out.Gather(b, rows)
		return emit(out)
	}
}

// Project replaces its input's columns with Exprs.
type Project struct {
	Input   Operator
	Columns []*algebra.Column // the input's
	Exprs   []*algebra.Expr
}

func (op *Project) Open(s *Scope) ([]Stream, error) {
	return s.Transform(op.Input, func(emit Emit) (Emit, error) {
		program, err := eval.Compile(s.Env, op.Columns, op.Exprs...)
		return func(b *value.Batch) error { return program.Each(b, emit) }, err
	})
}

// Gather makes one stream of many, in no order. They take turns calling the consumer, so nothing is copied.
type Gather struct {
	Input Operator
}

func (op *Gather) Open(parent *Scope) ([]Stream, error) {
	s := parent.Child() // An error from the consumer stops the other streams, but not what lies outside.
	streams, err := s.Open(op.Input)
	return []Stream{gathered(s, streams)}, err
}

func gathered(s *Scope, streams []Stream) Stream {
	return func(emit Emit) error {
		var turn sync.Mutex
		var refusal error
		return s.Each(streams, func(stream Stream) error {
			return stream(func(b *value.Batch) error {
				turn.Lock()
				defer turn.Unlock()
				if refusal == nil {
					refusal = emit(b)
				}
				return refusal
			})
		})
	}
}
