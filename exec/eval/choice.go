package eval

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// choose is CASE.
func choose(e *algebra.Expr, args []evaluator) evaluator {
	out := &value.Vector{Type: e.Type}
	var chosen, open []int32
	fill := func(result evaluator, b *value.Batch, rows []int32) error {
		if len(rows) == 0 {
			return nil
		}
		v, err := result(b, rows)
		if err == nil {
			out.CopyRows(v, rows)
		}
		return err
	}
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		out.Resize(b.Rows)
		for arm := 0; arm+1 < len(args) && len(rows) > 0; arm += 2 {
			condition, err := args[arm](b, rows)
			if err != nil {
				return nil, err
			}
			chosen, open = chosen[:0], open[:0]
			for _, row := range rows {
				if isTrue(condition, row) {
					chosen = append(chosen, row)
				} else {
					open = append(open, row)
				}
			}
			if err := fill(args[arm+1], b, chosen); err != nil {
				return nil, err
			}
			rows = open
		}
		return out, fill(args[len(args)-1], b, rows)
	}
}

func coalesce(e *algebra.Expr, args []evaluator) evaluator {
	out := &value.Vector{Type: e.Type}
	var open []int32
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		out.Resize(b.Rows)
		for i := 0; i < len(args) && len(rows) > 0; i++ {
			v, err := args[i](b, rows)
			if err != nil {
				return nil, err
			}
			out.CopyRows(v, rows)
			open = open[:0]
			for _, row := range rows {
				if v.Nulls[row] {
					open = append(open, row)
				}
			}
			rows = open
		}
		return out, nil
	}
}

// extreme is GREATEST or LEAST.
func (p *Program) extreme(e *algebra.Expr, args []evaluator) (evaluator, error) {
	operator, err := p.function(e, value.Bool, e, e)
	out := &value.Vector{Type: e.Type}
	pair := []*value.Vector{nil, out}
	var better []int32
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		out.Resize(b.Rows)
		for _, row := range rows {
			out.Nulls[row] = true
		}
		for _, arg := range args {
			var err error
			pair[0], err = arg(b, rows)
			if err != nil {
				return nil, err
			}
			beats, err := operator.apply(pair, b.Rows, rows)
			if err != nil {
				return nil, err
			}
			better = better[:0]
			for _, row := range rows {
				if out.Nulls[row] || isTrue(beats, row) {
					better = append(better, row)
				}
			}
			out.CopyRows(pair[0], better)
		}
		return out, nil
	}, err
}
