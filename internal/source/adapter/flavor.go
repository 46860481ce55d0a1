// Package adapter reads a database that is not PostgreSQL, so that it answers as one would.
//
// Such a database is given little to do: to scan tables, and to filter, join, group, order and limit them by the columns that it
// compares as PostgreSQL does. A Flavor says which those are, and how to talk to it. The rest is here.
package adapter

import (
	"context"
	"database/sql/driver"

	"pgsmj/catalog"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

// Flavor is one kind of database, at one address and under one login. It is safe for concurrent use.
type Flavor interface {
	// Address is as in source.Database, but leaves out the server's name.
	Address() (server catalog.Server, role string)
	// Connect is a pool.Opener. If waiting is unlikely to mend its failure, that is a *RefusalError.
	Connect(ctx context.Context, watch func(pool.Dial) pool.Dial) (Conn, error)
	// Column says how to read a Field.
	Column(name, declaration string) Column
	// Literal writes a value that is not null. It returns "" if the database might read another.
	Literal(t *value.Type, d value.Datum) string
	// Like writes a test that passes at least the text that PostgreSQL's LIKE does, and of a column that has Bytes no other.
	Like(operand, pattern string) string
}

// Conn is a connection. An error that the database reported, and that leaves the connection good, is a *ReportedError.
type Conn interface {
	pool.Conn
	// Query runs a statement, which stops if ctx ends. To close the rows before their end, end ctx first.
	Query(ctx context.Context, sql string) (driver.Rows, error)
	// Lock keeps a statement's tables as they are until Rest. The first call takes a snapshot, which lasts as long. If the
	// statement is alone, there will be no other.
	Lock(ctx context.Context, tables []string, alone bool) error
	// Fields returns those of a locked table.
	Fields(ctx context.Context, table string) ([]Field, error)
	// Read is Query for a statement that reads a table, whose Fields have been asked for.
	Read(ctx context.Context, statement Select) (driver.Rows, error)
	// Verify fails if what has been read so far may not all be of the snapshot.
	Verify() error
	// Describe lists the database's tables, unless its version is still the known one, which costs little to find out. After
	// waiting about DescribePatience for a lock, it fails with ErrBeingChanged.
	Describe(ctx context.Context, known string) (Listing, error)
	// Ping returns why the database cannot be read, or nil.
	Ping(ctx context.Context) error
	// Estimate returns how many rows a statement would return, or 0 if the database knows no better than pgsmj.
	Estimate(ctx context.Context, sql string) float64
	// Check is as in source.Database.
	Check(ctx context.Context, connections int) ([]source.Finding, error)
}

// Select is a statement that reads one table, or joins some whose columns have a KeyKind. Table is then any of them.
type Select struct {
	Table, SQL string
	Shortcut   *Shortcut // may be nil
	// Materialized, if set, gives the same rows. It is slower, but right even where a view would lose the repeated hour.
	Materialized string
	// Last says that only Rest will follow, so the transaction may end with the statement's last row.
	Last bool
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
	// Collate, if set, gives a literal the collation that a comparison with Operand needs. One in a list is enough.
	Collate func(literal string) string
	// LocalTime, if set, is a timestamp within a day of Operand, which unlike that may have an index.
	LocalTime string
	// Stored, if set, is Operand with its index. It has a value below all others for some that read as NULL, as the zero date does.
	Stored   string
	Fidelity Fidelity
	Summable bool // the database's sum of it is exact, and cannot overflow

	// Bytes and GroupBy, if set, are equal just where PostgreSQL finds the values equal, whatever the Fidelity. The first can be
	// compared with a literal and with another column's, and the second is a list for GROUP BY.
	Bytes, GroupBy string
	// KeyKind, if set, is shared by the columns in whose indexes a join can seek its values.
	KeyKind string
	// Labels has an enum's values, in order. Position, if set, is the SQL for a value's place among them.
	Labels   []string
	Position string
	// Part, if set, writes a function of the Operand, such as "date" or "extract year", or returns "". The result equals and sorts
	// as PostgreSQL's does.
	Part func(operand, function string) string

	// HidesNulls says that more values may read as NULL than IsNull finds.
	HidesNulls bool
	// Respell, if set, writes the other literal that the column may hold for a value. It is only compared for equality.
	Respell func(value.Datum) string
	// Misfit, if set, is true of the values that do not fit, and of no other but NULL. FaithfulGroupBy, if set, groups those that do.
	Misfit, FaithfulGroupBy string
	// SumsInHalves is for integers whose sum the database keeps in 64 bits.
	SumsInHalves bool
}
