package definition

import (
	"slices"

	"pgsmj/pgerr"
)

// Volumes returns the names of those that hold the materialized views' rows.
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

func (e *Editor) changeStored(view *Relation, change func(*Stored)) error {
	old := e.Materialized(view.Key, view.Stored.ID)
	if old == nil {
		return pgerr.New(pgerr.UndefinedTable, `materialized view "%s" has been dropped`, view.Name)
	}
	changed := *old
	changed.Stored = new(*old.Stored)
	change(changed.Stored)
	e.Relations[view.Key] = &changed
	return nil
}

// Populate gives a materialized view other rows, or with nil none.
func (e *Editor) Populate(view *Relation, run *Run) error {
	return e.changeStored(view, func(s *Stored) { s.Run = run })
}

// Grant lets a user read a materialized view, or else no longer. An empty name is everyone.
func (e *Editor) Grant(view *Relation, user string, granted bool) error {
	return e.changeStored(view, func(s *Stored) {
		if s.Readers = slices.DeleteFunc(slices.Clone(s.Readers), func(reader string) bool { return reader == user }); granted {
			s.Readers = append(s.Readers, user)
		}
	})
}
