package integration

import (
	"fmt"
	"strings"
	"testing"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/longsql"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

const numbersTable = `CREATE TABLE t AS SELECT i AS id, i % 20 + 1 AS region, i::int8 * 3 AS big, i / 4.0 AS amount, (i / 4.0)::float4 AS ratio,
	'n' || i AS name, ('n' || i)::varchar(9) AS code, ('n' || i)::char(6) AS padded, date '2020-01-01' + i AS day, md5(i::text)::uuid AS tag,
	('10.0.0.' || i)::inet AS host FROM generate_series(1, 200) i;
	INSERT INTO t (id, name) VALUES (0, 'it''s'); ANALYZE t;`

var (
	numbers      = dataSetup{a: numbersTable, b: numbersTable}
	numberTables = longsql.Tables{A: "a.t", B: "b.t"}
)

// repeated joins n copies of a text with commas. In each, # is its number.
func repeated(n int, text string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i+1))
	}
	return strings.Join(items, ", ")
}

func TestGeneratedStatements(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, numbers)
	p, reference := startProxy(t, data, 256*memory.MB), pgtest.ConnectTo(t, data.reference)
	conn := p.connect(t)
	pgtest.Query(t, reference, "SET jit = off")
	for _, shape := range longsql.Shapes {
		sql := shape.Write(numberTables, min(shape.Size, 50+shape.Size/100))
		fenced := sql
		if shape.Doubles {
			fenced = strings.NewReplacer(" AS (", " AS MATERIALIZED (", ") t", " OFFSET 0) t").Replace(sql)
		}
		want := ask(t, reference, fenced, false)
		for _, pushdown := range []string{"on", "off"} {
			pgtest.Query(t, conn, "SET pgsmj.pushdown = "+pushdown)
			if difference := ask(t, conn, sql, false).difference(want, false); difference != "" || want.err != nil {
				t.Errorf("%s, with pushdown %s: the reference gives %s\n%s", shape.Name, pushdown, want.outcome(), difference)
			}
			if plan := explained(t, conn, "EXPLAIN "+sql); len(plan) > 1000*len(sql) {
				t.Errorf("%s, with pushdown %s: a statement of %d bytes has a plan of %d", shape.Name, pushdown, len(sql), len(plan))
			}
		}
	}
	p.checkNothingLeft(t)
}

func TestChainOfViews(t *testing.T) {
	t.Parallel()
	conn := startProxy(t, newDataSet(t, numbers), defaultBudget).connect(t)
	pgtest.Query(t, conn, "CREATE VIEW v0 AS SELECT id AS x FROM a.t")
	for i := range 40 {
		pgtest.Query(t, conn, fmt.Sprintf("CREATE VIEW v%d AS SELECT CASE WHEN x > 0 THEN x + 1 ELSE x END AS x FROM v%d", i+1, i))
	}
	expectRows(t, conn, "SELECT min(x), max(x) FROM v40", "0 240")
	expectRows(t, conn, "SELECT count(*) FROM v40 JOIN b.t ON id = x WHERE x > 100", "100")
}

// A column that is too long to write out is computed for every row, also for those that a guard keeps from reading it.
func TestLongChainFailsOnlyWhereItIsRead(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, numbers)
	conn, reference := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.reference)
	pgtest.Query(t, reference, "SET jit = off")
	const first = "WITH c0 AS (SELECT id, 100 / (id % 50) AS x FROM a.t)"
	chain := first
	for i := range 7 {
		chain += fmt.Sprintf(", c%d AS (SELECT id, CASE WHEN x > 9 THEN x - 1 WHEN id <> 7 THEN x END AS x FROM c%d)", i+1, i)
	}
	chain += ", c AS (SELECT id, CASE WHEN x > 5 THEN x ELSE x + 1 END AS x FROM c7) "
	for _, pushdown := range []string{"on", "off"} {
		pgtest.Query(t, conn, "SET pgsmj.pushdown = "+pushdown)
		for _, sql := range []string{
			"SELECT id, CASE WHEN id % 50 <> 0 THEN x END FROM c",
			"SELECT sum(x) FILTER (WHERE id % 50 <> 0) FROM c",
			"SELECT c.* FROM c JOIN b.t USING (id) WHERE t.big IN (3, 21, 33)",
			"SELECT t.id, x FROM b.t LEFT JOIN c ON c.id = t.id AND c.id % 50 > 0",
		} {
			expectSame(t, conn, reference, chain+sql)
		}
		expectSame(t, conn, reference, first+" SELECT CASE WHEN id % 50 <> 0 THEN x END, sum(CASE WHEN id % 50 > 7 THEN x END) OVER () FROM c0")
		expectSame(t, conn, reference, first+`, c1 AS (SELECT id, CASE x WHEN 1 THEN x + 1 WHEN 2 THEN x - 2 ELSE x END AS x FROM c0),
			c2 AS (SELECT id, CASE WHEN id % 2 = 0 THEN x ELSE x + x END AS x FROM c1), c3 AS (SELECT id, greatest(x, -x) AS x FROM c2),
			c4 AS (SELECT id, CASE WHEN x IN (1, 2, id) THEN x ELSE 0 END AS x FROM c3)
			SELECT CASE WHEN id % 50 <> 0 THEN x + big END FROM c4 JOIN b.t USING (id)`)
		expectError(t, conn, chain+"SELECT sum(x) FROM c WHERE id > 120", pgerr.DivisionByZero, "division by zero")
	}
}

func TestLongLists(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, numbers)
	conn, reference := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.reference)
	list := func(item string) string { return repeated(600, item) }
	queries := []string{
		"SELECT * FROM (VALUES " + list("(#, 'v#', -#.50, NULL, date '2020-01-01')") + ", (3000000000, NULL, 1, 'x', NULL)) v",
		"SELECT v.*, name FROM (VALUES " + list("(#0, 'a' || '#')") + ") v (id, label) JOIN a.t USING (id)",
		"SELECT id, (SELECT count(*) FROM (VALUES " + list("(#)") + ") v (n) WHERE n < id) FROM a.t",
		"SELECT ARRAY[" + list("#") + ", NULL, 1.5], ARRAY[" + list("'#'") + "]::int8[], ARRAY[" + list("'ab#'") + "]::varchar(3)[]",
		"SELECT ARRAY[" + list("[#, 2]") + "], ARRAY[" + list("ARRAY[#, 2]") + "]",
		"SELECT * FROM (VALUES " + list("('::#'::inet, point '(#,1)')") + ", (NULL, NULL)) v",
		"SELECT (SELECT 7 IN (1, 2, " + list("#") + ")), (SELECT 7 IN (1, 2, " + list("#0") + "))",
		"SELECT (SELECT id IN (" + list("#0") + ")) FROM a.t GROUP BY (SELECT id IN (" + list("#0") + "))",
		"SELECT $$ IN (" + list("#") + ")$$, E'\\' IN (" + list("#") + ")' /* IN (" + list("#") + ") */",
		"SELECT a.id FROM a.t a LEFT JOIN b.t b ON b.id = a.id + 100 WHERE (b.id IN (" + list("#0") + ")) IS NOT TRUE",
	}
	for _, condition := range []string{
		"id IN (" + list("#0") + ")", "id NOT IN (" + list("#0") + ")", "id NOT IN (" + list("#0") + ", NULL)",
		"big IN (" + list("#0, -#") + ", 3000000000)", "id IN (" + list("#0") + ", 7.0, 8.5, 1e1)",
		"amount IN (" + list("#") + ", 0.250)", "ratio IN (" + list("#.25") + ", 3, -0.0)", "id IN (" + list("'#0'::int8") + ")",
		"name IN (" + list("'n#0'") + ", 'it''s')", "code IN (" + list("'n#0'") + ")", "padded IN (" + list("'n#0 '") + ")",
		"name IN (" + list("'n#0'::varchar(3)") + ")", "name IN (" + list("'n#0'") + ", 'n'\n'7')",
		"day IN (" + list("date '#000-01-01'") + ", '2020-01-05')", "tag IN (" + list("md5('#0')::uuid") + ")",
		"host IN (" + list("'10.0.0.7', '10.0.0.9/32'::inet") + ", NULL)", "host NOT IN (" + list("'::#'") + ", '10.0.0.8')",
		"id = ANY (ARRAY[" + list("#0") + "])", "id <> ALL (ARRAY[" + list("#0") + "])", "id IN (VALUES " + list("(#0)") + ")",
		"id IN (" + list("#0 + 1") + ")", "id IN (" + list("#0") + ", a.region)", "(id, a.region) IN (" + list("(#, 2)") + ")",
		strings.ReplaceAll(list("id = #0"), ",", " OR"),
	} {
		queries = append(queries, "SELECT id FROM a.t a JOIN (SELECT id FROM b.t) b USING (id) WHERE "+condition, "SELECT id, "+condition+" FROM a.t a")
	}
	for _, pushdown := range []string{"on", "off"} {
		pgtest.Query(t, conn, "SET pgsmj.pushdown = "+pushdown)
		for _, sql := range queries {
			expectSame(t, conn, reference, sql)
		}
	}
	for _, sql := range []string{
		"SELECT 'é', 1 IN (" + list("'#'") + ", 'x')", "SELECT 'é', 1 IN (" + list("#") + "), missing", "SELECT 'é', 1 IN (" + list("#") + ") ) 2",
		"SELECT 1 IN (" + list("#") + ", 'a'::text)", "VALUES " + list("(#)") + ", (1, 2)", "SELECT 1 IN (" + list("'#'::varchar(9)::int") + ", b)",
	} {
		got, want := ask(t, conn, sql, false), ask(t, reference, sql, false)
		if got.err == nil || got.err.Code != want.err.Code || got.err.Position != want.err.Position {
			t.Errorf("…%s\ngot %+v\nwant %+v", sql[len(sql)-30:], got.err, want.err)
		}
	}
	script := "CREATE TEMP TABLE kept (n int8, label text, short varchar(9)); INSERT INTO kept VALUES " + list("(#, 'v#')") +
		"; INSERT INTO kept (short, n) VALUES " + list("('s#', DEFAULT)")
	if err := conn.Exec(t.Context(), script).Close(); err != nil {
		t.Fatal(err)
	}
	expectRows(t, conn, "SELECT sum(n), count(DISTINCT label), count(DISTINCT short) FROM kept", "180300 600 600")
	pgtest.Query(t, conn, "CREATE VIEW tens AS SELECT id FROM a.t WHERE id IN ("+list("#0")+")")
	expectRows(t, conn, "SELECT count(*) FROM tens WHERE id IN ("+list("#00")+")", "2")
}

func TestStatementsAreWithinTheBudget(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, numbers)
	small, large := startProxy(t, data, 16*memory.MB), startProxy(t, data, 128*memory.MB)
	conn := small.connect(t)
	sums := "SELECT count(*) FROM a.t WHERE id IN (" + repeated(10_000, "# + 100") + ")"
	expectError(t, conn, sums, pgerr.OutOfMemory, "too large", "--memory")
	expectRows(t, large.connect(t), sums, "100")
	expectRows(t, conn, "SELECT count(*) FROM a.t WHERE id IN ("+repeated(100_000, "#0")+")", "20")
	doubling := "SELECT " + strings.Repeat("(", 40) + "true" + strings.Repeat(" BETWEEN false AND true)", 40)
	expectError(t, conn, doubling, pgerr.StatementTooComplex, "10000000 parts")
	rereading := "WITH c0 AS (SELECT t.id)"
	for i := range 30 {
		rereading += fmt.Sprintf(", c%d AS (SELECT FROM c%d x, c%[2]d y)", i+1, i)
	}
	expectError(t, large.connect(t), "SELECT EXISTS ("+rereading+" TABLE c30) FROM a.t", pgerr.StatementTooComplex, "50000 tables")
	small.checkNothingLeft(t)
}

func TestTimeoutEndsParsing(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, oneRow), defaultBudget)
	conn := p.connect(t)
	pgtest.Query(t, conn, "SET statement_timeout = 1")
	// Parsing to the end would find the mistake.
	err := conn.Exec(t.Context(), "SELECT f("+repeated(15_000, "# + 1")+") (").Close()
	expectFailure(t, err, pgerr.QueryCanceled)
	p.checkNothingLeft(t)
}

func TestPreparedStatementsAreWithinTheBudget(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, numbers), 16*memory.MB)
	conn := p.connect(t)
	const statements = 30 // The trees of only a few fit.
	query := "SELECT count(*) + $1::int FROM a.t WHERE id IN (" + repeated(200, "# + 100") + ")"
	for i := range statements {
		if err := conn.Exec(t.Context(), fmt.Sprintf("SELECT 1; PREPARE p%d AS %s", i, query)).Close(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := conn.Prepare(t.Context(), "parsed", query, nil); err != nil {
		t.Fatal(err)
	}
	if used := p.engine.MemoryInUse(); used == 0 || used > 4*memory.MB {
		t.Errorf("the statements take %d bytes", used)
	}
	expectRows(t, conn, "EXECUTE p0 (1)", "101")
	expectRows(t, conn, fmt.Sprintf("EXECUTE p%d (2)", statements-1), "102")
	if got := conn.ExecPrepared(t.Context(), "parsed", [][]byte{[]byte("3")}, nil, nil).Read(); got.Err != nil || string(got.Rows[0][0]) != "103" {
		t.Errorf("got %q, %v", got.Rows, got.Err)
	}
	var err error
	for i := 0; err == nil && i < 100; i++ {
		_, err = conn.Prepare(t.Context(), fmt.Sprint("long", i), "SELECT 1"+strings.Repeat(" ", memory.MB), nil)
	}
	expectFailure(t, err, pgerr.OutOfMemory)
	pgtest.Query(t, conn, "DEALLOCATE ALL")
	p.checkNothingLeft(t)
}

func TestSelfJoinOfWideTable(t *testing.T) {
	t.Parallel()
	wide := "CREATE TABLE w (" + repeated(1000, "c# int") + ", PRIMARY KEY (c1)); INSERT INTO w (c1, c2, c1000) VALUES (1, 2, 3), (2, 1, 4); ANALYZE w;"
	data := newDataSet(t, dataSetup{a: wide, b: wide})
	conn, reference := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.reference)
	for _, pushdown := range []string{"on", "off"} {
		pgtest.Query(t, conn, "SET pgsmj.pushdown = "+pushdown)
		for _, sql := range []string{
			"SELECT x.c1, y.c1000 FROM a.w x JOIN a.w y ON y.c1 = x.c2",
			"SELECT x.c1, y.c1000 FROM a.w x JOIN b.w y ON y.c1 = x.c2 WHERE x.c1 = 1",
			"SELECT x.c1, y.c1000 FROM a.w x JOIN a.w y USING (c1) WHERE c1 = 1",
			"SELECT x.*, y.c1000 FROM a.w x LEFT JOIN a.w y ON y.c1 = x.c2 ORDER BY 1 LIMIT 1",
			"SELECT x.c1, y.c2 FROM (SELECT * FROM a.w) x, (SELECT * FROM a.w LIMIT 5) y",
			"WITH c AS (SELECT * FROM a.w) SELECT x.c1, y.c2 FROM c x JOIN c y ON y.c1 = x.c2",
			"SELECT x.c1, (SELECT max(z.c2) FROM b.w z WHERE z.c1 < y.c1) FROM a.w x JOIN a.w y ON y.c1 = x.c2",
			"SELECT count(x), count(y) FROM a.w x LEFT JOIN a.w y ON y.c1 = x.c2 + 1",
			"SELECT x.c1 FROM a.w x JOIN a.w y ON x = y",
			"SELECT to_jsonb(x) -> 'c1', y::text FROM a.w x JOIN a.w y ON y.c1 = x.c2 ORDER BY x.c1 LIMIT 1",
			"SELECT x.c1, y.c2, row_number() OVER (ORDER BY x.c1) FROM a.w x JOIN a.w y ON y.c1 = x.c2 OR y.c2 = x.c1000",
			"SELECT x.c1 FROM a.w x JOIN a.w y ON y.c1 = x.c2 GROUP BY x.c1, y.c1 HAVING count(*) > 0",
			"SELECT x.c1, l.c2 FROM a.w x, LATERAL (SELECT * FROM a.w y WHERE y.c1 = x.c2 ORDER BY c2 LIMIT 1) l",
			"SELECT c1 FROM (SELECT DISTINCT * FROM a.w) x JOIN (SELECT DISTINCT * FROM a.w) y USING (c1)",
		} {
			expectSame(t, conn, reference, sql)
		}
	}
}
