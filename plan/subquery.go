package plan

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/pgerr"
)

func isSubquery(e *algebra.Expr) bool  { return e.Plan != nil }
func hasSubquery(e *algebra.Expr) bool { return e.Contains(isSubquery) }

// unnest filters input by the conditions, turning those that are [NOT] EXISTS or [NOT] IN into semi and anti joins.
func (p *planner) unnest(input algebra.Node, conditions []*algebra.Expr) algebra.Node {
	subqueries, plain := split(conditions, func(e *algebra.Expr) bool {
		return isSubquery(e) || e.Op == algebra.Not && isSubquery(e.Args[0])
	})
	input = filtered(input, plain)
	for _, e := range subqueries {
		if e.Op == algebra.Not {
			input = p.joinSubquery(input, e.Args[0], algebra.AntiJoin)
		} else {
			input = p.joinSubquery(input, e, algebra.SemiJoin)
		}
	}
	return input
}

func (p *planner) joinSubquery(left algebra.Node, e *algebra.Expr, kind algebra.JoinKind) algebra.Node {
	right := e.Plan
	if e.Op == algebra.Exists {
		right = existence(right)
	}
	right, lifted := lift(p.normalize(right), false)
	outer := columnsOf(left)
	right, conditions := hoist(right, outer)
	if len(outer.Filter(algebra.OuterColumns(right).List())) > 0 {
		check(pgerr.Unsupported("a subquery that refers to the outer query anywhere but in its WHERE").At(e.Location))
	}
	if e.Op == algebra.Any {
		tests := conjuncts([]*algebra.Expr{substitution(lifted)(e.Args[0])})
		switch {
		case kind == algebra.SemiJoin:
		case len(conditions) == 0 && len(tests) == 1 && isEquality(tests[0]):
			kind = algebra.NotInJoin
		default:
			tests = algebra.MapExprs(tests, isNotFalse)
		}
		conditions = append(conditions, tests...)
	}
	return &algebra.Join{Kind: kind, Left: left, Right: right, Conditions: conditions}
}

// isNotFalse is the condition under which a row of NOT IN's list rules an outer row out.
func isNotFalse(e *algebra.Expr) *algebra.Expr {
	return not(algebra.NewPredicate(algebra.IsTrue, not(e)))
}

// existence drops from the top of a plan what cannot change whether it has rows.
func existence(n algebra.Node) algebra.Node {
	switch n := n.(type) {
	case *algebra.Project, *algebra.Sort:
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
	switch n := n.(type) {
	case *algebra.Filter:
		input, hoisted := hoist(n.Input, outer)
		correlated, own := split(n.Conditions, outer.Touches)
		return filtered(input, own), slices.Concat(hoisted, correlated)
	case *algebra.Project:
		input, hoisted := hoist(n.Input, outer)
		return projected(input, n.Assignments), hoisted
	case *algebra.Join:
		if n.Kind == algebra.FullJoin {
			break
		}
		join := *n
		var hoisted, more []*algebra.Expr
		if join.Left, hoisted = hoist(n.Left, outer); n.Kind == algebra.InnerJoin {
			join.Right, more = hoist(n.Right, outer)
		}
		return &join, slices.Concat(hoisted, more)
	}
	return n, nil
}
