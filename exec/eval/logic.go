package eval

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func isTrue(v *value.Vector, row int32) bool { return !v.Nulls[row] && v.Ints[row] != 0 }

// connective is OR if decisive is true, and AND if it is false. A row leaves as soon as an argument decides it.
func connective(args []evaluator, decisive bool) evaluator {
	out, decided := &value.Vector{Type: value.Bool}, value.Truth(decisive)
	var open []int32
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		out.Resize(b.Rows)
		for _, row := range rows {
			out.Ints[row], out.Nulls[row] = 1-decided, false
		}
		for _, arg := range args {
			if len(rows) == 0 {
				break
			}
			v, err := arg(b, rows)
			if err != nil {
				return nil, err
			}
			open = open[:0]
			for _, row := range rows {
				if !v.Nulls[row] && v.Ints[row] == decided {
					out.Ints[row], out.Nulls[row] = decided, false
					continue
				}
				out.Nulls[row] = out.Nulls[row] || v.Nulls[row]
				open = append(open, row)
			}
			rows = open
		}
		return out, nil
	}
}

// test is NOT, IS NULL or IS TRUE.
func test(e *algebra.Expr, arg evaluator) evaluator {
	out := &value.Vector{Type: value.Bool}
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		v, err := arg(b, rows)
		if err != nil {
			return nil, err
		}
		out.Resize(b.Rows)
		for _, row := range rows {
			switch e.Op {
			case algebra.Not:
				out.Ints[row], out.Nulls[row] = 1-v.Ints[row], v.Nulls[row]
			case algebra.IsNull:
				out.Ints[row] = value.Truth(v.Nulls[row])
			default:
				out.Ints[row] = value.Truth(isTrue(v, row))
			}
		}
		return out, nil
	}
}

// comparison evaluates both arguments and their operator, then lets finish make the result.
func (p *Program) comparison(
	e *algebra.Expr, args []evaluator, finish func(left, right, holds *value.Vector, rows []int32) *value.Vector,
) (evaluator, error) {
	operator, err := p.function(e, value.Bool, e.Args...)
	sides := make([]*value.Vector, 2)
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		if err := evaluateAll(args, sides, b, rows); err != nil {
			return nil, err
		}
		holds, err := operator.apply(sides, b.Rows, rows)
		if err != nil {
			return nil, err
		}
		return finish(sides[0], sides[1], holds, rows), nil
	}, err
}

func (p *Program) same(e *algebra.Expr, args []evaluator) (evaluator, error) {
	return p.comparison(e, args, func(left, right, equal *value.Vector, rows []int32) *value.Vector {
		for _, row := range rows {
			if equal.Nulls[row] {
				equal.Ints[row], equal.Nulls[row] = value.Truth(left.Nulls[row] && right.Nulls[row]), false
			}
		}
		return equal
	})
}

func (p *Program) nullIf(e *algebra.Expr, args []evaluator) (evaluator, error) {
	out := &value.Vector{Type: e.Type}
	return p.comparison(e, args, func(left, _, equal *value.Vector, rows []int32) *value.Vector {
		out.Resize(left.Len())
		out.CopyRows(left, rows)
		for _, row := range rows {
			out.Nulls[row] = out.Nulls[row] || isTrue(equal, row)
		}
		return out
	})
}
