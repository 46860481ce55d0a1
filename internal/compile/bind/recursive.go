package bind

// A recursive CTE is an anchor, UNION, and a step that reads the CTE's own name. The anchor is bound first, and fixes the columns'
// types. In the step, the name then stands for the working table, which holds the rows that the previous step made. So in
// WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t), n is an integer, and a step that gave a bigint would be an error.

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// recursion is a recursive CTE whose recursive term is being bound.
type recursion struct {
	node     *algebra.Recursion
	names    []string
	declared int // how many of the columns the query itself returns; SEARCH and CYCLE add others
	working  *algebra.Replay
	location int32 // of the reference to working
}

func (b *binder) recursiveBody(c *cte, statement *pg.SelectStmt) *algebra.Query {
	for clause, given := range map[string]bool{
		"ORDER BY": statement.SortClause != nil, "LIMIT": statement.LimitCount != nil, "OFFSET": statement.LimitOffset != nil,
	} {
		if given {
			failAt(c.Location, pgerr.FeatureNotSupported, "%s in a recursive query is not implemented", clause)
		}
	}
	s := newScope(c.scope)
	with := b.with(s, statement.WithClause)
	anchor := b.arm(s, statement.Larg)
	node := &algebra.Recursion{Working: &algebra.Definition{Name: c.Ctename}, Distinct: !statement.All}
	r := &recursion{node: node, names: c.columnNames(anchor.names), declared: len(anchor.values)}
	for i, e := range anchor.values {
		if e.Type == value.Unknown {
			e = b.finish(algebra.NewNull(value.Text), algebra.Nowhere)
		}
		node.Output = append(node.Output, algebra.NewColumn(r.names[i], e))
	}
	tracking := b.tracking(c, r)

	c.recursion = r
	step := b.arm(s, statement.Rarg)
	c.recursion = nil
	columns, branches := b.align(statement, anchor, step)
	for i, overall := range columns {
		first := node.Output[i]
		if isFlag(first.Ref()) || first.Collation.IsEnum() { // The step may give any smallint, or any text.
			first.Typmod, first.Collation = overall.Typmod, overall.Collation
		}
		if first.Type != overall.Type || first.Typmod != overall.Typmod {
			fail(pgerr.New(pgerr.DatatypeMismatch, `recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
				c.Ctename, i+1, first.Type, overall.Type).
				WithHint("Cast the output of the non-recursive term to the correct type.").At(start(anchor.values[i])))
		}
	}
	node.Anchor, node.Step = branches[0], branches[1]
	if r.working == nil { // What it mentioned was something else of the same name.
		result := b.combine(statement, anchor, step)
		return &algebra.Query{Root: with.around(result.node), Output: result.columns(), Names: r.names[:r.declared]}
	}
	r.checkPlacement(c, node.Step.Input, "")
	tracking.apply(r)
	return &algebra.Query{Root: with.around(node), Output: node.Output, Names: r.names}
}

// workingTable binds a reference to a CTE from within its own body.
func (b *binder) workingTable(s *scope, c *cte, ref *pg.RangeVar, name string) fromItem {
	r := c.recursion
	switch {
	case c.clause.current != c:
		failAt(c.Location, pgerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented")
	case c.Ctequery.GetSelectStmt().GetOp() != pg.SetOperation_SETOP_UNION:
		failAt(c.Location, pgerr.InvalidRecursion,
			`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, c.Ctename)
	case r == nil:
		failRecursion(c, ref.Location, "within its non-recursive term")
	case r.working != nil:
		failRecursion(c, ref.Location, "more than once")
	}
	r.working = &algebra.Replay{Definition: r.node.Working, From: r.node.Output, Output: algebra.Copies(r.node.Output)}
	r.location = ref.Location
	item := b.newItem(s, r.working, r.working.Output, r.names, name, ref.Alias)
	item.relations[0].unstarred = len(r.names) - r.declared
	return item
}

func failRecursion(c *cte, location int32, place string) {
	failAt(location, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear %s`, c.Ctename, place)
}

// checkPlacement rejects a working table in a place where a step's rows would not follow from the last step's alone.
func (r *recursion) checkPlacement(c *cte, n algebra.Node, place string) {
	if n == algebra.Node(r.working) && place != "" {
		failRecursion(c, r.location, place)
	}
	for _, e := range algebra.Exprs(n) {
		e.Walk(func(e *algebra.Expr) {
			if e.Plan != nil {
				r.checkPlacement(c, e.Plan, "within a subquery")
			}
		})
	}
	for i, input := range n.Inputs() {
		if join, is := n.(*algebra.Join); is && (join.Kind == algebra.FullJoin || join.Kind == algebra.LeftJoin && i == 1) {
			r.checkPlacement(c, input, "within an outer join")
		} else {
			r.checkPlacement(c, input, place)
		}
	}
	if group, is := n.(*algebra.Group); is && len(group.Aggregates) > 0 && group.Aggregates[0].Expr.Location >= 0 &&
		slices.Contains(group.Input.Columns(), r.working.Output[0]) {
		failAt(group.Aggregates[0].Expr.Location, pgerr.InvalidRecursion,
			"aggregate functions are not allowed in a recursive query's recursive term")
	}
}
