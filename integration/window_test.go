package integration

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// TestRandomFrames compares every kind of frame with the reference's. The numerics have mixed scales, so that a row
// which has left a frame would show in its sum.
func TestRandomFrames(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: `
		CREATE TABLE points AS
		SELECT n AS id, CASE WHEN n % 5 = 0 THEN n % 40 ELSE n % 2 END AS part, nullif(n * 7919 % 53, 7) AS key,
		       CASE WHEN n % 11 <> 0 THEN round(n * 37 % 9 + 0.0, n % 67 / 64 * 3) END AS amount, md5(n::text) AS digest
		FROM generate_series(1, 300) n;`})
	proxy, reference := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.reference)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	bounds := []string{"UNBOUNDED PRECEDING", "# PRECEDING", "CURRENT ROW", "# FOLLOWING", "UNBOUNDED FOLLOWING"}
	bound := func(kind int) string { return strings.Replace(bounds[kind], "#", pick("0", "1", "3", "20", "70"), 1) }

	for range 40 {
		start := random.IntN(len(bounds) - 1)
		end := max(1, start+random.IntN(len(bounds)-start))
		unit, order := pick("ROWS", "RANGE", "GROUPS"), pick("", " DESC")+pick("", " NULLS FIRST", " NULLS LAST")
		// Calls that see the order of peers get a key with no ties.
		calls := "count(*) OVER w, sum(amount) OVER w, avg(id) FILTER (WHERE id % 3 > 0) OVER w, max(digest) OVER w"
		if unit == "ROWS" {
			order, calls = order+", id", calls+", min(amount) OVER w, sum(id / 7::float8) OVER w, nth_value(digest, 1 + id % 4) OVER w"
		}
		exclusion := pick("NO OTHERS", "NO OTHERS", "CURRENT ROW", "GROUP", "TIES")
		sql := fmt.Sprintf(`SELECT id, %s, first_value(key) OVER w, last_value(key) OVER w FROM a.points
			WINDOW w AS (%s ORDER BY key%s %s BETWEEN %s AND %s EXCLUDE %s)`,
			calls, pick("", "PARTITION BY part"), order, unit, bound(start), bound(end), exclusion)
		checkQuery(t, proxy, reference, scriptQuery{sql: sql, textOnly: true})
	}
}

func TestPartitionLargerThanBudget(t *testing.T) {
	t.Parallel()
	const budget = 24 << 20
	data := newDataSet(t, dataSetup{a: `
		CREATE VIEW wide AS SELECT n AS id, repeat(md5(n::text), 20) AS body FROM generate_series(1, 50000) n;`})
	proxy, reference := startProxy(t, data, budget), pgtest.ConnectTo(t, data.reference)
	const sql = `SELECT sum(moving), sum(tile), count(*) FILTER (WHERE body < far), sum(total) FROM (
		SELECT body, lag(body, 20000) OVER w AS far, ntile(7) OVER w AS tile, count(*) OVER () AS total,
		       sum(id) OVER (w ROWS BETWEEN 15000 PRECEDING AND 100 FOLLOWING) AS moving
		FROM a.wide WINDOW w AS (ORDER BY id)) t`
	pgtest.Exec(t, reference, "SET work_mem = '256MB'") // On disk it would seek row by row.
	conn := proxy.connect(t)
	pgtest.Exec(t, conn, noPushdown)
	if difference := ask(t, conn, sql, false).difference(ask(t, reference, sql, false), false); difference != "" {
		t.Error(difference)
	}
	plan := fmt.Sprint(pgtest.Query(t, conn, "EXPLAIN ANALYZE "+sql))
	if !regexp.MustCompile(`WindowAgg[^>]*Disk: [1-9]`).MatchString(plan) {
		t.Errorf("no window spilled:\n%s", plan)
	}
	proxy.checkNothingLeft(t)
}

func TestFrameOffsetsFromParameters(t *testing.T) {
	t.Parallel()
	conn := startProxy(t, newDataSet(t, dataSetup{}), defaultBudget).connect(t)
	got := pgtest.Query(t, conn, `
		SELECT sum(n) OVER (ORDER BY n ROWS $1 PRECEDING), sum(n) OVER (ORDER BY n RANGE BETWEEN CURRENT ROW AND $2 FOLLOWING)
		FROM (VALUES (1), (2), (4)) t (n) ORDER BY n`, "1", "2")
	if want := "[[1 3] [3 6] [6 4]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
