package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster"
)

const (
	largeBudgetMB = 64
	// largeTargetMB is what the process may take, beside twice a single large value.
	largeTargetMB = largeBudgetMB*5/4 + 64
)

// largeScripts fill the sources. A page and a document are each of 1 MB, and the dump of 100.
var largeScripts = map[string]string{
	"shop": `
		CREATE TABLE pages AS SELECT id, repeat(md5(id::text), 32768) AS body FROM generate_series(1, 20) id;
		CREATE TABLE dumps AS SELECT 1 AS id, repeat('0123456789', 10485760) AS body;
		CREATE TABLE documents AS
			SELECT id, format('{"items": [%s1]}', repeat(format('{"key": "%s", "n": 12345}, ', md5(id::text)), 18500))::jsonb AS body
			FROM generate_series(1, 400) id`,
	"depot": `CREATE TABLE visits AS SELECT id, id % 20 + 1 AS page FROM generate_series(1, 1024) id`,
}

var largeQueries = []struct {
	name, sql string
	valueMB   int64 // of the single large value
}{
	{"a join that repeats 1 MB values", `SELECT v.id, md5(p.body || v.id) FROM shop.pages p JOIN depot.visits v ON v.page = p.id`, 0},
	{"one value of 100 MB", `SELECT d.body, v.page FROM shop.dumps d JOIN depot.visits v USING (id)`, 100},
	{
		"a sort of 400 jsonb values of 1 MB",
		`SELECT v.id, rank() OVER (ORDER BY d.body, v.page) FROM shop.documents d JOIN depot.visits v USING (id)`, 0,
	},
}

// measureLarge reports the time and the peak memory of statements on large values, each in a new process with a small budget.
func measureLarge(ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, o options) error {
	if err := loadLarge(ctx, cluster); err != nil {
		return err
	}
	reference, err := cluster.Connect(ctx, wholeDatabase)
	if err != nil {
		return err
	}
	defer reference.Close(ctx)
	o.memory = fmt.Sprint(largeBudgetMB, "MB")
	fmt.Fprintf(out, "A budget of %s.\n\n| Statement | Seconds | One PostgreSQL | Peak MB | Target MB |\n|---|--:|--:|--:|--:|\n", o.memory)
	for _, q := range largeQueries {
		var want digest
		start := time.Now()
		if err := read(ctx, reference, q.sql, want.add); err != nil {
			return err
		}
		referenceTime := time.Since(start)
		got, took, peakKB, err := runAlone(ctx, cluster, o, q.sql)
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		if got != want {
			return fmt.Errorf("the answers to %s differ", q.name)
		}
		fmt.Fprintf(out, "| %s | %.1f | %.1f | %d | %d |\n", q.name, took.Seconds(), referenceTime.Seconds(), peakKB>>10, largeTargetMB+2*q.valueMB)
	}
	return nil
}

// loadLarge makes the databases. Their collation is the C library's, which has no sort keys and so is the slowest to sort by.
func loadLarge(ctx context.Context, cluster *pgcluster.Cluster) error {
	const collated = "LOCALE 'en_US.UTF-8'"
	if err := cluster.CreateDatabase(ctx, wholeDatabase, collated); err != nil {
		return err
	}
	for name, script := range largeScripts {
		if err := cluster.CreateDatabase(ctx, name, collated); err != nil {
			return err
		}
		script += "; ANALYZE"
		inSchema := fmt.Sprintf("CREATE SCHEMA %[1]s; SET search_path = %[1]s; %[2]s", name, script)
		if err := errors.Join(cluster.Exec(ctx, name, script), cluster.Exec(ctx, wholeDatabase, inSchema)); err != nil {
			return err
		}
	}
	return nil
}

// runAlone starts a server for one statement.
func runAlone(ctx context.Context, cluster *pgcluster.Cluster, o options, sql string) (got digest, took time.Duration, peakKB int64, err error) {
	err = withServer(ctx, cluster, o, nil, func(proxy *server, conn *pgconn.PgConn) error {
		start := time.Now()
		err := read(ctx, conn, sql, got.add)
		took, peakKB = time.Since(start), proxy.peakKB.Load()
		return err
	})
	return got, took, peakKB, err
}
