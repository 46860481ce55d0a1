package integration

import (
	"fmt"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// TestPlansMoveLittle checks that each way of moving fewer rows is taken where it should be, and gives the right answer.
func TestPlansMoveLittle(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{
		a: `
			CREATE TABLE shops AS SELECT n AS id, n % 4 AS region FROM generate_series(1, 20) n;
			CREATE TABLE people AS SELECT n AS id, n % 20 + 1 AS shop, md5(n::text) AS name, n % 1000 AS band FROM generate_series(1, 30000) n;
			ALTER TABLE people ADD PRIMARY KEY (id);
			ANALYZE shops, people`,
		b: `
			CREATE TABLE sales AS SELECT n AS id, n % 30000 + 1 AS person, n % 20 + 1 AS shop, n % 97 AS amount FROM generate_series(1, 60000) n;
			CREATE INDEX ON sales (person);
			CREATE TABLE tills AS SELECT n AS id FROM generate_series(1, 2000) n;
			ALTER TABLE tills ADD PRIMARY KEY (id);
			ANALYZE sales, tills`,
	})
	p, reference := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.reference)
	const (
		joined = " FROM a.people p JOIN b.sales s ON s.person = p.id "
		merged = "SET pgsmj.join_method = merge"
	)
	chain := "SELECT count(*) FROM a.shops t0"
	for i := 1; i < 60; i++ {
		chain += fmt.Sprintf(" JOIN %s t%d ON t%d.id = t%d.id", []string{"a.shops", "b.tills"}[i%2], i, i, i-1)
	}
	for name, c := range map[string]struct {
		settings, sql string
		counts        map[string]int
	}{
		"one source gets one statement": {"", `
			SELECT region, count(DISTINCT band) FROM (SELECT * FROM a.people WHERE id < 500) p JOIN a.shops s ON s.id = p.shop
			GROUP BY 1 ORDER BY 1 LIMIT 3`,
			map[string]int{`Foreign Scan`: 1, `->`: 0, `Remote SQL: .*JOIN.*GROUP BY.*ORDER BY.*LIMIT`: 1}},
		"so does its part of a larger join": {"", "SELECT name, region, amount" + joined + "JOIN a.shops h ON h.id = p.shop WHERE p.band = 1",
			map[string]int{`Foreign Scan`: 2, `Remote SQL: .*JOIN`: 1, `Local Because: its inputs are not all in one source`: 1}},
		"a join that multiplies rows stays": {"", `
			SELECT p.id, q.id, s.amount FROM (a.people p LEFT JOIN a.people q ON p.band = q.band AND q.id < 4000)
			LEFT JOIN (SELECT * FROM b.sales WHERE id < 3) s ON s.id = p.id + q.id`,
			map[string]int{`Local Because: it would return more rows than its inputs have`: 1}},
		"a volatile filter stays": {"", "SELECT id FROM a.shops WHERE random() < 2",
			map[string]int{`WHERE`: 0, `Local Because: .*random`: 1}},
		"now() is folded": {"", "SELECT id FROM a.shops WHERE id < extract(year FROM now())",
			map[string]int{`Remote SQL: .*WHERE.*2\d\d\d`: 1, `now`: 0}},
		"a predicate crosses the join": {"", "SELECT name, amount" + joined + "WHERE p.id < 10",
			map[string]int{`Remote SQL: .*person < 10`: 1}},
		"so does a range as Spark writes it": {"", "SELECT * FROM (SELECT p.id, count(*)" + joined + "GROUP BY 1) q WHERE id < 10 OR id IS NULL",
			map[string]int{`Remote SQL: .*person < 10\) OR \(person IS NULL`: 1}},
		"out of a group or a union": {"", `
			SELECT name, n FROM (SELECT person AS k, count(*) AS n FROM b.sales GROUP BY 1 UNION ALL SELECT id, 0 FROM b.tills) s
			LEFT JOIN a.people p ON p.id = k WHERE k < 10`,
			map[string]int{`Remote SQL: .*people.* WHERE \(id < 10\)\n`: 1}},
		"into both sides of a full join": {"", "SELECT * FROM (SELECT id, name, amount FROM a.people FULL JOIN b.sales USING (id)) q WHERE id >= 5 AND id < 10",
			map[string]int{`Remote SQL: .*id >= 5.*id < 10`: 2}},
		"and from an integer to a numeric": {"", "SELECT name FROM a.people p JOIN (SELECT person::numeric FROM b.sales) s ON person = p.id WHERE p.id < 10",
			map[string]int{`Remote SQL: .*person.* < .*10`: 1}},
		"an OR yields a filter for each table": {"", "SELECT name" + joined + "WHERE band = 1 AND amount = 2 OR band = 3 AND amount = 4",
			map[string]int{`Remote SQL: .*band = 1\) OR \(band = 3`: 1, `Remote SQL: .*amount = 2\) OR \(amount = 4`: 1}},
		"the source aggregates below the join": {"", "SELECT region, sum(amount), count(*) FROM a.shops h JOIN b.sales s ON s.shop = h.id GROUP BY 1",
			map[string]int{`Remote SQL: .*sum\(.*GROUP BY`: 1}},
		"but not where that saves little": {"", "SELECT band, sum(amount)" + joined + "GROUP BY 1", map[string]int{`GROUP BY`: 0}},
		"a few keys go to the other source": {"", "SELECT name, amount" + joined + "WHERE band = 7",
			map[string]int{`Broadcast Hash Join`: 1, `Broadcast Rows: 30 `: 1, `Keys Sent: 30\n`: 1, `on b.sales s .*actual rows=60 `: 1, `Sort`: 0}},
		"a Bloom filter spares the sort": {merged + "; " + noPushdown, "SELECT name, amount" + joined + "WHERE band = 7",
			map[string]int{`Keys Sent`: 0, `Rows Removed: 59\d\d\d`: 1}},
		"a side that proves large is sorted": {"SET pgsmj.broadcast_threshold = '64kB'", "SELECT name, amount" + joined + "WHERE band + 0 = band * 1",
			map[string]int{`Sort Merge Join`: 1, `Broadcast`: 0}},
		"a side that proves small is not": {"SET pgsmj.broadcast_threshold = '64kB'", "SELECT name, amount" + joined + "WHERE amount + s.id < 50",
			map[string]int{`Broadcast Hash Join`: 1, `Sort`: 0}},
		"grouping on the key adds no sort": {merged, "SELECT p.id, string_agg(name, '')" + joined + "GROUP BY 1",
			map[string]int{`Sort  \(`: 2}},
		"nor does ordering": {merged, "SELECT p.id, amount" + joined + "ORDER BY p.id", map[string]int{`Sort  \(`: 2}},
		"nor a window":      {merged, "SELECT sum(amount) OVER (PARTITION BY p.id)" + joined, map[string]int{`Sort  \(`: 2}},
		"a small limit reads a few rows": {"", "SELECT p.id, name" + joined + "ORDER BY p.id LIMIT 10",
			map[string]int{`Rounds: 1\n`: 1, `Remote SQL: .*people.*ORDER BY`: 1, `on b.sales s .*actual rows=\d{1,3} `: 1}},
		"sixty tables": {"", chain, map[string]int{`Nested Loop`: 0, `Foreign Scan`: 2, `Keys Sent: 20\n`: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			conn := p.connect(t)
			pgtest.Exec(t, conn, c.settings)
			expectCounts(t, explained(t, conn, "EXPLAIN (ANALYZE, TIMING OFF) "+c.sql), c.counts)
			expectSame(t, conn, reference, c.sql)
			p.checkNothingLeft(t)
		})
	}
}
