package adapter

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"pgsmj/algebra"
	"pgsmj/catalog"
	"pgsmj/source"
	"pgsmj/value"
	"pgsmj/value/collate"
)

// Table describes a table or a view, under the database's own names.
type Table struct {
	Name, Comment string
	IsView        bool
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
	Declaration string
	NotNull     bool
	Comment     string
}

// Index describes a B-tree. A primary one's columns must be unique and not null under their PostgreSQL types.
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
	tables      []*Table
	description *catalog.Description
}

// schema is what the database's tables are in, so that they appear under the source's own name.
const schema = "public"

// Describe implements catalog.Loader.
func (s *Source) Describe(ctx context.Context, registry *catalog.Registry, last *catalog.Description) (*catalog.Description, error) {
	var tables []*Table
	err := s.pool.Borrow(ctx, func(c Conn) (err error) {
		tables, err = c.Tables(ctx)
		return err
	})
	if err != nil {
		return nil, s.translate(ctx, err)
	}
	if before := s.described.Load(); before != nil && before.description == last && reflect.DeepEqual(before.tables, tables) {
		return last, nil
	}
	l := &loader{Source: s, collation: registry.Collation(collate.NewDefault(collate.C.Spec)), relations: names{}}
	d := &catalog.Description{Schemas: []string{schema}, Collations: []*collate.Collation{l.collation}}
	for i, table := range tables {
		d.Tables = append(d.Tables, l.table(table, value.OID(i+1)))
	}
	for i, table := range tables {
		l.addIndexes(d.Tables[i], table.Indexes)
	}
	for i, table := range tables {
		for _, key := range table.ForeignKeys {
			if at := slices.IndexFunc(tables, func(t *Table) bool { return t.Name == key.Table }); at >= 0 {
				l.addForeignKey(d.Tables[i], d.Tables[at], key)
			}
		}
	}
	s.described.Store(&described{tables, d})
	return d, nil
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
	collation *collate.Collation // of all text
	relations names
}

func (l *loader) table(from *Table, oid value.OID) *algebra.Table {
	table := &algebra.Table{
		Source: l.name, RemoteSchema: schema, RemoteName: from.Name, RemoteOID: oid, Name: l.relations.claim(from.Name),
		Rows: from.Rows, Analyzed: from.Rows >= 0, Bytes: from.Bytes, IsView: from.IsView, Comment: from.Comment,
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
		if a.Type.Collatable {
			a.Collation = l.collation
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
		list.attributes, list.numbers, quoted = append(list.attributes, a), append(list.numbers, a.Number), append(quoted, algebra.QuoteName(a.Name))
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
		if first.Distinct = max(first.Distinct, from.Distinct); from.Unique && len(list.numbers) == 1 {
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
