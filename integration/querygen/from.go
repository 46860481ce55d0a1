package querygen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// source is something that FROM can give an alias to.
type source struct {
	sql     string
	columns []expr // with names, if it is a table or a CTE
	rows    int    // at most
	keyed   string // of a table whose column i is its primary key: its name at its source
}

// relation is an item of FROM, or several.
type relation struct {
	sql     string
	columns []expr
	rows    int // at most
}

// tableRows is the size of a typical table.
const tableRows = 7

// from returns a FROM clause, and the conditions for WHERE that join its items.
func (g *generator) from(s scope) (r relation, links []string) {
	defer g.node()()
	r = g.joins(s)
	if s.runs*r.rows <= maxRuns && g.chance(12) {
		next := g.alias(g.source(s.over(r), true), nil)
		links = append(links, g.link(r.columns, next.columns, false))
		r = relation{r.sql + ", " + next.sql, slices.Concat(r.columns, next.columns), r.rows * next.rows}
	}
	return r, links
}

func (g *generator) joins(s scope) relation {
	defer g.node()()
	r := g.alias(g.source(s, false), nil)
	for percent := 50; s.runs*r.rows <= maxRuns && g.chance(percent); percent -= 15 {
		r = g.join(s, r)
	}
	return r
}

func (g *generator) join(s scope, left relation) relation {
	defer g.node()()
	kind := pick(g, "JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
	beside := s
	beside.runs *= left.rows

	var right relation
	if g.chance(12) && beside.runs*tableRows <= maxRuns {
		right = g.join(beside, g.alias(pick(g, g.schema.tables...), nil))
		right.sql = "(" + right.sql + ")"
	} else {
		canSeeLeft := kind == "JOIN" || kind == "LEFT JOIN"
		if canSeeLeft {
			beside = s.over(left)
		}
		item := g.source(beside, canSeeLeft)
		if g.chance(40) {
			if joined, ok := g.joinUsing(left, kind, item); ok {
				return joined
			}
		}
		right = g.alias(item, nil)
	}

	joined := relation{columns: slices.Concat(left.columns, right.columns), rows: joinRows(left, right)}
	if g.chance(5) && kind == "JOIN" {
		joined.sql = left.sql + " CROSS JOIN " + right.sql
		return joined
	}
	conditions := []string{g.link(left.columns, right.columns, kind == "FULL JOIN")}
	if conditions[0] != "" || kind != "FULL JOIN" {
		g.when(g.chance(15), func() { conditions = append(conditions, g.link(left.columns, right.columns, false)) })
		g.when(g.chance(25), func() { conditions = append(conditions, g.predicate(s.over(joined), 1)) })
	}
	connective := " AND "
	if g.chance(10) && kind != "FULL JOIN" {
		connective = " OR "
	}
	joined.sql = fmt.Sprintf("%s %s %s ON %s", left.sql, kind, right.sql, connect(conditions, connective))
	return joined
}

func joinRows(left, right relation) int { return max(left.rows*right.rows, left.rows+right.rows) }

// connect joins the conditions that are not empty.
func connect(conditions []string, connective string) string {
	conditions = filter(conditions, func(c string) bool { return c != "" })
	if len(conditions) == 0 {
		return "true"
	}
	return strings.Join(conditions, connective)
}

// joinUsing joins an item by giving some of its columns the names of the left side's, if any are of the same types.
func (g *generator) joinUsing(left relation, kind string, item source) (joined relation, ok bool) {
	defer g.node()()
	names := make([]string, len(item.columns))
	var using []string
	var merged []expr
	for _, l := range some(g, filter(left.columns, func(e expr) bool { return e.name != "" }), 2) {
		for i, r := range item.columns {
			// PostgreSQL cannot hash a date against a timestamp, so the types of a FULL JOIN are kept equal.
			fits := l.typ == r.typ || l.typ.accepts(r.typ) && kind != "FULL JOIN"
			if fits && names[i] == "" && r.spelling != arbitrary {
				names[i], using = l.name, append(using, l.name)
				merged = append(merged, expr{sql: l.name, name: l.name, typ: l.typ})
				break
			}
		}
	}
	if using == nil {
		return relation{}, false
	}
	right := g.alias(item, names)
	joined = relation{columns: merged, rows: joinRows(left, right)}
	for _, column := range slices.Concat(left.columns, right.columns) {
		if slices.Contains(using, column.name) {
			column.name = ""
			if !column.isColumn {
				continue // merged by an earlier join, and now hidden
			}
		}
		joined.columns = append(joined.columns, column)
	}
	joined.sql = fmt.Sprintf("%s %s %s USING (%s)", left.sql, kind, right.sql, commas(using))
	if g.chance(20) {
		joined.sql = fmt.Sprintf("%s NATURAL %s %s", left.sql, kind, right.sql)
	}
	return joined, true
}

// alias makes a source a relation. If its columns are renamed, those that names leaves empty get unused names.
func (g *generator) alias(item source, names []string) relation {
	defer g.node()()
	alias := g.name("r")
	if names == nil && (g.chance(30) || item.columns[0].name == "") {
		names = make([]string, len(item.columns))
	}
	r := relation{sql: item.sql + " " + alias, rows: item.rows}
	for i, column := range item.columns {
		reference := expr{sql: alias + "." + column.name, typ: column.typ, spelling: column.spelling, isColumn: true}
		reference.origin = cmp.Or(column.origin, reference.sql)
		if names != nil {
			if names[i] == "" {
				names[i] = g.name("c")
			}
			reference.sql, reference.name = alias+"."+names[i], names[i]
		}
		if g.has(column.typ.feature) {
			r.columns = append(r.columns, reference.settled())
		}
	}
	if names != nil {
		r.sql += "(" + commas(names) + ")"
	}
	return r
}

// source returns a table, CTE, subquery or function. If it may be lateral, the scope's columns are those to its left.
func (g *generator) source(s scope, mayBeLateral bool) source {
	defer g.node()()
	keyword := ""
	if g.tries(laterals, 45) && mayBeLateral {
		keyword = "LATERAL "
	} else {
		s.columns = nil
	}
	switch {
	case g.largeIsFree && s.runs <= tableRows && g.chance(80):
		g.largeIsFree = false
		return g.largeSource()
	case g.chance(4):
		return g.pitfall()
	case len(s.ctes) > 0 && g.chance(55):
		return pick(g, s.ctes...)
	case s.canNest() && g.chance(35):
		result := g.query(s.inner(), demand{spelling: arbitrary})
		return source{sql: keyword + "(" + result.sql + ")", columns: result.columns, rows: result.rows}
	case g.tries(valuesLists, 5):
		result := g.values(s.inner(), demand{})
		return source{sql: keyword + "(" + result.sql + ")", columns: result.columns, rows: result.rows}
	case g.tries(setReturning, 7):
		call := g.setReturningCall(s.flat())
		item := source{sql: pick(g, "", keyword) + call.sql, columns: []expr{{typ: call.typ}}, rows: setRows}
		if g.chance(35) {
			item.sql, item.columns = item.sql+" WITH ORDINALITY", append(item.columns, expr{typ: bigint})
		}
		return item
	}
	return pick(g, g.schema.tables...)
}

// setRows is the most rows that setReturningCall gives.
const setRows = 5

func (g *generator) setReturningCall(s scope) expr {
	if g.tries(arrays, 50) {
		element := pick(g, integer, text)
		return expr{sql: g.expand(s, "unnest((<"+element.name+"[]>)[:4])", element, 1), typ: element}
	}
	call := pick(g, "generate_series(1, 3)", "generate_series(0, <T> % 5)", "generate_series(2, <T> % 3, -1)")
	return expr{sql: g.expand(s, call, integer, 0), typ: integer}
}
