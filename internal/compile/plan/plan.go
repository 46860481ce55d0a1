// Package plan turns a logical plan into operators.
//
// It rewrites the logical plan in passes, each in its own file, and then builds the physical one:
//
//	simplify      fill in parameters, and compute what is constant
//	inlining      find the columns that are too large to write out where they are used
//	partial       compute grouping sets from the finest grouping
//	normalize     turn subqueries into joins, and move computed columns above joins and filters
//	pushdown      move each condition as near to its tables as it may go
//	shards        join the branches of unions pair by pair
//	decorrelate   turn the remaining subqueries into joins with their numbered outer rows, and start again
//	infer         add the conditions that others imply
//	reorder       choose the order of inner joins, with the sources' estimates
//	preaggregate  move aggregates below joins
//	subscript     take elements from arrays before they are joined
//	keyless       turn joins on OR, ANY and NOT IN into joins on keys
//	build         give sources what they can run, and choose operators for the rest, reusing orders that exist
//
// A query that one source can run as it is goes from pushdown straight to build.
//
// A query is planned each time it runs, so the plan may depend on its parameters. Only a Generic plan is kept.
//
// The files in testdata show the plan of a query for each rule.
package plan

import (
	"slices"
	"sync"

	"pgsmj/exec"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// Options is what a plan depends on, besides the query.
type Options struct {
	Env      *eval.Env
	Params   []value.Datum
	Dialects map[string]source.Dialect // by source name
	// Binary says for each output column whether the client wants its binary form.
	Binary   []bool
	Pushdown bool
	// Sealed has the sources that may not be sent values from elsewhere, which rules out runtime filters.
	Sealed []string
	// BroadcastThreshold is the most bytes of an input that a join hashes. If it is negative, every join merges.
	BroadcastThreshold int64
	// Workers is the most partitions that an operator may have. Only large inputs get more than one.
	Workers int
	// Eager ignores the sizes below which partitions, runtime filters, rounds and early aggregation do not pay.
	Eager bool
	// Charge, if set, is told of the memory that the plan takes, and may refuse it. A negative size gives some back.
	Charge func(bytes int64) error

	// trustsSource gives a source a query that it would be slow at, because pgsmj cannot run that.
	trustsSource bool
	generic      bool
	paramTypes   []*value.Type // of a generic plan, which leaves its parameters to the source
}

// Plan is a query that is ready to run.
type Plan struct {
	// Root's columns are the query's output. An opaque column that is wanted in binary is a bytea of its binary form.
	Root    exec.Operator
	Streams int
	Queries []*source.Query
	Lookup  *source.Lookup // another way to run the only query, or nil; a generic plan has no other
	needs
	// RowsToRead is what its Queries are expected to return in all, and RowsToScan what their sources must go through for that.
	RowsToRead, RowsToScan float64

	top *step
}

// planner is the state of planning one query. Like the binder, it fails by panicking with a failure.
type planner struct {
	Options
	plan *Plan

	failed      map[*algebra.Expr]error           // constant expressions that raise an error
	definitions map[*algebra.Column]*algebra.Expr // of computed columns, for EXPLAIN and for following an order through them
	sendForm    algebra.ColumnSet                 // that a source is to return in binary form
	ranks       algebra.ColumnSet                 // that stand for values which only a source can compare
	orderWanted algebra.ColumnSet                 // that an ORDER BY begins with, and those that equal them
	delegated   []eval.Delegation                 // that validate has found, for the next step to show
	spools      map[*algebra.Definition]*spoolLayout
	sources     map[algebra.Node]string // the results of sourceOf

	estimates     map[algebra.Node]float64 // the results of rows
	spooledRows   map[*algebra.Definition]float64
	scanEstimates map[*algebra.Scan]scanEstimate

	refs    map[*algebra.Column]*algebra.Expr // the results of ref
	readers readers                           // see normalize
	names   map[*algebra.Column]string        // the results of columnName
	// charged is the memory that Charge has been told of, and copied the part of it that is for the latest logical plan.
	charged, copied int64

	shipsWhole  bool       // one source runs the whole query
	unnests     bool       // it could, but would be slow at a subquery
	hasLimit    bool       // somewhere in the query
	repeating   bool       // what is being built may run many times
	storedParts func() int // storedStreams, which is computed only if the plan has a materialized view
}

// New plans a query.
func New(query *algebra.Query, options Options) (*Plan, error) {
	plan, err := newPlan(query, options)
	if pgerr.Is(err, pgerr.FeatureNotSupported) && options.Pushdown && algebra.ContainsExpr(query.Root, (*algebra.Expr).IsSubquery) {
		options.trustsSource = true
		return newPlan(query, options)
	}
	return plan, err
}

func newPlan(query *algebra.Query, options Options) (plan *Plan, err error) {
	defer catch(&err)
	p := &planner{
		Options: options, plan: new(Plan),
		failed:        map[*algebra.Expr]error{},
		estimates:     map[algebra.Node]float64{},
		definitions:   map[*algebra.Column]*algebra.Expr{},
		names:         map[*algebra.Column]string{},
		refs:          map[*algebra.Column]*algebra.Expr{},
		sendForm:      algebra.ColumnSet{},
		orderWanted:   algebra.ColumnSet{},
		ranks:         algebra.ColumnSet{},
		spooledRows:   map[*algebra.Definition]float64{},
		spools:        map[*algebra.Definition]*spoolLayout{},
		sources:       map[algebra.Node]string{},
		scanEstimates: map[*algebra.Scan]scanEstimate{},
	}
	root, output := query.Root, slices.Clone(query.Output)
	for i, c := range output {
		if !c.Type.HasBinary() && i < len(p.Binary) && p.Binary[i] {
			root, output[i] = p.withSendForm(root, c)
		}
	}
	defer func() {
		if plan == nil && p.Charge != nil {
			_ = p.Charge(-p.charged) // The failure that is under way is the one to report.
		}
	}()
	root = p.withinShards(p.rewrite(finestFirst(limitInlining(p.simplified(root))), output), output)
	p.shipsWhole = p.canShip(root, algebra.SetOf(output...))
	if p.shipsWhole && !p.trustsSource && p.isSlowAtSource(root) {
		p.shipsWhole, p.unnests = false, true
	}
	if !p.shipsWhole {
		p.ruleOutGeneric()
		root = p.optimize(root, output)
	}
	p.storedParts = sync.OnceValue(func() int { return p.storedStreams(root) })
	top := p.project(p.build(root, algebra.SetOf(output...)), output, nil)
	plan = p.plan
	plan.top, plan.Root, plan.Streams = top, top.op, top.streams
	plan.Lookup = p.lookup(top)
	if plan.Holders > 0 {
		plan.Minimum += spillstore.Overhead
	}
	return plan, nil
}

// optimize prepares a plan whose joins will run here.
func (p *planner) optimize(n algebra.Node, output []*algebra.Column) algebra.Node {
	for hasSubqueries(n) {
		n = p.rewrite(p.decorrelate(n), output)
	}
	p.hasLimit = algebra.ContainsNode(n, func(n algebra.Node) bool {
		limit, is := n.(*algebra.Limit)
		return is && !limit.Fence
	})
	n = p.infer(p.rankJoins(n))
	if p.Pushdown {
		p.askSources(n)
		n = p.preaggregate(p.reorder(n))
	} else {
		n = p.reorder(n)
	}
	return spoolInvariants(p.findKeys(p.subscriptEarly(n)))
}

func (p *planner) rewrite(n algebra.Node, output []*algebra.Column) algebra.Node {
	p.readers = readersOfResults(n, output)
	return p.pushDown(p.simplified(p.normalize(n)), nil)
}

// failure is what the planner panics with. catch turns it back into an error.
type failure struct{ err error }

// check fails with err, if there is one.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}
