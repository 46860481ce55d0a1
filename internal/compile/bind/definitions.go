package bind

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// reliedOn completes Bound.Definitions. What extensions define changes too rarely to be worth a question for each statement.
func (b *binder) reliedOn(query *algebra.Query) []string {
	algebra.ContainsExpr(query.Root, func(e *algebra.Expr) bool {
		if f := e.Func; f != nil && f.Schema != "" && f.Extension == "" {
			b.definitions = append(b.definitions, f.Name)
			b.noteType(e.Type)
		}
		return false
	})
	isComposite := func(t *value.Type) bool { return t.Category == value.CompositeCategory }
	for c := range query.ReadColumns() {
		if c.Attribute != nil && c.Type.Holds(isComposite) {
			b.noteType(c.Type)
		}
	}
	slices.Sort(b.definitions)
	return slices.Compact(b.definitions)
}

// noteType adds the enums, composites and domains that a type is made of to the definitions.
func (b *binder) noteType(t *value.Type) {
	if t.Base != nil {
		b.definitions = append(b.definitions, t.Name)
	}
	t.Holds(func(part *value.Type) bool {
		if part.Category == value.EnumCategory || part.Category == value.CompositeCategory {
			b.definitions = append(b.definitions, part.Name)
		}
		return false
	})
}
