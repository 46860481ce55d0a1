package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"pgsmj/algebra"
	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/pgerr"
	"pgsmj/source"
)

// Servers come and go, so a statement takes its sources from the catalog that it was bound to.

func sourceNamed(c *catalog.Catalog, name string) source.Source {
	all := c.Sources()
	return all[slices.IndexFunc(all, func(s catalog.Source) bool { return s.Name() == name })].(source.Source)
}

// checkImports refuses a snapshot that would go unused, so that a misspelt name cannot have a source read as it is now.
func checkImports(c *catalog.Catalog, snapshots map[string]string) error {
	for name := range snapshots {
		if !slices.ContainsFunc(c.Servers(), func(s catalog.Server) bool { return s.Name == name && s.Wrapper == definition.PostgresWrapper }) {
			return pgerr.New(pgerr.UndefinedObject, "pgsmj.snapshots names %q, which is not a PostgreSQL source", name)
		}
	}
	return nil
}

func dialects(c *catalog.Catalog) map[string]source.Dialect {
	byName := map[string]source.Dialect{}
	for _, s := range c.Sources() {
		byName[s.Name()] = s.(source.Dialect)
	}
	return byName
}

// evaluators returns the sources that may be delegated to.
func evaluators(c *catalog.Catalog, sealed []string) (list []source.Evaluator) {
	for _, s := range c.Sources() {
		switch evaluator, able := s.(source.Evaluator); {
		case !able || slices.Contains(sealed, s.Name()):
		case c.IsDown(s.Name()) || s.Failing():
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

// sealed returns the sources whose policy keeps a plan from sending them its values: those that it does not read alone.
func (c *Client) sealed(current *catalog.Catalog, plan algebra.Node) (names []string) {
	for _, s := range current.Sources() {
		if c.Config().PolicyOf(s.Name()).Sealed &&
			slices.ContainsFunc(algebra.Tables(plan), func(t *algebra.Table) bool { return t.Source != s.Name() }) {
			names = append(names, s.Name())
		}
	}
	return names
}

// demoted ranks a server made in SQL below every configured source, so that making one does not divert other users' values, and
// a source that is down below those.
type demoted struct {
	source.Evaluator
	steps int
}

func (d demoted) Fitness() int { return d.Evaluator.Fitness() + d.steps*math.MinInt16 }

// refresh catches up with what the sources' catalogs were at a given time. Trying a server that is down may take long, so it
// reads either those or all the others. It fails only if ctx ends.
func (c *Client) refresh(ctx context.Context, since time.Time, down bool) error {
	current := c.draft.Catalog()
	err := c.engine.catalogs.Refresh(ctx, current, since, func(source string) bool { return current.IsDown(source) == down })
	if err != nil && ctx.Err() == nil && !down {
		c.engine.log.Warn("could not read a catalog again", "error", err)
	}
	return context.Cause(ctx)
}
