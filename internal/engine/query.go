package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pgsmj/exec/eval"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/compile/plan"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// Query is a statement with its arguments and its plan. It holds nothing until it is acquired, and runs at most once. It is not safe
// for concurrent use, but for Stop.
type Query struct {
	client  *Client
	shared  *Prepared // the session's, which is bound again as catalogs change
	options *Options
	params  []value.Datum
	binary  []bool // for each column, whether its binary form is wanted
	// needsTransaction rules out a lookup, which starts before it is acquired and cannot be planned again.
	needsTransaction bool

	ctx    context.Context // lasts until Stop, and so beyond any one message of the client's
	cancel context.CancelCauseFunc
	env    *eval.Env

	planned
}

// planned is what came of planning a query under one catalog.
type planned struct {
	prepared *Prepared // as it was then
	reach    reach
	plan     *plan.Plan
	planning time.Duration
}

// Bind decodes one argument per parameter and plans the query. binary has an entry per result column, or is nil if the rows are not
// for a client. It keeps no reference to its arguments.
func (c *Client) Bind(ctx context.Context, p *Prepared, arguments []Argument, binary []bool, options *Options) (*Query, error) {
	q := &Query{client: c, shared: p, options: options, binary: slices.Clone(binary)}
	return q, q.bind(ctx, arguments)
}

// BindCursor is Bind for a cursor, whose query must not start until its first FETCH.
func (c *Client) BindCursor(ctx context.Context, p *Prepared, arguments []Argument, options *Options) (*Query, error) {
	q := &Query{client: c, shared: p, options: options, needsTransaction: true}
	return q, q.bind(ctx, arguments)
}

func (q *Query) bind(ctx context.Context, arguments []Argument) error {
	c, p := q.client, q.shared
	q.ctx, q.cancel = context.WithCancelCause(context.Background())
	q.env = c.newEnv(q.ctx, q.options)
	if slices.ContainsFunc(p.Params, func(t *value.Type) bool { return !t.ReadsInput() }) { // A source may have to read one.
		defer q.StopWith(ctx)()
		if err := c.confine(q.env, p); err != nil {
			return err
		}
	}
	for i, argument := range arguments {
		d, err := argument.decode(p.Params[i], q.env)
		if err != nil {
			return err
		}
		q.params = append(q.params, d)
	}
	if p.bound.ReadsCatalog {
		if err := c.refresh(ctx, time.Now(), false); err != nil {
			return err
		}
	}
	if err := c.confirm(ctx, p.bound.Definitions); err != nil {
		return err
	}
	return q.makePlan(ctx)
}

// Stop ends whatever the query is doing, with an error.
func (q *Query) Stop(cause error) { q.cancel(cause) }

// StopWith makes the query stop if ctx ends before the returned function is called.
func (q *Query) StopWith(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { q.cancel(context.Cause(ctx)) })
}

// Binary tells for each column whether its binary form is wanted. The columns are certain once the query is acquired.
func (q *Query) Binary() []bool { return q.binary }

// Destination returns the temporary table that the rows go to, or nil.
func (q *Query) Destination() *bind.Write { return q.prepared.bound.Write }

// NewLog is the client's, under the query's options.
func (q *Query) NewLog() *spillstore.Log { return q.client.NewLog(q.options) }

// makePlan tries again if the catalog says that a shard cannot be read, which may no longer be so.
func (q *Query) makePlan(ctx context.Context) error {
	start := time.Now()
	err := q.planOnce(ctx)
	if !errors.Is(err, source.ErrStale) {
		return err
	}
	if err := q.client.refresh(ctx, start, pgerr.Is(err, pgerr.UnableToConnect)); err != nil {
		return err
	}
	return q.planOnce(ctx)
}

// planOnce may wait for sources, which compute the constants that pgsmj cannot.
func (q *Query) planOnce(ctx context.Context) (err error) {
	start, c := time.Now(), q.client
	if err := c.resolve(ctx, func() error { return q.revalidate(ctx) }); err != nil {
		return err
	}
	if err := c.checkStored(q.prepared.bound.Stored); err != nil {
		return err
	}
	q.reach, err = c.reachOf(q.prepared.catalog, q.prepared.bound)
	if err != nil {
		return err
	}
	q.env.Delegator.Evaluators = q.reach.evaluators
	q.env.Catalog = q.options.see(q.prepared.catalog)
	q.env.Catalog.Path.Context = q.ctx
	q.env.Catalog.Session = sessionTables{c.engine, q.options, q.env.Catalog}.write
	q.plan = q.genericPlan(ctx)
	if q.plan != nil {
		return context.Cause(ctx)
	}
	defer q.StopWith(ctx)()
	q.plan, err = q.fittingPlan(ctx)
	q.planning = time.Since(start)
	if err == nil && q.plan.Lookup != nil && q.shared.generic == nil {
		q.shared.generic = new(genericPlan)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// fittingPlan halves the partitions of a plan that would take much of the budget just to start, which leaves more for each.
func (q *Query) fittingPlan(ctx context.Context) (*plan.Plan, error) {
	var charged int64
	charge, options := q.options.Footprint.charger(ctx), q.planOptions()
	options.Charge = func(bytes int64) error {
		err := charge(bytes)
		if err == nil {
			charged += bytes
		}
		return err
	}
	for ; ; options.Workers /= 2 {
		p, err := plan.New(q.prepared.bound.Query, options)
		if err != nil {
			return nil, err
		}
		q.options.Footprint.settle()
		if options.Workers == 1 || p.Minimum <= q.room()/2 {
			return p, nil
		}
		if err := options.Charge(-charged); err != nil {
			return nil, err
		}
	}
}

// room returns the most memory that running the query could have. Waiting would not free its own plan, or prepared statements.
func (q *Query) room() int64 {
	e := q.client.engine
	room := e.budget.Limit() - e.keptBytes.Load()
	if f := q.options.Footprint; f != nil {
		room -= f.reserved
	}
	return room
}

func (q *Query) planOptions() plan.Options {
	o := q.options
	options := plan.Options{
		Env: q.env, Params: q.params, Dialects: dialects(q.prepared.catalog, q.reach.monetary), Pushdown: o.Pushdown, Sealed: q.reach.sealed,
		Workers: cmp.Or(o.Workers, min(cores, sorter.MaxPartitions)), Eager: o.Workers > 0 || o.ForceSpill,
		BroadcastThreshold: o.BroadcastThreshold,
	}
	if o.ForceMergeJoin {
		options.BroadcastThreshold = -1
	}
	if !q.prepared.Explain {
		options.Binary = q.binary
	}
	return options
}

// revalidate brings the statement up to date. If it has other columns now, they take the format that all had before.
func (q *Query) revalidate(ctx context.Context) error {
	if err := q.shared.revalidate(ctx, q.client.catalog(), q.options); err != nil {
		return err
	}
	q.prepared = new(*q.shared)
	if count := len(q.prepared.Columns); count != len(q.binary) {
		isBinary := slices.Contains(q.binary, true)
		if isBinary && slices.Contains(q.binary, false) {
			return errResultChanged
		}
		q.binary = slices.Repeat([]bool{isBinary}, count)
	}
	return nil
}
