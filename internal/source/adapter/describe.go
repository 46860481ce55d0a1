package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/source"
)

// Listing describes a database.
type Listing struct {
	// Version changes when the tables do. It is empty if that cannot be told.
	Version string
	Tables  []*Table // none if Version was known
}

// Table describes a table or a view, under the database's own names.
type Table struct {
	Name, Comment string
	IsView        bool
	HidesColumns  bool    // from the user, who may not read them
	Definition    string  // of a view, in the database's dialect
	Rows          float64 // estimated; negative if unknown
	Bytes         int64
	Fields        []Field
	Indexes       []Index
	ForeignKeys   []ForeignKey
}

// Field describes a column.
type Field struct {
	Name string
	// Declaration has all that the flavor needs to know to read it.
	Declaration           string
	NotNull, InPrimaryKey bool
	Comment               string
}

// Index describes a B-tree. A primary one's columns must be unique under their PostgreSQL types, with NULL taken for a value.
type Index struct {
	Name            string
	Columns         []string
	Unique, Primary bool
	Distinct        float64 // the estimated number of values in its first column; 0 if unknown
}

// ForeignKey describes a reference to another table of the database.
type ForeignKey struct {
	Table               string
	Columns, Referenced []string
	OnUpdate, OnDelete  string // as in SQL
}

// described is the last description, and what it was made from.
type described struct {
	Listing
	description *catalog.Description
}

// schema is what the database's tables are in, so that they appear under the source's own name.
const schema = "public"

// DescribePatience is short because the writer may be waiting for the very transaction that wants the description.
const DescribePatience = time.Second

// Describe implements catalog.Source.
func (s *Source) Describe(ctx context.Context, _ *catalog.Registry, last *catalog.Description) (*catalog.Description, error) {
	before := s.described.Load()
	if before == nil || before.description != last {
		before = new(described)
	}
	var listing Listing
	err := s.pool.Borrow(ctx, func(c Conn) (err error) {
		listing, err = c.Describe(ctx, before.Version)
		for last == nil && errors.Is(err, ErrBeingChanged) {
			listing, err = c.Describe(ctx, "")
		}
		return err
	})
	if errors.Is(err, ErrBeingChanged) { // Each statement checks its own tables, so an old description does no harm.
		return last, nil
	} else if err != nil {
		return nil, s.translate(ctx, err)
	}
	tables := listing.Tables
	isKnown := listing.Version != "" && listing.Version == before.Version
	if before.description != nil && (isKnown || slices.EqualFunc(before.Tables, tables, isAlike)) {
		s.described.Store(&described{Listing{listing.Version, before.Tables}, last})
		return last, nil
	}
	l := &loader{Source: s, relations: names{}}
	d := &catalog.Description{Schemas: []string{schema}}
	for i, table := range tables {
		d.Tables = append(d.Tables, l.table(table, value.OID(i+1)))
	}
	byName := make(map[string]*algebra.Table, len(tables))
	for i, table := range tables {
		l.addIndexes(d.Tables[i], table.Indexes)
		byName[table.Name] = d.Tables[i]
	}
	for i, table := range tables {
		for _, key := range table.ForeignKeys {
			if target := byName[key.Table]; target != nil {
				l.addForeignKey(d.Tables[i], target, key)
			}
		}
	}
	s.described.Store(&described{listing, d})
	return d, nil
}

// estimateDrift is by what fraction an estimate must change to be worth a new catalog, which has all statements planned again.
const estimateDrift = 0.2

// isAlike reports whether two descriptions of a table differ only by a small drift in their estimates.
func isAlike(a, b *Table) bool {
	isNear := func(x, y float64) bool { return math.Abs(x-y) <= estimateDrift*math.Abs(x) }
	isSameIndex := func(x, y Index) bool {
		near := isNear(x.Distinct, y.Distinct)
		x.Distinct = y.Distinct
		return near && reflect.DeepEqual(x, y)
	}
	rest := *a
	rest.Rows, rest.Bytes, rest.Indexes = b.Rows, b.Bytes, b.Indexes
	return isNear(a.Rows, b.Rows) && isNear(float64(a.Bytes), float64(b.Bytes)) && slices.EqualFunc(a.Indexes, b.Indexes, isSameIndex) &&
		reflect.DeepEqual(&rest, b)
}

// names is those that are taken in one namespace.
type names map[string]bool

// claim returns a name as PostgreSQL can have it: no longer than its limit, and numbered if it would clash.
func (taken names) claim(wanted string) string {
	name := string(value.TruncateName([]byte(wanted)))
	for n := 2; taken[name]; n++ {
		name = string(value.TruncateName([]byte(fmt.Sprint(n, "_", wanted))))
	}
	taken[name] = true
	return name
}

type loader struct {
	*Source
	relations names
}

func (l *loader) table(from *Table, oid value.OID) *algebra.Table {
	table := &algebra.Table{
		Source: l.name, RemoteSchema: schema, RemoteName: from.Name, RemoteOID: oid, Name: l.relations.claim(from.Name),
		Rows: from.Rows, Analyzed: from.Rows >= 0, Bytes: from.Bytes, IsView: from.IsView, Comment: from.Comment,
		HidesColumns: from.HidesColumns, Forbidden: from.HidesColumns,
	}
	if !table.Analyzed {
		table.Rows = source.UnknownRows
	}
	if from.IsView {
		table.Definition = func(context.Context, bool) (string, error) { return from.Definition, nil }
	}
	taken := names{}
	for i, f := range from.Fields {
		column := l.flavor.Column(f.Name, f.Declaration)
		a := &algebra.Attribute{
			Name: taken.claim(f.Name), Number: int16(i + 1), Type: column.Type, Typmod: column.Typmod, NotNull: f.NotNull && !from.IsView,
			RemoteName: f.Name, Declaration: f.Declaration, Comment: f.Comment,
		}
		if column.Stored != "" || column.LocalTime != "" { // It may hold the zero date.
			a.NotNull = false
		}
		if column.Labels != nil {
			a.Collation, a.Distinct = collate.Enum(column.Labels), float64(len(column.Labels))
		}
		table.Attributes = append(table.Attributes, a)
	}
	return table
}

// columnList is some of a table's columns.
type columnList struct {
	attributes []*algebra.Attribute
	numbers    []int16
	sql        string
}

// find returns the named columns, unless the user may not see them all.
func find(table *algebra.Table, remote []string) (list columnList, found bool) {
	var quoted []string
	for _, name := range remote {
		at := slices.IndexFunc(table.Attributes, func(a *algebra.Attribute) bool { return strings.EqualFold(a.RemoteName, name) })
		if at < 0 {
			return list, false
		}
		a := table.Attributes[at]
		list.attributes = append(list.attributes, a)
		list.numbers = append(list.numbers, a.Number)
		quoted = append(quoted, algebra.QuoteName(a.Name))
	}
	list.sql = "(" + strings.Join(quoted, ", ") + ")"
	return list, len(remote) > 0
}

func (l *loader) addIndexes(table *algebra.Table, indexes []Index) {
	for _, from := range indexes {
		list, found := find(table, from.Columns)
		if !found {
			continue
		}
		// In these databases an index's name need only be unique in its table.
		name := from.Name
		if from.Primary {
			name = table.Name + "_pkey"
		} else if !strings.Contains(name, table.Name) {
			name = table.Name + "_" + name
		}
		index := &algebra.Index{
			Name: l.relations.claim(name), Method: "btree", Columns: list.numbers, Keys: len(list.numbers), Options: make([]int16, len(list.numbers)),
			Definition: "USING btree " + list.sql, Rows: table.Rows, Unique: from.Unique, Primary: from.Primary, Valid: true,
		}
		table.Indexes = append(table.Indexes, index)
		first := list.attributes[0]
		first.Distinct = max(first.Distinct, from.Distinct)
		if from.Unique && len(list.numbers) == 1 {
			first.Distinct = table.Rows
		}
		constraint := &algebra.Constraint{Name: index.Name, Kind: "u", Columns: list.numbers, Definition: "UNIQUE " + list.sql, Index: index.Name, Valid: true}
		if from.Primary {
			table.PrimaryKey, constraint.Kind, constraint.Definition = list.attributes, "p", "PRIMARY KEY "+list.sql
		}
		if from.Unique {
			table.Constraints = append(table.Constraints, constraint)
		}
	}
}

// actions has pg_constraint's letters, but for that of NO ACTION.
var actions = map[string]string{"RESTRICT": "r", "CASCADE": "c", "SET NULL": "n", "SET DEFAULT": "d"}

func (l *loader) addForeignKey(table, target *algebra.Table, from ForeignKey) {
	own, found := find(table, from.Columns)
	referenced, foundToo := find(target, from.Referenced)
	if !found || !foundToo {
		return
	}
	key := &algebra.Constraint{
		Name: l.relations.claim(table.Name + "_" + own.attributes[0].Name + "_fkey"), Kind: "f", Columns: own.numbers, Valid: true,
		Definition: "FOREIGN KEY " + own.sql + " REFERENCES " + schema + "." + algebra.QuoteName(target.Name) + referenced.sql,
		Referenced: target.RemoteOID, ReferencedColumns: referenced.numbers,
		OnUpdate: cmp.Or(actions[from.OnUpdate], "a"), OnDelete: cmp.Or(actions[from.OnDelete], "a"), Match: "s",
	}
	if key.OnUpdate != "a" {
		key.Definition += " ON UPDATE " + from.OnUpdate
	}
	if key.OnDelete != "a" {
		key.Definition += " ON DELETE " + from.OnDelete
	}
	for _, index := range target.Indexes {
		if index.Unique && slices.Equal(index.Columns, referenced.numbers) {
			key.Index = index.Name
		}
	}
	table.Constraints = append(table.Constraints, key)
}
