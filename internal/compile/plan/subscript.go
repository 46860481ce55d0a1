package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
)

// subscriptEarly takes elements from computed arrays below the joins that would otherwise copy the whole array for every row.
func (p *planner) subscriptEarly(n algebra.Node) algebra.Node {
	if !algebra.ContainsExpr(n, isEarlySubscript) {
		return n // It keeps its estimates.
	}
	n = n.Map(p.subscriptEarly, algebra.Keep)
	inputs := n.Inputs()
	if len(inputs) != 1 || len(algebra.Exprs(n)) == 0 || p.Pushdown && p.hasOneSource(n) {
		return n
	}
	input := inputs[0]
	rewritten := n.Map(algebra.Keep, func(e *algebra.Expr) *algebra.Expr {
		return e.Replace(func(e *algebra.Expr) *algebra.Expr {
			join, is := input.(*algebra.Join)
			if !is || !isEarlySubscript(e) || !slices.ContainsFunc(join.Inputs(), func(n algebra.Node) bool { return columnsOf(n).Covers(e) }) {
				return nil
			}
			element := assignment(e)
			input = computedBelowJoins(input, element)
			return element.Column.Ref()
		})
	})
	return withInput(rewritten, input, algebra.Keep)
}

func isEarlySubscript(e *algebra.Expr) bool {
	return e.Op == algebra.Subscript && e.Args[0].Op == algebra.ColumnRef && e.Args[0].Column.Attribute == nil && isSafeEarly(e) &&
		!e.Contains(func(e *algebra.Expr) bool { return e.Op == algebra.Subject })
}

// computedBelowJoins adds a column, which must be NULL for padded rows, at the lowest input of some joins that has what it needs.
func computedBelowJoins(n algebra.Node, a algebra.Assignment) algebra.Node {
	covers := func(n algebra.Node) bool { return columnsOf(n).Covers(a.Expr) }
	if _, is := n.(*algebra.Join); !is || !slices.ContainsFunc(n.Inputs(), covers) {
		return projected(n, a)
	}
	return n.Map(func(input algebra.Node) algebra.Node {
		if covers(input) {
			return computedBelowJoins(input, a)
		}
		return input
	}, algebra.Keep)
}
