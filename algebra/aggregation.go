package algebra

import (
	"slices"

	"pgsmj/value"
)

// Aggregation describes a call of an aggregate or a window function. The call's Args are the function's own, then a value
// for each term of Order, and then the condition if it is Filtered.
type Aggregation struct {
	Arguments int
	Order     []Direction
	Filtered  bool
	Distinct  bool
}

// Direction is the way that one term of an ORDER BY runs.
type Direction struct {
	Descending, NullsFirst bool
}

// Equal reports whether two descriptions, which may be nil, are the same.
func (a *Aggregation) Equal(other *Aggregation) bool {
	if a == nil || other == nil {
		return a == other
	}
	return a.Arguments == other.Arguments && a.Filtered == other.Filtered && a.Distinct == other.Distinct &&
		slices.Equal(a.Order, other.Order)
}

// NewAggregate returns a plain call of an aggregate. Its result has the collation of its first argument, if any.
func NewAggregate(f *Function, result *value.Type, args ...*Expr) *Expr {
	e := NewExpr(Aggregate, result, args...)
	e.Func, e.Aggregation = f, &Aggregation{Arguments: len(args)}
	if len(args) > 0 {
		if e.InputCollation = args[0].Collation; result.Collatable {
			e.Collation = e.InputCollation
		}
	}
	return e
}

// OrderedBy returns a plain aggregate call with an ORDER BY.
func (e *Expr) OrderedBy(keys []SortKey) *Expr {
	ordered, aggregation := e.WithArgs(slices.Clone(e.Args)...), *e.Aggregation
	for _, key := range keys {
		ordered.Args = append(ordered.Args, key.Column.Ref())
		aggregation.Order = append(aggregation.Order, Direction{key.Descending, key.NullsFirst})
	}
	ordered.Aggregation = &aggregation
	return ordered
}

// FilteredBy returns an aggregate call that sees only the rows that meet a condition, as well as any that it has.
func (e *Expr) FilteredBy(condition *Expr) *Expr {
	args, aggregation := slices.Clone(e.Args), *e.Aggregation
	if last := len(args) - 1; aggregation.Filtered {
		args[last] = NewPredicate(And, condition, args[last])
	} else {
		args, aggregation.Filtered = append(args, condition), true
	}
	filtered := e.WithArgs(args...)
	filtered.Aggregation = &aggregation
	return filtered
}
