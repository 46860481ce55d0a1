package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/algebra"
	"pgsmj/pgerr"
)

// aggregate turns a resolved call into an aggregate of s's query.
func (b *binder) aggregate(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	switch {
	case e.Func.OrderedSet:
		failAt(call.Location, pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", e.Func.Name)
	case len(e.Args) == 0 && !call.AggStar:
		failAt(call.Location, pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", e.Func.Name)
	}
	e = b.aggregateClauses(s, call, e)
	for _, arg := range e.Args {
		if nested := arg.Find(isAggregate); nested != nil {
			failAt(nested.Location, pgerr.GroupingError, "aggregate function calls cannot be nested")
		}
	}
	reads := algebra.ColumnSet{}.With(e.Args...)
	if len(reads) > 0 && !e.Contains(func(e *algebra.Expr) bool { return e.Op == algebra.ColumnRef && b.levels[e.Column] == s.level }) {
		unsupported(call.Location, "an aggregate of an outer query's columns")
	}
	if s.clause != "" {
		failAt(call.Location, pgerr.GroupingError, "aggregate functions are not allowed in %s", s.clause)
	}
	s.level.hasAggregates = true
	return e
}

// aggregateClauses returns a resolved call as an Aggregate, with its DISTINCT, ORDER BY and FILTER.
func (b *binder) aggregateClauses(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	e = e.WithArgs(slices.Clone(e.Args)...)
	e.Op, e.Aggregation = algebra.Aggregate, &algebra.Aggregation{Distinct: call.AggDistinct, Arguments: len(e.Args)}
	for i, arg := range e.Args {
		e.Args[i] = b.known(arg)
	}
	e = b.aggregateFilter(s, call, e)
	for _, node := range call.AggOrder {
		e = b.thenBy(e, b.expr(s, node.GetSortBy().Node), node.GetSortBy())
	}
	if !call.AggDistinct {
		return e
	}
	for _, term := range e.OrderValues() {
		if !slices.ContainsFunc(e.Arguments(), func(arg *algebra.Expr) bool { return arg.Equal(term) || isImplicitCastOf(arg, term) }) {
			failAt(start(term), pgerr.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
	}
	for _, arg := range e.Arguments() {
		b.requireOrder(arg, "an equality", start(arg))
	}
	return e
}

// isImplicitCastOf reports whether e is arg under a cast that the statement does not spell out.
func isImplicitCastOf(e, arg *algebra.Expr) bool {
	isCast := e.Op == algebra.Relabel || e.Op == algebra.Call && e.Func.Cast
	return isCast && e.Location == algebra.Nowhere && e.Args[0].Equal(arg)
}

func (b *binder) aggregateFilter(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	if call.AggFilter == nil {
		return e
	}
	return e.FilteredBy(b.boolean(b.expr(s.in("FILTER"), call.AggFilter), "FILTER"))
}

// thenBy adds a term to an aggregate's ORDER BY.
func (b *binder) thenBy(e, term *algebra.Expr, by *pg.SortBy) *algebra.Expr {
	term = b.known(term)
	b.requireOrder(term, "an ordering", start(term))
	descending, nullsFirst := direction(by)
	return e.ThenBy(term, algebra.Direction{Descending: descending, NullsFirst: nullsFirst})
}
