package engine

import (
	"context"
	"errors"
	"math"
	"slices"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/source"
)

// evaluators returns the sources that can be delegated to. That is all there is to decide for values that come from no table.
func evaluators(c *catalog.Catalog) (list []source.Evaluator) {
	for _, s := range c.Sources() {
		switch evaluator, able := s.(source.Evaluator); {
		case !able:
		case c.IsDown(s.Name()) || c.IsFailing(s.Name()):
			if c.IsConfigured(s.Name()) {
				list = append(list, demoted{evaluator, 2})
			}
		case c.IsConfigured(s.Name()):
			list = append(list, evaluator)
		default:
			list = append(list, demoted{evaluator, 1})
		}
	}
	return list
}

// demoted ranks a server made in SQL below every configured source, so that making one does not divert other users' values, and
// a source that is down below those.
type demoted struct {
	source.Evaluator
	steps int
}

func (d demoted) Fitness() int { return d.Evaluator.Fitness() + d.steps*math.MinInt16 }

// reach is where a statement's values may go.
type reach struct {
	evaluators []source.Evaluator
	sealed     []string // see plan.Options
	monetary   string   // see monetaryOf
}

// reachOf applies the sources' policies to a statement.
func (c *Client) reachOf(current *catalog.Catalog, bound *bind.Bound) (r reach, err error) {
	tables := algebra.Tables(bound.Root)
	for _, s := range current.Sources() {
		isElsewhere := func(t *algebra.Table) bool { return t.Source != s.Name() }
		if c.Config().PolicyOf(s.Name()).Sealed && slices.ContainsFunc(tables, isElsewhere) {
			r.sealed = append(r.sealed, s.Name())
		}
	}
	named := slices.Clone(bound.Sources)
	for _, table := range tables {
		named = append(named, table.Source)
	}
	for _, view := range bound.Stored { // It names its sources, as a plain view does.
		named = append(named, current.SourcesBelow(view)...)
	}
	r.monetary, err = monetaryOf(current, bound)
	if err != nil {
		return r, err
	}
	var configurations []string // of text search, at the sources that may be given some of the statement
	for _, evaluator := range evaluators(current) {
		name := evaluator.Name()
		switch {
		case slices.Contains(r.sealed, name):
			evaluator = barred{evaluator, errSealed}
		case !slices.Contains(named, name) && !c.Config().PolicyOf(name).Computes && slices.ContainsFunc(tables, holdsData):
			evaluator = barred{evaluator, source.UnnamedError{Source: name}}
		case r.monetary != "" && evaluator.Monetary() != r.monetary:
			evaluator = moneyless{evaluator}
		}
		r.evaluators = append(r.evaluators, evaluator)
		if _, isBarred := evaluator.(barred); !isBarred || slices.Contains(named, name) {
			configurations = append(configurations, evaluator.TextSearch())
		}
	}
	configurations = slices.Compact(configurations)
	if len(configurations) > 1 && algebra.ContainsExpr(bound.Root, searchesByDefault) {
		return r, pgerr.Unsupported("text search with no configuration over sources whose defaults differ").
			WithDetail("One has %s, and another %s.", configurations[0], configurations[1]).
			WithHint("Name the configuration, as in to_tsvector('english', body).")
	}
	return r, nil
}

// searchesByDefault reports whether e depends on default_text_search_config. The forms that name a configuration are immutable.
func searchesByDefault(e *algebra.Expr) bool {
	isSearch := func(t *value.Type) bool { return t.Name == "tsvector" || t.Name == "tsquery" }
	return e.Func != nil && e.Func.Schema == "" && e.Func.Volatility == algebra.Stable &&
		(isSearch(e.Func.Result) || slices.ContainsFunc(e.Func.Args, isSearch) || e.Func.Name == "@@")
}

// holdsData is false for the catalogs that only describe objects, which clients' own queries apply any function to.
func holdsData(t *algebra.Table) bool {
	return !t.IsSystem() || slices.Contains([]string{"pg_stat_activity", "pg_prepared_statements", "pg_cursors"}, t.Name)
}

var errSealed = errors.New("is sealed, and so may not be sent values from elsewhere")

// barred is an evaluator that a statement may not use. It stays in the list to say so, where it could have done the work.
type barred struct {
	source.Evaluator
	why error
}

func (b barred) Prepare(e *algebra.Expr, caller *source.Delegator) (source.Routine, error) {
	if _, err := b.Evaluator.Prepare(e, caller); err != nil {
		return nil, err
	}
	return nil, b.why
}

func (barred) Receive(context.Context, *value.Type, []byte, *source.Delegator) ([]byte, bool, error) {
	return nil, false, nil
}
