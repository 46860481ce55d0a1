package algebra

import (
	"maps"
	"slices"
)

// Keep is the identity, for the half of Node.Map that a rewrite leaves alone.
func Keep[T any](x T) T { return x }

// MapExprs applies f to each expression.
func MapExprs(exprs []*Expr, f func(*Expr) *Expr) []*Expr {
	mapped := make([]*Expr, len(exprs))
	for i, e := range exprs {
		mapped[i] = f(e)
	}
	return mapped
}

// MapAssignments applies f to each assignment's expression.
func MapAssignments(assignments []Assignment, f func(*Expr) *Expr) []Assignment {
	mapped := make([]Assignment, len(assignments))
	for i, a := range assignments {
		mapped[i] = Assignment{Column: a.Column, Expr: f(a.Expr)}
	}
	return mapped
}

// Targets returns the columns that the assignments define.
func Targets(assignments []Assignment) []*Column {
	columns := make([]*Column, len(assignments))
	for i, a := range assignments {
		columns[i] = a.Column
	}
	return columns
}

// Sources returns the assignments' expressions.
func Sources(assignments []Assignment) []*Expr {
	exprs := make([]*Expr, len(assignments))
	for i, a := range assignments {
		exprs[i] = a.Expr
	}
	return exprs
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

// OuterColumns returns the columns that a plan reads and does not produce: those of the queries around a subquery.
func OuterColumns(n Node) ColumnSet {
	outer, inputs := ColumnSet{}.With(Exprs(n)...), n.Inputs()
	for _, input := range inputs {
		maps.Copy(outer, OuterColumns(input))
	}
	if len(outer) == 0 {
		return outer
	}
	for _, input := range inputs {
		for _, c := range input.Columns() {
			delete(outer, c)
		}
	}
	return outer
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
	var inExpr func(*Expr) *Expr
	inExpr = func(e *Expr) *Expr {
		return e.Replace(func(e *Expr) *Expr {
			if e.Plan == nil {
				return nil
			}
			subquery := e.WithArgs(MapExprs(e.Args, inExpr)...)
			subquery.Plan = ReplaceNodes(e.Plan, replace)
			return subquery
		})
	}
	return n.Map(func(input Node) Node { return ReplaceNodes(input, replace) }, inExpr)
}

// ContainsNode reports whether test holds for any node of a plan, or of its subqueries' plans.
func ContainsNode(n Node, test func(Node) bool) bool {
	within := func(n Node) bool { return n != nil && ContainsNode(n, test) }
	return test(n) || slices.ContainsFunc(n.Inputs(), within) || slices.ContainsFunc(Exprs(n), func(e *Expr) bool {
		return e.Contains(func(e *Expr) bool { return within(e.Plan) })
	})
}

// Tables returns the tables that a plan reads, each once.
func Tables(n Node) (tables []*Table) {
	ContainsNode(n, func(n Node) bool {
		if scan, is := n.(*Scan); is && !slices.Contains(tables, scan.Table) {
			tables = append(tables, scan.Table)
		}
		return false
	})
	return tables
}

// OnlyScan returns the scan that a plan merely filters and computes from, or nil if the plan does more.
func OnlyScan(n Node) *Scan {
	switch n := n.(type) {
	case *Scan:
		return n
	case *Filter, *Project:
		if !slices.ContainsFunc(Exprs(n), func(e *Expr) bool { return e.Contains(func(e *Expr) bool { return e.Plan != nil }) }) {
			return OnlyScan(n.Inputs()[0])
		}
	}
	return nil
}

// Renamed returns n with each of to defined as the same element of from.
func Renamed(n Node, from, to []*Column) Node {
	project := &Project{Input: n}
	for i, c := range to {
		project.Assignments = append(project.Assignments, Assignment{c, from[i].Ref()})
	}
	return project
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
