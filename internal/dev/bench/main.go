// Command bench times joins across two databases in pgsmj, in postgres_fdw and in one PostgreSQL that holds both, beside the
// floor: the time merely to copy the joins' inputs out. It starts a throwaway server, and checks that the answers agree.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster"
)

type options struct {
	program, memory, chart string
	planning               string
	scale                  float64
	runs                   int
	catalog, large, shards bool
	crowd, stored          bool
}

// serverSettings give PostgreSQL's own joins about as much memory as pgsmj's default budget.
var serverSettings = []string{"shared_buffers=1GB", "work_mem=128MB", "max_wal_size=4GB"}

func main() {
	var o options
	flag.StringVar(&o.program, "pgsmj", "bin/pgsmj", "the program to measure")
	flag.StringVar(&o.memory, "memory", "512MB", "its memory budget")
	flag.StringVar(&o.chart, "chart", "", "an SVG file to write")
	flag.Float64Var(&o.scale, "scale", 1, "the size of the tables; 1 is about 12 million rows in all")
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each query")
	flag.BoolVar(&o.crowd, "crowd", false, "measure many clients at once, in place of the contest")
	flag.BoolVar(&o.stored, "stored", false, "measure joins of materialized views, in place of the contest")
	flag.StringVar(&o.planning, "planning", "", `measure the generated statements whose names have this text, or "all", in place of the contest`)
	flag.BoolVar(&o.catalog, "catalog", false, "measure a source with 50,000 tables at scale 1, in place of the contest")
	flag.BoolVar(&o.large, "large", false, "measure the memory that large values take under a budget of 64MB, in place of the contest")
	flag.BoolVar(&o.shards, "shards", false, "measure a total over shards and over tenants, in place of the contest")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, o options) (err error) {
	if o.runs < 1 || o.scale < 0.001 {
		return errors.New("-runs must be at least 1, and -scale at least 0.001")
	}
	cluster, err := pgcluster.Start(ctx, serverSettings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if o.shards {
		return measureShards(ctx, out, cluster, o)
	}
	if o.large {
		return measureLarge(ctx, out, cluster, o)
	}
	fmt.Fprintf(out, "PostgreSQL %d, %d cores, scale %g, a budget of %s.\n\n", cluster.Version(), runtime.NumCPU(), o.scale, o.memory)
	dataDir, err := os.MkdirTemp("", "pgsmj-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dataDir)) }()
	if o.catalog {
		return measureCatalog(ctx, out, cluster, o, dataDir)
	}
	if err := load(ctx, cluster, o.scale); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	proxy, err := startServer(ctx, cluster, o, dataDir)
	if err != nil {
		return err
	}
	defer func() {
		stop()
		_ = proxy.process.Wait() // It reports the stop.
	}()
	if o.crowd {
		return measureCrowd(ctx, out, cluster, proxy)
	}
	if o.planning != "" {
		return measurePlanning(ctx, out, cluster, proxy, o)
	}
	if o.stored {
		return measureStored(ctx, out, proxy, o.runs)
	}
	r := &race{cluster: cluster, proxy: proxy}
	for who, url := range map[int]string{pgsmj: proxy.url, whole: cluster.URL(wholeDatabase), bridge: cluster.URL(bridgeDatabase)} {
		r.conns[who], err = pgconn.Connect(ctx, url)
		if err != nil {
			return err
		}
		defer r.conns[who].Close(ctx)
	}

	fmt.Fprintf(out, "Seconds, the median of %d:\n\n%s\n", o.runs, tableHeading())
	results := make([]result, len(queries))
	for i, q := range queries {
		results[i], err = r.measure(ctx, q, o.runs)
		if err != nil {
			return err
		}
		fmt.Fprintln(out, results[i])
	}
	fmt.Fprintln(out, tableFoot(results))
	if peak := proxy.peakKB.Load(); peak > 0 {
		fmt.Fprintf(out, "\npgsmj's peak anonymous memory: %d MB\n", peak>>10)
	}
	if o.chart == "" {
		return nil
	}
	var chart bytes.Buffer
	drawChart(&chart, results)
	return os.WriteFile(o.chart, chart.Bytes(), 0o644)
}
