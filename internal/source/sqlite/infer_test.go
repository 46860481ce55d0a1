package sqlite

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
	"testing"

	"pgsmj/internal/base/lists"
)

func TestViewOutputs(t *testing.T) {
	tables := map[string][]output{
		"t": {{name: "i", declaration: "INT"}, {name: "r", declaration: "REAL"}, {name: "s", declaration: "TEXT"}},
		"u": {{name: "i", declaration: "INT"}, {name: "end", declaration: "DATETIME"}, {name: "d", declaration: "DATE"}, {name: "loose"}},
	}
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.ExecContext(t.Context(), "CREATE TABLE t (i, r, s); CREATE TABLE u (i, end, d, loose)"); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{
		"SELECT i + 1, i / 2 half, i * r AS x, -i, +s, s + 1, 1e-3, 0x1F, .5, 9223372036854775808 FROM t":           "INTEGER INTEGER REAL INTEGER TEXT NUMERIC REAL INTEGER REAL REAL",
		"SELECT s || i, s || i + 1, s -> 'a', s ->> 'a', s LIKE 'a', i IS DISTINCT FROM r, i ISNULL, ~r FROM t":     "TEXT NUMERIC TEXT ? INTEGER INTEGER INTEGER INTEGER",
		"SELECT count(*), sum(DISTINCT i), avg(i), max(r, i), min(s), sum(r) FILTER (WHERE i > 0) OVER () w FROM t": "INTEGER INTEGER REAL REAL TEXT REAL",
		"SELECT lag(s, 1) OVER w, iif(s, 1, 2.5), nullif(i, ''), coalesce(i, 'none') FROM t WINDOW w AS ()":         "TEXT REAL INT ANY",
		"SELECT CASE s WHEN 'a' THEN end ELSE d END x, CASE WHEN s THEN CASE WHEN 1 THEN 2 END END FROM t, u":       "TIMESTAMP INTEGER",
		"SELECT CAST(s AS big int), CAST(s AS decimal(5, 2)), CAST(i AS date), s COLLATE NOCASE c, x'00' FROM t":    "INTEGER NUMERIC NUMERIC TEXT BLOB",
		`SELECT [r], "R" 'a''s', main.t.r /* , s */, "none", rowid, TRUE, NULL -- , s` + "\n FROM main.t":           "REAL REAL REAL TEXT INTEGER INTEGER NULL",
		"SELECT * FROM t LEFT JOIN u USING (i)":                                                                 "INT REAL TEXT DATETIME DATE ?",
		"SELECT b.*, a.r FROM (t AS a NATURAL JOIN u b) WHERE 1":                                                "INT DATETIME DATE ? REAL",
		"SELECT (SELECT max(d) FROM u), (SELECT r FROM u), x, loose + 1 FROM (SELECT r, i * r x FROM t), u":     "DATE REAL REAL NUMERIC",
		"SELECT NULL, i, s, s FROM t UNION ALL SELECT d, 1.5, upper(i), i FROM u ORDER BY 1":                    "DATE REAL TEXT ANY",
		"WITH t(a) AS MATERIALIZED (VALUES (1), (2.5)), v AS (SELECT a FROM t) SELECT * FROM v, (VALUES ('a'))": "REAL TEXT",
		"WITH RECURSIVE n(a, b) AS (SELECT 1, 1 UNION SELECT b, b / 2.0 FROM n LIMIT 3) SELECT * FROM n":        "REAL REAL",
	} {
		if _, err := db.ExecContext(t.Context(), query); err != nil {
			t.Errorf("%s: %v", query, err)
		}
		outputs := viewOutputs("CREATE VIEW v AS "+query, func(name string) []output { return tables[name] })
		got := strings.Join(lists.Map(outputs, func(c output) string { return cmp.Or(c.declaration, "?") }), " ")
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
		}
	}
}

// Only SQLite's own check of the text stands between a file and this code.
func FuzzViewOutputs(f *testing.F) {
	f.Add("CREATE VIEW v AS WITH n(a) AS (SELECT 1 UNION SELECT a FROM n) SELECT CASE a WHEN 1 THEN lag(a) END, t.* FROM n, t NATURAL JOIN (t)")
	f.Add("AS SELECT AS, (, ') FROM . JOIN \xff")
	f.Fuzz(func(t *testing.T, definition string) {
		for _, c := range viewOutputs(definition, func(string) []output { return []output{{name: "a", declaration: "DATE"}} }) {
			if !slices.Contains([]string{unknown, alwaysNull, anyValue, integerType, realType, numberType, textType, blobType, "DATE"}, c.declaration) {
				t.Errorf("a column is declared as %q", c.declaration)
			}
		}
	})
}
