package bind

// A grouped query is bound over its input rows first. Then each expression is rewritten from the top down: a part that equals a
// key becomes the key's column, an aggregate becomes the column of its result, and an input column that is left over is an error,
// unless its table's primary key is grouped by. In SELECT (a + 1) * sum(b) … GROUP BY a + 1, the value becomes key1 * aggregate1.

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// grouping is a GROUP BY clause. A query with none has one empty set.
type grouping struct {
	keys    []*algebra.Expr
	targets map[int]int // the key for each position in the selection that the clause names
	sets    []keySet
}

func (b *binder) groupBy(s *scope, list *selection, statement *pg.SelectStmt) *grouping {
	g := &grouping{targets: map[int]int{}, sets: []keySet{{}}}
	key := func(node *pg.Node) int {
		target := b.target(s.in("GROUP BY"), list, node, "GROUP BY")
		e := list.targets[target].expr
		if aggregate := findAggregate(e, s.level); aggregate != nil {
			failMisplaced(aggregate, "GROUP BY")
		}
		forbidWindows(e, "GROUP BY")
		b.requireOrder(e, "an equality", locationOf(node, e))
		return g.keyOfTarget(list, target)
	}
	for _, node := range statement.GroupClause {
		g.sets = product(g.sets, setsOf(node, key))
	}
	if len(g.sets) > maxGroupingSets {
		fail(pgerr.New(pgerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
	}
	if statement.GroupDistinct {
		g.sets = distinctSets(g.sets)
	}
	return g
}

// keyOfTarget returns the position of a target's key, which it adds if need be. Two output columns are two keys even if they are
// equal, since a set may have one without the other.
func (g *grouping) keyOfTarget(list *selection, target int) int {
	if key, known := g.targets[target]; known {
		return key
	}
	e := list.targets[target].expr
	key := g.keyFor(e)
	for other, taken := range g.targets {
		if taken == key && max(other, target) < list.returned {
			key = -1
		}
	}
	if key < 0 {
		key = len(g.keys)
		g.keys = append(g.keys, e)
	}
	g.targets[target] = key
	return key
}

// keyFor returns the position of the key that e is, or -1.
func (g *grouping) keyFor(e *algebra.Expr) int {
	return slices.IndexFunc(g.keys, e.Equal)
}

// grouper rewrites expressions over a query's input rows as expressions over its groups.
type grouper struct {
	*binder
	*grouping
	level *level
	node  *algebra.Group // its Keys start with the grouping's
	scans map[*algebra.Column]*algebra.Scan
	// ungrouped is the detail for a column that is neither grouped nor aggregated.
	ungrouped string

	// The rest are for several sets.
	setList *algebra.Values
	once    *algebra.Project // over the input, before its rows are repeated
	present *algebra.Expr    // false for the row that stands in for no input; nil if there is none
	masks   map[string]*algebra.Expr
}

// group puts a Group, and the HAVING filter, over input. It rewrites the selection to match.
func (b *binder) group(s *scope, input algebra.Node, clause *grouping, list *selection, having *algebra.Expr) algebra.Node {
	g := &grouper{
		binder: b, grouping: clause, level: s.level, node: &algebra.Group{Input: input},
		scans: map[*algebra.Column]*algebra.Scan{}, masks: map[string]*algebra.Expr{},
	}
	g.findScans(input)
	for _, padded := range b.padded {
		if padded.scan != nil && padded.marker != nil { // The marker is a part of the table's whole row.
			g.scans[padded.marker] = padded.scan
		}
	}
	keys := &selection{targets: lists.Map(g.keys, func(key *algebra.Expr) field { return field{expr: key} })}
	g.node.Input = computeSets(input, keys) // A key that returns a set does so before the rows are grouped.
	for _, key := range keys.targets {
		g.node.Keys = append(g.node.Keys, assign("", key.expr))
	}
	if len(g.sets) > 1 {
		g.pairWithSets()
	}
	for i, t := range list.targets {
		if key, named := g.targets[i]; named { // It may be a constant, which is otherwise left alone.
			list.targets[i].expr = standIn(g.node.Keys[key].Column, t.expr)
		} else {
			list.targets[i].expr = g.rewrite(t.expr)
		}
	}
	var optional []*algebra.Column
	for key := range g.keys {
		if !g.inAllSets(key) {
			optional = append(optional, g.node.Keys[key].Column)
		}
	}
	groups := algebra.Fenced(g.node, optional) // PostgreSQL tests no condition on such a key before it groups.
	if having == nil {
		return groups
	}
	return &algebra.Filter{Input: groups, Conditions: g.rewrite(having).Conjuncts()}
}

func (g *grouper) findScans(node algebra.Node) {
	if scan, is := node.(*algebra.Scan); is {
		for _, c := range scan.Output {
			g.scans[c] = scan
		}
	}
	for _, input := range node.Inputs() {
		g.findScans(input)
	}
}

// columnFor returns a reference to the list's column for e, which it adds if need be.
func columnFor(list *[]algebra.Assignment, e *algebra.Expr) *algebra.Expr {
	found := lists.Find(*list, func(a algebra.Assignment) bool { return canShare(a.Expr, e) })
	if found.Column == nil {
		found = assign("", e)
		*list = append(*list, found)
	}
	return standIn(found.Column, e)
}

// canShare reports whether one result serves two expressions. A volatile function is called anew for each place that names it.
func canShare(a, b *algebra.Expr) bool {
	if !a.Equal(b) {
		return false
	}
	call := a.Find((*algebra.Expr).CallsVolatile)
	return call == nil || call.Location == b.Find((*algebra.Expr).CallsVolatile).Location
}

// standIn returns a reference to the column that holds e.
func standIn(c *algebra.Column, e *algebra.Expr) *algebra.Expr {
	ref := located(c.Ref(), e.Location)
	ref.Explicit = e.Explicit
	return ref
}

func (g *grouper) rewrite(e *algebra.Expr) *algebra.Expr {
	return e.ReplaceDeep(func(e *algebra.Expr, inSubquery bool) *algebra.Expr {
		own := e.Op == algebra.ColumnRef && g.levels[e.Column] == g.level
		if own || !inSubquery && e.Op != algebra.Const {
			if key := g.keyFor(e); key >= 0 {
				return standIn(g.node.Keys[key].Column, e)
			}
		}
		switch {
		case isAggregate(e) && !inSubquery:
			return g.aggregated(e)
		case !own:
			return nil
		case g.level.hoisted[e.Column] != nil:
			return g.aggregated(g.level.hoisted[e.Column])
		case !g.dependsOnKeys(e.Column):
			g.failUngrouped(e, inSubquery)
		}
		return columnFor(&g.node.Carried, e)
	})
}

// aggregated returns the value of one of the query's aggregates.
func (g *grouper) aggregated(call *algebra.Expr) *algebra.Expr {
	if call.Func == groupingFunction {
		return located(g.groupingMask(call), call.Location)
	}
	call = call.WithArgs(slices.Clone(call.Args)...)
	direct := algebra.MapExprs(call.DirectArguments(), g.perGroup)
	copy(call.Args, algebra.MapExprs(direct, g.perRow))
	use := func(call *algebra.Expr) *algebra.Expr { return columnFor(&g.node.Aggregates, g.overSets(call)) }
	if call.Func.Hypothetical {
		return located(g.hypothetical(call, use), call.Location)
	}
	if call.Func.OrderedSet && strings.HasPrefix(call.Func.NativeName(), "percentile_") && direct[0].Type == value.Float8 {
		return withFractionChecked(use(call), direct[0])
	}
	return use(call)
}

// perGroup returns a direct argument as an expression over the groups, each of which must have one value for it.
func (g *grouper) perGroup(arg *algebra.Expr) *algebra.Expr {
	g.ungrouped = "Direct arguments of an ordered-set aggregate must use only grouped columns."
	arg = g.rewrite(arg)
	g.ungrouped = ""
	return arg
}

// perRow returns how each row of a group can compute an expression over the groups.
func (g *grouper) perRow(arg *algebra.Expr) *algebra.Expr {
	described := slices.Concat(g.node.Keys, g.node.Carried)
	return arg.ReplaceDeep(func(e *algebra.Expr, _ bool) *algebra.Expr {
		if at := slices.Index(algebra.Targets(described), e.Column); at >= 0 {
			return described[at].Expr
		}
		return nil
	})
}

func (g *grouper) failUngrouped(e *algebra.Expr, inSubquery bool) {
	name := e.Column.Qualifier + "." + g.nameOf(e.Column)
	if inSubquery {
		failAt(e.Location, pgerr.GroupingError, `subquery uses ungrouped column "%s" from outer query`, name)
	}
	fail(pgerr.New(pgerr.GroupingError, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, name).
		WithDetail("%s", g.ungrouped).At(e.Location))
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

// dependsOnKeys reports whether the primary key of c's table is in every set.
func (g *grouper) dependsOnKeys(c *algebra.Column) bool {
	scan := g.scans[c]
	return scan != nil && len(scan.Table.PrimaryKey) > 0 && !slices.ContainsFunc(scan.Output, func(part *algebra.Column) bool {
		return slices.Contains(scan.Table.PrimaryKey, part.Attribute) && !g.alwaysGroupsBy(part)
	})
}

func (g *grouping) alwaysGroupsBy(c *algebra.Column) bool {
	for key, e := range g.keys {
		if e.Equal(c.Ref()) && g.inAllSets(key) {
			return true
		}
	}
	return false
}
