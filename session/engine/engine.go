// Package engine takes a query from its parse tree to encoded rows: it binds, plans, admits and runs it.
package engine

import (
	"context"
	"log/slog"

	"pgsmj/bind"
	"pgsmj/pgerr"
	"pgsmj/value"
)

// Source names a database to read.
type Source struct {
	Name           string
	URL            string // a URL or a key=value string
	MaxConnections int
}

// Config is what an Engine is made from.
type Config struct {
	Sources    []Source
	Memory     int64  // the budget of all queries together, in bytes
	SpillDir   string // created if missing
	SpillLimit int64  // the most that all queries together may hold on disk; 0 leaves only the free-space floor
	Log        *slog.Logger
}

// Engine is the state that all sessions share.
type Engine struct{}

// New connects to the sources and reads their catalogs. Its errors name the source, and never hold a password.
func New(context.Context, Config) (*Engine, error) { return &Engine{}, nil }

// Close disconnects from the sources. Every Client must be closed first.
func (*Engine) Close() {}

// Client is one session's use of the engine. It is not safe for concurrent use.
type Client struct{}

// NewClient returns a client outside any transaction.
func (*Engine) NewClient() *Client { return &Client{} }

// HoldSnapshots makes every statement until EndTransaction see one snapshot per source, as REPEATABLE READ does.
func (*Client) HoldSnapshots() {}

// EndTransaction releases what HoldSnapshots kept. Every Rows must be closed first. A session ends with it, too.
func (*Client) EndTransaction() {}

// Column describes a column of a result.
type Column struct {
	Name      string
	Type      *value.Type
	Typmod    int32
	Table     value.OID // 0 unless the column comes straight from a table
	Attribute int16
}

// Prepared is a SELECT, VALUES or EXPLAIN with its names and types resolved. It holds no resources.
type Prepared struct {
	Params  []*value.Type
	Columns []Column
	Explain bool // the command tag is EXPLAIN, not SELECT n
}

// Prepare binds a query. declared holds the parameter types that the client gave, with 0 for those to infer.
func (*Client) Prepare(_ context.Context, _ *bind.Statement, declared []value.OID, _ *Options) (*Prepared, error) {
	return nil, pgerr.Unsupported("queries")
}

// Argument is a parameter's value as the client sent it. Nil Data is NULL.
type Argument struct {
	Data   []byte
	Binary bool
}

// Rows is a query's result. It is not safe for concurrent use.
type Rows struct{}

// Bind decodes one argument per parameter and plans the query; binary has an entry per result column. It keeps no
// reference to its arguments. Nothing runs until the first Next.
func (*Client) Bind(_ context.Context, _ *Prepared, _ []Argument, binary []bool, _ *Options) (*Rows, error) {
	return nil, pgerr.Unsupported("queries")
}

// Chunk is a run of whole DataRow messages.
type Chunk struct {
	Data []byte
	Rows int
}

// Next waits for more rows, which are valid until the next call. A chunk of no rows is the end. ctx covers this call
// only, so a suspended portal outlives it; but if ctx ends during the call, the query stops with ctx's cause.
func (*Rows) Next(context.Context) (Chunk, error) { return Chunk{}, nil }

// Close stops the query if it still runs, and returns once all that it held is released. It may be called twice.
func (*Rows) Close() {}
