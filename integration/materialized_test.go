package integration

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/internal/source"
)

func withDataDir(path string) func(*engine.Config) {
	return func(c *engine.Config) { c.DataDir = path }
}

// storedRuns returns the folders of the runs that are on disk.
func (p *proxy) storedRuns() []string {
	runs, _ := filepath.Glob(filepath.Join(p.engine.Config().DataDir, "runs", "*")) // The pattern is well formed.
	return runs
}

func (p *proxy) expectRuns(t *testing.T, want int) {
	t.Helper()
	eventually(t, fmt.Sprint(want, " stored runs"), func() bool { return len(p.storedRuns()) == want })
}

var accounts = dataSetup{
	options: "LOCALE 'en_US.UTF-8'",
	shared:  "CREATE TYPE mood AS ENUM ('sad', 'ok')",
	a: `CREATE TABLE people AS SELECT n AS id, CASE n % 2 WHEN 0 THEN 'P' ELSE 'p' END || n AS code, n % 7 AS region,
		(enum_range(NULL::mood))[1 + n % 2] AS feel, ('10.0.0.' || n % 200)::inet AS host FROM generate_series(1, 60000) n; ANALYZE`,
	b: `CREATE TABLE entries AS SELECT nullif(n::bigint * 7919 % 70000, 5) AS person, 'p' || n * 31 % 70000 AS code, n % 3 AS line,
		(n % 1000 / 8.0)::numeric(8,3) AS amount FROM generate_series(1, 150000) n; ANALYZE`,
}

const accountViews = `
	CREATE MATERIALIZED VIEW public.mp AS SELECT * FROM a.people ORDER BY id;
	CREATE MATERIALIZED VIEW public.me AS SELECT * FROM b.entries ORDER BY person, line;
	CREATE MATERIALIZED VIEW public.mpc (c, id) AS SELECT code, id FROM a.people ORDER BY code WITH DATA;
	CREATE MATERIALIZED VIEW public.mec AS SELECT code, amount FROM b.entries ORDER BY 1, 2 DESC;
	CREATE MATERIALIZED VIEW public.top AS SELECT region, count(*) AS n, min(id) FROM a.people GROUP BY 1 ORDER BY 3 DESC;
	SET search_path = public, a, b, shared`

func TestStoredOrder(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, accounts)
	p := startProxy(t, data, defaultBudget, withDataDir(t.TempDir()))
	conn, reference := p.connect(t), pgtest.ConnectTo(t, data.reference)
	pgtest.Exec(t, reference, accountViews)
	pgtest.Exec(t, conn, accountViews+"; SET pgsmj.join_method = merge")
	for _, workers := range []int{1, 3} {
		pgtest.Exec(t, conn, fmt.Sprint("SET pgsmj.workers = ", workers))
		for sql, sorts := range map[string]int{
			"SELECT feel, max(host), count(*), sum(amount) FROM mp JOIN me ON person = id GROUP BY 1":              0,
			"SELECT count(*), count(id), count(person), sum(amount) FROM mp FULL JOIN me ON person = id":           0,
			"SELECT count(*), sum(amount) FROM mpc JOIN mec ON c = code":                                           0,
			"SELECT count(*) FROM me x JOIN me y USING (line, person)":                                             0,
			"SELECT count(*), sum(amount) FROM mp JOIN entries ON person = id":                                     1,
			"SELECT count(*), count(c) FROM entries LEFT JOIN mpc ON c = code":                                     1,
			"SELECT count(*), sum(n) FROM mp JOIN (SELECT person, count(*) n FROM me GROUP BY 1) g ON person = id": 0,
			"SELECT count(*) FROM mp JOIN me ON person = mp.id JOIN people p ON p.id = person":                     1,
			"SELECT count(*) FROM me JOIN mpc ON c = code":                                                         1,
			"SELECT id FROM mp WHERE region = 3 ORDER BY id LIMIT 3":                                               0,
			"SELECT c FROM mpc ORDER BY c LIMIT 3":                                                                 1,
		} {
			expectSame(t, conn, reference, sql)
			if plan := explained(t, conn, "EXPLAIN "+sql); strings.Count(plan, "Sort Key") != sorts {
				t.Errorf("%s\nwant %d sorts in\n%s", sql, sorts, plan)
			}
		}
	}
	expectRows(t, conn, "SELECT region FROM top", "0, 6, 5, 4, 3, 2, 1")

	pgtest.Exec(t, conn, "RESET pgsmj.join_method; RESET pgsmj.workers")
	for sql, most := range map[string]int{
		"SELECT * FROM me WHERE person BETWEEN 1000 AND 1100":                           2,
		"SELECT * FROM me WHERE person IN (1, 69999) OR person IS NULL":                 3,
		"SELECT * FROM me WHERE 20 > person OR person = ANY ('{30000}')":                3,
		"SELECT * FROM mec WHERE code = 'p310'":                                         2,
		"SELECT * FROM me WHERE person = (SELECT max(id) FROM people)":                  2,
		"SELECT amount FROM me JOIN people ON id = person WHERE people.code = 'P50000'": 2,
	} {
		expectSame(t, conn, reference, sql)
		plan := explained(t, conn, "EXPLAIN ANALYZE "+sql)
		if !regexp.MustCompile(fmt.Sprintf(`Blocks Read: [1-%d]  Blocks Skipped: \d\d`, most)).MatchString(plan) {
			t.Errorf("%s\nwant at most %d blocks read in\n%s", sql, most, plan)
		}
		expectWords(t, plan, "Stored Order: ", "Age: ", "Size: ")
	}
	expectSame(t, conn, reference, "SELECT count(*) FROM mpc WHERE c < 'p2'") // The collation's order is not the stored one.
	p.checkNothingLeft(t)
}

func TestEveryTypeIsStored(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"containers", "passthrough", "keys", "expressions"} {
		data := newDataSet(t, readScript(t, "testdata/"+name+".sql").setup)
		conn, reference := startProxy(t, data, defaultBudget, withDataDir(t.TempDir())).connect(t), pgtest.ConnectTo(t, data.reference)
		for _, table := range pgtest.Query(t, conn, "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname IN ('a', 'b')") {
			pgtest.Exec(t, conn, "SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'SQL, DMY'; SET extra_float_digits = 0;"+
				"DROP MATERIALIZED VIEW IF EXISTS v; CREATE MATERIALIZED VIEW v AS TABLE "+table[0]+"; RESET ALL")
			if difference := ask(t, conn, "TABLE v", false).difference(ask(t, reference, "TABLE "+table[0], false), false); difference != "" {
				t.Errorf("%s, %s: %s", name, table[0], difference)
			}
			if difference := ask(t, conn, "TABLE v", true).difference(ask(t, conn, "TABLE "+table[0], true), false); difference != "" {
				t.Errorf("%s, %s, in binary: %s", name, table[0], difference)
			}
		}
	}
}

func TestMaterializedStatements(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: "CREATE TABLE t AS SELECT generate_series(1, 3) AS n; CREATE VIEW plain AS SELECT 1 AS one"})
	p := startProxy(t, data, defaultBudget, withDataDir(t.TempDir()))
	conn, reference := p.connect(t), pgtest.ConnectTo(t, data.reference)
	for _, sql := range []string{
		"CREATE MATERIALIZED VIEW public.v (m) AS SELECT n FROM a.t ORDER BY 1 WITH NO DATA", "SET search_path = public",
		"TABLE v", "REFRESH MATERIALIZED VIEW CONCURRENTLY v", "SELECT matviewname, ispopulated FROM pg_matviews",
		"REFRESH MATERIALIZED VIEW v", "TABLE v", "REFRESH MATERIALIZED VIEW CONCURRENTLY v WITH NO DATA",
		"CREATE MATERIALIZED VIEW v AS SELECT 1", "CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 1", "CREATE OR REPLACE VIEW v AS SELECT 1 AS m",
		"CREATE MATERIALIZED VIEW bad AS SELECT 1 / (n - 2) FROM a.t", "TABLE bad", "CREATE MATERIALIZED VIEW bad (x, y) AS SELECT 1",
		"CREATE MATERIALIZED VIEW none AS SELECT FROM a.t", "SELECT count(*) FROM none", "CREATE MATERIALIZED VIEW empty AS SELECT 1 AS x WHERE false ORDER BY 1",
		"SELECT * FROM empty RIGHT JOIN v ON x = m", "CREATE VIEW over AS SELECT m + 1 AS k FROM v", "CREATE MATERIALIZED VIEW upon AS TABLE over", "TABLE upon",
		"REFRESH MATERIALIZED VIEW a.t", "REFRESH MATERIALIZED VIEW over", "REFRESH MATERIALIZED VIEW missing",
		"COMMENT ON MATERIALIZED VIEW v IS 'kept'", "COMMENT ON VIEW v IS 'no'", "ANALYZE v",
		"SELECT relkind, relispopulated, reltuples, pg_relation_size(oid) > 0, obj_description(oid) FROM pg_class WHERE relname = 'v'",
		"SELECT count(*) FROM information_schema.tables WHERE table_name = 'v'",
		"DROP VIEW v", "DROP MATERIALIZED VIEW over", "DROP MATERIALIZED VIEW v", "DROP MATERIALIZED VIEW IF EXISTS missing",
		"BEGIN READ ONLY", "REFRESH MATERIALIZED VIEW v", "ROLLBACK",
		"BEGIN", "SAVEPOINT s", "REFRESH MATERIALIZED VIEW v WITH NO DATA", "TABLE over", "ROLLBACK TO s", "TABLE over",
		"CREATE MATERIALIZED VIEW brief AS TABLE v", "TABLE brief", "ROLLBACK", "TABLE brief",
		"DROP MATERIALIZED VIEW v, none, empty CASCADE", "TABLE upon",
	} {
		got, want := ask(t, conn, sql, false), ask(t, reference, sql, false)
		if (got.err == nil) != (want.err == nil) || got.err != nil && got.err.Code != want.err.Code || got.err == nil && got.difference(want, false) != "" {
			t.Errorf("%s\ngot %s\nwant %s\n%s", sql, got.outcome(), want.outcome(), got.difference(want, false))
		}
	}
	p.expectRuns(t, 0)
	if tag := conn.ExecParams(t.Context(), "CREATE MATERIALIZED VIEW v AS TABLE a.t ORDER BY n", nil, nil, nil, nil).Read().CommandTag; tag.String() != "SELECT 3" {
		t.Errorf("the tag is %q", tag)
	}
	expectRows(t, conn, "SELECT rows, bytes > 0, sort_key, age < '1 hour', refreshed > now() - interval '1 hour' FROM pg_stat_matviews", "3 t {n} t t")
	expectError(t, startProxy(t, data, defaultBudget).connect(t), "CREATE MATERIALIZED VIEW v AS SELECT 1", pgerr.ObjectNotInPrerequisiteState, "--data-dir")
	p.checkNothingLeft(t)
}

func TestRefreshLeavesReadersTheirVersion(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: "CREATE TABLE t AS SELECT generate_series(1, 50000) AS n, 1 AS version"})
	p := startProxy(t, data, defaultBudget, withDataDir(t.TempDir()))
	refresher, cursor, repeatable, fresh := p.connect(t), p.connect(t), p.connect(t), p.connect(t)
	pgtest.Exec(t, refresher, "CREATE MATERIALIZED VIEW v AS TABLE t ORDER BY n; CREATE MATERIALIZED VIEW w AS TABLE v")
	pgtest.Exec(t, cursor, "BEGIN; DECLARE c CURSOR FOR SELECT version, repeat('x', 500) FROM v; FETCH 1 c")
	pgtest.Exec(t, repeatable, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM v")
	owner := pgtest.ConnectTo(t, data.a)
	pgtest.Exec(t, owner, "UPDATE t SET version = 2")

	const version = "SELECT max(version) FROM v"
	expectRows(t, fresh, version, "1")
	pgtest.Exec(t, refresher, "BEGIN; REFRESH MATERIALIZED VIEW v; REFRESH MATERIALIZED VIEW w")
	expectRows(t, refresher, version, "2")
	expectRows(t, fresh, version, "1")
	pgtest.Exec(t, refresher, "COMMIT")
	expectRows(t, fresh, version, "2")
	expectRows(t, repeatable, version, "1")
	p.expectRuns(t, 3)
	if rest := pgtest.Query(t, cursor, "FETCH ALL c"); len(rest) != 49999 || rest[len(rest)-1][0] != "1" {
		t.Errorf("the cursor went on with %d rows", len(rest))
	}
	pgtest.Exec(t, repeatable, "COMMIT")
	p.expectRuns(t, 2)

	// Views that are refreshed together are read together.
	var refreshing sync.WaitGroup
	done := make(chan struct{})
	refreshing.Go(func() {
		defer close(done)
		for range 5 {
			err := errors.Join(owner.Exec(t.Context(), "DELETE FROM t WHERE n > 10; UPDATE t SET version = version + 1").Close(),
				refresher.Exec(t.Context(), "REFRESH MATERIALIZED VIEW v; REFRESH MATERIALIZED VIEW w").Close())
			if err != nil {
				t.Error(err)
			}
		}
	})
	for more := true; more; {
		expectRows(t, fresh, "SELECT (SELECT max(version) FROM v) = (SELECT max(version) FROM w)", "t")
		select {
		case <-done:
			more = false
		default:
		}
	}
	pgtest.Exec(t, cursor, "ROLLBACK; SET statement_timeout = 100")
	expectError(t, cursor, "CREATE MATERIALIZED VIEW endless AS SELECT generate_series(1, 1e12::int8)", pgerr.QueryCanceled)
	pgtest.Exec(t, repeatable, "BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE w; REFRESH MATERIALIZED VIEW v")
	_ = repeatable.Conn().Close() // The client is gone.
	pgtest.Exec(t, refresher, "DROP MATERIALIZED VIEW v, w")
	p.expectRuns(t, 0)
}

func TestMaterializedGrants(t *testing.T) {
	t.Setenv("CLERK_PASSWORD", "pencil")
	data := newDataSet(t, dataSetup{a: "CREATE TABLE t AS SELECT generate_series(1, 3) AS n"})
	clerk := "clerk_" + data.a
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), fmt.Sprintf(`CREATE ROLE %[1]s LOGIN PASSWORD 'pencil'; GRANT SELECT ON t TO %[1]s;
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (n = 1)`, clerk))
	p := startProxy(t, data, defaultBudget, withDataDir(t.TempDir()), withUsers(t, "root", "owner", "other"), func(c *engine.Config) {
		c.Sources[0].Roles = map[string]source.Role{"owner": {Name: clerk, PasswordEnv: "CLERK_PASSWORD"}}
	})
	admin, owner, other := p.connectAs(t, "root"), p.connectAs(t, "owner"), p.connectAs(t, "other")
	pgtest.Exec(t, admin, "GRANT CREATE ON SCHEMA public TO PUBLIC")
	pgtest.Exec(t, owner, "CREATE MATERIALIZED VIEW v AS TABLE t; CREATE VIEW through AS TABLE v")
	for _, sql := range []string{
		"TABLE v", "TABLE through", "EXPLAIN TABLE v", "COPY v TO STDOUT", "SELECT (SELECT count(*) FROM v)", "CREATE MATERIALIZED VIEW mine AS TABLE v",
		"REFRESH MATERIALIZED VIEW v", "DROP MATERIALIZED VIEW v CASCADE", "GRANT SELECT ON v TO other",
	} {
		expectError(t, other, sql, pgerr.InsufficientPrivilege)
	}
	expectError(t, admin, "TABLE v", pgerr.InsufficientPrivilege)
	expectError(t, owner, "GRANT SELECT ON v TO nobody", pgerr.UndefinedObject)
	expectError(t, owner, "GRANT SELECT (n) ON v TO other", pgerr.FeatureNotSupported)
	expectError(t, owner, "GRANT SELECT ON t TO other", pgerr.ReadOnlySQLTransaction)

	pgtest.Exec(t, owner, "CREATE MATERIALIZED VIEW spy AS SELECT query FROM pg_stat_activity WHERE usename = 'root'")
	pgtest.Exec(t, admin, "REFRESH MATERIALIZED VIEW v; REFRESH MATERIALIZED VIEW spy")
	expectRows(t, owner, "TABLE spy", "<insufficient privilege>")
	pgtest.Exec(t, owner, "GRANT SELECT ON v TO other")
	expectRows(t, other, "SELECT n, has_table_privilege('v', 'select'), has_table_privilege('public', 'v', 'select') FROM through", "1 t f")
	pgtest.Exec(t, other, "PREPARE q AS TABLE v; EXECUTE q")
	pgtest.Exec(t, owner, "REVOKE ALL ON v FROM other")
	expectError(t, other, "EXECUTE q", pgerr.InsufficientPrivilege)
	pgtest.Exec(t, owner, "GRANT SELECT ON TABLE v TO PUBLIC")
	expectRows(t, admin, "TABLE v", "1")
}

func TestMaterializedOutlastsItsSource(t *testing.T) {
	t.Parallel()
	data, dir := newDataSet(t, dataSetup{options: accounts.options, shared: accounts.shared}), t.TempDir()
	t.Run("while it is up", func(t *testing.T) {
		pgtest.Exec(t, startProxy(t, data, defaultBudget, withDataDir(dir)).connect(t), `
			CREATE MATERIALIZED VIEW words AS VALUES ('a'), ('B'), ('c'); CREATE MATERIALIZED VIEW moods AS SELECT 'ok'::mood`)
	})
	closed, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil || closed.Close() != nil {
		t.Fatal(err)
	}
	conn := startProxy(t, data, defaultBudget, withDataDir(dir), func(c *engine.Config) {
		c.Sources = []engine.Source{{Name: "a", URL: "postgres://" + closed.Addr().String() + "/a"}}
	}).connect(t)
	expectRows(t, conn, "TABLE words ORDER BY 1", "a, B, c")
	expectError(t, conn, "TABLE moods", pgerr.UnableToConnect, `type "mood"`)
}

// storedFixture made the folders in testdata/stored, each with the release that had its format. They never change.
const storedFixture = `SELECT n::int2 AS small, n * -1000000007::int8 AS big, n / 7.0 AS exact, 1e30 * n AS wide, n / 7::float8 AS inexact,
	repeat('é', n % 40) AS words, n::text::char(5) AS padded, n % 2 = 0 AS even, date '2024-01-01' + n AS day, n * interval '1 mon 1 day 1 s' AS span,
	timestamptz '2024-01-01 00:00+00' + n * interval '1 min' AS moment, md5(n::text)::uuid AS id, decode(lpad(to_hex(n), 4, '0'), 'hex') AS bytes, ARRAY[n, NULL] AS list,
	jsonb_build_object('n', n) AS document, nullif(n % 3, 0) AS sparse
	FROM generate_series(1, 400) n`

var storedKeys = []string{"big", "exact", "inexact", "words", "padded", "span", "id", "bytes", "sparse"}

func TestStoredFormats(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{})
	versions, _ := filepath.Glob("testdata/stored/*") // The pattern is well formed.
	if len(versions) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, version := range versions {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(version)); err != nil {
			t.Fatal(err)
		}
		conn, reference := startProxy(t, data, defaultBudget, withDataDir(dir)).connect(t), pgtest.ConnectTo(t, data.reference)
		want := ask(t, reference, storedFixture, false)
		if difference := ask(t, conn, "TABLE everything", false).difference(want, true); difference != "" {
			t.Errorf("%s: %s", version, difference)
		}
		for _, key := range storedKeys {
			expectRows(t, conn, fmt.Sprintf("SELECT count(*) FROM by_%[1]s WHERE %[1]s = (SELECT %[1]s FROM everything WHERE small = 7) AND small = 7", key), "1")
		}
	}
}

func TestDamagedRun(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{})
	for _, pattern := range []string{"*.vlog", "*.sst", "MANIFEST", ""} {
		p := startProxy(t, data, defaultBudget, withDataDir(t.TempDir()))
		conn := p.connect(t)
		pgtest.Exec(t, conn, "CREATE MATERIALIZED VIEW v AS SELECT n FROM generate_series(1, 50000) n")
		files, _ := filepath.Glob(filepath.Join(p.storedRuns()[0], pattern))
		content, err := os.ReadFile(files[0])
		if pattern == "" {
			err = os.RemoveAll(files[0])
		} else if err == nil {
			content[len(content)/2] ^= 1
			err = os.WriteFile(files[0], content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		expectError(t, conn, "SELECT sum(n) FROM v", pgerr.DataCorrupted, `"v"`, "REFRESH")
		pgtest.Exec(t, conn, "REFRESH MATERIALIZED VIEW v")
		expectRows(t, conn, "SELECT sum(n) FROM v", "1250025000")
		p.expectRuns(t, 1)
	}
}
