package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pgsmj/exec"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine/admission"
	"pgsmj/internal/sink"
	"pgsmj/internal/source"
)

const (
	// workingPercent of the budget is what operators may ask for as working memory. A query's part of it is even with that of the
	// large ones that run or are about to when it is admitted. The rest is left to caches and to later queries.
	workingPercent = 60
	// maxPlans bounds how often a query is planned while its tables keep changing.
	maxPlans = 4
)

// Acquire gets the query what it needs to run into a sink. If a table has changed, it plans again.
func (q *Query) Acquire(ctx context.Context, to sink.Sink) (*Execution, error) {
	for plans := 1; ; plans++ {
		x := &Execution{query: q, to: to}
		failure := x.acquire(ctx)
		if failure == nil {
			return x, nil
		}
		x.Release()
		if !errors.Is(failure, source.ErrStale) {
			return nil, failure
		}
		if err := q.refreshSources(ctx); err != nil {
			return nil, err
		}
		if q.client.catalog() == q.prepared.catalog && !q.isLookup() { // The catalog was not at fault.
			return nil, failure
		}
		if plans == maxPlans {
			return nil, pgerr.New(pgerr.SerializationFailure, "the statement's tables keep changing").
				WithDetail("At the last try: %v.", pgerr.From(failure)).WithHint("Run the statement again.")
		}
		q.needsTransaction = true
		if err := q.makePlan(ctx); err != nil {
			return nil, err
		}
	}
}

// sourceNames returns the sources that the query reads, in order.
func (q *Query) sourceNames() []string {
	var names []string
	for _, query := range q.plan.Queries {
		names = append(names, query.Source)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (q *Query) reads(source string) bool { return slices.Contains(q.sourceNames(), source) }

// refreshSources does not settle for a reading that began while the query was being acquired, since the change may have come after that.
func (q *Query) refreshSources(ctx context.Context) error {
	return q.client.engine.catalogs.Refresh(ctx, q.prepared.catalog, time.Now(), q.reads)
}

// acquire waits for the plan's connections and memory together, and then takes the snapshots. So no source has a transaction open for a
// query that is still in the queue.
func (x *Execution) acquire(ctx context.Context) (err error) {
	defer pgerr.Recover(&err)
	q, c, e := x.query, x.query.client, x.query.client.engine
	if q.prepared.Explain && !q.prepared.bound.Explain.Analyze {
		return nil
	}
	if err := checkImports(q.prepared.catalog, q.options.Snapshots); err != nil {
		return err
	}
	var untrack func()
	x.tracker, untrack = q.options.Backend.track(q.plan.RowsToRead)
	x.onRelease(untrack)
	ticket, err := x.admit(ctx)
	if err != nil {
		return err
	}
	snapshots, err := x.connect(ctx, ticket)
	if err != nil {
		return err
	}
	grant := ticket.Grant
	limits := e.limits(q.options)
	if limits.refuseSpillable {
		grant.RefuseSpillable()
	}
	sharers := e.queue.Sharers()
	if ticket.Short && sharers > 0 {
		keepSpareThreads()
	}
	if ticket.Short {
		sharers++
	}
	share := e.budget.Limit() / 100 * workingPercent / int64(sharers)
	grant.SetShare(share)
	shared := &exec.Query{
		Tuning: limits.tuning, Env: q.env, Grant: grant, Store: e.spill.NewStore(q.options.SpillCompression),
		Share: share / int64(max(1, q.plan.Holders)),
	}
	x.onRelease(func() { e.logSpillFailure(shared.Store.Close()) })

	x.tracker.enter(TakingSnapshots, shared.Store)
	// A pooler gives a connection its server only now, and one of this session's cursors may have the last.
	err = await(ctx, c.inTheWayOf(q.reads), nil, func(context.Context) error { return x.openReaders(ctx, shared, snapshots) })
	if err != nil {
		return err
	}
	x.scope = shared.NewScope(q.ctx)
	x.onRelease(x.scope.Close)
	x.tracker.enter(Computing, shared.Store)
	return nil
}

func (x *Execution) connect(ctx context.Context, ticket *admission.Ticket) (map[string]source.Snapshot, error) {
	q, c := x.query, x.query.client
	x.tracker.enter(AwaitingConnection, nil)
	snapshots := map[string]source.Snapshot{}
	for _, name := range q.sourceNames() {
		snapshot, err := c.snapshot(ctx, name, q.scanner(name), ticket.TakeSlot(q.allotment(name)))
		if err != nil {
			return nil, err
		}
		snapshots[name] = snapshot
		if c.held == nil {
			x.onRelease(snapshot.Close)
		}
	}
	return snapshots, nil
}

// openReaders takes all the snapshots at once, so that they are as close in time as can be.
func (x *Execution) openReaders(ctx context.Context, shared *exec.Query, snapshots map[string]source.Snapshot) error {
	q := x.query
	shared.Readers = map[string]source.Reader{}
	unmetered := map[string]source.Reader{}
	x.onRelease(func() { closeReaders(unmetered) })
	var mu sync.Mutex
	open := func(name string) (err error) {
		defer pgerr.Recover(&err)
		m := x.newMeter(name)
		reader, err := m.open(ctx, snapshots[name], q.statement(name, shared))
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		shared.Readers[name], unmetered[name] = m.wrap(reader), reader
		if answer, is := reader.(source.Answer); is {
			x.instant = answer.Instant()
		}
		return nil
	}
	var group errgroup.Group
	var err error
	for i, name := range slices.Backward(q.sourceNames()) {
		if i > 0 {
			group.Go(func() error { return open(name) })
		} else { // A lookup has only this one, and is too quick to be worth a goroutine.
			err = open(name)
		}
	}
	if err := cmp.Or(err, group.Wait()); err != nil {
		return err
	}
	q.env.Delegator.Readers = unmetered
	return nil
}

// closeReaders closes them all at once, since each may need a round trip to end its transaction.
func closeReaders(readers map[string]source.Reader) {
	var closing sync.WaitGroup
	for _, reader := range readers {
		if len(readers) == 1 { // A lookup is too quick to be worth a goroutine.
			reader.Close()
		} else {
			closing.Go(reader.Close)
		}
	}
	closing.Wait()
}

// statement returns what the query reads from one source.
func (q *Query) statement(name string, shared *exec.Query) source.Statement {
	statement := source.Statement{
		Settings: q.env.Settings, LockTimeout: q.options.LockTimeout, Store: shared.Store, Imported: q.options.Snapshots[name],
		Alone: q.client.held == nil, Profiled: q.prepared.Explain,
	}
	for _, query := range q.plan.Queries {
		if query.Source == name {
			statement.Queries = append(statement.Queries, query)
		}
	}
	if q.isLookup() {
		statement.Lookup, statement.Arguments = q.plan.Lookup, q.params
	}
	return statement
}
