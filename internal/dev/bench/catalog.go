package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster"
)

const (
	catalogTables = 50_000 // at scale 1
	// tablesPerTransaction keeps within the server's table of locks.
	tablesPerTransaction = 500

	createTables = `DO $$ BEGIN FOR i IN %d..%d LOOP
		EXECUTE format('CREATE TABLE t%%s (id int PRIMARY KEY, name text NOT NULL, amount numeric DEFAULT 0, made timestamptz, note text)', i);
	END LOOP; END $$`
)

// measureCatalog reports what a source with very many small tables costs: at the start, after an ALTER, and to list.
func measureCatalog(ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, o options, dataDir string) error {
	tables, large := int(catalogTables*o.scale), sources[0].name
	if err := loadCatalog(ctx, cluster, large, tables); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	start := time.Now()
	proxy, err := startServer(ctx, cluster, o, dataDir)
	if err != nil {
		return err
	}
	defer func() {
		stop()
		_ = proxy.process.Wait() // It reports the stop.
	}()
	report := func(step string) {
		fmt.Fprintf(out, "%-42s %6.2f s %5d MB\n", step, time.Since(start).Seconds(), proxy.memoryKB()>>10)
	}
	fmt.Fprintf(out, "%d tables; the time of each step, and the anonymous memory after it:\n\n", tables)
	report("ready")
	conn, err := pgconn.Connect(ctx, proxy.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	type step struct{ name, change, sql string }
	steps := []step{{name: "a table's first query", sql: "SELECT count(*) FROM t1"}}
	for run := range o.runs {
		added := fmt.Sprint("added", run)
		steps = append(steps, step{"a query after an ALTER", "ALTER TABLE t1 ADD " + added + " int", "SELECT count(" + added + ") FROM t1"})
	}
	const columns = "SELECT count(*) FROM information_schema.columns"
	steps = append(steps,
		step{name: "information_schema.tables", sql: "SELECT count(*) FROM information_schema.tables"},
		step{name: "information_schema.columns", sql: columns},
		step{"information_schema.columns after an ALTER", "ALTER TABLE t2 ADD added int", columns})
	for _, s := range steps {
		if err := cluster.Exec(ctx, large, s.change); err != nil {
			return err
		}
		start = time.Now()
		if err := conn.Exec(ctx, s.sql).Close(); err != nil {
			return err
		}
		report(s.name)
	}
	return nil
}

// loadCatalog creates the sources' databases, which are empty but for the tables of one.
func loadCatalog(ctx context.Context, cluster *pgcluster.Cluster, large string, tables int) error {
	for _, source := range sources {
		if err := cluster.CreateDatabase(ctx, source.name); err != nil {
			return err
		}
	}
	for first := 1; first <= tables; first += tablesPerTransaction {
		if err := cluster.Exec(ctx, large, fmt.Sprintf(createTables, first, min(tables, first+tablesPerTransaction-1))); err != nil {
			return err
		}
	}
	return nil
}
