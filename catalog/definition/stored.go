package definition

import (
	"fmt"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// Volumes returns the names of the volumes that hold the materialized views' rows.
func (s *Set) Volumes() (names []string) {
	for _, r := range s.Relations {
		if r.Stored != nil && r.Stored.Run != nil {
			names = append(names, r.Stored.Run.Volume)
		}
	}
	return names
}

// Materialized returns the materialized view that has a name and an ID, or nil.
func (s *Set) Materialized(key Key, id string) *Relation {
	if r := s.Relations[key]; r != nil && r.Stored != nil && r.Stored.ID == id {
		return r
	}
	return nil
}

// Admits reports whether a user may read a materialized view.
func (r *Relation) Admits(user string) bool {
	return (&algebra.Stored{Owner: r.Owner, Readers: r.Stored.Readers}).Admits(user)
}

// Layout returns text that two versions of a populated materialized view share if they have the same key and types.
func (r *Relation) Layout() string {
	layout := fmt.Sprint(r.Stored.Run.Key)
	for _, c := range r.View.Columns {
		layout += fmt.Sprintf(" %q %t %t %d %q", c.Type.Name, c.Type.Schema == "pg_catalog", c.Type.Array, c.Type.Modifier, c.Collation)
	}
	return layout
}

// editMaterialized puts a copy of a materialized view in its place, for the caller to change.
func (e *Editor) editMaterialized(view *Relation) (*Relation, error) {
	old := e.Materialized(view.Key, view.Stored.ID)
	if old == nil {
		return nil, pgerr.New(pgerr.UndefinedTable, `materialized view "%s" has been dropped`, view.Name)
	}
	changed := *old
	changed.Stored, changed.View = new(*old.Stored), new(*old.View)
	e.Relations[view.Key] = &changed
	return &changed, nil
}

// Populate gives a materialized view other rows, and the columns that those have.
func (e *Editor) Populate(view *Relation, run *Run, columns []Column) error {
	changed, err := e.editMaterialized(view)
	if err != nil {
		return err
	}
	columns = slices.Clone(columns)
	for i, was := range changed.View.Columns {
		columns[i].Comment = was.Comment
	}
	changed.Stored.Run, changed.View.Columns = run, columns
	return nil
}

// Depopulate takes a materialized view's rows away.
func (e *Editor) Depopulate(view *Relation) error {
	changed, err := e.editMaterialized(view)
	if err == nil {
		changed.Stored.Run = nil
	}
	return err
}

// Grant lets a user read a materialized view, or else no longer. An empty name is everyone.
func (e *Editor) Grant(view *Relation, user string, granted bool) error {
	changed, err := e.editMaterialized(view)
	if err == nil {
		changed.Stored.Readers = withGrant(changed.Stored.Readers, user, granted)
	}
	return err
}
