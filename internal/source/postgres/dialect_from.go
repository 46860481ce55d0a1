package postgres

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source/sqlwriter"
)

// This file writes the items of FROM that have PostgreSQL's own syntax, and subqueries.

func (w *writer) Scan(n *algebra.Scan, alias string) sqlwriter.Block {
	b := sqlwriter.Block{From: strings.TrimSpace(tableName(n.Table) + " " + alias), Where: w.scanConditions}
	if n.Only {
		b.From = "ONLY " + b.From
	}
	if sample := n.Sample; sample != nil {
		b.From += " TABLESAMPLE " + sample.Method + " (" + w.Expression(sample.Percent).sql + ")"
		if sample.Seed != nil {
			b.From += " REPEATABLE (" + w.Expression(sample.Seed).sql + ")"
		}
	}
	return b
}

func (w *writer) Relation(n algebra.Node, needed algebra.ColumnSet) sqlwriter.Block {
	switch n := n.(type) {
	case *algebra.Values:
		return w.values(n, needed)
	case *algebra.Append:
		return w.union(n, needed)
	case *algebra.Expand:
		return w.expand(n, needed)
	}
	w.RefuseIf(true, "is not given recursive queries")
	return sqlwriter.Block{}
}

func (w *writer) values(n *algebra.Values, needed algebra.ColumnSet) sqlwriter.Block {
	columns := needed.Filter(n.Output)
	if len(n.Rows) == 0 {
		for _, c := range columns {
			w.Bound[c] = w.Expression(algebra.NewNull(c.Type))
		}
		return sqlwriter.Block{Where: []string{"false"}, Computes: true}
	}
	if len(n.Rows) == 1 && len(columns) == 0 {
		return sqlwriter.Block{}
	}
	lists, rows := make([]string, len(n.Rows)), make([][]fragment, len(n.Rows))
	for i, row := range n.Rows {
		for at, e := range row {
			if needed[n.Output[at]] {
				rows[i] = append(rows[i], w.Value(e))
			}
		}
		lists[i] = "(" + strings.Join(append(sqlwriter.Texts(rows[i]), "0")[:max(1, len(columns))], ", ") + ")"
	}
	return sqlwriter.Block{From: w.Named("(VALUES "+strings.Join(lists, ", ")+")", columns, w.unified(columns, rows))}
}

// unified describes the columns that several rows of values supply.
func (w *writer) unified(columns []*algebra.Column, rows [][]fragment) []fragment {
	like, parts := make([]fragment, len(columns)), make([]fragment, len(rows))
	for at, c := range columns {
		for i, row := range rows {
			parts[i] = row[at]
		}
		like[at] = w.derived("", c.Type, parts)
		w.RefuseIf(like[at].strength == conflicted, "cannot tell which collation to use")
	}
	return like
}

func (w *writer) union(n *algebra.Append, needed algebra.ColumnSet) sqlwriter.Block {
	columns := needed.Filter(n.Output)
	selects, rows := make([]string, len(n.Branches)), make([][]fragment, len(n.Branches))
	for i, branch := range n.Branches {
		var refs []*algebra.Expr
		for at, c := range n.Output {
			if needed[c] {
				refs = append(refs, branch.Columns[at].Ref())
			}
		}
		b := w.Node(branch.Input, algebra.ColumnSet{}.With(refs...))
		rows[i] = w.writeAll(refs)
		selects[i] = "(" + w.Select(b, sqlwriter.Texts(rows[i])...) + ")"
	}
	return sqlwriter.Block{From: w.Named("("+strings.Join(selects, " UNION ALL ")+")", columns, w.unified(columns, rows))}
}

// expand puts the calls in a select list, where they run in step and leave a composite in one piece.
func (w *writer) expand(n *algebra.Expand, needed algebra.ColumnSet) sqlwriter.Block {
	calls, columns := algebra.Sources(n.Calls), algebra.Targets(n.Calls)
	b := w.UpTo(sqlwriter.InWhere, n.Input, needed, calls...)
	w.RefuseIf(slices.ContainsFunc(calls, func(e *algebra.Expr) bool {
		return needsColumnList(e) || len(calls) > 1 && (e.Op != algebra.Call || !e.Func.ReturnsSet)
	}), "cannot be given this function in FROM")
	results := w.writeAll(calls)
	item := "(" + w.Select(sqlwriter.Block{}, sqlwriter.Texts(results)...) + ")"
	if needed[n.Ordinality] {
		item = "(SELECT *, pg_catalog.row_number() OVER () FROM " + item + " " + w.Alias() + ")"
		columns, results = append(columns, n.Ordinality), append(results, fragment{})
	}
	if b.From != "" {
		b.From, b.Joins = b.From+" CROSS JOIN LATERAL ", true
	}
	b.From += w.Named(item, columns, results)
	return b
}

func (w *writer) subquery(e *algebra.Expr) fragment {
	leave := w.EnterSubquery()
	defer leave()
	switch e.Op {
	case algebra.Exists:
		return fragment{sql: "(EXISTS (" + w.Select(w.Node(e.Plan, nil)) + "))"}
	case algebra.Scalar:
		b := w.Node(e.Plan, algebra.SetOf(e.Column))
		result := w.column(e.Column)
		result.sql, result.stored = "("+w.Select(b, result.sql)+")", false
		return result
	}
	own, test := algebra.SetOf(e.Plan.Columns()...), e.Args[0]
	if test.Op == algebra.Call && test.Func.Kind == algebra.Operator && len(test.Args) == 2 &&
		!own.Touches(test.Args[0]) && !sqlwriter.HasSubquery(test.Args[1]) {
		b := w.UpTo(sqlwriter.InLimit, e.Plan, nil, test.Args[1])
		args := w.arguments(test)
		return fragment{sql: "(" + args[0].sql + " " + w.operatorName(test) + " ANY (" + w.Select(b, args[1].sql) + "))"}
	}
	// A comparison of rows. Some are true, or else some are NULL, exactly as with ANY.
	b := w.UpTo(sqlwriter.InWhere, e.Plan, nil, test)
	return fragment{sql: "(true = ANY (" + w.Select(b, w.Expression(test).sql) + "))"}
}
