package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// A group can be made in two steps, a partial one and a final one that combines its results. That pays where the input would
// otherwise be repeated or moved:
//
//	GROUP BY ROLLUP (a, b)       the rows are grouped by a and b once, and only those groups are paired with the three sets
//	GROUP BY a over UNION ALL    each branch is grouped by its own source
//	GROUP BY a over a table      each range of a large table is grouped over a connection of its own

// twoSteps is a group's aggregates, divided between the steps.
type twoSteps struct {
	partials, finals []algebra.Assignment
	results          []algebra.Assignment // the group's own columns, from the finals
}

// inTwoSteps returns nil unless all the aggregates can be divided.
func inTwoSteps(aggregates []algebra.Assignment) *twoSteps {
	steps := new(twoSteps)
	for _, a := range aggregates {
		if !hasPartialResults(a.Expr) {
			return nil
		}
		partial := assignment(a.Expr)
		steps.add(a, partial, partial.Column.Ref())
	}
	return steps
}

// add divides an aggregate. read is how the final step gets the partial's result.
func (s *twoSteps) add(a, partial algebra.Assignment, read *algebra.Expr) {
	final := assignment(combination(a.Expr, read))
	result := cast(final.Column.Ref(), a.Expr.Type)
	if a.Expr.Func.NativeName() == "count" {
		result = algebra.NewExpr(algebra.Coalesce, result.Type, result, bigint(0))
	}
	s.partials = append(s.partials, partial)
	s.finals = append(s.finals, final)
	s.results = append(s.results, algebra.Assignment{Column: a.Column, Expr: result})
}

// finestFirst computes grouping sets from the finest grouping. The binder has written them as a join with a list of the sets.
func finestFirst(n algebra.Node) algebra.Node {
	n = n.Map(finestFirst, algebra.Keep)
	group, is := n.(*algebra.Group)
	if !is || algebra.CallsVolatile(n) || slices.ContainsFunc(algebra.Exprs(n), (*algebra.Expr).HasSubquery) {
		return n
	}
	pairs, conditions := group.Input, []*algebra.Expr(nil)
	if filter, is := pairs.(*algebra.Filter); is {
		pairs, conditions = filter.Input, filter.Conditions
	}
	join, is := pairs.(*algebra.Join)
	if !is || !isWithList(join) || !all(conditions, canInline) {
		return n
	}
	own, split := columnsOf(join.Right), splitAggregates(group)
	var computed []algebra.Assignment
	if project, is := split.(*algebra.Project); is {
		split, computed = project.Input, project.Assignments
	}
	group = split.(*algebra.Group)
	steps := inTwoSteps(group.Aggregates)
	ignoresList := func(a algebra.Assignment) bool {
		return own.Covers(a.Expr) && (join.Kind == algebra.InnerJoin || a.Expr.Condition() != nil && rejects(a.Expr.Condition(), own))
	}
	tested := slices.Concat(conditions, algebra.Sources(group.Carried))
	kept := algebra.ReadBy(slices.Concat(tested, algebra.Sources(group.Keys))...).Filter(join.Right.Columns())
	// Any of some equal values may stand for a group, so only a key that passes one on may read such a column.
	tested = append(tested, without(algebra.Sources(group.Keys), isKeyOfSets)...)
	if steps == nil || !all(group.Aggregates, ignoresList) || len(kept) == 0 ||
		slices.ContainsFunc(algebra.ReadBy(tested...).Filter(kept), (*algebra.Column).EqualValuesMayDiffer) {
		return n
	}
	copies := algebra.Copies(kept)
	rename := renaming(kept, copies)
	finest := &algebra.Group{Input: join.Right, Keys: algebra.Renames(kept, copies), Aggregates: steps.partials}
	final := &algebra.Group{
		Input: filtered(&algebra.Join{Kind: join.Kind, Left: join.Left, Right: finest}, algebra.MapExprs(conditions, rename)...),
		Keys:  algebra.MapAssignments(group.Keys, rename), Carried: algebra.MapAssignments(group.Carried, rename), Aggregates: steps.finals,
	}
	return projected(projected(final, steps.results...), computed...)
}

// isKeyOfSets reports whether e is a column, or else is that column in some sets and NULL in the others.
func isKeyOfSets(e *algebra.Expr) bool {
	if e.Op == algebra.Case && len(e.Args) == 3 && e.Args[0].Op == algebra.ColumnRef && e.Args[2].IsNullConst() && e.Collation == e.Args[1].Collation {
		e = e.Args[1]
	}
	return e.Op == algebra.ColumnRef && e.Collation == e.Column.Collation
}

// isWithList reports whether a join repeats each row of its right input for each row of a list.
func isWithList(n *algebra.Join) bool {
	list, is := n.Left.(*algebra.Values)
	return is && len(list.Rows) > 1 && len(n.Conditions) == 0 && !n.Lateral && (n.Kind == algebra.InnerJoin || n.Kind == algebra.LeftJoin)
}

// inRanges returns a group of a large table with a partial group for each of its ranges, or nil. It also reports whether the source
// would gain by making those. If not, it had better send the rows.
func (p *planner) inRanges(group *algebra.Group) (_ algebra.Node, gains bool) {
	if p.shipsWhole || !p.Pushdown || p.Workers == 1 || group.Partial || len(group.Carried) > 0 || algebra.OnlyScan(group.Input) == nil ||
		!p.hasOneSource(group) || algebra.CallsVolatile(group) || !p.isWorthSplitting(group.Input) {
		return nil, false
	}
	isPlain := func(a algebra.Assignment) bool { return hasPartialResults(a.Expr) || a.Expr.Func.NativeName() == "avg" }
	if !all(group.Aggregates, isPlain) {
		return nil, false
	}
	split, computed := lift(splitAggregates(group), false)
	group, is := split.(*algebra.Group)
	if !is {
		return nil, false
	}
	steps := inTwoSteps(group.Aggregates)
	if steps == nil || !all(algebra.Targets(slices.Concat(group.Keys, steps.partials)), p.isComparedHere) {
		return nil, false
	}
	keys := algebra.Targets(group.Keys)
	copies := algebra.Copies(keys)
	partial := &algebra.Group{Input: group.Input, Aggregates: steps.partials, Partial: true}
	for i, key := range group.Keys {
		partial.Keys = append(partial.Keys, algebra.Assignment{Column: copies[i], Expr: key.Expr})
	}
	if slices.ContainsFunc(keys, (*algebra.Column).EqualValuesMayDiffer) || !p.canRun(partial, columnsOf(partial)) {
		return nil, false
	}
	final := &algebra.Group{Input: partial, Keys: algebra.Renames(copies, keys), Aggregates: steps.finals}
	return projected(projected(final, steps.results...), computed...), p.rows(partial) < manySourceGroups || p.shrinks(partial)
}

// isComparedHere reports whether a column's values can be grouped and ordered with no help from a source.
func (p *planner) isComparedHere(c *algebra.Column) bool {
	_, err := c.Type.OrderCollator(c.Collation, p.Env.DefaultCollation)
	return c.Type.Orderable() && err == nil
}

// combinesRanges reports whether a plan only filters and computes from a group whose ranges are to be combined here.
func (p *planner) combinesRanges(n algebra.Node) bool {
	switch n := n.(type) {
	case *algebra.Filter, *algebra.Project:
		return !algebra.UsesSubquery(n) && p.combinesRanges(n.Inputs()[0])
	case *algebra.Group:
		partial, is := n.Input.(*algebra.Group)
		divided, _ := p.inRanges(n)
		return is && partial.Partial || divided != nil
	}
	return false
}
