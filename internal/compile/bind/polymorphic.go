package bind

import (
	"slices"
	"strings"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

var anyType = builtin.TypeNamed("any")

// A polymorphic type's name is a family, "any" or "anycompatible", and a shape, such as "array". Within the first family
// all arguments must have the same element type. Within the second they are cast to a common one.
func isPolymorphic(t *value.Type) bool {
	return t.Category == value.PseudoCategory && t != anyType && strings.HasPrefix(t.Name, "any")
}

func shapeOf(t *value.Type) (shape string, compatible bool) {
	return strings.CutPrefix(strings.TrimPrefix(t.Name, "any"), "compatible")
}

// family is what a call's arguments say that a polymorphic family stands for.
type family struct {
	element, rangeType, multirange *value.Type
}

// families holds the "any" family, then the "anycompatible" one.
type families [2]family

func isMultirange(t *value.Type) bool {
	return t.Category == value.RangeCategory && t.Element != nil && t.Element.Category == value.RangeCategory
}

// matchPolymorphic works out the families, and reports whether the arguments agree on them.
func (b *binder) matchPolymorphic(declared, actual []*value.Type) (found families, consistent bool) {
	agree := func(slot **value.Type, t *value.Type) bool {
		if *slot == nil {
			*slot = t
		} else if t != nil && t != *slot && isAnonymous(t) && t.OID == (*slot).OID {
			*slot = commonRecord(*slot, t)
			return true
		}
		return t != nil && *slot == t
	}
	var compatibles []*algebra.Expr
	for i, t := range actual {
		if !isPolymorphic(declared[i]) || t == value.Unknown {
			continue
		}
		shape, compatible := shapeOf(declared[i])
		f, fits := &found[value.Truth(compatible)], true
		switch shape {
		case "array":
			fits = t.Category == value.ArrayCategory
			if fits {
				t = t.Element.Underlying()
			}
		case "multirange":
			if !isMultirange(t) || !agree(&f.multirange, t) {
				return found, false
			}
			t = t.Element
			fallthrough
		case "range":
			fits, t = t.Category == value.RangeCategory && !isMultirange(t) && agree(&f.rangeType, t), t.Element
		}
		if !fits || !compatible && !agree(&f.element, t) {
			return found, false
		}
		if compatible {
			compatibles = append(compatibles, algebra.NewNull(t))
		}
	}
	if len(compatibles) > 0 {
		common := b.commonType("", compatibles)
		if common == nil || !b.allCoercible(algebra.TypesOf(compatibles), common) ||
			found[1].rangeType != nil && found[1].rangeType.Element != common {
			return found, false
		}
		found[1].element = common
	}
	return found, found.allow(declared)
}

// allow checks the shapes that restrict the element type.
func (f families) allow(declared []*value.Type) bool {
	for _, t := range declared {
		if !isPolymorphic(t) {
			continue
		}
		shape, compatible := shapeOf(t)
		element := f[value.Truth(compatible)].element
		if shape == "enum" && (element == nil || element.Category != value.EnumCategory) ||
			shape == "nonarray" && element != nil && element.Category == value.ArrayCategory {
			return false
		}
	}
	return true
}

// instantiate returns the actual types of a call's arguments and result.
func (b *binder) instantiate(c candidate, args []*algebra.Expr) (wanted []*value.Type, result *value.Type) {
	found, _ := b.matchPolymorphic(c.declared, algebra.TypesOf(args))
	if found[1].element == nil {
		found[1].element = value.Text
	}
	for i, t := range c.declared {
		if t == anyType || standsFor(t, args[i].Type) {
			t = args[i].Type
		}
		wanted = append(wanted, found.resolve(t))
	}
	if c.function.Result != anyRecord || len(c.function.Outputs) < 2 {
		return wanted, found.resolve(c.function.Result).Underlying()
	}
	outputs := slices.Clone(c.function.Outputs)
	for i, output := range outputs {
		outputs[i].Type = found.resolve(output.Type)
		if outputs[i].Type.Collatable {
			outputs[i].Collation = b.Catalog.DefaultCollation
		}
	}
	return wanted, value.RecordOf(outputs)
}

func (f families) resolve(t *value.Type) *value.Type {
	if !isPolymorphic(t) {
		return t
	}
	shape, compatible := shapeOf(t)
	known := f[value.Truth(compatible)]
	resolved := known.element
	switch {
	case resolved == nil:
	case shape == "array":
		resolved = resolved.Array
		if resolved == nil {
			fail(pgerr.New(pgerr.UndefinedObject, "could not find array type for data type %s", known.element))
		}
	case shape == "range":
		resolved = known.rangeType
	case shape == "multirange":
		resolved = known.multirange
		if resolved == nil && known.rangeType != nil {
			resolved = builtin.TypeNamed(strings.Replace(known.rangeType.Name, "range", "multirange", 1))
		}
	}
	if resolved == nil {
		fail(pgerr.New(pgerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown"))
	}
	return resolved
}
