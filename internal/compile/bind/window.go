package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Until computeWindows runs, a WindowCall's Index is its window's place in the query's list, and its Args end with that
// window's keys. So whatever rewrites the select list, as grouping does, rewrites the keys too.

func isWindowCall(e *algebra.Expr) bool { return e.Op == algebra.WindowCall }

// forbidWindows fails if e, which is in the named clause, calls a window function.
func forbidWindows(e *algebra.Expr, clause string) {
	if call := e.Find(isWindowCall); call != nil {
		failAt(call.Location, pgerr.WindowingError, "window functions are not allowed in %s", clause)
	}
}

// windowCall turns a resolved call with an OVER clause into a window function of s's query.
func (b *binder) windowCall(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	checkWindowSyntax(call, e)
	e = b.aggregateClauses(s, call, e)
	for _, arg := range e.Arguments() {
		if set := arg.Find(returnsSet); set != nil {
			fail(pgerr.New(pgerr.FeatureNotSupported, "window function calls cannot contain set-returning function calls").
				WithHint("You might be able to move the set-returning function into a LATERAL FROM item.").At(set.Location))
		}
		if nested := arg.Find(isWindowCall); nested != nil {
			failAt(nested.Location, pgerr.WindowingError, "window function calls cannot be nested")
		}
	}
	switch {
	case s.level.windows != nil && s.level.windows.defining:
		failAt(call.Location, pgerr.WindowingError, "window functions are not allowed in window definitions")
	case s.level.windows == nil || s.clause != "":
		failAt(call.Location, pgerr.WindowingError, "window functions are not allowed in %s", cmp.Or(s.clause, "this context"))
	}
	index := b.window(s, call.Over)
	w := s.level.windows.list[index]
	e = e.Over(w.frame, slices.Concat(w.offsets, w.partition, w.order))
	e.Index = index
	return e
}

func checkWindowSyntax(call *pg.FuncCall, e *algebra.Expr) {
	refuse := func(format string, args ...any) { failAt(call.Location, pgerr.FeatureNotSupported, format, args...) }
	_, name := splitName(call.Funcname)
	switch {
	case e.Op != algebra.Call || e.Func.Kind != algebra.AggregateFunction && e.Func.Kind != algebra.WindowFunction:
		failAt(call.Location, pgerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name)
	case e.Func.OrderedSet:
		failAt(call.Location, pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name)
	case call.AggDistinct:
		refuse("DISTINCT is not implemented for window functions")
	case e.Func.Kind == algebra.AggregateFunction && len(e.Args) == 0 && !call.AggStar:
		failAt(call.Location, pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)
	case len(call.AggOrder) > 0:
		refuse("aggregate ORDER BY is not implemented for window functions")
	case e.Func.Kind == algebra.WindowFunction && call.AggFilter != nil:
		refuse("FILTER is not implemented for non-aggregate window functions")
	}
}

// windower rewrites a query's window calls as columns of Window nodes.
type windower struct {
	windows   []*window
	available algebra.ColumnSet    // the input's columns
	computed  []algebra.Assignment // over the input, beneath all the nodes
	nodes     []*algebra.Window
	keys      []*algebra.Column // in the order of their first use
}

// computeWindows puts Window nodes over input for the selection's window functions, and rewrites it to match.
func (b *binder) computeWindows(s *scope, input algebra.Node, list *selection) algebra.Node {
	if len(s.level.windows.list) == 0 {
		return input
	}
	w := &windower{windows: s.level.windows.list, available: algebra.SetOf(input.Columns()...)}
	for i, t := range list.targets {
		list.targets[i].expr = t.expr.Replace(w.replace)
	}
	if len(w.computed) > 0 {
		input = &algebra.Project{Input: input, Assignments: w.computed}
	}
	slices.SortStableFunc(w.nodes, w.compareNodes)
	for _, node := range w.nodes {
		node.Input, input = input, node
	}
	return algebra.Fenced(input, w.unsharedKeys())
}

// unsharedKeys returns the columns that some of the windows are partitioned by, but not all. PostgreSQL tests a condition on one
// of them only after all the windows.
func (w *windower) unsharedKeys() []*algebra.Column {
	return slices.DeleteFunc(slices.Clone(w.keys), func(key *algebra.Column) bool {
		count := len(lists.Filter(w.nodes, func(node *algebra.Window) bool { return slices.Contains(node.Partition, key) }))
		return count == 0 || count == len(w.nodes)
	})
}

// outsideSomeWindow returns the terms that one of the query's windows is not partitioned by. PostgreSQL tests a condition on
// such a term only after the whole query, its DISTINCT ON included.
func outsideSomeWindow(s *scope, list *selection, terms []sortTerm) []sortTerm {
	return slices.DeleteFunc(slices.Clone(terms), func(term sortTerm) bool {
		return !slices.ContainsFunc(s.level.windows.list, func(w *window) bool {
			return !slices.ContainsFunc(w.partition, list.targets[term.target].expr.Equal)
		})
	})
}

func (w *windower) replace(e *algebra.Expr) *algebra.Expr {
	if !isWindowCall(e) {
		return nil
	}
	definition := w.windows[e.Index]
	own := len(e.Args) - len(definition.partition) - len(definition.order)
	node := w.node(definition, e.Args[own:])
	call := e.WithArgs(e.Args[:own]...)
	call.Index = 0
	if picksRow(call) && !allPlain(call.Arguments()) {
		return located(w.computedAfterPicking(node, call), e.Location)
	}
	return located(w.result(node, call), e.Location)
}

// result returns a reference to the node's column for a call, which it adds if need be.
func (w *windower) result(node *algebra.Window, call *algebra.Expr) *algebra.Expr {
	call = call.WithArgs(algebra.MapExprs(call.Args, w.withoutSubqueries)...)
	return columnFor(&node.Functions, call).Column.Ref()
}

// node returns the node for a window's keys. Windows that differ only in their frames share one.
func (w *windower) node(definition *window, keys []*algebra.Expr) *algebra.Window {
	node := new(algebra.Window)
	for i, key := range keys[len(definition.partition):] {
		direction := definition.directions[i]
		node.Order = append(node.Order, algebra.SortKey{
			Column: w.key(key), Descending: direction.Descending, NullsFirst: direction.NullsFirst,
		})
	}
	for _, key := range keys[:len(definition.partition)] {
		node.Partition = append(node.Partition, w.key(key))
	}
	for _, other := range w.nodes {
		if slices.Equal(other.Partition, node.Partition) && slices.Equal(other.Order, node.Order) {
			return other
		}
	}
	w.nodes = append(w.nodes, node)
	return node
}

func (w *windower) key(e *algebra.Expr) *algebra.Column {
	c := w.column(e)
	if !slices.Contains(w.keys, c) {
		w.keys = append(w.keys, c)
	}
	return c
}

// column returns a column that has e's value beneath the nodes.
func (w *windower) column(e *algebra.Expr) *algebra.Column {
	if e.Op == algebra.ColumnRef && w.available[e.Column] {
		return e.Column
	}
	at := slices.IndexFunc(w.computed, func(a algebra.Assignment) bool { return a.Expr.Equal(e) })
	if at < 0 {
		at = len(w.computed)
		w.computed = append(w.computed, assign("", e))
	}
	return w.computed[at].Column
}

// withoutSubqueries moves an argument that has subqueries beneath the nodes, since joining them would disturb the order.
func (w *windower) withoutSubqueries(arg *algebra.Expr) *algebra.Expr {
	if arg.Contains(func(e *algebra.Expr) bool { return e.Plan != nil }) {
		return w.column(arg).Ref()
	}
	return arg
}

// compareNodes puts a node right after one whose sort also serves it. As in PostgreSQL, the keys that were mentioned
// first are sorted by last, so they decide the order of the output.
func (w *windower) compareNodes(a, b *algebra.Window) int {
	return -slices.CompareFunc(a.SortKeys(), b.SortKeys(), func(x, y algebra.SortKey) int {
		return cmp.Or(
			cmp.Compare(slices.Index(w.keys, x.Column), slices.Index(w.keys, y.Column)),
			cmp.Compare(value.Truth(x.Descending), value.Truth(y.Descending)),
			cmp.Compare(value.Truth(x.NullsFirst), value.Truth(y.NullsFirst)))
	})
}
