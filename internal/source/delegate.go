package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Evaluator is a source that can compute what pgsmj cannot, from values that it is sent.
type Evaluator interface {
	Name() string
	// Fitness ranks evaluators: the higher, the closer to the PostgreSQL that pgsmj stands for.
	Fitness() int
	// Version returns its major version of PostgreSQL, or 0 if it has never answered.
	Version() int
	// Prepare returns the means to compute a Call, Relabel, ConvertIO or Reduce, or an error that completes the sentence
	// "The source …". Constant arguments become part of it. The others are only looked at for their types.
	Prepare(e *algebra.Expr, caller *Delegator) (Routine, error)
	// Receive returns the text of a value, given its binary form, or false if the source does not have the type.
	Receive(ctx context.Context, t *value.Type, data []byte, caller *Delegator) ([]byte, bool, error)
	// Monetary returns the lc_monetary under which it reads and writes money.
	Monetary() string
	// TextSearch returns the configuration that it takes where a call names none.
	TextSearch() string
}

// PlainMoney is the lc_monetary of every source whose currency has two decimals.
const PlainMoney = "C"

// Routine is an expression that a source computes. It is not safe for concurrent use.
//
// It holds a connection only during a call, and waits for nothing else meanwhile, so it cannot deadlock with scans.
// args has a vector for each of the expression's arguments, and results' bytes come from the arena.
type Routine interface {
	// Compute sets out at each of rows, in one round trip.
	Compute(ctx context.Context, args []*value.Vector, rows []int32, out *value.Vector, arena *value.Arena) error
	// Generate fills a page with a set-returning function's results for rows, leaving out the first skip of them.
	Generate(ctx context.Context, args []*value.Vector, rows []int32, skip int, page *Page) error
}

// Nester is a Routine of a call, whose source can compute the calls in its arguments in the same round trip.
type Nester interface {
	// Nest returns the routine for a tree of calls, each of which the source has been able to Prepare. Its arguments are the
	// tree's leaves, which are whatever is not a Call, from left to right.
	Nest(tree *algebra.Expr) (Routine, error)
}

// Page is a bounded part of a set-returning function's results.
type Page struct {
	Values *value.Vector
	Rows   []int32 // the input row that each value is for
	More   bool    // there may be results after these
	Arena  value.Arena
}

// SendForm stands for every type's send function: it returns a value's binary form. Only an Evaluator computes it.
var SendForm = &algebra.Function{
	Name: "send", Kind: algebra.PlainFunction, Result: value.Bytea, Strict: true, Volatility: algebra.Immutable,
}

// Rank gives each of the values in one call of a Routine its dense rank among them, from 1. Only an Evaluator computes it.
var Rank = &algebra.Function{Name: "rank", Kind: algebra.PlainFunction, Result: value.Int8, Volatility: algebra.Immutable}

// Delegator is one query's access to the evaluators. It is safe for concurrent use.
type Delegator struct {
	Ctx         context.Context // the query's
	Settings    *value.Settings
	LockTimeout time.Duration // 0 is none
	Evaluators  []Evaluator
	// Patience bounds the wait for a pooler's server, if the session may itself be holding the last. 0 is for ever.
	Patience time.Duration
	// Readers has the query's own, by source, while it runs. An evaluator may borrow their connections.
	Readers map[string]Reader
}

// UnnamedError is the obstacle for a source that could compute an expression, but that the statement does not name.
type UnnamedError struct{ Source string }

func (UnnamedError) Error() string {
	return "is not sent the values of a statement that does not name it"
}

// Obstacles is why no source computes an expression.
type Obstacles struct {
	Reasons []string // a sentence for each source
	Remedy  string   // if a setting would let one
}

// Explain adds the obstacles to the error that says why pgsmj does not do the work itself.
func (o Obstacles) Explain(cause error) error {
	err := pgerr.From(cause)
	return err.WithDetail("%s", strings.Join(append([]string{err.Detail}, o.Reasons...), " ")).WithHint("%s", cmp.Or(o.Remedy, err.Hint))
}

// Prepare has the fittest source that can compute e prepare it. If none can, it returns why not.
func (d *Delegator) Prepare(e *algebra.Expr) (routine Routine, name string, obstacles Obstacles) {
	for _, evaluator := range d.byFitness() {
		routine, err := evaluator.Prepare(e, d)
		if err == nil {
			return routine, evaluator.Name(), Obstacles{}
		}
		obstacles.Reasons = append(obstacles.Reasons, `Source "`+evaluator.Name()+`" `+err.Error()+".")
		if unnamed, is := errors.AsType[UnnamedError](err); is && obstacles.Remedy == "" {
			obstacles.Remedy = "Allow that with --source-computes, or for this source alone with --source-option " + unnamed.Source + ".computes=on."
		}
	}
	return nil, "", obstacles
}

// Receive returns the text of a value whose binary form only a source can read.
func (d *Delegator) Receive(t *value.Type, data []byte) ([]byte, error) {
	for _, evaluator := range d.byFitness() {
		if text, able, err := evaluator.Receive(d.Ctx, t, data, d); able {
			return text, err
		}
	}
	return nil, pgerr.Unsupported("a parameter of type %s in binary format", t).WithHint("Send it as text.")
}

// Predates reports whether the fittest source is older than a major version of PostgreSQL. With no source, nothing is.
func (d *Delegator) Predates(version int) bool {
	for _, evaluator := range d.byFitness() {
		if own := evaluator.Version(); own > 0 {
			return own < version
		}
	}
	return false
}

func (d *Delegator) byFitness() []Evaluator {
	if d == nil {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(d.Evaluators), func(a, b Evaluator) int { return b.Fitness() - a.Fitness() })
}
