package postgres

// How a large catalog is read. Describing a table in full costs the source a fifth of a millisecond and pgsmj a few kilobytes, so past
// wholeTables or wholeColumns a reading lists only outlines: each table's name and kind. See describe_outlines.go. The rest is asked
// for in two ways.
//
//   - A table that a statement names is described then, and joins the used tables. Each look at the source checks their versions,
//     so only so many are kept. See describe_used.go.
//   - A statement that reads the system catalogs needs every table. That listing is checked only by such statements, and is
//     dropped when they stop coming. See describe_listing.go.
//
// Both outlast a new reading, but for the tables that have changed. A change to a type, a function, a schema or a role could show in
// any table, so then they start again.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

const (
	// A catalog with no more than these is read whole, which takes up to half a second.
	wholeTables  = 2000
	wholeColumns = 50_000
	// tablesPerRequest bounds the memory that their documents take, and how long the tables stay locked.
	tablesPerRequest = 500
)

// details implements catalog.Details for one description.
type details struct {
	*loader
	stamp   stamp // of the reading
	used    *usedTables
	listing *listing
}

// detailsOf returns nil for a description that is whole, or nil.
func detailsOf(d *catalog.Description) *details {
	if d == nil {
		return nil
	}
	own, _ := d.Details.(*details)
	return own
}

// newDetails takes over from an earlier description's what still holds.
func newDetails(l *loader, now stamp, before *details) *details {
	d := &details{loader: l, stamp: now, used: newUsedTables(), listing: newListing()}
	if before != nil && before.stamp.Definitions == now.Definitions && l.keepsTypesOf(before.loader) {
		d.used, d.listing = before.used.unchangedAt(now.Snapshot), before.listing
	}
	return d
}

// keepsTypesOf reports whether the types that an earlier reading had are the same in this one, if it has them.
func (l *loader) keepsTypesOf(before *loader) bool {
	for oid, was := range before.dialect.types {
		if now := l.dialect.types[oid]; now != nil && now != was {
			return false
		}
	}
	return true
}

// rowTypeTables returns the tables whose row types are in use. Their columns are part of a type's definition.
func (d *details) rowTypeTables() (tables []value.OID) {
	if d == nil {
		return nil
	}
	for _, t := range d.info.Types {
		if t.Table != 0 {
			tables = append(tables, t.Table)
		}
	}
	return tables
}

// namedSQL is a condition for tablesSQL. A name is asked for, and no OID, since another table may have taken it.
const namedSQL = `c.oid = ANY (ARRAY(
    SELECT (SELECT oid FROM pg_class WHERE relname = name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = schema))
    FROM unnest(ARRAY[%s]::name[], ARRAY[%s]::name[]) wanted(schema, name)))`

// fetch passes to each the documents of the tables that now have some outlines' names.
func (d *details) fetch(ctx context.Context, outlines []*algebra.Table, each func(*tableInfo)) error {
	for some := range slices.Chunk(outlines, tablesPerRequest) {
		schemas := lists.Map(some, func(t *algebra.Table) string { return t.RemoteSchema })
		names := lists.Map(some, func(t *algebra.Table) string { return t.Name })
		results, err := d.source.readCatalog(ctx, tablesQuery(fmt.Sprintf(namedSQL, literals(schemas), literals(names)), true))
		if err != nil {
			return err
		}
		for _, document := range results[0] {
			var info tableInfo
			if err := json.Unmarshal([]byte(document), &info); err != nil {
				return err
			}
			each(&info)
		}
	}
	return nil
}

// hasTypesOf reports whether the reading has the types of all of a table's columns, which may be newer than it.
func (d *details) hasTypesOf(info *tableInfo) bool {
	isNew := func(column columnInfo) bool { return d.dialect.typeWithOID(column.Type) == nil }
	return !slices.ContainsFunc(info.Columns, isNew) &&
		!slices.ContainsFunc(info.Indexes, func(index indexInfo) bool { return slices.ContainsFunc(index.Stored, isNew) })
}

// versioned makes a table of which the reading has the types. That changes nothing of the loader's.
func (d *details) versioned(info *tableInfo) versionedTable {
	table := d.table(info)
	d.registry.NameTable(table)
	slices.Sort(info.Version.Objects)
	info.Version.Objects = slices.Compact(info.Version.Objects)
	return versionedTable{table: table, version: info.Version, partial: info.Locked, parent: info.Parent}
}
