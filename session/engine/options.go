package engine

import (
	"context"
	"time"

	"pgsmj/bind"
	"pgsmj/catalog"
	"pgsmj/charset"
	"pgsmj/value"
)

// Options is what a session's state contributes to one statement.
type Options struct {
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
	// Narrate tells the client how a query is getting on. Only the session's own goroutine calls it.
	Narrate func(context.Context, Progress) error

	Pushdown           bool              // pgsmj.pushdown
	ForceMergeJoin     bool              // pgsmj.join_method = merge
	BroadcastThreshold int64             // pgsmj.broadcast_threshold, in bytes; negative for none
	ForceSpill         bool              // pgsmj.force_spill
	FanIn              int               // pgsmj.sort_fan_in
	BackgroundMerge    bool              // pgsmj.background_merge
	SpillCompression   bool              // pgsmj.spill_compression
	Workers            int               // pgsmj.workers; 0 is one per core
	ProgressInterval   time.Duration     // pgsmj.progress_interval; 0 is never
	Snapshots          map[string]string // pgsmj.snapshots, by source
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

func (o *Options) bindEnv(current *catalog.Catalog) bind.Env {
	o.see(current)
	return bind.Env{Catalog: current, Path: o.path(), Settings: &o.Values}
}
