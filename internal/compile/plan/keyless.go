package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// A join with no equality would have to test every pair. These three kinds have equalities inside, and become joins on those:
//
//	a.x = b.x OR a.y = b.y       a join on x, and then a join on y of the pairs whose x differs
//	a.x = ANY (b.list)           a join with a row for each distinct element of the list
//	(a.x, a.y) NOT IN (b)        an anti join on x and y; only the rows that have a NULL meet all the others

// maxArms is the most terms of an OR that get a join each.
const maxArms = 16

func (p *planner) findKeys(n algebra.Node) algebra.Node {
	if !algebra.ContainsNode(n, isKeyless) {
		return n // It keeps its estimates.
	}
	n = n.Map(p.findKeys, algebra.Keep)
	join, _ := n.(*algebra.Join)
	if !isKeyless(n) || p.mayBeEndless(n) || p.Pushdown && p.hasOneSource(n) && p.canRun(n, nil) || !p.Eager && (isTiny(join.Left) || isTiny(join.Right)) {
		return n
	}
	for _, rewrite := range []func(*algebra.Join) algebra.Node{p.notInByKeys, p.byElements, p.byArms} {
		if rewritten := rewrite(join); rewritten != nil {
			p.estimates[rewritten] = p.rows(n)
			return rewritten
		}
	}
	return n
}

func isKeyless(n algebra.Node) bool {
	join, is := n.(*algebra.Join)
	return is && len(join.Conditions) > 0 && !hasKey(join, join.Conditions...) && !algebra.CallsVolatile(n) &&
		join.Kind != algebra.FullJoin && join.Kind != algebra.NotInJoin
}

// hasKey reports whether a join would have a key, if these were its conditions.
func hasKey(n *algebra.Join, conditions ...*algebra.Expr) bool {
	keys, _ := joinKeys(&algebra.Join{Left: n.Left, Right: n.Right, Conditions: conditions})
	return len(keys) > 0
}

// sharedInputs has a join's inputs in spools, so that several joins can read them.
type sharedInputs [2]outerRows

func (p *planner) share(n *algebra.Join) (shared sharedInputs) {
	for side, input := range n.Inputs() {
		shared[side] = outerRows{&algebra.Definition{Name: "Join Input"}, input}
		p.spooledRows[shared[side].definition] = p.rows(input)
	}
	return shared
}

// copyOf returns a reader of an input that has columns of its own, and a function that makes an expression read those.
func (o outerRows) copyOf() (*algebra.Replay, func(*algebra.Expr) *algebra.Expr) {
	columns := o.plan.Columns()
	replay := &algebra.Replay{Definition: o.definition, From: columns, Output: algebra.Copies(columns)}
	return replay, renaming(columns, replay.Output)
}

// joinCopies joins left, whose columns come from a copy of the first input, with a new copy of the second.
func (s sharedInputs) joinCopies(kind algebra.JoinKind, left algebra.Node, conditions []*algebra.Expr) *algebra.Join {
	right, rename := s[1].copyOf()
	return &algebra.Join{Kind: kind, Left: left, Right: right, Conditions: algebra.MapExprs(conditions, rename)}
}

// unionOfParts returns the rows of all the parts, under the columns of the join that they stand for.
func (p *planner) unionOfParts(s sharedInputs, n *algebra.Join, parts ...algebra.Node) algebra.Node {
	var union algebra.Node = &algebra.Append{Output: n.Columns(), Branches: algebra.Map(parts, func(part algebra.Node) algebra.Branch {
		return algebra.Branch{Input: p.pushDown(part, nil), Columns: part.Columns()}
	})}
	for _, input := range slices.Backward(s[:]) {
		union = &algebra.Let{Definition: input.definition, Plan: input.plan, Input: union}
	}
	return union
}

// throughPairs makes a left, semi or anti join from a rewrite that works for an inner one. That finds the numbers of the left rows that match.
func (p *planner) throughPairs(n *algebra.Join, rewrite func(*algebra.Join) algebra.Node) algebra.Node {
	outer := p.share(n)[0]
	left, rename := outer.copyOf()
	left.Position = newNumber()
	pairs := rewrite(&algebra.Join{Left: left, Right: n.Right, Conditions: algebra.MapExprs(n.Conditions, rename)})
	return outer.join(n.Kind, dependent{node: pairs, number: left.Position})
}

func (p *planner) byArms(n *algebra.Join) algebra.Node {
	left, right := columnsOf(n.Left), columnsOf(n.Right)
	isKeyed := func(arm *algebra.Expr) bool { return hasKey(n, arm.Conjuncts()...) }
	isCheap := func(arm *algebra.Expr) bool { return isKeyed(arm) || left.Covers(arm) || right.Covers(arm) }
	at := slices.IndexFunc(n.Conditions, func(e *algebra.Expr) bool {
		return e.Op == algebra.Or && len(e.Args) <= maxArms && slices.ContainsFunc(e.Args, isKeyed) && all(e.Args, isCheap)
	})
	switch {
	case at < 0 || !all(n.Conditions, isSafeEarly):
		return nil
	case n.Kind != algebra.InnerJoin:
		return p.throughPairs(n, p.byArms)
	}
	shared, others := p.share(n), slices.Delete(slices.Clone(n.Conditions), at, at+1)
	var parts []algebra.Node
	for _, arm := range n.Conditions[at].Args {
		left, rename := shared[0].copyOf()
		parts = append(parts, shared.joinCopies(n.Kind, left, algebra.MapExprs(slices.Concat(arm.Conjuncts(), others), rename)))
		others = append(others, isNotTrue(arm))
	}
	return p.unionOfParts(shared, n, parts...)
}

func (p *planner) byElements(n *algebra.Join) algebra.Node {
	for at, e := range n.Conditions {
		if e.Op != algebra.AnyOf || !e.Args[1].Type.IsArray() || !isSafeEarly(e.Args[0]) || !isSafeEarly(e.Args[1]) {
			continue
		}
		element := assignment(distinctElements(e.Args[1]))
		equality := e.WithArgs(e.Args[0], element.Column.Ref())
		equality.Op = algebra.Call
		join := &algebra.Join{Kind: n.Kind, Left: n.Left, Right: n.Right, Conditions: slices.Clone(n.Conditions)}
		join.Conditions[at] = equality
		owner := &join.Right
		if isWithin(columnsOf(n.Left), e.Args[1]) {
			owner = &join.Left
		}
		if !isWithin(columnsOf(*owner), e.Args[1]) || !element.Column.Type.Comparable(e.Args[0].Type) {
			continue
		}
		element.Expr = distinctElements(behindGuards(e.Args[1], columnsOf(*owner), n.Conditions))
		*owner = &algebra.Expand{Input: *owner, Calls: []algebra.Assignment{element}}
		keys, _ := joinKeys(join)
		switch {
		case len(keys) == 0 || keys[0].collator != nil || element.Column.Type.Holds((*value.Type).IsRecord):
		case owner == &join.Left && n.Kind != algebra.InnerJoin:
			return p.throughPairs(n, p.byElements)
		default:
			return join
		}
	}
	return nil
}

func distinctElements(array *algebra.Expr) *algebra.Expr {
	anyArray := builtin.TypeNamed("anyarray")
	e := algebra.NewCall(&algebra.Function{
		Name: "distinct_elements", Kind: algebra.PlainFunction, Args: []*value.Type{anyArray}, Result: array.Type.Element.Underlying(),
		Strict: true, ReturnsSet: true, Volatility: algebra.Immutable,
	}, array)
	e.Collation = array.Collation
	return e
}

func (p *planner) notInByKeys(n *algebra.Join) algebra.Node {
	equalities := slices.Clone(n.Conditions)
	var nulls [2][]*algebra.Expr
	for i, e := range n.Conditions {
		if e.Op != algebra.Not || e.Args[0].Op != algebra.IsTrue || e.Args[0].Args[0].Op != algebra.Not {
			continue
		}
		test := e.Args[0].Args[0].Args[0] // as in isNotFalse
		keys, _ := joinKeys(&algebra.Join{Left: n.Left, Right: n.Right, Conditions: []*algebra.Expr{test}})
		if len(keys) == 1 && isEquality(test) && isSafeEarly(test) {
			equalities[i] = test
			nulls[0], nulls[1] = append(nulls[0], isNull(keys[0].sides[0])), append(nulls[1], isNull(keys[0].sides[1]))
		}
	}
	if n.Kind != algebra.AntiJoin || nulls[0] == nil {
		return nil
	}
	leftHasNull, rightHasNull := algebra.NewPredicate(algebra.Or, nulls[0]...), algebra.NewPredicate(algebra.Or, nulls[1]...)
	shared := p.share(n)
	part := func(filter *algebra.Expr, joins ...[]*algebra.Expr) algebra.Node {
		left, rename := shared[0].copyOf()
		rows := filtered(left, rename(filter))
		for _, conditions := range joins {
			rows = shared.joinCopies(n.Kind, rows, algebra.MapExprs(conditions, rename))
		}
		return rows
	}
	return p.unionOfParts(shared, n,
		part(not(leftHasNull), equalities, append([]*algebra.Expr{rightHasNull}, n.Conditions...)),
		part(leftHasNull, n.Conditions))
}
