package eval

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// hashedListMinimum is the length from which looking a key up beats comparing with each item.
const hashedListMinimum = 5

func (p *Program) in(e *algebra.Expr) (evaluator, error) {
	subject, items := e.Args[0], e.Args[1:]
	hashable := e.Func.Equality && subject.Type.Comparable(items[0].Type) && !subject.Type.Holds((*value.Type).IsRecord) &&
		(!subject.Type.Collatable || e.InputCollation != nil && !e.InputCollation.Nondeterministic) &&
		!slices.ContainsFunc(items, func(item *algebra.Expr) bool { return item.Op != algebra.Const })
	if hashable && len(items) >= hashedListMinimum {
		return p.inSet(subject, items)
	}
	tests, shared := make([]*algebra.Expr, len(items)), algebra.NewExpr(algebra.Subject, subject.Type)
	for i, item := range items {
		tests[i] = e.WithArgs(shared, item)
		tests[i].Op = algebra.Call
	}
	return p.with(algebra.NewPredicate(algebra.With, subject, algebra.NewPredicate(algebra.Or, tests...)))
}

func (p *Program) inSet(subject *algebra.Expr, items []*algebra.Expr) (evaluator, error) {
	arg, err := p.compile(subject)
	if err != nil {
		return nil, err
	}
	encoder := value.Key{{}}.Encoder()
	single := &value.Batch{Columns: []*value.Vector{value.NewVector(items[0].Type, 1)}}
	var key []byte
	set, hasNull := make(map[string]bool, len(items)), false
	for _, item := range items {
		single.Columns[0].Set(0, item.Value)
		key = encoder.Append(key[:0], single, 0)
		set[string(key)] = true
		hasNull = hasNull || item.Value.Null
	}
	lookUp := func(args []*value.Vector, out *value.Vector, rows []int32) error {
		single.Columns = args
		for _, row := range rows {
			key = encoder.Append(key[:0], single, int(row))
			found := set[string(key)]
			out.Ints[row], out.Nulls[row] = value.Truth(found), hasNull && !found
		}
		return nil
	}
	return computed(lookUp, true, value.Bool, []evaluator{arg}), nil
}
