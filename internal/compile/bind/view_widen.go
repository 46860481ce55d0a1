package bind

import (
	"slices"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/catalog/system"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// widerTypes has, for some built-in types, the others that hold all their values.
var widerTypes = map[string][]string{
	"int2":    {"int4", "int8", "numeric"},
	"int4":    {"int8", "numeric"},
	"int8":    {"numeric"},
	"float4":  {"float8"},
	"bpchar":  {"varchar", "text"},
	"varchar": {"text"},
	"text":    {"varchar"},
	"bit":     {"varbit"},
}

// canFollow reports whether a view goes on reading a source's column whose type has changed: to another length or precision, or to
// a wider type.
func canFollow(was, is definition.Type) bool {
	if was.Schema == "pg_catalog" && slices.Contains(widerTypes[was.Name], is.Name) {
		was.Name = is.Name
	}
	was.Modifier = is.Modifier
	return was.Same(is)
}

// ViewOutput returns the columns of a plain view's query. It takes the views that the query reads as the catalog has them.
func ViewOutput(current *catalog.Catalog, view *definition.Relation) (_ []*algebra.Column, err error) {
	defer pgerr.Recover(&err) // Catalogs are also assembled outside any session.
	defer catch(&err)
	b := newBinder(Env{Catalog: current, Path: noPath, Settings: &value.Settings{ExtraFloatDigits: 1}})
	b.Settings.Objects = &system.View{Catalog: current, Path: noPath, ParseType: func(name string) (*value.Type, int32, error) {
		return TypeNamed(name, b.Env)
	}}
	b.views.draft, b.views.open = new(viewDraft), []*definition.Relation{view}
	query := b.storedQuery(view.View.SQL)
	checkOutput(query, view.View, b.views.retyped > 0)
	b.viewColumns(query, columnNames(view.View)) // It fails on a column that no view can have.
	return query.Output, nil
}

func columnNames(view *definition.View) []string {
	return lists.Map(view.Columns, func(c definition.Column) string { return c.Name })
}

// currentColumns returns a view's columns as the catalog shows them, or as they are stored if the catalog has another version of it.
func (d *definer) currentColumns(view *definition.Relation) []definition.Column {
	columns := slices.Clone(view.View.Columns)
	table, err := d.Catalog.Relation(catalog.Name{Schema: view.Schema, Table: view.Name}, noPath)
	if err != nil || table.View == nil || table.View.SQL != view.View.SQL {
		return columns
	}
	for i, a := range table.Attributes {
		if t, _ := d.Catalog.Type(columns[i].Type.Schema, columns[i].Type.Name); t == nil {
			continue // The catalog shows a stand-in.
		}
		columns[i].Type, columns[i].Collation = storedType(a.Type, a.Typmod), ""
		if a.Type.Collatable {
			columns[i].Collation = a.Collation.Name
		}
	}
	return columns
}
