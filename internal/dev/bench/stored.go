package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const storedViews = `
	CREATE MATERIALIZED VIEW public.buyers AS SELECT * FROM shop.buyers ORDER BY id;
	CREATE MATERIALIZED VIEW public.parcels AS SELECT * FROM depot.parcels ORDER BY buyer`

var overViews = strings.NewReplacer("shop.buyers", "public.buyers", "depot.parcels", "public.parcels")

// measureStored times the queries that read only buyers and parcels, over the sources and over materialized views of them.
func measureStored(ctx context.Context, out io.Writer, proxy *server, runs int) error {
	conn, err := pgconn.Connect(ctx, proxy.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	start := time.Now()
	if err := conn.Exec(ctx, storedViews).Close(); err != nil {
		return err
	}
	fmt.Fprintf(out, "Storing both tables took %.1f s. Seconds, the median of %d:\n\n", time.Since(start).Seconds(), runs)
	fmt.Fprintln(out, "| Query | Live | Stored | Live / stored |\n|---|--:|--:|--:|")
	for _, q := range queries {
		forms := [2]string{q.sql, overViews.Replace(q.sql)}
		if strings.Count(forms[1], "public.") < 2 {
			continue
		}
		var digests [2]digest
		var times [2][]float64
		for run := range 1 + runs {
			for i, sql := range forms {
				visit := func([][]byte) {}
				start = time.Now()
				if run == 0 {
					visit = digests[i].add
				}
				if err := read(ctx, conn, sql, visit); err != nil {
					return fmt.Errorf("%q: %w", q.name, err)
				}
				times[i] = append(times[i], time.Since(start).Seconds())
			}
		}
		if digests[0] != digests[1] {
			return fmt.Errorf("the answers to %q differ: %+v", q.name, digests)
		}
		median := func(all []float64) float64 { return slices.Sorted(slices.Values(all[1:]))[runs/2] }
		live, stored := median(times[0]), median(times[1])
		fmt.Fprintf(out, "| %s | %.3f | %.3f | %.1f |\n", q.name, live, stored, live/stored)
	}
	return nil
}
