package integration

import (
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sys/unix"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// startWithOnly serves one source, called app.
func startWithOnly(t *testing.T, url string, adjust ...func(*engine.Config)) *proxy {
	t.Helper()
	only := func(c *engine.Config) { c.Sources = []engine.Source{{Name: "app", URL: url}} }
	return startProxy(t, new(dataSet), defaultBudget, append([]func(*engine.Config){only}, adjust...)...)
}

// inBothModes runs a check with pushdown off, and then on.
func inBothModes(t *testing.T, conn *pgconn.PgConn, check func()) {
	t.Helper()
	for _, mode := range []string{"off", "on"} {
		pgtest.Exec(t, conn, "SET pgsmj.pushdown = "+mode)
		check()
	}
}

// expectAnswers takes pairs of a query and its rows.
func expectAnswers(t *testing.T, conn *pgconn.PgConn, cases [][2]string) {
	t.Helper()
	inBothModes(t, conn, func() {
		t.Helper()
		for _, c := range cases {
			expectRows(t, conn, c[0], c[1])
		}
	})
}

func columnTypesOf(table string) string {
	return "SELECT atttypid::regtype FROM pg_attribute WHERE attrelid = '" + table + "'::regclass AND attnum > 0 ORDER BY attnum"
}

const ordersScript = `
	CREATE TABLE orders (id INTEGER PRIMARY KEY, name TEXT, price NUMERIC, weight REAL, n INTEGER, at DATETIME, doc TEXT);
	INSERT INTO orders VALUES (1, 'ann', 997, 0.5, 1, 1710000000, '{"a": 997, "b": "x"}'), (2, 'bob', 3277.5, 2, 5, 1720000000, '{"a": 16387.5}');
	CREATE VIEW totals AS SELECT id, price * n AS total FROM orders;
	CREATE VIEW summary AS SELECT name, count(*) n, sum(weight) weight, max(at) latest, round(avg(total), 1) mean FROM orders JOIN totals USING (id) GROUP BY 1;
	CREATE VIEW parties AS SELECT name, n, 'buyer' AS role FROM orders UNION SELECT upper(name), weight, NULL FROM orders UNION SELECT 'all', 6, 7;
	CREATE VIEW fields AS SELECT doc ->> 'a' AS a, json_extract(doc, '$.b') AS b, doc ->> 'c' AS c FROM orders;`

func TestSQLiteViewsHaveTypes(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, ordersScript)
	conn := startWithOnly(t, file.url).connect(t)
	expectAnswers(t, conn, [][2]string{
		{"SELECT max(total), min(total) FROM totals", "16387.5 997"},
		{"SELECT id FROM totals WHERE total > 1000", "2"},
		{columnTypesOf("summary"), "text, bigint, double precision, timestamp without time zone, double precision"},
		{"SELECT * FROM summary WHERE n = 1 AND name = 'bob'", "bob 1 2 2024-07-03 09:46:40 16387.5"},
		{columnTypesOf("parties"), "text, double precision, text"},
		{"SELECT name, n FROM parties WHERE name IN ('ANN', 'bob') OR role = '7' ORDER BY n", "ANN 0.5, bob 5, all 6"},
		{columnTypesOf("fields"), "numeric, text, text"},
		{"SELECT max(a), max(b) FROM fields", "16387.5 x"},
	})
	// A type that the rows have shown does not change with them.
	file.exec(t, `UPDATE orders SET doc = '{"a": "none"}'; CREATE TABLE other (x)`)
	expectRows(t, conn, "SELECT count(*) FROM other", "0")
	expectError(t, conn, "SELECT a FROM fields", pgerr.DataException, "none", "--column-type app.fields.a=text")
}

// The last release read totals.total as text and parties.name as bytea, and stored those types in its views.
func TestViewsOutlastSQLiteFallbackTypes(t *testing.T) {
	t.Parallel()
	file, folder := newSQLite(t, ordersScript), t.TempDir()
	t.Run("as they were", func(t *testing.T) {
		p := startWithOnly(t, file.url, withDataDir(folder), withColumnTypes(t, "app.totals.total=text", "app.parties.name=bytea"))
		pgtest.Exec(t, p.connect(t), `SET search_path = public;
			CREATE VIEW plain AS TABLE app.totals;
			CREATE VIEW top AS SELECT max(total) FROM plain;
			CREATE VIEW nines AS SELECT t.label FROM app.totals t(id, label) WHERE label LIKE '9%' GROUP BY label;
			CREATE VIEW lengths AS SELECT length(total) FROM plain;
			CREATE VIEW names AS SELECT name FROM app.parties;
			CREATE VIEW digits AS SELECT encode(name, 'hex') FROM app.parties WHERE name = 'ann';
			CREATE MATERIALIZED VIEW kept AS TABLE top`)
	})
	expectAnswers(t, startWithOnly(t, file.url, withDataDir(folder)).connect(t), [][2]string{
		{"TABLE top", "16387.5"},
		{columnTypesOf("plain"), "bigint, numeric"},
		{"TABLE nines", "997"},
		{"TABLE lengths ORDER BY 1", "3, 7"},
		{"SELECT count(*) FROM names WHERE name LIKE 'a%'", "2"},
		{"TABLE digits", "616e6e"},
		{"REFRESH MATERIALIZED VIEW kept; TABLE kept", "16387.5"},
	})
}

func TestSQLiteSpellingsAgreeWithFilters(t *testing.T) {
	t.Parallel()
	const script = `
		CREATE TABLE moments (at DATETIME, day DATE); CREATE INDEX by_at ON moments (at);
		INSERT INTO moments SELECT column1, column1 FROM (VALUES (1710000000), (1710000000000), (1710000000000000), (1710000000000000000),
			(julianday('2024-03-09 16:00')), ('2024-03-09 16:00:00 +0000 UTC'), ('2024-03-09 17:00:00 +0100 CET m=+0.25'), ('2024-03-09 16:00:00 UTC'),
			('2024-03-09T16:00:00Z'), (1600000000000), ('2025-01-01'));
		CREATE TABLE things (id GUID, opens TIME, name TEXT); CREATE INDEX by_name ON things (name);
		INSERT INTO things VALUES (x'a0eebc999c0b4ef8bb6d6bb9bd380a11', '2000-01-01 07:15:00', 'é'),
			('{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}', '07:15', x'c3a9'), (NULL, '09:00', x'7a')`
	for _, encoding := range []string{"UTF-8", "UTF-16"} {
		path := filepath.Join(t.TempDir(), "app.db")
		runSQLite(t, path, "PRAGMA encoding = '"+encoding+"';"+script)
		expectAnswers(t, startWithOnly(t, "sqlite:"+path).connect(t), [][2]string{
			{"SELECT count(*) FROM moments WHERE at = '2024-03-09 16:00'", "9"},
			{"SELECT count(*) FROM moments WHERE at >= '2024-01-01' AND day < '2024-03-10'", "9"},
			{"SELECT day, count(*) FROM moments GROUP BY 1 ORDER BY 1", "2020-09-13 1, 2024-03-09 9, 2025-01-01 1"},
			{"SELECT count(*) FROM things WHERE id = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11' AND opens = '07:15'", "2"},
			{"SELECT name FROM things WHERE name = 'é'", "é, é"},
			{"SELECT name FROM things WHERE name <> 'é'", "z"},
			{"SELECT name FROM things WHERE name NOT IN ('z', 'y')", "é, é"},
			{"SELECT name FROM things WHERE name LIKE 'é%'", "é, é"},
			{"SELECT count(*) FROM things WHERE name IN ('z', NULL)", "1"},
			{"SELECT count(*) FROM things a JOIN things b USING (name) WHERE a.opens = '07:15'", "4"},
			{"SELECT name, count(*) FROM things GROUP BY 1 ORDER BY 2", "z 1, é 2"},
		})
	}
}

func TestViewsGoOnReadingSQLiteAsTheyDid(t *testing.T) {
	t.Parallel()
	file, folder := newSQLite(t, `CREATE TABLE logins (who GUID, at DATETIME, ok BOOLEAN, fee DECIMAL(9, 2));
		INSERT INTO logins VALUES ('6F9619FF-8B86-4011-B42D-00C04FC964FF', 1710000000, 1, 10.5);
		CREATE VIEW latest AS SELECT max(at) AS at FROM logins;
		CREATE VIEW padded AS SELECT ok, fee FROM logins UNION ALL SELECT 0, fee * 0.5 FROM logins`), t.TempDir()
	t.Run("as they were", func(t *testing.T) {
		types := withColumnTypes(t, "app.logins.who=text", "app.latest.at=text", "app.padded.ok=boolean")
		pgtest.Exec(t, startWithOnly(t, file.url, withDataDir(folder), types).connect(t), `SET search_path = public;
			CREATE VIEW sixes AS SELECT left(who, 2) FROM app.logins WHERE who LIKE '6F%';
			CREATE VIEW seconds AS SELECT at::bigint FROM app.latest;
			CREATE VIEW fees AS SELECT sum(fee) FROM app.padded WHERE ok`)
	})
	expectAnswers(t, startWithOnly(t, file.url, withDataDir(folder)).connect(t), [][2]string{
		{"TABLE sixes", "6F"}, {"TABLE seconds", "1710000000"}, {"TABLE fees", "10.50"},
	})
}

func TestSQLiteGUIDOrderWaitsForAValue(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, "CREATE TABLE people (id GUID)")
	conn := startWithOnly(t, file.url).connect(t)
	expectRows(t, conn, "SELECT count(id) FROM people", "0")
	file.exec(t, "INSERT INTO people VALUES (x'99bceea00b9cf84ebb6d6bb9bd380a11')")
	expectRows(t, conn, "TABLE people", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")
	expectRows(t, startWithOnly(t, file.url+"?guid=standard").connect(t), "TABLE people", "99bceea0-0b9c-f84e-bb6d-6bb9bd380a11")
}

func TestSQLiteGUIDsFromDotNET(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, `CREATE TABLE people (id UNIQUEIDENTIFIER); CREATE TABLE visits (person GUID); CREATE VIEW last AS SELECT max(person) FROM visits;
		INSERT INTO people VALUES (x'99bceea00b9cf84ebb6d6bb9bd380a11'), (x'01000000020003000000000000000004');
		INSERT INTO visits VALUES (x'01000000020003000000000000000004'), ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11')`)
	expectAnswers(t, startWithOnly(t, file.url).connect(t), [][2]string{
		{"SELECT id FROM people JOIN visits ON person = id ORDER BY 1", "00000001-0002-0003-0000-000000000004, a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"TABLE last", "00000001-0002-0003-0000-000000000004"},
	})
}

func TestSQLiteGroupsWithoutHidingMisfits(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, `CREATE TABLE sales (shop TEXT COLLATE NOCASE, year INT, n INTEGER, state TEXT);
		WITH RECURSIVE up(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM up WHERE i < 1000) INSERT INTO sales SELECT 'a', 2024, i, 'paid' FROM up;
		INSERT INTO sales VALUES ('A', 2024, 9223372036854775807, 'paid'), ('A', 2024, 9223372036854775807, 'paid'), ('A', 2024, -5, 'paid'),
			(NULL, 2023, NULL, 'paid')`)
	p := startWithOnly(t, file.url)
	conn := p.connect(t)
	const totals = "SELECT shop, year, count(*), sum(n), min(n) FROM sales WHERE state = 'paid' AND year > 2023 GROUP BY 1, 2 ORDER BY 3"
	const want = "A 2024 3 18446744073709551609 -5, a 2024 1000 500500 1"
	expectRows(t, conn, totals, want)
	if read := p.engine.Status().RowsRead["app"]; read != 2 {
		t.Errorf("%d rows were read for 2 groups", read)
	}
	expectAnswers(t, conn, [][2]string{{totals, want}, {"SELECT sum(n) IS NULL FROM sales WHERE year = 2023", "t"}})

	file.exec(t, "INSERT INTO sales VALUES ('b', 2022, 1.5, 'odd'), ('b', 2022, 9, 'odd'), ('c', '', 1, 'late'), (x'ff', 2021, 1, 'void')")
	inBothModes(t, conn, func() {
		for sql, value := range map[string]string{
			"SELECT sum(n) FROM sales":                                         "1.5",
			"SELECT max(n) FROM sales WHERE state = 'odd'":                     "1.5",
			"SELECT count(*) FROM sales WHERE n > 1":                           "1.5",
			"SELECT count(*) FROM sales GROUP BY year":                         `""`,
			"SELECT count(*) FROM sales GROUP BY shop":                         `\xff`,
			"SELECT count(*) FROM sales WHERE shop <> 'a'":                     `\xff`,
			"SELECT count(*) FROM sales GROUP BY year ORDER BY 1 DESC LIMIT 1": `""`,
		} {
			expectError(t, conn, sql, pgerr.DataException, "The value is", value)
		}
	})
}

func TestSQLiteExtensions(t *testing.T) {
	t.Parallel()
	conn := startWithOnly(t, "sqlite:testdata/sqlite/extensions.db").connect(t)
	expectAnswers(t, conn, [][2]string{
		{"SELECT relname FROM pg_class WHERE relnamespace = 'app'::regnamespace AND relname LIKE 'notes%'", "notes"},
		{`SELECT title, "the body" IS NULL, url FROM notes ORDER BY 1`, "Milk f a, Tax t 7"},
		{`SELECT title FROM notes WHERE "the body" LIKE '%milk'`, "Milk"},
		{"SELECT body FROM page_index ORDER BY 1", "five, one, six"},
		{"SELECT count(*), count(body) FROM bare", "1 0"},
		{"TABLE starred ORDER BY 2", "Milk 3, Tax 4"},
	})
	// The last digits depend on the C library.
	rounded := func(table string) (values []string) {
		for _, text := range slices.Concat(pgtest.Query(t, conn, "TABLE "+table+" ORDER BY id")...) {
			if f, err := strconv.ParseFloat(text, 64); err == nil {
				text = strconv.FormatFloat(f, 'g', 12, 64)
			}
			values = append(values, text)
		}
		return values
	}
	if got, want := rounded("math"), rounded("math_results"); !slices.Equal(got, want) || len(got) == 0 {
		t.Errorf("the math functions give\n%q, and SQLite's own\n%q", got, want)
	}
	expectError(t, conn, "TABLE searched", pgerr.UndefinedTable)
	expectError(t, conn, "TABLE circular", pgerr.FDWError, "its own content")
}

func TestSQLiteApplicationCollation(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "contacts.db")
	runSQLite(t, path, `CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, town TEXT COLLATE NOCASE);
		CREATE INDEX by_name ON people (name);
		INSERT INTO people VALUES (1, 'ann', 'ely'), (2, 'Bob', 'Ely'), (3, 'Ann', 'Ayr'), (4, 'cy', NULL);
		CREATE TABLE tags (tag TEXT COLLATE NOCASE PRIMARY KEY, n INT) WITHOUT ROWID; INSERT INTO tags VALUES ('a', 1), ('B', 2);
		CREATE VIEW listed AS SELECT name, town FROM people ORDER BY town;
		CREATE VIEW anns AS SELECT id FROM people WHERE name = 'ANN';
		CREATE VIEW towns AS SELECT town FROM people GROUP BY town;
		CREATE VIEW last AS SELECT town FROM people ORDER BY town DESC LIMIT 1;
		PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'LOCALIZED')`)
	conn := startWithOnly(t, "sqlite:"+path).connect(t)
	expectAnswers(t, conn, [][2]string{
		{"SELECT name FROM people ORDER BY 1", "Ann, Bob, ann, cy"},
		{"SELECT id FROM people WHERE name IN ('Bob', 'ann') ORDER BY 1", "1, 2"},
		{"SELECT name, count(*) FROM people WHERE name LIKE '_nn' GROUP BY 1 ORDER BY 1", "Ann 1, ann 1"},
		{"SELECT count(*), count(name) FROM people", "4 4"},
		{"SELECT n FROM tags WHERE tag = 'B'", "2"},
		{"SELECT count(*) FROM (TABLE listed LIMIT 3) l", "3"},
		{"SELECT name FROM listed WHERE town = 'Ely'", "Bob"},
	})
	for _, view := range []string{"anns", "towns", "last"} {
		expectError(t, conn, "TABLE "+view, pgerr.FeatureNotSupported, view, "LOCALIZED")
	}
}

// lockExclusively takes the lock that an application in another process would. SQLite's own would be lost when pgsmj closed the file.
func lockExclusively(t *testing.T, path string) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err == nil {
		err = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLKW, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSQLiteLocks(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"DELETE", "WAL"} {
		path := filepath.Join(t.TempDir(), "history.db")
		runSQLite(t, path, "PRAGMA journal_mode = "+mode+"; CREATE TABLE t (v INT); INSERT INTO t VALUES (1)")
		before := startWithOnly(t, "sqlite:"+path+"?busy_timeout=20").connect(t)
		patient := startWithOnly(t, "sqlite:"+path).connect(t)

		db, err := sql.Open("sqlite3", "file:"+path+"?_sync=0&vfs=unix-none&_locking_mode=EXCLUSIVE")
		application := newForeign(t, db, err, "", path, "INSERT INTO t VALUES (2)")
		lock := lockExclusively(t, path)
		after := startWithOnly(t, "sqlite:"+path+"?busy_timeout=20", func(c *engine.Config) { c.Log = slog.New(slog.DiscardHandler) }).connect(t)
		expectError(t, before, "SELECT sum(v) FROM app.t", pgerr.LockNotAvailable, "locked by another program", "immutable=1")
		expectError(t, after, "SELECT sum(v) FROM app.t", pgerr.UnableToConnect, "locked by another program", "immutable=1")

		immutable := startWithOnly(t, "sqlite:"+path+"?mode=ro&immutable=1").connect(t)
		expectAnswers(t, immutable, [][2]string{{"SELECT sum(v) FROM t", "3"}})
		pgtest.Exec(t, immutable, "BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t")
		application.exec(t, "INSERT INTO t VALUES (4)")
		expectError(t, immutable, "TABLE t", pgerr.SerializationFailure)

		waiting := patient.Exec(t.Context(), "SELECT sum(v) FROM t")
		if err := errors.Join(application.conn.Close(), db.Close(), lock.Close()); err != nil {
			t.Fatal(err)
		}
		if results, err := waiting.ReadAll(); err != nil || string(results[0].Rows[0][0]) != "7" {
			t.Errorf("after the wait: %v, %v", results, err)
		}
		expectRows(t, after, "SELECT sum(v) FROM app.t", "7")
	}
}

func TestSQLiteGeneratedColumnHasAType(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, `CREATE TABLE lines (n INTEGER, price REAL, total AS (n * price), label AS (n || 'x') STORED);
		INSERT INTO lines VALUES (1, 997), (5, 3277.5); CREATE VIEW doubled AS SELECT total, total * 2 AS twice FROM lines`)
	expectAnswers(t, startWithOnly(t, file.url).connect(t), [][2]string{
		{"SELECT max(total), max(label) FROM lines", "16387.5 5x"}, {"SELECT max(total), max(twice) FROM doubled", "16387.5 32775"},
	})
}
