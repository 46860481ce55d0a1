package regex

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pgsmj/internal/base/value/collate"
)

// charSet is the characters in some ranges and classes, or all the others.
type charSet struct {
	ranges []charRange
	// classes decide only about the characters beyond ASCII. Their other members are among the ranges.
	classes []func(rune) bool
	negated bool
}

type charRange struct{ first, last rune }

func (s *charSet) add(first, last rune) {
	if n := len(s.ranges); n > 0 && s.ranges[n-1].last+1 == first {
		s.ranges[n-1].last = last
		return
	}
	s.ranges = append(s.ranges, charRange{first, last})
}

// addClass adds the characters that pass a test. If it is uniform, it gives one answer for all that are beyond ASCII.
func (s *charSet) addClass(test func(rune) bool, uniform bool) {
	for c := range rune(utf8.RuneSelf) {
		if test(c) {
			s.add(c, c)
		}
	}
	if !uniform {
		s.classes = append(s.classes, test)
	} else if test(unicode.MaxRune) {
		s.add(utf8.RuneSelf, unicode.MaxRune)
	}
}

// addOtherCases adds the cases of each character in a range, where they are outside it.
func (s *charSet) addOtherCases(r charRange, cases *collate.Classifier) {
	for _, mapped := range []func(rune) rune{cases.Lower, cases.Upper} {
		for _, cased := range unicode.CaseRanges {
			for c := max(r.first, rune(cased.Lo)); c <= min(r.last, rune(cased.Hi)); c++ {
				if other := mapped(c); other < r.first || other > r.last {
					s.add(other, other)
				}
			}
		}
	}
}

func (s *charSet) has(c rune) bool {
	for _, r := range s.ranges {
		if r.first <= c && c <= r.last {
			return !s.negated
		}
	}
	return s.negated != (c >= utf8.RuneSelf && slices.ContainsFunc(s.classes, func(test func(rune) bool) bool { return test(c) }))
}

// disjoint need only try the characters at which either set can begin a stretch. Beyond ASCII it may overlook the classes.
func (s *charSet) disjoint(other *charSet) bool {
	inBoth := func(c rune) bool { return s.has(c) && other.has(c) }
	return !inBoth(0) && !slices.ContainsFunc(slices.Concat(s.ranges, other.ranges), func(r charRange) bool {
		return inBoth(r.first) || inBoth(r.last+1)
	})
}

// write spells the ranges in Go's syntax.
func (s *charSet) write(to *strings.Builder) {
	ranges, negated := s.ranges, s.negated
	if len(ranges) == 0 {
		ranges, negated = []charRange{{0, unicode.MaxRune}}, !negated
	}
	to.WriteByte('[')
	if negated {
		to.WriteByte('^')
	}
	for _, r := range ranges {
		fmt.Fprintf(to, `\x{%x}-\x{%x}`, r.first, r.last)
	}
	to.WriteByte(']')
}
