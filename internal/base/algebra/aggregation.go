package algebra

import (
	"slices"
	"strings"

	"pgsmj/internal/base/value"
)

// Aggregation describes a call of an aggregate or a window function. The call's Args are the function's own, then a value
// for each term of Order, and then the condition if it is Filtered.
type Aggregation struct {
	Arguments int
	Order     []Direction
	Filtered  bool
	Distinct  bool
	// Frame is a window call's. Its offsets follow all the other Args.
	Frame Frame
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
		a.Frame == other.Frame && slices.Equal(a.Order, other.Order)
}

// Format writes a call of f, given its name and the text of its Args.
func (a *Aggregation) Format(f *Function, name string, args []string) string {
	own, terms := args[:a.Arguments], slices.Clone(args[a.Arguments:][:len(a.Order)])
	for i, direction := range a.Order {
		terms[i] += direction.Suffix()
	}
	list, order := strings.Join(own, ", "), "ORDER BY "+strings.Join(terms, ", ")
	switch {
	case list == "" && f.Kind == AggregateFunction:
		list = "*"
	case f.OrderedSet:
		list = strings.Join(own[:len(own)-len(terms)], ", ") + ") WITHIN GROUP (" + order
	case len(terms) > 0:
		list += " " + order
	}
	if a.Distinct {
		list = "DISTINCT " + list
	}
	if a.Filtered {
		list += ") FILTER (WHERE " + args[len(own)+len(terms)]
	}
	return name + "(" + list + ")"
}

// Suffix returns the words that follow a term of ORDER BY.
func (d Direction) Suffix() string {
	return map[Direction]string{{true, true}: " DESC", {true, false}: " DESC NULLS LAST", {false, true}: " NULLS FIRST"}[d]
}

// NewAggregate returns a plain call of an aggregate. Its result has the collation of its first argument, if any.
func NewAggregate(f *Function, result *value.Type, args ...*Expr) *Expr {
	e := NewExpr(Aggregate, result, args...)
	e.Func, e.Aggregation = f, &Aggregation{Arguments: len(args)}
	if len(args) > 0 {
		e.InputCollation = args[0].Collation
		if result.Collatable {
			e.Collation = e.InputCollation
		}
	}
	return e
}

// Arguments returns the function's own arguments, of an aggregate or window call.
func (e *Expr) Arguments() []*Expr { return slices.Clip(e.Args[:e.Aggregation.Arguments]) }

// DirectArguments returns those of an ordered-set aggregate's arguments that have one value for a whole group.
func (e *Expr) DirectArguments() []*Expr {
	if !e.Func.OrderedSet {
		return nil
	}
	return slices.Clip(e.Args[:e.Aggregation.Arguments-len(e.Aggregation.Order)])
}

// OrderValues returns what a call's ORDER BY sorts by.
func (e *Expr) OrderValues() []*Expr {
	return slices.Clip(e.Args[e.Aggregation.Arguments:][:len(e.Aggregation.Order)])
}

// Condition returns a call's FILTER, or nil.
func (e *Expr) Condition() *Expr {
	if !e.Aggregation.Filtered {
		return nil
	}
	return e.Args[e.Aggregation.Arguments+len(e.Aggregation.Order)]
}

// Calling returns a call of another aggregate over the same rows, in the same order.
func (e *Expr) Calling(f *Function, result *value.Type, args ...*Expr) *Expr {
	call, aggregation := e.WithArgs(slices.Concat(args, e.Args[e.Aggregation.Arguments:])...), *e.Aggregation
	aggregation.Arguments = len(args)
	call.Func, call.Type, call.Typmod, call.Aggregation, call.Variadic = f, result, value.NoTypmod, &aggregation, false
	call.Collation, call.Explicit = nil, false
	if result.Collatable {
		call.Collation = args[0].Collation
	}
	return call
}

// OrderedBy returns an aggregate call with more terms in its ORDER BY.
func (e *Expr) OrderedBy(keys []SortKey) *Expr {
	for _, key := range keys {
		e = e.ThenBy(key.Column.Ref(), key.Direction())
	}
	return e
}

// ThenBy returns an aggregate call with one more term in its ORDER BY.
func (e *Expr) ThenBy(term *Expr, direction Direction) *Expr {
	aggregation := *e.Aggregation
	ordered := e.WithArgs(slices.Insert(slices.Clone(e.Args), aggregation.Arguments+len(aggregation.Order), term)...)
	aggregation.Order = append(slices.Clip(aggregation.Order), direction)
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
