package querygen

import "fmt"

// A pitfall is a derived table whose rows a plausible rewrite would change. It needs several parts to meet in just the right way,
// which the rest of the grammar brings about too rarely. Its tables and columns are random, and so is the query around it.

// pitfall returns one, or else a table.
func (g *generator) pitfall() source {
	defer g.node()()
	table := pick(g, g.schema.tables...)
	switch kind := g.roll(14); {
	case kind >= 10 && g.has(subqueries) && g.has(laterals):
		return g.unequalSubquery()
	case kind < 6 && g.has(twins):
		return g.twinPitfall()
	case kind < 7:
		return g.keyPitfall()
	case kind < 8 && g.has(groupingSets):
		sets := pick(g, "p, ROLLUP (q)", "CUBE (1, 2)", "GROUPING SETS (q, p)")
		// PostgreSQL itself takes the two keys for one in the query around them, so they are hidden in a text.
		return derived(4*table.rows, fmt.Sprintf(
			"SELECT concat(p, '/', q), n FROM (SELECT j AS p, j AS q, count(*) AS n FROM %s GROUP BY %s OFFSET 0) g", table.sql, sets), text, bigint)
	case kind < 9 && g.has(windows) && g.has(failures):
		// Only the first row needs the default, and its divisor is not 0.
		call := pick(g, "lag(n, 1, 10 / (2 - n))", "first_value(10 / (2 - n))", "lead(10 / (n - 1))")
		return derived(table.rows, fmt.Sprintf("SELECT %s OVER (ORDER BY n) FROM (SELECT row_number() OVER () AS n FROM %s) numbered",
			call, table.sql), bigint)
	case g.has(functions):
		// The squares are too large for a numeric, or too fine.
		value := pick(g, "j * 0 + 1e66000", "j * 1e-9000")
		return derived(1, fmt.Sprintf("SELECT scale(%s(%s)) FROM %s", pick(g, "variance", "stddev_pop"), value, table.sql), integer)
	}
	return table
}

func derived(rows int, sql string, types ...*dataType) source {
	item := source{sql: "(" + sql + ")", rows: rows}
	for _, t := range types {
		item.columns = append(item.columns, expr{typ: t})
	}
	return item
}

// keyPitfall groups by a primary key, which a child table may repeat, and reads another column.
func (g *generator) keyPitfall() source {
	table := g.schema.twins[0] // It has a child.
	if g.chance(50) {
		table = pick(g, filter(g.schema.tables, func(t source) bool { return t.keyed != "" })...)
	}
	other := pick(g, table.columns[1:]...).name // It may come from any row of the group.
	return derived(table.rows, fmt.Sprintf("SELECT i, count(*), num_nulls(%s) + num_nonnulls(%[1]s) FROM %s GROUP BY i", other, table.keyed),
		table.columns[0].typ, bigint, integer)
}

// twinPitfall tells equal values apart, above something that must see them all together.
func (g *generator) twinPitfall() source {
	tables := shuffled(g, g.schema.twins)
	one, other := tables[0], tables[1]
	kind := g.roll(3)
	column := pick(g, filter(one.columns, func(e expr) bool {
		// Only citext's cast to text is no function, so that a join's keys can reach the column itself.
		return e.typ.respell != "" && e.spelling == varied && (kind < 2 || e.typ.name == "citext")
	})...)
	t := column.typ
	column.sql = column.name
	counterpart := filter(other.columns, func(e expr) bool { return e.typ == t })[0].name
	isRespelled := fmt.Sprintf("concat(v) = concat(%s)", expr{sql: "v", typ: t}.respelled().sql)
	// With count(*), PostgreSQL 15 can stop a partition early for a condition of the query around it, and lose rows.
	peers := "sum(1) OVER (PARTITION BY " + column.sql + ")"
	switch {
	case kind == 0 && g.has(setOps):
		return derived(one.rows, fmt.Sprintf("SELECT v FROM (SELECT %s FROM %s EXCEPT SELECT %s FROM %s) d(v) WHERE %s",
			column.respelled().sql, one.sql, counterpart, other.sql, isRespelled), t)
	case kind == 1 && g.has(windows):
		calls := shuffled(g, []string{peers, "sum(1) OVER (PARTITION BY j)"})
		return derived(one.rows, fmt.Sprintf("SELECT * FROM (SELECT %s, %s FROM %s) d(v, m, n) WHERE %s",
			column.sql, commas(calls), one.sql, isRespelled), t, bigint, bigint)
	case g.has(windows):
		return derived(one.rows, fmt.Sprintf("SELECT n FROM (SELECT %s, %s FROM %s) d(v, n) WHERE v::text IN (SELECT %s::text FROM %s WHERE i < 3)",
			column.sql, peers, one.sql, counterpart, other.sql), bigint)
	}
	return one
}
