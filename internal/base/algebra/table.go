package algebra

import (
	"context"
	"slices"
	"strings"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// The sources of the tables that pgsmj holds itself. No other source's name may start with pg_.
const (
	SystemSource    = "pg_catalog"
	TemporarySource = "pg_temp"
	StoredSource    = "pg_stored"
)

// ShardColumn is the last column of a table that has Shards. It holds the schema of each row's shard.
const ShardColumn = "_shard"

// Table describes a relation: a source's table or view, one of pgsmj's views, a temporary table or a system catalog. It
// is immutable.
type Table struct {
	Source       string // that scans it; a plain view of pgsmj's is expanded, and has none
	RemoteSchema string
	RemoteName   string // of a table that is not PostgreSQL's, whose name may be too long
	RemoteOID    value.OID
	Schema, Name string // as clients see it
	OID          value.OID
	Attributes   []*Attribute
	PrimaryKey   []*Attribute
	Rows         float64 // estimated
	Bytes        int64   // on the source's disk; 0 if unknown
	// Lockable tables can be locked before the snapshot is taken. Splittable ones can be read in ranges.
	Lockable, Splittable bool
	Partitioned          bool // so that ONLY finds no rows in it
	Inherited            bool // by other tables, whose rows its constraints do not cover
	Plain                bool // all of it may be read, and that runs no view, policy or foreign wrapper
	// RemoteKind is pg_class's letter at a PostgreSQL source, and Secured says that row security applies to the role there.
	RemoteKind string
	Secured    bool
	Standalone bool // reading it reads no other relation, as a view, a policy or a partitioned table would
	Outline    bool // only its names and kind are known; the catalog gives statements another Table, which has the rest

	// View is set for one of pgsmj's views, Stored too if that is materialized, and Contents for a temporary table.
	View     *View
	Stored   *Stored
	Contents Contents
	// Shards is set for the union of those tables. Unreadable says why a shard that has no Attributes cannot be read. It may stand
	// in for all that a source has, and its Schema is then the source's name.
	Shards     []*Table
	Unreadable error
	// HidesColumns says that the source lists only the columns that its role may read, and that there are others.
	HidesColumns bool

	// The rest only describes the table to clients. Its SQL is the source's, with every name qualified.
	IsPartition bool
	IsView      bool
	Analyzed    bool // Rows is more than a guess
	Comment     string
	Forbidden   bool                                                   // the source's role may not select all of it
	Hidden      bool                                                   // nor any of it, so that the catalogs do not list it
	Definition  func(ctx context.Context, pretty bool) (string, error) // of a source's view
	Indexes     []*Index
	Constraints []*Constraint
}

// IsSystem reports whether t is a relation of pg_catalog or information_schema.
func (t *Table) IsSystem() bool { return t.Source == SystemSource }

// IsOwn reports whether pgsmj holds or defines t itself.
func (t *Table) IsOwn() bool { return t.View != nil || t.Contents != nil || t.IsSystem() }

// KeyHolds reports whether the primary key is unique in all the rows that reading the table gives. A partitioned
// table's is not enforced until every partition has its index.
func (t *Table) KeyHolds() bool {
	return !t.Inherited && !slices.ContainsFunc(t.Indexes, func(index *Index) bool { return index.Primary && !index.Valid })
}

// IndexOn reports whether an index leads with the attributes, and so finds rows by them and returns rows in their order.
func (t *Table) IndexOn(attributes ...*Attribute) bool {
	return slices.ContainsFunc(t.Indexes, func(index *Index) bool {
		return index.IsPlain() && index.Keys >= len(attributes) &&
			slices.EqualFunc(index.Columns[:len(attributes)], attributes, func(n int16, a *Attribute) bool { return n == a.Number })
	})
}

// IsPlain reports whether the index has all the rows, in the order of its columns.
func (i *Index) IsPlain() bool {
	// The definition would name a collation or an operator class that is not the column's own.
	return i.Method == "btree" && i.Valid && i.Predicate == "" && !strings.Contains(i.Definition, " COLLATE ") && !strings.Contains(i.Definition, "_ops")
}

// View is a query that is stored under a name.
type View struct {
	SQL string // a SELECT that means the same under any search path
}

// Contents is the rows of a table that pgsmj holds. They never change.
type Contents interface {
	// Read emits some attributes of every row. A batch is valid only during emit. Reads may be concurrent.
	Read(ctx context.Context, attributes []*Attribute, emit func(*value.Batch) error) error
}

// FlagTypmod marks a smallint that also serves as a boolean, as MySQL's tinyint(1) does.
const FlagTypmod int32 = 1

// ShownTypmod returns the modifier that clients are told of. PostgreSQL's smallint has none.
func ShownTypmod(t *value.Type, typmod int32) int32 {
	if t == value.Int2 || t == value.Int2.Array {
		return value.NoTypmod
	}
	return typmod
}

// Attribute describes a table's column.
type Attribute struct {
	Name    string
	Number  int16
	Type    *value.Type
	Typmod  int32
	NotNull bool
	// Caseless marks a column that a view or a temporary table has from MySQL or SQLite, whose name can be written in any case.
	Caseless bool
	// DefaultValue is the default of a temporary table's column, or nil.
	DefaultValue *Expr
	// RemoteType is the OID that the source reports for the column.
	RemoteType value.OID
	// RemoteName and Declaration are the column's in a source that is not PostgreSQL.
	RemoteName, Declaration string
	// Retyped says that such a column is to be read as Type, whatever its Declaration.
	Retyped bool
	// Collation is nil for a type that has none. A column with its database's default has pgsmj's default, which may
	// differ from RemoteCollation.
	Collation       *collate.Collation
	RemoteCollation collate.Spec

	Distinct     float64 // estimated number of values; 0 if unknown
	NullFraction float64
	Width        int      // average, in bytes; 0 if unknown
	Frequent     []string // the text of the few values, among many, that each fill a good part of the column

	// The rest only describes the column to clients.
	Domain              *value.Type // that it is declared as, of which Type is the base
	DomainSchema        string      // of a temporary table's Domain: where to look for its present constraints
	Default, Comment    string
	PrettyDefault       string    // with fewer parentheses
	Sequence            *Sequence // that it owns
	Identity, Generated byte      // pg_attribute's letters, or 0
}

// Sequence describes the sequence of a serial or identity column. It is in the table's schema.
type Sequence struct {
	Name                              string
	Type                              value.OID
	Start, Increment, Min, Max, Cache int64
	Cycle                             bool
}

// Index describes an index of a source's table.
type Index struct {
	Name, Method, Comment string
	// Columns has the numbers of the attributes, with 0 for an expression. The first Keys of them are searched.
	Columns []int16
	Keys    int
	Options []int16  // pg_index's indoption
	Terms   []string // each column's name or expression; nil if there are no expressions
	// Attributes are the index's own, where they may differ from the table's.
	Attributes []*Attribute
	// Definition is CREATE INDEX from USING on, and Pretty, unless empty, the same with fewer parentheses.
	Definition, Pretty         string
	Predicate, PrettyPredicate string
	Rows                       float64
	Bytes                      int64

	Unique, Primary, Exclusion, Valid, Clustered, Deferrable bool
}

// Constraint describes a constraint of a table.
type Constraint struct {
	Name, Comment string
	Kind          string // pg_constraint's letter
	Columns       []int16
	// Definition is its clause of CREATE TABLE, and Pretty, unless empty, the same with fewer parentheses.
	Definition, Pretty          string
	Index                       string // that enforces it; of a foreign key, the referenced table's
	Deferrable, Deferred, Valid bool

	// Of a foreign key: the RemoteOID of the table that it refers to, and pg_constraint's letters.
	Referenced                value.OID
	ReferencedColumns         []int16
	OnUpdate, OnDelete, Match string
}
