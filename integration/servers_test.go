package integration

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

func storedIn(folder string) func(*engine.Config) {
	return func(c *engine.Config) { c.DataDir = folder }
}

func withoutSources(c *engine.Config) { c.Sources = nil }

func upstream(t *testing.T) *pgconn.Config {
	t.Helper()
	return protocolConfig(t, pgtest.Cluster(t).URL("postgres"))
}

// serverScript makes a server of one of the test cluster's databases, with a mapping for PUBLIC.
func serverScript(t *testing.T, name, database string) string {
	t.Helper()
	c := upstream(t)
	return fmt.Sprintf(`CREATE SERVER %s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%d', dbname '%s', fetch_size '9'); `+
		`CREATE USER MAPPING FOR PUBLIC SERVER %[1]s OPTIONS (user '%[5]s', password '%[6]s');`,
		name, c.Host, c.Port, database, c.User, c.Password)
}

func (p *proxy) awaitNoConnections(t *testing.T) {
	t.Helper()
	eventually(t, "the server's connections to close", func() bool {
		return len(pgtest.Query(t, p.monitor, `SELECT 1 FROM pg_stat_activity WHERE application_name = 'pgsmj' AND datname IN ($1, $2)`,
			p.data.a, p.data.b)) == 0
	})
}

func TestServersAsInPostgreSQL(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: `
		CREATE TABLE one AS SELECT 1 AS n, 'x'::varchar(3) AS s; CREATE TABLE two AS SELECT 2 AS n; CREATE VIEW three AS SELECT 3 AS n;
		CREATE TABLE parted (n int) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parted DEFAULT`})
	const wrapper = " FOREIGN DATA WRAPPER postgres_fdw "
	expectAlike(t, startProxy(t, data, defaultBudget, storedIn(t.TempDir())), `
		SET search_path = public
		CREATE EXTENSION IF NOT EXISTS postgres_fdw
		BEGIN; `+serverScript(t, "far", data.a)+` CREATE SCHEMA x; IMPORT FOREIGN SCHEMA public EXCEPT (two) FROM SERVER far INTO x
		SELECT * FROM x.one, x.three
		COMMIT
		TABLE x.two
		TABLE x.part
		TABLE x.parted
		TABLE far.one
		IMPORT FOREIGN SCHEMA public LIMIT TO (two, part, nonesuch) FROM SERVER far INTO public OPTIONS (import_default 'true')
		SELECT * FROM two LEFT JOIN part USING (n)
		IMPORT FOREIGN SCHEMA public FROM SERVER far INTO x
		IMPORT FOREIGN SCHEMA nowhere FROM SERVER far INTO x
		IMPORT FOREIGN SCHEMA public FROM SERVER nonesuch INTO x
		IMPORT FOREIGN SCHEMA public FROM SERVER far INTO x OPTIONS (nonesuch 'true')
		CREATE SERVER far`+wrapper+`
		CREATE SERVER IF NOT EXISTS far`+wrapper+`
		CREATE SERVER s FOREIGN DATA WRAPPER nonesuch
		CREATE SERVER s`+wrapper+`OPTIONS (password 'x')
		CREATE SERVER s`+wrapper+`OPTIONS (host 'x', host 'y')
		CREATE SERVER s`+wrapper+`OPTIONS (fetch_size '0')
		CREATE SERVER s`+wrapper+`OPTIONS (batch_size 'many')
		CREATE SERVER s`+wrapper+`OPTIONS (fdw_tuple_cost '-1')
		CREATE SERVER s`+wrapper+`OPTIONS (updatable 'perhaps')
		CREATE SERVER s TYPE 't' VERSION '1'`+wrapper+`OPTIONS (host '127.0.0.1', port 'none', use_remote_estimate 'ON')
		IMPORT FOREIGN SCHEMA public FROM SERVER s INTO x
		ALTER SERVER s VERSION '2' OPTIONS (ADD dbname 'd', SET port 'nil', DROP use_remote_estimate)
		ALTER SERVER s OPTIONS (SET sslmode 'require')
		ALTER SERVER s OPTIONS (dbname 'e')
		ALTER SERVER nonesuch VERSION '1'
		CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (host 'x')
		CREATE USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (user 'u', password 'o')
		CREATE USER MAPPING FOR USER SERVER s
		CREATE USER MAPPING IF NOT EXISTS FOR CURRENT_USER SERVER s
		IMPORT FOREIGN SCHEMA public FROM SERVER s INTO x
		ALTER USER MAPPING FOR PUBLIC SERVER s OPTIONS (user 'u')
		ALTER USER MAPPING FOR CURRENT_USER SERVER s OPTIONS (SET password 'p')
		DROP USER MAPPING FOR PUBLIC SERVER s
		DROP USER MAPPING IF EXISTS FOR PUBLIC SERVER nonesuch
		DROP SERVER s
		DROP USER MAPPING FOR CURRENT_USER SERVER s
		DROP SERVER s
		DROP SERVER IF EXISTS s
		CREATE VIEW v AS SELECT s FROM x.one
		DROP VIEW two
		DROP FOREIGN TABLE x.one
		DROP FOREIGN TABLE IF EXISTS two, nonesuch
		TABLE two
		TABLE v
		BEGIN READ ONLY; DROP SERVER far CASCADE
		ROLLBACK
		DROP SERVER far CASCADE
		TABLE v
		DROP SCHEMA x`)
}

func TestConfiguredSourcesInSQL(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, shop), defaultBudget)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "IMPORT FOREIGN SCHEMA public FROM SERVER a INTO copied")
	expectRows(t, conn, "SELECT count(*) FROM copied.people JOIN people USING (id, feel)", "2")
	for _, sql := range []string{"DROP SERVER a CASCADE", "ALTER SERVER a VERSION '1'", "CREATE USER MAPPING FOR PUBLIC SERVER a"} {
		expectError(t, conn, sql, pgerr.InsufficientPrivilege, "configuration", "--source")
	}
	expectError(t, conn, "CREATE SERVER a FOREIGN DATA WRAPPER postgres_fdw", pgerr.DuplicateObject)
	expectError(t, conn, "DROP SCHEMA a CASCADE", pgerr.InsufficientPrivilege)
	expectError(t, conn, "DROP FOREIGN TABLE a.people", pgerr.WrongObjectType)

	pgtest.Exec(t, pgtest.ConnectTo(t, p.data.a), "DROP TABLE people")
	expectError(t, conn, "TABLE copied.people", pgerr.UndefinedTable, `source "a"`)
	pgtest.Exec(t, conn, "DROP FOREIGN TABLE copied.people")
}

// lockedBuffer collects a log.
type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func TestServerBorrowsAndShowsNoSecret(t *testing.T) {
	data, c, log := newDataSet(t, oneRow), upstream(t), new(lockedBuffer)
	p := startProxy(t, data, defaultBudget, withoutSources, func(config *engine.Config) {
		config.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	conn := p.connect(t)
	passfile := filepath.Join(t.TempDir(), "pgpass")
	if err := os.WriteFile(passfile, []byte("*:*:*:*:"+c.Password), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PGPASSFILE", passfile)
	t.Setenv("PGPASSWORD", c.Password)
	t.Setenv("PGOPTIONS", "-c nonesuch=1")
	t.Setenv("PGSSLMODE", "require")

	const importing = "IMPORT FOREIGN SCHEMA public FROM SERVER far INTO x"
	pgtest.Exec(t, conn, serverScript(t, "far", data.a))
	shown := fmt.Sprint(p.engine.Activity())
	pgtest.Exec(t, conn, "ALTER USER MAPPING FOR PUBLIC SERVER far OPTIONS (DROP password)")
	expectError(t, conn, importing, pgerr.ProhibitedStatementAttempted, "has no password")
	for _, option := range []string{"passfile", "service", "sslkey", "sslrootcert"} {
		expectError(t, conn, "ALTER SERVER far OPTIONS ("+option+" '"+passfile+"')", pgerr.InsufficientPrivilege, option)
	}
	pgtest.Exec(t, conn, `ALTER SERVER far OPTIONS (application_name 'x\'' password=''`+c.Password+"')")
	expectError(t, conn, importing, pgerr.ProhibitedStatementAttempted, "has no password")
	expectError(t, conn, "ALTER USER MAPPING FOR PUBLIC SERVER far OPTIONS (password '"+c.Password+")", pgerr.SyntaxError)
	pgtest.Exec(t, conn, "ALTER USER MAPPING FOR PUBLIC SERVER far OPTIONS (password '"+c.Password+"');"+importing)
	shown += fmt.Sprint(pgtest.Query(t, conn, "SELECT umoptions FROM pg_user_mappings"))
	expectWords(t, shown, "user="+c.User)
	shown += explained(t, conn, "EXPLAIN (ANALYZE, VERBOSE) TABLE x.t")

	log.Lock()
	defer log.Unlock()
	shown += log.String()
	if strings.Contains(shown, c.Password) {
		t.Errorf("the password shows in %s", shown)
	}
}

func TestServersChangeUnderQueries(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t AS SELECT %d AS n FROM generate_series(1, 5000)"
	p := startProxy(t, newDataSet(t, dataSetup{a: fmt.Sprintf(table, 1), b: fmt.Sprintf(table, 2)}), defaultBudget, withoutSources)
	conn := p.connect(t)
	create := serverScript(t, "far", p.data.a) + "IMPORT FOREIGN SCHEMA public FROM SERVER far INTO x;"
	pgtest.Exec(t, conn, "BEGIN;"+create+"TABLE x.t; ROLLBACK")
	p.awaitNoConnections(t)

	pgtest.Exec(t, conn, create)
	held := p.connect(t)
	expectRows(t, held, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT max(n) FROM t", "1")
	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 3 {
		reader := p.connect(t)
		readers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				got := reader.ExecParams(t.Context(), "SELECT sum(n) FROM x.t", nil, nil, nil, nil).Read()
				if got.Err != nil || string(got.Rows[0][0]) != "5000" && string(got.Rows[0][0]) != "10000" {
					t.Errorf("got %q, %v", got.Rows, got.Err)
					return
				}
			}
		})
	}
	for range 2 {
		pgtest.Exec(t, conn, "DROP SERVER far CASCADE;"+create)
		pgtest.Exec(t, conn, "ALTER SERVER far OPTIONS (SET dbname '"+p.data.b+"')")
		expectRows(t, conn, "SELECT max(n) FROM t", "2")
	}
	close(done)
	readers.Wait()
	expectError(t, held, "TABLE t", pgerr.SerializationFailure, "altered")
	pgtest.Exec(t, conn, "DROP SERVER far CASCADE")
	p.awaitNoConnections(t)
	p.checkNothingLeft(t)
}

func TestDefinitionsOutlastTheProcess(t *testing.T) {
	t.Parallel()
	setup := shop
	setup.shared = "CREATE EXTENSION citext"
	setup.b += "; CREATE TABLE tags AS SELECT 'Red'::citext AS tag"
	data, folder := newDataSet(t, setup), t.TempDir()
	var oid uint32
	var order string
	check := func(t *testing.T, conn *pgconn.PgConn) {
		t.Helper()
		expectRows(t, conn, "TABLE report", "Ann ok 15.50")
		expectRows(t, conn, "SELECT tag = 'RED', strpos(tag, 'ED') FROM tags", "t 2")
		got := conn.ExecParams(t.Context(), "TABLE report", nil, nil, nil, nil).Read().FieldDescriptions[0].TableOID
		if oid != 0 && got != oid {
			t.Errorf("the view's OID was %d, and is %d", oid, got)
		}
		oid = got
	}
	const sorting = "SELECT string_agg(s, '' ORDER BY s) FROM unnest('{a,B,c}'::text[]) s"
	t.Run("defining", func(t *testing.T) {
		conn := listen(t, startProxy(t, data, defaultBudget, withoutSources, storedIn(folder)).url())
		pgtest.Exec(t, conn.PgConn, serverScript(t, "one", data.a)+serverScript(t, "two", data.b)+`
			IMPORT FOREIGN SCHEMA public FROM SERVER one INTO crm; IMPORT FOREIGN SCHEMA public FROM SERVER two INTO billing;
			CREATE VIEW report AS SELECT name, feel, sum(amount) FROM people NATURAL JOIN sales WHERE feel > 'sad'::mood GROUP BY 1, 2`)
		check(t, conn.PgConn)
		if len(conn.notices) > 0 {
			t.Errorf("got the notices %q", conn.notices)
		}
		order = pgtest.Query(t, pgtest.ConnectTo(t, data.a), sorting)[0][0]
		expectRows(t, conn.PgConn, sorting, order)
	})
	t.Run("restarting during an outage", func(t *testing.T) {
		admin := pgtest.Connect(t)
		allow := func(allowed bool) {
			pgtest.Exec(t, admin, fmt.Sprintf("ALTER DATABASE %s ALLOW_CONNECTIONS %t", data.a, allowed))
		}
		allow(false)
		conn := startProxy(t, data, defaultBudget, withoutSources, storedIn(folder)).connect(t)
		expectRows(t, conn, "SELECT count(*) FROM billing.sales", "3")
		expectRows(t, conn, sorting, order)
		expectError(t, conn, "TABLE crm.people", pgerr.UnableToConnect, `"one"`, "crm.people")
		expectError(t, conn, "TABLE report", pgerr.UnableToConnect, "view report", `"one"`)
		expectError(t, conn, "TABLE sales", pgerr.UnableToConnect, "Qualify")
		allow(true)
		check(t, conn)
	})
	t.Run("failing to store", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withoutSources, storedIn(folder)).connect(t)
		if err := os.MkdirAll(filepath.Join(folder, "definitions.json.new", "obstacle"), 0o700); err != nil {
			t.Fatal(err)
		}
		expectError(t, conn, "DROP VIEW report", pgerr.IOError, "could not store")
		check(t, conn)
	})
	t.Run("a name is taken twice", func(t *testing.T) {
		_, err := engine.New(t.Context(), engine.Config{
			Sources: []engine.Source{{Name: "one", URL: pgtest.Cluster(t).URL(data.a)}},
			DataDir: folder, Memory: defaultBudget, SpillDir: t.TempDir(),
		})
		expectWords(t, fmt.Sprint(err), `two sources are called "one"`)
	})
}
