package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"pgsmj/catalog"
	"pgsmj/source"
)

// Servers come and go, so a statement takes its sources from the catalog that it was bound to.

func sourceNamed(c *catalog.Catalog, name string) source.Source {
	all := c.Sources()
	return all[slices.IndexFunc(all, func(s catalog.Source) bool { return s.Name() == name })].(source.Source)
}

func dialects(c *catalog.Catalog) map[string]source.Dialect {
	byName := map[string]source.Dialect{}
	for _, s := range c.Sources() {
		byName[s.Name()] = s.(source.Dialect)
	}
	return byName
}

func evaluators(c *catalog.Catalog) (list []source.Evaluator) {
	for _, s := range c.Sources() {
		switch evaluator, able := s.(source.Evaluator); {
		case able && c.IsConfigured(s.Name()):
			list = append(list, evaluator)
		case able && !c.IsDown(s.Name()):
			list = append(list, lastResort{evaluator})
		}
	}
	return list
}

// lastResort ranks a server made in SQL below every configured source, so that making one does not divert other users' values.
type lastResort struct{ source.Evaluator }

func (l lastResort) Fitness() int { return l.Evaluator.Fitness() + math.MinInt16 }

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
