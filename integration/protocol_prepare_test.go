package integration

import (
	"fmt"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

func TestPrepareAndExecute(t *testing.T) {
	startServerPair(t).compare(t, sameWording, exchanges{
		"arguments": {simple("PREPARE p (numeric, unknown) AS SELECT id, $2 || $3 FROM item WHERE price = $1",
			"EXECUTE p (1 + 1, 'a', 5)",
			"EXECUTE p ('0.5', upper('a'), NULL)", "EXECUTE p (1)", "EXECUTE p (true, 1, 1)", "EXECUTE p (1 / 0, 1, 1)",
			"EXECUTE p (id, 1, 1)", "EXECUTE p ((SELECT 1), 1, 1)", "EXECUTE p (sum(1), 1, 1)", "EXECUTE p ($1, 1, 1)",
			"PREPARE q (macaddr, int[]) AS SELECT $1, $2", "EXECUTE q ('08002b010203', ARRAY[1.5])")},
		"names": {simple("EXECUTE p", "PREPARE p AS SELECT 1", "PREPARE p AS SELECT 2", "BEGIN; PREPARE q AS SELECT; ROLLBACK",
			"EXECUTE q (1)",
			"DEALLOCATE q", "EXECUTE q", "PREPARE q (nonesuch) AS SELECT", "PREPARE q AS SELECT $2", "PREPARE q AS TABLE nonesuch")},
		"one namespace": {simple("PREPARE p (int) AS SELECT id FROM item WHERE id < $1 ORDER BY 1"), describeFrame('S', "p"),
			bindFrame("", "p", "2"), executeFrame("", 0), parseFrame("s", "SELECT $1::int + 1"), extended("EXECUTE s (1)"),
			opened("e", "EXECUTE p (4)"), executeFrame("e", 2), executeFrame("e", 2), closeFrame('S', "p"), syncFrame,
			simple("EXECUTE p (1)", "PREPARE s AS SELECT", "DEALLOCATE ALL", "EXECUTE s (1)")},
		"inserting": {simple("CREATE TEMP TABLE t (n int); PREPARE i AS INSERT INTO t VALUES ($1); PREPARE s AS TABLE t",
			"EXECUTE i (1); EXECUTE s; EXECUTE i (2); EXECUTE s", "DROP TABLE t; CREATE TEMP TABLE t (s text)", "EXECUTE s")},
		"set_config": {simple("SELECT set_config('TimeZone', 'asia/tokyo', false), current_setting('TimeZone')", "SHOW TimeZone",
			"SELECT set_config('a.b', '1', true)", "SHOW a.b", "BEGIN; SELECT set_config('a.b', '2', true); SHOW a.b; COMMIT; SHOW a.b",
			"SELECT set_config('a.b', '3', false); SELECT 1 / 0",
			"SELECT max(set_config('a.b', i::text, NULL)) FROM generate_series(1, 3) i",
			"SHOW a.b", "SELECT set_config('a.b', NULL, false)", "SELECT set_config(NULL, '', false)",
			"SELECT set_config('nonesuch', '', false)",
			"SELECT set_config('transaction_isolation', 'serializable', true)", "SELECT pg_catalog.set_config('search_path', '', false)",
			"TABLE item")},
		"a pipeline": {simple("CREATE TEMP TABLE t (n int NOT NULL)"), extended("INSERT INTO t VALUES ($1)", "1"), syncFrame,
			extended("INSERT INTO t VALUES ($1)", "2"), extended("TABLE t"), extended("INSERT INTO t VALUES (NULL)"), extended("TABLE t"),
			syncFrame, extended("TABLE t"), syncFrame},
	})
}

func TestExplainExecute(t *testing.T) {
	conn := startServerPair(t).connect(t)
	pgtest.Exec(t, conn, "PREPARE p AS SELECT label FROM item WHERE id = $1")
	expectWords(t, explained(t, conn, "EXPLAIN (ANALYZE) EXECUTE p (6 * 7)"), "Foreign Scan on a.item", "42", "Execution Time")
}

func TestSessionListings(t *testing.T) {
	const statements = "SELECT name, statement, parameter_types::text, NOT from_sql, generic_plans + custom_plans " +
		"FROM pg_prepared_statements ORDER BY 1"
	const cursors = "SELECT name, statement, is_holdable, is_binary, is_scrollable FROM pg_cursors ORDER BY 1"
	startServerPair(t).compare(t, sameWording, exchanges{
		"statements": {parseFrame("s", "SHOW geqo"), syncFrame, simple("PREPARE p (int, text) AS SELECT $1",
			"EXECUTE p (1, '')", statements,
			"DEALLOCATE s", statements, "DISCARD ALL", statements)},
		"cursors": {simple("DECLARE c BINARY SCROLL CURSOR WITH HOLD"+forItems, "BEGIN", "DECLARE d NO SCROLL CURSOR"+forItems),
			opened("p", "SELECT 1"), syncFrame, simple(cursors, "COMMIT", cursors)},
	})
}

func TestColumnsAreNotPromisedBeforeTheyAreChecked(t *testing.T) {
	data := newDataSet(t, dataSetup{a: "CREATE TABLE t AS SELECT 1 AS n"})
	p := startProxy(t, data, defaultBudget)
	servers := serverPair{proxy: p, ours: p.url(), theirs: pgtest.Cluster(t).URL(data.a)}
	for i, messages := range [][]frames{
		{simple("SELECT * FROM t")},
		{parseFrame("", "TABLE t"), bindFormats("", 1), describeFrame('P', ""), executeFrame("", 0), syncFrame},
		{simple("BEGIN; DECLARE c CURSOR FOR TABLE t; FETCH c")},
		{simple("COPY t TO STDOUT (FORMAT csv, HEADER)")},
		{simple("SELECT * INTO TEMP u FROM t; TABLE u")},
		{simple("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t")},
	} {
		pgtest.Exec(t, pgtest.ConnectTo(t, data.a), fmt.Sprintf("ALTER TABLE t ADD c%d int DEFAULT %[1]d", i))
		servers.compare(t, sameWording, exchanges{fmt.Sprint(i): messages})
	}
}

func TestRepeatableReadKeepsOneSnapshotPerSource(t *testing.T) {
	data := newDataSet(t, dataSetup{a: "CREATE TABLE x AS SELECT 1 AS n", b: "CREATE TABLE y AS SELECT 1 AS n"})
	p := startProxy(t, data, defaultBudget)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE x; SAVEPOINT s; TABLE y")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "UPDATE x SET n = 2")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.b), "UPDATE y SET n = 2")
	expectError(t, conn, "SELECT * FROM x, y WHERE 1 / (x.n - 1) = y.n", pgerr.DivisionByZero)
	pgtest.Exec(t, conn, "ROLLBACK TO s")
	expectRows(t, conn, "SELECT * FROM x, y", "1 1")
	pgtest.Exec(t, conn, "COMMIT")
	expectRows(t, conn, "SELECT * FROM x, y", "2 2")
	p.checkNothingLeft(t)
}
