package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/longsql"
	"pgsmj/internal/dev/pgcluster"
)

const (
	// A statement is given up after planningPatience. PostgreSQL's own planner is exponential in some of them.
	planningPatience = 20 * time.Second
	cancelAfter      = 100 * time.Millisecond
	// planningTable is made in both sources, and in the database that holds both.
	planningTable = `CREATE TABLE %[1]s AS SELECT i AS id, i %% 20 + 1 AS region FROM generate_series(1, 10000) i;
		ALTER TABLE %[1]s ADD PRIMARY KEY (id); ANALYZE %[1]s;`
)

// timing is how a statement fared. If it failed, it has only an error.
type timing struct {
	took   time.Duration
	answer digest
	err    error
}

func (t timing) String() string {
	if failure, is := errors.AsType[*pgconn.PgError](t.err); is {
		return "error " + failure.Code
	}
	if t.err != nil {
		return "-"
	}
	return fmt.Sprintf("%.3f", t.took.Seconds())
}

// measurePlanning reports how long generated statements take beside PostgreSQL's time, the memory that they take, and how soon
// statement_timeout ends them.
func measurePlanning(ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, proxy *server, o options) error {
	tables := longsql.Tables{A: sources[0].name + ".numbers", B: sources[1].name + ".numbers"}
	for database, script := range map[string]string{
		sources[0].name: fmt.Sprintf(planningTable, "numbers"), sources[1].name: fmt.Sprintf(planningTable, "numbers"),
		wholeDatabase: fmt.Sprintf(planningTable, tables.A) + fmt.Sprintf(planningTable, tables.B),
	} {
		if err := runOnce(ctx, cluster.URL(database), script); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "Seconds, the median of %d. \"Stopped\" is how long a statement outlives a timeout of %s.\n\n", o.runs, cancelAfter)
	fmt.Fprintln(out, "| Statement | Size | pgsmj | Of that, planning | One PostgreSQL | pgsmj's peak MB | Stopped |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, shape := range longsql.Shapes {
		if o.planning != "all" && !strings.Contains(shape.Name, o.planning) {
			continue
		}
		for _, size := range []int{shape.Size, 10 * shape.Size} {
			sql := shape.Write(tables, size)
			proxy.peakKB.Store(0)
			ours := timeStatement(ctx, proxy.url, sql, o.runs)
			peak := max(proxy.peakKB.Load(), proxy.memoryKB())
			theirs := timing{err: errors.ErrUnsupported}
			if !shape.Doubles && (!shape.Steep || size == shape.Size) {
				theirs = timeStatement(ctx, cluster.URL(wholeDatabase), sql, o.runs)
			}
			if ours.err == nil && theirs.err == nil && ours.answer != theirs.answer {
				return fmt.Errorf("the answers to %q of size %d differ", shape.Name, size)
			}
			planning := timeStatement(ctx, proxy.url, "EXPLAIN (COSTS off) "+sql, 1)
			fmt.Fprintf(out, "| %s | %d | %s | %s | %s | %d | %s |\n", shape.Name, size, ours, planning, theirs, peak>>10, timeToStop(ctx, proxy.url, sql))
		}
	}
	return ctx.Err()
}

func runOnce(ctx context.Context, url, script string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, script).Close()
}

func connectWithTimeout(ctx context.Context, url string, timeout time.Duration) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["statement_timeout"] = fmt.Sprint(timeout.Milliseconds())
	return pgconn.ConnectConfig(ctx, config)
}

func timeStatement(ctx context.Context, url, sql string, runs int) timing {
	conn, err := connectWithTimeout(ctx, url, planningPatience)
	if err != nil {
		return timing{err: err}
	}
	defer conn.Close(ctx)
	var answer digest
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		answer = digest{}
		if err := read(ctx, conn, sql, answer.add); err != nil {
			return timing{err: err}
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return timing{took: times[runs/2], answer: answer}
}

// timeToStop returns how long a statement runs past its timeout.
func timeToStop(ctx context.Context, url, sql string) timing {
	conn, err := connectWithTimeout(ctx, url, cancelAfter)
	if err != nil {
		return timing{err: err}
	}
	defer conn.Close(ctx)
	start := time.Now()
	_ = conn.Exec(ctx, sql).Close() // It may end in time, or be refused.
	return timing{took: max(0, time.Since(start)-cancelAfter)}
}
