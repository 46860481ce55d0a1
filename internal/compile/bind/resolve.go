package bind

// An overloaded call is resolved by elimination. Of the candidates that accept the arguments, keep those with the most exact
// matches, then those with the most preferred types, and then let the unknown literals choose. For round(4), with an integer
// argument, round(numeric) and round(double precision) both accept it and neither is exact; double precision is preferred.

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// candidate is a function or operator, with the type that it declares for each of a call's arguments.
type candidate struct {
	function *algebra.Function
	declared []*value.Type
}

// bestCandidates narrows down the candidates for a call that matches none exactly, by the steps in the manual's chapter
// "Type Conversion". The call resolves if one is left.
func (b *binder) bestCandidates(candidates []candidate, actual []*value.Type) []candidate {
	candidates = preferred(lists.Filter(candidates, func(c candidate) bool { return b.accepts(c.declared, actual) }))
	candidates = keepBest(candidates, actual, func(declared, actual *value.Type) bool { return declared == actual })
	candidates = keepBest(candidates, actual, func(declared, actual *value.Type) bool {
		return declared == actual || declared.Preferred && declared.Category == actual.Category
	})
	if len(candidates) > 1 && slices.Contains(actual, value.Unknown) {
		candidates = byCategoryOfUnknowns(candidates, actual)
	}
	if len(candidates) > 1 && slices.Contains(actual, value.Unknown) {
		candidates = b.byTypeOfKnowns(candidates, actual)
	}
	return candidates
}

// gathers reports whether the call's last arguments are the elements of a variadic function's array.
func (c candidate) gathers() bool {
	last := len(c.function.Args) - 1
	return c.function.Variadic != nil && len(c.declared) > last && c.declared[last] == c.function.Variadic
}

// preferred drops the candidates that another with the same argument types hides: a built-in one, then a plain one.
func preferred(candidates []candidate) []candidate {
	rank := func(c candidate) int64 {
		return 2*value.Truth(c.function.OID >= value.FirstUserOID) + value.Truth(c.gathers())
	}
	return lists.Filter(candidates, func(c candidate) bool {
		return !slices.ContainsFunc(candidates, func(other candidate) bool {
			return rank(other) < rank(c) && slices.Equal(other.declared, c.declared)
		})
	})
}

// keepBest keeps the candidates that match at the most arguments of known type.
func keepBest(candidates []candidate, actual []*value.Type, matches func(declared, actual *value.Type) bool) []candidate {
	score := func(c candidate) (count int) {
		for i, t := range actual {
			if t != value.Unknown && matches(c.declared[i], t) {
				count++
			}
		}
		return count
	}
	best := 0
	for _, c := range candidates {
		best = max(best, score(c))
	}
	return lists.Filter(candidates, func(c candidate) bool { return score(c) == best })
}

// byCategoryOfUnknowns takes each unknown argument for a string if any candidate does, or else for the one category that
// they all want there, and then favours that category's preferred type.
func byCategoryOfUnknowns(candidates []candidate, actual []*value.Type) []candidate {
	kept := candidates
	for i, t := range actual {
		if t != value.Unknown {
			continue
		}
		some := func(test func(*value.Type) bool) bool {
			return slices.ContainsFunc(candidates, func(c candidate) bool { return test(c.declared[i]) })
		}
		category := candidates[0].declared[i].Category
		if some(func(t *value.Type) bool { return t.Category == value.StringCategory }) {
			category = value.StringCategory
		} else if some(func(t *value.Type) bool { return t.Category != category }) {
			return candidates
		}
		favoured := some(func(t *value.Type) bool { return t.Category == category && t.Preferred })
		kept = lists.Filter(kept, func(c candidate) bool {
			return c.declared[i].Category == category && (!favoured || c.declared[i].Preferred)
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// byTypeOfKnowns takes the unknown arguments for the type that all the others have.
func (b *binder) byTypeOfKnowns(candidates []candidate, actual []*value.Type) []candidate {
	known := slices.Compact(slices.DeleteFunc(slices.Clone(actual), func(t *value.Type) bool { return t == value.Unknown }))
	if len(known) == 1 {
		assumed := slices.Repeat(known, len(actual))
		if kept := lists.Filter(candidates, func(c candidate) bool { return b.accepts(c.declared, assumed) }); len(kept) == 1 {
			return kept
		}
	}
	return candidates
}

// accepts reports whether arguments of the actual types can be passed as the declared ones.
func (b *binder) accepts(declared, actual []*value.Type) bool {
	for i, t := range declared {
		if !isPolymorphic(t) && t != anyType && !b.coercible(actual[i], t, builtin.Implicit) {
			return false
		}
	}
	_, consistent := b.matchPolymorphic(declared, actual)
	return consistent
}
