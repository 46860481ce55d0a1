// Package demo shows pgsmj at work, on two throwaway databases and with a budget too small for their join.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"pgsmj/internal/engine"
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

// Options says how to run the demo.
type Options struct {
	SQLite      bool // use SQLite files, as it does anyway if PostgreSQL is not installed
	KeepServing bool // until ctx ends

	customers int // if not the usual number
}

// Run narrates the demo to out, and writes pgsmj's warnings to log. It leaves no process and no file behind.
func Run(ctx context.Context, out, log io.Writer, options Options) (err error) {
	dir, err := os.MkdirTemp("", "pgsmj-demo-")
	if err != nil {
		return err
	}
	sources, stop, err := createSources(ctx, out, dir, options)
	defer func() { err = errors.Join(err, stop(), os.RemoveAll(dir)) }()
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "Starting pgsmj in front of them with %dMB of memory, so that the join has to spill.\n", Budget>>20)
	config := engine.Config{
		Sources: sources, Memory: Budget, SpillDir: filepath.Join(dir, "spill"),
		Log: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	return whileServing(ctx, config, func(ctx context.Context, url string) error {
		if err := showQuery(ctx, out, url); err != nil {
			return err
		}
		if !options.KeepServing {
			fmt.Fprintf(out, "At a terminal, the demo keeps serving so that you can connect:\n\n  psql %s\n\n", url)
			return nil
		}
		fmt.Fprintf(out, "Try queries of your own from another terminal:\n\n  psql %s\n\n", url)
		fmt.Fprintln(out, "Press Ctrl-C to stop and remove everything.")
		<-ctx.Done()
		return nil
	})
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
