package bind

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// In PostgreSQL every anonymous row has the one type record, and each value says what its fields are. Here the fields are
// part of the type, so records that meet in one column are converted to a common one.

// anyRecord is record as a function declares it, or as a cast names it: it stands for every composite type.
var anyRecord = builtin.TypeNamed("record")

func isComposite(t *value.Type) bool { return t.Category == value.CompositeCategory }

// isAnonymous reports whether t is a record with known fields, or an array of one.
func isAnonymous(t *value.Type) bool {
	return t.OID == anyRecord.OID && t != anyRecord || t.OID == anyRecord.Array.OID && t != anyRecord.Array
}

// standsFor reports whether declared is record or record[], and t one of the types that it covers.
func standsFor(declared, t *value.Type) bool {
	return declared == anyRecord && isComposite(t) ||
		declared == anyRecord.Array && t.Category == value.ArrayCategory && isComposite(t.Element)
}

// commonRecord returns the type that holds the values of two anonymous ones, each written as it was.
func commonRecord(x, y *value.Type) *value.Type {
	if x.Category == value.ArrayCategory {
		return commonRecord(x.Element, y.Element).Array
	}
	const hint = "Cast the fields to the same types, or the rows to text."
	if len(x.Fields) != len(y.Fields) {
		fail(pgerr.Unsupported("rows of different lengths in one column").WithHint(hint))
	}
	fields := slices.Clone(x.Fields)
	for i, f := range y.Fields {
		if fields[i].Collation == nil || fields[i].Collation.IsDefault() && f.Collation != nil {
			fields[i].Collation = f.Collation
		}
		if fields[i].Typmod != f.Typmod {
			fields[i].Typmod = value.NoTypmod
		}
		fields[i].Type = wider(fields[i].Type, f.Type)
		if fields[i].Type == nil {
			fail(pgerr.Unsupported("rows with fields of types %s and %s in one column", x.Fields[i].Type, f.Type).WithHint(hint))
		}
	}
	return value.RecordOf(fields)
}

// widenings lists types whose values keep their text when converted to a later one.
var widenings = [][]*value.Type{{value.Int2, value.Int4, value.Int8, value.Numeric}, {value.Name, value.Varchar, value.Text}}

func wider(x, y *value.Type) *value.Type {
	switch {
	case x == y || y == value.Unknown:
		return x
	case x == value.Unknown:
		return y
	case x.OID == y.OID:
		return commonRecord(x, y)
	}
	for _, types := range widenings {
		if i, j := slices.Index(types, x), slices.Index(types, y); i >= 0 && j >= 0 {
			return types[max(i, j)]
		}
	}
	return nil
}

func sameFieldTypes(x, y *value.Type) bool {
	return slices.EqualFunc(x.Fields, y.Fields, func(f, g value.Field) bool { return f.Type.Underlying() == g.Type.Underlying() })
}

// convertRecord converts a row to another composite type, field by field.
func (b *binder) convertRecord(e *algebra.Expr, to *value.Type, context builtin.CastContext, location int32) *algebra.Expr {
	if e.Op != algebra.Row && isAnonymous(to) && sameFieldTypes(e.Type, to) {
		return b.relabel(e, to, value.NoTypmod)
	}
	if location < 0 {
		location = start(e)
	}
	impossible := pgerr.New(pgerr.CannotCoerce, "cannot cast type %s to %s", e.Type, to).At(location)
	subject := e
	if e.Op != algebra.Row {
		subject = subjectOf(e)
	}
	row := located(algebra.NewExpr(algebra.Row, to), e.Location)
	for i, f := range to.Fields {
		if i == len(e.Type.Fields) {
			fail(impossible.WithDetail("Input has too few columns."))
		}
		from := b.readField(subject, i)
		if e.Op == algebra.Row {
			from = e.Args[i]
		}
		converted := b.convert(from, f.Type, f.Typmod, context, algebra.Nowhere)
		if converted == nil {
			fail(impossible.WithDetail("Cannot cast type %s to %s in column %d.", from.Type, f.Type, i+1))
		}
		row.Args = append(row.Args, converted)
	}
	if len(e.Type.Fields) > len(to.Fields) {
		fail(impossible.WithDetail("Input has too many columns."))
	}
	if e.Op == algebra.Row {
		return row
	}
	isNull := algebra.NewPredicate(algebra.IsNull, subject)
	return withSubject(e, subject, algebra.NewExpr(algebra.Case, to, isNull, algebra.NewNull(to), row))
}
