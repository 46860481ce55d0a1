package algebra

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

// OuterColumns returns the columns that a plan reads and does not produce: those of the queries around a subquery.
func OuterColumns(n Node) ColumnSet {
	outer, available := ColumnSet{}, ColumnSet{}
	for _, input := range n.Inputs() {
		for c := range OuterColumns(input) {
			outer[c] = true
		}
		for _, c := range input.Columns() {
			available[c] = true
		}
	}
	for _, e := range Exprs(n) {
		e.Walk(func(e *Expr) {
			switch {
			case e.Op == ColumnRef:
				outer[e.Column] = true
			case e.Plan != nil:
				for c := range OuterColumns(e.Plan) {
					outer[c] = true
				}
				for _, c := range e.Plan.Columns() {
					available[c] = true
				}
			}
		})
	}
	for c := range available {
		delete(outer, c)
	}
	return outer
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
