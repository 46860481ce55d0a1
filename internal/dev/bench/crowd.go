package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"pgsmj/internal/dev/pgcluster"
)

const (
	idleClients = 1000
	busyClients = 32
)

// measureCrowd reports the memory that idle clients cost, and how clients fare that all run a large join at once.
func measureCrowd(ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, proxy *server) error {
	before, conns := proxy.memoryKB(), make([]*pgconn.PgConn, idleClients)
	for i := range conns {
		conn, err := pgconn.Connect(ctx, proxy.url)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns[i], err = conn, conn.Exec(ctx, "SELECT handle FROM shop.buyers WHERE id = 1").Close()
		if err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%d idle clients, after a query each: %d MB more anonymous memory\n", idleClients, (proxy.memoryKB()-before)>>10)

	reference, err := cluster.Connect(ctx, wholeDatabase)
	if err != nil {
		return err
	}
	defer reference.Close(ctx)
	var want digest
	q := queries[slices.IndexFunc(queries, func(q query) bool { return q.name == "full join" })]
	if err := read(ctx, reference, q.sql, want.add); err != nil {
		return err
	}
	run := func(conn *pgconn.PgConn) error { return readRight(ctx, conn, q.sql, want) }
	start := time.Now()
	for _, conn := range conns[:busyClients] {
		if err := run(conn); err != nil {
			return err
		}
	}
	inTurn := time.Since(start)
	var group errgroup.Group
	start, times := time.Now(), make([]time.Duration, busyClients)
	for i := range times {
		group.Go(func() error {
			defer func() { times[i] = time.Since(start) }()
			return run(conns[i])
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d clients running %q, all right: in turn %.1f s; at once, the first done after %.1f s and the last after %.1f s; "+
		"peak anonymous memory %d MB\n",
		busyClients, q.name, inTurn.Seconds(), slices.Min(times).Seconds(), slices.Max(times).Seconds(), proxy.peakKB.Load()>>10)
	return measureLookupsUnderLoad(ctx, out, cluster, proxy, conns, run)
}

// readRight runs a query, and fails unless its rows have a digest.
func readRight(ctx context.Context, conn *pgconn.PgConn, sql string, want digest) error {
	var got digest
	err := read(ctx, conn, sql, got.add)
	if err == nil && got != want {
		return errors.New("a client got a wrong answer")
	}
	return err
}
