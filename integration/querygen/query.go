package querygen

import (
	"cmp"
	"fmt"
	"slices"
)

// demand is what the user of a query needs from it.
type demand struct {
	types    []*dataType // nil leaves the columns free
	spelling spelling    // arbitrary allows any, and varied any but arbitrary
	oneRow   bool        // at most
	ordered  bool
}

// result is a query and what is known of its answer.
type result struct {
	sql     string
	columns []expr // without names
	rows    int    // at most
	ordered bool
}

// query returns a SELECT, a set operation or VALUES, perhaps with WITH before it and ORDER BY and LIMIT after.
func (g *generator) query(s scope, wanted demand) result {
	defer g.node()()
	with := ""
	g.when(g.tries(ctes, 15) && s.canNest(), func() { with, s.ctes = g.with(s) })
	var r result
	switch {
	case g.tries(setOps, 15) && s.canNest():
		r = g.setOperation(s, wanted)
	case g.tries(valuesLists, 2):
		end := g.ending(wanted)
		r = g.finish(s, g.values(s, end.demandOnRows(wanted)), end, nil)
	default:
		r = g.selection(s, wanted)
	}
	r.sql = with + r.sql
	return r
}

func (g *generator) setOperation(s scope, wanted demand) result {
	defer g.node()()
	operator := pick(g, "UNION ALL", "UNION ALL", "UNION", "UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	end := g.ending(wanted)
	end.picks = end.picks || operator != "UNION ALL"
	branch := end.demandOnRows(wanted)
	s.nesting--
	left := g.query(s, branch)
	branch.types = nil
	for _, column := range left.columns {
		branch.types = append(branch.types, g.narrower(column.typ))
	}
	right := g.query(s, branch)

	r := result{sql: fmt.Sprintf("(%s) %s (%s)", left.sql, operator, right.sql), rows: left.rows + right.rows}
	for i, column := range left.columns {
		// Each side may have one spelling, but not the same.
		combined := expr{typ: column.typ}
		if column.spelling == arbitrary || right.columns[i].spelling == arbitrary {
			combined.spelling = arbitrary
		}
		r.columns = append(r.columns, combined)
	}
	return g.finish(s, r, end, nil)
}

func (g *generator) values(s scope, wanted demand) result {
	defer g.node()()
	types := wanted.types
	if types == nil {
		types = []*dataType{integer, pick(g, text, numeric, g.anyType())}[:1+g.roll(2)]
	}
	r := result{rows: 1 + g.roll(4)}
	rows := make([]string, r.rows)
	for i := range rows {
		var row []expr
		for _, t := range types {
			row = append(row, wanted.spell(g.expr(s, t, g.roll(2))))
		}
		rows[i] = "(" + list(row) + ")"
	}
	for _, t := range types {
		r.columns = append(r.columns, expr{typ: t})
	}
	r.sql = "VALUES " + commas(rows)
	return r
}

func (d demand) spell(e expr) expr {
	if d.spelling != unique {
		return e
	}
	e.spelling = varied // a column's one spelling need not be that of the columns that it is combined with
	return e.respelled()
}

// with returns a WITH clause, and the CTEs that can be seen after it.
func (g *generator) with(s scope) (clause string, visible []source) {
	defer g.node()()
	defer func(wasFree bool) { g.largeIsFree = wasFree }(g.largeIsFree)
	g.largeIsFree = false // A CTE may be joined with itself.
	clause = "WITH "
	var definitions []string
	for range 1 + g.roll(2) {
		cte := source{sql: g.name("w")}
		var body result
		if g.tries(recursion, 25) {
			clause, body = "WITH RECURSIVE ", g.recursive(s.inner(), cte.sql)
		} else {
			body = g.query(s.inner(), demand{spelling: arbitrary})
		}
		cte.columns, cte.rows = named(body.columns), body.rows
		var names []string
		for _, column := range cte.columns {
			names = append(names, column.name)
		}
		definitions = append(definitions, fmt.Sprintf("%s(%s) AS %s(%s)",
			cte.sql, commas(names), pick(g, "", "", "MATERIALIZED ", "NOT MATERIALIZED "), body.sql))
		s.ctes = append(slices.Clip(s.ctes), cte)
	}
	return clause + commas(definitions) + " ", s.ctes
}

func named(columns []expr) []expr {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].name = fmt.Sprint("v", i+1)
	}
	return columns
}

// recursive returns the body of a CTE whose first column counts the steps, and so ends them.
func (g *generator) recursive(s scope, name string) result {
	defer g.node()()
	start := g.alias(pick(g, g.schema.tables...), nil)
	columns := []expr{{typ: integer}}
	for _, column := range some(g, filter(start.columns, func(e expr) bool { return uncollated(e.typ) }), 2) {
		columns = append(columns, expr{typ: column.typ})
	}
	// The two terms must agree even on type modifiers, which a cast removes.
	payload := func(from relation) (items string) {
		for _, column := range columns[1:] {
			e := demand{spelling: unique}.spell(g.expr(s.over(from), column.typ, 1))
			items += ", " + e.sql + "::" + column.typ.name
		}
		return items
	}

	step := g.alias(source{sql: name, columns: named(columns), rows: start.rows}, nil)
	counter, steps, rows := step.columns[0].sql, 1+g.roll(3), 4*start.rows
	if g.chance(50) {
		table := g.alias(pick(g, g.schema.tables...), nil)
		step.sql += pick(g, " JOIN ", " LEFT JOIN ") + table.sql + " ON " + cmp.Or(g.link(step.columns, table.columns, true), counter+" = "+table.columns[0].sql)
		step.columns, step.rows = append(step.columns, table.columns...), step.rows*table.rows
		steps, rows = min(steps, 2), 2*step.rows // rather too few, but an equality keeps few of the pairs
	}
	return result{columns: columns, rows: rows, sql: fmt.Sprintf(
		"SELECT 0%s FROM %s %s SELECT %s + 1%s FROM %s WHERE %[4]s < %[7]d",
		payload(start), start.sql, pick(g, "UNION ALL", "UNION"), counter, payload(step), step.sql, steps)}
}
