// Package system presents the catalog as PostgreSQL's pg_catalog and information_schema, with the functions that go with them.
//
// Every relation of PostgreSQL's exists, with all its columns. Those that describe something pgsmj has get their rows from a
// Go function, each time they are scanned; the rest are empty. The ordinary engine then filters and joins them, so no client's
// query is special.
package system

import (
	"context"
	"sync/atomic"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// View is the catalog as one statement sees it. It is safe for concurrent use.
type View struct {
	Catalog *catalog.Catalog
	Path    catalog.Path
	User    string
	// ParseType resolves a type's name, written as in SQL.
	ParseType func(name string) (t *value.Type, typmod int32, err error)
	// Session writes the rows of the relations that describe sessions rather than objects.
	Session func(relation string, w *Writer)

	indexed    atomic.Pointer[[2]*directory]
	knownRoles atomic.Pointer[[]string]
}

// latest keeps the directory of the latest catalog between statements.
var latest atomic.Pointer[directory]

// directories returns the shared objects, and then the session's temporary ones.
func (v *View) directories() [2]*directory {
	if both := v.indexed.Load(); both != nil {
		return *both
	}
	shared := latest.Load()
	if shared == nil || shared.catalog != v.Catalog.Shared() {
		shared = sharedDirectory(v.Catalog.Shared())
		latest.Store(shared)
	}
	both := [2]*directory{shared, temporaryDirectory(v.Catalog)}
	v.indexed.Store(&both)
	return both
}

// contents has what writes each relation's rows, by its name.
var contents = map[string]func(*View, *Writer){}

// Read emits some attributes of every row of a system relation.
func (v *View) Read(ctx context.Context, table *algebra.Table, attributes []*algebra.Attribute, emit func(*value.Batch) error) error {
	w := newWriter(ctx, table, attributes, emit)
	if write := contents[table.Name]; write != nil {
		write(v, w)
	} else {
		v.Session(table.Name, w)
	}
	w.flush()
	return w.err
}
