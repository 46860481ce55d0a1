// Package engine runs statements, and knows nothing of connections or of the protocol.
//
// A Client is one user's use of the Engine. It turns a parse tree into a Prepared, that and its arguments into a planned Query,
// and that into an Execution, which holds connections, memory and snapshots while it writes the rows to a sink. Client.Run does all three.
package engine

import (
	"context"
	"log/slog"
	"sync/atomic"

	"pgsmj/catalog"
	"pgsmj/internal/base/auth"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/engine/admission"
	"pgsmj/spillstore"
)

// Engine is the state that all sessions share.
type Engine struct {
	config   atomic.Pointer[Config]
	quotas   quotas
	catalogs *catalog.Keeper
	budget   *memory.Budget
	queue    *admission.Queue
	spill    *spillstore.Dir
	log      *slog.Logger
	backends backends
	rowsRead tally
	decoyKey []byte

	statements *memory.Budget // the part of the budget that Footprints may have
	keptBytes  atomic.Int64   // of prepared statements, beyond their sessions' allowances
}

// New connects to the sources and reads their catalogs. It goes on without one that is down, but not without one that refuses
// it. Its errors name the source, and never hold a password.
func New(ctx context.Context, config Config) (_ *Engine, err error) {
	e := &Engine{budget: memory.NewBudget(config.Memory), log: config.Log}
	e.queue = admission.NewQueue(e.budget, max(2, cores))
	e.config.Store(&config)
	e.statements = memory.NewBudget(config.Memory / 100 * statementPercent)
	e.spill, err = spillstore.OpenDir(config.SpillDir, config.SpillLimit)
	if err != nil {
		return nil, err
	}
	e.spill.Reserve = config.SpillReserve
	removed, err := e.spill.Sweep()
	if err != nil {
		e.log.Warn("could not clear the spill folder of what a crash left", "error", err)
	} else if removed > 0 {
		e.log.Info("cleared the spill folder of what a crash left", "entries", removed)
	}
	sources, err := logins{&config, &e.quotas, e.log}.sources()
	if err != nil {
		return nil, err
	}
	e.catalogs, err = catalog.NewKeeper(ctx, catalog.Config{
		Sources: sources, DataDir: config.DataDir, Reserve: config.SpillReserve, DefaultCollation: config.DefaultCollation, Log: config.Log,
	})
	if err != nil {
		return nil, err
	}
	e.warnOfStrayPolicies()
	e.decoyKey = e.lastingKey()
	return e, nil
}

// lastingKey returns a secret that will be the same after a restart.
func (e *Engine) lastingKey() []byte {
	if e.catalogs.Durable() {
		key, err := e.catalogs.FolderKey()
		if err == nil {
			return key
		}
		e.log.Warn("could not keep a key in the data folder", "error", err) // A full disk must not stop a start.
	}
	return auth.MachineKey()
}

// DecoyKey returns the key for auth.Decoy.
func (e *Engine) DecoyKey() []byte { return e.decoyKey }

func (e *Engine) warnOfStrayPolicies() {
	if names := e.Config().StrayPolicies(e.catalogs.For(catalog.Operator).Defined()); len(names) > 0 {
		e.log.Warn("--source-option or --column-type names what is neither a source nor a server", "names", names)
	}
}

// Config returns the configuration in force, which the caller must not change.
func (e *Engine) Config() *Config { return e.config.Load() }

// Reload applies a new configuration, or on an error none of it. Calls must not overlap.
func (e *Engine) Reload(ctx context.Context, config Config) error {
	sources, err := logins{&config, &e.quotas, e.log}.sources()
	if err != nil {
		return err
	}
	defer e.warnOfStrayPolicies()
	return e.catalogs.Reconfigure(ctx, sources, func() {
		// Before the mappings go: a user who has lost one along with the account would otherwise be the source's own role.
		wasOpen := e.config.Swap(&config).IsOpen()
		e.backends.terminate(func(user string) bool { return !config.Admits(user) || wasOpen && !config.IsOpen() })
	})
}

func (e *Engine) logSpillFailure(err error) {
	if err != nil {
		e.log.Error("could not remove spilled data", "error", err)
	}
}

// MemoryInUse returns how much of the budget is reserved.
func (e *Engine) MemoryInUse() int64 { return e.budget.Used() }

// Close disconnects from the sources. Every Client must be closed first.
func (e *Engine) Close() { e.catalogs.Close() }
