package bind

// A column of MySQL or SQLite whose values have no known meaning is text or bytea. It gets a better type once that is known, as by
// --column-type. A view over it then follows, so that max(total) becomes the greatest number. If the view's query has no meaning for
// the new type, as with total LIKE '9%', it goes on reading the column as it did.

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func isFallback(t definition.Type) bool {
	return t.Same(storedType(value.Text, value.NoTypmod)) || t.Same(storedType(value.Bytea, value.NoTypmod))
}

// restoreFallbacks casts a table's fields back to text or bytea, if the innermost open view needs that. They are in its stored order.
func (b *binder) restoreFallbacks(table *algebra.Table, fields []field) {
	view := b.views.open[len(b.views.open)-1]
	at := slices.IndexFunc(view.View.Inputs, func(input definition.Input) bool { return input.Key == keyOf(table) })
	columns := view.View.Inputs[at].Columns
	var retyped []int
	for i, was := range columns {
		if is := fields[i].expr; isFallback(was.Type) && !canFollow(was.Type, storedType(is.Type, is.Typmod)) {
			retyped = append(retyped, i)
		}
	}
	if retyped == nil || b.views.isTrial || b.bindsAsItIs(view) {
		return
	}
	for _, i := range retyped {
		restored := b.cast(fields[i].expr, value.Text, value.NoTypmod, algebra.Nowhere)
		if columns[i].Type.Name == value.Bytea.Name {
			convertTo, utf8 := builtin.Exact("convert_to", value.Text, value.Name), algebra.NewConst(value.Name, value.Datum{Bytes: []byte("UTF8")})
			restored = b.finish(algebra.NewCall(convertTo, restored, utf8), algebra.Nowhere)
		}
		fields[i].expr = restored
	}
}

// bindsAsItIs reports whether a view's query has a meaning for the types that its inputs now have.
func (b *binder) bindsAsItIs(view *definition.Relation) bool {
	trial := newBinder(b.Env)
	trial.views = views{open: []*definition.Relation{view}, draft: new(viewDraft), isTrial: true}
	return attempt(func() { trial.storedQuery(view.View.SQL) }) == nil
}
