package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// normalize turns subqueries into joins, and moves computed columns up through joins and filters, writing them out where
// those use them. Derived tables dissolve, so their tables can join in any order; and, as in PostgreSQL, a column is
// computed only for the rows that survive, so the others raise no errors.
func (p *planner) normalize(n algebra.Node) algebra.Node {
	p.stopIfCanceled()
	read := readBy(n)
	p.readers.add(read, 1)
	n = n.Map(p.normalize, algebra.Keep)
	if project, is := n.(*algebra.Project); is {
		p.readers.add(read, -1)
		return p.mergeProjects(project)
	}
	defer p.readers.add(read, -1)
	switch n := n.(type) {
	case *algebra.Filter:
		input, lifted := lift(n.Input, false)
		return projected(p.unnest(input, conjuncts(algebra.MapExprs(n.Conditions, substitution(lifted)))), lifted...)
	case *algebra.Join:
		if n.Lateral {
			return p.withoutLateral(n)
		}
		return p.normalizeJoin(n)
	case *algebra.Group:
		input, lifted := lift(n.Input, false)
		return splitAggregates(withInput(n, input, substitution(lifted)).(*algebra.Group))
	case *algebra.Limit:
		if sort, is := n.Input.(*algebra.Sort); is {
			return sortedFirst(n, sort)
		}
		project, is := n.Input.(*algebra.Project)
		if !is || algebra.UsesSubquery(project) {
			return n
		}
		return projected(withInput(n, project.Input, algebra.Keep), project.Assignments...)
	case *algebra.Window:
		input, lifted := liftFallible(n.Input, algebra.KeyColumns(n.SortKeys()))
		return projected(splitWindowCalls(withInput(n, input, substitution(lifted)).(*algebra.Window)), lifted...)
	default:
		return n
	}
}

// mergeProjects makes one Project of n and any beneath it, which keeps only those of its columns that are still read.
func (p *planner) mergeProjects(n *algebra.Project) algebra.Node {
	input, lifted := lift(n.Input, false)
	own := algebra.MapAssignments(n.Assignments, substitution(lifted))
	return projected(input, append(matching(lifted, func(a algebra.Assignment) bool { return p.readers[a.Column] > 0 }), own...)...)
}

// sortedFirst computes what a limit's sort does not need only for the rows that the limit keeps.
func sortedFirst(n *algebra.Limit, sort *algebra.Sort) algebra.Node {
	input, lifted := lift(sort.Input, false)
	keys, later := split(lifted, func(a algebra.Assignment) bool {
		return slices.ContainsFunc(sort.Keys, func(key algebra.SortKey) bool { return key.Column == a.Column })
	})
	sorted := &algebra.Sort{Input: projected(input, keys...), Keys: sort.Keys}
	return projected(&algebra.Limit{Input: sorted, Count: n.Count, Offset: n.Offset}, later...)
}

func (p *planner) normalizeJoin(n *algebra.Join) algebra.Node {
	left, lifted := lift(n.Left, n.Kind == algebra.FullJoin)
	right, more := n.Right, []algebra.Assignment(nil)
	if n.Kind.ReturnsRight() {
		right, more = lift(n.Right, n.Kind != algebra.InnerJoin)
	}
	lifted = slices.Concat(lifted, more)
	conditions := algebra.MapExprs(n.Conditions, substitution(lifted))
	if n.Kind == algebra.InnerJoin {
		return projected(p.unnest(&algebra.Join{Left: left, Right: right}, conjuncts(conditions)), lifted...)
	}
	return projected(&algebra.Join{Kind: n.Kind, Left: left, Right: right, Conditions: conditions}, lifted...)
}

// lift takes from the top of n the assignments that can be computed later. Where an outer join may pad n's rows, that is
// only those which come out NULL for the padding.
func lift(n algebra.Node, padded bool) (algebra.Node, []algebra.Assignment) {
	project, is := n.(*algebra.Project)
	if !is {
		return n, nil
	}
	var below algebra.ColumnSet
	if padded {
		below = columnsOf(project.Input)
	}
	lifted, left := split(project.Assignments, func(a algebra.Assignment) bool {
		return isInlined(a) && (!padded || isNullFor(a.Expr, below))
	})
	return projected(project.Input, left...), lifted
}

// liftFallible is lift for only the assignments that a guard may be meant for, other than those of some keys. The rest are best
// computed early, since their inputs may be wider.
func liftFallible(n algebra.Node, keys []*algebra.Column) (algebra.Node, []algebra.Assignment) {
	project, is := n.(*algebra.Project)
	if !is {
		return n, nil
	}
	lifted, left := split(project.Assignments, func(a algebra.Assignment) bool {
		return isInlined(a) && !isSafeEarly(a.Expr) && !slices.Contains(keys, a.Column)
	})
	return projected(project.Input, left...), lifted
}

// canInline reports whether e may be written out wherever its result is used, and so be computed elsewhere or more than once.
func canInline(e *algebra.Expr) bool { return !e.IsVolatile() && !e.HasSubquery() }

// conjuncts splits conditions into as many terms as it can, all of which must hold.
func conjuncts(conditions []*algebra.Expr) []*algebra.Expr {
	var terms []*algebra.Expr
	for _, condition := range conditions {
		for _, term := range condition.Conjuncts() {
			if !term.IsBool(true) {
				terms = append(terms, factor(term)...)
			}
		}
	}
	return terms
}

// factor takes the terms that all arms of an OR share out of it, since they may be join keys or filters of one table:
// (k AND a) OR (k AND b) is k AND (a OR b).
func factor(e *algebra.Expr) []*algebra.Expr {
	if e.Op != algebra.Or {
		return []*algebra.Expr{e}
	}
	shared := e.Args[0].Conjuncts()
	for _, arm := range e.Args[1:] {
		shared = matching(shared, amongConditions(arm.Conjuncts()))
		if len(shared) == 0 {
			return []*algebra.Expr{e}
		}
	}
	arms, isShared := make([]*algebra.Expr, len(e.Args)), amongConditions(shared)
	for i, arm := range e.Args {
		arms[i] = algebra.Conjunction(without(arm.Conjuncts(), isShared))
		if arms[i] == nil {
			return shared
		}
	}
	return append(shared, e.WithArgs(arms...))
}

// amongConditions returns a test of whether a condition is one of some, perhaps with the sides of its equality swapped.
func amongConditions(conditions []*algebra.Expr) func(*algebra.Expr) bool {
	pair := func(e *algebra.Expr, first int) *algebra.Expr {
		return &algebra.Expr{Op: algebra.Row, Args: []*algebra.Expr{e.Args[first], e.Args[1-first]}, InputCollation: e.InputCollation}
	}
	isWritten := among(conditions)
	isSwapped := among(algebra.MapExprs(matching(conditions, isEquality), func(e *algebra.Expr) *algebra.Expr { return pair(e, 1) }))
	return func(e *algebra.Expr) bool {
		return canInline(e) && (isWritten(e) || isEquality(e) && isSwapped(pair(e, 0)))
	}
}

func isEquality(e *algebra.Expr) bool { return e.Op == algebra.Call && e.Func.Equality }

// isNullFor reports whether e is sure to be NULL when all the given columns are.
func isNullFor(e *algebra.Expr, nulls algebra.ColumnSet) bool {
	isNull := func(arg *algebra.Expr) bool { return isNullFor(arg, nulls) }
	switch e.Op {
	case algebra.ColumnRef:
		return nulls[e.Column]
	case algebra.Const:
		return e.Value.Null
	case algebra.Call:
		return e.Func.Strict && slices.ContainsFunc(e.Args, isNull)
	case algebra.Relabel, algebra.ConvertIO, algebra.Not, algebra.NullIf, algebra.In:
		return isNull(e.Args[0])
	case algebra.AnyOf:
		return e.IsLongList() && e.Func.Strict && isNull(e.Args[0])
	case algebra.Coalesce, algebra.Extreme, algebra.And, algebra.Or, algebra.Checked:
		return all(e.Args, isNull)
	}
	return false
}

// rejects reports whether a condition cannot be true when all the given columns are NULL.
func rejects(e *algebra.Expr, nulls algebra.ColumnSet) bool {
	argRejects := func(arg *algebra.Expr) bool { return rejects(arg, nulls) }
	switch {
	case e.Op == algebra.And || e.Op == algebra.IsTrue:
		return slices.ContainsFunc(e.Args, argRejects)
	case e.Op == algebra.Or:
		return all(e.Args, argRejects)
	case e.Op == algebra.Not && e.Args[0].Op == algebra.IsNull:
		return isNullFor(e.Args[0].Args[0], nulls)
	}
	return isNullFor(e, nulls)
}
