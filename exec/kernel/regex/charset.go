package regex

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// charSet is the characters in some ranges, or all the others.
type charSet struct {
	ranges  []charRange
	negated bool
}

type charRange struct{ first, last rune }

// classes gives the ASCII members of each named class, as the two ends of each range.
var classes = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "digit": "09", "lower": "az", "punct": "!/:@[`{~",
	"space": "\t\r  ", "upper": "AZ", "word": "09AZ__az", "xdigit": "09AFaf",
}

func (s *charSet) add(first, last rune) { s.ranges = append(s.ranges, charRange{first, last}) }

func (s *charSet) addClass(name string) {
	for ends := classes[name]; ends != ""; ends = ends[2:] {
		s.add(rune(ends[0]), rune(ends[1]))
	}
}

// addOtherCases adds the other case of each ASCII letter in the ranges.
func (s *charSet) addOtherCases() {
	for _, r := range s.ranges {
		for _, a := range [...]rune{'a', 'A'} {
			if first, last := max(r.first, a), min(r.last, a+'z'-'a'); first <= last {
				s.add(first^('a'-'A'), last^('a'-'A'))
			}
		}
	}
}

func (s *charSet) has(c rune) bool {
	return s.negated != slices.ContainsFunc(s.ranges, func(r charRange) bool { return r.first <= c && c <= r.last })
}

// disjoint need only try the characters at which either set can begin a stretch.
func (s *charSet) disjoint(other *charSet) bool {
	inBoth := func(c rune) bool { return s.has(c) && other.has(c) }
	return !inBoth(0) && !slices.ContainsFunc(slices.Concat(s.ranges, other.ranges), func(r charRange) bool {
		return inBoth(r.first) || inBoth(r.last+1)
	})
}

func (s *charSet) write(to *strings.Builder) {
	if len(s.ranges) == 0 {
		fmt.Fprintf(to, `[\x00-\x{%x}]`, unicode.MaxRune)
		return
	}
	to.WriteByte('[')
	if s.negated {
		to.WriteByte('^')
	}
	for _, r := range s.ranges {
		fmt.Fprintf(to, `\x{%x}-\x{%x}`, r.first, r.last)
	}
	to.WriteByte(']')
}
