package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// maxTargets is PostgreSQL's limit on the length of a select list.
const maxTargets = 1664

// query binds a statement that returns rows, inside the given scope.
func (b *binder) query(tree *pg.Node, outer *scope) *algebra.Query {
	return b.statement(tree.GetSelectStmt(), outer, nil)
}

// literals holds the output columns of a set operation's branch that are still of unknown type, and their expressions.
type literals map[*algebra.Column]*algebra.Expr

// statement is query. Given somewhere to note them, it leaves literals in the select list for the caller to give a type.
func (b *binder) statement(statement *pg.SelectStmt, outer *scope, untyped literals) *algebra.Query {
	switch {
	case statement == nil || statement.IntoClause != nil:
		fail(pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute a write in a read-only transaction"))
	case len(statement.LockingClause) > 0:
		fail(pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute SELECT FOR UPDATE or FOR SHARE in a read-only transaction"))
	}
	b.countRelation()
	s := newScope(outer)
	with := b.with(s, statement.WithClause)
	query := b.selectQuery(statement, s, untyped)
	query.Root = with.around(query.Root)
	return query
}

// selection is a SELECT's list of values: those it returns, then those that it only sorts or groups by.
type selection struct {
	targets  []field
	returned int
}

// add returns the position of a target equal to e, which it appends if there is none.
func (l *selection) add(e *algebra.Expr) int {
	at := slices.IndexFunc(l.targets, func(t field) bool { return t.expr.Equal(e) })
	if at < 0 {
		at = len(l.targets)
		l.targets = append(l.targets, field{expr: e})
	}
	return at
}

func (b *binder) selectQuery(statement *pg.SelectStmt, s *scope, untyped literals) *algebra.Query {
	var node algebra.Node
	var list *selection
	s.level.windows = newWindows(statement.WindowClause)
	switch {
	case statement.Op != pg.SetOperation_SETOP_NONE:
		node, list = b.setOperation(s, statement)
	case len(statement.ValuesLists) > 0:
		node, list = b.values(s, statement.ValuesLists)
	default:
		node = b.from(s, statement.FromClause)
		list = b.selectList(s, statement.TargetList)
	}
	if statement.WhereClause != nil {
		node = &algebra.Filter{Input: node, Conditions: b.boolean(b.expr(s.in("WHERE"), statement.WhereClause), "WHERE").Conjuncts()}
	}
	var having *algebra.Expr
	if statement.HavingClause != nil {
		having = b.boolean(b.expr(s, statement.HavingClause), "HAVING")
		forbidWindows(having, "HAVING")
		forbidSets(having, "HAVING")
	}
	order := b.orderBy(s, list, statement.SortClause)
	if statement.Op != pg.SetOperation_SETOP_NONE {
		checkSetOrder(list)
	}
	grouping := b.groupBy(s, list, statement)
	distinct := b.distinct(s, list, statement.DistinctClause, &order)
	limit := b.limit(s, statement)
	b.checkUnusedWindows(s)
	for i, t := range list.targets {
		if untyped == nil {
			list.targets[i].expr = b.known(t.expr)
		}
	}
	unshared := outsideSomeWindow(s, list, order[:distinct.on])
	if len(statement.GroupClause) > 0 || having != nil || s.level.hasAggregates {
		node = b.group(s, node, grouping, list, having)
	}
	node = computeSets(b.computeWindows(s, node, list), list)

	b.charge(columnBytes * int64(len(list.targets)))
	node, columns := project(node, list.targets)
	if distinct.all {
		node, columns = groupAll(node, columns)
	}
	query := &algebra.Query{Output: columns[:list.returned], Order: sortKeys(order, columns)}
	if distinct.on > 0 {
		fenced := lists.Map(unshared, func(term sortTerm) *algebra.Column { return columns[term.target] })
		node = algebra.Fenced(firstOfEach(node, query.Order, distinct.on), fenced)
	}
	query.Root = limit.over(node, query.Order)
	for i, t := range list.targets[:list.returned] {
		query.Locations = append(query.Locations, start(t.expr))
		query.Names = append(query.Names, t.name)
		if t.expr.Type == value.Unknown {
			untyped[columns[i]] = t.expr
		}
	}
	return query
}

func (b *binder) selectList(s *scope, targets []*pg.Node) *selection {
	list := new(selection)
	for _, node := range targets {
		target := node.GetResTarget()
		switch fields, expanded := b.expandFields(s, target.Val); {
		case expanded:
			b.noteStar(s, target, fields)
			list.targets = append(list.targets, fields...)
		case target.Name != "":
			list.targets = append(list.targets, field{target.Name, b.expr(s, target.Val)})
		default:
			e := b.expr(s, target.Val)
			list.targets = append(list.targets, field{b.columnName(target.Val), e})
		}
	}
	list.returned = len(list.targets)
	if list.returned > maxTargets {
		fail(pgerr.New(pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets))
	}
	return list
}

// assign returns a new column for e. It remembers the table's column that e is, if it is one.
func assign(name string, e *algebra.Expr) algebra.Assignment {
	c := algebra.NewColumn(name, e)
	if e.Op == algebra.ColumnRef {
		c.Name, c.Qualifier, c.Table, c.Attribute = e.Column.Name, e.Column.Qualifier, e.Column.Table, e.Column.Attribute
	}
	return algebra.Assignment{Column: c, Expr: e}
}

func project(input algebra.Node, targets []field) (algebra.Node, []*algebra.Column) {
	assignments := lists.Map(targets, func(t field) algebra.Assignment { return assign(t.name, t.expr) })
	return &algebra.Project{Input: input, Assignments: assignments}, algebra.Targets(assignments)
}

// groupAll removes duplicates.
func groupAll(input algebra.Node, columns []*algebra.Column) (*algebra.Group, []*algebra.Column) {
	node := &algebra.Group{Input: input, Keys: lists.Map(columns, func(c *algebra.Column) algebra.Assignment { return assign(c.Name, c.Ref()) })}
	return node, node.Columns()
}

// values binds a VALUES list as a table that the query selects everything from.
func (b *binder) values(s *scope, rows []*pg.Node) (algebra.Node, *selection) {
	node := bindList(b, rows, func(rows []*pg.Node) algebra.Node { return b.valuesRows(s, rows) }, b.packValues)
	columnNames := lists.Map(node.Columns(), func(c *algebra.Column) string { return c.Name })
	return node, b.selectAll(s, node, node.Columns(), columnNames, "*VALUES*")
}

func (b *binder) valuesRows(s *scope, rows []*pg.Node) algebra.Node {
	node := &algebra.Values{Rows: make([][]*algebra.Expr, len(rows))}
	for i, list := range rows {
		node.Rows[i] = b.exprs(s.in("VALUES"), list.GetList().Items)
		if len(node.Rows[i]) != len(node.Rows[0]) {
			failAt(start(node.Rows[i][0]), pgerr.SyntaxError, "VALUES lists must all be the same length")
		}
	}
	for at := range node.Rows[0] {
		cells := lists.Map(node.Rows, func(row []*algebra.Expr) *algebra.Expr { return row[at] })
		either := b.choice(algebra.Coalesce, "VALUES", cells, algebra.Nowhere) // It has the type and collation of the whole column.
		for i, row := range node.Rows {
			row[at] = either.Args[i]
		}
		node.Output = append(node.Output, algebra.NewColumn("column"+strconv.Itoa(at+1), either))
	}
	return node
}
