package integration

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// mysqlServer makes a server of the tests' MariaDB, with no database and no mapping.
func mysqlServer(t *testing.T, name string) string {
	t.Helper()
	host, port, err := net.SplitHostPort(mariaDB(t).Address)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("CREATE SERVER %s FOREIGN DATA WRAPPER mysql_fdw OPTIONS (host '%s', port '%s', use_remote_estimate 'true');", name, host, port)
}

func sqliteServer(name, path string) string {
	return fmt.Sprintf("CREATE SERVER %s FOREIGN DATA WRAPPER sqlite_fdw OPTIONS (database '%s');", name, path)
}

func TestMySQLAndSQLiteServers(t *testing.T) {
	t.Parallel()
	const password = "p@ss/w#rd?&socket=x 100%"
	m := newMySQL(t, "CREATE TABLE orders (id int, track int); INSERT INTO orders VALUES (1, 10), (2, 20); CREATE TABLE secrets (n int)")
	reader := "reader_" + m.name
	m.exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'; GRANT SELECT ON orders TO %[1]s", reader, password))
	other := newMySQL(t, "CREATE TABLE orders (id int, track int); INSERT INTO orders VALUES (3, 10); GRANT SELECT ON orders TO "+reader)
	s := newSQLite(t, "CREATE TABLE tracks (track INTEGER, title TEXT); INSERT INTO tracks VALUES (10, 'Ten'), (20, 'Twenty')")
	data, folder := newDataSet(t, dataSetup{}), t.TempDir()

	t.Run("defining", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withoutSources, storedIn(folder)).connect(t)
		pgtest.Exec(t, conn, "CREATE EXTENSION mysql_fdw; CREATE EXTENSION IF NOT EXISTS sqlite_fdw;"+mysqlServer(t, "my")+sqliteServer("lite", s.name))
		importShop := "IMPORT FOREIGN SCHEMA " + m.name + " FROM SERVER my INTO shop OPTIONS (import_enum_as_text 'true')"
		expectError(t, conn, importShop, pgerr.UndefinedObject, "user mapping not found")
		pgtest.Exec(t, conn, "CREATE USER MAPPING FOR PUBLIC SERVER my OPTIONS (username '"+reader+"')")
		expectError(t, conn, importShop, pgerr.ProhibitedStatementAttempted, "password is required")
		pgtest.Exec(t, conn, "ALTER USER MAPPING FOR PUBLIC SERVER my OPTIONS (ADD password 'wrong')")
		expectError(t, conn, importShop, pgerr.UnableToConnect, "Access denied")
		pgtest.Exec(t, conn, "ALTER USER MAPPING FOR PUBLIC SERVER my OPTIONS (SET password '"+password+"')")

		expectRows(t, conn, "BEGIN; IMPORT FOREIGN SCHEMA "+other.name+" FROM SERVER my INTO shop; TABLE shop.orders", "3 10")
		pgtest.Exec(t, conn, "ROLLBACK")
		pgtest.Exec(t, conn, importShop+`; IMPORT FOREIGN SCHEMA main FROM SERVER lite INTO music;
			CREATE VIEW sold AS SELECT id, title FROM orders JOIN tracks USING (track)`)
		expectRows(t, conn, "TABLE sold ORDER BY 1", "1 Ten, 2 Twenty")
		expectError(t, conn, "TABLE shop.secrets", pgerr.UndefinedTable)
		expectError(t, conn, "IMPORT FOREIGN SCHEMA "+other.name+" FROM SERVER my INTO x", pgerr.FDWSchemaNotFound, m.name, "a server for each database")
		expectRows(t, conn, "SELECT srvname, fdwname, srvoptions[cardinality(srvoptions)] FROM pg_foreign_server s "+
			"JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw ORDER BY 1", "lite sqlite_fdw database="+s.name+", my mysql_fdw dbname="+m.name)
		expectRows(t, conn, "SELECT srvname, umoptions FROM pg_user_mappings", "my {username="+reader+"}")
	})

	t.Run("after a restart", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withoutSources, storedIn(folder)).connect(t)
		expectRows(t, conn, "TABLE sold ORDER BY 1", "1 Ten, 2 Twenty")
		expectRows(t, conn, "ALTER SERVER my OPTIONS (SET dbname '"+other.name+"'); TABLE sold", "3 Ten")

		copied := filepath.Join(t.TempDir(), "b? %41#.db")
		s.exec(t, "UPDATE tracks SET title = 'Copy'; VACUUM INTO '"+copied+"'")
		expectRows(t, conn, "ALTER SERVER lite OPTIONS (SET database '"+copied+"?immutable=1'); TABLE sold", "3 Copy")
		pgtest.Exec(t, conn, "ALTER SERVER lite OPTIONS (SET database '"+copied+".gone')")
		expectError(t, conn, "TABLE sold", pgerr.UnableToConnect, ".gone")
		if _, err := os.Stat(copied + ".gone"); err == nil {
			t.Error("the missing file was made")
		}
		expectError(t, conn, "DROP SERVER lite", pgerr.DependentObjectsStillExist)
		expectRows(t, conn, "DROP SERVER lite, my CASCADE; SELECT count(*) FROM pg_foreign_server", "0")
		expectError(t, conn, "TABLE sold", pgerr.UndefinedTable)
	})

	t.Run("bad options", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withoutSources).connect(t)
		for options, code := range map[string]pgerr.Code{
			"mysql_fdw OPTIONS (socket 'x')":             pgerr.InsufficientPrivilege,
			"mysql_fdw OPTIONS (ssl_key 'x')":            pgerr.InsufficientPrivilege,
			"mysql_fdw OPTIONS (mysql_default_file 'x')": pgerr.InsufficientPrivilege,
			"mysql_fdw OPTIONS (init_command 'DO 0')":    pgerr.FeatureNotSupported,
			"mysql_fdw OPTIONS (password_env 'X')":       pgerr.FDWInvalidOptionName,
			"mysql_fdw OPTIONS (password 'x')":           pgerr.FDWInvalidOptionName,
			"sqlite_fdw":                                 pgerr.InvalidParameterValue,
			"sqlite_fdw OPTIONS (database 'a.db')":       pgerr.InvalidParameterValue,
			"sqlite_fdw OPTIONS (database '~/a.db')":     pgerr.InvalidParameterValue,
			"oracle_fdw":                                 pgerr.UndefinedObject,
		} {
			expectError(t, conn, "CREATE SERVER s FOREIGN DATA WRAPPER "+options, code)
		}
		expectError(t, conn, sqliteServer("s", t.TempDir())+"IMPORT FOREIGN SCHEMA main FROM SERVER s INTO x", pgerr.UnableToConnect, "not a regular file")
		script := mysqlServer(t, "s") + "CREATE USER MAPPING FOR PUBLIC SERVER s OPTIONS (username '" + reader + "', password '" + password + "');"
		for change, words := range map[string]string{
			"SET host '" + t.TempDir() + "/socket'": `"host"`,
			"SET port '1/x?socket=y'":               `"port"`,
			"ADD sslmode 'perhaps'":                 "sslmode must be",
		} {
			sql := script + "ALTER SERVER s OPTIONS (" + change + "); IMPORT FOREIGN SCHEMA " + m.name + " FROM SERVER s INTO x"
			expectError(t, conn, sql, pgerr.UnableToConnect, words)
			if got := ask(t, conn, sql, false).outcome(); strings.Contains(got, "w#rd") {
				t.Errorf("the password is in %s", got)
			}
		}
		expectError(t, conn, script+`IMPORT FOREIGN SCHEMA "a@b/c?socket=d" FROM SERVER s INTO x`, pgerr.UnableToConnect, "'a@b/c?socket=d'")
	})

	t.Run("with users", func(t *testing.T) {
		p := startProxy(t, data, defaultBudget, withoutSources, withUsers(t, "ann", "bob"))
		ann, bob := p.connectAs(t, "ann"), p.connectAs(t, "bob")
		expectError(t, bob, sqliteServer("lite", s.name), pgerr.InsufficientPrivilege)
		pgtest.Exec(t, ann, sqliteServer("lite", s.name)+"IMPORT FOREIGN SCHEMA public FROM SERVER lite INTO music")
		expectRows(t, ann, "SELECT count(*) FROM music.tracks", "2")
		expectError(t, bob, "TABLE music.tracks", pgerr.UndefinedObject, "user mapping not found")
		expectError(t, bob, "ALTER SERVER lite OPTIONS (SET database '"+s.name+"2')", pgerr.InsufficientPrivilege)
		pgtest.Exec(t, ann, "CREATE USER MAPPING FOR bob SERVER lite")
		expectRows(t, bob, "SELECT count(*) FROM music.tracks", "2")

		pgtest.Exec(t, ann, mysqlServer(t, "my")+fmt.Sprintf(`
			CREATE USER MAPPING FOR ann SERVER my OPTIONS (username 'admin', password '%s');
			CREATE USER MAPPING FOR bob SERVER my OPTIONS (username '%s', password '%s');
			IMPORT FOREIGN SCHEMA %s FROM SERVER my INTO shop`, mariaDB(t).Password, reader, password, m.name))
		expectRows(t, ann, "SELECT count(*) FROM shop.secrets", "0")
		expectRows(t, bob, "SELECT count(*) FROM shop.orders", "2")
		expectError(t, bob, "TABLE shop.secrets", pgerr.UndefinedTable)
	})
}
