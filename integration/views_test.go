package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

var shop = dataSetup{
	a: `CREATE TYPE mood AS ENUM ('sad', 'ok');
		CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1 * 2;
		CREATE TABLE people (id int PRIMARY KEY, name varchar(10), feel mood, born date, spare int);
		INSERT INTO people VALUES (1, 'Ann', 'ok', '2001-02-03', 7), (2, 'bob', 'sad', '2001-03-02', 8), (3, 'Cy', NULL, NULL, 9);
		CREATE VIEW theirs AS SELECT 1 AS one`,
	b: `CREATE TABLE sales (id int, amount numeric(8, 2), at timestamptz);
		INSERT INTO sales VALUES (1, 10, '2024-01-01 03:00+00'), (1, 5.5, '2024-01-01 12:00+00'), (2, 1, '2024-06-01 00:00+00')`,
}

// listener is a session that keeps its notices.
type listener struct {
	*pgconn.PgConn
	notices []string
}

func listen(t *testing.T, url string) *listener {
	t.Helper()
	l, config := new(listener), protocolConfig(t, url)
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		l.notices = append(l.notices, strings.TrimSpace(fmt.Sprintln(n.Severity, n.Code, n.Message)))
	}
	var err error
	l.PgConn, err = pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close(context.Background()) })
	return l
}

// expectAlike runs each line of a script in pgsmj and in the reference, and compares the answers and the notices' codes.
func expectAlike(t *testing.T, p *proxy, script string) {
	t.Helper()
	conn, reference := listen(t, p.url()), listen(t, pgtest.Cluster(t).URL(p.data.reference))
	codes := func(l *listener) (list []string) {
		for _, notice := range l.notices {
			list = append(list, strings.Fields(notice)[1])
		}
		l.notices = nil
		return list
	}
	for line := range strings.Lines(strings.TrimSpace(script)) {
		got, want := ask(t, conn.PgConn, line, false), ask(t, reference.PgConn, line, false)
		if difference := got.difference(want, strings.Contains(line, "-- ordered")); difference != "" {
			t.Errorf("%s%s", line, difference)
		}
		if got, want := codes(conn), codes(reference); !slices.Equal(got, want) {
			t.Errorf("%sgot the notices %q, want %q", line, got, want)
		}
	}
	p.checkNothingLeft(t)
}

func TestViewsAsInPostgreSQL(t *testing.T) {
	t.Parallel()
	expectAlike(t, startProxy(t, newDataSet(t, shop), defaultBudget, storedIn(t.TempDir())), `
		SET search_path = public, a, b
		CREATE VIEW v AS SELECT * FROM people JOIN sales USING (id)
		SELECT * FROM v
		SELECT public.v.name, x.n FROM v, v x (n) WHERE v.amount > 6
		SELECT to_json(v) FROM people LEFT JOIN v ON v.id = people.id AND amount > 6
		SELECT id, name FROM v GROUP BY id
		SELECT * FROM v TABLESAMPLE system (5)
		CREATE VIEW v AS SELECT 1
		CREATE VIEW named (x, "Y y") AS SELECT id, name AS x, 'lit' AS z, NULL AS n FROM people ORDER BY x DESC
		SELECT * FROM named -- ordered
		SELECT x FROM named WHERE x > 1 LIMIT 1
		CREATE VIEW stars AS SELECT*FROM(SELECT 1 AS k, 2 AS k) s (k, l), (VALUES (3)) t, generate_series(1, 2) g /* end */;
		CREATE VIEW twins (p, q) AS SELECT * FROM (SELECT 1 AS k, 2 AS k) s; CREATE VIEW whole AS TABLE sales
		CREATE VIEW merged AS SELECT *, (jsonb_each('{"k": 1}')).* FROM people NATURAL FULL JOIN sales
		CREATE VIEW nothing AS SELECT FROM people
		TABLE stars
		TABLE twins
		TABLE whole
		TABLE merged
		TABLE nothing
		CREATE RECURSIVE VIEW counting (n) AS SELECT min(id) FROM people UNION ALL SELECT n + 1 FROM counting WHERE n < 4
		WITH people AS (SELECT 100 AS id) SELECT * FROM counting, people
		SELECT id, (SELECT count(*) FROM v WHERE v.id = p.id) FROM people p
		CREATE VIEW bad (x, y) AS SELECT 1
		CREATE VIEW bad AS SELECT 1 AS x, 2 AS x
		CREATE VIEW bad AS SELECT ROW(1, 2)
		CREATE VIEW bad AS SELECT $1::int
		CREATE VIEW bad AS SELECT nonesuch FROM people
		CREATE VIEW nowhere.bad AS SELECT 1
		CREATE UNLOGGED VIEW bad AS SELECT 1
		CREATE VIEW a.people AS SELECT 1
		CREATE OR REPLACE VIEW a.people AS SELECT 1
		CREATE OR REPLACE VIEW r AS SELECT id, name FROM people
		CREATE VIEW above AS SELECT * FROM r
		CREATE OR REPLACE VIEW r AS SELECT id FROM people
		CREATE OR REPLACE VIEW r AS SELECT id, name AS other FROM people
		CREATE OR REPLACE VIEW r AS SELECT id::int8, name FROM people
		CREATE OR REPLACE VIEW r AS SELECT id, name::varchar(20) FROM people
		CREATE OR REPLACE VIEW r AS SELECT id, name COLLATE "C" FROM people
		CREATE OR REPLACE VIEW r AS SELECT -id AS id, name, born FROM people
		TABLE above
		CREATE OR REPLACE VIEW r AS SELECT *, NULL::date AS born FROM above
		TABLE above
		CREATE OR REPLACE VIEW r AS SELECT id, name, born FROM people
		COMMENT ON VIEW r IS 'about r'
		COMMENT ON COLUMN public.r.name IS 'gone'; COMMENT ON COLUMN r.name IS NULL; COMMENT ON COLUMN r.born IS 'when'
		CREATE OR REPLACE VIEW r AS SELECT id, name, born, ARRAY[feel] FROM people
		SELECT obj_description('r'::regclass, 'pg_class'), col_description('r'::regclass, 2), col_description('r'::regclass, 3)
		SELECT attname, attnum, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'r'::regclass
		COMMENT ON COLUMN r.nonesuch IS ''
		COMMENT ON VIEW nonesuch IS ''
		COMMENT ON VIEW people IS ''
		DROP VIEW r
		DROP VIEW people
		DROP VIEW nonesuch
		DROP VIEW nowhere.v
		DROP VIEW IF EXISTS nonesuch, nowhere.v, stars
		DROP FOREIGN TABLE v
		DROP FOREIGN TABLE nonesuch
		DROP VIEW r CASCADE
		TABLE above
		CREATE SCHEMA s
		CREATE SCHEMA s
		CREATE SCHEMA IF NOT EXISTS a
		CREATE SCHEMA pg_mine
		CREATE VIEW s.first AS SELECT id FROM v; CREATE VIEW second AS TABLE s.first; CREATE VIEW third AS TABLE second
		DROP VIEW v, s.first
		DROP VIEW third, second
		DROP SCHEMA s
		SET search_path = s, a; CREATE VIEW inside AS SELECT current_schema, id FROM people
		TABLE s.inside
		SET search_path = public, a, b
		DROP SCHEMA s CASCADE
		DROP SCHEMA IF EXISTS s
		BEGIN; CREATE VIEW kept AS SELECT 1 AS n; SAVEPOINT p; DROP VIEW kept; CREATE VIEW lost AS SELECT
		TABLE kept
		ROLLBACK TO p; TABLE kept
		COMMIT
		TABLE lost
		BEGIN; DROP VIEW kept; ROLLBACK; TABLE kept
		CREATE VIEW lost AS SELECT; SELECT 1 / 0
		TABLE lost
		BEGIN READ ONLY; DROP VIEW kept
		ROLLBACK
		SET timezone = 'Asia/Tokyo'; SET datestyle = 'ISO, DMY'; SET intervalstyle = sql_standard
		CREATE VIEW dated AS SELECT id, interval '-1 2:00' AS i, '{1/2/2003}'::date[] AS d FROM people WHERE born = '3/2/2001'
		CREATE VIEW timed AS SELECT amount, '[1/2/2003,)'::tstzrange, '10:00'::timetz FROM sales WHERE at < '2024-01-01 11:00'
		RESET timezone; SET datestyle = 'ISO, MDY'; RESET intervalstyle
		TABLE dated
		SELECT * FROM timed UNION ALL SELECT 0, '[1/2/2003,)', NULL`)
}

func TestViewKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, shop), defaultBudget)
	conn, a, b := listen(t, p.url()), pgtest.ConnectTo(t, p.data.a), pgtest.ConnectTo(t, p.data.b)
	pgtest.Exec(t, conn.PgConn, `
		CREATE VIEW totals AS SELECT name, sum(amount) FROM people NATURAL JOIN sales WHERE feel = 'ok'::mood GROUP BY 1;
		CREATE VIEW everything AS SELECT * FROM pgsmj.b.sales WHERE pgsmj.b.sales.id = a.twice(1);
		CREATE VIEW renamed AS SELECT n, to_json(s) FROM people p (i, n), sales s WHERE i = twice(1) AND s.id = 2;
		CREATE VIEW described AS SELECT relname FROM pg_class WHERE oid = 'people'::regclass AND relnamespace = 'a'::regnamespace;
		CREATE VIEW outermost AS TABLE totals`)
	expectWords(t, strings.Join(conn.notices, "\n"), "NOTICE", "only until pgsmj stops")
	expectWords(t, explained(t, conn.PgConn, "EXPLAIN SELECT id FROM everything WHERE amount > 3"), "WHERE", "amount", "3")
	shown := pgtest.Query(t, conn.PgConn, "SELECT pg_get_viewdef('everything')")[0][0]
	expectWords(t, shown, "SELECT sales.id, sales.amount, sales.at FROM b.sales WHERE b.sales.id = a.twice(1)")
	pgtest.Exec(t, conn.PgConn, "CREATE OR REPLACE VIEW everything AS "+shown)
	first := conn.ExecParams(t.Context(), "SELECT amount FROM everything", nil, nil, nil, nil).Read().FieldDescriptions[0]
	second := conn.ExecParams(t.Context(), "SELECT amount FROM sales", nil, nil, nil, nil).Read().FieldDescriptions[0]
	if first.TableOID == 0 || first.TableOID == second.TableOID || first.TableAttributeNumber != 2 {
		t.Errorf("the view's column is %+v, and the table's %+v", first, second)
	}

	pgtest.Exec(t, a, "ALTER TABLE people ADD amount int, DROP spare; ALTER TYPE mood ADD VALUE 'glad'; CREATE TABLE sales ()")
	pgtest.Exec(t, b, `ALTER TABLE sales ADD name text; CREATE TYPE mood AS ENUM ('other');
		CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN 0`)
	expectRows(t, conn.PgConn, "SELECT count(p.amount), count(s.name) FROM a.people p, b.sales s", "0 0")
	reader := listen(t, strings.Replace(p.url(), "/pgsmj", "/elsewhere", 1)).PgConn
	pgtest.Exec(t, reader, "SET search_path = public; SET timezone = UTC; CREATE TEMP TABLE people (id int)")
	expectRows(t, reader, "TABLE outermost", "Ann 15.50")
	expectRows(t, reader, "TABLE everything", "2 1.00 2024-06-01 00:00:00+00")
	expectRows(t, reader, "SELECT n, to_json::jsonb ? 'name' FROM renamed", "bob t")
	expectRows(t, reader, "TABLE described", "people")
	expectError(t, reader, "CREATE VIEW bad AS TABLE people", pgerr.FeatureNotSupported, "temporary")
	expectError(t, reader, "DROP VIEW a.theirs", pgerr.InsufficientPrivilege)

	pgtest.Exec(t, b, "ALTER TABLE sales ALTER amount TYPE float8")
	expectError(t, reader, "TABLE outermost", pgerr.DatatypeMismatch, "view totals", `"amount"`, "double precision", "numeric(8,2)")
	pgtest.Exec(t, b, "ALTER TABLE sales ALTER amount TYPE numeric(8, 2)")
	expectRows(t, reader, "TABLE outermost", "Ann 15.50")
	pgtest.Exec(t, a, "ALTER TABLE people DROP name")
	expectError(t, reader, "TABLE totals", pgerr.UndefinedColumn, "view totals", `"name" of a.people`)
	p.checkNothingLeft(t)
}

func TestViewsInConcurrentTransactions(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, oneRow), defaultBudget)
	one, other := p.connect(t), p.connect(t)
	pgtest.Exec(t, one, "BEGIN; CREATE VIEW mine AS SELECT 1 AS n")
	expectError(t, other, "TABLE mine", pgerr.UndefinedTable)
	pgtest.Exec(t, other, "CREATE VIEW yours AS SELECT 2 AS n")
	expectRows(t, one, "SELECT * FROM mine, yours", "1 2")
	pgtest.Exec(t, one, "COMMIT")
	expectRows(t, other, "SELECT * FROM mine, yours", "1 2")

	pgtest.Exec(t, one, "BEGIN; CREATE VIEW spare AS SELECT; CREATE VIEW above AS TABLE yours")
	pgtest.Exec(t, other, "DROP VIEW yours")
	expectError(t, one, "COMMIT", pgerr.SerializationFailure, "yours")
	expectError(t, one, "TABLE spare", pgerr.UndefinedTable)

	if _, err := one.Prepare(t.Context(), "s", "TABLE mine", nil); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for range 4 {
		conn := p.connect(t)
		writers.Go(func() {
			for range 10 {
				const replace = "CREATE OR REPLACE VIEW mine AS SELECT 5 AS n"
				if err := conn.ExecParams(t.Context(), replace, nil, nil, nil, nil).Read().Err; err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got := one.ExecPrepared(t.Context(), "s", nil, nil, nil).Read(); got.Err != nil || string(got.Rows[0][0]) != "5" {
		t.Errorf("a prepared statement reads the replaced view as %q, %v", got.Rows, got.Err)
	}

	pgtest.Exec(t, one, "CREATE VIEW v0 AS SELECT 1 AS n")
	for i := range 20 {
		pgtest.Exec(t, one, fmt.Sprintf("CREATE VIEW v%d AS TABLE v%d UNION TABLE v%[2]d", i+1, i))
	}
	expectError(t, one, "TABLE v20", pgerr.StatementTooComplex)
}
