package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// tracker is a column that SEARCH or CYCLE adds. Its value is computed from the row's own columns and, after the first
// step, from those of the row that it came from.
type tracker func(row, parent []*algebra.Column) *algebra.Expr

type tracking struct {
	trackers []tracker
	// open says whether a row of the working table is to be followed further.
	open func(parent []*algebra.Column) *algebra.Expr
}

func (b *binder) tracking(c *cte, r *recursion) (t tracking) {
	add := func(name string, location int32, track func(at int) tracker) {
		if slices.Contains(r.names, name) {
			failAt(location, pgerr.SyntaxError, `column name "%s" already used in WITH query column list`, name)
		}
		next := track(len(r.names))
		t.trackers = append(t.trackers, next)
		r.names = append(r.names, name)
		r.node.Output = append(r.node.Output, algebra.NewColumn(name, next(r.node.Output, nil)))
	}
	if search := c.SearchClause; search != nil {
		keys := b.trackedKeys(r, search.SearchColList, "search", search.Location)
		add(search.SearchSeqColumn, search.Location, func(at int) tracker {
			if search.SearchBreadthFirst {
				return b.depthTracker(keys, at)
			}
			return b.pathTracker(keys, at)
		})
	}
	if cycle := c.CycleClause; cycle != nil {
		keys, mark := b.trackedKeys(r, cycle.CycleColList, "cycle", cycle.Location), len(r.names)
		marks, _ := b.unify("CYCLE", b.expr(c.scope, cycle.CycleMarkValue), b.expr(c.scope, cycle.CycleMarkDefault))
		add(cycle.CycleMarkColumn, cycle.Location, func(int) tracker { return b.cycleTracker(keys, mark+1, marks) })
		add(cycle.CyclePathColumn, cycle.Location, func(at int) tracker { return b.pathTracker(keys, at) })
		t.open = func(parent []*algebra.Column) *algebra.Expr {
			return b.operator("<>", algebra.Nowhere, parent[mark].Ref(), marks[0])
		}
	}
	return t
}

// picker takes the columns that a clause names out of a row.
type picker func(row []*algebra.Column) []field

func (b *binder) trackedKeys(r *recursion, list []*pg.Node, clause string, location int32) picker {
	var positions []int
	declared := lists.Map(r.names[:r.declared], func(name string) field { return field{name: name} })
	for _, name := range names(list) {
		positions = append(positions, slices.Index(r.names[:r.declared], b.spelling(declared, name)))
		if slices.Contains(positions, -1) {
			failAt(location, pgerr.SyntaxError, `%s column "%s" not in WITH query column list`, clause, name)
		}
	}
	return func(row []*algebra.Column) []field {
		return lists.Map(positions, func(at int) field { return field{r.names[at], row[at].Ref()} })
	}
}

func (b *binder) depthTracker(keys picker, at int) tracker {
	return func(row, parent []*algebra.Column) *algebra.Expr {
		depth := algebra.NewInt(value.Int8, 0)
		if parent != nil {
			depth = builtin.Call("+", b.readField(parent[at].Ref(), 0), algebra.NewInt(value.Int8, 1))
		}
		return recordOf(append([]field{{"*DEPTH*", depth}}, keys(row)...), algebra.Nowhere)
	}
}

func (b *binder) pathTracker(keys picker, at int) tracker {
	return func(row, parent []*algebra.Column) *algebra.Expr {
		key := recordOf(keys(row), algebra.Nowhere)
		path := algebra.NewExpr(algebra.Array, key.Type.Array, key)
		if parent == nil {
			return path
		}
		return b.operator("||", algebra.Nowhere, parent[at].Ref(), path)
	}
}

func (b *binder) cycleTracker(keys picker, path int, marks []*algebra.Expr) tracker {
	return func(row, parent []*algebra.Column) *algebra.Expr {
		if parent == nil {
			return marks[1]
		}
		key := recordOf(keys(row), algebra.Nowhere)
		seen := b.operator("=", algebra.Nowhere, key, key).WithArgs(key, parent[path].Ref())
		seen.Op = algebra.AnyOf
		return b.finish(algebra.NewExpr(algebra.Case, marks[0].Type, seen, marks[0], marks[1]), algebra.Nowhere)
	}
}

// apply adds the trackers' columns to both branches.
func (t tracking) apply(r *recursion) {
	if len(t.trackers) == 0 {
		return
	}
	parent := r.working.Output
	if !slices.Contains(r.node.Step.Input.Columns(), parent[0]) {
		unsupported(r.location, "SEARCH or CYCLE with a recursive term that groups its rows")
	}
	if t.open != nil {
		r.node.Step.Input = &algebra.Filter{Input: r.node.Step.Input, Conditions: []*algebra.Expr{t.open(parent)}}
	}
	extend := func(branch *algebra.Branch, parent []*algebra.Column) {
		added := lists.Map(t.trackers, func(track tracker) field { return field{expr: track(branch.Columns, parent)} })
		input, columns := project(branch.Input, added)
		*branch = algebra.Branch{Input: input, Columns: slices.Concat(branch.Columns, columns)}
	}
	extend(&r.node.Anchor, nil)
	extend(&r.node.Step, parent)
}
