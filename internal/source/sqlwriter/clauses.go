package sqlwriter

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
)

// This file writes the nodes that add a clause or some columns to their input's block.

func (w *Writer[T]) filter(n *algebra.Filter, needed algebra.ColumnSet) Block {
	last := InWhere
	if w.dialect.Takes(Having) {
		last = InGroup
	}
	b := w.UpTo(last, n.Input, needed, n.Conditions...)
	if b.Last == InGroup {
		b.Having = append(b.Having, w.conditions(n.Conditions)...)
	} else {
		b.Where = append(b.Where, w.conditions(n.Conditions)...)
	}
	return b
}

func (w *Writer[T]) conditions(conditions []*algebra.Expr) (sqls []string) {
	for _, e := range conditions {
		if sql := w.dialect.Condition(e); sql != "" {
			sqls = append(sqls, sql)
		}
	}
	return sqls
}

func neededOf(assignments []algebra.Assignment, needed algebra.ColumnSet) []algebra.Assignment {
	return slices.DeleteFunc(slices.Clone(assignments), func(a algebra.Assignment) bool { return !needed[a.Column] })
}

func (w *Writer[T]) project(n *algebra.Project, needed algebra.ColumnSet) Block {
	assignments := neededOf(n.Assignments, needed)
	exprs := algebra.Sources(assignments)
	b := w.UpTo(InLimit, n.Input, needed, exprs...)
	for _, a := range assignments {
		w.Bound[a.Column] = w.dialect.Value(a.Expr)
		b.Computes = b.Computes || a.Expr.Op != algebra.ColumnRef
	}
	if slices.ContainsFunc(exprs, HasSubquery) {
		b.Last = closed
	}
	if slices.ContainsFunc(assignments, func(a algebra.Assignment) bool { return a.Column.Opaque }) {
		return w.fenced(b, needed.Filter(n.Columns()))
	}
	return b
}

// fenced makes a block a derived table that the source's planner cannot dissolve, and so write its columns out.
func (w *Writer[T]) fenced(b Block, columns []*algebra.Column) Block {
	if b.Limit == "" {
		b.Limit = w.dialect.Limit(algebra.NewFence(nil))
	}
	return w.derivedTable(b, columns)
}

func (w *Writer[T]) group(n *algebra.Group, needed algebra.ColumnSet) Block {
	keys, aggregates := slices.Concat(n.Keys, neededOf(n.Carried, needed)), neededOf(n.Aggregates, needed)
	exprs := algebra.Sources(slices.Concat(keys, aggregates))
	w.RefuseIf(slices.ContainsFunc(algebra.Sources(keys), HasSubquery), "cannot group by a subquery")
	b := w.UpTo(InWhere, n.Input, nil, exprs...)
	if w.depth > 0 {
		// In SQL, an aggregate of an outer query's columns alone belongs to that query. That may also become of one with a
		// subquery in it, since the subquery's uses of this query's columns may be left out as unneeded.
		own := algebra.SetOf(n.Input.Columns()...)
		w.RefuseIf(slices.ContainsFunc(aggregates, func(a algebra.Assignment) bool {
			return !own.Covers(a.Expr) && (!own.Touches(a.Expr) || HasSubquery(a.Expr))
		}), "would give an aggregate to the outer query")
		if b.Computes {
			b = w.derivedTable(b, algebra.ColumnSet{}.With(exprs...).Filter(n.Input.Columns()))
		}
	}
	for _, a := range aggregates {
		w.Bound[a.Column] = w.dialect.Expression(a.Expr)
	}
	for _, key := range keys {
		selected, compared := w.dialect.GroupKey(w.dialect.Value(key.Expr), key.Column)
		w.Bound[key.Column] = selected
		b.GroupBy = append(b.GroupBy, compared)
	}
	b.Summarizes = len(n.Keys) == 0
	// It must be one row even if no aggregate is left in it. A dialect without HAVING has to put one in the list.
	if b.Summarizes && (len(aggregates) == 0 || w.depth > 0) && w.dialect.Takes(Having) {
		b.Having = []string{"true"}
	}
	w.RefuseIf(b.Summarizes && len(keys) > 0, "cannot carry a value through an aggregate")
	b.Last, b.Computes = InGroup, true
	return b
}

func keyRefs(keys []algebra.SortKey) []*algebra.Expr {
	refs := make([]*algebra.Expr, len(keys))
	for i, key := range keys {
		refs[i] = key.Column.Ref()
	}
	return refs
}

func (w *Writer[T]) sortKeys(keys []algebra.SortKey) []string {
	terms := make([]string, len(keys))
	for i, key := range keys {
		terms[i] = w.dialect.SortKey(key)
	}
	return terms
}

func (w *Writer[T]) window(n *algebra.Window, needed algebra.ColumnSet) Block {
	calls := neededOf(n.Functions, needed)
	if len(calls) == 0 {
		return w.Node(n.Input, needed)
	}
	last := InGroup
	if slices.ContainsFunc(calls, hasFilterClause) {
		last = InWhere // FILTER cannot hold an aggregate.
	}
	b := w.UpTo(last, n.Input, needed.With(keyRefs(n.SortKeys())...), algebra.Sources(calls)...)
	partition := make([]string, len(n.Partition))
	for i, c := range n.Partition {
		_, partition[i] = w.dialect.GroupKey(w.dialect.Expression(c.Ref()), c)
	}
	over := clause(" PARTITION BY ", partition...) + clause(" ORDER BY ", w.sortKeys(n.Order)...)
	for _, a := range calls {
		call, frame, offsets := a.Expr.Unframed()
		term := w.dialect.Expression(call)
		w.Bound[a.Column] = term.WithSQL("(" + term.SQL() + " OVER (" + strings.TrimSpace(over+" "+w.frame(frame, offsets)) + "))")
	}
	b.Last, b.Computes = InWindow, true
	return b
}

func hasFilterClause(windowCall algebra.Assignment) bool {
	call, _, _ := windowCall.Expr.Unframed()
	return call.Aggregation != nil && call.Aggregation.Filtered
}

func (w *Writer[T]) frame(frame algebra.Frame, offsets []*algebra.Expr) string {
	bound := func(bound algebra.Bound, unbounded string) string {
		if !bound.HasOffset() {
			return [...]string{algebra.Unbounded: unbounded, algebra.CurrentRow: "CURRENT ROW"}[bound]
		}
		offset := w.dialect.Expression(offsets[0]).SQL()
		offsets = offsets[1:]
		return offset + [...]string{algebra.Preceding: " PRECEDING", algebra.Following: " FOLLOWING"}[bound]
	}
	return [...]string{"RANGE", "ROWS", "GROUPS"}[frame.Unit] + " BETWEEN " + bound(frame.Start, "UNBOUNDED PRECEDING") +
		" AND " + bound(frame.End, "UNBOUNDED FOLLOWING") + [...]string{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}[frame.Exclude]
}
