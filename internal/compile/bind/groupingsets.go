package bind

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Several grouping sets are one Group, over the input paired with a list of the sets. ROLLUP (a, b) is, in effect:
//
//	SELECT … count(*) FILTER (WHERE present)
//	FROM (VALUES (0, true, true), (1, true, false), (2, false, false)) sets (number, has_a, has_b)
//	LEFT JOIN (SELECT *, true AS present FROM input) ON true
//	WHERE present OR number = 2
//	GROUP BY number, CASE WHEN has_a THEN a END, CASE WHEN has_b THEN b END
//
// The outer join and its marker are there only if a set is empty, since that one has its row even with no input.

// PostgreSQL's limits.
const (
	maxGroupingSets      = 4096
	maxCubeElements      = 12
	maxGroupingArguments = 31
)

// keySet is one grouping set: positions among a grouping's keys, ascending.
type keySet []int

func union(sets ...keySet) keySet {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sets...))))
}

// product returns the union of each of these sets with each of those. It stops once there are too many.
func product(these, those []keySet) []keySet {
	var sets []keySet
	for _, a := range these {
		for _, b := range those {
			sets = append(sets, union(a, b))
			if len(sets) > maxGroupingSets {
				return sets
			}
		}
	}
	return sets
}

// setsOf returns the sets that an item of GROUP BY stands for. key binds an expression, and returns its position.
func setsOf(node *pg.Node, key func(*pg.Node) int) []keySet {
	items, kind := node.GetGroupingSet().GetContent(), node.GetGroupingSet().GetKind()
	if row := node.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		items = row.Args
	} else if node.GetGroupingSet() == nil {
		return []keySet{{key(node)}}
	}
	sets := []keySet{{}}
	if kind == pg.GroupingSetKind_GROUPING_SET_SETS {
		sets = nil
	}
	for _, item := range items {
		switch inner := setsOf(item, key); kind {
		case pg.GroupingSetKind_GROUPING_SET_SETS:
			sets = append(sets, inner...)
		case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
			sets = slices.Insert(sets, 0, union(sets[0], inner[0]))
		case pg.GroupingSetKind_GROUPING_SET_CUBE:
			sets = product(sets, append(inner, nil))
		default:
			sets = product(sets, inner)
		}
	}
	if kind == pg.GroupingSetKind_GROUPING_SET_CUBE && len(items) > maxCubeElements {
		failAt(node.GetGroupingSet().Location, pgerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
	}
	return sets
}

func distinctSets(sets []keySet) []keySet {
	seen := map[string]bool{}
	return slices.DeleteFunc(sets, func(set keySet) bool {
		name := fmt.Sprint(set)
		repeat := seen[name]
		seen[name] = true
		return repeat
	})
}

// inAllSets reports whether no set leaves out a key.
func (g *grouping) inAllSets(key int) bool {
	return !slices.ContainsFunc(g.sets, func(set keySet) bool { return !slices.Contains(set, key) })
}

// pairWithSets makes the Group's input and keys those for several sets.
func (g *grouper) pairWithSets() {
	g.once = &algebra.Project{Input: g.node.Input}
	g.setList = &algebra.Values{Rows: make([][]*algebra.Expr, len(g.sets))}
	for i, key := range g.node.Keys {
		e := g.computedOnce(key.Expr)
		if !g.inAllSets(i) {
			has := g.perSet("has_"+cmp.Or(key.Column.Name, "key"), func(n int) *algebra.Expr {
				return algebra.NewBool(slices.Contains(g.sets[n], i))
			})
			e = algebra.NewExpr(algebra.Case, e.Type, has, e, algebra.NewNull(e.Type))
			e.Typmod, e.Collation = key.Expr.Typmod, key.Expr.Collation
		}
		g.node.Keys[i].Expr = e
	}
	columnFor(&g.node.Keys, g.perSet("number", func(n int) *algebra.Expr { return algebra.NewInt(value.Int4, int64(n)) }))

	join := &algebra.Join{Left: g.setList, Right: g.once}
	g.node.Input = join
	if slices.ContainsFunc(g.sets, func(set keySet) bool { return len(set) == 0 }) {
		marker := assign("present", algebra.NewBool(true))
		join.Kind = algebra.LeftJoin
		g.once.Assignments = append(g.once.Assignments, marker)
		g.present = algebra.NewPredicate(algebra.IsTrue, marker.Column.Ref())
		empty := g.perSet("empty", func(n int) *algebra.Expr { return algebra.NewBool(len(g.sets[n]) == 0) })
		g.node.Input = &algebra.Filter{Input: join, Conditions: []*algebra.Expr{algebra.NewPredicate(algebra.Or, g.present, empty)}}
	}
}

// perSet adds a column to the list of sets.
func (g *grouper) perSet(name string, of func(number int) *algebra.Expr) *algebra.Expr {
	for n, row := range g.setList.Rows {
		g.setList.Rows[n] = append(row, of(n))
	}
	column := algebra.NewColumn(name, of(0))
	column.Qualifier = "sets"
	g.setList.Output = append(g.setList.Output, column)
	return column.Ref()
}

// computedOnce returns e as a value that all the sets share.
func (g *grouper) computedOnce(e *algebra.Expr) *algebra.Expr {
	if e.Op == algebra.ColumnRef {
		return e
	}
	return columnFor(&g.once.Assignments, e)
}

// overSets returns an aggregate as it is computed over the pairs of a row and a set.
func (g *grouper) overSets(call *algebra.Expr) *algebra.Expr {
	if g.setList != nil && !call.Aggregation.Filtered && !call.Func.OrderedSet && call.IsVolatile() {
		call = call.WithArgs(algebra.MapExprs(call.Args, g.computedOnce)...)
	}
	if g.present != nil {
		call = call.FilteredBy(g.present)
	}
	return call
}

// groupingFunction marks GROUPING(…), which belongs to a query as an aggregate does.
var groupingFunction = &algebra.Function{Name: "grouping", Kind: algebra.AggregateFunction, Result: value.Int4}

func (b *binder) groupingCall(s *scope, call *pg.GroupingFunc) *algebra.Expr {
	if len(call.Args) > maxGroupingArguments {
		failAt(call.Location, pgerr.TooManyArguments, "GROUPING must have fewer than %d arguments", maxGroupingArguments+1)
	}
	return b.place(s, located(algebra.NewAggregate(groupingFunction, value.Int4, b.exprs(s, call.Args)...), call.Location))
}

// groupingMask returns the value of GROUPING(…): a bit for each argument that the row's set leaves out.
func (g *grouper) groupingMask(call *algebra.Expr) *algebra.Expr {
	keys := make([]int, len(call.Args))
	for i, arg := range call.Args {
		keys[i] = g.keyFor(g.known(arg))
		if keys[i] < 0 {
			failAt(start(arg), pgerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
		}
	}
	mask := func(n int) *algebra.Expr {
		var bits int64
		for _, key := range keys {
			bits = bits<<1 | value.Truth(!slices.Contains(g.sets[n], key))
		}
		return algebra.NewInt(value.Int4, bits)
	}
	if g.setList == nil {
		return mask(0)
	}
	name := fmt.Sprint(keys)
	if g.masks[name] == nil {
		g.masks[name] = columnFor(&g.node.Carried, g.perSet("grouping", mask))
	}
	return g.masks[name]
}
