package definition

import (
	"slices"

	"pgsmj/internal/base/pgerr"
)

// RelationExists is the error for a relation's name that is taken.
func RelationExists(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateTable, `relation "%s" already exists`, name)
}

// NoRelation is the error for a relation that does not exist.
func NoRelation(key Key) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedTable, `relation "%s.%s" does not exist`, key.Schema, key.Name)
}

// NotA is the error for a relation of another kind than a statement is for.
func NotA(kind Kind, name string) *pgerr.Error {
	return pgerr.New(pgerr.WrongObjectType, `"%s" is not a %s`, name, kind)
}

// CreateRelation adds a view or an import.
func (e *Editor) CreateRelation(r *Relation) error {
	if e.Relations[r.Key] != nil {
		return RelationExists(r.Name)
	}
	e.Relations[r.Key] = r
	return nil
}

// ReplaceView adds a view, or gives one a new query. That may only add columns, since other views rely on those it has. columnsOf
// returns a view's columns with the types that its sources now give them.
func (e *Editor) ReplaceView(r *Relation, columnsOf func(*Relation) []Column) error {
	old := e.Relations[r.Key]
	switch {
	case old == nil:
		return e.CreateRelation(r)
	case old.Object().Kind != ViewKind:
		return NotA(ViewKind, r.Name)
	case len(r.View.Columns) < len(old.View.Columns):
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	replaced, view := *old, *r.View
	view.Columns = slices.Clone(view.Columns)
	for i, was := range columnsOf(old) {
		if err := checkSameColumn(was, view.Columns[i]); err != nil {
			return err
		}
		view.Columns[i].Comment = was.Comment
	}
	replaced.View = &view
	e.Relations[r.Key] = &replaced
	return nil
}

func checkSameColumn(was, is Column) error {
	const code = pgerr.InvalidTableDefinition
	switch {
	case was.Name != is.Name:
		return pgerr.New(code, `cannot change name of view column "%s" to "%s"`, was.Name, is.Name)
	case !was.Type.Same(is.Type):
		return pgerr.New(code, `cannot change data type of view column "%s" from %s to %s`, was.Name, was.Type.SQL, is.Type.SQL)
	case was.Collation != is.Collation:
		return pgerr.New(code, `cannot change collation of view column "%s" from "%s" to "%s"`,
			was.Name, was.Collation, is.Collation)
	}
	return nil
}

// Comment sets the comment on a view's column, or on the view if column is empty.
func (e *Editor) Comment(key Key, column, text string) error {
	old := e.Relations[key]
	switch {
	case old == nil:
		return NoRelation(key)
	case old.View == nil:
		return NotA(ViewKind, key.Name)
	}
	changed, view := *old, *old.View
	switch at := slices.IndexFunc(view.Columns, func(c Column) bool { return c.Name == column }); {
	case column == "":
		changed.Comment = text
	case at < 0:
		return pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, column, key.Name)
	default:
		changed.View, view.Columns = &view, slices.Clone(view.Columns)
		view.Columns[at].Comment = text
	}
	e.Relations[key] = &changed
	return nil
}
