package system

import (
	"cmp"
	"fmt"
	"slices"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// OIDs that are the same in every PostgreSQL, and that clients rely on.
const (
	ownerOID         value.OID = 10 // the session's user, who appears to own all that was not defined in SQL
	catalogSchemaOID value.OID = 11
	publicSchemaOID  value.OID = 2200
	heapOID          value.OID = 2
	tablespaceOID    value.OID = 1663
	utf8Encoding               = 6
	pageSize                   = 8192
)

var fixedSchemas = map[string]value.OID{"pg_catalog": catalogSchemaOID, "public": publicSchemaOID, "information_schema": 13000}

var fixedCollations = map[string]value.OID{"default": 100, "C": 950, "POSIX": 951}

// object is what all things with an OID have.
type object struct {
	oid          value.OID
	schema, name string
	namespace    value.OID
}

// class is a row of pg_class: a table, a view, an index, a sequence, or the fields of a composite type.
type class struct {
	object
	kind       byte
	rowType    value.OID
	attributes []*algebra.Attribute
	table      *algebra.Table     // of an index or a sequence, the one that it belongs to
	owner      *algebra.Attribute // of a sequence
	index      *algebra.Index
	indexes    []*class
}

// constraint is a row of pg_constraint.
type constraint struct {
	object
	*algebra.Constraint
	on, referenced *class
}

// typeEntry is a row of pg_type. A table's row type, and its array, have no Type.
type typeEntry struct {
	object
	*value.Type
	class          *class
	element, array value.OID
	domain         *domain
}

// directory gives a catalog's objects OIDs, and finds them by those. It is immutable once built.
type directory struct {
	catalog      *catalog.Catalog
	listings     []*catalog.Listing // that stand for the catalog's outlines
	schemas      listing[object]
	classes      listing[class]
	unlisted     listing[class] // the tables of which the user may read nothing, which can still be named
	constraints  listing[constraint]
	domainChecks listing[domainCheck]
	comments     listing[comment]
	types        listing[typeEntry]
	functions    listing[algebra.Function]
	operators    listing[algebra.Function]
	collations   listing[collate.Collation]
	// remote finds a source's table by the names that the source has for it.
	remote map[remoteName]*class
	// parts finds the classes that are neither tables nor views, by their bare names.
	parts map[string][]*class
}

type remoteName struct{ source, schema, name string }

func sharedDirectory(c *catalog.Catalog, listings []*catalog.Listing) *directory {
	d := &directory{catalog: c, listings: listings, remote: map[remoteName]*class{}, parts: map[string][]*class{}}
	for _, name := range append([]string{"pg_catalog", "information_schema"}, c.Schemas()...) {
		d.addSchema(name)
	}
	for _, t := range append(builtin.AllTypes(), sortedByName(c.Types(), func(t *value.Type) string { return t.Schema + t.Name })...) {
		d.addType(t)
	}
	tables := sortedByName(c.ListedTables(listings), func(t *algebra.Table) string { return t.Schema + t.Name })
	listed := slices.Clone(builtin.Relations())
	for _, table := range tables {
		if table.Hidden {
			d.unlisted.add(table.OID, d.newClass(table))
		} else {
			listed = append(listed, table)
		}
	}
	d.addTables(listed)
	for _, part := range d.classes.all {
		if !part.isRelation() {
			d.parts[part.name] = append(d.parts[part.name], part)
		}
	}
	for _, f := range builtin.AllOperators() {
		d.operators.add(operatorOID(c, f), f)
	}
	for _, f := range append(builtin.AllFunctions(), sortedByName(c.OwnFunctions(), (*algebra.Function).Signature)...) {
		d.functions.add(f.OID, f)
	}
	for _, collation := range sortedByName(c.Collations(), func(c *collate.Collation) string { return c.Name }) {
		d.collations.add(collationOID(c, collation), collation)
	}
	for source, description := range c.Descriptions() {
		d.addNotes(source, &description.Notes)
	}
	return d
}

func temporaryDirectory(c *catalog.Catalog) *directory {
	d := &directory{catalog: c, remote: map[remoteName]*class{}}
	if len(c.Temporary()) > 0 {
		d.addSchema(catalog.TemporarySchema)
		d.addTables(c.Temporary())
	}
	return d
}

func sortedByName[T any](items []T, name func(T) string) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	return items
}

// namedOID returns PostgreSQL's own OID for an object if it has a fixed one, and otherwise the catalog's.
func namedOID(c *catalog.Catalog, fixed map[string]value.OID, kind, name string) value.OID {
	if oid := fixed[name]; oid != 0 {
		return oid
	}
	return c.OID(kind + " " + name)
}

func schemaOID(c *catalog.Catalog, name string) value.OID {
	return namedOID(c, fixedSchemas, "schema", name)
}

func collationOID(c *catalog.Catalog, collation *collate.Collation) value.OID {
	if collation == nil {
		return 0
	}
	if collation.IsEnum() { // It is not in pg_collation, and no client could name it.
		collation = c.DefaultCollation
	}
	return namedOID(c, fixedCollations, "collation", collation.Name)
}

func (d *directory) object(oid value.OID, schema, name string) object {
	return object{oid: oid, schema: schema, name: name, namespace: schemaOID(d.catalog, schema)}
}

// part names an object that belongs to another.
func (d *directory) part(of object, kind, name string) object {
	of.oid, of.name = d.catalog.OID(fmt.Sprint(kind, " ", of.oid, " ", name)), name
	return of
}

func (d *directory) addSchema(name string) {
	oid := schemaOID(d.catalog, name)
	d.schemas.add(oid, &object{oid: oid, name: name})
}

func (d *directory) addType(t *value.Type) {
	entry := d.types.add(t.OID, &typeEntry{object: d.object(t.OID, t.Schema, t.Name), Type: t})
	if t.Category == value.ArrayCategory && t.Base == nil || t == builtin.TypeNamed("_record") {
		entry.element = t.Element.OID
	}
	if t.Array != nil {
		entry.array = t.Array.OID
	}
	if t.OID < value.FirstUserOID {
		return
	}
	if t.Array != nil {
		d.addType(t.Array)
	}
	if t.IsRecord() {
		entry.class = &class{object: d.part(entry.object, "fields", t.Name), kind: 'c', rowType: t.OID}
		for i, f := range t.Fields {
			entry.class.attributes = append(entry.class.attributes,
				&algebra.Attribute{Name: f.Name, Number: int16(i + 1), Type: f.Type, Typmod: f.Typmod, Collation: f.Collation})
		}
		d.classes.add(entry.class.oid, entry.class)
	}
}

func (d *directory) addTables(tables []*algebra.Table) {
	type remoteOID struct {
		source string
		oid    value.OID
	}
	byRemoteOID := map[remoteOID]*class{}
	for _, table := range tables {
		c := d.addTable(table)
		d.remote[remoteName{table.Source, table.RemoteSchema, table.Name}] = c
		byRemoteOID[remoteOID{table.Source, table.RemoteOID}] = c
	}
	for _, table := range tables {
		on := d.classes.byOID[table.OID]
		for _, described := range table.Constraints {
			c := &constraint{object: d.part(on.object, "constraint", described.Name), Constraint: described, on: on}
			c.referenced = byRemoteOID[remoteOID{table.Source, c.Referenced}]
			if c.referenced != nil || c.Kind != "f" {
				d.constraints.add(c.oid, c)
				d.addComment("pg_constraint", c.oid, c.Comment)
			}
		}
	}
}

func (d *directory) newClass(table *algebra.Table) *class {
	c := &class{object: d.object(table.OID, table.Schema, table.Name), kind: 'r', attributes: table.Attributes, table: table}
	switch {
	case table.IsView:
		c.kind = 'v'
	case table.Stored != nil:
		c.kind = 'm'
	}
	return c
}

func (d *directory) addTable(table *algebra.Table) *class {
	c := d.classes.add(table.OID, d.newClass(table))
	d.addComment("pg_class", c.oid, table.Comment)
	if !table.IsSystem() {
		row, array := d.part(c.object, "row", c.name), d.part(c.object, "row", "_"+c.name)
		c.rowType = row.oid
		d.types.add(row.oid, &typeEntry{object: row, class: c, array: array.oid})
		d.types.add(array.oid, &typeEntry{object: array, element: row.oid})
	}
	for _, index := range table.Indexes {
		own := &class{object: d.part(c.object, "index", index.Name), kind: 'i', table: table, index: index}
		for i, number := range index.Columns {
			like := c.attribute(number)
			if index.Attributes != nil {
				like = index.Attributes[i]
			}
			own.attributes = append(own.attributes, &algebra.Attribute{
				Name: like.Name, Number: int16(i + 1),
				Type: like.Type, Typmod: like.Typmod, Collation: like.Collation, Domain: like.Domain,
			})
		}
		c.indexes = append(c.indexes, d.classes.add(own.oid, own))
		d.addComment("pg_class", own.oid, index.Comment)
	}
	d.addSequences(c)
	return c
}

// attribute returns the column with a number, or nil.
func (c *class) attribute(number int16) *algebra.Attribute {
	return lists.Find(c.attributes, func(a *algebra.Attribute) bool { return a.Number == number })
}

func (c *class) isRelation() bool { return c.holdsRows() || c.kind == 'v' }

func (c *class) holdsRows() bool { return c.kind == 'r' || c.kind == 'm' }

func (c *class) isTemporary() bool { return c.schema == catalog.TemporarySchema }

// indexOID returns the OID of the index that the constraint depends on, or 0.
func (c *constraint) indexOID() value.OID {
	for _, index := range cmp.Or(c.referenced, c.on).indexes {
		if index.name == c.Index {
			return index.oid
		}
	}
	return 0
}
