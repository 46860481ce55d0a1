package bind

// MySQL and SQLite ignore the case of names, so their users write Name where PostgreSQL needs "Name". The parser has made name of
// that. If nothing is called so, an unquoted name finds one of those sources' columns that differs from it only in case.
//
// Such a column keeps its spelling in every query, view and temporary table that passes it on. Were it renamed to name, it would be
// an exact match, and would capture the references of subqueries that mean a column of their own:
//
//	WITH a AS (SELECT ArtistId FROM Artist) SELECT * FROM a WHERE ArtistId IN (SELECT ArtistId FROM Album)
//
// So it is enough to note the spellings as tables are named, and nothing has to follow a column on its way.

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// caselessColumns has, by spelling, the tables named so far that have such a column.
type caselessColumns map[string][]*algebra.Table

// noteCaseless records a table's mixed-case columns that can be written in any case.
func (b *binder) noteCaseless(table *algebra.Table) {
	isCaseless := b.Catalog.IsCaseless(table)
	for _, a := range table.Attributes {
		if (isCaseless || a.Caseless) && catalog.HasCapitals(a.Name) && !slices.Contains(b.caseless[a.Name], table) {
			b.caseless[a.Name] = append(b.caseless[a.Name], table)
		}
	}
}

// has reports whether a field is caseless. Another table's column of the same spelling is not.
func (all caselessColumns) has(f field) bool {
	tables := all[f.name]
	if f.expr != nil && f.expr.Op == algebra.ColumnRef {
		if c := f.expr.Column; c.Attribute != nil && c.Attribute.Name == f.name {
			return slices.Contains(tables, c.Table)
		}
	}
	return len(tables) > 0
}

// fitting returns the caseless fields that a name is a spelling of.
func (all caselessColumns) fitting(fields []field, name string) []field {
	return lists.Filter(fields, func(f field) bool { return strings.EqualFold(f.name, name) && all.has(f) })
}

// only returns the field that a name fits, and fails if there are several.
func only(fits []field, name string, location int32) field {
	if len(fits) > 1 {
		fail(pgerr.New(pgerr.AmbiguousColumn, `column reference "%s" is ambiguous: it could be %s`, name, strings.Join(lists.Map(fits, field.written), " or ")).
			WithHint("Qualify the name, or put it in double quotes.").At(location))
	}
	return fits[0]
}

// written returns a field's name as a query could write it.
func (f field) written() string {
	if f.expr == nil || f.expr.Op != algebra.ColumnRef || f.expr.Column.Qualifier == "" {
		return algebra.QuoteName(f.name)
	}
	return quoteNames([]string{f.expr.Column.Qualifier, f.name}, ".")
}

// fittingRef is fitting for the last part of a reference, unless that is quoted.
func (b *binder) fittingRef(fields []field, ref *pg.ColumnRef) []field {
	fits := b.caseless.fitting(fields, lastName(ref.Fields))
	if len(fits) == 0 || !b.quoting.isBare(ref.Location, len(ref.Fields)-1) {
		return nil
	}
	return fits
}

// caselessColumn returns the one of some fields that a reference names in another case, or nil.
func (b *binder) caselessColumn(fields []field, ref *pg.ColumnRef) *algebra.Expr {
	fits := b.fittingRef(fields, ref)
	if fits == nil {
		return nil
	}
	found := only(fits, lastName(ref.Fields), ref.Location)
	b.spellings[ref.Fields[len(ref.Fields)-1]] = found.name
	return located(found.expr, ref.Location)
}

// spelling returns how some fields spell a name that has no location, as in USING. If none has it, that is the name itself.
func (b *binder) spelling(fields []field, name string) string {
	fits := b.caseless.fitting(fields, name)
	if len(fits) == 0 || slices.Contains(fieldNames(fields), name) || b.quoting.quotes(name) {
		return name
	}
	return only(fits, name, algebra.Nowhere).name
}

// commonNames returns the names that a NATURAL JOIN is on. They may differ in case if a table has been found by another.
func (b *binder) commonNames(left, right []string) (common []string) {
	for _, name := range left {
		isAlike := func(other string) bool {
			return strings.EqualFold(other, name) && len(b.caseless[name])+len(b.caseless[other]) > 0
		}
		if slices.Contains(right, name) {
			common = append(common, name)
		} else if b.ignoresCase && slices.ContainsFunc(right, isAlike) {
			common = append(common, strings.ToLower(name))
		}
	}
	return common
}

// attributeSpelling is spelling for a table's columns.
func (b *binder) attributeSpelling(table *algebra.Table, name string) string {
	b.noteCaseless(table)
	return b.spelling(lists.Map(table.Attributes, func(a *algebra.Attribute) field { return field{a.Name, columnOf(table, a).Ref()} }), name)
}

// namedTable resolves the name of a table that is to be read.
func (b *binder) namedTable(ref *pg.RangeVar) (*algebra.Table, error) {
	return b.tableAt(relationName(ref), ref.Location, qualifiers(ref))
}

// tableAt resolves a table's name that is written at a location, after so many qualifiers.
func (b *binder) tableAt(name catalog.Name, location int32, qualifiers int) (*algebra.Table, error) {
	written := name.Table
	name.Unquoted = b.quoting.isBare(location, qualifiers)
	if open := b.views.open; name.Unquoted && len(open) > 0 {
		name = inputNamed(open[len(open)-1].View, name)
	}
	table, err := b.Catalog.Table(name, b.Path)
	b.ignoresCase = b.ignoresCase || table != nil && table.Name != written
	return table, err
}

// inputNamed returns the exact name that an unquoted one stood for when a view was made. No table that came later can take its place.
func inputNamed(view *definition.View, name catalog.Name) catalog.Name {
	schema, written := name.Schema, name.Table
	if name.Catalog != "" {
		schema = catalog.SchemaName(name.Catalog, name.Schema)
	}
	name.Unquoted = false
	for _, input := range view.Inputs {
		if input.Schema != schema || !strings.EqualFold(input.Name, written) {
			continue
		}
		name.Table = input.Name
		if input.Name == written {
			break
		}
	}
	return name
}

// withCaseHint adds a hint to an error if one of some fields has a missing name in another case.
func withCaseHint(missing *pgerr.Error, fields []field, name string) *pgerr.Error {
	at := slices.IndexFunc(fields, func(f field) bool { return f.name != name && strings.EqualFold(f.name, name) })
	if at < 0 {
		return missing
	}
	return missing.WithHint("Perhaps you meant the column %s, whose case differs.", fields[at].written())
}
