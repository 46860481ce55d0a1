package plan

import (
	"cmp"
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

const (
	// minShrink is how many rows must become one for a source to aggregate them first. It takes longer over a row than to send it.
	minShrink = 8
	// It takes longer still once its groups outgrow its memory, and their number is then mostly underestimated.
	manySourceGroups = 250_000
	minShrinkOfMany  = 20
)

// preaggregate has a source aggregate one input of a join, by the columns that the rest of the query needs of it:
//
//	SELECT c.region, sum(e.amount) FROM c JOIN e ON e.customer = c.id GROUP BY 1
//
// reads SELECT customer, sum(amount) FROM e GROUP BY 1, and adds up those sums.
func (p *planner) preaggregate(n algebra.Node) algebra.Node {
	n = n.Map(p.preaggregate, algebra.Keep)
	if join, is := n.(*algebra.Join); is && !join.Kind.ReturnsRight() && p.sourceOf(n) == noSingleSource {
		return p.withoutRepeats(join)
	}
	group, is := n.(*algebra.Group)
	if !is || p.sourceOf(n) != noSingleSource || len(group.Carried) > 0 || algebra.CallsVolatile(n) {
		return n
	}
	if union, is := group.Input.(*algebra.Append); is {
		return cmp.Or(p.groupBranches(group, union), n)
	}
	best, saved := n, 0.0
	for _, in := range p.joinedInputs(joined{node: group.Input, above: algebra.Sources(group.Keys)}) {
		if early, rewritten := p.aggregateEarly(group, in); early != nil && p.rows(in.node)-p.rows(early) >= saved {
			best, saved = rewritten, p.rows(in.node)-p.rows(early)
		}
	}
	return best
}

// withoutRepeats has a source leave out the repeats from the input of a semi or anti join, to which they make no difference.
func (p *planner) withoutRepeats(join *algebra.Join) algebra.Node {
	kept := algebra.ReadBy(join.Conditions...).Filter(join.Right.Columns())
	copies := algebra.Copies(kept)
	distinct := &algebra.Group{Input: join.Right, Keys: algebra.Renames(kept, copies), Partial: true}
	if len(kept) == 0 || algebra.OnlyScan(join.Right) == nil || !p.hasOneSource(join.Right) || algebra.CallsVolatile(join) ||
		slices.ContainsFunc(kept, (*algebra.Column).EqualValuesMayDiffer) || !p.shrinks(distinct) || !p.canRun(distinct, columnsOf(distinct)) {
		return join
	}
	return &algebra.Join{Kind: join.Kind, Left: join.Left, Right: distinct, Conditions: algebra.MapExprs(join.Conditions, renaming(kept, copies))}
}

// joined is a part of a tree of joins.
type joined struct {
	node   algebra.Node
	above  []*algebra.Expr // the conditions and keys that are computed from its rows
	padded bool            // by an outer join
}

// joinedInputs returns the largest inputs of a tree of joins that are each in one source, or are unions.
func (p *planner) joinedInputs(tree joined) []joined {
	if p.hasOneSource(tree.node) || isUnion(tree.node) {
		return []joined{tree}
	}
	join, is := tree.node.(*algebra.Join)
	if !is || join.Kind == algebra.FullJoin || algebra.CallsVolatile(join) {
		return nil
	}
	above := slices.Concat(tree.above, join.Conditions)
	inputs := p.joinedInputs(joined{join.Left, above, tree.padded})
	if join.Kind.ReturnsRight() {
		inputs = append(inputs, p.joinedInputs(joined{join.Right, above, tree.padded || join.Kind == algebra.LeftJoin})...)
	}
	return inputs
}

// aggregateEarly returns the aggregation of one input, and the whole group rewritten to use it; or nil if that would not do.
func (p *planner) aggregateEarly(group *algebra.Group, in joined) (early *algebra.Group, rewritten algebra.Node) {
	own := columnsOf(in.node)
	final := &algebra.Group{Keys: group.Keys}
	early = &algebra.Group{Input: in.node, Partial: true}
	var steps twoSteps
	for _, a := range group.Aggregates {
		name := a.Expr.Func.NativeName()
		if (name == "min" || name == "max") && !own.Touches(a.Expr) { // Repeats do not matter to these.
			final.Aggregates = append(final.Aggregates, a)
			continue
		}
		if !isCombinable(a.Expr, own, in.padded) {
			return nil, nil
		}
		partial := assignment(a.Expr)
		read := partial.Column.Ref()
		if name == "count" && a.Expr.Aggregation.Arguments == 0 { // A padded row counts as one.
			read = algebra.NewExpr(algebra.Coalesce, value.Int8, read, bigint(1))
		}
		steps.add(a, partial, read)
	}
	early.Aggregates, final.Aggregates = steps.partials, append(final.Aggregates, steps.finals...)
	kept := algebra.ReadBy(in.above...).Filter(in.node.Columns())
	for _, c := range kept {
		early.Keys = append(early.Keys, algebra.Assignment{Column: c.Copy(), Expr: c.Ref()})
	}
	if len(kept) == 0 || slices.ContainsFunc(kept, (*algebra.Column).EqualValuesMayDiffer) || !p.shrinks(early) {
		return nil, nil
	}
	sent := p.sendable(early)
	if sent == nil {
		return nil, nil
	}
	// The early group still reads the old columns, so it is put in after the others have been renamed.
	place := &algebra.Replay{Output: early.Columns()}
	final.Input = replaced(group.Input, in.node, place)
	renamed := algebra.MapPlan(final, renaming(kept, algebra.Targets(early.Keys)))
	return early, projected(replaced(renamed, place, sent), steps.results...)
}

// sendable returns a group in a form that sources can run, or nil.
func (p *planner) sendable(group *algebra.Group) algebra.Node {
	if union, is := group.Input.(*algebra.Append); is && !p.hasOneSource(group) {
		return p.groupBranches(group, union)
	}
	if !p.canRun(group, columnsOf(group)) {
		return nil
	}
	return group
}

func (p *planner) shrinks(group *algebra.Group) bool {
	shrink := p.rows(group.Input) / p.rows(group)
	return p.Eager || shrink >= minShrinkOfMany || shrink >= minShrink && p.rows(group) < manySourceGroups
}

// isCombinable reports whether an aggregate can be computed in parts, over rows that the join might have dropped.
func isCombinable(call *algebra.Expr, own algebra.ColumnSet, padded bool) bool {
	ignoresPadding := !call.Aggregation.Filtered && all(call.Arguments(), func(e *algebra.Expr) bool { return isNullFor(e, own) })
	return hasPartialResults(call) && own.Covers(call) && (!padded || ignoresPadding) &&
		all(call.Args, func(e *algebra.Expr) bool { return cannotFail(withoutOperations(e, isExactArithmetic)) })
}

// hasPartialResults reports whether an aggregate's results over parts of its rows can be combined exactly.
func hasPartialResults(call *algebra.Expr) bool {
	if call.Aggregation.Distinct || len(call.Aggregation.Order) > 0 {
		return false
	}
	switch call.Func.NativeName() {
	case "count":
		return true
	case "min", "max":
		return slices.Equal(call.Func.Args, []*value.Type{call.Type})
	case "sum":
		return call.Type == value.Int8 || call.Type == value.Numeric
	}
	return false
}

// isExactArithmetic is true for sums and products of numerics, which overflow only past 100,000 digits.
func isExactArithmetic(e *algebra.Expr) bool {
	return e.Op == algebra.Call && e.Type == value.Numeric && slices.Contains([]string{"+", "-", "*"}, e.Func.NativeName())
}

// combination returns the aggregate that combines a call's partial results.
func combination(call, partial *algebra.Expr) *algebra.Expr {
	if name := call.Func.NativeName(); name == "min" || name == "max" || addsUpByBranch(call) {
		return algebra.NewAggregate(call.Func, call.Type, partial)
	}
	return algebra.NewAggregate(builtin.Exact("sum", partial.Type), value.Numeric, partial)
}
