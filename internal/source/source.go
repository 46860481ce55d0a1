// Package source says what it takes to be read by pgsmj. The kinds of source are its subpackages.
package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source/pool"
	"pgsmj/spillstore"
)

const (
	// StreamMemory is what one stream of a scan holds.
	StreamMemory = 256 * memory.KB
	// IndexedFraction of a table's rows take about as long to find by an index as all take to scan.
	IndexedFraction = 0.1
	// EstimateTimeout is short, since a guess is better than a wait, for a lock or for a connection.
	EstimateTimeout = time.Second
	// UnknownRows is the guess for a view, or a table that has no statistics.
	UnknownRows = 10_000
)

// ErrStale is wrapped by the error for a table that no longer is as the catalog describes it.
var ErrStale = errors.New("the catalog is out of date")

// ColumnsChanged returns the ErrStale for a table that is still there.
func ColumnsChanged(table *algebra.Table) error {
	return fmt.Errorf("%w: %w", ErrStale,
		pgerr.New(pgerr.SerializationFailure, `the columns of "%s.%s" have changed`, table.Schema, table.Name).
			WithHint("Run the statement again."))
}

// TableChanged is ColumnsChanged for the rest of a table's definition.
func TableChanged(table *algebra.Table) error {
	return fmt.Errorf("%w: %w", ErrStale,
		pgerr.New(pgerr.SerializationFailure, `the definition of "%s.%s" has changed`, table.Schema, table.Name).
			WithHint("Run the statement again."))
}

// Source is anything whose tables can be described and scanned. It is safe for concurrent use.
//
// The rest is optional, and each ability is an interface of its own: Dialect for running SQL, DividedScan for a scan in ranges of a
// key, Evaluator for computing functions, and catalog.Remote for being out of reach. A source that has no Dialect is given only
// queries that scan some columns of one table.
type Source interface {
	catalog.Source
	Scanner
}

// Scanner is the half of a Source that statements use. It is all there is to those whose tables pgsmj describes itself.
type Scanner interface {
	// Connect takes a connection, on which the first Open takes a snapshot. A Database is given a slot of its
	// Allotment, which it uses up.
	Connect(ctx context.Context, slot pool.Slot) (Snapshot, error)
}

// Database is a source that is reached over connections, and runs SQL.
type Database interface {
	Source
	Dialect
	catalog.Remote
	// Allotment returns the connections that it draws on.
	Allotment() *pool.Allotment
	// Address returns where the source is, as a foreign server with no mappings, and the role that it is read as.
	Address() (server catalog.Server, role string)
	// Check logs in, and says what would keep the source from serving well over so many connections.
	Check(ctx context.Context, connections int) []Finding
}

// Dialect writes the statements that a source is sent. Its errors complete the sentence "The source …".
type Dialect interface {
	// Vet returns why the source might not compute an expression over its tables' columns exactly as pgsmj would, or nil.
	Vet(e *algebra.Expr) error
	// Write returns the statement for a query, less its Late conditions, or why the source cannot run it.
	Write(query *Query) (string, error)
	// Estimate asks how many rows each query would return. It is brief, and leaves 0 where it has no answer.
	Estimate(ctx context.Context, queries []*Query) []float64
}

// InexactFilterer is a Dialect that has a use for some conditions that it cannot test exactly.
type InexactFilterer interface {
	// FiltersInexactly reports whether the source can drop some of the rows that fail a condition, and none that pass it.
	FiltersInexactly(e *algebra.Expr) bool
}

// Query is a part of a plan that one source runs.
type Query struct {
	Source  string
	Plan    algebra.Node
	Tables  []*algebra.Table // that Plan reads
	Columns []*algebra.Column
	// InexactFilters are conditions on a scan that are tested after it. The source may drop rows that fail them.
	InexactFilters []*algebra.Expr
	// SendForm is those of Columns that want an opaque attribute's binary form, not its text.
	SendForm algebra.ColumnSet
	// Streams is how many goroutines will read. More than one needs a plan whose algebra.DivisibleScan is of a splittable
	// table or a materialized view.
	Streams int
	// Ranges, for a materialized view, says which stream reads which keys. If it is nil, any division will do.
	Ranges *algebra.Ranges
	// FirstRows says that an index has the plan's order, and that few of the rows may be read.
	FirstRows bool
	Repeated  bool   // it may be scanned any number of times, and not just once
	SQL       string // from Dialect.Write
}

// Attributes returns those of the Columns of a query that only scans a table.
func (q *Query) Attributes() []*algebra.Attribute {
	attributes := make([]*algebra.Attribute, len(q.Columns))
	for i, c := range q.Columns {
		attributes[i] = c.Attribute
	}
	return attributes
}

// Restriction is what a Late condition of a query has turned out to be. The source is free to ignore it.
type Restriction struct {
	Late *algebra.Expr
	// Condition is the whole of it, unless Keys is set. Then Condition is an equality, whose first argument must equal one
	// of Keys, as is expected of Fraction of the rows.
	Condition *algebra.Expr
	Keys      *value.Vector
	Fraction  float64
	// Probe, if set, takes the place of all those. Only the rows that it finds for the constants of Outer are needed.
	Probe *algebra.Probe
	Outer [][]*algebra.Expr
}

// AnyOf returns the whole condition of a restriction that has Keys.
func (r Restriction) AnyOf() *algebra.Expr {
	keys := value.AppendArray(nil, []value.Dimension{{Length: int32(r.Keys.Len()), Lower: 1}}, r.Keys)
	test := r.Condition.WithArgs(r.Condition.Args[0], algebra.NewConst(r.Keys.Type.Array, value.Datum{Bytes: keys}))
	test.Op = algebra.AnyOf
	return test
}

// Part returns a restriction to the Keys from one position and before another, which may be past their end.
func (r Restriction) Part(from, to int) Restriction {
	all := &value.Batch{Rows: r.Keys.Len(), Columns: []*value.Vector{r.Keys}}
	r.Keys = all.Slice(from, min(to, all.Rows)).Columns[0]
	return r
}

// SuitsIndex reports whether an index of a table would find the rows with the restriction's Keys sooner than a scan.
func (r Restriction) SuitsIndex(table *algebra.Table) bool {
	key := r.Condition.Args[0].Plain()
	return r.Fraction < IndexedFraction && key.Op == algebra.ColumnRef && table.IndexOn(key.Column.Attribute)
}

// Statement is all that one client statement reads from one source.
type Statement struct {
	Queries  []*Query
	Settings *value.Settings
	// LockTimeout bounds each wait for a lock, unless it is 0.
	LockTimeout time.Duration
	// Store takes what a scan has not read yet, if its connection is needed meanwhile.
	Store *spillstore.Store
	// Imported, if set, names a snapshot that a PostgreSQL source has exported, to be used in place of a new one.
	Imported string
	// Profiled asks for the Reader to know its Freshness.
	Profiled bool
	// Alone says that no other statement will use the snapshot, which can then end with this one's last read.
	Alone bool
	// Lookup, if the statement is Alone, runs its only query with Arguments. Open then returns an Answer.
	Lookup    *Lookup
	Arguments []value.Datum
}

// Tables returns the tables that the statement reads, each once.
func (s Statement) Tables() (tables []*algebra.Table) {
	for _, query := range s.Queries {
		for _, table := range query.Tables {
			if !slices.Contains(tables, table) {
				tables = append(tables, table)
			}
		}
	}
	return tables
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
	Scan(query *Query, restrictions []Restriction) Scan
	// Freshness is known if the statement is Profiled.
	Freshness() Freshness
	// Close gives back what the statement took. No Read may be running.
	Close()
}

// Freshness says how old the data that a statement reads is.
type Freshness struct {
	Snapshot string // when it was taken; empty if not known
	// Replica marks a standby. Its Lag is the age of the last commit that it has replayed, or 0 if it has all that it was sent.
	Replica bool
	Lag     time.Duration
}

// Scan is a query's result. It can be read once.
type Scan interface {
	// Read emits part of the result; all calls together emit the whole, and may be concurrent. A batch is valid only
	// during emit.
	Read(ctx context.Context, emit func(*value.Batch) error) error
}

// DividedScan is a Scan of blocks, in which each stream has a part of its own.
type DividedScan interface {
	Scan
	ReadPart(ctx context.Context, part int, emit func(*value.Batch) error) error
	// Blocks returns how many may hold rows that the query wants, and how many there are.
	Blocks() (wanted, all int)
}
