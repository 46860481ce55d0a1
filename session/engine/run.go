package engine

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"pgsmj/exec"
	"pgsmj/pgerr"
	"pgsmj/source"
)

// workingPercent of the budget is what operators may ask for as working memory. A query's part of it is even with that of the others
// that there are when it is admitted. The rest is left to caches and to later queries.
const workingPercent = 60

// run is what a running query holds.
type run struct {
	scope    *exec.Scope
	instant  bool // it has all that it needs to finish at once, with one chunk
	releases []func()
}

func (n *run) onRelease(release func()) { n.releases = append(n.releases, release) }

// release gives everything back, last first. It may be called twice.
func (n *run) release() {
	for len(n.releases) > 0 {
		last := n.releases[len(n.releases)-1]
		n.releases = n.releases[:len(n.releases)-1]
		last()
	}
}

// sourceNames returns the sources that the query reads, in order. Taking connections in that order prevents deadlock.
func (r *Rows) sourceNames() []string {
	var names []string
	for _, query := range r.plan.Queries {
		if query.Source != "" {
			names = append(names, query.Source)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// acquire takes a connection to each source, then the plan's memory, and then the snapshots. So nobody waits for a
// connection while holding memory, and no source has a transaction open for a query that is still in the queue.
func (r *Rows) acquire(ctx context.Context) (_ *run, err error) {
	n, c, e := new(run), r.client, r.client.engine
	if r.prepared.Explain && !r.prepared.bound.Explain.Analyze {
		return n, nil
	}
	if err := checkImports(r.catalog, r.options.Snapshots); err != nil {
		return nil, err
	}
	acquired := false
	defer func() {
		if !acquired {
			n.release()
		}
	}()
	var untrack func()
	r.tracker, untrack = r.options.Backend.track(r.plan.RowsToRead)
	n.onRelease(untrack)
	snapshots, holdsSnapshots := map[string]source.Snapshot{}, len(c.held) > 0
	for _, name := range r.sourceNames() {
		if snapshots[name], err = c.snapshot(ctx, sourceNamed(r.catalog, name), holdsSnapshots); err != nil {
			return nil, err
		}
		if c.held == nil {
			n.onRelease(snapshots[name].Close)
		}
	}
	local := localReader{rows: r}
	query := &exec.Query{
		Tuning: exec.Tuning{ForceSpill: r.options.ForceSpill, FanIn: r.options.FanIn, BackgroundMerge: r.options.BackgroundMerge},
		Env:    r.env, Store: e.spill.NewStore(r.options.SpillCompression), Readers: map[string]source.Reader{"": &local},
	}
	r.tracker.enter(AwaitingMemory, nil)
	if query.Grant, err = c.admit(ctx, r.plan.Minimum+r.extraMemory+int64(r.plan.Streams)*outputMemory, len(snapshots) > 0); err != nil {
		return nil, err
	}
	n.onRelease(query.Grant.Close)
	running, waiting := e.budget.Queries()
	query.Share = e.budget.Limit() / 100 * workingPercent / int64((running+waiting)*max(1, r.plan.Holders))
	r.tracker.enter(TakingSnapshots, query.Store)
	n.onRelease(func() {
		if err := query.Store.Close(); err != nil {
			e.log.Error("could not remove spilled data", "error", err)
		}
	})
	if local.stored, err = r.holdRuns(n); err != nil {
		return nil, err
	}
	if err := r.openReaders(ctx, n, query, snapshots); err != nil {
		return nil, err
	}
	n.scope = query.NewScope(r.ctx)
	n.onRelease(n.scope.Close)
	r.tracker.enter(Computing, query.Store)
	acquired = true
	return n, nil
}

// openReaders takes all the snapshots at once, so that they are as close in time as can be.
func (r *Rows) openReaders(ctx context.Context, n *run, query *exec.Query, snapshots map[string]source.Snapshot) error {
	if r.plan.Lookup != nil && r.mayLookUp() {
		name := r.plan.Queries[0].Source
		answer, err := r.open(ctx, name, snapshots[name], source.Statement{
			Queries: r.plan.Queries, Settings: r.env.Settings, Alone: true, Lookup: r.plan.Lookup, Arguments: r.params,
		})
		if err == nil {
			query.Readers[name], n.instant = answer, answer.Reader.(source.Answer).Instant()
			n.onRelease(answer.Close)
		}
		return err
	}
	var group errgroup.Group
	var mu sync.Mutex
	opened := map[string]source.Reader{}
	for name, snapshot := range snapshots {
		statement := source.Statement{Settings: r.env.Settings, Store: query.Store, Alone: r.client.held == nil, Profiled: r.prepared.Explain}
		statement.Imported, statement.LockTimeout = r.options.Snapshots[name], r.options.LockTimeout
		for _, q := range r.plan.Queries {
			if q.Source == name {
				statement.Queries = append(statement.Queries, q)
			}
		}
		group.Go(func() (err error) {
			defer pgerr.Recover(&err)
			reader, err := r.open(ctx, name, snapshot, statement)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				query.Readers[name], opened[name] = reader, reader.Reader
				n.onRelease(reader.Close)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.env.Delegator.Readers = opened
	return nil
}

// execute runs a plan, and gives each of its streams to consume.
func (n *run) execute(root exec.Operator, consume func(context.Context, exec.Stream) error) error {
	streams, err := n.scope.Open(root)
	if err != nil {
		return err
	}
	return n.scope.Each(streams, func(stream exec.Stream) error { return consume(n.scope.Ctx, stream) })
}
