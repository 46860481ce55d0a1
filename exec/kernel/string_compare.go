package kernel

import (
	"bytes"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	registerIntComparisons("char,char")
	registerComparisons(always(bytes.Compare), "bytea,bytea", "uuid,uuid")
	registerComparisons(textOrder, "text,text", "name,name", "name,text", "text,name")
	registerComparisons(bpcharOrder, "bpchar,bpchar")
	for _, symbol := range []string{"<", "<=", ">=", ">"} {
		outcomes := comparisons[symbol]
		register(binary(func(a, b []byte) (int64, error) { return outcomes[bytes.Compare(a, b)+1], nil }), "~"+symbol+"~(text,text)")
	}
}

func textOrder(site *Site, equalityOnly bool) (func(a, b []byte) int, error) {
	if site.Collation == nil {
		return nil, indeterminateCollation("string comparison")
	}
	if equalityOnly && !site.Collation.Nondeterministic {
		return func(a, b []byte) int { return int(value.Truth(!bytes.Equal(a, b))) }, nil
	}
	collator, err := site.Collation.Collator()
	if err != nil {
		return nil, err
	}
	if collator.Bytewise() {
		return bytes.Compare, nil
	}
	return collator.Compare, nil
}

func bpcharOrder(site *Site, equalityOnly bool) (func(a, b []byte) int, error) {
	compare, err := textOrder(site, equalityOnly)
	if err != nil {
		return nil, err
	}
	return func(a, b []byte) int { return compare(value.TrimPadding(a), value.TrimPadding(b)) }, nil
}

// indeterminateCollation reports that the arguments' collations conflict, where one is needed.
func indeterminateCollation(purpose string) error {
	return pgerr.New(pgerr.IndeterminateCollation, "could not determine which collation to use for %s", purpose).
		WithHint("Use the COLLATE clause to set the collation explicitly.")
}

// nondeterministicCollation reports an operation that matches bytes, under a collation that equates different ones.
func nondeterministicCollation(purpose string) error {
	return pgerr.New(pgerr.FeatureNotSupported, "nondeterministic collations are not supported for %s", purpose)
}
