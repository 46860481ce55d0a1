package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// pushDown returns n filtered by the conditions, with each of those and of n's own as near to the tables as it may go.
func (p *planner) pushDown(n algebra.Node, conditions []*algebra.Expr) algebra.Node {
	p.stopIfCanceled()
	if slices.ContainsFunc(conditions, isNever) {
		return &algebra.Values{Output: n.Columns()}
	}
	pinned, movable := split(conditions, isPinned)
	// through moves the conditions that pass a test below a node with one input, rewritten for that input. The others stay above.
	through := func(passes func(*algebra.Expr) bool, rewrite func(*algebra.Expr) *algebra.Expr) algebra.Node {
		below, above := split(movable, passes)
		input := p.pushDown(n.Inputs()[0], algebra.MapExprs(below, rewrite))
		return filtered(withInput(n, input, algebra.Keep), append(above, pinned...)...)
	}
	switch n := n.(type) {
	case *algebra.Filter:
		return p.pushDown(n.Input, slices.Concat(conjuncts(n.Conditions), conditions))
	case *algebra.Project:
		movable = algebra.MapExprs(movable, substitution(matching(n.Assignments, isInlined)))
		return through(avoiding(algebra.Targets(n.Assignments)), algebra.Keep)
	case *algebra.Expand:
		return through(avoiding(append(algebra.Targets(n.Calls), n.Ordinality)), algebra.Keep)
	case *algebra.Let:
		return &algebra.Let{Definition: n.Definition, Plan: p.pushDown(n.Plan, nil), Input: p.pushDown(n.Input, conditions), Value: n.Value}
	case *algebra.Append:
		above, below := split(movable, (*algebra.Expr).HasSubquery)
		return filtered(p.pushIntoBranches(n, below), append(above, pinned...)...)
	case *algebra.Scan:
		if n.Table.Unreadable != nil && len(n.Output) > 0 && slices.ContainsFunc(conditions, func(e *algebra.Expr) bool { return rulesOutStandIn(n, e) }) {
			return &algebra.Values{Output: n.Output}
		}
	case *algebra.Sort:
		return filtered(&algebra.Sort{Input: p.pushDown(n.Input, movable), Keys: n.Keys}, pinned...)
	case *algebra.Join:
		return filtered(p.pushIntoJoin(*n, movable), pinned...)
	case *algebra.Limit:
		if n.Fence {
			return through(func(e *algebra.Expr) bool { return !e.DistinguishesEqualValues() }, algebra.Keep)
		}
	case *algebra.Window:
		keys := algebra.SetOf(n.Partition...)
		return through(func(e *algebra.Expr) bool { return goesBeforeGrouping(e, keys) }, algebra.Keep)
	case *algebra.Group:
		described := slices.Concat(n.Keys, n.Carried)
		keys, inline := algebra.SetOf(algebra.Targets(described)...), substitution(described)
		return through(func(e *algebra.Expr) bool {
			return len(n.Keys) > 0 && goesBeforeGrouping(e, keys) && canInline(inline(e))
		}, inline)
	}
	return filtered(n.Map(func(input algebra.Node) algebra.Node { return p.pushDown(input, nil) }, algebra.Keep), conditions...)
}

// avoiding returns a test of whether an expression reads none of some columns.
func avoiding(columns []*algebra.Column) func(*algebra.Expr) bool {
	set := algebra.SetOf(columns...)
	return func(e *algebra.Expr) bool { return !set.Touches(e) }
}

// mapBranches returns a union with f of each branch as that branch's input.
func mapBranches(n *algebra.Append, f func(algebra.Branch) algebra.Node) algebra.Node {
	return &algebra.Append{Output: n.Output, Branches: algebra.Map(n.Branches, func(branch algebra.Branch) algebra.Branch {
		return algebra.Branch{Input: f(branch), Columns: branch.Columns}
	})}
}

// goesBeforeGrouping reports whether a condition is tested before the rows are grouped or partitioned by some keys.
//
// One that reads only the keys drops whole groups, unless it distinguishes equal values, as scale(x) = 2 does. PostgreSQL tests
// that one first too, and the answer shows it, so pgsmj does the same. The exceptions are text under a nondeterministic collation,
// and the nodes that the binder has fenced.
func goesBeforeGrouping(e *algebra.Expr, keys algebra.ColumnSet) bool {
	return keys.Covers(e) && !e.DistinguishesEqualValuesIn(func(c *algebra.Column) bool { return c.Collation != nil && c.Collation.Nondeterministic })
}

// isPinned reports whether a condition must stay where it is: a volatile one is tested once for each row of the node that it
// was written over, and a subquery is best run for the fewest rows.
func isPinned(e *algebra.Expr) bool { return e.IsVolatile() || isCorrelated(e) }

func isNever(e *algebra.Expr) bool { return e.IsBool(false) || e.IsNullConst() }

func (p *planner) pushIntoJoin(join algebra.Join, above []*algebra.Expr) algebra.Node {
	if join.Lateral {
		toLeft, above := split(above, columnsOf(join.Left).Covers)
		join.Left = p.pushDown(join.Left, toLeft)
		return filtered(&join, above...)
	}
	dropPadding(&join, above)
	sides := sidesOf(&join)
	const left, right = 0, 1
	within := func(side int) func(*algebra.Expr) bool {
		return func(e *algebra.Expr) bool { return sides.covers(side, e) && !e.IsVolatile() }
	}
	var toLeft, toRight []*algebra.Expr
	on := join.Conditions
	if join.Kind != algebra.NotInJoin {
		on = conjuncts(on)
	}
	switch join.Kind {
	case algebra.InnerJoin, algebra.SemiJoin:
		on, above = slices.Concat(on, above), nil
		toLeft, on = split(on, within(left))
		toRight, on = split(on, within(right))
	case algebra.LeftJoin, algebra.AntiJoin:
		toLeft, above = split(above, within(left))
		toRight, on = split(on, within(right))
	case algebra.NotInJoin:
		toLeft, above = above, nil
	}
	join.Left, join.Right, join.Conditions = p.pushDown(join.Left, toLeft), p.pushDown(join.Right, toRight), on
	if isEmpty(join.Left) && join.Kind != algebra.FullJoin ||
		isEmpty(join.Right) && (join.Kind == algebra.InnerJoin || join.Kind == algebra.SemiJoin) {
		return &algebra.Values{Output: join.Columns()}
	}
	return filtered(&join, above...)
}

// dropPadding weakens an outer join whose padded rows a condition above it would discard anyway.
func dropPadding(join *algebra.Join, above []*algebra.Expr) {
	if len(above) == 0 {
		return
	}
	needs := func(side algebra.Node) bool {
		columns := columnsOf(side)
		return slices.ContainsFunc(above, func(e *algebra.Expr) bool { return rejects(e, columns) })
	}
	if join.Kind == algebra.FullJoin && needs(join.Right) {
		join.Kind, join.Left, join.Right = algebra.LeftJoin, join.Right, join.Left
	} else if join.Kind == algebra.FullJoin && needs(join.Left) {
		join.Kind = algebra.LeftJoin
	}
	if join.Kind == algebra.LeftJoin && needs(join.Right) {
		join.Kind = algebra.InnerJoin
	}
}

func isEmpty(n algebra.Node) bool {
	values, is := n.(*algebra.Values)
	return is && len(values.Rows) == 0
}
