package integration

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// expectCounts fails unless each pattern is in the plan so many times.
func expectCounts(t *testing.T, plan string, counts map[string]int) {
	t.Helper()
	var wrong []string
	for pattern, want := range counts {
		if len(regexp.MustCompile(pattern).FindAllString(plan, -1)) != want {
			wrong = append(wrong, pattern)
		}
	}
	if wrong != nil {
		t.Errorf("these occur too often or too seldom:\n%s\nin the plan:\n%s", strings.Join(wrong, "\n"), plan)
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, dataSetup{
		a: `
			CREATE TABLE customers AS SELECT n AS id, 'name ' || n AS name, n % 5 AS tier, 'x' AS unused FROM generate_series(1, 50) n;
			CREATE TABLE visits AS SELECT n % 50 AS customer FROM generate_series(1, 300) n;
			ANALYZE customers, visits`,
		b: "CREATE TABLE invoices AS SELECT n % 50 + 1 AS customer, n AS total FROM generate_series(1, 2000) n; ANALYZE invoices",
	}), defaultBudget)
	const (
		join    = "SELECT name, total FROM a.customers c JOIN b.invoices i ON c.id = i.customer WHERE tier = 2"
		cascade = `SELECT name, i.total FROM a.customers c JOIN b.invoices i ON c.id = i.customer
			LEFT JOIN a.visits v ON v.customer = c.id JOIN b.invoices j ON j.customer = i.customer`
	)
	for name, c := range map[string]struct {
		settings, sql string
		counts        map[string]int
	}{
		"pushed columns and filters": {"", "EXPLAIN " + join, map[string]int{
			`Sort Merge Join  \(cost=[\d.]+ rows=\d+ width=\d+\)`: 1, `Merge Cond: \(\w\.\w+ = \w\.\w+\)`: 1,
			`Foreign Scan on a.customers c.*\n +Source: a\n`:                         1,
			`Remote SQL: SELECT id, name FROM public.customers WHERE \(tier = 2\)\n`: 1,
			`Remote SQL: SELECT customer, total FROM public.invoices`:                1,
			`actual|Sort Method|Execution Time`:                                      0,
		}},
		"no pushdown": {noPushdown, "EXPLAIN (COSTS OFF) " + join + " LIMIT 5", map[string]int{
			`Remote SQL: SELECT id, name, tier FROM public.customers\n`: 1, `WHERE|LIMIT|cost=`: 0, `Cond: \(c.tier = 2\)`: 1,
		}},
		"pushed limit": {"", "EXPLAIN SELECT name FROM a.customers LIMIT 3 OFFSET 2", map[string]int{`Remote SQL: .* LIMIT`: 1}},
		"sorts in memory": {"", "EXPLAIN ANALYZE " + join, map[string]int{
			`Sort Merge Join .*\(actual time=[\d.]+ rows=400 loops=1\)`:                                  1,
			`Sort Method: in memory  Peak Memory: \d+kB  Runs: 1  Merge Passes: 0  Sort Time: [\d.]+ ms`: 2,
			`Disk:`: 0, `Planning Time: [\d.]+ ms\nExecution Time: [\d.]+ ms\n$`: 1,
		}},
		"sorts on disk": {spillingMerge, "EXPLAIN (ANALYZE, TIMING OFF) " + join, map[string]int{
			`Sort Merge Join .*\(actual rows=400 loops=1\)`: 1, `Sort Method: external merge`: 2,
			`Spilled Runs: [1-9]\d*  Spilled: [1-9]\d*kB  Disk: [1-9]\d*kB`: 2,
		}},
		"a cascade sorts each table once": {"", "EXPLAIN " + cascade, map[string]int{
			`Sort Merge Join`: 3, `Sort Key`: 4,
		}},
		"the smaller input is buffered": {
			"", "EXPLAIN SELECT * FROM a.customers c LEFT JOIN b.invoices i ON c.id = i.customer",
			map[string]int{`(?s)Buffered Input: first.*customers.*invoices`: 1},
		},
		"whichever side it is on": {
			"", "EXPLAIN SELECT * FROM b.invoices i LEFT JOIN a.customers c ON c.id = i.customer",
			map[string]int{`(?s)Buffered Input: second.*invoices.*customers`: 1},
		},
		"only ANALYZE runs the query": {"", "EXPLAIN SELECT 1 / (id - 1) FROM a.customers", map[string]int{`Foreign Scan`: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			conn := p.connect(t)
			pgtest.Exec(t, conn, "SET pgsmj.join_method = merge; SET pgsmj.workers = 1;"+c.settings)
			expectCounts(t, explained(t, conn, c.sql), c.counts)
			p.checkNothingLeft(t)
		})
	}
	t.Run("JSON", func(t *testing.T) { testExplainAsJSON(t, p, join) })
}

// jsonPlan is what plan viewers read of a node.
type jsonPlan struct {
	Type       string   `json:"Node Type"`
	Relation   string   `json:"Relation Name"`
	Alias      string   `json:"Alias"`
	Cost       float64  `json:"Total Cost"`
	Rows       int      `json:"Actual Rows"`
	SortKey    []string `json:"Sort Key"`
	PeakMemory int      `json:"Peak Memory"`
	SQL        string   `json:"Remote SQL"`
	Plans      []jsonPlan
}

func testExplainAsJSON(t *testing.T, p *proxy, join string) {
	conn := p.connect(t)
	pgtest.Exec(t, conn, "SET pgsmj.join_method = merge")
	result := conn.ExecParams(t.Context(), "EXPLAIN (ANALYZE, FORMAT JSON) "+join+` AND name <> '"<\'`, nil, nil, nil, nil).Read()
	if result.Err != nil || len(result.Rows) != 1 || result.FieldDescriptions[0].DataTypeOID != pgtype.JSONOID {
		t.Fatalf("got %+v", result)
	}
	var documents []struct {
		Plan jsonPlan
		Time float64 `json:"Execution Time"`
	}
	if err := json.Unmarshal(result.Rows[0][0], &documents); err != nil {
		t.Fatal(err)
	}
	top := documents[0].Plan
	sorted := top.Plans[slices.IndexFunc(top.Plans, func(input jsonPlan) bool { return slices.Equal(input.SortKey, []string{"c.id"}) })]
	if scan := sorted.Plans[0]; documents[0].Time <= 0 || top.Type != "Sort Merge Join" || top.Rows != 400 || top.Cost <= 0 ||
		sorted.PeakMemory <= 0 || scan.Type != "Foreign Scan" || scan.Relation != "customers" || scan.Alias != "c" || !strings.Contains(scan.SQL, `"<\`) {
		t.Errorf("got %s", result.Rows[0][0])
	}
	expectError(t, conn, "EXPLAIN (FORMAT YAML) SELECT 1", pgerr.FeatureNotSupported, "FORMAT YAML")
}
