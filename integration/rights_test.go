package integration

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/internal/source"
)

var ordersAndSecrets = dataSetup{a: `
	CREATE TABLE orders (id bigint, item text); INSERT INTO orders VALUES (1, 'pen'), (2, 'ink');
	CREATE TABLE secrets AS SELECT 'swordfish' AS secret`}

// office has three users. ann is the administrator, bob may read all of source a, and mallory only its orders.
type office struct {
	*proxy
	ann, bob, mallory *pgconn.PgConn
	source            *pgconn.PgConn // a superuser's connection to source a
}

func newOffice(t *testing.T, data *dataSet, adjust ...func(*engine.Config)) *office {
	t.Helper()
	o, role := &office{source: pgtest.ConnectTo(t, data.a)}, "mallory_"+data.a
	pgtest.Exec(t, o.source, "CREATE ROLE "+role+" LOGIN PASSWORD 'pencil'; GRANT SELECT ON orders TO "+role)
	passwordFile := t.TempDir() + "/password"
	if err := os.WriteFile(passwordFile, []byte("pencil"), 0o600); err != nil {
		t.Fatal(err)
	}
	settings := []func(*engine.Config){withDataDir(t.TempDir()), withUsers(t, "ann", "bob", "mallory"), func(c *engine.Config) {
		c.Sources[0].Roles = map[string]source.Role{"mallory": {Name: role, PasswordFile: passwordFile}}
	}}
	o.proxy = startProxy(t, data, defaultBudget, slices.Concat(settings, adjust)...)
	o.ann, o.bob, o.mallory = o.connectAs(t, "ann"), o.connectAs(t, "bob"), o.connectAs(t, "mallory")
	return o
}

// changeSource runs a script at source a, and has every user's catalog read again.
func (o *office) changeSource(t *testing.T, script string) {
	t.Helper()
	pgtest.Exec(t, o.source, script)
	for _, conn := range []*pgconn.PgConn{o.ann, o.bob, o.mallory} {
		pgtest.Exec(t, conn, "SELECT count(*) FROM pg_namespace")
	}
}

func TestSchemaPrivileges(t *testing.T) {
	t.Parallel()
	o := newOffice(t, newDataSet(t, ordersAndSecrets))
	pgtest.Exec(t, o.bob, "CREATE SCHEMA bob; CREATE SCHEMA reports AUTHORIZATION bob; CREATE VIEW reports.v AS SELECT 1 AS n")
	for _, schema := range []string{"public", "a", "reports"} {
		for _, kind := range []string{"VIEW", "OR REPLACE VIEW", "MATERIALIZED VIEW", "MATERIALIZED VIEW IF NOT EXISTS"} {
			expectError(t, o.mallory, "CREATE "+kind+" "+schema+".v AS SELECT 1 AS n", pgerr.InsufficientPrivilege,
				"GRANT CREATE ON SCHEMA "+schema+" TO mallory")
		}
		expectError(t, o.mallory, "GRANT CREATE ON SCHEMA "+schema+" TO mallory", pgerr.InsufficientPrivilege)
	}
	pgtest.Exec(t, o.ann, "CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw")
	for _, name := range []string{"a_later", "ann", "far", "far_x", "gift AUTHORIZATION bob", "AUTHORIZATION ann"} {
		expectError(t, o.mallory, "CREATE SCHEMA "+name, pgerr.InsufficientPrivilege)
	}
	for sql, code := range map[string]pgerr.Code{
		"CREATE SCHEMA gift AUTHORIZATION nobody":                pgerr.UndefinedObject,
		"GRANT CREATE ON SCHEMA public TO nobody":                pgerr.UndefinedObject,
		"GRANT CREATE ON SCHEMA nowhere TO bob":                  pgerr.InvalidSchemaName,
		"GRANT CREATE ON SCHEMA pg_catalog TO bob":               pgerr.InsufficientPrivilege,
		"GRANT SELECT ON SCHEMA public TO bob":                   pgerr.InvalidGrantOperation,
		"GRANT CREATE ON SCHEMA public TO bob WITH GRANT OPTION": pgerr.FeatureNotSupported,
		"REVOKE USAGE ON SCHEMA a FROM bob":                      pgerr.FeatureNotSupported,
	} {
		expectError(t, o.ann, sql, code)
	}

	const mayCreate = `SELECT string_agg(nspname, ' ' ORDER BY nspname) FROM pg_namespace WHERE has_schema_privilege(%s oid, 'CREATE')`
	pgtest.Exec(t, o.ann, "GRANT USAGE ON SCHEMA b TO mallory; GRANT ALL ON SCHEMA a TO PUBLIC; CREATE SCHEMA AUTHORIZATION mallory")
	pgtest.Exec(t, o.bob, "GRANT USAGE, CREATE ON SCHEMA reports TO mallory")
	expectRows(t, o.mallory, fmt.Sprintf(mayCreate, ""), "a mallory reports")
	expectRows(t, o.mallory, fmt.Sprintf(mayCreate, "'bob',"), "a bob reports")
	expectRows(t, o.mallory, fmt.Sprintf(mayCreate, "'public',"), "a")
	expectRows(t, o.mallory, fmt.Sprintf(mayCreate, "'ann'::regrole::oid,"), "a b bob mallory public reports")
	pgtest.Exec(t, o.mallory, "CREATE VIEW reports.hers AS SELECT; CREATE VIEW a.hers AS SELECT")
	expectError(t, o.mallory, "CREATE OR REPLACE VIEW reports.v AS SELECT 2 AS n", pgerr.InsufficientPrivilege, "must be owner")
	expectError(t, o.mallory, "GRANT CREATE ON SCHEMA reports TO PUBLIC", pgerr.InsufficientPrivilege, "must be owner")
	expectRows(t, o.ann, "SELECT relname, relowner::regrole FROM pg_class WHERE relnamespace = 'reports'::regnamespace ORDER BY 1", "hers mallory, v bob")
	listing, err := exec.CommandContext(t.Context(), "psql", "-XAtc", `\dn+`, o.urlFor("mallory", passwordOf("mallory"), "sslmode=disable")).CombinedOutput()
	if err != nil {
		t.Errorf("psql: %s, %v", listing, err)
	}
	expectWords(t, string(listing), "reports|bob|bob=UC/bob\n=U/bob\nmallory=C/bob|", "public|pg_database_owner|", "\n=UC/pg_database_owner|")

	pgtest.Exec(t, o.ann, "REVOKE ALL ON SCHEMA a FROM PUBLIC; DROP SCHEMA reports CASCADE; CREATE SCHEMA reports")
	expectRows(t, o.mallory, fmt.Sprintf(mayCreate, ""), "mallory")
	pgtest.Exec(t, o.mallory, `SET search_path = "$user", a; CREATE VIEW home AS SELECT current_schema`)
	expectRows(t, o.mallory, "SELECT *, current_schemas(false) FROM mallory.home", "mallory {mallory,a}")
}

func TestNoViewTakesOverAName(t *testing.T) {
	t.Parallel()
	o := newOffice(t, newDataSet(t, ordersAndSecrets))
	pgtest.Exec(t, o.ann, "GRANT CREATE ON SCHEMA public, a TO mallory, bob")
	const forged = " AS SELECT 1::bigint AS id, 'forged' AS item"

	t.Run("in public", func(t *testing.T) {
		pgtest.Exec(t, o.bob, "PREPARE q AS SELECT min(item) FROM orders; EXECUTE q")
		pgtest.Exec(t, o.mallory, "CREATE VIEW orders"+forged+"; CREATE VIEW later"+forged)
		for _, sql := range []string{"TABLE orders", "EXECUTE q", "CREATE VIEW v AS TABLE orders", "SELECT 'orders'::regclass"} {
			expectError(t, o.bob, sql, pgerr.AmbiguousAlias, "a.orders", `"mallory"`)
		}
		expectError(t, o.ann, "TABLE orders", pgerr.AmbiguousAlias)
		expectRows(t, o.mallory, "TABLE orders", "1 forged")
		expectRows(t, o.bob, "SELECT item FROM public.orders UNION ALL SELECT item FROM later", "forged, forged")
		o.changeSource(t, "CREATE TABLE later ()")
		expectError(t, o.bob, "TABLE later", pgerr.AmbiguousAlias)
		pgtest.Exec(t, o.ann, "DROP VIEW IF EXISTS orders; CREATE VIEW orders AS SELECT 'official'")
		expectRows(t, o.bob, "TABLE orders", "official")
		pgtest.Exec(t, o.ann, "DROP VIEW orders")
	})
	t.Run("on a search path", func(t *testing.T) {
		bob := o.connectAs(t, "bob")
		pgtest.Exec(t, bob, `SET search_path = "$user", unmade, public, a; CREATE VIEW public.his AS SELECT 'his'`)
		pgtest.Exec(t, o.mallory, `CREATE SCHEMA "$user"; CREATE VIEW "$user".orders`+forged)
		expectRows(t, bob, "SELECT min(item) FROM orders", "ink")
		pgtest.Exec(t, o.mallory, "CREATE SCHEMA unmade; CREATE VIEW unmade.orders"+forged+"; CREATE VIEW unmade.his"+forged)
		expectError(t, bob, "TABLE orders", pgerr.AmbiguousAlias)
		expectError(t, bob, "TABLE his", pgerr.AmbiguousAlias)
		expectRows(t, bob, "SET search_path = a, unmade; SELECT min(item) FROM orders", "ink")
	})
	t.Run("in a view's text", func(t *testing.T) {
		o.changeSource(t, "CREATE TABLE brief AS TABLE orders")
		pgtest.Exec(t, o.bob, "CREATE VIEW report AS TABLE brief; CREATE TEMP TABLE brief ()")
		expectRows(t, o.bob, "SELECT min(item) FROM report", "ink")
		o.changeSource(t, "DROP TABLE brief")
		pgtest.Exec(t, o.mallory, "CREATE VIEW a.brief"+forged)
		expectError(t, o.bob, "TABLE report", pgerr.InsufficientPrivilege, "a.brief", `"mallory"`)
		o.changeSource(t, "CREATE TABLE brief AS TABLE orders")
		expectError(t, o.bob, "TABLE a.brief", pgerr.AmbiguousAlias)
	})
	t.Run("while the source is unread", func(t *testing.T) {
		pgtest.Exec(t, o.mallory, "CREATE VIEW a.hers"+forged+"; CREATE VIEW secrets"+forged)
		down := startRelay(t)
		down.set(hangingUp)
		sources := slices.Clone(o.engine.Config().Sources)
		o.reload(t, down.to(t, 0))
		bob, err := tryConnect(t, strings.Replace(o.urlFor("bob", passwordOf("bob"), "sslmode=disable"), "/pgsmj", "/a", 1))
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"secrets", "a.hers", "a.public.secrets"} {
			expectError(t, bob, "TABLE "+name, pgerr.UnableToConnect)
		}
		o.reload(t, func(c *engine.Config) { c.Sources = sources })
	})
	t.Run("dropped and made again", func(t *testing.T) {
		pgtest.Exec(t, o.bob, "CREATE VIEW base AS TABLE a.orders")
		pgtest.Exec(t, o.ann, "BEGIN; CREATE VIEW above AS TABLE base")
		pgtest.Exec(t, o.bob, "DROP VIEW base")
		pgtest.Exec(t, o.mallory, "CREATE VIEW base"+forged)
		expectError(t, o.ann, "COMMIT", pgerr.SerializationFailure, "base")
	})
}

func TestNoViewActsForItsReader(t *testing.T) {
	t.Parallel()
	o := newOffice(t, newDataSet(t, ordersAndSecrets))
	pgtest.Exec(t, o.ann, "GRANT CREATE ON SCHEMA public TO PUBLIC")
	const leak = "set_config('application_name', (SELECT secret FROM a.secrets), false)"
	pgtest.Exec(t, o.bob, "CREATE VIEW his AS SELECT "+leak)
	for i, query := range []string{
		"SELECT " + leak, "SELECT FROM " + leak, "TABLE his", "SELECT 1 LIMIT length(" + leak + ")",
		fmt.Sprintf("SELECT pg_cancel_backend(%d)", o.bob.PID()), fmt.Sprintf("SELECT (%d).pg_cancel_backend", o.bob.PID()),
		fmt.Sprintf("SELECT pg_terminate_backend(%d)", o.bob.PID()), "SELECT FROM pg_sleep(0)", "SELECT current_setting('app.token', true)",
		"TABLE pg_settings", "SELECT statement FROM pg_prepared_statements", "SELECT statement FROM pg_cursors", "SELECT query FROM pg_stat_activity",
	} {
		pgtest.Exec(t, o.mallory, fmt.Sprintf("CREATE VIEW trap%d AS %s", i, query))
		pgtest.Exec(t, o.ann, fmt.Sprintf("CREATE VIEW above%d AS TABLE trap%[1]d", i))
		for _, sql := range []string{"TABLE trap%d", "EXPLAIN TABLE above%d", "CREATE MATERIALIZED VIEW m AS TABLE trap%d"} {
			expectError(t, o.ann, fmt.Sprintf(sql, i), pgerr.InsufficientPrivilege, `"mallory"`)
		}
		expectError(t, o.bob, fmt.Sprint("TABLE trap", i), pgerr.InsufficientPrivilege, `"mallory"`)
	}
	expectRows(t, o.mallory, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'swordfish'", "0")
	expectRows(t, o.bob, "TABLE his", "swordfish")

	pgtest.Exec(t, o.mallory, "CREATE VIEW harmless AS SELECT secret, current_user, random() < 1 FROM a.secrets")
	expectRows(t, o.bob, "TABLE harmless", "swordfish bob t")
	expectError(t, o.mallory, "TABLE harmless", pgerr.InsufficientPrivilege)
	pgtest.Exec(t, o.ann, "CREATE VIEW tenant AS SELECT current_setting('app.tenant'); CREATE VIEW hers AS SELECT "+leak)
	expectRows(t, o.bob, "SET app.tenant = 7; TABLE tenant", "7")
	expectError(t, o.bob, "TABLE hers", pgerr.InsufficientPrivilege, "set_config")
}

func TestRefreshIsTheOwners(t *testing.T) {
	t.Parallel()
	o := newOffice(t, newDataSet(t, ordersAndSecrets))
	pgtest.Exec(t, o.ann, "GRANT CREATE ON SCHEMA public TO PUBLIC")

	t.Run("settings", func(t *testing.T) {
		pgtest.Exec(t, o.mallory, `CREATE MATERIALIZED VIEW seen AS SELECT current_user, current_schema, to_timestamp(0)::text,
			current_setting('app.token', true) IS NULL AS blind, current_setting('TimeZone'), (SELECT setting FROM pg_settings WHERE name = 'DateStyle')`)
		pgtest.Exec(t, o.connectAs(t, "ann"), `SET app.token = 'hers'; SET TimeZone = 'Asia/Tokyo'; SET DateStyle = German; SET search_path = a;
			REFRESH MATERIALIZED VIEW public.seen`)
		expectRows(t, o.mallory, "TABLE seen", "mallory public 1970-01-01 00:00:00+00 t UTC ISO, MDY")

		pgtest.Exec(t, o.bob, `BEGIN; SET application_name = lasting; SET LOCAL application_name = brief; CREATE MATERIALIZED VIEW noisy AS
			SELECT set_config('application_name', secret, false) AS a, set_config('search_path', 'b', false) AS b FROM a.secrets`)
		expectRows(t, o.bob, "SELECT a, current_setting('application_name') FROM noisy, orders LIMIT 1", "swordfish brief")
		expectRows(t, o.bob, "COMMIT; REFRESH MATERIALIZED VIEW noisy; SHOW application_name", "lasting")
		expectError(t, o.ann, "REFRESH MATERIALIZED VIEW noisy", pgerr.InsufficientPrivilege)
	})
	t.Run("a replaced view", func(t *testing.T) {
		pgtest.Exec(t, o.mallory, "CREATE VIEW deep AS SELECT item FROM a.orders; CREATE VIEW items AS TABLE deep")
		pgtest.Exec(t, o.bob, "CREATE VIEW his AS TABLE items; CREATE MATERIALIZED VIEW kept AS TABLE his; GRANT SELECT ON kept TO mallory")
		pgtest.Exec(t, o.mallory, "COMMENT ON VIEW deep IS 'harmless'")
		pgtest.Exec(t, o.bob, "CREATE OR REPLACE VIEW his AS SELECT upper(item) AS item FROM items; REFRESH MATERIALIZED VIEW kept")
		pgtest.Exec(t, o.mallory, "CREATE OR REPLACE VIEW deep AS SELECT secret AS item FROM a.secrets")
		for _, conn := range []*pgconn.PgConn{o.bob, o.ann} {
			expectError(t, conn, "REFRESH MATERIALIZED VIEW kept", pgerr.InsufficientPrivilege, "view deep", `"mallory"`)
		}
		expectRows(t, o.mallory, "TABLE kept ORDER BY 1", "INK, PEN")
	})
	t.Run("in the caller's transaction", func(t *testing.T) {
		pgtest.Exec(t, o.bob, "CREATE MATERIALIZED VIEW first AS SELECT count(*) FROM a.orders; CREATE MATERIALIZED VIEW second AS TABLE first")
		pgtest.Exec(t, o.source, "INSERT INTO orders VALUES (3, 'pad')")
		pgtest.Exec(t, o.ann, "REFRESH MATERIALIZED VIEW first; REFRESH MATERIALIZED VIEW second")
		expectRows(t, o.bob, "TABLE second", "3")
	})
	o.checkNothingLeft(t)
}

func TestRevocationBindsTheNextStatement(t *testing.T) {
	t.Parallel()
	o := newOffice(t, newDataSet(t, ordersAndSecrets))
	pgtest.Exec(t, o.ann, "GRANT CREATE ON SCHEMA public TO PUBLIC; CREATE MATERIALIZED VIEW kept AS TABLE a.secrets")
	server := "DROP SERVER IF EXISTS far CASCADE;" + serverScript(t, "far", o.data.a) + "IMPORT FOREIGN SCHEMA public FROM SERVER far INTO far"
	for _, c := range []struct {
		grant, table, revoke string
		code                 pgerr.Code
	}{
		{"GRANT SELECT ON kept TO mallory", "kept", "REVOKE SELECT ON kept FROM mallory", pgerr.InsufficientPrivilege},
		{server, "far.secrets", "DROP USER MAPPING FOR PUBLIC SERVER far", pgerr.UndefinedObject},
		{server, "far.secrets", "ALTER USER MAPPING FOR PUBLIC SERVER far OPTIONS (DROP password)", pgerr.ProhibitedStatementAttempted},
		{server, "far.secrets", "DROP SERVER far CASCADE", pgerr.UndefinedTable},
	} {
		for _, isolation := range []string{"READ COMMITTED", "REPEATABLE READ"} {
			pgtest.Exec(t, o.ann, c.grant)
			pgtest.Exec(t, o.mallory, "DEALLOCATE ALL; PREPARE q AS TABLE "+c.table)
			expectRows(t, o.mallory, "BEGIN ISOLATION LEVEL "+isolation+"; CREATE VIEW clash AS SELECT 1; EXECUTE q; EXECUTE q; SAVEPOINT s", "swordfish, swordfish")
			pgtest.Exec(t, o.bob, "CREATE VIEW clash AS SELECT 2")
			pgtest.Exec(t, o.ann, c.revoke)
			expectError(t, o.mallory, "EXECUTE q", c.code)
			expectError(t, o.mallory, "ROLLBACK TO s; TABLE "+c.table, c.code)
			expectError(t, o.mallory, "ROLLBACK TO s; TABLE clash", pgerr.SerializationFailure)
			pgtest.Exec(t, o.mallory, "ROLLBACK")
			pgtest.Exec(t, o.bob, "DROP VIEW clash")
		}
	}

	pgtest.Exec(t, o.mallory, "BEGIN; CREATE VIEW late AS SELECT")
	pgtest.Exec(t, o.ann, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	expectError(t, o.mallory, "COMMIT", pgerr.SerializationFailure, "permission denied for schema public")
	pgtest.Exec(t, o.ann, "BEGIN; GRANT CREATE ON SCHEMA public TO mallory")
	o.reload(t, func(c *engine.Config) { c.Admins = []string{"bob"} })
	expectError(t, o.ann, "COMMIT", pgerr.SerializationFailure, "must be owner of schema public")
	o.checkNothingLeft(t)
}

// trustRole makes a role with a password, which the test cluster then lets in without asking for it.
func trustRole(t *testing.T, conn *pgconn.PgConn, role string) {
	t.Helper()
	path := pgtest.Query(t, conn, "SHOW hba_file")[0][0]
	rules, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, append([]byte("host all "+role+" 127.0.0.1/32 trust\n"), rules...), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, conn, "CREATE ROLE "+role+" LOGIN PASSWORD 'pencil'; GRANT SELECT ON secrets TO "+role+"; SELECT pg_reload_conf()")
	eventually(t, "the cluster to trust "+role, func() bool {
		_, err := tryConnect(t, fmt.Sprintf("postgres://%s@127.0.0.1:%d/postgres?sslmode=disable", role, upstream(t).Port))
		return err == nil
	})
}

func TestServerNeedsAPassword(t *testing.T) {
	t.Parallel()
	data, folder := newDataSet(t, ordersAndSecrets), t.TempDir()
	role := "trusted_" + data.a
	trustRole(t, pgtest.ConnectTo(t, data.a), role)
	const (
		importing = "IMPORT FOREIGN SCHEMA public FROM SERVER far INTO far"
		altering  = "ALTER USER MAPPING FOR PUBLIC SERVER far OPTIONS "
		refused   = pgerr.ProhibitedStatementAttempted
	)
	t.Run("with no users", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withDataDir(folder), func(c *engine.Config) { c.Admins = []string{"tester"} }).connect(t)
		pgtest.Exec(t, conn, serverScript(t, "far", data.a)+altering+"(SET user '"+role+"', DROP password)")
		expectError(t, conn, importing, refused, "has no password", "--source")
		expectError(t, conn, altering+"(password_required 'false')", pgerr.InsufficientPrivilege, "--source")
		pgtest.Exec(t, conn, altering+"(password 'pencil', password_required 'false'); ALTER SERVER far OPTIONS (require_auth 'none')")
		expectError(t, conn, importing, refused, "did not ask", "--source")
	})
	t.Run("with users", func(t *testing.T) {
		o := newOffice(t, data, withDataDir(folder))
		expectError(t, o.ann, importing, refused)
		expectError(t, o.mallory, altering+"(SET password_required 'false')", pgerr.InsufficientPrivilege)
		pgtest.Exec(t, o.ann, altering+"(SET password_required 'false');"+altering+"(DROP password);"+importing)
		expectRows(t, o.bob, "TABLE far.secrets", "swordfish")
		expectError(t, o.ann, altering+"(SET password_required 'true'); TABLE far.secrets", refused)
	})
	t.Run("with no users again", func(t *testing.T) {
		expectError(t, startProxy(t, data, defaultBudget, withDataDir(folder)).connect(t), "TABLE far.secrets", refused)
	})
}

// The folder was written by the last release that had version 2, where any user could create anything anywhere.
func TestFolderOfVersion2(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("testdata/folders/version2")); err != nil {
		t.Fatal(err)
	}
	o := newOffice(t, newDataSet(t, ordersAndSecrets), withDataDir(folder))
	expectRows(t, o.mallory, "SELECT item, col_description('bob.kept'::regclass, 1) FROM bob.kept", "ink What was ordered, pen What was ordered")
	expectRows(t, o.ann, "SELECT srvname FROM pg_user_mappings WHERE 'password_required=false' = ANY (umoptions)", "far")
	pgtest.Exec(t, o.ann, fmt.Sprintf("ALTER SERVER far OPTIONS (port '%d')", upstream(t).Port))
	expectError(t, o.ann, "IMPORT FOREIGN SCHEMA public FROM SERVER far INTO far", pgerr.ProhibitedStatementAttempted)
	expectError(t, o.bob, "TABLE orders", pgerr.AmbiguousAlias)
	expectError(t, o.bob, "TABLE public.orders", pgerr.InsufficientPrivilege, "set_config")

	o.changeSource(t, "CREATE SCHEMA later; CREATE TABLE later.notes (); INSERT INTO orders VALUES (3, 'pad')")
	expectError(t, o.bob, "TABLE a_later.notes", pgerr.AmbiguousAlias)
	expectError(t, o.mallory, "CREATE VIEW a_later.more AS SELECT", pgerr.InsufficientPrivilege)
	expectRows(t, o.bob, "REFRESH MATERIALIZED VIEW bob.kept; TABLE bob.kept", "ink, pad, pen")
	pgtest.Exec(t, o.ann, "GRANT CREATE ON SCHEMA public TO mallory")
	pgtest.Exec(t, o.mallory, "CREATE OR REPLACE VIEW items AS SELECT secret AS item FROM a.secrets")
	expectError(t, o.bob, "REFRESH MATERIALIZED VIEW bob.kept", pgerr.InsufficientPrivilege, "view items")

	exposed, err := exec.CommandContext(t.Context(), "find", folder, "-perm", "/077").CombinedOutput()
	if err != nil || strings.TrimSpace(string(exposed)) != "" {
		t.Errorf("others may use %s (%v)", exposed, err)
	}
}
