package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"pgsmj/internal/dev/pgcluster"
)

const (
	shardCount, shardRows   = 8, 1_000_000 // at scale 1
	tenantCount, tenantRows = 1000, 2000

	createOrders = `CREATE TABLE %[1]s.orders AS SELECT n AS id, n %% 20 AS region, (n %% 9973 / 100.0)::numeric(9, 2) AS total
		FROM generate_series(1, %[2]d) n; ALTER TABLE %[1]s.orders ADD PRIMARY KEY (id); ANALYZE %[1]s.orders`
	groupedTotal = "SELECT region, count(*), sum(total) FROM %s.orders GROUP BY 1"
)

// shard is a schema of a database.
type shard struct{ database, schema string }

// measureShards times a grouped total over shards that are databases, and over tenants that are schemas of one, under a budget of 64MB.
func measureShards(ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, o options) error {
	o.memory = "64MB"
	var shards, tenants []shard
	for i := range shardCount {
		shards = append(shards, shard{fmt.Sprint("shard", i), "public"})
	}
	for i := range tenantCount {
		tenants = append(tenants, shard{"tenants", fmt.Sprint("t", i)})
	}
	fmt.Fprintf(out, "A budget of %s. Seconds, the median of %d:\n\n| Shards | Directly | pgsmj | Ratio | Peak MB |\n|---|--:|--:|--:|--:|\n", o.memory, o.runs)
	if err := measureUnion(ctx, out, cluster, o, shards, int(shardRows*o.scale), "shard*"); err != nil {
		return err
	}
	return measureUnion(ctx, out, cluster, o, tenants, int(tenantRows*o.scale), "tenants_*")
}

func measureUnion(ctx context.Context, out io.Writer, cluster *pgcluster.Cluster, o options, shards []shard, rows int, pattern string) error {
	direct, flags := map[string][]*pgconn.PgConn{}, []string{"--shards", "shops=" + pattern}
	for _, s := range shards {
		if direct[s.database] == nil {
			if err := cluster.CreateDatabase(ctx, s.database, ""); err != nil {
				return err
			}
			flags = append(flags, "--source", s.database+"="+cluster.URL(s.database))
		}
		if len(direct[s.database]) < runtime.NumCPU() {
			conn, err := cluster.Connect(ctx, s.database)
			if err != nil {
				return err
			}
			defer conn.Close(ctx)
			direct[s.database] = append(direct[s.database], conn)
		}
		script := "CREATE SCHEMA IF NOT EXISTS " + s.schema + "; " + fmt.Sprintf(createOrders, s.schema, rows)
		if err := direct[s.database][0].Exec(ctx, script).Close(); err != nil {
			return err
		}
	}
	return withServer(ctx, cluster, o, flags, func(proxy *server, conn *pgconn.PgConn) error {
		var directly, united []time.Duration
		for range 1 + o.runs { // The first warms both up.
			start := time.Now()
			if err := askEach(ctx, direct, shards); err != nil {
				return err
			}
			middle := time.Now()
			if err := checkTotal(ctx, conn, rows*len(shards)); err != nil {
				return err
			}
			directly, united = append(directly, middle.Sub(start)), append(united, time.Since(middle))
		}
		median := func(times []time.Duration) float64 {
			return slices.Sorted(slices.Values(times[1:]))[o.runs/2].Seconds()
		}
		fmt.Fprintf(out, "| %d of %d rows, in %d databases | %.2f | %.2f | %.2f | %d |\n",
			len(shards), rows, len(direct), median(directly), median(united), median(united)/median(directly), proxy.peakKB.Load()>>10)
		return nil
	})
}

// askEach asks every shard for its groups, on all the connections at once.
func askEach(ctx context.Context, conns map[string][]*pgconn.PgConn, shards []shard) error {
	var group errgroup.Group
	for database, own := range conns {
		for i, conn := range own {
			group.Go(func() error {
				for at, s := range shards {
					if s.database != database || at%len(own) != i {
						continue
					}
					if err := read(ctx, conn, fmt.Sprintf(groupedTotal, s.schema), func([][]byte) {}); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
	return group.Wait()
}

func checkTotal(ctx context.Context, conn *pgconn.PgConn, rows int) error {
	counted := 0
	err := read(ctx, conn, fmt.Sprintf(groupedTotal, "shops"), func(row [][]byte) {
		count, _ := strconv.Atoi(string(row[1])) // The sum would show a failure.
		counted += count
	})
	if err == nil && counted != rows {
		return fmt.Errorf("the groups have %d rows, not %d", counted, rows)
	}
	return err
}
