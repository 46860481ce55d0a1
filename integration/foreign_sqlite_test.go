package integration

import (
	"os"
	"testing"

	"pgsmj/integration/querygen"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

func startWithSQLite(t *testing.T, postgres, sqlite string) *proxy {
	t.Helper()
	return startProxy(t, newDataSet(t, dataSetup{a: postgres, s: querygen.Foreign{Script: sqlite}}), defaultBudget)
}

func TestSQLiteTypes(t *testing.T) {
	t.Parallel()
	const timestamp = "timestamp without time zone"
	checkMapping(t, func(script string) *proxy { return startWithSQLite(t, "", script) }, []mappedValue{
		{"int", "'9223372036854775807'", "bigint", "9223372036854775807"},
		{"unsigned big int", "2.0", "bigint", "2"},
		{"integer", "2.5", "bigint", ""},
		{"integer", "'n/a'", "bigint", ""},
		{"integer", "''", "bigint", ""},
		{"varchar(2)", "'longer'", "text", "longer"},
		{"text", "x'c3a9'", "text", "é"},
		{"text", "x'ff'", "text", ""},
		{"text", "CAST(x'ff' AS text)", "text", ""},
		{"double", "0.1 + 0.2", "double precision", "0.30000000000000004"},
		{"real", "'much'", "double precision", ""},
		{"decimal(10, 2)", "19.9", "numeric", "19.90"},
		{"decimal(10, 2)", "0.125", "numeric", "0.125"},
		{"numeric", "1e30", "numeric", "1000000000000000000000000000000"},
		{"boolean", "'t'", "boolean", "t"},
		{"boolean", "2", "boolean", ""},
		{"blob", "x''", "bytea", `\x`},
		{"date", "'2024-02-29 00:00:00'", "date", "2024-02-29"},
		{"date", "'2024-02-29 10:00:00'", "date", "2024-02-29"},
		{"date", "'2024-03-09 00:00:00 +0100 CET'", "date", "2024-03-09"},
		{"date", "-1", "date", "1969-12-31"},
		{"date", "2024", "date", ""},
		{"date", "20240309", "date", ""},
		{"date", "'01/02/03'", "date", ""},
		{"datetime", "'2024-01-01T01:00:00.5+02:00'", timestamp, "2023-12-31 23:00:00.5"},
		{"datetime", "0", timestamp, "1970-01-01 00:00:00"},
		{"datetime", "1710000000.25", timestamp, "2024-03-09 16:00:00.25"},
		{"datetime", "31536000000", timestamp, "1971-01-01 00:00:00"},
		{"datetime", "-631152000000", timestamp, "1950-01-01 00:00:00"},
		{"datetime", "1710000000123456", timestamp, "2024-03-09 16:00:00.123456"},
		{"datetime", "253402300799", timestamp, "9999-12-31 23:59:59"},
		{"datetime", "-62135596800000", timestamp, "0001-01-01 00:00:00"},
		{"datetime", "2460379", timestamp, "2024-03-09 12:00:00"},
		{"datetime", "20240309160000", timestamp, ""},
		{"datetime", "638455968000000000", timestamp, ""},
		{"datetime", "9e999", timestamp, ""},
		{"datetime", "''", timestamp, ""},
		{"timestamp, Z_ENT AS (1)", "731692800", timestamp, "2024-03-09 16:00:00"},
		{"timestamp with time zone", "'2024-01-01 10:00'", "timestamp with time zone", "2024-01-01 10:00:00+00"},
		{"time", "'10:30'", "time without time zone", "10:30:00"},
		{"time", "'2000-01-01 07:15:00.5'", "time without time zone", "07:15:00.5"},
		{"time", "'0000-01-01 07:15:00 +0000 UTC'", "time without time zone", "07:15:00"},
		{"time", "'2000-01-01'", "time without time zone", ""},
		{"json", "'12'", "json", "12"},
		{"json", "'{'", "json", ""},
		{"uuid", "x'a0eebc999c0b4ef8bb6d6bb9bd380a11'", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"point", "'1 2'", "text", "1 2"},
		{"", "1.5", "text", "1.5"},
		{"", "x'00'", "text", ""},
	})
}

const archiveScript = `
	CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE UNIQUE, age INT);
	INSERT INTO people VALUES (1, 'ann', 30), (2, 'Bob', 'unknown'), (3, '50%', NULL);
	CREATE TABLE visits (person INTEGER REFERENCES People, n INTEGER NOT NULL PRIMARY KEY) STRICT;
	WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 50000) INSERT INTO visits SELECT n % 3 + 1, n FROM up;
	CREATE TABLE tags (tag TEXT PRIMARY KEY, n INT);
	CREATE VIEW slow AS WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up) SELECT max(n) AS n FROM up;
	CREATE TABLE gone (x); CREATE VIEW broken AS SELECT x FROM gone; DROP TABLE gone;`

func TestSQLitePushdown(t *testing.T) {
	t.Parallel()
	p := startWithSQLite(t, "CREATE TABLE wanted AS SELECT generate_series(1, 20) AS n; ANALYZE", archiveScript)
	conn := p.connect(t)
	for _, c := range []struct{ sql, rows, sent string }{
		{"SELECT count(*) FROM people WHERE name = 'ANN'", "0", "`name` COLLATE BINARY IN ('ANN', x'414e4e')"},
		{"SELECT id FROM people WHERE name <> 'ANN' AND name LIKE 'b%' IS NOT TRUE ORDER BY 1", "1, 2, 3", "COLLATE BINARY NOT IN ('ANN', x'414e4e')"},
		{`SELECT id FROM people WHERE name LIKE 'b%' OR name LIKE '%\%'`, "3", "LIKE 'b%'"},
		{"SELECT id FROM people WHERE age < 40", "1", "`age` < 40"},
		{"SELECT person, count(*) FROM visits WHERE n > 49998 GROUP BY 1 ORDER BY 1 LIMIT 1", "2 1", "GROUP BY `person` ORDER BY `person` IS NULL, `person` LIMIT 1"},
		{"SELECT sum(person) FROM wanted JOIN visits USING (n)", "41", "Runtime Filter"},
	} {
		expectRows(t, conn, c.sql, c.rows)
		expectWords(t, explained(t, conn, "EXPLAIN "+c.sql), c.sent)
	}
	if read := p.engine.Status().RowsRead["s"]; read > 100 {
		t.Errorf("%d rows were read", read)
	}
	// SQLite takes any text to be greater than any number.
	expectError(t, conn, "SELECT count(*) FROM people WHERE age > 40", pgerr.DataException, `"age"`, `"s.people"`, "unknown")
}

func TestSQLiteCatalog(t *testing.T) {
	t.Parallel()
	p := startWithSQLite(t, "", archiveScript)
	conn := p.connect(t)
	expectRows(t, conn, "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 's'::regnamespace ORDER BY 1, 2",
		"people PRIMARY KEY (id), people UNIQUE (name), tags UNIQUE (tag), visits FOREIGN KEY (person) REFERENCES people(id), visits PRIMARY KEY (n)")
	expectRows(t, conn, "SELECT relname, reltuples FROM pg_class WHERE relnamespace = 's'::regnamespace AND relkind IN ('r', 'v') ORDER BY 1",
		"people 3, slow -1, tags 0, visits 50000")
	p.data.s.exec(t, "DROP VIEW broken; ALTER TABLE people DROP COLUMN age")
	expectRows(t, conn, "SELECT * FROM people WHERE id = 2", "2 Bob")

	// A file is often brought up to date by moving another into its place.
	newer := newSQLite(t, "CREATE TABLE people (name TEXT); INSERT INTO people VALUES ('new'); PRAGMA journal_mode = DELETE")
	p.data.s.exec(t, "PRAGMA wal_checkpoint(TRUNCATE)")
	if err := os.Rename(newer.name, p.data.s.name); err != nil {
		t.Fatal(err)
	}
	expectRows(t, conn, "SELECT * FROM people", "new")
}

func TestSQLiteSnapshotAndCancel(t *testing.T) {
	t.Parallel()
	p := startWithSQLite(t, "", archiveScript)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM people; SAVEPOINT s; SET LOCAL statement_timeout = 50")
	p.data.s.exec(t, "DELETE FROM visits")
	expectError(t, conn, "SELECT * FROM slow", pgerr.QueryCanceled)
	pgtest.Exec(t, conn, "ROLLBACK TO s")
	expectRows(t, conn, "SELECT count(*) FROM visits", "50000")
	pgtest.Exec(t, conn, "COMMIT")
	expectRows(t, conn, "SELECT count(*) FROM visits", "0")
	p.checkNothingLeft(t)
}
