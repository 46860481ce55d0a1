package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/temporary"
)

// scanner returns a source of the query's. Servers come and go, so it is from the catalog that the query was bound to.
func (q *Query) scanner(name string) source.Scanner {
	switch name {
	case algebra.StoredSource:
		return q.client.stored
	case algebra.TemporarySource:
		return temporary.Source
	case algebra.SystemSource:
		return source.ScanFunc(func(ctx context.Context, query *source.Query, emit func(*value.Batch) error) error {
			return q.env.Catalog.Read(ctx, query.Tables[0], query.Attributes(), emit)
		})
	}
	all := q.prepared.catalog.Sources()
	return all[slices.IndexFunc(all, func(s catalog.Source) bool { return s.Name() == name })].(source.Source)
}

// isExternal is false for the sources of the tables that pgsmj holds itself.
func isExternal(source string) bool { return !strings.HasPrefix(source, "pg_") }

// checkImports refuses a snapshot that would go unused, so that a misspelt name cannot have a source read as it is now.
func checkImports(c *catalog.Catalog, snapshots map[string]string) error {
	for name := range snapshots {
		if !slices.ContainsFunc(c.Servers(), func(s catalog.Server) bool { return s.Name == name && s.Wrapper == definition.PostgresWrapper }) {
			return pgerr.New(pgerr.UndefinedObject, "pgsmj.snapshots names %q, which is not a PostgreSQL source", name)
		}
	}
	return nil
}

func dialects(c *catalog.Catalog, monetary string) map[string]source.Dialect {
	byName := map[string]source.Dialect{}
	for _, s := range c.Sources() {
		dialect, speaksSQL := s.(source.Dialect)
		if !speaksSQL {
			continue
		}
		if evaluator, able := s.(source.Evaluator); able && monetary != "" && evaluator.Monetary() != monetary {
			dialect = moneylessDialect{dialect}
		}
		byName[s.Name()] = dialect
	}
	return byName
}

// refresh catches up with what the sources' catalogs were at a given time. Trying a server that is down may take long, so it
// reads either those or all the others. It fails only if ctx ends.
func (c *Client) refresh(ctx context.Context, since time.Time, down bool) error {
	current := c.draft.Catalog()
	return c.askSources(ctx, func(ctx context.Context) {
		err := c.engine.catalogs.Refresh(ctx, current, since, func(source string) bool { return current.IsDown(source) == down })
		if err != nil && ctx.Err() == nil && !down {
			c.engine.log.Warn("could not read a catalog again", "error", err)
		}
	})
}

// confirm catches up with the sources that have redefined any of some names. It fails only if ctx ends.
func (c *Client) confirm(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	current := c.draft.Catalog()
	return c.askSources(ctx, func(ctx context.Context) { c.engine.catalogs.Confirm(ctx, current, names) })
}

// askSources runs questions that the statement can do without. Behind a pooler, this session may be holding the last server.
func (c *Client) askSources(ctx context.Context, ask func(context.Context)) error {
	var giveUp error
	if c.holdsConnections() {
		giveUp = context.DeadlineExceeded
	}
	_ = await(ctx, c.holders(), giveUp, func(ctx context.Context) error {
		ask(ctx)
		return nil
	})
	return context.Cause(ctx)
}
