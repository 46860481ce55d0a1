package querygen

import "fmt"

// guardedIntegers would fail for some value of their operand, but for a guard that every plan must respect.
var guardedIntegers = []string{
	"CASE WHEN %[1]s <> 0 THEN 100 / %[1]s END",
	"CASE WHEN %[1]s = 0 THEN 7 WHEN 100 / %[1]s > 30 THEN 8 END",
	"CASE WHEN %[1]s BETWEEN -9 AND 9 THEN %[1]s * 1000 ELSE 0 END",
	"coalesce(CASE WHEN %[1]s = 0 THEN 0 END, 100 %% %[1]s)",
}

// guarded returns an integer with a part that fails if it is computed for the wrong rows.
func (g *generator) guarded(s scope) expr {
	defer g.node()()
	operand, template := g.leaf(s, integer), pick(g, guardedIntegers...)
	switch {
	case g.chance(20):
		operand, template = g.leaf(s, text), "CASE WHEN %[1]s IN ('9', '10') THEN %[1]s::integer END"
	case s.canNest() && g.tries(subqueries, 30):
		template = "CASE WHEN %[1]s < %[1]s THEN (SELECT j::integer FROM " + pick(g, g.schema.tables...).sql + ") ELSE 1 END"
	}
	return expr{sql: fmt.Sprintf(template, operand.sql), typ: integer}
}

// failure is an expression that fails for some values of its operand, and its SQLSTATE.
type failure struct{ sql, code string }

// Each goes through concat, which PostgreSQL never computes while it plans. So only a row can raise the error.
var failingExprs = []failure{
	{"1 / (length(concat(%s)) %% 2)", "22012"},
	{"(length(concat(%s)) * 20000::bigint)::smallint", "22003"},
	{"nullif(concat(%s), '')::boolean", "22P02"},
}

// failing returns a statement that fails or not as the rows of a query decide, and the SQLSTATE if it does.
func (g *generator) failing(r result) (sql, code string) {
	defer g.node()()
	rows := g.alias(source{sql: "(" + r.sql + ")", columns: r.columns, rows: r.rows}, nil)
	column := pick(g, rows.columns...)
	if g.tries(subqueries, 25) {
		return fmt.Sprintf("SELECT (SELECT %s FROM %s)", column.sql, rows.sql), "21000"
	}
	f := pick(g, failingExprs...)
	return fmt.Sprintf("SELECT %s, %s FROM %s", list(rows.columns), fmt.Sprintf(f.sql, column.sql), rows.sql), f.code
}
