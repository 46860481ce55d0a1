package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Write says that a query's rows go to a temporary table, and not to the client. They have all its columns, in order.
type Write struct {
	Command string // PostgreSQL's name for the statement
	// Either Table exists, or New is to be created first.
	Table  *algebra.Table
	New    *NewTable
	NoData bool
}

// isWrite reports whether a statement is bound as a query with a Write, or must be bound to learn why it is refused.
func isWrite(tree *pg.Node) bool {
	switch node := tree.Node.(type) {
	case *pg.Node_InsertStmt, *pg.Node_UpdateStmt, *pg.Node_DeleteStmt, *pg.Node_MergeStmt:
		return true
	case *pg.Node_CreateTableAsStmt:
		return node.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_TABLE && isTemporary(node.CreateTableAsStmt.Into.Rel)
	case *pg.Node_SelectStmt:
		return isTemporary(leftmost(node.SelectStmt).IntoClause.GetRel())
	}
	return false
}

func leftmost(query *pg.SelectStmt) *pg.SelectStmt {
	for query.Larg != nil {
		query = query.Larg
	}
	return query
}

func (b *binder) write(tree *pg.Node) (*algebra.Query, *Write) {
	var target *pg.RangeVar
	switch node := tree.Node.(type) {
	case *pg.Node_InsertStmt:
		return b.insert(node.InsertStmt)
	case *pg.Node_CreateTableAsStmt:
		create := node.CreateTableAsStmt
		if create.Query.GetSelectStmt() == nil {
			unsupported(algebra.Nowhere, "CREATE TABLE AS EXECUTE")
		}
		return b.createAs("CREATE TABLE AS", create.Query.GetSelectStmt(), create.Into, create.IfNotExists)
	case *pg.Node_SelectStmt:
		query := proto.CloneOf(node.SelectStmt) // The statement may be bound again.
		into := leftmost(query).IntoClause
		leftmost(query).IntoClause = nil
		return b.createAs("SELECT INTO", query, into, false)
	default:
		target = cmp.Or(tree.GetUpdateStmt().GetRelation(), tree.GetDeleteStmt().GetRelation(), tree.GetMergeStmt().GetRelation())
	}
	command := writingCommand(tree)
	b.writable(target, command)
	fail(pgerr.Unsupported("%s on a temporary table", command).WithHint("Use TRUNCATE, or make another table with CREATE TABLE AS."))
	return nil, nil
}

// writable resolves the table that a command changes.
func (b *binder) writable(ref *pg.RangeVar, command string) *algebra.Table {
	table, err := b.namedTable(ref)
	check(err, ref.Location)
	if table.Contents == nil {
		fail(RefuseWrite(command))
	}
	return table
}

func (b *binder) createAs(command string, tree *pg.SelectStmt, into *pg.IntoClause, ifNotExists bool) (*algebra.Query, *Write) {
	query := b.statement(tree, nil, nil)
	table, given := b.newTable(into.Rel, into.OnCommit, ifNotExists), names(into.ColNames)
	if len(given) > len(query.Output) {
		fail(pgerr.New(pgerr.SyntaxError, "too many column names were specified"))
	}
	for i, name := range append(given, query.Names[len(given):]...) {
		c := query.Output[i]
		if c.Type.Collatable && c.Collation == nil {
			fail(pgerr.New(pgerr.IndeterminateCollation, `no collation was derived for column "%s" with collatable type %s`, name, c.Type).
				WithHint("Use the COLLATE clause to set the collation explicitly."))
		}
		a := &algebra.Attribute{Name: name, Type: c.Type, Typmod: c.Typmod, Collation: c.Collation}
		a.Caseless = i >= len(given) && b.caseless.has(field{name, c.Ref()})
		if c.Attribute != nil {
			a.Domain, a.DomainSchema = c.Attribute.Domain, b.domainSchema(c.Table, c.Attribute)
		}
		table.add(a)
	}
	return query, &Write{Command: command, New: table, NoData: into.SkipData}
}

func (b *binder) insert(insert *pg.InsertStmt) (*algebra.Query, *Write) {
	table := b.writable(insert.Relation, "INSERT")
	if insert.OnConflictClause != nil || len(insert.ReturningList) > 0 {
		unsupported(algebra.Nowhere, "INSERT with ON CONFLICT or RETURNING")
	}
	s := newScope(nil)
	with := b.with(s, insert.WithClause)
	var listed []*algebra.Attribute
	for _, node := range insert.Cols {
		column := node.GetResTarget()
		if len(column.Indirection) > 0 {
			unsupported(column.Location, "INSERT into part of a column")
		}
		listed = appendTarget(listed, table, b.attributeSpelling(table, column.Name), column.Location)
	}
	// targets returns the attributes that a row of values is for.
	targets := func(width int, locate func(int) int32) []*algebra.Attribute {
		available := listed
		if listed == nil {
			available = table.Attributes
		}
		switch {
		case width > len(available):
			failAt(locate(len(available)), pgerr.SyntaxError, "INSERT has more expressions than target columns")
		case width < len(listed):
			failAt(insert.Cols[width].GetResTarget().Location, pgerr.SyntaxError, "INSERT has more target columns than expressions")
		}
		return available[:width]
	}

	node, given := algebra.OneRow(), map[*algebra.Attribute]*algebra.Expr{}
	switch tree := insert.SelectStmt.GetSelectStmt(); {
	case tree == nil: // DEFAULT VALUES
	case len(tree.ValuesLists) > 0 && isBare(tree):
		var assigned []*algebra.Attribute
		ofRows := func(rows []*pg.Node) algebra.Node {
			values := new(algebra.Values)
			for _, list := range rows {
				row := b.insertedRow(s.in("VALUES"), list.GetList().Items)
				if len(values.Rows) > 0 && len(row) != len(values.Rows[0]) {
					failAt(start(row[0]), pgerr.SyntaxError, "VALUES lists must all be the same length")
				}
				assigned = targets(len(row), func(i int) int32 { return start(row[i]) })
				b.addInsertedRow(values, assigned, row)
			}
			return values
		}
		node = bindList(b, tree.ValuesLists, ofRows, b.packValues)
		for i, column := range node.Columns() {
			given[assigned[i]] = column.Ref()
		}
	default:
		source := b.branch(s, tree)
		for i, a := range targets(len(source.values), func(i int) int32 { return start(source.values[i]) }) {
			given[a] = b.assignTo(a, source.values[i], "expression")
		}
		node = source.node
	}
	fields, query := make([]field, len(table.Attributes)), new(algebra.Query)
	for i, a := range table.Attributes {
		fields[i] = field{a.Name, given[a]}
		if given[a] == nil {
			fields[i].expr = b.defaultOf(a)
		}
	}
	node, query.Output = project(node, fields)
	query.Root = with.around(node)
	return query, &Write{Command: "INSERT", Table: table}
}

// insertedRow binds a row of an INSERT's VALUES. A Subject stands in for each DEFAULT.
func (b *binder) insertedRow(s *scope, items []*pg.Node) []*algebra.Expr {
	return lists.Map(items, func(item *pg.Node) *algebra.Expr {
		if keyword := item.GetSetToDefault(); keyword != nil {
			return located(algebra.NewExpr(algebra.Subject, value.Unknown), keyword.Location)
		}
		return b.expr(s, item)
	})
}

// addInsertedRow converts a row for the attributes that it is assigned to. The first row gives the list its columns.
func (b *binder) addInsertedRow(values *algebra.Values, assigned []*algebra.Attribute, row []*algebra.Expr) {
	for i, a := range assigned {
		if row[i].Op == algebra.Subject {
			row[i] = b.defaultOf(a)
		} else {
			row[i] = b.assignTo(a, row[i], "expression")
		}
		if len(values.Rows) == 0 {
			values.Output = append(values.Output, algebra.NewColumn(a.Name, row[i]))
		}
	}
	values.Rows = append(values.Rows, row)
}

func appendTarget(targets []*algebra.Attribute, table *algebra.Table, name string, location int32) []*algebra.Attribute {
	at := slices.IndexFunc(table.Attributes, func(a *algebra.Attribute) bool { return a.Name == name })
	switch {
	case at < 0:
		failAt(location, pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table.Name)
	case slices.Contains(targets, table.Attributes[at]):
		failAt(location, pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
	}
	return append(targets, table.Attributes[at])
}

// assignTo converts e for storing in a column. what is e's name in the error.
func (b *binder) assignTo(a *algebra.Attribute, e *algebra.Expr, what string) *algebra.Expr {
	to := a.Type
	if a.Domain != nil {
		to = b.Catalog.Redefined(a.DomainSchema, a.Domain)
		b.noteType(to)
	}
	converted := b.convert(e, to, a.Typmod, builtin.Assignment, start(e))
	if converted == nil {
		fail(pgerr.New(pgerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`, a.Name, to, what, e.Type).
			WithHint("You will need to rewrite or cast the expression.").At(start(e)))
	}
	return converted
}

func (b *binder) defaultOf(a *algebra.Attribute) *algebra.Expr {
	switch {
	case a.DefaultValue != nil:
		return a.DefaultValue
	case a.Domain != nil: // The domain may have a default of its own, which only its source knows.
		fail(pgerr.Unsupported(`leaving out column "%s", whose type is a domain,`, a.Name).WithHint("Give it a value or a DEFAULT."))
	}
	return b.finish(algebra.NewNull(a.Type), algebra.Nowhere)
}

// Load says how rows that have been read from outside become a table's.
type Load struct {
	// Input has a column for each that is supplied. It is text where only a source can read the attribute's type.
	Input []*algebra.Column
	Row   []*algebra.Expr // over Input, for each of the table's attributes
}

// Loading binds the load of the named columns of a temporary table, or of all if there are no names.
func Loading(env Env, table *algebra.Table, columns []string) (load *Load, err error) {
	defer catch(&err)
	b, targets := newBinder(env), table.Attributes
	if len(columns) > 0 {
		targets = nil
	}
	for _, name := range columns {
		targets = appendTarget(targets, table, name, algebra.Nowhere)
	}
	load = &Load{Row: make([]*algebra.Expr, len(table.Attributes))}
	for _, a := range targets {
		input := &algebra.Column{Name: a.Name, Type: a.Type, Typmod: value.NoTypmod, Collation: a.Collation, Attribute: a}
		e := input.Ref()
		if !a.Type.ReadsInput() {
			input.Type = value.Text
			e = b.finish(algebra.NewExpr(algebra.ConvertIO, a.Type, input.Ref()), algebra.Nowhere)
		}
		load.Input = append(load.Input, input)
		load.Row[a.Number-1] = b.assignTo(a, e, "input")
	}
	for i, a := range table.Attributes {
		if load.Row[i] == nil {
			load.Row[i] = b.defaultOf(a)
		}
	}
	return load, nil
}
