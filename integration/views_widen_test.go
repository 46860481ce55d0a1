package integration

import (
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

const narrowTable = `CREATE TABLE parts (id int, name varchar(5), code varchar(3), price numeric(4, 1), sizes int2[], weight real);
	INSERT INTO parts VALUES (1, 'bolt', 'b', 1.5, '{1}', 0.5), (2, 'Nut', 'N', 0.2, '{2}', 0.25)`

const widening = `ALTER TABLE a.parts ALTER id TYPE bigint, ALTER name TYPE varchar(20) COLLATE "C", ALTER code TYPE text,
		ALTER price TYPE numeric(12, 3), ALTER sizes TYPE int[], ALTER weight TYPE float8;
	INSERT INTO a.parts VALUES (5000000000, 'a very long name', 'long code', 123456.789, '{100000}', 1e100)`

const viewsOfParts = `SET search_path = public;
	CREATE VIEW plain AS TABLE a.parts;
	CREATE VIEW computed AS SELECT id + 1 AS next, sum(id) OVER (ORDER BY id), name, code || '!' AS loud, price * 2 AS twice FROM plain;
	CREATE VIEW merged AS SELECT name FROM computed UNION SELECT 'x'::varchar(20);
	CREATE MATERIALIZED VIEW kept AS SELECT * FROM plain ORDER BY id;
	COMMENT ON COLUMN kept.id IS 'the key';
	CREATE VIEW above AS SELECT id, name FROM kept`

// The reference makes the views after the change, which is what PostgreSQL would demand.
func TestViewsFollowWiderColumns(t *testing.T) {
	t.Parallel()
	data, folder := newDataSet(t, dataSetup{options: accounts.options, a: narrowTable}), t.TempDir()
	reference := pgtest.ConnectTo(t, data.reference)
	pgtest.Exec(t, reference, widening+";"+viewsOfParts)
	const described = `SELECT attrelid::regclass, attname, format_type(atttypid, atttypmod), attcollation, col_description(attrelid, attnum)
		FROM pg_attribute WHERE attnum > 0 AND attrelid::regclass::text IN ('plain', 'computed', 'merged', 'kept', 'above')`

	t.Run("while it runs", func(t *testing.T) {
		p := startProxy(t, data, defaultBudget, withDataDir(folder))
		conn, repeatable := p.connect(t), p.connect(t)
		pgtest.Exec(t, conn, viewsOfParts)
		expectRows(t, repeatable, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT max(id) FROM kept", "2")
		pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "ALTER SCHEMA public RENAME TO a;"+widening+"; ALTER SCHEMA a RENAME TO public")
		expectRows(t, conn, "SELECT id, name, pg_typeof(id) FROM above", "1 bolt integer, 2 Nut integer")
		pgtest.Exec(t, conn, "REFRESH MATERIALIZED VIEW kept")
		for _, sql := range []string{
			"TABLE plain", "TABLE computed", "TABLE merged", "TABLE kept", "TABLE above", "SELECT min(name) FROM kept",
			"SELECT name FROM kept WHERE id = 5000000000", described,
		} {
			expectSame(t, conn, reference, sql)
		}
		expectError(t, repeatable, "TABLE kept", pgerr.SerializationFailure, "kept")
		pgtest.Exec(t, conn, "CREATE OR REPLACE VIEW above AS SELECT id, name FROM kept")
	})
	t.Run("after a restart", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withDataDir(folder)).connect(t)
		pgtest.Exec(t, conn, "SET search_path = public")
		for _, sql := range []string{described, "TABLE computed", "TABLE kept"} {
			expectSame(t, conn, reference, sql)
		}
		pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "ALTER TABLE parts ALTER id TYPE text")
		expectError(t, conn, "TABLE merged", pgerr.DatatypeMismatch, "view plain", `"id"`)
	})
}

func TestViewsFollowAnEnum(t *testing.T) {
	t.Parallel()
	const table = "CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TABLE t AS SELECT 'ok'::mood AS feel"
	for _, migrated := range []string{"a", "b"} {
		data := newDataSet(t, dataSetup{a: table, b: table})
		conn := startProxy(t, data, defaultBudget, withDataDir(t.TempDir())).connect(t)
		for _, name := range []string{"a", "b"} {
			pgtest.Exec(t, conn, "CREATE VIEW v"+name+" AS SELECT feel FROM "+name+".t WHERE feel > 'sad'::mood;"+
				"CREATE MATERIALIZED VIEW m"+name+" AS TABLE v"+name)
		}
		source := pgtest.ConnectTo(t, map[string]string{"a": data.a, "b": data.b}[migrated])
		pgtest.Exec(t, source, "ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok'")
		pgtest.Exec(t, source, "INSERT INTO t VALUES ('meh')")
		expectRows(t, conn, "TABLE v"+migrated+" ORDER BY 1", "meh, ok")
		for _, name := range []string{"a", "b"} {
			expectRows(t, conn, "SELECT count(*) FROM m"+name+" JOIN v"+name+" USING (feel)", "1")
		}
		expectRows(t, conn, "REFRESH MATERIALIZED VIEW m"+migrated+"; TABLE m"+migrated+" ORDER BY 1", "meh, ok")
	}
}
