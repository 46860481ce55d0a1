package algebra

import (
	"slices"
)

// Keep is the identity, for the half of Node.Map that a rewrite leaves alone.
func Keep[T any](x T) T { return x }

// Map returns f of each item, in a new slice.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// MapExprs is Map for expressions.
func MapExprs(exprs []*Expr, f func(*Expr) *Expr) []*Expr { return Map(exprs, f) }

// MapAssignments applies f to each assignment's expression.
func MapAssignments(assignments []Assignment, f func(*Expr) *Expr) []Assignment {
	return Map(assignments, func(a Assignment) Assignment { return Assignment{a.Column, f(a.Expr)} })
}

// Targets returns the columns that the assignments define.
func Targets(assignments []Assignment) []*Column {
	return Map(assignments, func(a Assignment) *Column { return a.Column })
}

// Sources returns the assignments' expressions.
func Sources(assignments []Assignment) []*Expr {
	return Map(assignments, func(a Assignment) *Expr { return a.Expr })
}

// Exprs returns a node's own expressions.
func Exprs(n Node) []*Expr {
	var exprs []*Expr
	n.Map(Keep, func(e *Expr) *Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// CallsVolatile reports whether any of a node's own expressions is volatile.
func CallsVolatile(n Node) bool { return slices.ContainsFunc(Exprs(n), (*Expr).IsVolatile) }

// UsesSubquery reports whether any of a node's own expressions has a subquery.
func UsesSubquery(n Node) bool { return slices.ContainsFunc(Exprs(n), (*Expr).HasSubquery) }

// OuterColumns returns the columns that a plan reads and does not produce: those of the queries around a subquery.
func OuterColumns(n Node) ColumnSet {
	outer := ColumnSet{}
	var made []*Column
	var visit func(Node)
	visit = func(n Node) {
		for _, e := range Exprs(n) {
			outer.add(e)
		}
		for _, input := range n.Inputs() {
			visit(input)
			made = append(made, madeBy(input)...)
		}
	}
	visit(n)
	for _, c := range made {
		delete(outer, c)
	}
	return outer
}

// madeBy returns the columns of a node that do not come from its inputs.
func madeBy(n Node) []*Column {
	switch n := n.(type) {
	case *Filter, *Join, *Sort, *Limit, *Let:
		return nil
	case *Project:
		return Targets(n.Assignments)
	case *Window:
		return Targets(n.Functions)
	case *Expand:
		return withOptional(Targets(n.Calls), n.Ordinality)
	}
	return n.Columns()
}

// reads reports whether test holds for any column that e needs from the rows it is evaluated on.
func (e *Expr) reads(test func(*Column) bool) bool {
	if e.Op == ColumnRef {
		return test(e.Column)
	}
	if e.Plan != nil {
		if slices.ContainsFunc(OuterColumns(e.Plan).List(), test) {
			return true
		}
		own, outer := SetOf(e.Plan.Columns()...), test
		test = func(c *Column) bool { return !own[c] && outer(c) }
	}
	for _, arg := range e.Args {
		if arg.reads(test) {
			return true
		}
	}
	return false
}

// ReplaceNodes returns a plan with each outermost node for which replace gives a non-nil result replaced by it, in the
// plans of subqueries too.
func ReplaceNodes(n Node, replace func(Node) Node) Node {
	if replaced := replace(n); replaced != nil {
		return replaced
	}
	return MapPlans(n, func(n Node) Node { return ReplaceNodes(n, replace) })
}

// MapPlans returns a copy of a node with f applied to its inputs, and then to the plans of its subqueries.
func MapPlans(n Node, f func(Node) Node) Node {
	var inExpr func(*Expr) *Expr
	inExpr = func(e *Expr) *Expr {
		return e.Replace(func(e *Expr) *Expr {
			if e.Plan == nil {
				return nil
			}
			subquery := e.WithArgs(MapExprs(e.Args, inExpr)...)
			subquery.Plan = f(e.Plan)
			return subquery
		})
	}
	return n.Map(f, inExpr)
}

// Renames returns assignments that define each of to as the same element of from.
func Renames(from, to []*Column) []Assignment {
	assignments := make([]Assignment, len(to))
	for i, c := range to {
		assignments[i] = Assignment{c, from[i].Ref()}
	}
	return assignments
}

// Renamed returns n with the columns that Renames defines.
func Renamed(n Node, from, to []*Column) Node {
	return &Project{Input: n, Assignments: Renames(from, to)}
}

// ReplaceDeep is Replace that also reaches into the plans of subqueries, and tells replace when it is in one.
func (e *Expr) ReplaceDeep(replace func(e *Expr, inSubquery bool) *Expr) *Expr {
	return e.replaceDeep(replace, false)
}

func (e *Expr) replaceDeep(replace func(*Expr, bool) *Expr, inSubquery bool) *Expr {
	return e.Replace(func(e *Expr) *Expr {
		if replaced := replace(e, inSubquery); replaced != nil || e.Plan == nil {
			return replaced
		}
		subquery := e.WithArgs(MapExprs(e.Args, func(arg *Expr) *Expr { return arg.replaceDeep(replace, inSubquery) })...)
		subquery.Plan = MapPlan(e.Plan, func(e *Expr) *Expr { return e.replaceDeep(replace, true) })
		return subquery
	})
}

// MapPlan applies f to the expressions of every node of a plan.
func MapPlan(n Node, f func(*Expr) *Expr) Node {
	return n.Map(func(input Node) Node { return MapPlan(input, f) }, f)
}
