package querygen

import (
	"fmt"
	"strings"
)

// Schema is a few small tables and two large ones, divided between the PostgreSQL sources a and b and, for an even seed, the MySQL
// source m and the SQLite source s.
type Schema struct {
	Options string // clauses of CREATE DATABASE
	Shared  string // the script for what both sources define
	A, B    string // the scripts for each one's tables
	M, S    Foreign
	// Stored, for half of the even seeds and half of the odd, has pgsmj make materialized views that stand in for the tables under their bare names.
	Stored string

	seed   uint64
	tables []source // the small ones
	twins  []source // those of them whose columns all have equal values that print differently
	large  []source
}

// tableShape is what is settled about a table before its columns are chosen.
type tableShape struct {
	name     string
	rows     int
	palette  []*dataType
	hasKey   bool // its first column is its primary key
	hasChild bool // in PostgreSQL, a third of its rows are in a table that inherits from it, and repeat its keys
}

// NewSchema returns the schema for a seed.
func NewSchema(seed uint64) *Schema {
	d := &dice{state: seed}
	s := &Schema{
		Options: pick(d, "", "LOCALE 'en_US.UTF-8'", "LOCALE_PROVIDER icu ICU_LOCALE 'en' LOCALE 'C'"),
		Shared: "CREATE EXTENSION citext;\nCREATE EXTENSION fuzzystrmatch;\nCREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');\n" +
			"CREATE COLLATION english (provider = libc, locale = 'en_US.UTF-8');\n",
		seed: seed,
	}
	// The tables draw on a few types only, so that any two have columns to join on.
	palette := append([]*dataType{numeric, text}, shuffled(d, dataTypes)[:6]...)
	for i, rows := range shuffled(d, []int{pick(d, 0, 0, 1), 3, 5, 6, 7, 8, 9, 14}) {
		home := pick(d, "a", "b")
		switch {
		case i < 2:
			home = []string{"a", "b"}[i]
		case seed%2 == 0 && i%3 == 2:
			home = "m"
		case seed%2 == 0 && i%3 == 0:
			home = "s"
		}
		shape := tableShape{name: fmt.Sprint("t", i), rows: rows, palette: palette, hasKey: d.chance(60), hasChild: d.chance(25)}
		s.tables = append(s.tables, s.addTable(d, home, shape))
	}
	// Whatever the palette, each PostgreSQL source has a table that the pitfalls can use.
	withTwins := filter(dataTypes, func(t *dataType) bool { return t.respell != "" && t.name != "real" })
	for _, home := range []string{"a", "b"} {
		shape := tableShape{name: "twins_" + home, rows: 9, palette: withTwins, hasKey: true, hasChild: home == "a"}
		s.twins = append(s.twins, s.addTable(d, home, shape))
	}
	s.tables = append(s.tables, s.twins...)
	homes := []string{"a", "b"}
	if seed%2 == 0 {
		homes = append(homes, "m", "s")
	}
	for i, home := range shuffled(d, homes)[:2] {
		table := s.addTable(d, home, tableShape{ // Its key keeps the joins on it small.
			name: fmt.Sprint("large", i), rows: leastLargeRows + d.roll(leastLargeRows), palette: palette, hasKey: true, hasChild: d.chance(25),
		})
		table.rows = largeWeight
		s.large = append(s.large, table)
	}
	return s
}

// addTable makes a table in one of the sources, and perhaps a materialized view to stand in for it.
func (s *Schema) addTable(d roller, home string, shape tableShape) (table source) {
	var script string
	switch home {
	case "a":
		table, script = newTable(d, shape)
		s.A += script
	case "b":
		table, script = newTable(d, shape)
		s.B += script
	case "m":
		table = s.M.addTable(d, shape, mysqlColumns)
	case "s":
		table = s.S.addTable(d, shape, sqliteColumns)
	}
	qualified := home + "." + shape.name
	if shape.hasKey {
		table.keyed = qualified
	}
	switch {
	case (s.seed%4 == 1 || s.seed%4 == 2) && d.chance(60):
		s.Stored += fmt.Sprintf("CREATE MATERIALIZED VIEW public.%s AS TABLE %s ORDER BY %s;\n",
			shape.name, qualified, pick(d, "i", "j", "i, j", "j, k", "k", "l", "m, i", "n DESC"))
	case d.chance(10):
		table.sql = "ONLY " + qualified
	case d.chance(70):
		table.sql = qualified
	}
	return table
}

func newTable(d roller, shape tableShape) (table source, script string) {
	name, rows := shape.name, shape.rows
	table = source{sql: name, rows: max(rows, 1)}
	var definitions []string
	cells := make([][]string, rows)
	inherited := 0
	if shape.hasChild {
		inherited = rows / 3
	}
	for i, t := range append([]*dataType{integer, integer}, shuffled(d, shape.palette)[:5]...) {
		declared := pick(d, append([]string{t.name}, t.modified...)...)
		column := expr{name: string(rune('i' + i)), typ: t}
		if declared != t.name {
			column.spelling = unique
		}
		definition := column.name + " " + declared
		if t.collation != "" {
			definition += " COLLATE " + t.collation
		}
		isKey, nulls := i == 0 && shape.hasKey, pick(d, 0, 10, 20, 20, 50)
		if isKey {
			definition += " PRIMARY KEY"
		} else if nulls == 0 {
			definition += " NOT NULL"
		}
		for row := range cells {
			switch value := t.value(d); {
			case isKey:
				cells[row] = append(cells[row], fmt.Sprint(row%(rows-inherited)))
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

	script = tableScript(name, definitions, shuffled(d, cells[:rows-inherited]))
	if inherited > 0 {
		script += fmt.Sprintf("CREATE TABLE %s_child () INHERITS (%[1]s);\n", name) + insertScript(name+"_child", cells[rows-inherited:])
	}
	if d.chance(70) {
		script += "ANALYZE " + name + ";\n"
	}
	return table, script
}

func tableScript(name string, definitions []string, rows [][]string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s);\n", name, commas(definitions)) + insertScript(name, rows)
}

func insertScript(name string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	lists := make([]string, len(rows))
	for i, row := range rows {
		lists[i] = "(" + commas(row) + ")"
	}
	return fmt.Sprintf("INSERT INTO %s VALUES\n%s;\n", name, strings.Join(lists, ",\n"))
}

func commas(items []string) string { return strings.Join(items, ", ") }
