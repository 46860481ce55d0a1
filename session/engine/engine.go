// Package engine takes a query from its parse tree to encoded rows: it binds, plans, admits and runs it.
package engine

import (
	"cmp"
	"context"
	"log/slog"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/memory"
	"pgsmj/source/postgres"
	"pgsmj/spillstore"
)

// DefaultConnections is the limit on the connections to a source, unless one is configured.
const DefaultConnections = 16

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
	Sources []Source
	// ServerConnections is MaxConnections for each server that is made in SQL. 0 means DefaultConnections.
	ServerConnections int
	DataDir           string // where definitions are stored, created if missing; if empty, they last as long as the Engine

	Memory     int64  // the budget of all queries together, in bytes
	SpillDir   string // created if missing
	SpillLimit int64  // the most that all queries together may hold on disk; 0 leaves only the free-space floor
	Log        *slog.Logger
	// DefaultCollation names a collation of any source. Empty means the first source's default.
	DefaultCollation string
}

// Engine is the state that all sessions share.
type Engine struct {
	catalogs *catalog.Keeper
	budget   *memory.Budget
	spill    *spillstore.Dir
	log      *slog.Logger
	backends backends
}

// New connects to the sources and reads their catalogs. Its errors name the source, and never hold a password.
func New(ctx context.Context, config Config) (*Engine, error) {
	spill, err := spillstore.OpenDir(config.SpillDir, config.SpillLimit)
	if err != nil {
		return nil, err
	}
	keeping := catalog.Config{DataDir: config.DataDir, DefaultCollation: config.DefaultCollation, Log: config.Log}
	keeping.Open = func(name string, settings map[string]string) (catalog.Source, error) {
		opened, err := postgres.NewServer(name, settings, cmp.Or(config.ServerConnections, DefaultConnections))
		if err != nil {
			return nil, err
		}
		return opened, nil
	}
	for _, s := range config.Sources {
		opened, err := postgres.New(s.Name, s.URL, s.MaxConnections, s.AllowedFunctions...)
		if err != nil {
			return nil, err
		}
		options, user := opened.Address()
		keeping.Sources = append(keeping.Sources, catalog.Configured{Source: opened, Server: catalog.Server{
			Name: s.Name, Wrapper: definition.PostgresWrapper, Options: options,
			Mappings: []catalog.Mapping{{Options: []string{"user=" + user}}},
		}})
	}
	catalogs, err := catalog.NewKeeper(ctx, keeping)
	if err != nil {
		return nil, err
	}
	return &Engine{catalogs: catalogs, budget: memory.NewBudget(config.Memory), spill: spill, log: config.Log}, nil
}

// MemoryInUse returns how much of the budget is reserved.
func (e *Engine) MemoryInUse() int64 { return e.budget.Used() }

// Close disconnects from the sources. Every Client must be closed first.
func (e *Engine) Close() { e.catalogs.Close() }
