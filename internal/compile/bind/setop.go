package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// arm is one side of a set operation.
type arm struct {
	node  algebra.Node
	names []string
	// values are its columns, located where the statement writes them. A literal of unknown type stands for itself.
	values []*algebra.Expr
	// union is set if node is these branches' rows, perhaps without duplicates, so that a longer chain can take them over.
	union    *algebra.Append
	distinct bool
}

// setOperation binds UNION, INTERSECT or EXCEPT as a table that the query selects everything from.
func (b *binder) setOperation(s *scope, statement *pg.SelectStmt) (algebra.Node, *selection) {
	result := b.combine(statement, b.arm(s, statement.Larg), b.arm(s, statement.Rarg))
	return result.node, b.selectAll(s, result.node, result.columns(), result.names, "")
}

func (b *binder) selectAll(s *scope, node algebra.Node, columns []*algebra.Column, names []string, name string) *selection {
	item := b.newItem(s, node, columns, names, name, nil)
	s.relations = item.relations
	return &selection{targets: slices.Clone(item.fields()), returned: len(columns)}
}

func (o arm) columns() []*algebra.Column {
	return lists.Map(o.values, func(e *algebra.Expr) *algebra.Column { return e.Column })
}

func checkSetOrder(list *selection) {
	if len(list.targets) > list.returned {
		fail(pgerr.New(pgerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithDetail("Only result column names can be used, not expressions or functions.").
			WithHint("Add the expression/function to every SELECT, or move the UNION into a FROM clause.").
			At(start(list.targets[list.returned].expr)))
	}
}

// isBare reports whether a set operation or a VALUES list has no clauses of its own.
func isBare(statement *pg.SelectStmt) bool {
	return statement.SortClause == nil && statement.LimitCount == nil && statement.LimitOffset == nil &&
		statement.WithClause == nil && statement.LockingClause == nil
}

func (b *binder) arm(s *scope, statement *pg.SelectStmt) arm {
	if statement.Op != pg.SetOperation_SETOP_NONE && isBare(statement) {
		return b.combine(statement, b.arm(s, statement.Larg), b.arm(s, statement.Rarg))
	}
	return b.branch(s, statement)
}

// branch binds a query whose literals take their types from where its rows go.
func (b *binder) branch(s *scope, statement *pg.SelectStmt) arm {
	untyped := literals{}
	query := b.statement(statement, s, untyped)
	o := arm{node: query.Root, names: query.Names}
	for i, c := range query.Output {
		o.values = append(o.values, untyped[c])
		if untyped[c] == nil {
			o.values[i] = located(c.Ref(), query.Locations[i])
		}
	}
	return o
}

// align converts two arms to common types, and returns columns to hold either's rows.
func (b *binder) align(statement *pg.SelectStmt, left, right arm) (columns []*algebra.Column, branches [2]algebra.Branch) {
	name := strings.TrimPrefix(statement.Op.String(), "SETOP_")
	if len(left.values) != len(right.values) {
		location := algebra.Nowhere
		if len(right.values) > 0 {
			location = start(right.values[0])
		}
		failAt(location, pgerr.SyntaxError, "each %s query must have the same number of columns", name)
	}
	var converted [2][]field
	for i := range left.values {
		either := b.choice(algebra.Coalesce, name, []*algebra.Expr{left.values[i], right.values[i]}, start(left.values[i]))
		if statement.Op != pg.SetOperation_SETOP_UNION || !statement.All {
			b.requireOrder(either, "an equality", either.Location)
		}
		columns = append(columns, algebra.NewColumn(left.names[i], either))
		for side, e := range either.Args {
			converted[side] = append(converted[side], field{expr: e})
		}
	}
	for side, o := range []arm{left, right} {
		branches[side].Input, branches[side].Columns = project(o.node, converted[side])
	}
	return columns, branches
}

func (b *binder) combine(statement *pg.SelectStmt, left, right arm) arm {
	columns, branches := b.align(statement, left, right)
	union := &algebra.Append{Output: columns, Branches: branches[:]}
	result := arm{node: union, names: left.names, distinct: !statement.All}
	if statement.Op == pg.SetOperation_SETOP_UNION {
		if left.union != nil && (result.distinct || !left.distinct) && sameTypes(left.union.Output, columns) {
			union.Branches = left.union.Branches
			union.Branches = append(union.Branches, branches[1])
		}
		result.union = union
		if result.distinct {
			result.node, columns = groupAll(union, columns)
		}
	} else {
		result.node, columns = compareBags(statement, union)
	}
	for i, c := range columns {
		result.values = append(result.values, located(c.Ref(), start(left.values[i])))
	}
	return result
}

func sameTypes(these, those []*algebra.Column) bool {
	return slices.EqualFunc(these, those, func(a, b *algebra.Column) bool { return a.Type == b.Type && a.Collation == b.Collation })
}

// compareBags is INTERSECT or EXCEPT. It counts how often each row is in each of two branches, and returns it as many times
// as those counts say.
func compareBags(statement *pg.SelectStmt, both *algebra.Append) (algebra.Node, []*algebra.Column) {
	group, columns := groupAll(both, both.Output)
	isLeft := algebra.NewColumn("left", algebra.NewBool(true))
	both.Output = append(both.Output, isLeft)
	var counts [2]*algebra.Expr
	for side, branch := range both.Branches {
		input, flag := project(branch.Input, []field{{expr: algebra.NewBool(side == 0)}})
		both.Branches[side] = algebra.Branch{Input: input, Columns: append(branch.Columns, flag...)}
		group.Aggregates = append(group.Aggregates, assign("", builtin.CountRows().FilteredBy(negatedIf(side == 1, isLeft.Ref()))))
		counts[side] = group.Aggregates[side].Column.Ref()
	}
	zero := algebra.NewInt(value.Int8, 0)
	isExcept := statement.Op == pg.SetOperation_SETOP_EXCEPT
	if !statement.All {
		conditions := []*algebra.Expr{builtin.Call(">", counts[0], zero), negatedIf(isExcept, builtin.Call(">", counts[1], zero))}
		kept := &algebra.Filter{Input: group, Conditions: conditions}
		if isExcept {
			return algebra.Fenced(kept, columns), columns
		}
		return kept, columns
	}
	copies := builtin.Call("-", counts[0], counts[1])
	if isExcept {
		columns = leftValues(group, isLeft)
	} else {
		copies = algebra.NewExpr(algebra.Case, value.Int8, builtin.Call("<", counts[0], counts[1]), counts[0], counts[1])
	}
	series := builtin.Call("generate_series", algebra.NewInt(value.Int8, 1), copies)
	return &algebra.Expand{Input: group, Calls: []algebra.Assignment{assign("", series)}}, columns
}

// leftValues returns a column for each key of a group that has the value as the left branch wrote it: 1.50, not the right's 1.5.
func leftValues(group *algebra.Group, isLeft *algebra.Column) []*algebra.Column {
	columns := algebra.Targets(group.Keys)
	for i, key := range group.Keys {
		if !key.Column.EqualValuesMayDiffer() {
			continue
		}
		left := algebra.NewAggregate(builtin.Functions("any_value")[0], key.Column.Type, key.Expr).FilteredBy(isLeft.Ref())
		left.Typmod = key.Column.Typmod
		picked := assign(key.Column.Name, left)
		columns[i] = picked.Column
		group.Aggregates = append(group.Aggregates, picked)
	}
	return columns
}
