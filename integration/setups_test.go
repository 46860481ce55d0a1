package integration

import (
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

const wideRows = "CREATE TABLE wide AS SELECT n AS id, repeat('x', 500) AS note FROM generate_series(1, 30000) n; ANALYZE wide;"

func TestPoolerWithOneServerFree(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", wideRows+"CREATE EXTENSION fuzzystrmatch", "", "")
	address, stop, err := pgtest.Cluster(t).StartPooler(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	pooled := changedURL(t, pgtest.Cluster(t).URL(data.a), func(u *url.URL) { u.Host = address })
	const poolSize = 20 // PgBouncer's default
	for range poolSize - 1 {
		other, err := tryConnect(t, pooled)
		if err != nil {
			t.Fatal(err)
		}
		pgtest.Exec(t, other, "BEGIN")
	}
	p := startProxy(t, data, defaultBudget, func(c *engine.Config) { c.Sources[0].URL = pooled })
	conn := p.connect(t)
	pgtest.Exec(t, conn, parallelScans+noPushdown)
	expectRows(t, conn, "SELECT count(note) FROM a.wide", "30000")
	expectRows(t, conn, "SELECT count(x.note) FROM a.wide x JOIN a.wide y USING (id)", "30000")
	expectRows(t, conn, "SELECT count(note), min(soundex('x' || id)) FROM a.wide", "30000 X000")

	const cursor = "BEGIN; DECLARE c CURSOR FOR SELECT w FROM a.wide w; MOVE 1 IN c;"
	expectRows(t, conn, cursor+"SELECT count(note) FROM a.wide; COMMIT", "30000")
	expectRows(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(note) FROM a.wide; SAVEPOINT s", "30000")
	expectError(t, conn, "SELECT soundex('x')", pgerr.TooManyConnections, "pooler")
	expectError(t, conn, "ROLLBACK TO s; TABLE a.mistyped", pgerr.UndefinedTable)
}

func TestRoleThatMayNotIdleInATransaction(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", wideRows, "", "")
	_, asReader := asNewRole(t, data, "GRANT SELECT ON wide TO reader; ALTER ROLE reader SET idle_in_transaction_session_timeout = 200")
	conn := startProxy(t, data, defaultBudget, asReader).connect(t)
	pgtest.Exec(t, conn, parallelScans+noPushdown+"BEGIN; DECLARE c CURSOR FOR TABLE a.wide; MOVE 1 IN c")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "SELECT pg_sleep(0.5)")
	if got := ask(t, conn, "MOVE ALL IN c", false); got.err != nil {
		t.Error(got.outcome())
	}
}

func TestScanLocksOnlyThePartitionsThatItReads(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", `
		CREATE TABLE events (day int, id int, note text) PARTITION BY LIST (day);
		DO $$ BEGIN FOR n IN 1..40 LOOP
			EXECUTE format('CREATE TABLE day%s PARTITION OF events FOR VALUES IN (%s)', n, n);
		END LOOP; END $$;
		CREATE INDEX ON events (id);
		INSERT INTO events SELECT 7, n, repeat('x', 500) FROM generate_series(1, 30000) n;
		CREATE VIEW recent AS TABLE events;
		ANALYZE events`, "", "")
	p, owner := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.a)
	conn := p.connect(t)
	for _, relation := range []string{"events", "recent"} {
		pgtest.Exec(t, conn, parallelScans+"BEGIN ISOLATION LEVEL REPEATABLE READ; DECLARE c CURSOR FOR SELECT * FROM a."+relation+" WHERE day = 7; MOVE 2000 IN c")
		expectRows(t, owner, `SELECT DISTINCT relname FROM pg_locks JOIN pg_class c ON c.oid = relation
			WHERE relname ~ '^day\d+$' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, "day7")
		pgtest.Exec(t, conn, "COMMIT")
		p.checkNothingLeft(t)
	}
}

func TestStrayByteInTheCatalogSpoilsNothingElse(t *testing.T) {
	t.Parallel()
	for _, encoding := range []string{"SQL_ASCII", "WIN1252"} {
		data := sourcesOnly(t, "LOCALE 'C' ENCODING '"+encoding+"'", `
			CREATE TABLE "café" AS SELECT n AS id, CASE WHEN n % 2 = 0 THEN E'caf\x81' ELSE n::text END AS w FROM generate_series(1, 200) n;
			COMMENT ON TABLE "café" IS E'\x81';
			ANALYZE "café"`, "", "")
		expectRows(t, startProxy(t, data, defaultBudget).connect(t), `SELECT count(*), max(w) FROM a."café" WHERE id = 7`, "1 7")
	}
}

func TestRoleWhoseSearchPathHidesBuiltIns(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", `
		CREATE TABLE t AS SELECT n AS id, n::text AS w, date '2024-01-01' + n AS day FROM generate_series(1, 3) n;
		ANALYZE t;
		CREATE DOMAIN public.text AS char(1);
		CREATE DOMAIN public.int8 AS int2;
		CREATE FUNCTION never(int, int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT false';
		CREATE OPERATOR public.= (leftarg = int, rightarg = int, function = never);
		CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
		CREATE FUNCTION next(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + one()'`, "", "")
	_, asReader := asNewRole(t, data, "GRANT SELECT ON t TO reader; ALTER ROLE reader SET search_path = public, pg_catalog")
	conn := startProxy(t, data, defaultBudget, asReader).connect(t)
	expectRows(t, conn, "SELECT id FROM a.t WHERE w = '2nd' OR id = 1", "1")
	expectRows(t, conn, "SELECT id FROM a.t WHERE id IN (2, 5) AND id < 5000000000 AND nullif(id, 2) IS NULL", "2")
	expectRows(t, conn, "SELECT a.next(id) FROM a.t WHERE id = 3", "4")
}

func TestKeysThatLibpqLacks(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", "CREATE TABLE t AS SELECT 1 AS id", "", "")
	p := startProxy(t, data, defaultBudget, func(c *engine.Config) { c.Sources[0].URL += "&schema=public&connection_limit=5" })
	expectRows(t, p.connect(t), "TABLE a.t", "1")

	_, err := engine.New(t.Context(), engine.Config{
		Sources: []engine.Source{{Name: "crm", URL: pgtest.Cluster(t).URL(data.a) + "&sslmod=require"}},
		Memory:  defaultBudget, SpillDir: t.TempDir(), Log: slog.New(slog.DiscardHandler),
	})
	expectWords(t, fmt.Sprint(err), `source "crm"`, `"sslmod"`)
}

// Neither extension can be installed here, so the test renames one that can.
func TestExtensionsThatRuleOutRanges(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE plain (id int); CREATE TABLE parent (id int); CREATE TABLE chunk () INHERITS (parent);
		CREATE EXTENSION fuzzystrmatch; UPDATE pg_extension SET extname = '%s' WHERE extname = 'fuzzystrmatch'`
	data := sourcesOnly(t, "", fmt.Sprintf(tables, "timescaledb"), "", fmt.Sprintf(tables, "citus"))
	conn := startProxy(t, data, defaultBudget).connect(t)
	pgtest.Exec(t, conn, parallelScans)
	for table, want := range map[string]bool{"a.plain": true, "a.parent": false, "a.chunk": false, "b.plain": false} {
		if plan := explained(t, conn, "EXPLAIN TABLE "+table); strings.Contains(plan, "Streams") != want {
			t.Errorf("%s is to be divided: %t\n%s", table, want, plan)
		}
	}
}

func TestLockTimeout(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", "CREATE TABLE t AS SELECT 1 AS id; CREATE VIEW v AS TABLE t; ANALYZE t", "", "")
	p, owner := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.a)
	conn := p.connect(t)
	pgtest.Exec(t, owner, "BEGIN; LOCK t")
	pgtest.Exec(t, conn, "SET lock_timeout = '30ms'")
	for _, sql := range []string{"SELECT FROM a.t WHERE id = 1", "TABLE a.v", noPushdown + "TABLE a.t"} {
		expectError(t, conn, sql, pgerr.LockNotAvailable, "lock timeout")
	}
	pgtest.Exec(t, owner, "COMMIT")
	expectRows(t, conn, "TABLE a.v", "1")
}

func TestTransactionTimeout(t *testing.T) {
	t.Parallel()
	p := startProxy(t, sourcesOnly(t, "", "", "", ""), defaultBudget)
	running := p.connect(t)
	expectFailure(t, running.Exec(t.Context(), "SET transaction_timeout = 50; SELECT pg_sleep(600)").Close(), pgerr.TransactionTimeout)

	spared, idle := p.connect(t), p.connect(t)
	pgtest.Exec(t, spared, "BEGIN; SET LOCAL transaction_timeout = 500; COMMIT")
	pgtest.Exec(t, idle, "BEGIN; SET transaction_timeout = 600")
	_, err := idle.ReceiveMessage(t.Context())
	expectFailure(t, err, pgerr.TransactionTimeout)
	expectRows(t, spared, "SELECT 1", "1")
}

func TestZoneThatASourceKnowsByAnotherName(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", "CREATE VIEW v AS SELECT '2024-07-01 12:00+00'::timestamptz::time AS local", "", "")
	relay := startRelay(t)
	relay.mu.Lock()
	relay.misspelt = "Europe/Kyiv"
	relay.mu.Unlock()
	for sql, want := range map[string]string{
		"TABLE a.v": "15:00:00",
		"SELECT xmlelement(name at, timestamptz '2024-07-01 12:00+00')": "<at>2024-07-01T15:00:00+03:00</at>",
	} {
		conn := startProxy(t, data, defaultBudget, relay.to(t, 0)).connect(t)
		expectRows(t, conn, "SET TimeZone = 'Europe/Kyiv';"+sql, want)
	}
}
