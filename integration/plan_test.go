package integration

import (
	"fmt"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// TestPlansMoveLittle checks what only running a plan shows: the keys that it sends, the rows that it reads, and the method that a
// join settles on. The plans themselves are in internal/compile/plan/testdata.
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
			CREATE INDEX ON sales (shop, id);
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
		"a few keys go to the other source": {"", "SELECT name, amount" + joined + "WHERE band = 7",
			map[string]int{`Broadcast Rows: 30 `: 1, `Keys Sent: 30\n`: 1, `on b.sales s .*actual rows=60 `: 1, `Sort`: 0}},
		"a Bloom filter spares the sort": {merged + "; " + noPushdown, "SELECT name, amount" + joined + "WHERE band = 7",
			map[string]int{`Keys Sent`: 0, `Rows Removed: 59\d\d\d`: 1}},
		"a side that proves large is sorted": {"SET pgsmj.broadcast_threshold = '64kB'", "SELECT name, amount" + joined + "WHERE band + 0 = band * 1",
			map[string]int{`Sort Merge Join`: 1, `Broadcast`: 0}},
		"a side that proves small is not": {"SET pgsmj.broadcast_threshold = '64kB'", "SELECT name, amount" + joined + "WHERE amount + s.id < 50",
			map[string]int{`Broadcast Hash Join`: 1, `Sort`: 0}},
		"a small limit reads a few rows": {"", "SELECT p.id, name" + joined + "ORDER BY p.id LIMIT 10",
			map[string]int{`Rounds: 1\n`: 1, `on b.sales s .*actual rows=\d{1,3} `: 1}},
		"a few keys probe an index": {"", "SELECT id, (SELECT amount FROM b.sales s WHERE s.shop = h.id ORDER BY s.id DESC LIMIT 1) FROM a.shops h",
			map[string]int{`Index Probe: s.id\n`: 1, `on b.sales s .*actual rows=20 `: 1}},
		"many do not": {"", "SELECT id, (SELECT max(s.id) FROM b.sales s WHERE s.shop = p.id) FROM a.people p",
			map[string]int{`Index Probe: s.id\n`: 1, `on b.sales s .*actual rows=60000 `: 1}},
		"nor does a condition that the index cannot use": {"", "SELECT id, (SELECT max(s.id) FROM b.sales s WHERE s.shop = h.id AND s.id / 7 < h.id) FROM a.shops h",
			map[string]int{`Index Probe`: 0}},
		"sixty tables": {"", chain, map[string]int{`Keys Sent: 20\n`: 1}},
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
