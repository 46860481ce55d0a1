package querygen

import "fmt"

// These are the joins and subqueries that are not on a plain equality, and that have operators of their own.

// unequalLink returns a band, an OR of equalities or a search of an array, over pairs of columns that compare.
func (g *generator) unequalLink(pairs [][2]expr) string {
	side := g.roll(2)
	one, other := pick(g, pairs...), pick(g, pairs...)
	if g.chance(70) { // A point in an interval.
		other = pick(g, filter(pairs, func(pair [2]expr) bool { return pair[side].sql == one[side].sql })...)
	}
	bound := func(pair [2]expr, operators ...string) string {
		condition := pair[side].sql + " " + pick(g, operators...) + " " + pair[1-side].sql
		if open := pair[g.roll(2)]; g.chance(30) {
			return "(" + open.sql + " IS NULL OR " + condition + ")"
		}
		return condition
	}
	switch kind := g.roll(10); {
	case kind < 5:
		return "(" + bound(one, ">", ">=") + " AND " + bound(other, "<", "<=") + ")"
	case kind < 7 && g.has(arrays) && one[0].typ == one[1].typ && one[0].typ.feature != arrays && one[1-side].typ == other[1-side].typ:
		return fmt.Sprintf("%s = ANY (ARRAY[%s, %s, NULL])", one[side].sql, one[1-side].sql, other[1-side].sql)
	}
	return "(" + bound(one, "=") + " OR " + bound(other, "=") + ")"
}

// unequalSubquery returns a table's rows with the row of another that is nearest to each, or those that are NOT IN the other.
func (g *generator) unequalSubquery() source {
	outer, inner := pick(g, g.schema.tables...), pick(g, g.schema.tables...)
	var pairs [][2]expr
	for _, o := range outer.columns {
		for _, i := range inner.columns {
			if o.typ == i.typ && g.has(o.typ.feature) {
				pairs = append(pairs, [2]expr{{sql: "o." + o.name, typ: o.typ}, {sql: "n." + i.name, typ: i.typ}})
			}
		}
	}
	if pairs == nil {
		return outer
	}
	key, moment := pick(g, pairs...), pick(g, pairs...)
	if g.chance(30) {
		return derived(outer.rows, fmt.Sprintf("SELECT i FROM %s o WHERE (%s, %s) NOT IN (SELECT %s, %s FROM %s n)",
			outer.sql, key[0].sql, moment[0].sql, key[1].sql, moment[1].sql, inner.sql), outer.columns[0].typ)
	}
	conditions := pick(g, "", key[1].sql+" = "+key[0].sql+" AND ") + moment[1].sql + pick(g, " < ", " <= ", " > ", " >= ") + moment[0].sql
	nearest := fmt.Sprintf("SELECT n.j FROM %s n WHERE %s ORDER BY %s %s, n.j %s", inner.sql, conditions, moment[1].sql,
		pick(g, "DESC", "ASC", "DESC NULLS LAST", "NULLS FIRST"), pick(g, "LIMIT 1", "LIMIT 2", "LIMIT 1 OFFSET 1"))
	return derived(2*outer.rows, fmt.Sprintf("SELECT o.i, p.j FROM %s o %s LATERAL (%s) p ON true", outer.sql, pick(g, "JOIN", "LEFT JOIN"), nearest),
		outer.columns[0].typ, inner.columns[1].typ)
}
