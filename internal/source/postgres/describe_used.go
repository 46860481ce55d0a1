package postgres

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// usedTables has the tables of one description that statements have named. It only grows: a plan may outlive any statement, and is made
// again only for a new description, so a table's version must be watched until there is one. It is safe for concurrent use.
type usedTables struct {
	// outgrown says that a table has had a type or a collation that the reading did not find in use.
	outgrown atomic.Bool

	mu     sync.Mutex
	tables map[value.OID]*usedTable // by pgsmj's OID
}

// usedTable may be in the usedTables of several descriptions.
type usedTable struct {
	versionedTable
	usedAt atomic.Int64
	kept   atomic.Bool // whether or not statements use it

	// Only Source.Describe uses these.
	checkedAt string // the last snapshot at which its structure was found unchanged
	drifted   bool   // its estimates had changed by then
}

func newUsedTables() *usedTables { return &usedTables{tables: map[value.OID]*usedTable{}} }

func (u *usedTables) find(oid value.OID) *usedTable {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.tables[oid]
}

// add keeps the table that is there, if another statement has been quicker.
func (u *usedTables) add(table *usedTable) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.tables[table.table.OID] = cmp.Or(u.tables[table.table.OID], table)
}

func (u *usedTables) all() []*usedTable {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Values(u.tables))
}

// unchangedAt returns the tables that a new reading, at a snapshot, would describe as they are.
func (u *usedTables) unchangedAt(snapshot string) *usedTables {
	unchanged := newUsedTables()
	for _, t := range u.all() {
		if t.checkedAt == snapshot && !t.drifted && !t.parent {
			unchanged.add(t)
		}
	}
	return unchanged
}

// recent returns the most recently used tables that fit a number of tables and of columns, and whether those are all.
func (u *usedTables) recent(tables, columns int) (recent *usedTables, all bool) {
	type use struct {
		*usedTable
		at int64
	}
	uses := lists.Map(u.all(), func(t *usedTable) use { return use{t, t.usedAt.Load()} })
	slices.SortFunc(uses, func(a, b use) int { return cmp.Compare(b.at, a.at) })
	recent = newUsedTables()
	for _, t := range uses {
		if !t.kept.Load() {
			tables, columns = tables-1, columns-len(t.table.Attributes)
		}
		if t.kept.Load() || tables >= 0 && columns >= 0 {
			recent.add(t.usedTable)
		}
	}
	return recent, len(recent.tables) == len(uses)
}

// Described implements catalog.Details.
func (d *details) Described(outline *algebra.Table) *algebra.Table {
	used := d.used.find(d.registry.TableOID(outline))
	if used == nil {
		return nil
	}
	used.usedAt.Store(time.Now().UnixNano())
	return used.table
}

// Describe implements catalog.Details. Its errors for a table that has changed have a statement read the catalog and try again.
func (d *details) Describe(ctx context.Context, outline *algebra.Table) (*algebra.Table, error) {
	if err := d.Use(ctx, []*algebra.Table{outline}); err != nil {
		return nil, err
	}
	if table := d.Described(outline); table != nil {
		return table, nil
	}
	if d.used.outgrown.Load() {
		return nil, pgerr.New(pgerr.UndefinedObject, `table "%s" of source %q is being altered`, outline.Name, d.source.name).
			WithHint("Run the statement again.")
	}
	return nil, pgerr.New(pgerr.UndefinedTable, `relation "%s.%s" does not exist`, outline.Schema, outline.Name)
}

// Keep implements catalog.Details.
func (d *details) Keep(ctx context.Context, outlines []*algebra.Table) error {
	err := d.Use(ctx, outlines)
	for _, outline := range outlines {
		if used := d.used.find(d.registry.TableOID(outline)); used != nil {
			used.kept.Store(true)
		}
	}
	return err
}

// Use implements catalog.Details. It leaves out the tables that have gone, or that need a newer reading.
func (d *details) Use(ctx context.Context, outlines []*algebra.Table) error {
	missing := lists.Filter(outlines, func(outline *algebra.Table) bool { return d.Described(outline) == nil })
	return d.fetch(ctx, missing, func(info *tableInfo) {
		isUnprobed := func(column columnInfo) bool { return column.Collation != 0 && !d.probed[column.Collation] }
		if !d.hasTypesOf(info) || slices.ContainsFunc(info.Columns, isUnprobed) {
			d.used.outgrown.Store(true)
			return
		}
		d.used.add(&usedTable{versionedTable: d.versioned(info)})
	})
}

// isOutgrown reports whether a table has needed a type or a collation that only a new reading of all columns would find.
func (d *details) isOutgrown() bool { return d != nil && d.used.outgrown.Load() }

// checkUsed returns the source's OIDs of the used tables that have been altered. snapshot is the source's, from just before.
func (d *details) checkUsed(ctx context.Context, snapshot string) (changed []value.OID, err error) {
	if d == nil {
		return nil, nil
	}
	unchecked := lists.Filter(d.used.all(), func(t *usedTable) bool { return t.checkedAt != snapshot })
	if len(unchecked) == 0 {
		return nil, nil
	}
	var objects []value.OID
	for _, t := range unchecked {
		objects = append(objects, t.version.Objects...)
	}
	now, err := d.source.sumsOf(ctx, objects)
	if err != nil {
		return nil, err
	}
	for _, t := range unchecked {
		if altered, drifted := t.compare(now); altered {
			changed = append(changed, t.table.RemoteOID)
		} else {
			t.checkedAt, t.drifted = snapshot, drifted
		}
	}
	return changed, nil
}

// trimmed returns a description as it is, or a new one if it has more used tables than a whole catalog may have. That keeps half as many.
func trimmed(description *catalog.Description) *catalog.Description {
	d := detailsOf(description)
	if d == nil {
		return description
	}
	if _, fits := d.used.recent(wholeTables, wholeColumns); fits {
		return description
	}
	next, fewer := *description, *d
	fewer.used, _ = d.used.recent(wholeTables/2, wholeColumns/2)
	next.Details = &fewer
	return &next
}
