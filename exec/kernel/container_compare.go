package kernel

import (
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

func init() {
	registerComparisons(typeOrder, "anyarray,anyarray", "record,record", "anyenum,anyenum", "citext,citext",
		"anyrange,anyrange", "anymultirange,anymultirange", "inet,inet", "macaddr,macaddr", "macaddr8,macaddr8",
		"bit,bit", "varbit,varbit", "timetz,timetz", "money,money", "pg_lsn,pg_lsn", "tid,tid", "xid8,xid8")

	register(enumEnd(func(labels []string) string { return labels[0] }), "enum_first(anyenum)")
	register(enumEnd(func(labels []string) string { return labels[len(labels)-1] }), "enum_last(anyenum)")
	register(enumRange, "enum_range(anyenum)", "enum_range(anyenum,anyenum)")
}

// typeOrder compares two values by their type's Order.
func typeOrder(site *Site, equalityOnly bool) (func(a, b []byte) int, error) {
	t := site.Args[0]
	if !t.Comparable(site.Args[1]) {
		return nil, ErrDelegate
	}
	collator, err := site.collatorFor(t, equalityOnly)
	return func(a, b []byte) int { return t.CompareBytes(a, b, collator) }, err
}

func (s *Site) collatorFor(t *value.Type, equalityOnly bool) (*collate.Collator, error) {
	if equalityOnly {
		return t.EqualityCollator(s.Collation)
	}
	return t.OrderCollator(s.Collation, s.DefaultCollation)
}

// enumEnd lifts a function of an enum's labels, which looks only at its argument's type.
func enumEnd(choose func(labels []string) string) Factory {
	return func(site *Site) (Kernel, error) {
		t := site.Args[0]
		if len(t.Labels) == 0 {
			return unary(func([]byte) ([]byte, error) {
				return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "enum %s contains no values", t)
			})(site)
		}
		label := []byte(choose(t.Labels))
		return unary(func([]byte) ([]byte, error) { return label, nil })(site)
	}
}

func enumRange(site *Site) (Kernel, error) {
	labels := site.Args[0].Labels
	all := make([][]byte, len(labels))
	for i, label := range labels {
		all[i] = []byte(label)
	}
	rank := func(v *value.Vector, row int32, ifNull int) int {
		if len(site.Args) == 1 || v.Nulls[row] {
			return ifNull
		}
		return slices.Index(labels, string(v.Bytes[row]))
	}
	return buildingArrays(site, func(b *arrayBuilder, args []*value.Vector, row int32) (bool, error) {
		for i, last := rank(args[0], row, 0), rank(args[len(args)-1], row, len(all)-1); i <= last; i++ {
			b.add(value.Datum{Bytes: all[i]})
		}
		return b.list(1), nil
	})
}
