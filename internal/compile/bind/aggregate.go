package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

func isAggregate(e *algebra.Expr) bool { return e.Op == algebra.Aggregate }

// aggregate turns a resolved call into an aggregate of s's query, or of one around it.
func (b *binder) aggregate(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	switch {
	case e.Func.OrderedSet:
		failAt(call.Location, pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", e.Func.Name)
	case len(e.Args) == 0 && !call.AggStar:
		failAt(call.Location, pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", e.Func.Name)
	case slices.ContainsFunc(call.Args, func(arg *pg.Node) bool { return arg.GetNamedArgExpr() != nil }):
		failAt(call.Location, pgerr.FeatureNotSupported, "aggregates cannot use named arguments")
	}
	return b.place(s, b.aggregateClauses(s, call, e))
}

// place gives an aggregate to the innermost query whose columns it reads. If that is not s's, then to s it is one more
// outer column.
func (b *binder) place(s *scope, e *algebra.Expr) *algebra.Expr {
	direct := e.DirectArguments()
	aggregated := e.Args[len(direct):]
	if e.Func != groupingFunction {
		aggregated = slices.Concat(aggregated, b.withReads[b.callStart:])
	}
	owner := cmp.Or(b.innermost(s, aggregated), s)
	for _, arg := range e.Args {
		if nested := findAggregate(arg, owner.level); nested != nil {
			failAt(nested.Location, pgerr.GroupingError, "aggregate function calls cannot be nested")
		}
		arg.Walk(checkAggregated)
	}
	if inner := b.innermost(s, direct); inner != nil && inner.level.depth > owner.level.depth {
		failAt(start(direct[0]), pgerr.GroupingError,
			"outer-level aggregate cannot contain a lower-level variable in its direct arguments")
	}
	if owner.clause != "" {
		failMisplaced(e, owner.clause)
	}
	owner.level.hasAggregates = true
	if owner == s {
		return e
	}
	column := algebra.NewColumn(e.Func.Name, e)
	owner.level.hoisted[column] = e
	b.levels[column] = owner.level
	return located(column.Ref(), e.Location)
}

// checkAggregated fails for what cannot be part of an aggregate's argument.
func checkAggregated(e *algebra.Expr) {
	switch {
	case e.Op == algebra.WindowCall:
		failAt(e.Location, pgerr.GroupingError, "aggregate function calls cannot contain window function calls")
	case returnsSet(e):
		fail(pgerr.New(pgerr.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls").
			WithHint("You might be able to move the set-returning function into a LATERAL FROM item.").At(e.Location))
	}
}

func failMisplaced(aggregate *algebra.Expr, clause string) {
	if aggregate.Func == groupingFunction {
		failAt(aggregate.Location, pgerr.GroupingError, "grouping operations are not allowed in %s", clause)
	}
	failAt(aggregate.Location, pgerr.GroupingError, "aggregate functions are not allowed in %s", clause)
}

// innermost returns the nearest scope, from s outwards, whose columns or aggregates the expressions use, or nil.
func (b *binder) innermost(s *scope, exprs []*algebra.Expr) *scope {
	used := map[*level]bool{}
	for _, e := range exprs {
		e.ReplaceDeep(func(e *algebra.Expr, inSubquery bool) *algebra.Expr {
			if e.Op == algebra.ColumnRef {
				used[b.levels[e.Column]] = true
			} else if isAggregate(e) && !inSubquery {
				used[s.level] = true
			}
			return nil
		})
	}
	for s != nil && !used[s.level] {
		s = s.outer
	}
	return s
}

// findAggregate returns the first of a query's aggregates that is in e or in its subqueries, or nil.
func findAggregate(e *algebra.Expr, l *level) (found *algebra.Expr) {
	e.ReplaceDeep(func(e *algebra.Expr, inSubquery bool) *algebra.Expr {
		switch {
		case found != nil:
		case isAggregate(e) && !inSubquery:
			found = e
		case e.Op == algebra.ColumnRef:
			found = l.hoisted[e.Column]
		}
		return nil
	})
	return found
}

// aggregateClauses returns a resolved call as an Aggregate, with its DISTINCT, ORDER BY and FILTER.
func (b *binder) aggregateClauses(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	e = e.WithArgs(algebra.MapExprs(e.Args, b.known)...)
	e.Op, e.Aggregation = algebra.Aggregate, &algebra.Aggregation{Distinct: call.AggDistinct, Arguments: len(e.Args)}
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
	return e.ThenBy(term, direction(by))
}
