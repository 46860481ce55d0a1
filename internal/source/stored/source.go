package stored

import (
	"context"
	"errors"
	"fmt"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
	"pgsmj/spillstore"
)

// Source is the materialized views as one user's transaction sees them.
type Source struct {
	Vault *spillstore.Vault
	Draft *catalog.Draft
	User  string
}

// Connect implements source.Scanner.
func (s *Source) Connect(context.Context, pool.Slot) (source.Snapshot, error) {
	return &snapshot{Source: s, seen: map[string]heldRun{}}, nil
}

// heldRun is a version of a view: what one refresh stored. While its volume is held, no later refresh can take it away.
type heldRun struct {
	run    *algebra.Run
	layout string
	volume *spillstore.Volume
}

// snapshot holds the version of each view that it first read.
type snapshot struct {
	*Source
	seen map[string]heldRun // by the view's ID
}

// Close implements source.Snapshot.
func (s *snapshot) Close() {
	for _, v := range s.seen {
		v.volume.Release()
	}
	clear(s.seen)
}

var errRefreshed = errors.New("a refresh has just removed the version")

// Open implements source.Snapshot. It takes the versions that one moment has, so views that were refreshed together stay together.
func (s *snapshot) Open(_ context.Context, statement source.Statement) (source.Reader, error) {
	for {
		defined := s.Draft.Catalog().Defined()
		r := &reader{snapshot: s, runs: map[*algebra.Table]*Reader{}, alone: statement.Alone}
		err := r.open(defined, statement.Tables())
		if err == nil {
			return r, nil
		}
		r.Close()
		if !errors.Is(err, errRefreshed) || s.Draft.Catalog().Defined() == defined {
			return nil, err
		}
	}
}

// versionOf returns the version of a view that the transaction sees: its own, or else the first that the snapshot read.
func (s *snapshot) versionOf(view *definition.Relation) heldRun {
	latest := heldRun{run: (*algebra.Run)(view.Stored.Run), layout: view.Layout()}
	if s.Draft.HasAdopted(latest.run.Volume) {
		return latest
	}
	if first, found := s.seen[view.Stored.ID]; found {
		return first
	}
	latest.volume = s.Vault.Hold(latest.run.Volume)
	if latest.volume != nil {
		s.seen[view.Stored.ID] = latest
	}
	return latest
}

// reader is one statement's views.
type reader struct {
	snapshot *snapshot
	runs     map[*algebra.Table]*Reader
	volumes  []*spillstore.Volume
	alone    bool
}

func (r *reader) open(defined *definition.Set, tables []*algebra.Table) (err error) {
	for _, table := range tables {
		view := defined.Materialized(definition.Key{Schema: table.Schema, Name: table.Name}, table.Stored.ID)
		// The statement may have waited for its turn since its right to read the view was checked.
		if view == nil || view.Stored.Run == nil || !view.Admits(r.snapshot.User) {
			return changed(table)
		}
		v := r.snapshot.versionOf(view)
		volume := r.snapshot.Vault.Hold(v.run.Volume)
		if volume == nil {
			return errors.Join(changed(table), errRefreshed)
		}
		r.volumes = append(r.volumes, volume)
		if v.layout != table.Stored.Layout {
			return changed(table)
		}
		r.runs[table], err = Open(table, v.run, volume)
		if err != nil {
			return err
		}
	}
	return nil
}

// changed has a statement planned again. If that does not help, as under REPEATABLE READ, it is the client's error.
func changed(table *algebra.Table) error {
	return fmt.Errorf("%w: %w", source.ErrStale,
		pgerr.New(pgerr.SerializationFailure, `materialized view "%s" has been changed by another transaction`, table.Name))
}

// Scan implements source.Reader.
func (r *reader) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	return r.runs[query.Tables[0]].Scan(query, restrictions)
}

// Freshness implements source.Reader.
func (*reader) Freshness() source.Freshness { return source.Freshness{} }

// Close implements source.Reader.
func (r *reader) Close() {
	for _, volume := range r.volumes {
		volume.Release()
	}
	if r.alone {
		r.snapshot.Close()
	}
}
