package engine

import (
	"context"
	"time"

	"pgsmj/catalog"
	"pgsmj/exec"
	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/compile/bind"
)

// The defaults of the settings pgsmj.broadcast_threshold and pgsmj.sort_fan_in.
const (
	DefaultBroadcastThreshold = 10 * memory.MB
	DefaultFanIn              = 128
)

// neutralDatabase is the database's name for a user who has given none.
const neutralDatabase = "pgsmj"

// Options is what a session's state contributes to one statement.
type Options struct {
	// Footprint is charged for binding and planning. It may be nil.
	Footprint *Footprint

	User, Database string
	Backend        *Backend
	Encoding       *charset.Encoding // the client's; nil for UTF-8
	Values         value.Settings
	StatementStart int64         // as a timestamp
	SearchPath     []string      // nil until the user sets one
	LockTimeout    time.Duration // 0 is none
	// Setting looks up a run-time parameter, for current_setting.
	Setting  func(name string) (value string, ok bool)
	Settings func() []Setting
	// SetConfig changes one, or with no inputs resets it, for set_config.
	SetConfig func(name string, inputs []string, local bool) (value string, err error)
	// Statements and Cursors list the session's, by name. Like the other functions here, they may be called from any goroutine.
	Statements func() []Statement
	Cursors    func() []Cursor

	Pushdown           bool              // pgsmj.pushdown
	ForceMergeJoin     bool              // pgsmj.join_method = merge
	BroadcastThreshold int64             // pgsmj.broadcast_threshold, in bytes; negative for none
	ForceSpill         bool              // pgsmj.force_spill
	exec.Tuning                          // pgsmj.sort_fan_in and pgsmj.background_merge
	SpillCompression   bool              // pgsmj.spill_compression
	Workers            int               // pgsmj.workers; 0 is one per core
	Snapshots          map[string]string // pgsmj.snapshots, by source
}

// NewOptions returns the options of a user who has no session, and so has set nothing and can set nothing.
func (e *Engine) NewOptions(user string) *Options {
	now := datetime.FromTime(time.Now())
	o := &Options{
		User: user, Database: neutralDatabase, Backend: e.NewBackend(user, neutralDatabase), StatementStart: now,
		Values:   value.Settings{Settings: datetime.Settings{Now: now}, ExtraFloatDigits: 1},
		Pushdown: true, BroadcastThreshold: DefaultBroadcastThreshold, Tuning: exec.Tuning{FanIn: DefaultFanIn, BackgroundMerge: true},

		Setting:    func(string) (string, bool) { return "", false },
		Settings:   func() []Setting { return nil },
		Statements: func() []Statement { return nil },
		Cursors:    func() []Cursor { return nil },
	}
	o.SetConfig = func(string, []string, bool) (string, error) {
		return "", pgerr.New(pgerr.InsufficientPrivilege, "cannot set a parameter outside its user's own session")
	}
	return o
}

// Statement is a row of pg_prepared_statements.
type Statement struct {
	Name, Source string
	Prepared     int64 // a timestamp
	Params       []value.OID
	Results      []value.OID // nil if it returns no rows
	FromSQL      bool
	Plans        int64 // executions, all shown as custom plans
}

// Cursor is a row of pg_cursors.
type Cursor struct {
	Name, Source                 string
	Created                      int64 // a timestamp
	Holdable, Binary, Scrollable bool
}

func (o *Options) path() catalog.Path {
	return catalog.Path{Database: o.Database, Schemas: o.SearchPath}
}

func (o *Options) bindEnv(ctx context.Context, current *catalog.Catalog) bind.Env {
	o.see(current)
	path := o.path()
	path.Context = ctx
	return bind.Env{Catalog: current, Path: path, Settings: &o.Values, Charge: o.Footprint.charger(ctx)}
}
