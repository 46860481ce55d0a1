package engine

import (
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
	StatementStart int64    // as a timestamp
	SearchPath     []string // nil until the user sets one
	// Setting looks up a run-time parameter, for current_setting.
	Setting  func(name string) (value string, ok bool)
	Settings func() []Setting

	Pushdown         bool // pgsmj.pushdown
	ForceMergeJoin   bool // pgsmj.join_method = merge
	ForceSpill       bool // pgsmj.force_spill
	FanIn            int  // pgsmj.sort_fan_in
	BackgroundMerge  bool // pgsmj.background_merge
	SpillCompression bool // pgsmj.spill_compression
	Workers          int  // pgsmj.workers; 0 is one per core
}

func (o *Options) path() catalog.Path {
	return catalog.Path{Database: o.Database, Schemas: o.SearchPath}
}

func (o *Options) bindEnv(current *catalog.Catalog) bind.Env {
	o.see(current)
	return bind.Env{Catalog: current, Path: o.path(), Settings: &o.Values}
}
