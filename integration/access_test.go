package integration

import (
	"crypto/tls"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/auth"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/internal/source"
	"pgsmj/wire"
)

// withUsers adds users, the first an administrator. Each one's password is passwordOf it.
func withUsers(t *testing.T, names ...string) func(*engine.Config) {
	return func(c *engine.Config) {
		c.Users, c.Admins = map[string]*auth.Verifier{}, names[:1]
		for _, name := range names {
			verifier, err := auth.NewVerifier(passwordOf(name))
			if err != nil {
				t.Fatal(err)
			}
			c.Users[name] = verifier
		}
	}
}

func passwordOf(user string) string { return "pässword of " + user }

func (p *proxy) urlFor(user, password, options string) string {
	return (&url.URL{Scheme: "postgres", User: url.UserPassword(user, password), Host: p.address, Path: "pgsmj", RawQuery: options}).String()
}

func (p *proxy) connectAs(t *testing.T, user string) *pgconn.PgConn {
	t.Helper()
	conn, err := tryConnect(t, p.urlFor(user, passwordOf(user), "sslmode=prefer"))
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

// requireTLS gives the proxy a certificate, and returns the options that trust it.
func (p *proxy) requireTLS(t *testing.T) string {
	t.Helper()
	c := pgtest.NewCertificate(t)
	pair, err := tls.X509KeyPair(c.PEM, c.KeyPEM)
	if err != nil {
		t.Fatal(err)
	}
	p.server.Reload(wire.Config{Certificate: &pair, RequireTLS: wire.TLSForAll})
	return "sslmode=verify-full&sslrootcert=" + url.QueryEscape(c.File)
}

func TestLogins(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, twoSmallTables)
	p := startProxy(t, data, defaultBudget, withUsers(t, "ann", "bob"))
	expectRows(t, p.connectAs(t, "ann"), "SELECT current_user", "ann")
	for _, wrong := range [][2]string{{"ann", passwordOf("bob")}, {"ann", "x"}, {"nobody", passwordOf("nobody")}} {
		_, err := tryConnect(t, p.urlFor(wrong[0], wrong[1], "sslmode=disable"))
		expectFailure(t, err, pgerr.InvalidPassword)
	}

	t.Run("a verifier of PostgreSQL's", func(t *testing.T) {
		pgtest.Exec(t, p.monitor, "CREATE ROLE eve_"+data.a+" PASSWORD '"+passwordOf("eve")+"'")
		verifier, err := auth.ParseVerifier(pgtest.Query(t, p.monitor, "SELECT rolpassword FROM pg_authid WHERE rolname = $1", "eve_"+data.a)[0][0])
		if err != nil {
			t.Fatal(err)
		}
		p.reload(t, func(c *engine.Config) { c.Users["eve"] = verifier })
		eve, ann := p.connectAs(t, "eve"), p.connectAs(t, "ann")
		p.reload(t, func(c *engine.Config) { delete(c.Users, "eve") })
		_, err = eve.ReceiveMessage(t.Context())
		expectFailure(t, err, pgerr.AdminShutdown)
		expectRows(t, ann, smallJoin, "40")
	})
	t.Run("TLS", func(t *testing.T) {
		trusting := p.requireTLS(t)
		_, err := tryConnect(t, p.urlFor("ann", passwordOf("ann"), "sslmode=disable"))
		expectFailure(t, err, pgerr.InvalidAuthorization)
		for _, binding := range []string{"require", "disable"} {
			url := p.urlFor("ann", passwordOf("ann"), trusting+"&channel_binding="+binding)
			conn, err := tryConnect(t, url)
			if err != nil {
				t.Fatal(err)
			}
			expectRows(t, conn, smallJoin, "40")
			if out, err := exec.CommandContext(t.Context(), "psql", "-XAtc", smallJoin, url).CombinedOutput(); string(out) != "40\n" {
				t.Errorf("psql: %s, %v", out, err)
			}
		}
	})
}

func testCancelOverTLS(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget)
	conn, err := tryConnect(t, p.urlFor("ann", "", p.requireTLS(t)))
	if err != nil {
		t.Fatal(err)
	}
	result := launch(t, conn, "TABLE a.endless")
	awaitRow(t, p, result)
	var sent int64
	eventually(t, "the server to wait for the client", func() bool {
		time.Sleep(50 * time.Millisecond)
		before := sent
		sent = p.engine.Activity()[0].Queries[0].RowsSent
		return sent == before
	})
	if err := conn.CancelRequest(t.Context()); err != nil || finish(t, result()) != pgerr.QueryCanceled {
		t.Errorf("it was not cancelled: %v", err)
	}
	expectRows(t, conn, stillServing, "7")
	p.checkNothingLeft(t)
}

func TestUserMappings(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{b: twoSmallTables.b, a: `
		CREATE TABLE cases AS SELECT n AS id, n % 4 AS team FROM generate_series(1, 400) n;
		ALTER TABLE cases ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON cases USING (team = 1);
		CREATE TABLE secrets AS SELECT 1 AS id`})
	clerk, passwordFile := "mapped_"+data.a, filepath.Join(t.TempDir(), "the clerk's password")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "CREATE ROLE "+clerk+" LOGIN PASSWORD 'pencil'; GRANT SELECT ON cases TO "+clerk)
	if err := os.WriteFile(passwordFile, []byte("pencil\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := startProxy(t, data, defaultBudget, poolOf(1), withUsers(t, "ann", "bob", "cy"), func(c *engine.Config) {
		c.Sources[0].Roles = map[string]source.Role{"bob": {Name: clerk, PasswordFile: passwordFile}}
	})
	ann, bob, cy := p.connectAs(t, "ann"), p.connectAs(t, "bob"), p.connectAs(t, "cy")
	const listing = "SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE relnamespace = 'a'::regnamespace"

	t.Run("grants and row security", func(t *testing.T) {
		expectRows(t, bob, listing, "cases")
		expectRows(t, bob, "SELECT DISTINCT table_name FROM information_schema.columns WHERE table_schema = 'a'", "cases")
		expectRows(t, ann, listing, "cases secrets")
		pgtest.Exec(t, ann, "CREATE VIEW sold AS SELECT c.id FROM a.cases c JOIN b.sales USING (id); CREATE VIEW leak AS TABLE a.secrets")
		for range 3 { // They take turns with one connection.
			expectRows(t, bob, "SELECT count(*) FROM sold", "100")
			expectRows(t, ann, "SELECT count(*) FROM sold", "400")
			expectRows(t, bob, "SELECT id FROM a.cases WHERE id = 2", "")
			expectRows(t, cy, "SELECT id FROM a.cases WHERE id = 2", "2")
		}
		expectError(t, bob, "TABLE a.secrets", pgerr.InsufficientPrivilege)
		expectError(t, bob, "TABLE leak", pgerr.InsufficientPrivilege)
		eventually(t, "the roles to keep within one connection", func() bool {
			return len(pgtest.Query(t, p.monitor, "SELECT FROM pg_stat_activity WHERE datname = $1 AND application_name = 'pgsmj'", data.a)) == 1
		})
	})
	t.Run("servers", func(t *testing.T) {
		pgtest.Exec(t, ann, serverScript(t, "far", data.a)+"IMPORT FOREIGN SCHEMA public FROM SERVER far INTO far;"+
			"CREATE USER MAPPING FOR bob SERVER far OPTIONS (user '"+clerk+"', password 'pencil')")
		expectRows(t, bob, "SELECT count(*) FROM far.cases", "100")
		expectRows(t, cy, "SELECT count(*) FROM far.cases", "400")
		for _, sql := range []string{
			"CREATE SERVER mine FOREIGN DATA WRAPPER postgres_fdw", "ALTER SERVER far OPTIONS (SET dbname 'x')", "DROP SERVER far CASCADE",
			"DROP USER MAPPING FOR bob SERVER far", "IMPORT FOREIGN SCHEMA public FROM SERVER far INTO mine", "DROP FOREIGN TABLE far.cases",
			"DROP SCHEMA far CASCADE", "DROP VIEW sold", "CREATE OR REPLACE VIEW leak AS SELECT 2 AS id", "COMMENT ON VIEW sold IS 'mine'",
		} {
			expectError(t, bob, sql, pgerr.InsufficientPrivilege)
		}
		pgtest.Exec(t, ann, "GRANT CREATE ON SCHEMA public TO bob")
		pgtest.Exec(t, bob, "CREATE VIEW mine AS SELECT 1 AS n; CREATE OR REPLACE VIEW mine AS SELECT 2 AS n; DROP VIEW mine")
		pgtest.Exec(t, ann, "DROP USER MAPPING FOR PUBLIC SERVER far")
		expectError(t, cy, "TABLE far.cases", pgerr.UndefinedObject, "user mapping not found")
		expectRows(t, bob, "SELECT count(*) FROM far.cases", "100")
		pgtest.Exec(t, ann, "DROP SERVER far CASCADE")
	})
	t.Run("others' queries", func(t *testing.T) {
		pgtest.Exec(t, cy, "SELECT 'private'")
		const peek = "SELECT query FROM pg_stat_activity WHERE usename = 'cy'"
		expectRows(t, bob, peek, "<insufficient privilege>")
		expectRows(t, ann, peek, "SELECT 'private'")
		cancel := fmt.Sprintf("SELECT pg_cancel_backend(%d)", cy.PID())
		expectError(t, bob, cancel, pgerr.InsufficientPrivilege)
		expectRows(t, ann, cancel, "t")
	})
	t.Run("mapped only", func(t *testing.T) {
		p.reload(t, func(c *engine.Config) { c.Policies = map[string]engine.Policy{"a": {Connections: 1, MappedOnly: true}} })
		for _, sql := range []string{"TABLE a.cases", "TABLE sold"} {
			expectError(t, cy, sql, pgerr.InsufficientPrivilege, `source "a"`)
		}
		expectRows(t, cy, "SELECT count(*) FROM sales", "8000")
		expectRows(t, cy, "SELECT count(*) FROM pg_class WHERE relname = 'cases'", "0")
		expectRows(t, bob, "SELECT count(*) FROM sold", "100")
	})
	t.Run("a wrong password is not a way in", func(t *testing.T) {
		p.reload(t, func(c *engine.Config) { c.Sources[0].Roles = map[string]source.Role{"bob": {Name: "postgres"}} })
		expectError(t, bob, "TABLE a.cases", pgerr.UnableToConnect, "password authentication failed")
	})
	p.checkNothingLeft(t)
}

func TestSealedSource(t *testing.T) {
	t.Parallel()
	r := startRelay(t)
	p := startProxy(t, newDataSet(t, dataSetup{
		a: "CREATE TABLE visits AS SELECT n AS id, 'guest ' || n AS name FROM generate_series(1, 20000) n; CREATE INDEX ON visits (name); ANALYZE visits",
		b: "CREATE TABLE patients AS SELECT 'guest 1234' AS name; ANALYZE patients",
	}), defaultBudget, r.to(t, 0))
	conn := p.connect(t)
	pgtest.Exec(t, conn, "CREATE TEMP TABLE list AS TABLE b.patients")
	for _, sealed := range []bool{false, true} {
		p.reload(t, func(c *engine.Config) {
			c.Policies = map[string]engine.Policy{"a": {Connections: 8, Sealed: sealed, Computes: true}, "b": {Computes: true}}
		})
		for sql, want := range map[string]string{
			"SELECT id FROM a.visits JOIN b.patients USING (name)":               "1234",
			"SELECT id FROM a.visits JOIN list USING (name)":                     "1234",
			"SELECT id FROM a.visits WHERE name = (SELECT name FROM b.patients)": "1234",
			"SELECT numnode(plainto_tsquery('simple', name)) FROM list":          "3",
		} {
			r.takeSent()
			expectRows(t, conn, sql, want)
			if strings.Contains(r.takeSent(), "guest 1234") == sealed {
				t.Errorf("sealed is %t, and yet: %s", sealed, sql)
			}
		}
	}
}

func TestReloadChangesTheSources(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, twoSmallTables), defaultBudget)
	conn, reader := p.connect(t), p.connect(t)
	expectRows(t, reader, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM b.sales", "8000")
	result := launch(t, conn, "SELECT * FROM a.slow")
	awaitSleep(t, p, nil)
	p.reload(t, func(c *engine.Config) { c.Sources[0].Name = "renamed" })
	if got := result().Read(); got.Err != nil || len(got.Rows) != 1 {
		t.Errorf("the running query gave %+v", got)
	}
	expectError(t, conn, "TABLE a.people", pgerr.UndefinedTable)
	expectRows(t, reader, "SELECT count(*) FROM renamed.people JOIN b.sales USING (id); COMMIT; SELECT 1", "20, 1")
	p.checkNothingLeft(t)
}
