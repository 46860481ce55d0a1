package querygen

import (
	"fmt"
	"strings"
)

// Schema is a few small tables, divided between the PostgreSQL sources a and b and, for an even seed, the MySQL source m and the
// SQLite source s.
type Schema struct {
	Options string // clauses of CREATE DATABASE
	Shared  string // the script for what both sources define
	A, B    string // the scripts for each one's tables
	M, S    Foreign
	// Stored, for every fourth seed, has pgsmj make materialized views that stand in for the tables under their bare names.
	Stored string

	seed   uint64
	tables []source
}

// NewSchema returns the schema for a seed.
func NewSchema(seed uint64) *Schema {
	d := &dice{state: seed}
	s := &Schema{
		Options: pick(d, "", "LOCALE 'en_US.UTF-8'", "LOCALE_PROVIDER icu ICU_LOCALE 'en' LOCALE 'C'"),
		Shared: "CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');\n" +
			"CREATE COLLATION english (provider = libc, locale = 'en_US.UTF-8');\n",
		seed: seed,
	}
	// The tables draw on a few types only, so that any two have columns to join on.
	palette := append([]*dataType{numeric, text}, shuffled(d, dataTypes)[:6]...)
	for i, rows := range shuffled(d, []int{pick(d, 0, 0, 1), 3, 5, 6, 7, 8, 9, 14}) {
		script, name := &s.A, "a"
		if i == 1 || i > 1 && d.chance(50) {
			script, name = &s.B, "b"
		}
		var table source
		var definition string
		switch {
		case seed%2 == 0 && i%3 == 2:
			name, table = "m", s.M.addTable(d, fmt.Sprint("t", i), rows, palette, mysqlColumns)
		case seed%2 == 0 && i > 2 && i%3 == 0:
			name, table = "s", s.S.addTable(d, fmt.Sprint("t", i), rows, palette, sqliteColumns)
		default:
			table, definition = newTable(d, fmt.Sprint("t", i), rows, palette)
		}
		if seed%4 == 1 && d.chance(80) {
			s.Stored += fmt.Sprintf("CREATE MATERIALIZED VIEW public.%s AS TABLE %s.%[1]s ORDER BY %[3]s;\n",
				table.sql, name, pick(d, "i", "j", "i, j", "j, k", "k", "l", "m, i", "n DESC"))
		} else if d.chance(70) {
			table.sql = name + "." + table.sql
		}
		*script += definition
		s.tables = append(s.tables, table)
	}
	return s
}

func newTable(d roller, name string, rows int, palette []*dataType) (table source, script string) {
	table = source{sql: name, rows: max(rows, 1)}
	var definitions []string
	cells := make([][]string, rows)
	for i, t := range append([]*dataType{integer, integer}, shuffled(d, palette)[:5]...) {
		declared := pick(d, append([]string{t.name}, t.modified...)...)
		column := expr{name: string(rune('i' + i)), typ: t}
		if declared != t.name {
			column.spelling = unique
		}
		definition := column.name + " " + declared
		if t.collation != "" {
			definition += " COLLATE " + t.collation
		}
		isKey, nulls := i == 0 && d.chance(60), pick(d, 0, 10, 20, 20, 50)
		if isKey {
			definition += " PRIMARY KEY"
		} else if nulls == 0 {
			definition += " NOT NULL"
		}
		for row := range cells {
			switch value := t.value(d); {
			case isKey:
				cells[row] = append(cells[row], fmt.Sprint(row))
			case d.chance(nulls):
				cells[row] = append(cells[row], "NULL")
			case t == numeric && declared != t.name: // a precision rules out the infinities
				cells[row] = append(cells[row], quote(strings.Replace(value, "Infinity", "3", 1)))
			default:
				cells[row] = append(cells[row], quote(value))
			}
		}
		table.columns, definitions = append(table.columns, column), append(definitions, definition)
	}

	script = tableScript(name, definitions, shuffled(d, cells))
	if d.chance(70) {
		script += "ANALYZE " + name + ";\n"
	}
	return table, script
}

func tableScript(name string, definitions []string, rows [][]string) string {
	script := fmt.Sprintf("CREATE TABLE %s (%s);\n", name, commas(definitions))
	for _, row := range rows {
		script += fmt.Sprintf("INSERT INTO %s VALUES (%s);\n", name, commas(row))
	}
	return script
}

func commas(items []string) string { return strings.Join(items, ", ") }
