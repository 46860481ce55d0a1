// Package engine takes a query from its parse tree to encoded rows: it binds, plans, admits and runs it.
package engine

import (
	"context"
	"log/slog"
	"time"

	"pgsmj/catalog"
	"pgsmj/memory"
	"pgsmj/source"
	"pgsmj/source/postgres"
	"pgsmj/spillstore"
)

// Source names a database to read.
type Source struct {
	Name           string
	URL            string // a URL or a key=value string
	MaxConnections int
	// AllowedFunctions names the source's own stable functions that queries may call.
	AllowedFunctions []string
}

// Config is what an Engine is made from.
type Config struct {
	Sources    []Source
	Memory     int64  // the budget of all queries together, in bytes
	SpillDir   string // created if missing
	SpillLimit int64  // the most that all queries together may hold on disk; 0 leaves only the free-space floor
	Log        *slog.Logger
	// DefaultCollation names a collation of any source. Empty means the first source's default.
	DefaultCollation string
}

// Engine is the state that all sessions share.
type Engine struct {
	sources    map[string]source.Source
	dialects   map[string]source.Dialect
	evaluators []source.Evaluator
	catalogs   *catalog.Keeper
	budget     *memory.Budget
	spill      *spillstore.Dir
	log        *slog.Logger
	backends   backends
}

// New connects to the sources and reads their catalogs. Its errors name the source, and never hold a password.
func New(ctx context.Context, config Config) (*Engine, error) {
	spill, err := spillstore.OpenDir(config.SpillDir, config.SpillLimit)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		sources: map[string]source.Source{}, dialects: map[string]source.Dialect{},
		budget: memory.NewBudget(config.Memory), spill: spill, log: config.Log,
	}
	var loaders []catalog.Loader
	for _, s := range config.Sources {
		opened, err := postgres.New(s.Name, s.URL, s.MaxConnections, s.AllowedFunctions...)
		if err != nil {
			return nil, err
		}
		e.sources[s.Name], e.dialects[s.Name], loaders = opened, opened, append(loaders, opened)
		e.evaluators = append(e.evaluators, opened)
	}
	if e.catalogs, err = catalog.NewKeeper(ctx, loaders, config.DefaultCollation); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// MemoryInUse returns how much of the budget is reserved.
func (e *Engine) MemoryInUse() int64 { return e.budget.Used() }

// Close disconnects from the sources. Every Client must be closed first.
func (e *Engine) Close() {
	for _, s := range e.sources {
		s.Close()
	}
}

// refresh catches up with what the sources' catalogs were at a given time. It fails only if ctx ends.
func (e *Engine) refresh(ctx context.Context, since time.Time) error {
	if err := e.catalogs.Refresh(ctx, since, func(string) bool { return true }); err != nil && ctx.Err() == nil {
		e.log.Warn("could not read a catalog again", "error", err)
	}
	return context.Cause(ctx)
}
