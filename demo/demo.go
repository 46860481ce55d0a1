// Package demo shows pgsmj at work, on two throwaway databases and with a budget too small for their join.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"pgsmj/pgcluster"
	"pgsmj/session/engine"
	"pgsmj/wire"
)

// Budget is the demo's memory budget in bytes. The invoices alone take more once they are laid out for sorting.
const Budget = 32 << 20

const query = `SELECT c.country, count(*) AS invoices, sum(i.amount) AS revenue,
       round(avg(i.amount), 2) AS average, max(i.issued) AS latest
FROM crm.customers c
JOIN billing.invoices i ON i.customer_id = c.id
WHERE i.status <> 'void'
GROUP BY c.country
ORDER BY revenue DESC`

var (
	//go:embed crm.sql
	crmScript string
	//go:embed billing.sql
	billingScript string

	databases = []struct{ name, script string }{{"crm", crmScript}, {"billing", billingScript}}
)

// Run narrates the demo to out, and writes pgsmj's warnings to log. With keepServing it then waits until ctx ends.
// It leaves no process and no file behind.
func Run(ctx context.Context, out, log io.Writer, keepServing bool) (err error) {
	fmt.Fprintln(out, "Starting a throwaway PostgreSQL server.")
	cluster, err := pgcluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	fmt.Fprintln(out, "Filling two databases: crm with 300,000 customers, and billing with 1,500,000 invoices.")
	sources, err := createSources(ctx, cluster)
	if err != nil {
		return err
	}
	spillDir, err := os.MkdirTemp("", "pgsmj-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(spillDir)) }()

	fmt.Fprintf(out, "Starting pgsmj in front of them with %dMB of memory, so that the join has to spill.\n", Budget>>20)
	config := engine.Config{
		Sources: sources, Memory: Budget, SpillDir: spillDir,
		Log: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	return whileServing(ctx, config, func(ctx context.Context, url string) error {
		if err := showQuery(ctx, out, url); err != nil {
			return err
		}
		if !keepServing {
			fmt.Fprintf(out, "At a terminal, the demo keeps serving so that you can connect:\n\n  psql %s\n\n", url)
			return nil
		}
		fmt.Fprintf(out, "Try queries of your own from another terminal:\n\n  psql %s\n\n", url)
		fmt.Fprintln(out, "Press Ctrl-C to stop and remove everything.")
		<-ctx.Done()
		return nil
	})
}

func createSources(ctx context.Context, cluster *pgcluster.Cluster) ([]engine.Source, error) {
	var sources []engine.Source
	for _, database := range databases {
		if err := cluster.CreateDatabase(ctx, database.name); err != nil {
			return nil, err
		}
		if err := cluster.Exec(ctx, database.name, database.script); err != nil {
			return nil, fmt.Errorf("filling %s: %w", database.name, err)
		}
		sources = append(sources,
			engine.Source{Name: database.name, URL: cluster.URL(database.name)})
	}
	return sources, nil
}

// whileServing runs pgsmj on a free port for as long as visit takes.
func whileServing(ctx context.Context, config engine.Config, visit func(ctx context.Context, url string) error) error {
	e, err := engine.New(ctx, config)
	if err != nil {
		return err
	}
	defer e.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return wire.NewServer(e, config.Log, wire.Config{}).Serve(ctx, listener) })
	group.Go(func() error {
		defer stop()
		return visit(ctx, "postgres://demo@"+listener.Addr().String()+"/demo")
	})
	return group.Wait()
}

// showQuery is an ordinary client of pgsmj's.
func showQuery(ctx context.Context, out io.Writer, url string) error {
	conn, err := pgconn.Connect(ctx, url+"?sslmode=disable")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	fmt.Fprintf(out, "\n%s;\n\n", query)
	start := time.Now()
	result := conn.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}
	printTable(out, result)
	fmt.Fprintf(out, "(%d rows in %.1f s)\n\n", len(result.Rows), time.Since(start).Seconds())

	plan := conn.ExecParams(ctx, "EXPLAIN ANALYZE "+query, nil, nil, nil, nil).Read()
	if plan.Err != nil {
		return plan.Err
	}
	fmt.Fprint(out, "EXPLAIN ANALYZE of the same query:\n\n")
	for _, row := range plan.Rows {
		fmt.Fprintf(out, "  %s\n", row[0])
	}
	fmt.Fprintln(out)
	return nil
}
