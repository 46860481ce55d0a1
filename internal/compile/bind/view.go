package bind

// A view is expanded in place: its SQL is parsed and bound where it is named, like a subquery that sees nothing outside.
//
// PostgreSQL stores a view resolved, and locks what it reads against change. Here the sources change as they please, and two
// things keep the meaning. The SQL depends on no setting (see view_text.go). And inside the view each table shows the columns
// that it had when the view was made, so that a new one cannot widen a star, join in a NATURAL JOIN, or capture a name.
// A column that has widened is read as it now is, and the view's own columns follow (see view_widen.go).

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// maxExpansions bounds the views in one statement. Twenty that each read the last twice would come to a million.
const maxExpansions = 2000

// noPath is what a view's names are resolved under: only those that need no session's help are found.
var noPath = catalog.Path{Schemas: []string{}}

// views is the state of a statement's views.
type views struct {
	open       []*definition.Relation // being expanded, outermost first
	expansions int
	retyped    int        // how many of the columns that views read have proved to have another type than they had
	draft      *viewDraft // set if the statement is to become a view; the views that it reads are then left as they are
	isTrial    bool       // the query is bound only to see whether it can be
}

// expandView binds a view's query. Its output columns say that they come from the view.
func (b *binder) expandView(table *algebra.Table) *algebra.Query {
	if len(b.views.open) > 0 {
		return b.viewQuery(table)
	}
	defer func(path catalog.Path) { b.Path = path }(b.Path)
	b.Path = noPath
	var query *algebra.Query
	if err := attempt(func() { query = b.viewQuery(table) }); err != nil {
		fail(errorInView(*pgerr.From(err), b.views.open))
	}
	eachExpr(query.Root, func(e *algebra.Expr) { // Errors point into the client's text, and this is not it.
		if e.Location != algebra.Nowhere {
			e.Location = algebra.Nowhere
		}
	})
	return query
}

func attempt(step func()) (err error) {
	defer catch(&err)
	step()
	return nil
}

func errorInView(err pgerr.Error, open []*definition.Relation) error {
	innermost := open[len(open)-1]
	err.Offset, err.Message = 0, "cannot read "+innermost.Object().String()+": "+err.Message
	if open[0] != innermost {
		return err.Within("reading %s", open[0].Object())
	}
	return &err
}

func (b *binder) viewQuery(table *algebra.Table) *algebra.Query {
	stored, v := b.Catalog.Definition(table), &b.views
	if slices.Contains(v.open, stored) {
		fail(pgerr.New(pgerr.InvalidObjectDefinition, `infinite recursion detected in rules for relation "%s"`, table.Name))
	}
	b.guardRefresh(stored)
	v.open = append(v.open, stored)
	v.expansions++
	if v.expansions > maxExpansions {
		fail(pgerr.New(pgerr.StatementTooComplex, "the statement reads views more than %d times", maxExpansions))
	}
	retypedBefore := v.retyped
	query := b.storedQuery(stored.View.SQL)
	// A materialized view's columns are stored anew with its rows.
	checkOutput(query, stored.View, v.retyped > retypedBefore || stored.Stored != nil)
	for i, c := range query.Output {
		a := *table.Attributes[i]
		a.Type, a.Typmod, a.Collation = c.Type, c.Typmod, c.Collation
		if origin := c.Attribute; origin != nil { // The planner goes on estimating by it.
			a.Distinct, a.NullFraction, a.Width = origin.Distinct, origin.NullFraction, origin.Width
			if slices.Equal(c.Table.PrimaryKey, []*algebra.Attribute{origin}) {
				a.Distinct = c.Table.Rows
			}
		}
		c.Table, c.Attribute = table, &a
	}
	v.open = v.open[:len(v.open)-1]
	return query
}

func (b *binder) storedQuery(sql string) *algebra.Query {
	parsed, err := ParseCharged(sql, b.Charge)
	check(err, algebra.Nowhere)
	if len(parsed) != 1 {
		fail(pgerr.New(pgerr.DataCorrupted, "its definition is not one statement"))
	}
	lists, quoting, caseless, ignoresCase := b.lists, b.quoting, b.caseless, b.ignoresCase
	defer func() { b.lists, b.quoting, b.caseless, b.ignoresCase = lists, quoting, caseless, ignoresCase }()
	b.lists, b.quoting, b.caseless, b.ignoresCase = parsed[0].lists, parsed[0].quoting(), caselessColumns{}, false
	return b.query(parsed[0].tree, nil)
}

const remakeHint = "A source has changed since the view was made. Drop the view and create it again."

// checkOutput catches what the view's inputs do not explain, such as a function that now returns another type.
func checkOutput(query *algebra.Query, view *definition.View, typesMayDiffer bool) {
	if len(query.Output) != len(view.Columns) {
		fail(pgerr.New(pgerr.DatatypeMismatch, "it now has %d columns, not %d", len(query.Output), len(view.Columns)).
			WithHint(remakeHint))
	}
	for i, c := range query.Output {
		if was, is := view.Columns[i], storedType(c.Type, c.Typmod); !typesMayDiffer && !is.Same(was.Type) {
			fail(pgerr.New(pgerr.DatatypeMismatch, `its column "%s" now has type %s, not %s`, was.Name, is.SQL, was.Type.SQL).
				WithHint(remakeHint))
		}
	}
}

// columnsAsStored returns a table's columns as the innermost open view knew them, with their names. One that has gone and is
// not needed has no type, and is there because it still holds a place in a list of aliases.
func (b *binder) columnsAsStored(table *algebra.Table, current []*algebra.Column) (columns []*algebra.Column, names []string) {
	innermost, key := b.views.open[len(b.views.open)-1], keyOf(table)
	view := innermost.View
	at := slices.IndexFunc(view.Inputs, func(input definition.Input) bool { return input.Key == key })
	if at < 0 {
		fail(pgerr.New(pgerr.UndefinedTable, "it was not made to read %s.%s", key.Schema, key.Name).WithHint(remakeHint))
	}
	if table.View != nil {
		b.guardInput(innermost, view.Inputs[at])
	}
	byName := make(map[string]*algebra.Column, len(current))
	for i, a := range table.Attributes {
		byName[a.Name] = current[i]
	}
	for _, was := range view.Inputs[at].Columns {
		c, needed := byName[was.Name], was.Type != definition.Type{}
		switch {
		case c == nil && needed:
			fail(pgerr.New(pgerr.UndefinedColumn, `column "%s" of %s.%s no longer exists`, was.Name, key.Schema, key.Name).
				WithHint(remakeHint))
		case c == nil:
			c = &algebra.Column{Type: value.Unknown}
		case !needed || was.Type.Same(storedType(c.Type, c.Typmod)):
		case table.View != nil || canFollow(was.Type, storedType(c.Type, c.Typmod)): // A view has checked its own inputs.
			b.views.retyped++
		case canReread(c, was.Type):
			b.views.retyped++
		default:
			fail(pgerr.New(pgerr.DatatypeMismatch, `column "%s" of %s.%s now has type %s, not %s`,
				was.Name, key.Schema, key.Name, storedType(c.Type, c.Typmod).SQL, was.Type.SQL).WithHint(remakeHint))
		}
		columns, names = append(columns, c), append(names, was.Name)
	}
	return columns, names
}

// itemInView is newItem for a table that a view reads.
func (b *binder) itemInView(
	s *scope, node algebra.Node, table *algebra.Table, current []*algebra.Column, name string, alias *pg.Alias,
) fromItem {
	columns, names := b.columnsAsStored(table, current)
	item := b.newItem(s, node, columns, names, name, alias)
	r := item.relations[0]
	b.restoreTypes(node, table, r.fields)
	r.fields = slices.DeleteFunc(r.fields, func(f field) bool { return f.expr.Type == value.Unknown })
	if !slices.Equal(columns, current) { // A whole row is of the table's row type, which follows the table.
		for i, c := range current {
			c.Qualifier, b.levels[c] = name, s.level
			r.whole = append(r.whole, field{table.Attributes[i].Name, c.Ref()})
		}
	}
	return item
}

func keyOf(table *algebra.Table) definition.Key {
	return definition.Key{Schema: table.Schema, Name: table.Name}
}

// eachExpr visits every part of every expression in a plan.
func eachExpr(root algebra.Node, visit func(*algebra.Expr)) {
	algebra.ContainsNode(root, func(n algebra.Node) bool {
		for _, e := range algebra.Exprs(n) {
			e.Walk(visit)
		}
		return false
	})
}
