package querygen

import "fmt"

// A schema has two large tables, of more rows than a batch holds. A query reads them in one place at most, so that its work stays
// a small multiple of their size.

const (
	leastLargeRows = 1100
	// largeWeight is the number of rows that a large table counts as. It lets one small table be joined to it, or one
	// subquery run for each of its rows.
	largeWeight = 25
)

// largeSource returns a large table, or the two joined on the key of one.
func (g *generator) largeSource() source {
	defer g.node()()
	tables := shuffled(g, g.schema.large)
	if !g.chance(65) {
		return tables[0]
	}
	left, right := g.alias(tables[0], nil), g.alias(tables[1], nil)
	columns := append(some(g, left.columns, 4), some(g, right.columns, 4)...)
	key, other := left.columns[0].sql, right.columns[g.roll(2)].sql
	condition := fmt.Sprintf(pick(g, "%s = %s", "%s::text = %s::text", "%s / 2 = %s", "%s::numeric = %s / 3 + 1.0"), key, other)
	item := source{rows: largeWeight, sql: fmt.Sprintf("(SELECT %s FROM %s %s %s ON %s)",
		list(columns), left.sql, pick(g, "JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"), right.sql, condition)}
	for _, column := range columns {
		item.columns = append(item.columns, expr{typ: column.typ, spelling: column.spelling, origin: column.origin})
	}
	return item
}
