package kernel

import (
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/json"
)

func init() {
	registerComparisons(jsonbOrder, "jsonb,jsonb")
	register(binaryAt(jsonbContains), "@>(jsonb,jsonb)", "jsonb_contains(jsonb,jsonb)")
	register(binaryAt(func(site *Site, part, v []byte) (int64, error) { return jsonbContains(site, v, part) }),
		"<@(jsonb,jsonb)", "jsonb_contained(jsonb,jsonb)")
	register(jsonbPredicate(json.Has), "?(jsonb,text)", "jsonb_exists(jsonb,text)")
	register(jsonbHasNames(true), "?|(jsonb,_text)", "jsonb_exists_any(jsonb,_text)")
	register(jsonbHasNames(false), "?&(jsonb,_text)", "jsonb_exists_all(jsonb,_text)")
}

func jsonbOrder(site *Site, equalityOnly bool) (_ func(a, b []byte) int, err error) {
	var collator *collate.Collator
	if !equalityOnly && site.DefaultCollation != nil {
		collator, err = site.DefaultCollation.Collator()
	}
	return func(a, b []byte) int { return json.Compare(a, b, collator) }, err
}

func jsonbContains(site *Site, v, part []byte) (int64, error) {
	return value.Truth(json.Contains(v, part, site.Stopped)), nil
}

func jsonbPredicate(holds func(a, b []byte) bool) Factory {
	return binary(func(a, b []byte) (int64, error) { return value.Truth(holds(a, b)), nil })
}

// jsonbHasNames answers decisive as soon as it is the answer for one name. It passes over NULLs.
func jsonbHasNames(decisive bool) Factory {
	return func(site *Site) (Kernel, error) {
		names := value.NewVector(value.Text, 0)
		return jsonbPredicate(func(doc, array []byte) bool {
			value.ReadElements(array, names)
			for i, name := range names.Bytes {
				if site.Stopped() || !names.Nulls[i] && json.Has(doc, name) == decisive {
					return decisive
				}
			}
			return !decisive
		})(site)
	}
}
