package sqlwriter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
)

// This file writes the items of FROM: tables, derived tables, joins and the queries of WITH.

// Alias returns one that the statement has not used.
func (w *Writer[T]) Alias() string {
	w.aliases++
	return fmt.Sprint("t", w.aliases)
}

func (w *Writer[T]) scan(n *algebra.Scan) Block {
	var alias, qualifier string
	if w.Qualify {
		alias = w.Alias()
		qualifier = alias + "."
	}
	b := w.dialect.Scan(n, alias)
	b.width = len(n.Output)
	for _, c := range n.Output {
		w.Bound[c] = w.dialect.Attribute(qualifier, c)
	}
	return b
}

func (w *Writer[T]) derivedTable(b Block, columns []*algebra.Column) Block {
	w.RefuseIf(!w.dialect.Takes(DerivedTables), "is not given a subquery in FROM")
	terms := w.boundTo(columns)
	return Block{From: w.Named(w.subselect(b, terms), columns, terms), width: len(columns)}
}

// subselect writes a block in parentheses, ready to be Named.
func (w *Writer[T]) subselect(b Block, terms []T) string {
	list := Texts(terms)
	if !w.dialect.Takes(ColumnLists) {
		for i := range list {
			list[i] += " AS " + columnName(i)
		}
	}
	return "(" + w.Select(b, list...) + ")"
}

func columnName(position int) string { return fmt.Sprint("c", position+1) }

func (w *Writer[T]) boundTo(columns []*algebra.Column) []T {
	terms := make([]T, len(columns))
	for i, c := range columns {
		terms[i] = w.Bound[c]
	}
	return terms
}

// Named gives an alias to a FROM item that selects some terms, and binds the columns to the item's own. Without
// ColumnLists, the item must already call those c1, c2 and so on.
func (w *Writer[T]) Named(item string, columns []*algebra.Column, terms []T) string {
	alias, names := w.Alias(), make([]string, len(columns))
	for i, c := range columns {
		names[i] = columnName(i)
		w.Bound[c] = terms[i].WithSQL(alias + "." + names[i])
	}
	if len(names) == 0 || !w.dialect.Takes(ColumnLists) {
		return item + " " + alias
	}
	return item + " " + alias + "(" + strings.Join(names, ", ") + ")"
}

func (w *Writer[T]) join(n *algebra.Join, needed algebra.ColumnSet) Block {
	needed, undo := needed.Include(n.Conditions...)
	defer undo()
	if n.Lateral {
		needed = maps.Clone(needed)
		maps.Copy(needed, algebra.OuterColumns(n.Right))
	}
	// side writes an input as something that can be joined. If it may be padded with NULLs, its expressions must be computed
	// before that. Its WHERE can move to the join's ON or WHERE, unless the join is full.
	side := func(input algebra.Node, padded bool) Block {
		b := w.Node(input, needed)
		if b.Last > InWhere || b.From == "" || padded && b.Computes || n.Kind == algebra.FullJoin && len(b.Where) > 0 {
			return w.derivedTable(b, needed.Filter(input.Columns()))
		}
		return b
	}
	left := side(n.Left, n.Kind == algebra.FullJoin)
	if !n.Kind.ReturnsRight() {
		left.Where = append(left.Where, w.membership(n, needed))
		return left
	}
	var right Block
	if n.Lateral {
		leave := w.EnterSubquery()
		right = w.derivedTable(w.Node(n.Right, needed), needed.Filter(n.Right.Columns()))
		right.From = "LATERAL " + right.From
		leave()
	} else {
		right = side(n.Right, n.Kind != algebra.InnerJoin)
	}
	if right.Joins {
		right.From = "(" + right.From + ")"
	}
	keyword := [...]string{algebra.InnerJoin: " JOIN ", algebra.LeftJoin: " LEFT JOIN ", algebra.FullJoin: " FULL JOIN "}[n.Kind]
	on := w.dialect.And(append(w.conditions(n.Conditions), right.Where...))
	left.From += keyword + right.From + " ON " + cmp.Or(on, "true")
	left.width += right.width
	left.Computes, left.Joins = left.Computes || right.Computes, true
	return left
}

// membership writes a semi or anti join as a condition on its left input.
func (w *Writer[T]) membership(n *algebra.Join, needed algebra.ColumnSet) string {
	if n.Kind == algebra.NotInJoin {
		test := algebra.NewPredicate(algebra.Any, n.Conditions...)
		test.Plan = n.Right
		return "(NOT " + w.dialect.Condition(test) + ")"
	}
	leave := w.EnterSubquery()
	defer leave()
	right := w.UpTo(InWhere, n.Right, needed)
	right.Where = append(right.Where, w.conditions(n.Conditions)...)
	if n.Kind == algebra.AntiJoin {
		return "NOT EXISTS (" + w.Select(right) + ")"
	}
	return "EXISTS (" + w.Select(right) + ")"
}

// sharedRows is a query of the statement's WITH clause.
type sharedRows[T any] struct {
	name    string
	columns []*algebra.Column
	terms   []T
}

// let writes the shared rows at the head of the statement, which they can be since they read no outer query.
func (w *Writer[T]) let(n *algebra.Let, needed algebra.ColumnSet) Block {
	read := algebra.ColumnSet{}
	algebra.ContainsNode(n.Input, func(below algebra.Node) bool {
		if replay, is := below.(*algebra.Replay); is && replay.Definition == n.Definition {
			maps.Copy(read, algebra.SetOf(replay.From...))
		}
		return false
	})
	w.RefuseIf(n.Value != nil || len(algebra.OuterColumns(n.Plan)) > 0, "cannot be given this shared subquery")
	b := w.Node(n.Plan, read)
	columns := read.Filter(n.Plan.Columns())
	rows := sharedRows[T]{name: "w" + w.Alias(), columns: columns, terms: w.boundTo(columns)}
	w.with = append(w.with, rows.name+" AS MATERIALIZED "+w.subselect(b, rows.terms))
	outer := maps.Clone(w.shared)
	w.shared[n.Definition] = rows
	b = w.Node(n.Input, needed)
	w.shared = outer
	return b
}

func (w *Writer[T]) replay(n *algebra.Replay) Block {
	rows, found := w.shared[n.Definition]
	w.RefuseIf(!found || n.Position != nil, "does not have the rows of %s", n.Definition.Name)
	if !found {
		return Block{}
	}
	own := algebra.Copies(rows.columns)
	b := Block{From: w.Named(rows.name, own, rows.terms)}
	for i, c := range n.Output {
		w.Bound[c] = w.Bound[own[slices.Index(rows.columns, n.From[i])]]
	}
	return b
}
