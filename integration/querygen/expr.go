package querygen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// anyExpr returns an expression of a type that the scope has, most often just a column.
func (g *generator) anyExpr(s scope) expr {
	defer g.node()()
	column := g.column(s)
	switch {
	case g.chance(25):
		return g.expr(s, column.typ, 2)
	case g.chance(12):
		return g.expr(s, g.anyType(), 2)
	}
	return column
}

func (g *generator) column(s scope) expr {
	if len(s.columns) == 0 {
		return g.leaf(s, integer)
	}
	return pick(g, s.columns...)
}

func (g *generator) anyType() *dataType {
	return pick(g, filter(dataTypes, func(t *dataType) bool { return g.has(t.feature) })...)
}

// expr returns an expression of a type, with at most depth levels of operators.
func (g *generator) expr(s scope, t *dataType, depth int) expr {
	defer g.node()()
	switch {
	case depth == 0 || !g.chance(70):
		return g.leaf(s, t)
	case t == boolean && g.chance(70):
		return expr{sql: g.predicate(s, depth-1), typ: t}
	case s.canNest() && g.tries(subqueries, 25):
		return g.scalarSubquery(s, t)
	case t == integer && g.tries(failures, 15):
		return g.guarded(s)
	case g.chance(65):
		if known := g.usable(operations[t.name]); known != nil {
			return expr{sql: g.expand(s, pick(g, known...), t, depth-1), typ: t}
		}
	}
	return expr{sql: g.expand(s, pick(g, conditionals...), t, depth-1), typ: t}
}

// leaf returns a column or a constant.
func (g *generator) leaf(s scope, t *dataType) expr {
	defer g.node()()
	ofType := func(e expr) bool { return e.typ == t }
	candidates := filter(s.columns, ofType)
	if outer := filter(s.outer, ofType); len(outer) > 0 && (g.chance(20) || len(candidates) == 0) {
		candidates = outer
	}
	if len(candidates) == 0 || g.chance(15) {
		return g.constant(t)
	}
	return pick(g, candidates...)
}

var negativeNumber = regexp.MustCompile(`^[(\s-]+[\d.]+\)+$`)

var plainNumber = regexp.MustCompile(`^\d{1,9}(\.\d+)?$`)

func (g *generator) constant(t *dataType) expr {
	value := t.value(g)
	switch {
	case g.chance(6):
		value = "NULL::" + t.name
	case t == boolean:
	case plainNumber.MatchString(value) && (t == integer || t == numeric && strings.Contains(value, ".")):
	default:
		value = quote(value) + "::" + t.name
	}
	return expr{sql: value, typ: t}
}

// key returns an expression for GROUP BY or ORDER BY, where a bare constant or name would mean an output column.
func (g *generator) key(s scope) expr {
	e := g.anyExpr(s)
	if (!strings.ContainsAny(e.sql, "(:") || negativeNumber.MatchString(e.sql)) && !e.isColumn {
		e.sql += "::" + e.typ.name
	}
	return e
}

var placeholder = regexp.MustCompile(`<[a-zA-Z][a-z0-9\[\]]*>`)

// expand fills in a template for an expression of type t.
func (g *generator) expand(s scope, template string, t *dataType, depth int) string {
	template = strings.ReplaceAll(template, " COLLATE <C>", collateClause(t))
	return placeholder.ReplaceAllStringFunc(template, func(hole string) string {
		switch name := hole[1 : len(hole)-1]; name {
		case "T":
			return g.expr(s, t, depth).sql
		case "N":
			return g.expr(s, g.narrower(t), depth).sql
		case "P":
			return g.predicate(s, depth)
		case "A":
			column := g.column(s)
			return g.expr(s, pick(g, filter([]*dataType{integer, column.typ}, uncollated)...), depth).sql
		default:
			return g.expr(s, typeNamed(name), depth).sql
		}
	})
}

func uncollated(t *dataType) bool { return t.collation == "" }

func collateClause(t *dataType) string {
	if uncollated(t) {
		return ""
	}
	return " COLLATE " + t.collation
}

// narrower returns t, or at times a type that converts to it.
func (g *generator) narrower(t *dataType) *dataType {
	if len(t.narrower) > 0 && g.chance(25) {
		return typeNamed(pick(g, t.narrower...))
	}
	return t
}

// usable returns the templates whose features are on.
func (g *generator) usable(groups []templates) (usable []string) {
	for _, group := range groups {
		if g.has(group.feature) {
			usable = append(usable, group.sql...)
		}
	}
	return usable
}

func (g *generator) scalarSubquery(s scope, t *dataType) expr {
	if element, isArray := strings.CutSuffix(t.name, "[]"); isArray && g.chance(70) {
		elements := g.query(s.inner(), demand{types: []*dataType{typeNamed(element)}, ordered: true})
		return expr{sql: "ARRAY(" + elements.sql + ")::" + t.name, typ: t}
	}
	result := g.query(s.inner(), demand{types: []*dataType{t}, oneRow: true, spelling: arbitrary})
	return expr{sql: "(" + result.sql + ")", typ: t, spelling: result.columns[0].spelling}.settled()
}

// predicate returns a condition, with at most depth levels of AND, OR and NOT.
func (g *generator) predicate(s scope, depth int) string {
	defer g.node()()
	switch {
	case depth > 0 && g.chance(30):
		return g.expand(s, pick(g, connectives...), boolean, depth-1)
	case s.canNest() && g.tries(subqueries, 35):
		return g.subqueryTest(s)
	case g.chance(15):
		return g.expand(s, pick(g, g.usable(operations["boolean"])...), boolean, 0)
	case g.tries(rowValues, 6):
		left := []expr{g.column(s), g.column(s)}
		return fmt.Sprintf("((%s) %s (%s))", list(left), g.comparison(), list(g.counterparts(s, left)))
	}
	left := g.column(s)
	if g.chance(25) {
		left = g.expr(s, left.typ, depth)
	}
	if g.chance(35) {
		return "(" + left.sql + " " + g.expand(s, pick(g, tests...), left.typ, 0) + ")"
	}
	return fmt.Sprintf("(%s %s %s)", left.sql, g.comparison(), g.expr(s, g.narrower(left.typ), min(depth, 1)).sql)
}

func (g *generator) operator() string { return pick(g, "=", "<>", "<", "<=", ">", ">=") }

func (g *generator) comparison() string {
	if g.chance(20) {
		return pick(g, "IS DISTINCT FROM", "IS NOT DISTINCT FROM")
	}
	return g.operator()
}

// counterparts returns something to compare with each of the expressions.
func (g *generator) counterparts(s scope, exprs []expr) []expr {
	others := slices.Clone(exprs)
	for i, e := range exprs {
		others[i] = g.leaf(s, g.narrower(e.typ))
	}
	return others
}

func (g *generator) subqueryTest(s scope) string {
	if !g.chance(60) {
		return "(" + pick(g, "", "NOT ") + "EXISTS (" + g.query(s.inner(), demand{spelling: arbitrary}).sql + "))"
	}
	left := []expr{g.anyExpr(s.flat())}
	if g.tries(rowValues, 25) {
		left = append(left, g.column(s))
	}
	wanted := demand{spelling: arbitrary}
	for _, e := range left {
		wanted.types = append(wanted.types, g.narrower(e.typ))
	}
	test := pick(g, "IN", "NOT IN")
	if g.chance(35) {
		test = g.operator() + pick(g, " ANY", " ALL")
	}
	return fmt.Sprintf("((%s) %s (%s))", list(left), test, g.query(s.inner(), wanted).sql)
}

// link returns a condition that relates two sets of columns, or "" if they have no types in common.
// A strict link is one that PostgreSQL can run a FULL JOIN on.
func (g *generator) link(left, right []expr, strict bool) string {
	defer g.node()()
	var pairs [][2]expr
	for _, l := range left {
		for _, r := range right {
			if l.typ == r.typ || !strict && l.typ.comparesWith(r.typ) {
				pairs = append(pairs, [2]expr{l, r})
			}
		}
	}
	if pairs == nil {
		return ""
	}
	if !strict && g.chance(15) {
		return g.unequalLink(pairs)
	}
	pair, operator := pick(g, pairs...), "="
	if !strict {
		if g.chance(25) {
			operator = pick(g, "IS NOT DISTINCT FROM", g.comparison())
		}
		if side := g.roll(2); g.chance(20) {
			pair[side] = g.expr(scope{columns: []expr{pair[side]}}, pair[side].typ, 1)
		}
	}
	first := g.roll(2)
	return pair[first].sql + " " + operator + " " + pair[1-first].sql
}
