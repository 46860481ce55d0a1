package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/algebra"
	"pgsmj/pgerr"
)

func (b *binder) groupBy(s *scope, list *selection, statement *pg.SelectStmt) []*algebra.Expr {
	return b.groupKeys(s, list, statement.GroupClause)
}

func (b *binder) groupingCall(_ *scope, call *pg.GroupingFunc) *algebra.Expr {
	unsupported(call.Location, "GROUPING")
	return nil
}

func (b *binder) orderedSetAggregate(_ *scope, call *pg.FuncCall) *algebra.Expr {
	unsupported(call.Location, "WITHIN GROUP")
	return nil
}

func (b *binder) groupKeys(s *scope, list *selection, clause []*pg.Node) []*algebra.Expr {
	var keys []*algebra.Expr
	for _, node := range clause {
		if row := node.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			keys = append(keys, b.groupKeys(s, list, row.Args)...)
			continue
		}
		if set := node.GetGroupingSet(); set != nil {
			if set.Kind != pg.GroupingSetKind_GROUPING_SET_EMPTY {
				unsupported(set.Location, "GROUPING SETS, ROLLUP and CUBE")
			}
			continue
		}
		key := list.targets[b.target(s.in("GROUP BY"), list, node, "GROUP BY")].expr
		if aggregate := key.Find(isAggregate); aggregate != nil {
			failAt(aggregate.Location, pgerr.GroupingError, "aggregate functions are not allowed in GROUP BY")
		}
		b.requireOrder(key, "an equality", locationOf(node, key))
		keys = append(keys, key)
	}
	return keys
}

func isAggregate(e *algebra.Expr) bool { return e.Op == algebra.Aggregate }

// grouper rewrites expressions over a query's input rows as expressions over its groups.
type grouper struct {
	*binder
	level *level
	node  *algebra.Group
	scans map[*algebra.Column]*algebra.Scan
}

// group puts a Group, and the HAVING filter, over input. It rewrites the selection to match.
func (b *binder) group(s *scope, input algebra.Node, keys []*algebra.Expr, list *selection, having *algebra.Expr) algebra.Node {
	g := &grouper{binder: b, level: s.level, node: &algebra.Group{Input: input}, scans: map[*algebra.Column]*algebra.Scan{}}
	g.findScans(input)
	for _, key := range keys {
		g.column(&g.node.Keys, key)
	}
	for i, t := range list.targets {
		list.targets[i].expr = g.rewrite(t.expr)
	}
	if having == nil {
		return g.node
	}
	return &algebra.Filter{Input: g.node, Conditions: g.rewrite(having).Conjuncts()}
}

func (g *grouper) findScans(node algebra.Node) {
	switch n := node.(type) {
	case *algebra.Scan:
		for _, c := range n.Output {
			g.scans[c] = n
		}
	case *algebra.Join, *algebra.Filter:
		for _, input := range n.Inputs() {
			g.findScans(input)
		}
	}
}

// column returns a reference to the group's column for e, which it adds to the list if need be.
func (g *grouper) column(list *[]algebra.Assignment, e *algebra.Expr) *algebra.Expr {
	at := slices.IndexFunc(*list, func(a algebra.Assignment) bool { return a.Expr.Equal(e) })
	if at < 0 {
		at, *list = len(*list), append(*list, assign("", e))
	}
	return located((*list)[at].Column.Ref(), e.Location)
}

func (g *grouper) isKey(e *algebra.Expr) bool {
	return slices.ContainsFunc(g.node.Keys, func(a algebra.Assignment) bool { return a.Expr.Equal(e) })
}

func (g *grouper) rewrite(e *algebra.Expr) *algebra.Expr {
	return e.ReplaceDeep(func(e *algebra.Expr, inSubquery bool) *algebra.Expr {
		own := e.Op == algebra.ColumnRef && g.levels[e.Column] == g.level
		switch {
		case isAggregate(e) && !inSubquery:
			return g.column(&g.node.Aggregates, e)
		case (own || !inSubquery && e.Op != algebra.Const) && g.isKey(e):
			return g.column(&g.node.Keys, e)
		case !own:
			return nil
		case g.dependsOnKeys(e.Column):
			return g.column(&g.node.Carried, e)
		case inSubquery:
			failAt(e.Location, pgerr.GroupingError, `subquery uses ungrouped column "%s.%s" from outer query`,
				e.Column.Qualifier, g.nameOf(e.Column))
		}
		failAt(e.Location, pgerr.GroupingError,
			`column "%s.%s" must appear in the GROUP BY clause or be used in an aggregate function`,
			e.Column.Qualifier, g.nameOf(e.Column))
		return nil
	})
}

// nameOf returns what the query calls a column.
func (g *grouper) nameOf(c *algebra.Column) string {
	for _, r := range g.level.all {
		if at := slices.IndexFunc(r.fields, func(f field) bool { return f.expr.Column == c }); at >= 0 {
			return r.fields[at].name
		}
	}
	return c.Name
}

// dependsOnKeys reports whether the primary key of c's table is among the keys.
func (g *grouper) dependsOnKeys(c *algebra.Column) bool {
	scan := g.scans[c]
	return scan != nil && len(scan.Table.PrimaryKey) > 0 && !slices.ContainsFunc(scan.Output, func(part *algebra.Column) bool {
		return slices.Contains(scan.Table.PrimaryKey, part.Attribute) && !g.isKey(part.Ref())
	})
}

