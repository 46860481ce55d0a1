package algebra

import (
	"slices"
)

// ContainsNode reports whether test holds for any node of a plan, or of its subqueries' plans.
func ContainsNode(n Node, test func(Node) bool) bool {
	within := func(n Node) bool { return n != nil && ContainsNode(n, test) }
	return test(n) || slices.ContainsFunc(n.Inputs(), within) || slices.ContainsFunc(Exprs(n), func(e *Expr) bool {
		return e.Contains(func(e *Expr) bool { return within(e.Plan) })
	})
}

// WalkNodes visits every node of a plan and of its subqueries' plans, outermost first.
func WalkNodes(n Node, visit func(Node)) {
	ContainsNode(n, func(n Node) bool {
		visit(n)
		return false
	})
}

// ContainsExpr reports whether test holds for any part of any expression of a plan, or of its subqueries' plans.
func ContainsExpr(n Node, test func(*Expr) bool) bool {
	return ContainsNode(n, func(n Node) bool {
		return slices.ContainsFunc(Exprs(n), func(e *Expr) bool { return e.Contains(test) })
	})
}

// Tables returns the tables that a plan reads, each once.
func Tables(n Node) (tables []*Table) {
	seen := map[*Table]bool{}
	WalkNodes(n, func(n Node) {
		if scan, is := n.(*Scan); is && !seen[scan.Table] {
			tables, seen[scan.Table] = append(tables, scan.Table), true
		}
	})
	return tables
}

// OnlyScan returns the scan that a plan merely filters and computes from, or nil if the plan does more.
func OnlyScan(n Node) *Scan {
	switch n := n.(type) {
	case *Scan:
		return n
	case *Filter, *Project:
		if !UsesSubquery(n) {
			return OnlyScan(n.Inputs()[0])
		}
	}
	return nil
}

// DivisibleScan returns the scan for each part of whose rows a plan can be run on its own, or nil.
func DivisibleScan(n Node) *Scan {
	if group, is := n.(*Group); is && group.Partial && !UsesSubquery(n) {
		n = group.Input
	}
	return OnlyScan(n)
}

// ReadColumns returns the columns whose values a query uses or returns. The others need not be read.
func (q *Query) ReadColumns() ColumnSet {
	read := SetOf(q.Output...)
	WalkNodes(q.Root, func(n Node) {
		for _, c := range NamedColumns(n) {
			read[c] = true
		}
	})
	return read
}

// NamedColumns returns the columns that a node and its expressions name, apart from the plans of its subqueries. Some may repeat.
func NamedColumns(n Node) (columns []*Column) {
	switch n := n.(type) {
	case *Sort:
		columns = KeyColumns(n.Keys)
	case *Window:
		columns = KeyColumns(n.SortKeys())
	case *Append:
		for _, branch := range n.Branches {
			columns = append(columns, branch.Columns...)
		}
	case *Recursion:
		columns = slices.Concat(n.Anchor.Columns, n.Step.Columns)
	case *Replay:
		columns = slices.Clone(n.From)
	case *Let:
		columns = withOptional(nil, n.Value)
	}
	for _, e := range Exprs(n) {
		e.Walk(func(part *Expr) {
			if part.Column != nil {
				columns = append(columns, part.Column)
			}
		})
	}
	return columns
}
