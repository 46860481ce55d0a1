package engine

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"pgsmj/catalog"
	"pgsmj/exec/eval"
	"pgsmj/exec/kernel"
	"pgsmj/exec/sorter"
	"pgsmj/pgerr"
	"pgsmj/plan"
	"pgsmj/source"
	"pgsmj/value"
)

// Rows is a query's result. It is not safe for concurrent use.
type Rows struct {
	client      *Client
	shared      *Prepared // the session's, which is bound again as catalogs change
	prepared    *Prepared // as it was when the query was planned
	options     *Options
	params      []value.Datum
	binary      []bool
	packed      bool  // for a cursor
	careful     bool  // it is not to be a lookup
	extraMemory int64 // that whatever takes the rows needs

	ctx      context.Context // the query's, which outlives any one call of Next
	cancel   context.CancelCauseFunc
	env      *eval.Env
	plan     *plan.Plan
	catalog  *catalog.Catalog // that plan was made from
	reach    reach
	planning time.Duration
	tracker  *tracker // from Acquire on
	narrated time.Time

	run     *run        // between Acquire and the start
	holding atomic.Bool // from Acquire until all is released
	// chunks is made when the query starts. It is closed once the query has released all that it held, and set err.
	chunks chan chunk
	lent   chunk
	aside  *aside
	err    error
}

// Bind decodes one argument per parameter and plans the query; binary has an entry per result column. It keeps no
// reference to its arguments. Nothing runs until the first Next.
func (c *Client) Bind(ctx context.Context, p *Prepared, arguments []Argument, binary []bool, options *Options) (*Rows, error) {
	return c.bind(ctx, &Rows{client: c, shared: p, options: options, binary: slices.Clone(binary)}, arguments)
}

func (c *Client) bind(ctx context.Context, r *Rows, arguments []Argument) (*Rows, error) {
	p, options := r.shared, r.options
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.env = c.newEnv(r.ctx, options)
	if slices.ContainsFunc(p.Params, func(t *value.Type) bool { return !t.ReadsInput() }) { // A source may have to read one.
		defer r.stopWith(ctx)()
		if err := c.confine(r.env, p); err != nil {
			return nil, err
		}
	}
	for i, argument := range arguments {
		d, err := argument.decode(p.Params[i], r.env)
		if err != nil {
			return nil, err
		}
		r.params = append(r.params, d)
	}
	if p.bound.ReadsCatalog {
		if err := c.refresh(ctx, time.Now(), false); err != nil {
			return nil, err
		}
	}
	if err := r.makePlan(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// newEnv returns what expressions are evaluated in, until ctx ends.
func (c *Client) newEnv(ctx context.Context, options *Options) *eval.Env {
	current := c.catalog()
	env := &eval.Env{Settings: &options.Values, Done: ctx.Done(), Session: kernel.Session{
		User: options.User, Database: options.Database, Schema: "public",
		StatementStart: options.StatementStart, Setting: options.Setting, SetConfig: options.SetConfig, Backend: options.Backend,
	}}
	if options.SearchPath != nil {
		env.Session.Schema = current.FirstSchema(options.SearchPath)
	}
	env.Delegator = &source.Delegator{Ctx: ctx, Settings: env.Settings, LockTimeout: options.LockTimeout, Evaluators: evaluators(current)}
	env.DefaultCollation, env.Catalog = current.DefaultCollation, options.see(current)
	return env
}

// confine keeps what env computes to the sources that a statement's values may go to.
func (c *Client) confine(env *eval.Env, p *Prepared) error {
	reach, err := c.reachOf(c.catalog(), p.bound)
	env.Delegator.Evaluators = reach.evaluators
	return err
}

// stopWith makes the query stop if ctx ends before the returned function is called.
func (r *Rows) stopWith(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { r.cancel(context.Cause(ctx)) })
}

// makePlan may wait for sources, which compute the constants that pgsmj cannot.
func (r *Rows) makePlan(ctx context.Context) (err error) {
	start, e := time.Now(), r.client.engine
	if err := r.client.resolve(ctx, r.revalidate); err != nil {
		return err
	}
	if err := r.client.checkStored(r.prepared.bound.Stored); err != nil {
		return err
	}
	r.catalog = r.prepared.catalog
	r.env.Catalog = r.options.see(r.catalog)
	r.env.Catalog.Session = r.writeSessions
	r.reach, err = r.client.reachOf(r.catalog, r.prepared.bound)
	if err != nil {
		return err
	}
	r.env.Delegator.Evaluators = r.reach.evaluators
	if r.plan = r.genericPlan(ctx); r.plan != nil {
		return context.Cause(ctx)
	}
	defer r.stopWith(ctx)()
	options := r.planOptions()
	// A plan that would take much of the budget just to start does better with fewer partitions and more for each.
	for ; ; options.Workers /= 2 {
		r.plan, err = plan.New(r.prepared.bound.Query, options)
		if err != nil || options.Workers == 1 || r.plan.Minimum <= e.budget.Limit()/2 {
			if r.planning = time.Since(start); err == nil && r.plan.Lookup != nil && r.shared.generic == nil {
				r.shared.generic = new(genericPlan)
			}
			return cmp.Or(context.Cause(ctx), err)
		}
	}
}

func (r *Rows) planOptions() plan.Options {
	options := plan.Options{
		Env: r.env, Params: r.params, Dialects: dialects(r.catalog, r.reach.monetary), Pushdown: r.options.Pushdown, Sealed: r.reach.sealed,
		Workers: cmp.Or(r.options.Workers, min(runtime.GOMAXPROCS(0), sorter.MaxPartitions)), Eager: r.options.Workers > 0 || r.options.ForceSpill,
	}
	if options.BroadcastThreshold = r.options.BroadcastThreshold; r.options.ForceMergeJoin {
		options.BroadcastThreshold = -1
	}
	if !r.prepared.Explain {
		options.Binary = r.binary
	}
	return options
}

// revalidate brings the statement up to date. If it has other columns now, they take the format that all had before.
func (r *Rows) revalidate() error {
	if err := r.shared.revalidate(r.client.catalog(), r.options); err != nil {
		return err
	}
	r.prepared = new(*r.shared)
	if count := len(r.prepared.Columns); count != len(r.binary) {
		isBinary := slices.Contains(r.binary, true)
		if isBinary && slices.Contains(r.binary, false) {
			return errResultChanged
		}
		r.binary = slices.Repeat([]bool{isBinary}, count)
	}
	return nil
}

// Binary tells for each column whether it is sent in binary.
func (r *Rows) Binary() []bool { return r.binary }

// Chunk is a run of whole DataRow messages.
type Chunk struct {
	Data []byte
	Rows int
}

// Next waits for more rows, which are valid until the next call. A chunk of no rows is the end. ctx covers this call
// only, so a suspended portal outlives it; but if ctx ends during the call, the query stops with ctx's cause.
func (r *Rows) Next(ctx context.Context) (Chunk, error) {
	if r.chunks == nil && r.run == nil && (r.err != nil || r.Acquire(ctx) != nil) {
		return Chunk{}, r.err
	}
	if r.run != nil && r.run.instant { // Waking another goroutine would take longer than the work.
		unwatch := r.stopWith(ctx)
		r.start()()
		unwatch()
	}
	r.launch()
	r.lent.recycle()
	r.lent = chunk{}
	if ctx.Err() == nil && r.aside.hasMore() {
		return r.aside.next()
	}
	due, err := r.narrate(ctx)
	for err == nil && ctx.Err() == nil {
		select {
		case next, more := <-r.chunks:
			if r.lent = next; more {
				return next.Chunk, nil
			}
			return Chunk{}, r.err
		case <-due:
			due, err = r.narrate(ctx)
		case <-ctx.Done():
		}
	}
	r.Close()
	r.err = cmp.Or(context.Cause(ctx), err)
	return Chunk{}, r.err
}

// Acquire takes the query's connections, memory and snapshots ahead of the first Next. Its columns are then certain.
func (r *Rows) Acquire(ctx context.Context) error {
	if r.run, r.err = r.acquireFresh(ctx); r.err != nil {
		return r.err
	}
	if r.run.scope != nil { // Plain EXPLAIN holds nothing.
		r.holding.Store(true)
		r.client.acquired = append(r.client.acquired, r)
	}
	return nil
}

// maxPlans bounds how often a query is planned while its tables keep changing.
const maxPlans = 4

// acquireFresh gets the query what it needs. If a table has changed, it plans again.
func (r *Rows) acquireFresh(ctx context.Context) (*run, error) {
	for plans := 1; ; plans++ {
		began := time.Now()
		run, stale := r.acquire(ctx)
		if !errors.Is(stale, source.ErrStale) {
			return run, stale
		}
		if err := r.client.engine.catalogs.Refresh(ctx, r.catalog, began, r.reads); err != nil {
			return nil, err
		}
		wasLookup := r.plan.Lookup != nil && r.mayLookUp()
		if r.client.catalog() == r.catalog && !wasLookup { // The catalog was not at fault.
			return nil, stale
		}
		if plans == maxPlans {
			return nil, pgerr.New(pgerr.SerializationFailure, "the statement's tables keep changing").
				WithDetail("At the last try: %v.", pgerr.From(stale)).WithHint("Run the statement again.")
		}
		r.careful = true
		if err := r.makePlan(ctx); err != nil {
			return nil, err
		}
	}
}

// launch sets an acquired query running, unless it has been.
func (r *Rows) launch() {
	if r.run != nil {
		go r.start()()
	}
}

// start returns the function that runs an acquired query.
func (r *Rows) start() func() {
	run, began := r.run, time.Now()
	r.run = nil
	r.chunks = make(chan chunk, r.plan.Streams)
	return func() {
		defer close(r.chunks)
		defer pgerr.Recover(&r.err)
		defer r.refreshIfStale(began)
		defer r.holding.Store(false)
		defer run.release()
		if r.prepared.Explain {
			r.err = r.explain(run, began)
		} else {
			r.err = run.execute(r.plan.Root, r.send)
		}
	}
}

func (r *Rows) reads(source string) bool { return slices.Contains(r.sourceNames(), source) }

// refreshIfStale reads the catalogs again after a query has met a change too late to start over, so that a retry succeeds.
func (r *Rows) refreshIfStale(began time.Time) {
	if !errors.Is(r.err, source.ErrStale) {
		return
	}
	if err := r.client.engine.catalogs.Refresh(r.ctx, r.catalog, began, r.reads); err != nil {
		r.client.engine.log.Warn("could not read a catalog again", "error", err)
	}
}

// Close stops the query if it still runs, and returns once all that it held is released. It may be called twice.
func (r *Rows) Close() {
	r.stop()
	if r.aside != nil {
		r.client.CloseLog(r.aside.log)
	}
	r.aside, r.client.acquired = nil, slices.DeleteFunc(r.client.acquired, func(other *Rows) bool { return other == r })
}

func (r *Rows) stop() {
	r.cancel(context.Canceled)
	if r.run != nil {
		r.run.release()
		r.run = nil
	}
	if r.chunks != nil {
		for range r.chunks { // The rows are not wanted, only the end.
		}
	}
}
