package postgres

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// This file writes the nodes that become items of FROM, and subqueries.

func (w *writer) join(n *algebra.Join, needed algebra.ColumnSet) block {
	needed = needed.With(n.Conditions...)
	if n.Lateral {
		for c := range algebra.OuterColumns(n.Right) {
			needed[c] = true
		}
	}
	// side writes an input as something that can be joined. Where it may be padded, its expressions must come first.
	side := func(input algebra.Node, padded, filtered bool) block {
		b := w.node(input, needed)
		if b.last > inWhere || b.from == "" || padded && b.computes || !filtered && len(b.where) > 0 {
			return w.derivedTable(b, needed.Filter(input.Columns()))
		}
		return b
	}
	full := n.Kind == algebra.FullJoin
	left := side(n.Left, full, !full)
	if !n.Kind.ReturnsRight() {
		left.where = append(left.where, w.membership(n, needed))
		return left
	}
	var right block
	if n.Lateral {
		w.depth++
		right = w.derivedTable(w.node(n.Right, needed), needed.Filter(n.Right.Columns()))
		right.from, w.depth = "LATERAL "+right.from, w.depth-1
	} else if right = side(n.Right, n.Kind != algebra.InnerJoin, !full); right.joins {
		right.from = "(" + right.from + ")"
	}
	w.refuseIf(full && !hasHashableKey(n), "cannot make a full join without an equality")
	keyword := [...]string{algebra.InnerJoin: " JOIN ", algebra.LeftJoin: " LEFT JOIN ", algebra.FullJoin: " FULL JOIN "}[n.Kind]
	left.from += keyword + right.from + " ON " + conjunction(append(w.conditions(n.Conditions), right.where...))
	left.computes, left.joins = left.computes || right.computes, true
	return left
}

// hasHashableKey reports whether a join compares a plain column of each input for equality.
func hasHashableKey(n *algebra.Join) bool {
	left, right := algebra.SetOf(n.Left.Columns()...), algebra.SetOf(n.Right.Columns()...)
	stored := func(e *algebra.Expr, side algebra.ColumnSet) bool {
		e = e.Plain()
		return e.Op == algebra.ColumnRef && e.Column.Attribute != nil && side[e.Column] && e.Type.OID < value.FirstUserOID &&
			e.Type.HasBinary() && !e.Type.IsArray()
	}
	return slices.ContainsFunc(n.Conditions, func(e *algebra.Expr) bool {
		return e.Op == algebra.Call && e.Func.Equality && e.Args[0].Type == e.Args[1].Type &&
			(stored(e.Args[0], left) && stored(e.Args[1], right) || stored(e.Args[0], right) && stored(e.Args[1], left))
	})
}

// membership writes a semi or anti join as a condition on its left input.
func (w *writer) membership(n *algebra.Join, needed algebra.ColumnSet) string {
	if n.Kind == algebra.NotInJoin {
		test := algebra.NewPredicate(algebra.Any, n.Conditions...)
		test.Plan = n.Right
		return "(NOT " + w.subquery(test).sql + ")"
	}
	w.depth++
	defer func() { w.depth-- }()
	right := w.upTo(inWhere, n.Right, needed)
	right.where = append(right.where, w.conditions(n.Conditions)...)
	if n.Kind == algebra.AntiJoin {
		return "NOT EXISTS (" + right.sql(nil) + ")"
	}
	return "EXISTS (" + right.sql(nil) + ")"
}

func (w *writer) subquery(e *algebra.Expr) fragment {
	w.depth++
	defer func() { w.depth-- }()
	switch e.Op {
	case algebra.Exists:
		return fragment{sql: "(EXISTS (" + w.node(e.Plan, nil).sql(nil) + "))"}
	case algebra.Scalar:
		b, result := w.node(e.Plan, algebra.SetOf(e.Column)), w.column(e.Column)
		result.sql, result.stored = "("+b.sql([]string{result.sql})+")", false
		return result
	}
	own, test := algebra.SetOf(e.Plan.Columns()...), e.Args[0]
	if test.Op == algebra.Call && test.Func.Kind == algebra.Operator && len(test.Args) == 2 &&
		!own.Touches(test.Args[0]) && !hasSubquery(test.Args[1]) {
		b := w.upTo(inLimit, e.Plan, nil, test.Args[1])
		args := w.arguments(test)
		return fragment{sql: "(" + args[0].sql + " " + w.operatorName(test) + " ANY (" + b.sql([]string{args[1].sql}) + "))"}
	}
	// A comparison of rows. Some are true, or else some are NULL, exactly as with ANY.
	b := w.upTo(inWhere, e.Plan, nil, test)
	return fragment{sql: "(true = ANY (" + b.sql([]string{w.write(test).sql}) + "))"}
}

func (w *writer) values(n *algebra.Values, needed algebra.ColumnSet) block {
	columns := needed.Filter(n.Output)
	if len(n.Rows) == 0 {
		for _, c := range columns {
			w.bound[c] = w.write(algebra.NewNull(c.Type))
		}
		return block{where: []string{"false"}, computes: true}
	}
	if len(n.Rows) == 1 && len(columns) == 0 {
		return block{}
	}
	lists, rows := make([]string, len(n.Rows)), make([][]fragment, len(n.Rows))
	for i, row := range n.Rows {
		for at, e := range row {
			if needed[n.Output[at]] {
				rows[i] = append(rows[i], w.value(e))
			}
		}
		lists[i] = "(" + strings.Join(append(texts(rows[i]), "0")[:max(1, len(columns))], ", ") + ")"
	}
	return block{from: w.named("(VALUES "+strings.Join(lists, ", ")+")", columns, w.unified(columns, rows))}
}

// unified describes the columns that several rows of values supply.
func (w *writer) unified(columns []*algebra.Column, rows [][]fragment) []fragment {
	like, parts := make([]fragment, len(columns)), make([]fragment, len(rows))
	for at, c := range columns {
		for i, row := range rows {
			parts[i] = row[at]
		}
		like[at] = w.derived("", c.Type, parts)
		w.refuseIf(like[at].strength == conflicted, "cannot tell which collation to use")
	}
	return like
}

func (w *writer) union(n *algebra.Append, needed algebra.ColumnSet) block {
	columns := needed.Filter(n.Output)
	selects, rows := make([]string, len(n.Branches)), make([][]fragment, len(n.Branches))
	for i, branch := range n.Branches {
		var refs []*algebra.Expr
		for at, c := range n.Output {
			if needed[c] {
				refs = append(refs, branch.Columns[at].Ref())
			}
		}
		b := w.node(branch.Input, algebra.ColumnSet{}.With(refs...))
		rows[i] = w.writeAll(refs)
		selects[i] = "(" + b.sql(texts(rows[i])) + ")"
	}
	return block{from: w.named("("+strings.Join(selects, " UNION ALL ")+")", columns, w.unified(columns, rows))}
}

// expand puts the calls in a select list, where they run in step and leave a composite in one piece.
func (w *writer) expand(n *algebra.Expand, needed algebra.ColumnSet) block {
	calls, columns := algebra.Sources(n.Calls), algebra.Targets(n.Calls)
	b := w.upTo(inWhere, n.Input, needed, calls...)
	w.refuseIf(slices.ContainsFunc(calls, func(e *algebra.Expr) bool {
		return needsColumnList(e) || len(calls) > 1 && (e.Op != algebra.Call || !e.Func.ReturnsSet)
	}), "cannot be given this function in FROM")
	results := w.writeAll(calls)
	item := "(" + block{}.sql(texts(results)) + ")"
	if needed[n.Ordinality] {
		item = "(SELECT *, pg_catalog.row_number() OVER () FROM " + item + " " + w.alias() + ")"
		columns, results = append(columns, n.Ordinality), append(results, fragment{})
	}
	if b.from != "" {
		b.from, b.joins = b.from+" CROSS JOIN LATERAL ", true
	}
	b.from += w.named(item, columns, results)
	return b
}

// sharedRows is a query of the statement's WITH clause.
type sharedRows struct {
	name    string
	columns []*algebra.Column
	like    []fragment
}

// let writes the shared rows at the head of the statement, which they can be since they read no outer query.
func (w *writer) let(n *algebra.Let, needed algebra.ColumnSet) block {
	read := algebra.ColumnSet{}
	algebra.ContainsNode(n.Input, func(n2 algebra.Node) bool {
		if replay, is := n2.(*algebra.Replay); is && replay.Definition == n.Definition {
			for _, c := range replay.From {
				read[c] = true
			}
		}
		return false
	})
	w.refuseIf(n.Value != nil || len(algebra.OuterColumns(n.Plan)) > 0, "cannot be given this shared subquery")
	b, rows := w.node(n.Plan, read), sharedRows{name: "w" + w.alias(), columns: read.Filter(n.Plan.Columns())}
	rows.like = w.boundTo(rows.columns)
	w.shared = append(w.shared, rows.name+" AS MATERIALIZED ("+b.sql(texts(rows.like))+")")
	outer, had := w.names[n.Definition]
	w.names[n.Definition] = rows
	b = w.node(n.Input, needed)
	delete(w.names, n.Definition)
	if had {
		w.names[n.Definition] = outer
	}
	return b
}

func (w *writer) replay(n *algebra.Replay) block {
	rows, found := w.names[n.Definition]
	w.refuseIf(!found || n.Position != nil, "does not have the rows of %s", n.Definition.Name)
	if !found {
		return block{}
	}
	own := algebra.Copies(rows.columns)
	b := block{from: w.named(rows.name, own, slices.Clone(rows.like))}
	for i, c := range n.Output {
		w.bound[c] = w.bound[own[slices.Index(rows.columns, n.From[i])]]
	}
	return b
}
