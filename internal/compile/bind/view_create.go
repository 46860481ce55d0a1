package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// viewDraft is what the binder notes of a query that is to become a view.
type viewDraft struct {
	text  *viewText // nil once the text is settled
	scans []*algebra.Scan
}

func (d *definer) createView(statement *pg.ViewStmt, text *viewText) definition.Change {
	ref := statement.View
	switch {
	case ref.Relpersistence == "t":
		unsupported(algebra.Nowhere, "temporary views")
	case ref.Relpersistence == "u":
		fail(pgerr.New(pgerr.SyntaxError, "views cannot be unlogged because they do not have storage"))
	case statement.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION:
		unsupported(algebra.Nowhere, "WITH CHECK OPTION, since views cannot be written to")
	case len(statement.Options) > 0:
		unsupported(algebra.Nowhere, "the view option %s", statement.Options[0].GetDefElem().Defname)
	}
	view := d.view(statement, text)
	return d.addView(&definition.Relation{Key: d.newKey(ref), Owner: d.User, View: view}, ref, statement.Replace)
}

func (d *definer) addView(r *definition.Relation, ref *pg.RangeVar, replace bool) definition.Change {
	schema, isTaken, before := d.Catalog.Namespace(r.Schema), d.isSourceTable(r.Key), d.Catalog.Defined()
	offPath := ref.Schemaname == "" && d.Path.Schemas != nil && !slices.Contains(d.Catalog.SearchPath(d.Path.Schemas), r.Schema)
	return func(e *definition.Editor) error {
		if err := e.CheckCreate(schema); err != nil {
			return err
		}
		switch {
		case isTaken && replace:
			return definition.NotA(definition.ViewKind, r.Name).WithDetail("It belongs to a source.")
		case isTaken:
			return definition.RelationExists(r.Name)
		}
		for _, input := range r.View.Inputs {
			was, is := before.Relations[input.Key], e.Relations[input.Key]
			if was != nil && (is == nil || is.Owner != was.Owner) {
				return definition.NoRelation(input.Key)
			}
		}
		if offPath {
			e.Notify(`view "%s" is in schema public, which is not on the search path`, r.Name)
		}
		if replace {
			return e.ReplaceView(r, d.currentColumns)
		}
		return e.CreateRelation(r)
	}
}

// newKey returns where a view is to go. Unless it says, that is the first schema on the search path that is pgsmj's own.
func (d *definer) newKey(ref *pg.RangeVar) definition.Key {
	key := definition.Key{Schema: ref.Schemaname, Name: ref.Relname}
	if ref.Catalogname != "" && ref.Catalogname != d.Path.Database {
		fail(pgerr.New(pgerr.FeatureNotSupported, `cross-database references are not implemented: "%s"`, relationName(ref)))
	}
	if key.Schema == "" {
		path := append(slices.Clip(d.Catalog.SearchPath(d.Path.Schemas)), "public")
		key.Schema = path[slices.IndexFunc(path, d.Catalog.Defined().HasSchema)]
	}
	checkWritable(key.Schema)
	return key
}

// view binds a view's query twice: as it was written, and then as it will be stored.
func (d *definer) view(statement *pg.ViewStmt, text *viewText) *definition.View {
	b := newBinder(d.Env)
	b.quoting, b.views.draft = d.quoting, &viewDraft{text: text}
	query := b.query(statement.Query, nil)
	view := &definition.View{Columns: b.viewColumns(query, names(statement.Aliases))}
	b.settleText(statement.Query, query.Root)
	view.SQL = text.finish(statement, query.Names, columnNames(view))

	b = newBinder(Env{Catalog: d.Catalog, Path: noPath, Settings: d.Settings, Charge: d.Charge})
	b.views.draft = new(viewDraft)
	if err := attempt(func() {
		query = b.storedQuery(view.SQL)
		checkOutput(query, view, false)
	}); err != nil {
		fail(pgerr.Unsupported("storing this query as a view").WithDetail("With its names qualified, it fails: %v.", err))
	}
	view.Inputs = b.viewInputs(query.Root)
	return view
}

func (b *binder) viewColumns(query *algebra.Query, aliases []string) []definition.Column {
	switch {
	case len(aliases) > len(query.Output):
		fail(pgerr.New(pgerr.SyntaxError, "CREATE VIEW specifies more column names than columns"))
	case len(query.Output) > maxAttributes:
		fail(pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxAttributes))
	}
	names := slices.Concat(aliases, query.Names[len(aliases):])
	columns, tables := make([]definition.Column, len(names)), algebra.Tables(query.Root)
	for i, c := range query.Output {
		switch {
		case slices.Contains(names[:i], names[i]):
			fail(pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, names[i]))
		case c.Type.Category == value.PseudoCategory || c.Type.OID == anyRecord.OID || c.Type.OID == anyRecord.Array.OID:
			fail(pgerr.New(pgerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, names[i], c.Type))
		case c.Type.Collatable && c.Collation == nil:
			fail(pgerr.New(pgerr.IndeterminateCollation,
				`could not determine which collation to use for view column "%s"`, names[i]).
				WithHint("Use the COLLATE clause to set the collation explicitly."))
		}
		columns[i] = b.storedColumn(names[i], c, tables)
	}
	return columns
}

// storedColumn describes a column that comes from some tables.
func (b *binder) storedColumn(name string, c *algebra.Column, tables []*algebra.Table) definition.Column {
	column, element := definition.Column{Name: name, Type: storedType(c.Type, c.Typmod)}, c.Type
	if column.Type.Array {
		element = element.Element
	}
	if element.OID >= value.FirstUserOID {
		column.Type.Schema = b.Catalog.SchemaOfType(element, tables)
	}
	if c.Collation != nil {
		column.Collation = c.Collation.Name
	}
	return column
}

// viewInputs lists the tables that were scanned, and gives a type to each column that the plan reads.
func (b *binder) viewInputs(root algebra.Node) (inputs []definition.Input) {
	read := algebra.ColumnSet{}
	eachExpr(root, func(e *algebra.Expr) {
		if e.Op == algebra.ColumnRef {
			read[e.Column] = true
		}
	})
	for _, scan := range b.views.draft.scans {
		key, columns := keyOf(scan.Table), scan.Output[:len(scan.Table.Attributes)] // less the system columns
		at := slices.IndexFunc(inputs, func(input definition.Input) bool { return input.Key == key })
		if at < 0 {
			at = len(inputs)
			inputs = append(inputs, definition.Input{Key: key, Columns: make([]definition.Column, len(columns))})
		}
		if scan.Table.View != nil {
			inputs[at].Owner = b.Catalog.Definition(scan.Table).Owner
		}
		for i, c := range columns {
			inputs[at].Columns[i].Name = c.Name
			if read[c] {
				inputs[at].Columns[i] = b.storedColumn(c.Name, c, []*algebra.Table{scan.Table})
			}
		}
	}
	return inputs
}

func storedType(t *value.Type, typmod int32) definition.Type {
	stored := definition.Type{Modifier: typmod}
	if t.Element != nil && t.Element.Array == t {
		t, stored.Array = t.Element, true
	}
	stored.Schema, stored.Name, stored.SQL = t.Schema, t.Name, t.SQLName
	switch size := typmod - typmodHeader; {
	case typmod == value.NoTypmod:
	case t == value.Numeric:
		stored.SQL += fmt.Sprintf("(%d,%d)", size>>16, int16(size<<5)>>5) // The scale is 11 bits, signed.
	case t.Collatable:
		stored.SQL += fmt.Sprintf("(%d)", size)
	default:
		stored.SQL += fmt.Sprintf("(%d)", typmod&0xFFFF)
	}
	if stored.Array {
		stored.SQL += "[]"
	}
	return stored
}

// noteScan records that a view's query reads a table, which it calls ref.
func (b *binder) noteScan(scan *algebra.Scan, ref *pg.RangeVar) {
	draft, table := b.views.draft, scan.Table
	if table.Contents != nil {
		fail(pgerr.Unsupported("a view of a temporary table").WithDetail("All sessions share a view.").At(ref.Location))
	}
	draft.scans = append(draft.scans, scan)
	if draft.text == nil {
		return
	}
	qualifier := []string{table.Schema}
	if !b.resolvesAlone(catalog.Name{Schema: table.Schema, Table: table.Name}) { // Two schemas have that name.
		qualifier = []string{table.Source, table.RemoteSchema}
	}
	draft.text.qualify(ref.Location, qualifiers(ref), qualifier...)
}

// resolvesAlone reports whether a name means a table whatever the session.
func (b *binder) resolvesAlone(name catalog.Name) bool {
	_, err := b.Catalog.Relation(name, noPath)
	return err == nil
}
