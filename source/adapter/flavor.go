// Package adapter reads a database that is not PostgreSQL, so that it answers as one would.
//
// Such a database is given little to do: to scan one table, and to filter, group, order and limit it by the columns that it
// compares as PostgreSQL does. A Flavor says which those are, and how to talk to it. The rest is here.
package adapter

import (
	"context"
	"database/sql/driver"

	"pgsmj/catalog"
	"pgsmj/source"
	"pgsmj/source/pool"
	"pgsmj/value"
)

// Flavor is one kind of database, at one address and under one login. It is safe for concurrent use.
type Flavor interface {
	// Address is as in source.Source, but leaves out the server's name.
	Address() (server catalog.Server, role string)
	// Connect is a pool.Opener. If waiting is unlikely to mend its failure, that is a *RefusalError.
	Connect(ctx context.Context, watch func(pool.Dial) pool.Dial) (Conn, error)
	// Column says how to read a Field.
	Column(name, declaration string) Column
	// Literal writes a value that is not null. It returns "" if the database might read another.
	Literal(t *value.Type, d value.Datum) string
	// Like writes a test that passes at least the text that PostgreSQL's LIKE does.
	Like(operand, pattern string) string
}

// Conn is a connection. An error that the database reported, and that leaves the connection good, is a *ReportedError.
type Conn interface {
	pool.Conn
	// Query runs a statement, which stops if ctx ends. To close the rows before their end, end ctx first.
	Query(ctx context.Context, sql string) (driver.Rows, error)
	// Begin takes a snapshot, which lasts until Rest.
	Begin(ctx context.Context) error
	// Lock keeps a table's fields as they are until Rest, and returns them.
	Lock(ctx context.Context, table string) ([]Field, error)
	// Tables describes the database.
	Tables(ctx context.Context) ([]*Table, error)
	// Estimate returns how many rows a statement would return, or 0 if the database knows no better than pgsmj.
	Estimate(ctx context.Context, sql string) float64
	// Check is as in source.Source.
	Check(ctx context.Context, connections int) ([]source.Finding, error)
}

// Fidelity is how like PostgreSQL a database is, when it compares a column or tests a condition.
type Fidelity uint8

// The fidelities, from the least.
const (
	// Blind is not to be trusted.
	Blind Fidelity = iota
	// Coarse finds equal all that is, and perhaps more, such as text in another case.
	Coarse
	// Faithful is right about the values that fit the column's type. pgsmj must still see those that pass.
	Faithful
	// Exact needs no second look, and also sorts and groups as PostgreSQL does.
	Exact
)

// Column is how a field is presented, fetched and compared.
type Column struct {
	Type   *value.Type
	Typmod int32
	// Decode stores a value that is not null, and reports whether it fits the type.
	Decode func(to Cell, raw driver.Value) bool

	// The SQL that selects it, that compares it, and that asks whether it is null.
	Fetch, Operand, IsNull string
	// WideOperand, if set, is for comparing it with text that is not all ASCII.
	WideOperand string
	Fidelity    Fidelity
	Summable    bool // the database's sum of it is exact, and cannot overflow
}
