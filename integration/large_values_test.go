package integration

import (
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// largeValues has values of 20 kB, of which a batch of rows would be too large, and one that is larger than a block or a buffer.
var largeValues = dataSetup{
	options: "LOCALE 'en_US.UTF-8'",
	a: `CREATE TABLE pages AS SELECT id, repeat(md5(id::text), 640) AS body FROM generate_series(1, 5) id;
		CREATE TABLE dumps AS SELECT id, repeat(md5(id::text), size) AS body FROM (VALUES (1, 70000), (2, 1), (3, NULL)) v (id, size)`,
	b: `CREATE TABLE visits AS SELECT n, n % 5 + 1 AS id FROM generate_series(1, 300) n`,
}

// Test binaries refuse a batch that is too large, so each of these fails if its operator makes one.
func TestLargeValues(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, largeValues)
	p := startProxy(t, data, defaultBudget, func(c *engine.Config) { c.DataDir = t.TempDir() })
	conn, reference := p.connect(t), pgtest.ConnectTo(t, data.reference)
	const mixed = "(SELECT id, body FROM a.dumps UNION ALL SELECT n, n::text FROM b.visits WHERE n < 5 UNION ALL SELECT 9, repeat(md5('1'), 70000)) m"
	for _, spills := range []string{"off", "on"} {
		pgtest.Exec(t, conn, "SET pgsmj.force_spill = "+spills)
		for _, sql := range []string{
			"SELECT n, md5(body || n) FROM a.pages JOIN b.visits USING (id)",
			"SELECT n FROM a.pages p LEFT JOIN b.visits v ON v.id = p.id AND ascii(reverse(body || n)) = 55",
			"SELECT g, right(body || g, 9) FROM a.pages, generate_series(1, 300) g WHERE id = 1",
			"SELECT n, sum(length(s)) FROM b.visits, generate_series(1, n / 299 + 1) g, unnest(ARRAY[repeat('x', n * 100 + g)]) s GROUP BY n",
			"SELECT g, length(repeat('x', g / 200 * 50000)) FROM generate_series(1, 300) g",
			"SELECT sum(length(r)) FROM (SELECT repeat('x', g / 200 * 50000) AS r FROM generate_series(1, 300) g OFFSET 0) s",
			"SELECT max(right(c || g, 9)) FROM (SELECT g, (SELECT body FROM a.pages WHERE id = 1) AS c FROM generate_series(1, 300) g OFFSET 0) s",
			"SELECT n, body FROM a.dumps FULL JOIN b.visits ON n = dumps.id WHERE n < 5",
			"SELECT d.id, m.id FROM a.dumps d JOIN " + mixed + " USING (body)",
			"SELECT d.id, m.id FROM a.dumps d JOIN " + mixed + " ON m.body BETWEEN d.body AND d.body || 'z'",
			"SELECT length(body), count(*), sum(id), array_agg(id ORDER BY id) FROM " + mixed + " GROUP BY body",
			"SELECT id, rank() OVER (ORDER BY body), length(lag(body) OVER (ORDER BY body, id)) FROM " + mixed,
		} {
			expectSame(t, conn, reference, sql)
		}
	}
	pgtest.Exec(t, conn, "CREATE TEMP TABLE kept AS TABLE a.dumps; CREATE MATERIALIZED VIEW stored AS TABLE a.dumps ORDER BY id")
	pgtest.Exec(t, reference, "CREATE TEMP TABLE kept AS TABLE a.dumps; CREATE TEMP TABLE stored AS TABLE a.dumps")
	expectSame(t, conn, reference, "TABLE kept UNION ALL TABLE stored")
	pgtest.Exec(t, conn, "DISCARD TEMP")
	p.checkNothingLeft(t)
}

// A long text is searched and mapped in other ways than a short one.
func TestFunctionsOfLongText(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{options: largeValues.options, a: oneRow.a})
	conn, reference := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.reference)
	const over = " FROM (SELECT repeat('ab Σς' || g, 40000) AS s, repeat('xy1 ', 5000) || g AS t FROM generate_series(1, 1) g OFFSET 0) v"
	expectSame(t, conn, reference, `SELECT md5(upper(s)), md5(initcap(s)), md5(lower(upper(s) COLLATE "und-x-icu")), md5(lpad(s, 900000, 'éab')),
		t ~ 'z{250}|y1 1$', t ~ 'y1z{1,250}', substring(t FROM '(1 [0-9]{1,250})$'), regexp_count(left(t, 9000), '\mxy[0-9]{1,250}')`+over)
}

// Each of these would run for hours if nothing looked at the timeout within a batch.
func TestTimeoutEndsALongBatch(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, oneRow), defaultBudget)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "SET statement_timeout = 50")
	for _, expression := range []string{
		"repeat('a', 4000000 + g) ~ '(a?){250}(a?){250}(a?){250}(a?){250}b'",
		"repeat('a', 4000000 + g) LIKE '%' || repeat('a_', 500000) || 'b%'",
		"btrim(repeat('é', 2000000 + g), repeat('ü', 1000000) || 'é')",
		"to_jsonb(string_to_array(repeat('a,', 200000 + g), ',')) - string_to_array(repeat('b,', 200000), ',')",
		"translate(repeat('a', 4000000 + g), repeat('b', 4000000), '')",
		"string_to_array(repeat('a,', 400000 + g) || 'b', ',') @> string_to_array(repeat('b,', 400000) || 'b', ',')",
		"('[' || repeat('1,', 200000 + g) || '2]')::jsonb @> ('[' || repeat('2,', 200000) || '2]')::jsonb",
	} {
		expectError(t, conn, "SELECT "+expression+" FROM generate_series(1, 1000) g", pgerr.QueryCanceled, "statement timeout")
	}
	p.checkNothingLeft(t)
}
