package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// pushDown returns n filtered by the conditions, with each of those and of n's own as near to the tables as it may go.
func pushDown(n algebra.Node, conditions []*algebra.Expr) algebra.Node {
	if slices.ContainsFunc(conditions, isNever) {
		return &algebra.Values{Output: n.Columns()}
	}
	pinned, movable := split(conditions, isPinned)
	// through moves the conditions that pass a test below a node with one input, rewritten for that input. The others stay above.
	through := func(passes func(*algebra.Expr) bool, rewrite func(*algebra.Expr) *algebra.Expr) algebra.Node {
		below, above := split(movable, passes)
		input := pushDown(n.Inputs()[0], algebra.MapExprs(below, rewrite))
		return filtered(withInput(n, input, algebra.Keep), append(above, pinned...)...)
	}
	switch n := n.(type) {
	case *algebra.Filter:
		return pushDown(n.Input, slices.Concat(conjuncts(n.Conditions), conditions))
	case *algebra.Project:
		plain := matching(n.Assignments, func(a algebra.Assignment) bool { return canInline(a.Expr) })
		movable = algebra.MapExprs(movable, substitution(plain))
		return through(columnsOf(n.Input).Covers, algebra.Keep)
	case *algebra.Expand:
		return through(columnsOf(n.Input).Covers, algebra.Keep)
	case *algebra.Let:
		return &algebra.Let{Definition: n.Definition, Plan: pushDown(n.Plan, nil), Input: pushDown(n.Input, conditions), Value: n.Value}
	case *algebra.Append:
		above, below := split(movable, (*algebra.Expr).HasSubquery)
		union := mapBranches(n, func(branch algebra.Branch) algebra.Node {
			return pushDown(branch.Input, algebra.MapExprs(below, renaming(n.Output, branch.Columns)))
		})
		return filtered(union, append(above, pinned...)...)
	case *algebra.Sort:
		return filtered(&algebra.Sort{Input: pushDown(n.Input, movable), Keys: n.Keys}, pinned...)
	case *algebra.Join:
		return filtered(pushIntoJoin(*n, movable), pinned...)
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
	return filtered(n.Map(func(input algebra.Node) algebra.Node { return pushDown(input, nil) }, algebra.Keep), conditions...)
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

func pushIntoJoin(join algebra.Join, above []*algebra.Expr) algebra.Node {
	if join.Lateral {
		toLeft, above := split(above, columnsOf(join.Left).Covers)
		join.Left = pushDown(join.Left, toLeft)
		return filtered(&join, above...)
	}
	dropPadding(&join, above)
	left, right := columnsOf(join.Left), columnsOf(join.Right)
	within := func(side algebra.ColumnSet) func(*algebra.Expr) bool {
		return func(e *algebra.Expr) bool { return side.Covers(e) && !e.IsVolatile() }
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
	join.Left, join.Right, join.Conditions = pushDown(join.Left, toLeft), pushDown(join.Right, toRight), on
	if isEmpty(join.Left) && join.Kind != algebra.FullJoin ||
		isEmpty(join.Right) && (join.Kind == algebra.InnerJoin || join.Kind == algebra.SemiJoin) {
		return &algebra.Values{Output: join.Columns()}
	}
	return filtered(&join, above...)
}

// dropPadding weakens an outer join whose padded rows a condition above it would discard anyway.
func dropPadding(join *algebra.Join, above []*algebra.Expr) {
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
