package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// tightBudget admits one join that spills.
const tightBudget = 12 * memory.MB

// bulkyData is larger than tightBudget several times over. Half of the lines have the key 0. The views never end, and stuck
// stops sending after enough rows to spill.
var bulkyData = dataSetup{
	a: `
		CREATE TABLE orders AS SELECT n AS id, repeat(md5(n::text), 10) AS note FROM generate_series(0, 59999) n;
		CREATE VIEW endless AS SELECT generate_series(1, 2000000000) AS id, repeat('x', 100) AS note;
		CREATE VIEW stuck AS SELECT id, note FROM orders UNION ALL SELECT -1, pg_sleep(600)::text;
		ANALYZE orders`,
	b: `
		CREATE TABLE lines AS
		SELECT n AS id, n * 7 % 70000 AS order_id, n % 2 * n AS key, repeat(md5(n::text), 10) AS item
		FROM generate_series(1, 80000) n;
		CREATE VIEW silent AS SELECT 1 AS id, pg_sleep(600)::text AS note;
		ANALYZE lines`,
}

const (
	bulkyJoin    = " FROM a.orders o JOIN b.lines l ON o.id = l.order_id"
	bulkySummary = "SELECT count(*), sum(o.id::int8 * l.id), sum(length(note || item)), max(right(note, 9) || left(item, 9))" + bulkyJoin
)

// The subtests share the data, which is slow to load. They run one at a time, since each looks for busy backends.
func TestFaults(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, bulkyData)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *dataSet)
	}{
		{"interruptions", testInterruptions},
		{"backend killed", testBackendKilled},
		{"error in mid-join", testErrorInMidJoin},
		{"limit", testLimitStopsAScan},
		{"beyond the budget", testJoinsBeyondTheBudget},
		{"concurrent spills", testConcurrentSpills},
		{"never fits", testPlanThatNeverFits},
		{"spill limit", testSpillLimit},
		{"disk full", testDiskFull},
		{"spill corrupted", testSpillCorrupted},
		{"client stalled", testStalledClient},
		{"cancel while waiting", testCancelWhileWaiting},
		{"progress", testProgress},
		{"source limits", testSourceLimits},
		{"cancel over TLS", testCancelOverTLS},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, data) })
	}
}

// finish reads the rest of a result, and returns its SQLSTATE, or "" if it succeeded.
func finish(t *testing.T, result *pgconn.ResultReader) pgerr.Code {
	t.Helper()
	_, err := result.Close()
	if refused, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgerr.Code(refused.Code)
	} else if err != nil {
		t.Fatal(err)
	}
	return ""
}

// launch sends a query, and returns a function that waits for its first row or its end.
func launch(t *testing.T, conn *pgconn.PgConn, sql string) func() *pgconn.ResultReader {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	started := make(chan *pgconn.ResultReader, 1)
	go func() { started <- conn.ExecParams(ctx, sql, nil, nil, nil, nil) }()
	return sync.OnceValue(func() *pgconn.ResultReader { return <-started })
}

// stage is a query, and a wait until it has got somewhere that it will not leave by itself.
type stage struct {
	sql   string
	reach func(t *testing.T, p *proxy, result func() *pgconn.ResultReader)
}

func awaitSleep(t *testing.T, p *proxy, _ func() *pgconn.ResultReader) {
	eventually(t, "a source to sleep", func() bool {
		return pgtest.Query(t, p.monitor, "SELECT FROM pg_stat_activity WHERE datname IN ($1, $2) AND wait_event = 'PgSleep'",
			p.data.a, p.data.b) != nil
	})
}

func awaitSpill(t *testing.T, p *proxy, _ func() *pgconn.ResultReader) {
	eventually(t, "a spill", func() bool { return p.spillFiles() != nil })
}

func awaitRow(t *testing.T, _ *proxy, result func() *pgconn.ResultReader) {
	if !result().NextRow() {
		t.Fatalf("no row, and the SQLSTATE %q", finish(t, result()))
	}
}

var stages = map[string]stage{
	"silent scan":    {"SELECT * FROM b.silent", awaitSleep},
	"streaming scan": {"SELECT * FROM a.endless", awaitRow},
	"sort":           {"SELECT * FROM a.stuck s JOIN b.lines l USING (id) ORDER BY note", awaitSpill},
	"output":         {"SELECT x.item, y.id FROM b.lines x JOIN b.lines y USING (key)", awaitRow},
}

func testInterruptions(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget)
	for name, stage := range stages {
		expectCancelled := func(t *testing.T, conn *pgconn.PgConn, result *pgconn.ResultReader) {
			if code := finish(t, result); code != pgerr.QueryCanceled {
				t.Errorf("got %q, want 57014", code)
			}
			p.checkNothingLeft(t)
			expectRows(t, conn, "RESET ALL; SELECT o.id"+bulkyJoin+" WHERE l.id = 1 AND o.id < 9", "7")
		}
		t.Run(name+"/cancel", func(t *testing.T) {
			conn := p.connect(t)
			result := launch(t, conn, stage.sql)
			stage.reach(t, p, result)
			cancelled := time.Now()
			if err := conn.CancelRequest(t.Context()); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the sources to rest", func() bool { return p.busyBackends(t) == nil })
			t.Logf("the sources were idle after %s", time.Since(cancelled))
			expectCancelled(t, conn, result())
		})
		t.Run(name+"/timeout", func(t *testing.T) {
			conn := p.connect(t)
			pgtest.Exec(t, conn, "SET statement_timeout = 500")
			expectCancelled(t, conn, launch(t, conn, stage.sql)())
		})
		t.Run(name+"/disconnect", func(t *testing.T) {
			conn := p.connect(t)
			socket, result := conn.Conn(), launch(t, conn, stage.sql)
			stage.reach(t, p, result)
			if err := socket.Close(); err != nil {
				t.Fatal(err)
			}
			p.checkNothingLeft(t)
			result()
		})
	}
}

// terminateBackends ends all of pgsmj's connections to the sources.
func (p *proxy) terminateBackends(t *testing.T) {
	t.Helper()
	const ours = " FROM pg_stat_activity WHERE application_name LIKE 'pgsmj%' AND datname IN ($1, $2)"
	ended := pgtest.Query(t, p.monitor, "SELECT pid, pg_terminate_backend(pid)"+ours, p.data.a, p.data.b)
	if len(ended) == 0 {
		t.Fatal("pgsmj has no connection")
	}
	for _, backend := range ended {
		eventually(t, "a backend to end", func() bool {
			return pgtest.Query(t, p.monitor, "SELECT"+ours+" AND pid = $3", p.data.a, p.data.b, backend[0]) == nil
		})
	}
}

func testBackendKilled(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget)
	conn := p.connect(t)
	for _, name := range []string{"silent scan", "streaming scan", "sort"} {
		result := launch(t, conn, stages[name].sql)
		stages[name].reach(t, p, result)
		p.terminateBackends(t)
		if code := finish(t, result()); code != pgerr.ConnectionFailure {
			t.Errorf("%s: got %q, want 08006", name, code)
		}
		p.checkNothingLeft(t)
		expectRows(t, conn, "SELECT o.id"+bulkyJoin+" WHERE l.id = 1 AND o.id < 9", "7")
	}
}

func testErrorInMidJoin(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget)
	conn := p.connect(t)
	for _, sql := range []string{
		"SELECT count(*)" + bulkyJoin + " AND length(note || item) / (o.id + l.id - 40000) < 1000",
		"SELECT max(note || item)" + bulkyJoin + " WHERE 1 / (l.id - 79000) < 1", // raised by the source
	} {
		expectError(t, conn, sql, pgerr.DivisionByZero)
		p.checkNothingLeft(t)
	}
}

func testLimitStopsAScan(t *testing.T, data *dataSet) {
	p := startProxy(t, data, defaultBudget)
	conn := p.connect(t)
	for _, settings := range []string{"", noPushdown} {
		pgtest.Exec(t, conn, settings)
		expectRows(t, conn, "SELECT id FROM a.endless WHERE id % 1000 = 0 LIMIT 2", "1000, 2000")
		expectRows(t, conn, "SELECT count(*) FROM (SELECT * FROM a.endless, (VALUES (1), (2)) v LIMIT 5000) s", "5000")
		p.checkNothingLeft(t)
	}
}

func testJoinsBeyondTheBudget(t *testing.T, data *dataSet) {
	p, reference := startProxy(t, data, tightBudget), pgtest.ConnectTo(t, data.reference)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "SET pgsmj.join_method = merge")
	// The smaller input is buffered, so the larger one here has the key 0 only three times.
	hotKey := `SELECT count(*), sum(l.id), sum(length(note || item)) FROM (SELECT * FROM b.lines WHERE key < 9) l
		FULL JOIN (SELECT id / 3 AS key, note FROM a.orders) o USING (key)`
	for sql, spill := range map[string]string{bulkySummary: "external merge", hotKey: "Buffer Memory"} {
		expectSame(t, conn, reference, sql)
		plan := explained(t, conn, "EXPLAIN ANALYZE "+sql)
		expectWords(t, plan, spill)
		if strings.Contains(plan, "Spilled: 0kB") && sql == hotKey {
			t.Errorf("the hot key did not spill:\n%s", plan)
		}
		p.checkNothingLeft(t)
	}
}

func testConcurrentSpills(t *testing.T, data *dataSet) {
	p := startProxy(t, data, 2*tightBudget)
	want := fmt.Sprintf("%q", pgtest.Query(t, pgtest.ConnectTo(t, data.reference), bulkySummary))
	var results []func() *pgconn.ResultReader
	for range 5 {
		results = append(results, launch(t, p.connect(t), bulkySummary))
	}
	awaitSpill(t, p, nil)
	for _, result := range results {
		if got := result().Read(); got.Err != nil || fmt.Sprintf("%q", got.Rows) != want {
			t.Errorf("got %q, want %s: %v", got.Rows, want, got.Err)
		}
	}
	p.checkNothingLeft(t)
}

func testPlanThatNeverFits(t *testing.T, data *dataSet) {
	p := startProxy(t, data, 2*memory.MB)
	conn := p.connect(t)
	expectError(t, conn, bulkySummary, pgerr.OutOfMemory, "--memory")
	p.checkNothingLeft(t)
	expectRows(t, conn, "SELECT id FROM a.orders WHERE id = 5", "5")
}

func testSpillLimit(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget, func(c *engine.Config) { c.SpillLimit = 2 * memory.MB })
	conn := p.connect(t)
	expectError(t, conn, bulkySummary, pgerr.DiskFull, "--spill-limit")
	p.checkNothingLeft(t)
	expectRows(t, conn, spillingMerge+"SELECT count(*)"+bulkyJoin+" WHERE l.id < 50 AND o.id < 50", "7")
}
