package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Subqueries that normalize could not make semi joins of are removed here, without ever running one per row.
//
// A subquery that reads nothing from outside is run once, into a spool. For one that does, the outer rows are spooled and
// numbered. The subquery is rewritten to compute its result for all of them at once, each tagged with its number (see
// domain.go), and that is joined back on the number. So
//
//	SELECT (SELECT max(pay) FROM emp WHERE dept = d.id) FROM dept d
//
// becomes
//
//	WITH d AS (SELECT row_number() OVER () AS n, * FROM dept)
//	SELECT top FROM d LEFT JOIN (SELECT n, max(pay) AS top FROM d JOIN emp ON dept = d.id GROUP BY n) USING (n)
//
// This is Neumann and Kemper's "Unnesting Arbitrary Queries", with row numbers, which work for every type and never confuse 1.0 with
// 1.00. Where it is safe and may pay, the rows that are numbered are the distinct ones; see correlation.go. One pass removes one level.

// hasSubqueries reports whether decorrelate has anything to do.
func hasSubqueries(n algebra.Node) bool {
	join, isJoin := n.(*algebra.Join)
	return isJoin && join.Lateral || algebra.UsesSubquery(n) || slices.ContainsFunc(n.Inputs(), hasSubqueries)
}

func (p *planner) decorrelate(n algebra.Node) algebra.Node {
	p.stopIfCanceled()
	join, isJoin := n.(*algebra.Join)
	if isJoin && join.Lateral {
		left, subquery := withInvocations(p.decorrelate(join.Left), sameForAllRows(join.Right))
		p.chargeColumns(left)
		outer := spool(left)
		right := outer.domain(algebra.OuterColumns(subquery), nil).push(subquery)
		return outer.join(join.Kind, right, join.Conditions...)
	}
	n = n.Map(p.decorrelate, algebra.Keep)
	if !algebra.UsesSubquery(n) {
		return n
	}
	x := &extraction{planner: p}
	n = x.fromNode(n.Map(algebra.Keep, x.spoolUncorrelated))
	for _, let := range x.lets {
		let.Input, n = n, let
	}
	return n
}

// extraction takes the subqueries out of one node's expressions.
type extraction struct {
	*planner
	input algebra.Node   // the node's, with a column added for each result so far
	lets  []*algebra.Let // to go around the node
}

// fromNode rewrites a node whose subqueries are all correlated, to read their results from columns.
func (x *extraction) fromNode(n algebra.Node) algebra.Node {
	if !algebra.UsesSubquery(n) {
		return n
	}
	switch n := n.(type) {
	case *algebra.Join:
		return fromJoin(*n)
	case *algebra.Values:
		return computedRows(algebra.OneRow(), n, algebra.Keep)
	case *algebra.Limit, *algebra.Scan:
		// No row is at hand for their expressions, so each is a query of its own.
		return n.Map(algebra.Keep, func(e *algebra.Expr) *algebra.Expr {
			once := assignment(e)
			return x.spooled(projected(algebra.OneRow(), once), once.Column)
		})
	case *algebra.Filter:
		// A subquery runs only for the rows that passed the conditions before it.
		x.input = n.Input
		for _, e := range n.Conditions {
			condition := x.extract(e, nil)
			x.input = filtered(x.input, condition)
		}
		return x.input
	}
	x.input = n.Inputs()[0]
	n = n.Map(algebra.Keep, func(e *algebra.Expr) *algebra.Expr { return x.extract(e, nil) })
	return withInput(n, x.input, algebra.Keep)
}

// fromJoin moves a join's conditions to a filter, where subqueries can be computed for the pairs.
func fromJoin(join algebra.Join) algebra.Node {
	if join.Kind != algebra.FullJoin {
		join = withoutNotIn(join)
		join.Right, join.Conditions, join.Lateral = filtered(sameForAllRows(join.Right), join.Conditions...), nil, true
		return &join
	}
	// The inner join finds the numbers of the rows that match, and both sides are then outer-joined with those.
	var whole, paired [2]*algebra.Replay
	var lets [2]*algebra.Let
	conditions := join.Conditions
	for side, input := range join.Inputs() {
		rows, columns := spool(input), input.Columns()
		whole[side], paired[side] = rows.replay(columns, columns), rows.replay(columns, algebra.Copies(columns))
		conditions = algebra.MapExprs(conditions, renaming(columns, paired[side].Output))
		lets[side] = &algebra.Let{Definition: rows.definition, Plan: input}
	}
	on := func(side int) []*algebra.Expr {
		return []*algebra.Expr{sameNumber(whole[side].Position, paired[side].Position)}
	}
	matches := filtered(&algebra.Join{Left: paired[0], Right: paired[1]}, conditions...)
	left := &algebra.Join{Kind: algebra.LeftJoin, Left: whole[0], Right: matches, Conditions: on(0)}
	lets[0].Input, lets[1].Input = lets[1], &algebra.Join{Kind: algebra.FullJoin, Left: left, Right: whole[1], Conditions: on(1)}
	return lets[0]
}

// withoutNotIn writes a NotInJoin as the anti join that it stands for, which may have any conditions.
func withoutNotIn(join algebra.Join) algebra.Join {
	if join.Kind == algebra.NotInJoin {
		join.Kind, join.Conditions = algebra.AntiJoin, algebra.MapExprs(join.Conditions, isNotFalse)
	}
	return join
}

// spoolUncorrelated replaces the subqueries of e that need only run once.
func (x *extraction) spoolUncorrelated(e *algebra.Expr) *algebra.Expr {
	return e.Replace(func(e *algebra.Expr) *algebra.Expr {
		switch {
		case e.Plan == nil:
			return nil
		case len(algebra.OuterColumns(e.Plan)) > 0:
			return e.WithArgs(algebra.MapExprs(e.Args, x.spoolUncorrelated)...)
		case e.Op == algebra.Scalar:
			return x.spooled(firstRowsOf(e.Plan, 2), e.Column)
		case e.Op == algebra.Exists:
			return x.hasRows(existence(e.Plan))
		}
		return x.membership(e)
	})
}

func firstRowsOf(n algebra.Node, count int64) algebra.Node {
	return &algebra.Limit{Input: n, Count: bigint(count), Offset: algebra.NewNull(value.Int8)}
}

// spooled returns an expression for a column of a plan's only row. The plan runs once.
func (x *extraction) spooled(plan algebra.Node, c *algebra.Column) *algebra.Expr {
	let := &algebra.Let{Definition: &algebra.Definition{Name: "InitPlan"}, Plan: plan, Value: c}
	x.lets = slices.Insert(x.lets, 0, let)
	e := c.Ref()
	e.Op, e.Column, e.Definition = algebra.Spooled, nil, let.Definition
	return e
}

func (x *extraction) hasRows(plan algebra.Node) *algebra.Expr {
	marker := assignment(algebra.NewBool(true))
	return algebra.NewPredicate(algebra.IsTrue, x.spooled(projected(firstRowsOf(plan, 1), marker), marker.Column))
}

// membership rewrites x IN (list) so that it takes a join on x, and not a test of every pair. It is true if x is in the
// list; otherwise NULL if x is NULL and the list has rows, or if the list has a NULL; otherwise false.
func (x *extraction) membership(e *algebra.Expr) *algebra.Expr {
	own, test := columnsOf(e.Plan), x.spoolUncorrelated(e.Args[0])
	if !isEquality(test) || own.Touches(test.Args[0]) || !own.Covers(test.Args[1]) || test.Args[0].IsVolatile() || test.HasSubquery() {
		return e.WithArgs(test)
	}
	item := assignment(test.Args[1])
	let := &algebra.Let{Definition: &algebra.Definition{Name: "SubPlan"}, Plan: projected(e.Plan, item)}
	x.lets = slices.Insert(x.lets, 0, let)
	listWhere := func(condition func(item *algebra.Expr) *algebra.Expr) algebra.Node {
		list := &algebra.Replay{Definition: let.Definition, From: []*algebra.Column{item.Column}, Output: []*algebra.Column{item.Column.Copy()}}
		return filtered(list, condition(list.Output[0].Ref()))
	}
	found := algebra.NewPredicate(algebra.Exists)
	found.Plan = listWhere(func(item *algebra.Expr) *algebra.Expr { return test.WithArgs(test.Args[0], item) })
	hasRows := x.hasRows(listWhere(func(*algebra.Expr) *algebra.Expr { return algebra.NewBool(true) }))
	unknown := algebra.NewPredicate(algebra.Or, isNull(test.Args[0]), x.hasRows(listWhere(isNull)))
	return algebra.NewPredicate(algebra.And, hasRows, orNull(found, unknown))
}

// orNull is true if found is, and else NULL if unknown is true, and else false.
func orNull(found, unknown *algebra.Expr) *algebra.Expr {
	return algebra.NewPredicate(algebra.Case, found, algebra.NewBool(true), unknown, algebra.NewNull(value.Bool), algebra.NewBool(false))
}

// extract returns e with its subqueries replaced by columns of x.input. guards are the conditions under which e is
// evaluated at all. A subquery runs only for the rows that meet them, so it raises no error for the others.
func (x *extraction) extract(e *algebra.Expr, guards []*algebra.Expr) *algebra.Expr {
	if !e.HasSubquery() {
		return e
	}
	if e.Op == algebra.With && e.Args[1].HasSubquery() && !e.Args[0].IsVolatile() {
		return x.extract(e.WithArgs(x.extract(e.Args[0], guards), e.Args[1]).Body(), guards)
	}
	if e.Aggregation != nil && e.Aggregation.Filtered {
		last := len(e.Args) - 1
		filter := x.extract(e.Args[last], guards)
		args := algebra.MapExprs(e.Args[:last], func(arg *algebra.Expr) *algebra.Expr { return x.extract(arg, withGuard(guards, filter)) })
		return e.WithArgs(append(args, filter)...)
	}
	if e.IsSubquery() {
		return x.result(e, guards)
	}
	args := make([]*algebra.Expr, len(e.Args))
	for i, arg := range e.Args {
		if e.Op == algebra.Case && i%2 == 1 {
			args[i] = x.extract(arg, withGuard(guards, args[i-1]))
			guards = withGuard(guards, isNotTrue(args[i-1]))
			continue
		}
		args[i] = x.extract(arg, guards)
		switch e.Op {
		case algebra.And:
			guards = withGuard(guards, isNotFalse(args[i]))
		case algebra.Or:
			guards = withGuard(guards, isNotTrue(args[i]))
		case algebra.Coalesce:
			guards = withGuard(guards, isNull(args[i]))
		}
	}
	return e.WithArgs(args...)
}

func isNotTrue(e *algebra.Expr) *algebra.Expr { return not(algebra.NewPredicate(algebra.IsTrue, e)) }

// withGuard adds a guard, unless it could not be evaluated a second time with the same result.
func withGuard(guards []*algebra.Expr, guard *algebra.Expr) []*algebra.Expr {
	if guard.IsVolatile() || guard.Contains(func(e *algebra.Expr) bool { return e.Op == algebra.Subject }) {
		return guards
	}
	return append(slices.Clip(guards), guard)
}

// result joins a subquery's result to x.input, and returns the expression for it.
func (x *extraction) result(e *algebra.Expr, guards []*algebra.Expr) *algebra.Expr {
	x.chargeColumns(x.input)
	plan, summary := sameForAllRows(e.Plan), new(algebra.Group)
	use := func(call *algebra.Expr) *algebra.Expr {
		summary.Aggregates = append(summary.Aggregates, assignment(call))
		return summary.Aggregates[len(summary.Aggregates)-1].Column.Ref()
	}
	some := func(call *algebra.Expr) *algebra.Expr {
		return algebra.NewPredicate(algebra.IsTrue, builtin.Call(">", use(call), bigint(0)))
	}
	var result *algebra.Expr
	switch e.Op {
	case algebra.Exists:
		plan, result = existence(plan), some(builtin.CountRows())
	case algebra.Scalar:
		rows := algebra.NewCall(algebra.CheckSingleRow, use(builtin.CountRows()))
		only := use(algebra.NewAggregate(builtin.Functions("any_value")[0], e.Type, e.Column.Ref()))
		result = algebra.NewExpr(algebra.Case, e.Type, isNull(rows), algebra.NewNull(e.Type), only)
		result.Typmod, result.Collation = e.Typmod, e.Collation
	default:
		test := assignment(x.subject(e, guards))
		plan = filtered(projected(plan, test), isNotFalse(test.Column.Ref()))
		result = orNull(some(builtin.CountRows().FilteredBy(test.Column.Ref())), some(builtin.CountRows()))
	}
	x.input, plan = withInvocations(x.input, plan)
	summarize := func(rows, plan algebra.Node, guards []*algebra.Expr) algebra.Node {
		outer := spool(rows)
		tagged := outer.domain(algebra.OuterColumns(plan), guards).push(plan)
		summary.Input, summary.Keys = tagged.node, []algebra.Assignment{assignment(tagged.number.Ref())}
		return outer.join(algebra.LeftJoin, dependent{node: summary, number: summary.Keys[0].Column})
	}
	if sharesResults(x.input, plan) {
		x.input = oncePerValue(x.input, plan, guards, func(values, plan algebra.Node) algebra.Node { return summarize(values, plan, nil) })
	} else {
		x.input = summarize(x.input, plan, guards)
	}
	return result
}

// subject returns an ANY's test, with what must be computed once per outer row moved to x.input.
func (x *extraction) subject(e *algebra.Expr, guards []*algebra.Expr) *algebra.Expr {
	own := columnsOf(e.Plan)
	return e.Args[0].Replace(func(part *algebra.Expr) *algebra.Expr {
		if own.Touches(part) || canInline(part) {
			return nil
		}
		once := assignment(x.extract(part, guards))
		x.input = projected(x.input, once)
		return once.Column.Ref()
	})
}
