package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"pgsmj/internal/dev/pgcluster"
)

const (
	pausedCursors = 4
	loadJoins     = 20
	lookupPause   = 2 * time.Millisecond
)

// measureLookupsUnderLoad times short statements beside paused cursors and large joins, in turn with a lookup that goes straight to
// the source. join runs one of those on a connection.
func measureLookupsUnderLoad(
	ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, proxy *server, conns []*pgconn.PgConn, join func(*pgconn.PgConn) error,
) error {
	direct, err := cluster.Connect(ctx, "shop")
	if err != nil {
		return err
	}
	defer direct.Close(ctx)
	client, cursors, joiners := conns[0], conns[1:][:pausedCursors], conns[1+pausedCursors:][:loadJoins]
	for _, conn := range cursors {
		if err := conn.Exec(ctx, "SET pgsmj.workers = 8; BEGIN; DECLARE c CURSOR FOR TABLE shop.buyers; FETCH 1 FROM c").Close(); err != nil {
			return err
		}
	}
	var joins errgroup.Group
	for _, conn := range joiners {
		joins.Go(func() error { return join(conn) })
	}
	finished := make(chan error, 1)
	go func() { finished <- joins.Wait() }()

	probes := []struct {
		name, sql string
		conn      *pgconn.PgConn
		times     []time.Duration
	}{
		{name: "lookup at the source", sql: "SELECT handle FROM buyers WHERE id = %d", conn: direct},
		{name: "lookup", sql: "SELECT handle FROM shop.buyers WHERE id = %d", conn: client},
		{name: "point join", sql: "SELECT handle, sent FROM shop.buyers b JOIN depot.parcels p ON p.buyer = b.id WHERE b.id = %d", conn: client},
	}
	for id := 1; len(finished) == 0; id++ {
		for i, probe := range probes {
			time.Sleep(lookupPause)
			start := time.Now()
			if err := probe.conn.Exec(ctx, fmt.Sprintf(probe.sql, id)).Close(); err != nil {
				return fmt.Errorf("%s: %w", probe.name, err)
			}
			probes[i].times = append(probes[i].times, time.Since(start))
		}
	}
	if err := <-finished; err != nil {
		return err
	}
	fmt.Fprintf(out, "Beside %d such joins, all right, and %d paused cursors; peak anonymous memory %d MB:\n", loadJoins, pausedCursors, proxy.peakKB.Load()>>10)
	for _, probe := range probes {
		slices.Sort(probe.times)
		percentile := func(percent int) float64 { return probe.times[(len(probe.times)-1)*percent/100].Seconds() * 1000 }
		fmt.Fprintf(out, "  %s, %d times: median %.1f ms, 99th percentile %.1f ms\n", probe.name, len(probe.times), percentile(50), percentile(99))
	}
	return nil
}
