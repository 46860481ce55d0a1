package plan

import (
	"slices"

	"pgsmj/algebra"
	"pgsmj/catalog/builtin"
)

// infer adds to the inputs of joins the conditions that the query implies for them, so that their sources send less:
//
//	a.k = b.k AND a.k < 10                              b.k < 10
//	(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)      a.x = 1 OR a.x = 3, and likewise for b
//
// These are tested on rows that the query might never have tested, so only those that cannot fail are added.
func infer(n algebra.Node) algebra.Node {
	n = n.Map(infer, algebra.Keep)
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
		for _, fact := range facts(*inputs[1-side]) {
			for _, key := range keys {
				implied = append(implied, carried(fact, key, side)...)
			}
		}
		for _, e := range residual {
			implied = append(implied, projection(e, columnsOf(*input))...)
		}
		known := facts(*input)
		if _, implied = split(implied, func(e *algebra.Expr) bool { return slices.ContainsFunc(known, e.Equal) }); len(implied) > 0 {
			*input = infer(pushDown(*input, implied))
		}
	}
	return join
}

// facts returns conditions that hold for all of a plan's rows.
func facts(n algebra.Node) []*algebra.Expr {
	switch n := n.(type) {
	case *algebra.Filter:
		return slices.Concat(facts(n.Input), n.Conditions)
	case *algebra.Project, *algebra.Sort, *algebra.Limit, *algebra.Window, *algebra.Expand:
		return facts(n.Inputs()[0])
	case *algebra.Join:
		if n.Kind == algebra.InnerJoin {
			return slices.Concat(facts(n.Left), facts(n.Right), n.Conditions)
		} else if n.Kind != algebra.FullJoin {
			return facts(n.Left)
		}
	}
	return nil
}

// carried returns a comparison of one side of a key with constants as the same comparison of the other side, which is given.
func carried(fact *algebra.Expr, key joinKey, side int) []*algebra.Expr {
	from, to := key.sides[1-side], key.sides[side]
	if fact.Op != algebra.Call && fact.Op != algebra.In || !slices.Contains(comparisons, fact.Func.NativeName()) ||
		!fact.Args[0].Equal(from) || !all(fact.Args[1:], func(e *algebra.Expr) bool { return e.Op == algebra.Const }) ||
		key.collator != nil || to.Plain().Op != algebra.ColumnRef {
		return nil
	}
	moved := fact.WithArgs(append([]*algebra.Expr{to}, fact.Args[1:]...)...)
	if from.Type != to.Type {
		if moved.Func = builtin.Exact(fact.Func.Name, to.Type, fact.Args[1].Type); moved.Func == nil {
			return nil
		}
	}
	return []*algebra.Expr{moved}
}

// projection returns what an OR requires of some columns alone, if every arm requires something.
func projection(e *algebra.Expr, columns algebra.ColumnSet) []*algebra.Expr {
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
				terms = append(terms, projection(term, columns)...)
			}
		}
		if arms[i] = algebra.Conjunction(terms); arms[i] == nil {
			return nil
		}
	}
	return []*algebra.Expr{e.WithArgs(arms...)}
}
