package postgres

import (
	"context"
	"maps"
	"sync/atomic"
	"time"
	"weak"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// maxListedColumns bounds the memory of a listing and of the system catalogs that are made from it.
const maxListedColumns = 2_500_000

// listing has all of a large catalog's tables in full, while statements keep reading the system catalogs. Descriptions share it.
type listing struct {
	last atomic.Pointer[catalog.Listing]

	turn     chan struct{}                 // a lock on the rest, that a waiter can give up on
	tables   map[value.OID]*versionedTable // by pgsmj's OID
	reading  *loader                       // whose outlines they are
	snapshot string                        // at which last was found to be right
	changed  bool                          // since last was made
	expiry   *time.Timer
}

func newListing() *listing {
	return &listing{turn: make(chan struct{}, 1), tables: map[value.OID]*versionedTable{}}
}

// Listed implements catalog.Details.
func (d *details) Listed() *catalog.Listing { return d.listing.last.Load() }

// List implements catalog.Details. If it is interrupted, the next call goes on from there.
func (d *details) List(ctx context.Context) (*catalog.Listing, error) {
	if d.stamp.Columns > maxListedColumns {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "the tables of source %q have %d columns, and the system catalogs can list %d",
			d.source.name, d.stamp.Columns, maxListedColumns)
	}
	l := d.listing
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer l.expireLater()
	rows, err := d.source.ask(ctx, "SELECT txid_current_snapshot()")
	if err != nil {
		return nil, err
	}
	if snapshot := rows[0][0]; snapshot != l.snapshot || l.reading != d.loader {
		l.snapshot = ""
		if err := l.update(ctx, d); err != nil {
			return nil, err
		}
		l.snapshot = snapshot
	}
	return l.last.Load(), nil
}

func (l *listing) update(ctx context.Context, d *details) error {
	if len(l.tables) > 0 {
		now, err := d.source.allSums(ctx)
		if err != nil {
			return err
		}
		before := len(l.tables)
		maps.DeleteFunc(l.tables, func(_ value.OID, t *versionedTable) bool {
			altered, drifted := t.compare(now)
			return altered || drifted || t.parent && l.reading != d.loader
		})
		l.changed = l.changed || len(l.tables) < before
	}
	l.reading = d.loader
	missing := lists.Filter(d.description.Tables, func(outline *algebra.Table) bool { return l.tables[outline.OID] == nil })
	err := d.fetch(ctx, missing, func(info *tableInfo) {
		if !d.hasTypesOf(info) {
			d.used.outgrown.Store(true)
			return
		}
		t := d.versioned(info)
		l.tables[t.table.OID], l.changed = &t, true
	})
	if err != nil || !l.changed {
		return err
	}
	next := &catalog.Listing{Tables: make(map[value.OID]*algebra.Table, len(l.tables))}
	for oid, t := range l.tables {
		next.Tables[oid] = t.table
	}
	l.last.Store(next)
	l.changed = false
	return nil
}

// expireLater has the listing emptied unless it is used again. The timer does not keep alive one that no description has any more.
func (l *listing) expireLater() {
	if l.expiry != nil {
		l.expiry.Stop()
	}
	self := weak.Make(l)
	l.expiry = time.AfterFunc(catalog.ListingLife, func() {
		if l := self.Value(); l != nil {
			l.empty()
		}
	})
}

func (l *listing) empty() {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	l.tables, l.reading, l.snapshot = map[value.OID]*versionedTable{}, nil, ""
	l.last.Store(nil)
}
