package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/plan"
	"pgsmj/internal/sink"
	"pgsmj/internal/source"
)

// Every statement takes the same three steps, whatever its sink:
//
//	Acquire   connections and memory, then snapshots; see acquire.go
//	Run       the plan's streams write to the sink
//	Release   all of that goes back, last first

// Execution is a query that has what it needs to run. It must be run or released.
type Execution struct {
	query    *Query
	to       sink.Sink
	scope    *exec.Scope // nil for a plain EXPLAIN, which holds nothing
	tracker  *tracker
	instant  bool
	releases []func()
	released atomic.Bool
}

// Run acquires the query, and runs it into a sink.
func (q *Query) Run(ctx context.Context, to sink.Sink) error {
	defer q.Stop(context.Canceled)
	defer q.StopWith(ctx)()
	x, err := q.Acquire(ctx, to)
	if err != nil {
		return err
	}
	return x.Run()
}

// Run gives the sink all the rows, and releases the execution. It may be called on any goroutine.
func (x *Execution) Run() (err error) {
	defer pgerr.Recover(&err)
	defer func() { x.refreshIfStale(err) }()
	defer x.Release()
	q := x.query
	shape := sink.Shape{Types: algebra.Types(q.prepared.bound.Output), Key: q.prepared.bound.Key, Settings: q.env.Settings}
	if q.prepared.Explain {
		shape.Types = []*value.Type{q.prepared.Columns[0].Type}
		return sink.Fill(x.to, shape, func() error { return x.explain(shape.Types[0]) })
	}
	return sink.Fill(x.to, shape, func() error { return x.writeTo(x.to) })
}

func (x *Execution) writeTo(to sink.Sink) error {
	streams, err := x.scope.Open(x.query.plan.Root)
	if err != nil {
		return err
	}
	return x.scope.Each(streams, func(stream exec.Stream) error {
		write := to.Writer(x.scope.Ctx)
		return stream(func(b *value.Batch) error {
			x.tracker.sent.Add(int64(b.Rows))
			return write(b)
		})
	})
}

// explain writes the plan as rows of a type. With ANALYZE it first runs the plan and discards what that returns.
func (x *Execution) explain(t *value.Type) error {
	began := time.Now()
	q := x.query
	options := q.prepared.bound.Explain
	explanation := plan.Explanation{Costs: options.Costs, Timing: options.Timing, JSON: options.JSON}
	if options.Analyze {
		explanation.Profile = exec.NewProfile()
		x.scope.Profile = explanation.Profile
		err := x.writeTo(sink.Func(func(*value.Batch) error { return nil }))
		x.Release()
		if err != nil {
			return err
		}
	}
	if options.Summary {
		explanation.Summary = []exec.Fact{exec.Time("Planning Time", q.planning)}
	}
	if options.Summary && options.Analyze {
		explanation.Summary = append(explanation.Summary, exec.Time("Execution Time", time.Since(began)))
	}
	lines := q.plan.Explain(explanation)
	text := value.NewVector(t, len(lines))
	for i, line := range lines {
		text.Bytes[i] = []byte(line)
	}
	return x.to.Writer(q.ctx)(&value.Batch{Rows: len(lines), Columns: []*value.Vector{text}})
}

func (x *Execution) onRelease(release func()) { x.releases = append(x.releases, release) }

// Release gives back all that the execution holds. It may be called twice, but not during Run.
func (x *Execution) Release() {
	releases := x.releases
	x.releases = nil
	for _, release := range slices.Backward(releases) {
		release()
	}
	x.released.Store(true)
}

// refreshIfStale reads the catalogs again after a query has met a change too late to start over, so that a retry succeeds.
func (x *Execution) refreshIfStale(failure error) {
	if !errors.Is(failure, source.ErrStale) {
		return
	}
	if err := x.query.refreshSources(x.query.ctx); err != nil {
		x.query.client.engine.log.Warn("could not read a catalog again", "error", err)
	}
}

// Streams returns how many writers the sink will be asked for.
func (x *Execution) Streams() int { return x.query.plan.Streams }

// Instant reports whether the whole result has arrived, and is at most one row.
func (x *Execution) Instant() bool { return x.instant }

// Progress returns how far the execution has got, or false for one that runs no plan.
func (x *Execution) Progress() (Progress, bool) {
	if x.tracker == nil {
		return Progress{}, false
	}
	return x.tracker.progress(), true
}
