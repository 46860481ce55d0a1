package plan

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// A computed column is written out wherever it is used, here and in a source's SQL. Where each step uses the last one's twice, as in
//
//	WITH c1 AS (SELECT CASE WHEN x > 0 THEN x ELSE 1 END AS x FROM c0), c2 AS (the same FROM c1), …
//
// that doubles the expression at every step. So a column that has outgrown the query's text is made Opaque: it is computed where it
// is defined, and the next step starts again from its value. Written out, it would be computed only for the rows that need it, so
// its errors are put off until it is read.

// inlining has the size of each computed column, were it written out.
type inlining map[*algebra.Column]algebra.Size

// limitInlining returns a plan in which no column can outgrow the query's text.
func limitInlining(n algebra.Node) algebra.Node { return inlining{}.limit(n) }

func (sizes inlining) limit(n algebra.Node) algebra.Node {
	n = algebra.MapPlans(n, sizes.limit)
	switch n := n.(type) {
	case *algebra.Project:
		return sizes.cut(n)
	case *algebra.Group:
		for _, key := range n.Keys {
			sizes.note(key.Column, algebra.SizeOf(key.Expr, sizes))
		}
	case *algebra.Append:
		for _, branch := range n.Branches {
			for i, c := range branch.Columns {
				sizes.note(n.Output[i], sizes[c])
			}
		}
	}
	return n
}

func (sizes inlining) note(c *algebra.Column, size algebra.Size) {
	if size.Parts > max(1, sizes[c].Parts) || size.Resumed && sizes[c].Parts == 0 {
		sizes[c] = size
	}
}

// cut computes the outgrown assignments of a new Project beneath it, as Opaque columns.
func (sizes inlining) cut(n *algebra.Project) algebra.Node {
	var opaque, failures []algebra.Assignment
	for i, a := range n.Assignments {
		size := algebra.SizeOf(a.Expr, sizes)
		if !size.Outgrown() {
			if a.Expr.Op == algebra.ColumnRef { // Passing a column on adds nothing to it.
				size = sizes[a.Expr.Column]
			}
			sizes.note(a.Column, size)
			continue
		}
		computed := algebra.Assignment{Column: a.Column.Copy(), Expr: a.Expr}
		computed.Column.Opaque = true
		read := computed.Column.Ref()
		if canInline(a.Expr) { // Even if it cannot fail by itself, the columns that will be written out in it may.
			failure := failureOf(computed)
			failures = append(failures, failure)
			computed.Expr, read = wrapped(algebra.Attempt, a.Expr), wrapped(algebra.Checked, read, failure.Column.Ref())
		}
		opaque = append(opaque, computed)
		n.Assignments[i].Expr, sizes[a.Column] = read, algebra.Size{Parts: 1, Resumed: true}
	}
	n.Input = projected(projected(n.Input, opaque...), failures...)
	return n
}

// failureOf returns a column for the errors of another. It computes that again where it came out NULL.
func failureOf(a algebra.Assignment) algebra.Assignment {
	failure := algebra.NewExpr(algebra.Case, value.Bytea,
		algebra.NewPredicate(algebra.IsNull, a.Column.Ref()), algebra.NewExpr(algebra.Failure, value.Bytea, a.Expr), algebra.NewNull(value.Bytea))
	column := algebra.NewColumn(a.Column.Name+"_error", failure)
	column.Opaque = true
	return algebra.Assignment{Column: column, Expr: failure}
}

// wrapped returns an expression whose result is like its first argument.
func wrapped(op algebra.Op, args ...*algebra.Expr) *algebra.Expr {
	e := algebra.NewExpr(op, args[0].Type, args...)
	e.Typmod, e.Collation = args[0].Typmod, args[0].Collation
	return e
}

// isInlined reports whether an assignment may be written out in place of its column.
func isInlined(a algebra.Assignment) bool { return !a.Column.Opaque && canInline(a.Expr) }

// readers counts, for each column, the nodes above the one being normalized that read it. The columns that none reads are dropped,
// or else each step of a chain of CTEs would carry along those of all the steps before it.
type readers map[*algebra.Column]int

func (r readers) add(columns []*algebra.Column, count int) {
	for _, c := range columns {
		r[c] += count
	}
}

// readersOfResults counts the reads that no node above a column shows: those of the client, and those of spools.
func readersOfResults(root algebra.Node, output []*algebra.Column) readers {
	r := readers{}
	r.add(output, 1)
	algebra.WalkNodes(root, func(n algebra.Node) {
		switch n := n.(type) {
		case *algebra.Replay:
			r.add(n.From, 1)
		case *algebra.Let:
			if probe := n.Definition.Probe; probe != nil {
				r.add(probe.Spooled, 1)
			}
		}
	})
	return r
}

// readBy returns the columns of its inputs that a node reads, and perhaps others.
func readBy(n algebra.Node) []*algebra.Column {
	columns := algebra.NamedColumns(n)
	if algebra.UsesSubquery(n) {
		columns = append(columns, algebra.ReadBy(algebra.Exprs(n)...).List()...)
	}
	if join, is := n.(*algebra.Join); is && join.Lateral {
		columns = append(columns, algebra.OuterColumns(join.Right).List()...)
	}
	return columns
}
