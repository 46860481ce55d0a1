package postgres

import (
	"slices"
	"strconv"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// isAnonymous reports whether t is a record with known fields, or an array of one. SQL has no name for such a type.
func isAnonymous(t *value.Type) bool {
	return t.OID == value.RecordOID && t.IsRecord() || t.IsArray() && isAnonymous(t.Element)
}

// container writes the expressions that make a row or an array.
func (w *writer) container(e *algebra.Expr, args []string) string {
	sql, _ := algebra.Syntax(e, args)
	switch {
	case e.Op == algebra.Subject: // of a MapArray, which is written as a whole
	case e.Op == algebra.MapArray:
		conversion := e.Args[1]
		w.RefuseIf(len(conversion.Args) != 1 || conversion.Args[0].Op != algebra.Subject || e.Typmod != value.NoTypmod,
			"cannot be given this cast to %s", e.Type)
		return w.cast(args[0], e.Type)
	case e.Op == algebra.Row && isAnonymous(e.Type):
		for i, f := range e.Type.Fields {
			w.RefuseIf(f.Name != "f"+strconv.Itoa(i+1), "would lose the names of a row's fields")
		}
		return "COALESCE(" + sql + ")" // A bare ROW would be compared field by field.
	case e.Op == algebra.Row || len(args) == 0:
		return w.cast(sql, e.Type)
	}
	return sql
}

// mayOrderOtherwise reports whether e orders rows by text in them, for which the source may have another collation than
// we do. No COLLATE clause reaches a field.
func (w *writer) mayOrderOtherwise(e *algebra.Expr) bool {
	if e.Func.Kind != algebra.Operator || !slices.Contains([]string{"<", "<=", ">", ">="}, e.Func.Name) {
		return false
	}
	return w.ordersFieldsOtherwise(e.Args[0].Type)
}

func (w *writer) ordersFieldsOtherwise(t *value.Type) bool {
	return t.Holds(func(t *value.Type) bool {
		return slices.ContainsFunc(t.Fields, func(f value.Field) bool {
			return f.Collation != nil && (f.Collation.Spec != w.defaultCollation || !w.sortsLike(defaultName, f.Collation))
		})
	})
}

// ordersOtherwise adds the types that order the text in them by their database's collation.
func (w *writer) ordersOtherwise(t *value.Type) bool {
	return w.ordersFieldsOtherwise(t) ||
		(!w.sharesDefault || !w.utf8) && t.Holds(func(t *value.Type) bool { return t == value.JSONB || t.FromExtension() })
}
