package bind

// The type of a column of MySQL or SQLite is pgsmj's reading of it, and can change while the source does not, as by --column-type.
// A view goes on reading the column's values as the type that it was made with. The exception is text that proves to be numbers, or
// bytea that proves to be text: the view follows, so that max(total) becomes the greatest number, unless its query has no meaning for
// the new type, as with total LIKE '9%'.

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// isFallback reports whether a type is one that values of no known meaning get.
func isFallback(t definition.Type) bool {
	return t.Same(storedType(value.Text, value.NoTypmod)) || t.Same(storedType(value.Bytea, value.NoTypmod))
}

// canReread reports whether a table's column can be read as the type that it had. A source's view declares no types of its own.
func canReread(c *algebra.Column, was definition.Type) bool {
	return c.Attribute.RemoteName != "" && (isFallback(was) || c.Table.IsView)
}

func isClarified(was definition.Type, is *value.Type) bool {
	return isFallback(was) && (is.Category == value.NumericCategory || is == value.Text)
}

// restoreTypes gives a table's fields the types that the innermost open view needs. They are in its stored order.
func (b *binder) restoreTypes(node algebra.Node, table *algebra.Table, fields []field) {
	view := b.views.open[len(b.views.open)-1]
	at := slices.IndexFunc(view.View.Inputs, func(input definition.Input) bool { return input.Key == keyOf(table) })
	var follows *bool // whether the view can, once that has been tried
	for i, was := range view.View.Inputs[at].Columns {
		is := fields[i].expr
		if was.Type == (definition.Type{}) || canFollow(was.Type, storedType(is.Type, is.Typmod)) {
			continue
		}
		if isClarified(was.Type, is.Type) {
			if follows == nil {
				follows = new(b.views.isTrial || b.bindsAsItIs(view))
			}
			if *follows {
				continue
			}
		}
		if table.View == nil {
			fields[i].expr = b.reread(node.(*algebra.Scan), is.Column, builtin.TypeNamed(was.Type.Name))
		} else if isFallback(was.Type) {
			fields[i].expr = b.asFallback(is, was.Type)
		}
	}
}

// reread has a scan also return a column's values as another type.
func (b *binder) reread(scan *algebra.Scan, c *algebra.Column, t *value.Type) *algebra.Expr {
	a := *c.Attribute
	a.Type, a.Typmod, a.Collation = t, value.NoTypmod, b.finish(algebra.NewNull(t), algebra.Nowhere).Collation
	a.Retyped = true
	other := columnOf(scan.Table, &a)
	other.Qualifier, b.levels[other] = c.Qualifier, b.levels[c]
	scan.Output = append(slices.Clip(scan.Output), other)
	return other.Ref()
}

// asFallback casts the column of another view, which has followed its input, back to text or bytea.
func (b *binder) asFallback(e *algebra.Expr, t definition.Type) *algebra.Expr {
	e = b.cast(e, value.Text, value.NoTypmod, algebra.Nowhere)
	if t.Name != value.Bytea.Name {
		return e
	}
	convertTo, utf8 := builtin.Exact("convert_to", value.Text, value.Name), algebra.NewConst(value.Name, value.Datum{Bytes: []byte("UTF8")})
	return b.finish(algebra.NewCall(convertTo, e, utf8), algebra.Nowhere)
}

// bindsAsItIs reports whether a view's query has a meaning for the types that its inputs now have.
func (b *binder) bindsAsItIs(view *definition.Relation) bool {
	trial := newBinder(b.Env)
	trial.views = views{open: []*definition.Relation{view}, draft: new(viewDraft), isTrial: true}
	return attempt(func() { trial.storedQuery(view.View.SQL) }) == nil
}
