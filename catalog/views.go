package catalog

import (
	"cmp"
	"context"
	"slices"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func (c *Catalog) addView(r *definition.Relation) {
	table := &algebra.Table{View: &algebra.View{SQL: r.View.SQL}, IsView: r.Stored == nil, Comment: r.Comment}
	lacks := func(kind, name string) { // A plain view cannot be read either, and its query says why.
		if r.Stored != nil && c.unavailable[table] == nil {
			c.unavailable[table] = cmp.Or(c.unread, pgerr.New(pgerr.UndefinedObject, `%s "%s" does not exist`, kind, name)).
				WithDetail(`Materialized view "%s" needs %s "%s" from a source.`, r.Name, kind, name)
		}
	}
	for i, column := range r.View.Columns {
		a := &algebra.Attribute{Name: column.Name, Number: int16(i + 1), Typmod: column.Type.Modifier, Comment: column.Comment}
		a.Type = c.storedType(column.Type)
		if a.Type == nil {
			a.Type, a.Typmod = value.Text, value.NoTypmod
			lacks("type", column.Type.Name)
		}
		if a.Type.Collatable {
			a.Collation = cmp.Or(c.Collation(column.Collation), collate.EnumNamed(column.Collation))
			if a.Collation == nil {
				a.Collation = c.DefaultCollation
				lacks("collation", column.Collation)
			}
		}
		table.Attributes = append(table.Attributes, a)
	}
	c.addOwn(r, table)
	if r.Stored != nil {
		materialize(table, r)
	}
}

// storedType returns the type that a definition names, or nil.
func (c *Catalog) storedType(stored definition.Type) *value.Type {
	t, _ := c.Type(stored.Schema, stored.Name) // An ambiguous name is as good as missing.
	if t != nil && stored.Array {
		return t.Array
	}
	return t
}

func materialize(table *algebra.Table, r *definition.Relation) {
	run := (*algebra.Run)(r.Stored.Run)
	table.Source = algebra.StoredSource
	table.Stored = &algebra.Stored{ID: r.Stored.ID, Owner: r.Owner, Readers: r.Stored.Readers, Run: run}
	if run == nil {
		return
	}
	table.Stored.Layout = r.Layout()
	table.Rows, table.Bytes, table.Analyzed = float64(run.Rows), run.Bytes, true
	for i, width := range run.Widths {
		table.Attributes[i].Width = width
	}
	if len(run.Key) > 0 {
		table.Attributes[run.Key[0]].Distinct = float64(run.Distinct)
	}
}

// followInputs gives a plain view's columns the types and collations that its inputs now lead to, after doing so for the views
// among those. A view that no longer binds keeps the stored ones, and reading it says why.
func (c *Catalog) followInputs(r *definition.Relation, visited map[*definition.Relation]bool) {
	if r == nil || r.Object().Kind != definition.ViewKind || visited[r] {
		return
	}
	visited[r] = true
	for _, input := range r.View.Inputs {
		c.followInputs(c.defined.Relations[input.Key], visited)
	}
	if !slices.ContainsFunc(r.View.Inputs, c.hasChanged) {
		return
	}
	columns, err := c.configured.BindView(c, r)
	if err != nil {
		return
	}
	attributes := c.own[r.Schema][r.Name].Attributes
	for i, column := range columns {
		attributes[i].Type, attributes[i].Typmod, attributes[i].Collation = column.Type, column.Typmod, column.Collation
	}
}

// hasChanged reports whether a column that a view needs of an input has another type or collation than it had.
func (c *Catalog) hasChanged(input definition.Input) bool {
	table, err := c.tableIn(input.Schema, input.Name)
	if table == nil {
		return err != nil // Its schema's name is ambiguous, so only binding can tell.
	}
	table, err = c.inFull(context.Background(), table)
	if err != nil {
		return false
	}
	for _, was := range input.Columns {
		if was.Type == (definition.Type{}) {
			continue
		}
		a := lists.Find(table.Attributes, func(a *algebra.Attribute) bool { return a.Name == was.Name })
		if a == nil {
			return false
		}
		sameCollation := a.Collation == nil || a.Collation.Name == cmp.Or(was.Collation, c.DefaultCollation.Name)
		if a.Type != c.storedType(was.Type) || a.Typmod != was.Type.Modifier || !sameCollation {
			return true
		}
	}
	return false
}

// SourcesBelow returns the sources whose tables a view's query names, through any other views.
func (c *Catalog) SourcesBelow(view *algebra.Table) (sources []string) {
	reached := []*algebra.Table{view}
	for i := 0; i < len(reached); i++ {
		r := c.Definition(reached[i])
		if r == nil || r.View == nil {
			sources = append(sources, reached[i].Source)
			reached = append(reached, reached[i].Shards...)
			continue
		}
		for _, input := range r.View.Inputs {
			table, _ := c.tableIn(input.Schema, input.Name) // A source that cannot be read cannot compute either.
			if table != nil && !slices.Contains(reached, table) {
				reached = append(reached, table)
			}
		}
	}
	return sources
}
