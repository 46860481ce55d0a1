package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// isCorrelated reports whether e has a subquery whose result depends on the row. An ANY counts, since it too takes a join.
func isCorrelated(e *algebra.Expr) bool {
	return e.Contains(func(e *algebra.Expr) bool {
		return e.Op == algebra.Any || e.IsSubquery() && len(algebra.ReadBy(e)) > 0
	})
}

// unnest filters input by the conditions. Those that are [NOT] EXISTS or [NOT] IN become semi and anti joins, if they read
// the outer row only in their WHERE. Any other subquery is left for decorrelate, above everything that can spare it rows.
func (p *planner) unnest(input algebra.Node, conditions []*algebra.Expr) algebra.Node {
	correlated, plain := split(conditions, isCorrelated)
	input = filtered(input, plain...)
	var left []*algebra.Expr
	for _, condition := range correlated {
		e, kind := condition, algebra.SemiJoin
		if e.Op == algebra.Not {
			e, kind = e.Args[0], algebra.AntiJoin
		}
		if join := p.semiJoin(input, e, kind); join != nil {
			input = join
		} else {
			left = append(left, condition)
		}
	}
	return filtered(input, left...)
}

// semiJoin returns the join that tests an EXISTS or an ANY for each row of left, or nil if there is none.
func (p *planner) semiJoin(left algebra.Node, e *algebra.Expr, kind algebra.JoinKind) *algebra.Join {
	right := e.Plan
	switch {
	case e.Op == algebra.Exists:
		right = existence(right)
	case e.Op != algebra.Any || !canInline(e.Args[0]):
		return nil
	}
	outer := columnsOf(left)
	right, lifted := lift(p.normalize(right), false)
	right, conditions := hoist(right, outer)
	if outer.Feeds(right) {
		return nil
	}
	if e.Op == algebra.Any {
		test := substitution(lifted)(e.Args[0])
		switch {
		case kind == algebra.SemiJoin:
			conditions = append(conditions, conjuncts([]*algebra.Expr{test})...)
		case len(conditions) == 0 && isEquality(test) && !outer.Touches(test.Args[1]):
			kind, conditions = algebra.NotInJoin, []*algebra.Expr{test}
		default:
			conditions = append(conditions, algebra.MapExprs(test.Conjuncts(), isNotFalse)...)
		}
	}
	return &algebra.Join{Kind: kind, Left: left, Right: right, Conditions: conditions}
}

// isNotFalse is the condition under which a row of NOT IN's list rules an outer row out.
func isNotFalse(e *algebra.Expr) *algebra.Expr { return isNotTrue(not(e)) }

// existence drops from the top of a plan what cannot change whether it has rows.
func existence(n algebra.Node) algebra.Node {
	switch n := n.(type) {
	case *algebra.Project, *algebra.Sort, *algebra.Window:
		return existence(n.Inputs()[0])
	case *algebra.Group:
		if len(n.Keys) > 0 {
			return existence(n.Input)
		}
	case *algebra.Limit:
		if n.Offset.IsNullConst() && n.Count.Op == algebra.Const && (n.Count.Value.Null || n.Count.Value.Int > 0) {
			return existence(n.Input)
		}
	}
	return n
}

// hoist takes out of a subquery the conditions on outer columns that could as well be tested above it.
func hoist(n algebra.Node, outer algebra.ColumnSet) (algebra.Node, []*algebra.Expr) {
	if algebra.CallsVolatile(n) { // Outer rows that match the same row must not share its result.
		return n, nil
	}
	switch n := n.(type) {
	case *algebra.Filter:
		input, hoisted := hoist(n.Input, outer)
		correlated, own := split(n.Conditions, func(e *algebra.Expr) bool { return outer.Touches(e) && !isCorrelated(e) })
		return filtered(input, own...), slices.Concat(hoisted, correlated)
	case *algebra.Project:
		input, hoisted := hoist(n.Input, outer)
		return projected(input, n.Assignments...), hoisted
	case *algebra.Join:
		if n.Kind == algebra.FullJoin {
			break
		}
		join := *n
		var hoisted, more []*algebra.Expr
		join.Left, hoisted = hoist(n.Left, outer)
		if n.Kind == algebra.InnerJoin {
			join.Right, more = hoist(n.Right, outer)
		}
		return &join, slices.Concat(hoisted, more)
	}
	return n, nil
}

// withoutLateral returns an inner lateral join as ordinary nodes, where that is simple, and otherwise as it is.
func (p *planner) withoutLateral(join *algebra.Join) algebra.Node {
	if join.Kind != algebra.InnerJoin {
		return join
	}
	if grafted := graft(join.Right, join.Left); grafted != nil {
		return p.normalize(filtered(grafted, join.Conditions...))
	}
	outer := columnsOf(join.Left)
	right, lifted := lift(join.Right, false)
	right, hoisted := hoist(right, outer)
	if outer.Feeds(right) {
		return join
	}
	plain := filtered(&algebra.Join{Left: join.Left, Right: right}, hoisted...)
	return p.normalize(filtered(projected(plain, lifted...), join.Conditions...))
}

// graft returns a plan that has no FROM, such as a call of unnest, with input as its FROM; or nil for any other plan.
func graft(n, input algebra.Node) algebra.Node {
	switch n := n.(type) {
	case *algebra.Values:
		if len(n.Rows) == 1 && len(n.Output) == 0 {
			return input
		}
		return computedRows(input, n, algebra.Keep)
	case *algebra.Project, *algebra.Filter, *algebra.Expand:
		if grafted := graft(n.Inputs()[0], input); grafted != nil {
			return withInput(n, grafted, algebra.Keep)
		}
	}
	return nil
}
