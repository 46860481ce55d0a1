// Package source says what a database must offer to be read by pgsmj. The kinds of database are its subpackages.
package source

import (
	"context"
	"errors"

	"pgsmj/algebra"
	"pgsmj/catalog"
	"pgsmj/memory"
	"pgsmj/spillstore"
	"pgsmj/value"
)

// StreamMemory is what one stream of a scan holds.
const StreamMemory = 256 * memory.KB

// ErrStale is wrapped by the error for a table that no longer is as the catalog describes it.
var ErrStale = errors.New("the catalog is out of date")

// Source is one database. It is safe for concurrent use.
type Source interface {
	catalog.Loader
	Dialect
	// Connect takes a connection, on which the first Open takes a snapshot. It waits for one to be free.
	Connect(ctx context.Context) (Snapshot, error)
	Close()
}

// Dialect writes the statements that a source is sent.
type Dialect interface {
	// CanFilter reports whether the source would evaluate a condition on a table exactly as pgsmj would.
	CanFilter(condition *algebra.Expr) bool
	// Write returns the statement for a query, all of whose filters passed CanFilter.
	Write(query *Query) string
}

// Query is a read of one table.
type Query struct {
	Table   *algebra.Table
	Only    bool // leaves out the tables that inherit from it
	Sample  *algebra.Sample
	Columns []*algebra.Column
	// SendForm is those of Columns that want an opaque attribute's binary form, not its text.
	SendForm algebra.ColumnSet
	Filters  []*algebra.Expr
	Limit    int64 // 0 is none
	// Streams is how many goroutines will read. More than one needs a splittable table and no limit.
	Streams int
	SQL     string // from Dialect.Write
}

// Statement is all that one client statement reads from one source.
type Statement struct {
	Queries  []*Query
	Settings *value.Settings
	// Store takes what a scan has not read yet, if its connection is needed meanwhile.
	Store *spillstore.Store
	// Alone says that no other statement will use the snapshot, which can then end with this one's last read.
	Alone bool
}

// Snapshot is one consistent view of a source.
type Snapshot interface {
	// Open locks the statement's tables and checks that they still match the catalog.
	Open(ctx context.Context, statement Statement) (Reader, error)
	// Close ends the source's transaction. Its readers must be closed first. It may be called twice.
	Close()
}

// Reader serves one statement's queries.
type Reader interface {
	// Scan returns the scan for one of the statement's queries.
	Scan(query *Query) Scan
	// Close gives back what the statement took. No Read may be running.
	Close()
}

// Scan is a query's result. It can be read once.
type Scan interface {
	// Read emits part of the result; all calls together emit the whole, and may be concurrent. A batch is valid only
	// during emit.
	Read(ctx context.Context, emit func(*value.Batch) error) error
}
