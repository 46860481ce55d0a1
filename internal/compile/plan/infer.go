package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

// infer adds to the inputs of joins the conditions that the query implies for them, so that their sources send less:
//
//	a.k = b.k AND (a.k < 10 OR a.k IS NULL)             b.k < 10 OR b.k IS NULL
//	a FULL JOIN b USING (k) WHERE k < 10                a.k < 10, and b.k < 10
//	(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)      a.x = 1 OR a.x = 3, and likewise for b
//
// These are tested on rows that the query might never have tested, so only those that cannot fail are added. None distinguishes
// equal values, since it might then take a part of a group away.
func (p *planner) infer(n algebra.Node) algebra.Node {
	p.stopIfCanceled()
	n = n.Map(p.infer, algebra.Keep)
	if filter, is := n.(*algebra.Filter); is {
		if join, is := filter.Input.(*algebra.Join); is && join.Kind == algebra.FullJoin && !join.Lateral {
			return filtered(p.intoFullJoin(*join, filter.Conditions), filter.Conditions...)
		}
	}
	join, is := n.(*algebra.Join)
	if !is || join.Lateral || join.Kind == algebra.FullJoin || join.Kind == algebra.NotInJoin {
		return n
	}
	keys, residual := joinKeys(join)
	inputs := [2]*algebra.Node{&join.Left, &join.Right}
	for side, input := range inputs {
		if side == 0 && join.Kind != algebra.InnerJoin && join.Kind != algebra.SemiJoin {
			continue
		}
		var implied []*algebra.Expr
		for _, key := range keys {
			implied = append(implied, acrossKey(facts(*inputs[1-side]), key, key.sides[1-side], side)...)
		}
		for _, e := range residual {
			implied = append(implied, impliedByOr(e, columnsOf(*input))...)
		}
		*input = p.implying(*input, implied)
	}
	return join
}

// facts returns conditions that hold for all of a plan's rows.
func facts(n algebra.Node) []*algebra.Expr {
	switch n := n.(type) {
	case *algebra.Filter:
		return slices.Concat(facts(n.Input), n.Conditions)
	case *algebra.Sort, *algebra.Limit, *algebra.Window, *algebra.Expand:
		return facts(n.Inputs()[0])
	case *algebra.Project:
		known := facts(n.Input)
		return slices.Concat(known, renamedFacts(known, n.Assignments))
	case *algebra.Group:
		return renamedFacts(facts(n.Input), n.Keys)
	case *algebra.Append:
		return commonFacts(n)
	case *algebra.Join:
		if n.Kind == algebra.InnerJoin {
			return slices.Concat(facts(n.Left), facts(n.Right), n.Conditions)
		}
		if n.Kind != algebra.FullJoin {
			return facts(n.Left)
		}
	}
	return nil
}

// renamedFacts returns what some facts say of the columns that are only other names for theirs.
func renamedFacts(facts []*algebra.Expr, assignments []algebra.Assignment) (renamed []*algebra.Expr) {
	for _, a := range assignments {
		if a.Expr.Op == algebra.ColumnRef {
			renamed = append(renamed, allRestated(facts, a.Expr, a.Column.Ref())...)
		}
	}
	return renamed
}

// commonFacts returns the facts that hold in every branch of a union.
func commonFacts(n *algebra.Append) (common []*algebra.Expr) {
	for i, branch := range n.Branches {
		var own []*algebra.Expr
		known := facts(branch.Input)
		for at, c := range branch.Columns {
			own = append(own, allRestated(known, c.Ref(), n.Output[at].Ref())...)
		}
		if i > 0 {
			own = matching(own, among(common))
		}
		common = own
	}
	return common
}

// intoFullJoin gives both inputs of a full join the conditions on the key that it merges from theirs, as USING does.
func (p *planner) intoFullJoin(join algebra.Join, conditions []*algebra.Expr) algebra.Node {
	keys, _ := joinKeys(&join)
	keys = matching(keys, func(key joinKey) bool {
		return isNullFor(key.sides[0], columnsOf(join.Left)) && isNullFor(key.sides[1], columnsOf(join.Right))
	})
	for side, input := range [2]*algebra.Node{&join.Left, &join.Right} {
		var implied []*algebra.Expr
		for _, key := range keys {
			for first := range 2 {
				merged := algebra.NewExpr(algebra.Coalesce, key.sides[first].Type, key.sides[first], key.sides[1-first])
				implied = append(implied, acrossKey(conditions, key, merged, side)...)
			}
		}
		*input = p.implying(*input, implied)
	}
	return &join
}

// implying returns n with those of some conditions that it does not have yet.
func (p *planner) implying(n algebra.Node, implied []*algebra.Expr) algebra.Node {
	if len(implied) == 0 {
		return n
	}
	isKnown := among(facts(n))
	implied = without(implied, func(e *algebra.Expr) bool { return isKnown(e) || e.DistinguishesEqualValues() })
	if len(implied) == 0 {
		return n
	}
	return p.infer(p.pushDown(n, implied))
}

// acrossKey restates facts about from, which equals a join's key, as conditions on one side of that key.
func acrossKey(facts []*algebra.Expr, key joinKey, from *algebra.Expr, side int) []*algebra.Expr {
	to := key.sides[side]
	plain := withoutNumericCast(to).Plain()
	if key.collator != nil || plain.Op != algebra.ColumnRef && plain.Op != algebra.Coalesce || !cannotFail(to) {
		return nil
	}
	return allRestated(facts, from, to)
}

func allRestated(facts []*algebra.Expr, from, to *algebra.Expr) (moved []*algebra.Expr) {
	for _, fact := range facts {
		if e := restated(fact, from, to); e != nil {
			moved = append(moved, e)
		}
	}
	return moved
}

// restated returns a fact about from as one about to, or nil unless it only compares from with constants.
func restated(fact, from, to *algebra.Expr) *algebra.Expr {
	switch fact.Op {
	case algebra.And, algebra.Or, algebra.Not:
		args := algebra.MapExprs(fact.Args, func(arg *algebra.Expr) *algebra.Expr { return restated(arg, from, to) })
		if !slices.Contains(args, nil) {
			return fact.WithArgs(args...)
		}
	case algebra.IsNull:
		if sameKey(fact.Args[0], withoutNumericCast(from)) {
			return fact.WithArgs(to)
		}
	case algebra.AnyOf:
		if fact.IsLongList() && fact.Func.Equality && sameKey(fact.Args[0], from) {
			return withSubject(fact, to, fact.Args[1].Type.Element)
		}
	case algebra.Call, algebra.In:
		if !slices.Contains(comparisons, fact.Func.NativeName()) || !all(fact.Args[1:], isConst) {
			return nil
		}
		moved := fact.WithArgs(slices.Clone(fact.Args)...)
		switch {
		case sameKey(fact.Args[0], from):
		case sameKey(fact.Args[0], withoutNumericCast(from)):
			for i, integer := range fact.Args[1:] {
				moved.Args[1+i] = algebra.NewConst(value.Numeric, value.Datum{Null: integer.Value.Null, Numeric: numeric.FromInt(integer.Value.Int)})
			}
		default:
			return nil
		}
		return withSubject(moved, to, moved.Args[1].Type)
	}
	return nil
}

// withSubject returns a comparison with constants of a type as one of another subject, or nil if there is no operator for that.
func withSubject(comparison, subject *algebra.Expr, constants *value.Type) *algebra.Expr {
	moved := comparison.WithArgs(slices.Concat([]*algebra.Expr{subject}, comparison.Args[1:])...)
	if subject.Type != comparison.Args[0].Type {
		moved.Func = builtin.Exact(comparison.Func.Name, subject.Type, constants)
	}
	if moved.Func == nil {
		return nil
	}
	return moved
}

// withoutNumericCast returns the integer that e makes a numeric of, and any other e itself.
func withoutNumericCast(e *algebra.Expr) *algebra.Expr {
	if e.Op == algebra.Call && e.Func.Cast && e.Type == value.Numeric && len(e.Args) == 1 && e.Args[0].Type.Comparable(value.Int8) {
		return e.Args[0]
	}
	return e
}

// impliedByOr returns what an OR requires of some columns alone, if every arm requires something.
func impliedByOr(e *algebra.Expr, columns algebra.ColumnSet) []*algebra.Expr {
	if e.Op != algebra.Or {
		return nil
	}
	arms := make([]*algebra.Expr, len(e.Args))
	for i, arm := range e.Args {
		var terms []*algebra.Expr
		for _, term := range arm.Conjuncts() {
			if columns.Covers(term) && columns.Touches(term) && cannotFail(term) && !term.IsVolatile() && !term.Contains(isSpooled) {
				terms = append(terms, term)
			} else {
				terms = append(terms, impliedByOr(term, columns)...)
			}
		}
		arms[i] = algebra.Conjunction(terms)
		if arms[i] == nil {
			return nil
		}
	}
	return []*algebra.Expr{e.WithArgs(arms...)}
}
