package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/copyformat"
	"pgsmj/internal/base/pgerr"
)

// Copy is COPY. As in PostgreSQL, nothing about it is resolved until it runs: then Statement is bound as a query.
type Copy struct {
	Statement *Statement
	From      bool
}

func (Copy) Tag() string { return "COPY" }

// Transfer is what a COPY adds to its query. The query of a COPY FROM selects the columns to fill, and is never run.
type Transfer struct {
	copyformat.Options
	// These three are not set for the COPY of a query.
	Name       catalog.Name
	Table      *algebra.Table
	Attributes []*algebra.Attribute

	NamesEncoding bool // if not, Encoding is to be the client's
	SkipsErrors   bool // ON_ERROR ignore
	Verbose       bool // LOG_VERBOSITY verbose
}

func (b *binder) copy(node *pg.CopyStmt) (*algebra.Query, *Transfer) {
	refuseServerFiles(node)
	t, tree := new(Transfer), node.Query
	if node.Relation != nil {
		tree = b.copiedTable(node, t)
	}
	forced := t.readOptions(node)
	if tree.GetSelectStmt() == nil {
		fail(refuseStatement(tree))
	}
	if leftmost(tree.GetSelectStmt()).IntoClause != nil {
		failAt(algebra.Nowhere, pgerr.FeatureNotSupported, "COPY (SELECT INTO) is not supported")
	}
	check(refuseWritingSelect(tree.GetSelectStmt()), algebra.Nowhere)
	query := b.query(tree, nil)
	for i, name := range query.Names {
		t.Columns = append(t.Columns, copyformat.Column{Name: name, Type: query.Output[i].Type})
	}
	for i, a := range t.Attributes {
		t.Columns[i].HasDefault = a.DefaultValue != nil
	}
	b.force(t, forced["force_quote"], func(c *copyformat.Column) { c.ForceQuote = true })
	b.force(t, forced["force_not_null"], func(c *copyformat.Column) { c.ForceNotNull = true })
	b.force(t, forced["force_null"], func(c *copyformat.Column) { c.ForceNull = true })
	return query, t
}

// refuseServerFiles treats every user as PostgreSQL treats one who may not touch the server's files and programs.
func refuseServerFiles(node *pg.CopyStmt) {
	what := "to a file"
	switch {
	case node.IsProgram:
		what = "to or from an external program"
	case node.Filename == "":
		return
	case node.IsFrom:
		what = "from a file"
	}
	fail(pgerr.New(pgerr.InsufficientPrivilege, "permission denied to COPY %s", what).
		WithDetail("pgsmj never opens a file or runs a program for a client.").
		WithHint(`Anyone can COPY to stdout or from stdin. psql's \copy command also works for anyone.`))
}

// copiedTable resolves the table and its columns, and returns the SELECT of them.
func (b *binder) copiedTable(node *pg.CopyStmt, t *Transfer) *pg.Node {
	ref := node.Relation
	table, err := b.namedTable(ref)
	check(err, algebra.Nowhere)
	t.Name, t.Table = relationName(ref), table
	t.Attributes = slices.DeleteFunc(slices.Clone(table.Attributes), func(a *algebra.Attribute) bool { return a.Generated != 0 })
	if node.Attlist != nil {
		t.Attributes = b.copiedAttributes(table, names(node.Attlist))
	}
	switch {
	case node.IsFrom && table.Contents == nil:
		fail(RefuseWrite("COPY FROM"))
	case node.WhereClause != nil:
		fail(pgerr.Unsupported("COPY FROM with WHERE").WithHint("Load every row, and filter in the query."))
	case table.IsView:
		fail(pgerr.New(pgerr.WrongObjectType, `cannot copy from view "%s"`, table.Name).
			WithHint("Try the COPY (SELECT ...) TO variant."))
	}
	from := &pg.RangeVar{
		Catalogname: ref.Catalogname, Schemaname: ref.Schemaname, Relname: ref.Relname, Location: ref.Location,
		Inh: table.Partitioned, // A table's children are left out, but its partitions are all that it has.
	}
	query := &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: from}}}}
	for _, a := range t.Attributes {
		column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(a.Name)}, algebra.Nowhere)
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithVal(column, algebra.Nowhere))
	}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
}

func (b *binder) copiedAttributes(table *algebra.Table, list []string) (attributes []*algebra.Attribute) {
	for _, name := range list {
		attributes = appendTarget(attributes, table, b.attributeSpelling(table, name), algebra.Nowhere)
		if attributes[len(attributes)-1].Generated != 0 {
			fail(pgerr.New(pgerr.InvalidColumnReference, `column "%s" is a generated column`, name).
				WithDetail("Generated columns cannot be used in COPY."))
		}
	}
	return attributes
}
