package value

import (
	"cmp"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// OrderCollator returns the collator that puts t's values in their true order, or nil if their bytes do. collation is that
// of the expression, and byDefault the database's, which orders the strings in a jsonb.
//
// A record's fields have collations of their own. They are loaded here, so that comparing cannot fail.
func (t *Type) OrderCollator(collation, byDefault *collate.Collation) (*collate.Collator, error) {
	if t.Collatable {
		if collation == nil {
			return nil, errNoCollation
		}
		return unlessBytewise(collation)
	}
	var found *collate.Collator
	needsDefault := false
	for _, c := range t.innerCollations(nil) {
		needsDefault = needsDefault || c == nil
		own, err := unlessBytewise(cmp.Or(c, byDefault, collate.C))
		if err != nil {
			return nil, err
		}
		found = cmp.Or(found, own)
	}
	if found != nil && needsDefault {
		return cmp.Or(byDefault, collate.C).Collator()
	}
	return found, nil
}

// EqualityCollator is OrderCollator for an order that only has to bring equal values together. Any order does that, so
// bytes serve wherever equal text has equal bytes.
func (t *Type) EqualityCollator(collation *collate.Collation) (*collate.Collator, error) {
	if t.Collatable && (collation == nil || collation.Nondeterministic) {
		return t.OrderCollator(collation, nil)
	}
	for _, c := range t.innerCollations(nil) {
		if c != nil && c.Nondeterministic {
			if _, err := c.Collator(); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

var errNoCollation = pgerr.New(pgerr.IndeterminateCollation, "could not determine which collation to use for string comparison").
	WithHint("Use the COLLATE clause to set the collation explicitly.")

func unlessBytewise(collation *collate.Collation) (*collate.Collator, error) {
	collator, err := collation.Collator()
	if err != nil || collator.Bytewise() {
		return nil, err
	}
	return collator, nil
}

// innerCollations appends the collations that t's definition orders parts of it by. Nil stands for the default.
func (t *Type) innerCollations(list []*collate.Collation) []*collate.Collation {
	t.Holds(func(part *Type) bool {
		if part == JSONB {
			list = append(list, nil)
		}
		for _, f := range part.Fields {
			if f.Type.Collatable {
				list = append(list, f.Collation)
			}
		}
		return false
	})
	return list
}
