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

// workingPercent of the budget is what a query's operators may ask for between them, as working memory. The rest is left
// to caches and to other queries.
const workingPercent = 60

// run is what a running query holds.
type run struct {
	scope    *exec.Scope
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
	acquired := false
	defer func() {
		if !acquired {
			n.release()
		}
	}()
	snapshots, holdsSnapshots := map[string]source.Snapshot{}, len(c.held) > 0
	for _, name := range r.sourceNames() {
		if snapshots[name], err = c.snapshot(ctx, sourceNamed(r.catalog, name), holdsSnapshots); err != nil {
			return nil, err
		}
		if c.held == nil {
			n.onRelease(snapshots[name].Close)
		}
	}
	query := &exec.Query{
		Tuning: exec.Tuning{ForceSpill: r.options.ForceSpill, FanIn: r.options.FanIn, BackgroundMerge: r.options.BackgroundMerge},
		Env:    r.env, Share: e.budget.Limit() / 100 * workingPercent / int64(max(1, r.plan.Holders)),
		Store: e.spill.NewStore(r.options.SpillCompression), Readers: map[string]source.Reader{"": localReader{r}},
	}
	if query.Grant, err = c.admit(ctx, r.plan.Minimum+int64(r.plan.Streams)*outputMemory); err != nil {
		return nil, err
	}
	n.onRelease(query.Grant.Close)
	n.onRelease(func() {
		if err := query.Store.Close(); err != nil {
			e.log.Error("could not remove spilled data", "error", err)
		}
	})
	if err := r.openReaders(ctx, n, query, snapshots); err != nil {
		return nil, err
	}
	n.scope = query.NewScope(r.ctx)
	n.onRelease(n.scope.Close)
	acquired = true
	return n, nil
}

// openReaders takes all the snapshots at once, so that they are as close in time as can be.
func (r *Rows) openReaders(ctx context.Context, n *run, query *exec.Query, snapshots map[string]source.Snapshot) error {
	if r.plan.Lookup != nil && r.mayLookUp() {
		name := r.plan.Queries[0].Source
		answer, err := snapshots[name].Open(ctx, source.Statement{
			Queries: r.plan.Queries, Settings: r.env.Settings, Alone: true, Lookup: r.plan.Lookup, Arguments: r.params,
		})
		if err == nil {
			query.Readers[name] = answer
			n.onRelease(answer.Close)
		}
		return err
	}
	var group errgroup.Group
	var mu sync.Mutex
	for name, snapshot := range snapshots {
		statement := source.Statement{Settings: r.env.Settings, Store: query.Store, Alone: r.client.held == nil}
		for _, q := range r.plan.Queries {
			if q.Source == name {
				statement.Queries = append(statement.Queries, q)
			}
		}
		group.Go(func() (err error) {
			defer pgerr.Recover(&err)
			reader, err := snapshot.Open(ctx, statement)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				query.Readers[name] = reader
				n.onRelease(reader.Close)
			}
			return err
		})
	}
	return group.Wait()
}

// execute runs a plan, and gives each of its streams to consume.
func (n *run) execute(root exec.Operator, consume func(context.Context, exec.Stream) error) error {
	streams, err := n.scope.Open(root)
	if err != nil {
		return err
	}
	return n.scope.Each(streams, func(stream exec.Stream) error { return consume(n.scope.Ctx, stream) })
}
