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
	hashable := isHashable(e, items[0].Type) && !slices.ContainsFunc(items, func(item *algebra.Expr) bool { return item.Op != algebra.Const })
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

// isHashable reports whether the equality of an IN or an ANY holds exactly where its subject and an item have the same key.
func isHashable(e *algebra.Expr, item *value.Type) bool {
	subject := e.Args[0].Type
	return e.Func.Equality && subject.Comparable(item) && !subject.Holds((*value.Type).IsRecord) &&
		(!subject.Collatable || e.InputCollation != nil && !e.InputCollation.Nondeterministic)
}

// search is the kernel of IN, given the keys of the list.
type search struct {
	set     *algebra.KeySet
	encoder *value.KeyEncoder
	single  value.Batch
	key     []byte
}

func newSearch(set *algebra.KeySet) *search {
	return &search{set: set, encoder: value.Key{{}}.Encoder()}
}

func (s *search) lookUp(args []*value.Vector, out *value.Vector, rows []int32) error {
	s.single.Columns = args
	for _, row := range rows {
		s.key = s.encoder.Append(s.key[:0], &s.single, int(row))
		found := s.set.Has(s.key)
		out.Ints[row], out.Nulls[row] = value.Truth(found), s.set.HasNull && !found || args[0].Nulls[row] && !s.set.IsEmpty
	}
	return nil
}

func (p *Program) inSet(subject *algebra.Expr, items []*algebra.Expr) (evaluator, error) {
	arg, err := p.compile(subject)
	t := items[0].Type
	list, one := value.NewList(t), value.NewVector(t, 1)
	for _, item := range items {
		one.Set(0, item.Value)
		list = value.AppendToList(list, one, 0)
	}
	return computed(newSearch(algebra.NewKeySet(t, list)).lookUp, true, value.Bool, []evaluator{arg}), err
}

// isSameForAllRows reports whether e has one value throughout a query, as ARRAY(SELECT …) may.
func isSameForAllRows(e *algebra.Expr) bool {
	return !e.Contains(func(e *algebra.Expr) bool {
		return e.Op == algebra.ColumnRef || e.Op == algebra.Subject || e.CallsVolatile()
	})
}

// anyOfSet is = ANY of such an array, which is hashed when the first row needs it.
func (p *Program) anyOfSet(e *algebra.Expr, subject evaluator) evaluator {
	var list *search
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		if len(rows) == 0 {
			return nil
		}
		if list == nil {
			set, err := p.keysOf(e.Args[1])
			if err != nil {
				return err
			}
			list = newSearch(set)
		}
		return list.lookUp(args, out, rows)
	}, false, value.Bool, []evaluator{subject})
}

func (p *Program) keysOf(e *algebra.Expr) (*algebra.KeySet, error) {
	if e.Keys != nil {
		return e.Keys(), nil
	}
	array, err := Constant(p.env, e)
	if err != nil {
		return nil, err
	}
	element := e.Type.Element.Underlying()
	if array.Null { // The answer is then NULL for every row, as it is for a list of one NULL.
		null := value.NewVector(element, 1)
		null.Nulls[0] = true
		array.Bytes = value.AppendToList(value.NewList(element), null, 0)
	}
	return algebra.NewKeySet(element, array.Bytes), nil
}
