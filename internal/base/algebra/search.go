package algebra

import (
	"maps"
	"slices"
)

// ContainsExpr reports whether test holds for any part of any expression of a plan, or of its subqueries' plans.
func ContainsExpr(n Node, test func(*Expr) bool) bool {
	return ContainsNode(n, func(n Node) bool {
		return slices.ContainsFunc(Exprs(n), func(e *Expr) bool { return e.Contains(test) })
	})
}

// ReadColumns returns the columns whose values a query uses or returns. The others need not be read.
func (q *Query) ReadColumns() ColumnSet {
	read := SetOf(q.Output...)
	add := func(columns ...*Column) { maps.Copy(read, SetOf(columns...)) }
	addKeys := func(keys []SortKey) {
		for _, key := range keys {
			add(key.Column)
		}
	}
	ContainsNode(q.Root, func(n Node) bool {
		switch n := n.(type) {
		case *Sort:
			addKeys(n.Keys)
		case *Window:
			addKeys(n.SortKeys())
		case *Append:
			for _, branch := range n.Branches {
				add(branch.Columns...)
			}
		case *Recursion:
			add(slices.Concat(n.Anchor.Columns, n.Step.Columns)...)
		case *Replay:
			add(n.From...)
		case *Let:
			add(n.Value)
		}
		for _, e := range Exprs(n) {
			e.Walk(func(part *Expr) { add(part.Column) })
		}
		return false
	})
	delete(read, nil)
	return read
}
