package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// A correlated subquery costs a source one run for each outer row, unless an index makes each run short. Here it is run for all the
// outer rows together, and once for each distinct value that it reads from them. So in
//
//	SELECT count(*) FROM totals x WHERE total > (SELECT avg(total) FROM totals y WHERE y.store = x.store)
//
// the average is computed for a dozen stores, however many totals there are.

const (
	// A source may do maxRework times the work of reading a subquery's tables and outer rows once, and affordableWork in any case.
	maxRework      = 10
	affordableWork = 1e7
)

// oncePerValue returns the outer rows joined with what compute adds to each distinct combination of the columns that a subquery reads.
// compute is given those combinations, and the subquery made to read them.
func oncePerValue(outer, subquery algebra.Node, guards []*algebra.Expr, compute func(outer, subquery algebra.Node) algebra.Node) algebra.Node {
	rows := spool(outer)
	d := rows.domain(algebra.OuterColumns(subquery), guards)
	wanted, keys := d.rows(), algebra.Copies(d.columns)
	values := &algebra.Group{Input: wanted.node, Keys: algebra.Renames(wanted.copies, keys)}
	columns := outer.Columns()
	join := &algebra.Join{
		Kind: algebra.LeftJoin, Left: &algebra.Replay{Definition: rows.definition, From: columns, Output: columns},
		Right: compute(values, algebra.MapPlan(subquery, renaming(d.columns, keys))),
	}
	for i, c := range d.columns {
		same := algebra.NewPredicate(algebra.Same, c.Ref(), keys[i].Ref())
		same.Func, same.InputCollation = equalityOf(c.Type), c.Collation
		if c.Type == value.Varchar {
			same.Args = algebra.MapExprs(same.Args, asText)
		}
		join.Conditions = append(join.Conditions, same)
	}
	return &algebra.Let{Definition: rows.definition, Plan: outer, Input: join}
}

// sharesResults reports whether outer rows are likely to repeat what a subquery reads of them, and may then share its result.
func sharesResults(outer, subquery algebra.Node) bool {
	columns := algebra.OuterColumns(subquery).Filter(outer.Columns())
	isVolatile := algebra.ContainsExpr(subquery, (*algebra.Expr).CallsVolatile)
	if len(columns) == 0 || isVolatile || isTiny(outer) ||
		slices.ContainsFunc(columns, func(c *algebra.Column) bool { return c.EqualValuesMayDiffer() || equalityOf(c.Type) == nil }) {
		return false
	}
	return algebra.ContainsNode(outer, func(n algebra.Node) bool { return len(n.Inputs()) > 1 }) ||
		!slices.ContainsFunc(columns, func(c *algebra.Column) bool { return c.Table != nil && 2*distinct(c.Ref(), 0) > c.Table.Rows })
}

// isSlowAtSource reports whether a plan has a correlated subquery that its source would take quadratic time over.
func (p *planner) isSlowAtSource(n algebra.Node) bool {
	defer clear(p.estimates) // They are made without the sources' help.
	return algebra.ContainsNode(n, func(n algebra.Node) bool {
		if let, is := n.(*algebra.Let); is {
			p.spooledRows[let.Definition] = p.rows(let.Plan)
		}
		var subqueries []algebra.Node
		if join, is := n.(*algebra.Join); is && join.Lateral {
			subqueries = append(subqueries, join.Right)
		}
		for _, e := range algebra.Exprs(n) {
			e.Walk(func(e *algebra.Expr) {
				if e.IsSubquery() {
					subqueries = append(subqueries, e.Plan)
				}
			})
		}
		return len(n.Inputs()) > 0 && slices.ContainsFunc(subqueries, func(subquery algebra.Node) bool {
			outer := algebra.OuterColumns(subquery)
			runs := p.rows(n.Inputs()[0])
			once := runs + p.workOfRun(subquery, nil, false)
			return runs*p.workOfRun(subquery, outer, false) > max(affordableWork, maxRework*once) && hasLocalKey(subquery, outer)
		})
	})
}

// hasLocalKey reports whether a subquery compares its rows with the outer ones in a way that pgsmj can sort or hash by.
func hasLocalKey(subquery algebra.Node, outer algebra.ColumnSet) bool {
	isKey := func(e *algebra.Expr) bool {
		return (equates(e) || isInequality(e)) && outer.Touches(e.Args[0]) != outer.Touches(e.Args[1]) && e.Args[0].Type.Orderable()
	}
	return algebra.ContainsNode(subquery, func(n algebra.Node) bool {
		filter, is := n.(*algebra.Filter)
		return is && slices.ContainsFunc(conjuncts(filter.Conditions), isKey)
	})
}

// workOfRun estimates the rows that a source reads for one run of a subquery. stopsEarly says that only its first rows are wanted.
func (p *planner) workOfRun(n algebra.Node, outer algebra.ColumnSet, stopsEarly bool) (work float64) {
	switch n := n.(type) {
	case *algebra.Limit:
		stopsEarly = !n.Fence
	case *algebra.Group:
		stopsEarly = all(n.Aggregates, func(a algebra.Assignment) bool { return a.Expr.Func.Name == "min" || a.Expr.Func.Name == "max" })
	case *algebra.Filter:
		if probed, found := p.workByIndex(n.Conditions, outer, stopsEarly); found {
			return probed
		}
	case *algebra.Scan, *algebra.Replay:
		return p.rows(n)
	}
	for _, input := range n.Inputs() {
		work += p.workOfRun(input, outer, stopsEarly)
	}
	return work
}

// workByIndex estimates the rows that an index finds for one outer row, if there is one that serves a condition.
func (p *planner) workByIndex(conditions []*algebra.Expr, outer algebra.ColumnSet, stopsEarly bool) (work float64, found bool) {
	for _, e := range conjuncts(conditions) {
		if !outer.Touches(e) || len(e.Args) < 2 {
			continue
		}
		for _, arg := range e.Args {
			c := attributeOf(arg)
			if c == nil || outer[c] || !mayHaveIndex(c) {
				continue
			}
			rows := 1.0 // An index is trusted, unless it is known to find many rows for each value.
			if isEquality(e) && !stopsEarly {
				rows = c.Table.Rows / distinct(arg, c.Table.Rows+1)
			}
			if !found || rows < work {
				work, found = rows, true
			}
		}
	}
	return work, found
}

// mayHaveIndex is true for a column of a view too, since nothing is known of the tables under it.
func mayHaveIndex(c *algebra.Column) bool {
	return c.Table.RemoteKind != "r" && len(c.Table.Indexes) == 0 || slices.ContainsFunc(c.Table.Indexes, func(index *algebra.Index) bool {
		return slices.Contains(index.Columns, c.Attribute.Number) || slices.Contains(index.Columns, 0)
	})
}

// equalityOf returns the operator that a join on two values of a type is keyed on, or nil.
func equalityOf(t *value.Type) *algebra.Function {
	switch {
	case t == value.Varchar:
		t = value.Text
	case t.Category == value.EnumCategory:
		t = builtin.TypeNamed("anyenum")
	}
	if equal := builtin.Exact("=", t, t); equal != nil && equal.Equality {
		return equal
	}
	return nil
}
