package main

import (
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"pgsmj/internal/dev/pgcluster"
)

// The contenders, in the order of a result's times.
const (
	floor = iota
	pgsmj
	whole
	bridge
	contenders
)

var contenderNames = [contenders]string{"floor", "pgsmj", "one PostgreSQL", "postgres_fdw"}

// result is each contender's median time for a query. The floor's is 0 if there is none.
type result struct {
	name      string
	times     [contenders]time.Duration
	cpuPerRow time.Duration // pgsmj's, for each row that the floor copies
}

// digest stands for a result's rows in any order.
type digest struct{ rows, sum uint64 }

var seed = maphash.MakeSeed()

// race has a connection to each contender that answers queries.
type race struct {
	cluster *pgcluster.Cluster
	proxy   *server
	conns   [contenders]*pgconn.PgConn
}

// measure checks that the contenders agree, which also warms them up, and then times them in turn so that noise falls on all.
func (r *race) measure(ctx context.Context, q query, runs int) (result, error) {
	// Left to itself, postgres_fdw may make a full scan's join with a round trip per row, which takes many minutes.
	if err := r.conns[bridge].Exec(ctx, fmt.Sprint("SET enable_nestloop = ", q.floor == nil)).Close(); err != nil {
		return result{}, err
	}
	var digests [contenders]digest
	var times [contenders][]time.Duration
	var inputRows int64
	cpuBefore := r.proxy.cpuTime()
	for run := range 1 + runs {
		for who, conn := range r.conns {
			var err error
			start := time.Now()
			switch {
			case who == floor && q.floor == nil:
				continue
			case who == floor:
				inputRows, err = r.copyOut(ctx, q.floor)
			case run == 0:
				err = read(ctx, conn, q.sql, digests[who].add)
			default:
				err = read(ctx, conn, q.sql, func([][]byte) {})
			}
			if err != nil {
				return result{}, fmt.Errorf("%s, on %q: %w", contenderNames[who], q.name, err)
			}
			if run > 0 {
				times[who] = append(times[who], time.Since(start))
			}
		}
		if digests[pgsmj] != digests[whole] || digests[bridge] != digests[whole] {
			return result{}, fmt.Errorf("the answers to %q differ: %+v", q.name, digests[pgsmj:])
		}
	}
	medians := result{name: q.name}
	if inputRows > 0 {
		medians.cpuPerRow = (r.proxy.cpuTime() - cpuBefore) / time.Duration(inputRows*int64(1+runs))
	}
	for who, all := range times {
		slices.Sort(all)
		if all != nil {
			medians.times[who] = all[len(all)/2]
		}
	}
	return medians, nil
}

func (d *digest) add(row [][]byte) {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, value := range row {
		_, _ = hash.Write(value)
		_ = hash.WriteByte(0)
	}
	d.rows, d.sum = d.rows+1, d.sum+hash.Sum64()
}

func read(ctx context.Context, conn *pgconn.PgConn, sql string, visit func(row [][]byte)) error {
	rows := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
	for rows.NextRow() {
		visit(rows.Values())
	}
	_, err := rows.Close()
	return err
}

// copyOut copies all the scans at once, each in a range of pages per core, and throws them away. It returns their rows.
func (r *race) copyOut(ctx context.Context, scans []scan) (int64, error) {
	var rows atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range scans {
		for part := range runtime.NumCPU() {
			group.Go(func() error {
				copied, err := r.copyPart(ctx, s, part, runtime.NumCPU())
				rows.Add(copied)
				return err
			})
		}
	}
	err := group.Wait()
	return rows.Load(), err
}

func (r *race) copyPart(ctx context.Context, s scan, part, parts int) (rows int64, err error) {
	conn, err := r.cluster.Connect(ctx, s.source)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	start := func(part int) string {
		return fmt.Sprintf("(SELECT format('(%%s,0)', pg_relation_size('%s') / 8192 * %d / %d)::tid)", s.table, part, parts)
	}
	sql := fmt.Sprintf("COPY (SELECT %s FROM %s WHERE ctid >= %s AND ctid < %s) TO STDOUT (FORMAT binary)", s.columns, s.table, start(part), start(part+1))
	tag, err := conn.CopyTo(ctx, io.Discard, sql)
	return tag.RowsAffected(), err
}
