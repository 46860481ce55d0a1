package adapter

// MariaDB joins by nested loops, so it is given a join only if it can start from one table and reach each of the others by an
// index. In
//
//	sales s JOIN people p ON p.id = s.person LEFT JOIN towns t ON t.name = p.town
//
// it can start from sales if people.id and towns.name have indexes, and from people if sales.person and towns.name have.

import (
	"maps"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
)

// maxJoined keeps the database's search for a join order short.
const maxJoined = 12

// survey notes what must be known of a plan's joins before any of it is written.
func (w *writer) survey(plan algebra.Node) {
	tables := 0
	algebra.WalkNodes(plan, func(n algebra.Node) {
		switch n := n.(type) {
		case *algebra.Scan:
			tables++
		case *algebra.Join:
			if n.Kind == algebra.LeftJoin {
				maps.Copy(w.padded, algebra.SetOf(n.Right.Columns()...))
			}
		}
	})
	w.Qualify = tables > 1
	w.require(tables <= maxJoined)
}

// hasCoarseSubquery reports whether a written node is a semi or anti join whose subquery reads text from outside. MariaDB reuses
// a subquery's result for all the values that their collation finds equal.
func (w *writer) hasCoarseSubquery(n algebra.Node) bool {
	join, is := n.(*algebra.Join)
	if !is || join.Kind.ReturnsRight() {
		return false
	}
	outer := algebra.ReadBy(join.Conditions...).Filter(join.Left.Columns())
	return slices.ContainsFunc(outer, func(c *algebra.Column) bool { return w.Bound[c].Fidelity < Faithful })
}

// starts returns the columns of those tables of a written plan from which indexes lead to all its others.
func (w *writer) starts(n algebra.Node) algebra.ColumnSet {
	switch n := n.(type) {
	case *algebra.Scan:
		return algebra.SetOf(n.Output...)
	case *algebra.Join:
		left, right, both := w.starts(n.Left), w.starts(n.Right), algebra.ColumnSet{}
		if w.seeks(n, n.Left, right) {
			maps.Copy(both, left)
		}
		if n.Kind == algebra.InnerJoin && w.seeks(n, n.Right, left) {
			maps.Copy(both, right)
		}
		return both
	}
	return w.starts(n.Inputs()[0])
}

// seeks reports whether a join equates a column of one input with one of the given columns that has an index.
func (w *writer) seeks(join *algebra.Join, from algebra.Node, sought algebra.ColumnSet) bool {
	given := algebra.SetOf(from.Columns()...)
	for _, e := range join.Conditions {
		if e.Op != algebra.Call || e.Func.NativeName() != "=" {
			continue
		}
		for side, arg := range e.Args {
			key, _ := w.operand(arg)
			other, _ := w.operand(e.Args[1-side])
			if key.sharesKeyKind(other) && given[other.origin] && sought[key.origin] && key.hasIndex() {
				return true
			}
		}
	}
	return false
}

func (t term) sharesKeyKind(other term) bool { return t.KeyKind != "" && t.KeyKind == other.KeyKind }

func (t term) hasIndex() bool { return t.origin.Table.IndexOn(t.origin.Attribute) }

// qualified returns the column with a table's alias before each mention of its name.
func (c Column) qualified(qualifier, name string) Column {
	name = QuoteName(name)
	for _, sql := range []*string{&c.Fetch, &c.Operand, &c.IsNull, &c.WideOperand, &c.LocalTime, &c.Stored, &c.Bytes, &c.GroupBy, &c.Position} {
		*sql = strings.ReplaceAll(*sql, name, qualifier+name)
	}
	return c
}

// compareColumns writes the test e, which compares two columns.
func (w *writer) compareColumns(e *algebra.Expr, negated bool) (string, Fidelity) {
	left, leftKnown := w.operand(e.Args[0])
	right, rightKnown := w.operand(e.Args[1])
	operator := " " + e.Func.Name + " "
	switch {
	case !leftKnown || !rightKnown || familyOf(left.Type) != familyOf(right.Type) || left.Type.Collatable && e.InputCollation == nil:
	case left.Bytes != "" && right.Bytes != "" && (e.Func.Name == "=" || e.Func.Name == "<>"):
		sql := left.Bytes + operator + right.Bytes
		if e.Func.Name == "=" && left.sharesKeyKind(right) && left.Bytes != left.Operand {
			sql = left.Operand + operator + right.Operand + " AND " + sql
		}
		return "(" + sql + ")", Exact
	case left.Fidelity < Exact || right.Fidelity < Exact || left.isPart || right.isPart:
	case left.Stored != "" && right.Stored != "" && !negated:
		return "(" + left.Stored + operator + right.Stored + " AND NOT " + left.IsNull + " AND NOT " + right.IsNull + ")", Exact
	default:
		return "(" + left.Operand + operator + right.Operand + ")", Exact
	}
	return "", Blind
}
