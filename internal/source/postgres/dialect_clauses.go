package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/sqlwriter"
)

// This file has the methods of sqlwriter.Dialect that write the parts of clauses.

// statement writes a whole query.
func (w *writer) statement(query *source.Query) (string, error) {
	w.inPlan = true
	w.sendForm = query.SendForm
	w.Qualify = algebra.OnlyScan(query.Plan) == nil
	b := w.Node(query.Plan, algebra.SetOf(query.Columns...))
	list := make([]string, len(query.Columns))
	for i, c := range query.Columns {
		// Rows are read by the types that the plan expects, so one that has not been checked is made sure of.
		list[i] = w.Bound[c].sql
		if !w.Bound[c].stored {
			w.RefuseIf(c.Type.Category == value.PseudoCategory, "cannot return a value of type %s", c.Type)
			list[i] = w.castOnce(list[i], c.Type)
		}
		if !c.Type.HasBinary() {
			// format gives the type's output form, which a cast to text does not always. IS NULL would look inside a row.
			list[i] = fmt.Sprintf("CASE pg_catalog.num_nulls(%[1]s) WHEN 0 THEN pg_catalog.format('%%s', %[1]s) END", list[i])
		}
	}
	return w.Statement(b, list...), w.Refusal
}

func (w *writer) castOnce(sql string, t *value.Type) string {
	if suffix := w.cast("", t); !strings.HasSuffix(sql, suffix) {
		return sql + suffix
	}
	return sql
}

func (*writer) Takes(sqlwriter.Feature) bool { return true }

func (*writer) CheckNode(n algebra.Node) error {
	if join, is := n.(*algebra.Join); is && join.Kind == algebra.FullJoin && !hasHashableKey(join) {
		return errors.New("cannot make a full join without an equality")
	}
	return nil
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

func (w *writer) Condition(e *algebra.Expr) string {
	if e.Op != algebra.Late {
		return w.Expression(e).sql
	}
	if write := w.late[e]; write != nil {
		return write()
	}
	return ""
}

func (*writer) And(conditions []string) string { return strings.Join(conditions, " AND ") }

func conjunction(conditions []string) string {
	return cmp.Or(strings.Join(conditions, " AND "), "true")
}

func (w *writer) Value(e *algebra.Expr) fragment {
	f := w.Expression(e)
	if isLiteral := !strings.ContainsAny(f.sql, `.("`) && !f.stored; isLiteral || e.Op == algebra.Const {
		f.sql = w.castOnce(f.sql, e.Type)
	}
	return f
}

func (w *writer) GroupKey(key fragment, c *algebra.Column) (selected fragment, compared string) {
	key = w.groupable(key, c.Type, c.Collation)
	return key, key.sql
}

func (w *writer) SortKey(key algebra.SortKey) string {
	return w.sortable(w.column(key.Column), key.Column.Type, key.Column.Collation).sql + key.Direction().Suffix()
}

func (w *writer) Limit(n *algebra.Limit) string {
	return w.rowCount(" LIMIT ", n.Count) + w.rowCount(" OFFSET ", n.Offset)
}

func (w *writer) rowCount(keyword string, count *algebra.Expr) string {
	w.RefuseIf(count.Op != algebra.Const, "is given only a constant%s", strings.TrimRight(keyword, " "))
	if count.IsNullConst() {
		return ""
	}
	return fmt.Sprint(keyword, count.Value.Int)
}
