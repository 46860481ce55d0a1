package bind

import (
	"crypto/rand"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/source/stored"
)

// createMaterialized makes a view that has no rows yet.
func (d *definer) createMaterialized(statement *pg.CreateTableAsStmt, text *viewText) definition.Change {
	into := statement.Into
	switch {
	case into.Rel.Relpersistence == "u":
		fail(pgerr.New(pgerr.FeatureNotSupported, "materialized views cannot be unlogged"))
	case len(into.Options) > 0 || into.TableSpaceName != "" || into.AccessMethod != "":
		unsupported(algebra.Nowhere, "storage options for a materialized view")
	}
	text.materialize()
	r := &definition.Relation{Key: d.newKey(into.Rel), Owner: d.User, Stored: &definition.Stored{ID: rand.Text()}}
	if statement.IfNotExists && (d.Catalog.Defined().Relations[r.Key] != nil || d.isSourceTable(r.Key)) {
		schema := d.Catalog.Namespace(r.Schema)
		return func(e *definition.Editor) error {
			if err := e.CheckCreate(schema); err != nil {
				return err
			}
			return e.Refuse(definition.RelationExists(r.Name), true)
		}
	}
	r.View = d.view(&pg.ViewStmt{View: into.Rel, Aliases: into.ColNames, Query: statement.Query}, text)
	r.Stored.Digests = d.Catalog.Defined().DigestsBelow(r.View)
	check(d.Fill(r, !into.SkipData), algebra.Nowhere)
	return d.addView(r, into.Rel, false)
}

// ownMaterialized resolves the name of a materialized view that the user may refresh and grant.
func (d *definer) ownMaterialized(ref *pg.RangeVar, otherwise func(*algebra.Table) error) *definition.Relation {
	table, err := d.Catalog.Relation(relationName(ref), d.Path)
	check(err, algebra.Nowhere)
	if table.Stored == nil {
		fail(otherwise(table))
	}
	if table.Stored.Owner != d.User && !d.IsAdmin {
		fail(pgerr.New(pgerr.InsufficientPrivilege, "must be owner of materialized view %s", table.Name))
	}
	return d.Catalog.Definition(table)
}

func (d *definer) refresh(statement *pg.RefreshMatViewStmt) definition.Change {
	r := d.ownMaterialized(statement.Relation, func(table *algebra.Table) error {
		if table.IsView {
			return pgerr.New(pgerr.WrongObjectType, `"%s" is not a table or materialized view`, table.Name)
		}
		return pgerr.New(pgerr.FeatureNotSupported, `"%s" is not a materialized view`, table.Name)
	})
	switch {
	case statement.Concurrent && r.Stored.Run == nil:
		fail(pgerr.New(pgerr.FeatureNotSupported, "CONCURRENTLY cannot be used when the materialized view is not populated"))
	case statement.Concurrent && statement.SkipData:
		fail(pgerr.New(pgerr.SyntaxError, "CONCURRENTLY and WITH NO DATA options cannot be used together"))
	}
	check(d.Fill(r, !statement.SkipData), algebra.Nowhere)
	return func(e *definition.Editor) error { return e.Depopulate(r) }
}

// Filling returns the statement whose rows a materialized view is to store. Its Bound has their Columns and Key.
func Filling(view *definition.Relation) *Statement {
	return &Statement{filling: view}
}

// fill binds a materialized view's query, sorted as it is to be stored: by as much of its ORDER BY as can be a key, with text in
// the order of its bytes, which is what a join can use.
func (b *binder) fill(view *definition.Relation) (_ *algebra.Query, key []int) {
	table, err := b.Catalog.Relation(catalog.Name{Schema: view.Schema, Table: view.Name}, noPath)
	check(err, algebra.Nowhere)
	if table.Stored == nil || table.Stored.ID != view.Stored.ID {
		fail(definition.NoRelation(view.Key))
	}
	query := b.expandView(table)
	order := slices.Clone(query.Order)
	var bytewise []algebra.Assignment
	for i, term := range order {
		c := term.Column
		if !slices.Contains(query.Output, c) || term.Direction() != (algebra.Direction{}) || !stored.IsKey(c.Type) || c.Collation != nil && c.Collation.Nondeterministic {
			break
		}
		key = append(key, slices.Index(query.Output, c))
		if c.Collation != nil && !c.Collation.Bytewise() {
			e := algebra.NewExpr(algebra.Relabel, c.Type, c.Ref())
			e.Collation, e.Explicit = collate.C, true
			order[i].Column = algebra.NewColumn(c.Name, e)
			bytewise = append(bytewise, algebra.Assignment{Column: order[i].Column, Expr: e})
		}
	}
	if bytewise == nil {
		return query, key
	}
	if sort, is := query.Root.(*algebra.Sort); is {
		query.Root = sort.Input
	}
	query.Root = &algebra.Sort{Input: &algebra.Project{Input: query.Root, Assignments: bytewise}, Keys: order}
	query.Order = order
	return query, key
}
