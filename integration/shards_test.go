package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/integration/querygen"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// withShards adds a set of shards.
func withShards(name string, patterns ...string) func(*engine.Config) {
	return func(c *engine.Config) { c.Shards = append(c.Shards, catalog.ShardSet{Name: name, Patterns: patterns}) }
}

// shardScript fills a shard, in SQL that every database reads. Its orders have a type for total, and perhaps more columns.
func shardScript(seed uint64, orders int, total, more string) string {
	random := rand.New(rand.NewPCG(seed, 0))
	orNull := func(n int) string { return []string{"NULL", fmt.Sprint(n)}[min(1, random.IntN(12))] }
	script := fmt.Sprintf(`CREATE TABLE buyers (id bigint PRIMARY KEY, name text); INSERT INTO buyers VALUES (1, 'ann'), (2, 'Bob'), (%d, NULL);
		CREATE TABLE orders (id bigint PRIMARY KEY, buyer bigint, total %s, state text %s);`, 3+seed%3, total, more)
	for id := range orders {
		script += fmt.Sprintf("INSERT INTO orders (id, buyer, total, state) VALUES (%d, %s, %s, '%s');",
			id, orNull(random.IntN(6)), orNull(random.IntN(100)), []string{"new", "paid", "Paid"}[random.IntN(3)])
	}
	return script
}

func inSchema(name, script string) string {
	return fmt.Sprintf("CREATE SCHEMA %[1]s; SET search_path = %[1]s; %[2]s; ANALYZE buyers, orders; SET search_path = public;", name, script)
}

// mixedShards are in every kind of source. One is empty, one lacks buyers, and they are halfway through two migrations.
func mixedShards(t *testing.T) (*dataSet, func(*engine.Config)) {
	t.Helper()
	foreign := func(seed uint64) querygen.Foreign {
		script := shardScript(seed, 30, "bigint", "")
		return querygen.Foreign{Script: script, Reference: script}
	}
	data := newDataSet(t, dataSetup{
		a: shardScript(1, 40, "int", "") + inSchema("t1", shardScript(2, 40, "numeric", ", note text DEFAULT 'n'")) +
			inSchema("t2", shardScript(3, 0, "int", "")) + "CREATE TABLE states AS SELECT 'paid' AS state, 1 AS step UNION SELECT 'new', 2",
		b: shardScript(4, 40, "smallint", ", note text") + "DROP TABLE buyers", m: foreign(5), s: foreign(6),
	})
	var orders, buyers []string
	for _, shard := range []string{"a", "a_t1", "a_t2", "b", "m", "s"} {
		note := map[bool]string{true: "note", false: "NULL::text"}[shard == "a_t1" || shard == "b"]
		orders = append(orders, fmt.Sprintf("SELECT id, buyer, total, state, %s AS note, '%s'::text AS _shard FROM %[2]s.orders", note, shard))
		if shard != "b" {
			buyers = append(buyers, fmt.Sprintf("SELECT *, '%s'::text AS _shard FROM %[1]s.buyers", shard))
		}
	}
	pgtest.Exec(t, pgtest.ConnectTo(t, data.reference), "CREATE SCHEMA shops; CREATE VIEW shops.orders AS "+strings.Join(orders, " UNION ALL ")+
		"; CREATE VIEW shops.buyers AS "+strings.Join(buyers, " UNION ALL "))
	return data, withShards("shops", "?", "a_t*")
}

// shardQuery combines a source of rows, a filter and a use of the rows, at random.
func shardQuery(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	const paired = " shops.buyers b ON b._shard = o._shard AND b.id = o.buyer"
	from := pick(", (SELECT 1::int8 AS id, 'x'::text AS name, 'x'::text AS _shard) b", " JOIN"+paired, " LEFT JOIN"+paired, " RIGHT JOIN"+paired,
		" FULL JOIN"+paired, " JOIN shops.buyers b ON b.id = o.buyer", " JOIN a.states s USING (state) JOIN"+paired+" AND s.step <= b.id",
		" LEFT JOIN"+paired+" AND b._shard <> 'm' AND o.total > 20", " JOIN"+paired+" LEFT JOIN shops.orders n ON n._shard = b._shard AND n.id = o.id + 1",
		" JOIN (SELECT id, name, 'a'::text AS _shard FROM a.buyers) b ON b.id = o.buyer")
	const sameShard = "(SELECT FROM shops.buyers x WHERE x._shard = o._shard AND x.id = o.total)"
	where := pick("true", "o._shard = 'a_t1'", "o._shard IN ('m', 's', 'b') AND o.total > 50", "o._shard LIKE 'a%' OR o.id < 3", "o._shard = 'none'",
		"o.note IS NULL", "o.note = 'n'", "b._shard <> 'a'", "EXISTS "+sameShard, "NOT EXISTS "+sameShard, "o.state = 'paid'",
		"(o._shard, o.buyer) IN (SELECT _shard, id FROM shops.buyers)", "o.total > (SELECT avg(total) FROM shops.orders x WHERE x._shard = o._shard)")
	key := pick("o._shard", "o.state", "o.note", "b._shard, o.buyer", "upper(o._shard), o.id % 3", "b.name", "ROLLUP (o._shard, o.state)")
	total := pick("count(*)", "sum(o.total), min(o.state), count(o.note)", "avg(o.total), max(b.id)", "count(DISTINCT o.buyer), count(*)",
		"sum(o.total::float8), bool_or(o.id = 7)", "sum(DISTINCT o.buyer) FILTER (WHERE o.id > 9), max(o._shard)")
	rows := " FROM shops.orders o" + from + " WHERE " + where
	return pick("SELECT o.*, b.*"+rows, "SELECT "+total+rows, "SELECT "+total+rows+" GROUP BY "+key, "SELECT DISTINCT o._shard"+rows,
		"SELECT o._shard, o.total"+rows+" ORDER BY "+pick("o.total DESC, 1", "1, 2", "o.note, -o.total, 1")+" LIMIT 7 OFFSET 2")
}

func TestShardsAgreeWithOneDatabase(t *testing.T) {
	t.Parallel()
	data, shards := mixedShards(t)
	p, reference := startProxy(t, data, defaultBudget, shards), pgtest.ConnectTo(t, data.reference)
	conn, random := p.connect(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for range 40 {
		for _, setting := range []string{"RESET ALL", noPushdown, "RESET ALL; SET pgsmj.workers = 2"} {
			pgtest.Exec(t, conn, setting)
			expectSame(t, conn, reference, shardQuery(random))
		}
	}
	p.checkNothingLeft(t)
}

func TestShardsDoTheWork(t *testing.T) {
	t.Parallel()
	script := `CREATE TABLE buyers AS SELECT id, id % 4 AS region FROM generate_series(1, 50) id;
		CREATE TABLE orders AS SELECT id, id % 50 + 1 AS buyer, id % 7 AS total FROM generate_series(1, 900) id`
	both := inSchema("t1", script) + inSchema("t2", script)
	data := newDataSet(t, dataSetup{a: both + "CREATE TABLE wanted AS SELECT 5 AS id; ANALYZE wanted", b: both})
	conn := startProxy(t, data, defaultBudget, withShards("shops", "*_t?")).connect(t)
	pgtest.Exec(t, conn, "CREATE SCHEMA written")
	for _, table := range []string{"orders", "buyers"} {
		pgtest.Exec(t, conn, strings.ReplaceAll(`CREATE VIEW written.# AS SELECT *, 'a_t1'::text AS _shard FROM a_t1.# UNION ALL
			SELECT *, 'a_t2' FROM a_t2.# UNION ALL SELECT *, 'b_t1' FROM b_t1.# UNION ALL SELECT *, 'b_t2' FROM b_t2.#`, "#", table))
	}
	scans := func(rows, count int) map[string]int {
		return map[string]int{fmt.Sprintf(`Foreign Scan.*actual rows=%d `, rows): count, `Foreign Scan`: count}
	}
	for sql, counts := range map[string]map[string]int{
		"SELECT total, count(*), avg(id) FROM #.orders GROUP BY 1":                                                       scans(7, 4),
		"SELECT _shard, sum(total) FROM #.orders GROUP BY 1":                                                             scans(1, 4),
		"SELECT count(DISTINCT total) FROM #.orders":                                                                     scans(7, 4),
		"SELECT * FROM #.orders ORDER BY total * id DESC, _shard LIMIT 3":                                                scans(3, 4),
		"SELECT * FROM #.orders WHERE _shard IN ('a_t2', 'b_t1') AND id < 3":                                             scans(2, 2),
		"SELECT * FROM #.orders WHERE _shard = 'b_t1'":                                                                   {`b_t1.orders`: 1, `Foreign Scan`: 1, `Append`: 0},
		"SELECT * FROM #.orders JOIN a.wanted USING (id)":                                                                {`Keys Sent: 1\n`: 4, `Branches: \d at a time`: 1},
		"SELECT b.region, sum(total) FROM #.orders o JOIN a_t1.buyers b ON b.id = o.buyer GROUP BY 1":                    {`Foreign Scan.*actual rows=50 `: 5},
		"SELECT region, sum(total) FROM #.orders o JOIN #.buyers b ON b.id = o.buyer AND b._shard = o._shard GROUP BY 1": scans(4, 4),
		"SELECT count(*) FROM #.orders o JOIN #.buyers b USING (_shard, id) WHERE o._shard = 'a_t2'":                     scans(1, 1),
	} {
		for _, schema := range []string{"shops", "written"} {
			t.Run(schema+": "+sql, func(t *testing.T) {
				expectCounts(t, explained(t, conn, "EXPLAIN (ANALYZE, TIMING OFF) "+strings.ReplaceAll(sql, "#", schema)), counts)
			})
		}
	}
	expectRows(t, conn, "SELECT string_agg(_shard, ' ') FROM shops.orders WHERE id = 1", "a_t1 a_t2 b_t1 b_t2")
}

func TestShardsFollowMigrations(t *testing.T) {
	t.Parallel()
	tenant := func(name, labels string) string {
		return fmt.Sprintf(`CREATE SCHEMA %[1]s; CREATE TYPE %[1]s.size AS ENUM (%[2]s); CREATE TYPE %[1]s.box AS (sizes %[1]s.size[]);
			CREATE TABLE %[1]s.t (id int, size %[1]s.size); INSERT INTO %[1]s.t VALUES (1, 'small'), (2, 'large');
			CREATE TABLE %[1]s.boxes AS SELECT '({large})'::%[1]s.box AS box;`, name, labels)
	}
	data := newDataSet(t, dataSetup{a: tenant("t1", "'small', 'large'") + tenant("t2", "'small', 'medium', 'large'")})
	conn, source := startProxy(t, data, defaultBudget, withShards("shops", "a_t*")).connect(t), pgtest.ConnectTo(t, data.a)
	pgtest.Exec(t, conn, "CREATE VIEW ids AS SELECT id FROM shops.t")
	expectRows(t, conn, "SELECT min(size), max(size), count(*) FILTER (WHERE size = 'medium') FROM shops.t", "small large 0")
	expectRows(t, conn, "SELECT box, count(*) FROM shops.boxes GROUP BY 1", "({large}) 2")

	pgtest.Exec(t, source, "ALTER TABLE t2.t ADD note text DEFAULT 'new', ALTER id TYPE bigint")
	expectRows(t, conn, "SELECT count(note), pg_typeof(max(id)) FROM shops.t", "2 bigint")
	expectRows(t, conn, "SELECT string_agg(column_name, ' ' ORDER BY ordinal_position) FROM information_schema.columns WHERE (table_schema, table_name) = ('shops', 't')",
		"id size note _shard")
	pgtest.Exec(t, source, "ALTER TABLE t1.t ADD note date")
	expectError(t, conn, "TABLE shops.t", pgerr.DatatypeMismatch, `column "note"`, `date in shard "a_t1"`, `text in shard "a_t2"`)
	pgtest.Exec(t, source, "DROP SCHEMA t1 CASCADE")
	expectRows(t, conn, "SELECT count(*) FROM ids", "2")

	pgtest.Exec(t, source, tenant("t3", "'small', 'large'"))
	eventually(t, "the new tenant's rows", func() bool { return pgtest.Query(t, conn, "SELECT count(*) FROM ids")[0][0] == "4" })
}

func TestShardsWhoseEnumsDisagree(t *testing.T) {
	t.Parallel()
	withEnum := func(name, labels string) func(*engine.Config) {
		return withSource(name, newMySQL(t, "CREATE TABLE t (size enum("+labels+"))"))
	}
	p := startProxy(t, newDataSet(t, oneRow), defaultBudget, withEnum("m1", "'s', 'l'"), withEnum("m2", "'l', 's'"), withShards("shops", "m?"))
	expectError(t, p.connect(t), "TABLE shops.t", pgerr.DatatypeMismatch, `column "size"`, `(l, s) in shard "m2"`)
}

func TestShardThatCannotBeReadIsAnError(t *testing.T) {
	t.Parallel()
	script := "CREATE TABLE orders AS SELECT 1 AS id"
	data := newDataSet(t, dataSetup{a: script + "; CREATE SCHEMA t1; CREATE TABLE t1.orders AS SELECT 2 AS id, 3 AS secret", b: script})
	network := startRelay(t)
	network.set(hangingUp)
	o := newOffice(t, data, withShards("shops", "a*", "b*"), network.to(t, 1))
	expectError(t, o.bob, "SELECT count(*) FROM shops.orders", pgerr.UnableToConnect, `"b"`)
	expectError(t, o.bob, "SELECT count(*) FROM shops.orders WHERE _shard IN ('a', 'b_t1')", pgerr.UnableToConnect)
	expectError(t, o.bob, "TABLE shops.returns", pgerr.UnableToConnect)
	expectRows(t, o.bob, "SELECT sum(id) FROM shops.orders WHERE _shard IN ('a', 'a_t1')", "3")

	expectError(t, o.mallory, "SELECT count(*) FROM shops.orders WHERE _shard IN ('a', 'a_t1')", pgerr.InsufficientPrivilege)
	expectRows(t, o.mallory, "SELECT * FROM shops.orders WHERE _shard = 'a'", "1 a")
	pgtest.Exec(t, o.source, "GRANT USAGE ON SCHEMA t1 TO PUBLIC; GRANT SELECT ON t1.orders TO PUBLIC")
	expectRows(t, o.mallory, "SELECT sum(id), sum(secret) FROM shops.orders WHERE _shard IN ('a', 'a_t1')", "3 3")

	network.set(relaying)
	expectRows(t, o.bob, "TABLE b.orders", "1")
	expectRows(t, o.bob, "SELECT count(*) FROM shops.orders", "3")
	network.set(hangingUp)
	if got := ask(t, o.bob, "SELECT count(*) FROM shops.orders", false); got.err == nil || !strings.HasPrefix(got.err.Code, "08") {
		t.Errorf("with a shard down, got %s", got.outcome())
	}
	expectRows(t, o.bob, "SELECT count(*) FROM shops.orders WHERE _shard <> 'b'", "2")
}

// The catalog is a large one, so it has the tenants' tables as outlines.
func TestManyTenants(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: wideTables + `DO $$ BEGIN FOR i IN 1..130 LOOP
		EXECUTE format('CREATE SCHEMA t%1$s; CREATE TABLE t%1$s.t AS SELECT n AS id, n %% 2 AS kind FROM generate_series(1, %1$s) n; ANALYZE t%1$s.t', i);
		END LOOP; END $$`})
	p := startProxy(t, data, defaultBudget, withShards("shops", "a_t*"))
	conn := p.connect(t)
	const grouped = "SELECT kind, count(*) FROM shops.t GROUP BY 1"
	expectCounts(t, explained(t, conn, "EXPLAIN "+grouped), map[string]int{`Foreign Scan`: 3})
	expectRows(t, conn, "SELECT string_agg(count::text, ' ' ORDER BY kind) FROM ("+grouped+") g", "4225 4290")
	expectRows(t, conn, "SELECT _shard, id FROM shops.t ORDER BY id DESC, _shard LIMIT 1", "a_t130 130")
	expectRows(t, conn, "SELECT count(*) FROM shops.t x JOIN shops.t y ON y._shard = x._shard AND y.id = x.id + 128", "3")
	expectRows(t, conn, "SELECT count(*) FROM information_schema.columns WHERE table_schema = 'shops'", "3")
	p.checkNothingLeft(t)
}
