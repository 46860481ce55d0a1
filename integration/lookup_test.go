package integration

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// shelf's bulk is far larger than its statistics say.
var shelf = dataSetup{a: `
	CREATE TYPE mood AS ENUM ('sad', 'glad');
	CREATE TABLE items (id int PRIMARY KEY, big int8, price numeric(8, 2), ratio float8, name text, code char(3), tag varchar(9),
		ok bool, day date, at timestamptz, span interval, bytes bytea, key uuid, doc jsonb, list int[], mood mood, host inet, cost money);
	INSERT INTO items SELECT n, n * 1e10, n / 4.0, n / 3.0, repeat('é''\', n - 1), n, n, n = 1, DATE '2020-02-01' + n,
		TIMESTAMPTZ '2020-02-01 23:00Z' + n * INTERVAL '1 day', n * INTERVAL '-1 day 2 hours', int4send(n), md5(n::text)::uuid,
		jsonb_build_array(n), ARRAY[n, NULL], 'glad', '10.0.0.1', n FROM generate_series(1, 3) n;
	INSERT INTO items VALUES (4);
	CREATE TABLE bulk (id int, note text) WITH (autovacuum_enabled = off);
	INSERT INTO bulk VALUES (0, '');
	ANALYZE items, bulk;
	INSERT INTO bulk SELECT n, repeat('x', 500 + n / 40000 * 300000) FROM generate_series(1, 40000) n`}

func TestLookups(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, shelf)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *proxy, *pgconn.PgConn)
	}{
		{"answers", testLookupAnswers},
		{"what is sent", testWhatLookupsSend},
		{"altered tables", testLookupsOfAlteredTables},
		{"large result", testLargeLookup},
		{"cancel", testCancelledLookup},
	} {
		t.Run(test.name, func(t *testing.T) {
			p := startProxy(t, data, defaultBudget, poolOf(1))
			test.run(t, p, p.connect(t))
			p.checkNothingLeft(t)
		})
	}
}

// prepared returns a function that executes a statement, and returns its rows or its SQLSTATE. The argument NULL is one.
func prepared(t *testing.T, conn *pgconn.PgConn, sql string) func(arguments ...string) string {
	t.Helper()
	name := rand.Text()
	if _, err := conn.Prepare(t.Context(), name, sql, nil); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return func(arguments ...string) string {
		values := make([][]byte, len(arguments))
		for i, argument := range arguments {
			if argument != "NULL" {
				values[i] = []byte(argument)
			}
		}
		result := conn.ExecPrepared(t.Context(), name, values, nil, nil)
		var rows []string
		for result.NextRow() {
			var fields []string
			for _, field := range result.Values() {
				fields = append(fields, string(field))
				if field == nil {
					fields[len(fields)-1] = "NULL"
				}
			}
			rows = append(rows, strings.Join(fields, " "))
		}
		if code := finish(t, result); code != "" {
			return string(code)
		}
		return strings.Join(rows, ", ")
	}
}

func testLookupAnswers(t *testing.T, p *proxy, conn *pgconn.PgConn) {
	reference := pgtest.ConnectTo(t, p.data.reference)
	cases := map[string][]string{
		"SELECT id FROM a.items WHERE id = ANY ($1) ORDER BY 1": {"{1}", "{2,3}", "{}", "NULL", "{NULL,4}"},
		"SELECT id FROM a.items WHERE at::date = $1":            {"2020-02-02", "2020-02-03"},
		"SELECT id FROM a.items WHERE at = $1::timestamp":       {"2020-02-02 23:00", "2020-02-03 08:00"},
	}
	for _, sql := range []string{
		"SELECT * FROM a.items WHERE id = $1",
		"SELECT FROM a.items WHERE id = $1",
		"SELECT name, id + 1, at, at::text, id, bytes FROM a.items WHERE id = $1",
		"SELECT id + $1 FROM a.items WHERE id = $1",
		"SELECT id FROM a.items WHERE $1::int IS NULL OR id > $1 ORDER BY id DESC",
		"SELECT id FROM a.items ORDER BY ratio DESC LIMIT $1",
		"SELECT id FROM a.items WHERE 6 / (id - $1) > 0 ORDER BY 1",
		"SELECT id % ($1 + 1), count(*) FROM a.items GROUP BY 1 ORDER BY 1",
		"SELECT id FROM a.items WHERE id = 1 OR false AND $1 = 1",
		"SELECT i.id, b.id FROM a.items i JOIN a.bulk b ON b.id = i.id + 1 WHERE i.id = $1",
		"SELECT id FROM a.items WHERE at = '2020-02-03 8:00'::timestamp::timestamptz AND id >= $1",
	} {
		cases[sql] = []string{"1", "2", "NULL", "0", "4", "3"}
	}
	for _, column := range strings.Fields("big price ratio name code tag ok day at span bytes key doc list mood host cost") {
		sql := fmt.Sprintf("SELECT id, %[1]s FROM a.items WHERE %[1]s = $1 ORDER BY id", column)
		for _, row := range pgtest.Query(t, reference, "SELECT "+column+" FROM a.items WHERE id < 4") {
			cases[sql] = append(cases[sql], row[0], "NULL")
		}
	}
	for sql, arguments := range cases {
		ours, theirs := prepared(t, conn, sql), prepared(t, reference, sql)
		for _, settings := range []string{"RESET ALL; SET TimeZone = UTC", "SET TimeZone = 'Asia/Tokyo'; SET DateStyle = German"} {
			pgtest.Exec(t, conn, settings)
			pgtest.Exec(t, reference, settings)
			for _, argument := range arguments {
				if got, want := ours(argument), theirs(argument); got != want {
					t.Errorf("%s with %s after %s: got %q, want %q", sql, argument, settings, got, want)
				}
			}
		}
	}
}

func testWhatLookupsSend(t *testing.T, p *proxy, conn *pgconn.PgConn) {
	lastSent := func() string {
		return pgtest.Query(t, p.monitor, `SELECT query FROM pg_stat_activity WHERE datname = $1 AND application_name = 'pgsmj'
			ORDER BY query_start DESC`, p.data.a)[0][0]
	}
	byKey := prepared(t, conn, "SELECT big FROM a.items WHERE id = $1")
	recent := prepared(t, conn, "SELECT id FROM a.items WHERE at < now()")
	for _, want := range []string{"id = 1", "id = $1", "id = $1"} {
		byKey("1")
		expectWords(t, lastSent(), want, "ON false")
	}
	owner := pgtest.ConnectTo(t, p.data.a)
	pgtest.Exec(t, owner, "SET seq_page_cost = 0; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0")
	pgtest.Exec(t, conn, "SELECT max(id) FROM a.bulk")
	expectWords(t, explained(t, owner, "EXPLAIN "+lastSent()), "One-Time Filter", "Gather")
	seen := map[string]bool{}
	for range 3 {
		recent()
		seen[lastSent()] = true
	}
	if len(seen) != 3 {
		t.Errorf("now() was kept in a plan: %v", seen)
	}
	// Other work on the only connection takes the unnamed statement's place.
	for _, other := range []string{"TABLE a.items", "SELECT 7 FROM a.items", "BEGIN ISOLATION LEVEL REPEATABLE READ", "COMMIT"} {
		byKey("1")
		pgtest.Exec(t, conn, other)
		if byKey("2") != "20000000000" {
			t.Errorf("wrong answer after %s", other)
		}
	}
}

func testLookupsOfAlteredTables(t *testing.T, p *proxy, conn *pgconn.PgConn) {
	owner := pgtest.ConnectTo(t, p.data.a)
	const create = "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 1 AS id, 7 AS level; ANALYZE t"
	for _, test := range []struct{ sql, change, want string }{
		{"SELECT * FROM a.t WHERE id = $1", "ALTER TABLE t ADD unit text", "0A000"},
		{"SELECT level FROM a.t WHERE id = $1", "ALTER TABLE t ADD unit text", "7"},
		{"SELECT level FROM a.t WHERE id = $1", "ALTER TABLE t ALTER level TYPE float4", "0A000"},
		{"SELECT sum(level)::text FROM a.t WHERE id = $1", "ALTER TABLE t ALTER level TYPE numeric USING 7.5", "7.5"},
		{"SELECT level FROM a.t WHERE id = $1", "ALTER TABLE t DROP level", "42703"},
		{"SELECT level FROM a.t WHERE id = $1", create + "; UPDATE t SET level = 8", "8"},
		{"SELECT level FROM a.t WHERE id = $1", "DROP TABLE t", "42P01"},
	} {
		// The change meets a statement that the source parses afresh, and then one that it has kept.
		for _, runs := range []int{1, 3} {
			pgtest.Exec(t, owner, create)
			pgtest.Exec(t, conn, "SELECT count(*) FROM pg_class") // which reads the catalog again
			run := prepared(t, conn, test.sql)
			for range runs {
				run("1")
			}
			pgtest.Exec(t, owner, test.change)
			if run("1") != test.want {
				t.Errorf("%s after %s: want %s", test.sql, test.change, test.want)
			}
		}
	}
}

func testLargeLookup(t *testing.T, p *proxy, conn *pgconn.PgConn) {
	const all = "SELECT id, note FROM a.bulk"
	expectSame(t, conn, pgtest.ConnectTo(t, p.data.reference), all)
	expectError(t, conn, all+" WHERE 1 / (id - 30000) < 1", pgerr.DivisionByZero)

	client := dialRaw(t, p.url())
	client.send(simple("BEGIN"), opened("all", all), executeFrame("all", 10), syncFrame)
	client.repliesThrough("Ready")
	client.repliesThrough("Ready")
	if busy := p.busyBackends(t); len(busy) != 1 || !strings.Contains(busy[0][2], "ON false") {
		t.Errorf("the source should be waiting to send the rest of a lookup: %q", busy)
	}
	// This needs the only connection, so the portal's rows are set aside.
	client.send(simple("SELECT id FROM a.items WHERE id = 1"), executeFrame("all", 0), syncFrame)
	client.repliesThrough("Ready")
	if rows := strings.Count(strings.Join(client.repliesThrough("Ready"), ""), "DataRow"); rows != 39991 {
		t.Errorf("the portal had %d more rows, want 39991", rows)
	}
	client.send(opened("unread", all), simple("ROLLBACK"))
	client.repliesThrough("Ready")
}

func testCancelledLookup(t *testing.T, p *proxy, conn *pgconn.PgConn) {
	owner, byKey := pgtest.ConnectTo(t, p.data.a), prepared(t, conn, "SELECT id FROM a.items WHERE id = $1")
	byKey("1")
	byKey("1")
	pgtest.Exec(t, owner, "BEGIN; LOCK items")
	outcome := make(chan string)
	go func() { outcome <- byKey("1") }()
	eventually(t, "the lookup to wait", func() bool {
		return pgtest.Query(t, p.monitor, "SELECT FROM pg_stat_activity WHERE datname = $1 AND wait_event = 'relation'", p.data.a) != nil
	})
	if err := conn.CancelRequest(t.Context()); err != nil {
		t.Error(err)
	}
	if got := <-outcome; got != string(pgerr.QueryCanceled) {
		t.Errorf("got %q, want 57014", got)
	}
	p.checkNothingLeft(t)
	pgtest.Exec(t, owner, "COMMIT")
	if byKey("2") != "2" {
		t.Error("wrong answer after a cancel")
	}
}
