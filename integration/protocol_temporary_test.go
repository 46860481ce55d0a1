package integration

import (
	"fmt"
	"strconv"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

const temporaryTypes = `
	CREATE TYPE mood AS ENUM ('low', 'high');
	CREATE DOMAIN positive AS int CHECK (VALUE > 0);
	CREATE TYPE pair AS (n int, s varchar(3));
	CREATE TABLE odd (id int NOT NULL, m mood, p positive, r pair, i inet, b bit(3), g point, v varchar(2)[], t tsvector);
	INSERT INTO odd VALUES (1, 'high', 1, '(1,a)', '10.0.0.1/8', '101', '(1,2)', '{a,b}', 'a b'), (2, NULL, 2, NULL, NULL, NULL, NULL, NULL, NULL)`

func TestTemporaryTables(t *testing.T) {
	const create, list = "CREATE TEMP TABLE t (n int NOT NULL, s varchar(3) DEFAULT 'x', d numeric(4, 1))", "TABLE t ORDER BY 1"
	batch := []frames{simple(create), parseFrame("i", "INSERT INTO t VALUES ($1, $2, $3)"), describeFrame('S', "i")}
	for i := range 3000 {
		batch = append(batch, bindFrame("", "i", strconv.Itoa(i), "ab", "1.25"), executeFrame("", 1))
	}
	servers := startServerPair(t)
	servers.compare(t, sameWording, exchanges{
		"values": {simple(create, "INSERT INTO t VALUES (1, 'abc  ', 1.26), (2.6, DEFAULT, '3'), ('4', 12, NULL)",
			"INSERT INTO t VALUES (5)",
			"INSERT INTO t (d, n) VALUES (1, (SELECT max(id) FROM item)), (2, (SELECT max(n) + 1 FROM t))", list,
			"SELECT count(*) FROM pg_temp.t", "SELECT d, pg_temp.t.n FROM t WHERE n > 1 ORDER BY 2")},
		"bad rows": {simple(create, "INSERT INTO t VALUES (1), (NULL)", "INSERT INTO t DEFAULT VALUES",
			"INSERT INTO t VALUES (1, 'long')",
			"INSERT INTO t VALUES ('x')", "INSERT INTO t VALUES (true)", "INSERT INTO t VALUES (1, 2, 3, 4)",
			"INSERT INTO t (n, s) SELECT 1",
			"INSERT INTO t (n, n) VALUES (1, 1)", "INSERT INTO t (z) VALUES (1)", "INSERT INTO t VALUES (1), (1, 2)",
			"INSERT INTO u SELECT",
			"INSERT INTO t SELECT id, label FROM item", "INSERT INTO t SELECT 1 / (4000 - id) FROM item",
			"INSERT INTO t VALUES (sum(1))", list)},
		"queries": {simple(create, "INSERT INTO t SELECT id, 'a', price FROM item ORDER BY id DESC LIMIT 3 OFFSET 4990", "TABLE t",
			"WITH w AS (TABLE t) INSERT INTO t SELECT n + 100, NULL FROM w UNION ALL SELECT 0, 'z'", "INSERT INTO t TABLE t",
			"SELECT t.*, label FROM t JOIN item ON id = n ORDER BY 1", "TRUNCATE t, t", "INSERT INTO t SELECT id FROM item ORDER BY -id",
			"TABLE t LIMIT 2")},
		"from a query": {simple("CREATE TEMP TABLE t (a) AS SELECT *, 'x' AS u FROM item WHERE id < 3", list, "CREATE TEMP TABLE t AS SELECT",
			"CREATE TEMP TABLE IF NOT EXISTS t AS SELECT", "CREATE TEMP TABLE e AS TABLE item WITH NO DATA", "TABLE e",
			"SELECT 1 AS n INTO TEMP u UNION SELECT 1", "TABLE u", "CREATE TEMP TABLE v (a, b) AS SELECT 1", "SELECT 1 a, 2 a INTO TEMP v",
			"SELECT ROW(1) INTO TEMP v", "SELECT 1 / (id - 9) INTO TEMP v FROM item", "TABLE v",
			"CREATE TEMP TABLE item AS TABLE item LIMIT 0",
			"TABLE item", "SELECT INTO TEMP z FROM t", "TABLE z"), extended("CREATE TEMP TABLE p AS SELECT $1::int",
			"7"), simple("TABLE p")},
		"definitions": {simple(`CREATE LOCAL TEMPORARY TABLE "#T" (s text COLLATE "C" NULL, i interval minute DEFAULT '90')`,
			`INSERT INTO "#T" VALUES ('a'), ('B')`, `TABLE "#T" ORDER BY 1`, `CREATE INDEX ON "#T" (s)`, `CREATE INDEX ON "#T" (z)`,
			`ANALYZE "#T"`, `ANALYZE "#T" (z)`, `CREATE TABLE pg_temp.u (LIKE "#T" INCLUDING ALL, LIKE item)`, "INSERT INTO u (id) VALUES (1)",
			"INSERT INTO u (s) VALUES ('')", "TABLE u", "CREATE TEMP TABLE IF NOT EXISTS u ()", "CREATE TEMP TABLE u ()",
			"CREATE TEMP TABLE public.t ()", "CREATE TEMP TABLE t (a int, a int)", "CREATE TEMP TABLE t (a int NULL NOT NULL)",
			"CREATE TEMP TABLE t (a int DEFAULT (SELECT 1))", `CREATE TEMP TABLE t (a int COLLATE "C")`,
			"DROP TABLE u, t", "DROP TABLE IF EXISTS t, u", "TABLE u")},
		"transactions": {simple("BEGIN", create, "ROLLBACK", list, create, "BEGIN; INSERT INTO t VALUES (1); SAVEPOINT a",
			"INSERT INTO t VALUES (2); TRUNCATE t; INSERT INTO t VALUES (3)", list, "ROLLBACK TO a; INSERT INTO t VALUES (4); SAVEPOINT b",
			"DROP TABLE t", list, "ROLLBACK TO b; COMMIT", list, "INSERT INTO t VALUES (5); SELECT 1 / 0", list,
			"BEGIN; DISCARD TEMP; ROLLBACK", list, "DISCARD TEMP", list, create, "DISCARD ALL", list)},
		"on commit": {simple(create+" ON COMMIT DROP", list, create+" ON COMMIT DELETE ROWS", "INSERT INTO t VALUES (1);"+list, list,
			"BEGIN; SELECT 1 INTO TEMP u; CREATE TEMP TABLE v ON COMMIT DROP AS SELECT 1; TABLE v; COMMIT", "TABLE u", "TABLE v")},
		"read only": {simple(create, "SET default_transaction_read_only = on", "INSERT INTO t VALUES (1)", "TRUNCATE t", "DROP TABLE t",
			"CREATE TEMP TABLE u AS SELECT", "SELECT INTO TEMP u", list)},
		"a batch": append(batch, syncFrame, simple("SELECT count(*), sum(n), max(s), sum(d) FROM t")),
		"a portal keeps its rows": {simple(create, "BEGIN; INSERT INTO t VALUES (1), (2)"), opened("p", list),
			simple("INSERT INTO t VALUES (3)"), executeFrame("p", 0), bindFrame("", "p"), executeFrame("", 0), syncFrame},
		"spilled": {simple("SET pgsmj.force_spill = on", "CREATE TEMP TABLE t AS SELECT id FROM item WHERE id < 50",
			"BEGIN; INSERT INTO t TABLE t; ROLLBACK", "INSERT INTO t VALUES (0)", list)},
		"harmless": {simple("LOCK item IN ACCESS SHARE MODE", "SET CONSTRAINTS ALL DEFERRED", "BEGIN READ ONLY",
			"LOCK item IN ACCESS SHARE MODE NOWAIT", "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "SET CONSTRAINTS ALL IMMEDIATE",
			"LOCK nonesuch IN ACCESS SHARE MODE")},
	})
}

func TestTemporaryTablesOfSourceTypes(t *testing.T) {
	data := newDataSet(t, dataSetup{a: temporaryTypes})
	p := startProxy(t, data, defaultBudget)
	serverPair{proxy: p, ours: p.url(), theirs: pgtest.Cluster(t).URL(data.reference)}.compare(t, sameWording, exchanges{
		"copied": {simple("CREATE TEMP TABLE t AS SELECT id, m, r, i, b, g, v, t FROM odd",
			"SELECT i, g, x::text FROM t x ORDER BY id")},
		"inserted": {simple("CREATE TEMP TABLE t (LIKE odd)", "INSERT INTO t TABLE odd",
			"INSERT INTO t VALUES (3, 'low', 3, ROW(1, 'b'), '1.2.3.4/32', B'111', '1,2', ARRAY['c'], 'z y z')",
			"SELECT x::text FROM t x ORDER BY m, id", "INSERT INTO t (id, p, b) VALUES (4, 1, B'1')",
			"INSERT INTO t (id, p, v) VALUES (4, 1, '{abc}')", "CREATE TEMP TABLE u (p positive)", "INSERT INTO u VALUES (0)")},
	})
}

func TestTemporaryTableRefusals(t *testing.T) {
	conn := startServerPair(t).connect(t)
	pgtest.Query(t, conn, "CREATE TEMP TABLE t (n int)")
	for code, statements := range map[pgerr.Code][]string{
		"25006": {"INSERT INTO item VALUES (0)", "TRUNCATE t, item", "DROP TABLE item", "CREATE INDEX ON item (id)",
			"CREATE TABLE u ()"},
		"0A000": {
			"CREATE TEMP TABLE u (n int PRIMARY KEY)", "CREATE TEMP TABLE u (n int, UNIQUE (n))",
			"CREATE TEMP TABLE u (n int CHECK (n > 0))",
			"CREATE TEMP TABLE u (n serial)", "CREATE TEMP TABLE u (LIKE item INCLUDING ALL)", "CREATE UNIQUE INDEX ON t (n)",
			"UPDATE t SET n = 1", "DELETE FROM t", "INSERT INTO t VALUES (1) RETURNING n",
		},
	} {
		for _, sql := range statements {
			expectError(t, conn, sql, code)
		}
	}
}

func TestLargeTemporaryTable(t *testing.T) {
	const rows = 200_000
	p := startServerPair(t)
	conn := p.connect(t)
	pgtest.Query(t, conn, fmt.Sprintf("CREATE TEMP TABLE t AS SELECT i, md5(i::text) FROM generate_series(1, %d) i", rows))
	if held, files := p.engine.MemoryInUse(), p.spillFiles(); held > defaultBudget/16 || len(files) != 1 {
		t.Errorf("an idle session holds %d bytes and the files %q", held, files)
	}
	expectRows(t, conn, "SELECT count(DISTINCT i) FROM t WHERE md5 = md5(i::text)", strconv.Itoa(rows))
	expectError(t, p.connect(t), "TABLE t", pgerr.UndefinedTable)
	_ = conn.Conn().Close()
	p.checkNothingLeft(t)
}
