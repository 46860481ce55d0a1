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

// keySet has the keys of a list's items.
type keySet struct {
	keys    map[string]bool
	hasNull bool
	encoder *value.KeyEncoder
	single  value.Batch
	key     []byte
}

func newKeySet(items *value.Vector) *keySet {
	s := &keySet{keys: make(map[string]bool, items.Len()), hasNull: slices.Contains(items.Nulls, true), encoder: value.Key{{}}.Encoder()}
	s.single.Columns = []*value.Vector{items}
	for row := range items.Len() {
		s.key = s.encoder.Append(s.key[:0], &s.single, row)
		s.keys[string(s.key)] = true
	}
	return s
}

// lookUp is the kernel of IN.
func (s *keySet) lookUp(args []*value.Vector, out *value.Vector, rows []int32) error {
	s.single.Columns = args
	for _, row := range rows {
		s.key = s.encoder.Append(s.key[:0], &s.single, int(row))
		found := s.keys[string(s.key)]
		out.Ints[row], out.Nulls[row] = value.Truth(found), s.hasNull && !found || args[0].Nulls[row] && len(s.keys) > 0
	}
	return nil
}

func (p *Program) inSet(subject *algebra.Expr, items []*algebra.Expr) (evaluator, error) {
	arg, err := p.compile(subject)
	list := value.NewVector(items[0].Type, len(items))
	for i, item := range items {
		list.Set(i, item.Value)
	}
	return computed(newKeySet(list).lookUp, true, value.Bool, []evaluator{arg}), err
}

// isSameForAllRows reports whether e has one value throughout a query, as ARRAY(SELECT …) may.
func isSameForAllRows(e *algebra.Expr) bool {
	return !e.Contains(func(e *algebra.Expr) bool {
		return e.Op == algebra.ColumnRef || e.Op == algebra.Subject || e.CallsVolatile()
	})
}

// anyOfSet is = ANY of such an array, which is hashed when the first row needs it.
func (p *Program) anyOfSet(e *algebra.Expr, subject evaluator) evaluator {
	var set *keySet
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		if set == nil && len(rows) > 0 {
			array, err := Constant(p.env, e.Args[1])
			if err != nil {
				return err
			}
			elements := elementsOf(e.Args[1].Type)
			if array.Null { // The answer is then NULL for every row, as it is for a list of one NULL.
				elements.Resize(1)
				elements.Nulls[0] = true
			} else {
				value.ReadElements(array.Bytes, elements)
			}
			set = newKeySet(elements)
		}
		if set == nil {
			return nil
		}
		return set.lookUp(args, out, rows)
	}, false, value.Bool, []evaluator{subject})
}
