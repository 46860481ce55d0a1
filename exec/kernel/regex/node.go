package regex

import (
	"fmt"
	"slices"
	"strings"
)

// assertion is a test of a place between two characters.
type assertion uint8

const (
	noAssertion assertion = iota
	textStart
	textEnd
	lineStart
	lineEnd
	followedBy
	notFollowedBy
	precededBy
	notPrecededBy
	wordStart
	wordEnd
	wordBoundary
	noWordBoundary
)

func (a assertion) concernsWords() bool { return a >= wordStart }

// goAssertions spells those that Go's engine has.
var goAssertions = map[assertion]string{
	textStart: `\A`, textEnd: `\z`, lineStart: "(?m:^)", lineEnd: "(?m:$)", wordBoundary: `\b`, noWordBoundary: `\B`,
}

// node is a character set, an assertion, a group or a back reference, with its quantifier.
type node struct {
	set       *charSet
	assertion assertion
	sought    *node     // by a lookahead or lookbehind
	branches  [][]*node // of a group
	number    int       // of a group that captures
	refersTo  *node
	repeat    span
	prefers   traits
	// precedesCapture is set if the next item of the same branch is a capturing group.
	precedesCapture bool

	// These are worked out when they are first needed.
	size    int
	program program // for sought
}

func (n *node) captures() bool { return n.number > 0 }

// span is a range of counts.
type span struct{ min, max int }

// unbounded is above any width that a pattern which Go compiles can spell out.
const unbounded = 1 << 24

var once = span{1, 1}

func (s span) fixed() bool { return s.min == s.max && s.max < unbounded }

// width returns how many characters n can match.
func (n *node) width() span {
	w := n.unitWidth()
	return span{min(w.min*n.repeat.min, unbounded), min(w.max*n.repeat.max, unbounded)}
}

// unitWidth is width for one repetition.
func (n *node) unitWidth() span {
	switch {
	case n.set != nil:
		return once
	case n.branches == nil:
		return span{}
	}
	either := span{min: unbounded}
	for _, branch := range n.branches {
		var sum span
		for _, item := range branch {
			w := item.width()
			sum = span{min(sum.min+w.min, unbounded), min(sum.max+w.max, unbounded)}
		}
		either = span{min(either.min, sum.min), max(either.max, sum.max)}
	}
	return either
}

// enclosesCapture reports whether a group within n captures.
func (n *node) enclosesCapture() bool {
	return slices.ContainsFunc(slices.Concat(n.branches...), func(item *node) bool {
		return item.captures() || item.enclosesCapture()
	})
}

// write spells n in Go's syntax.
func (n *node) write(to *strings.Builder) {
	switch {
	case n.set != nil:
		n.set.write(to)
	case n.branches == nil:
		to.WriteString(goAssertions[n.assertion])
	default:
		to.WriteByte('(')
		if !n.captures() {
			to.WriteString("?:")
		}
		for i, branch := range n.branches {
			if i > 0 {
				to.WriteByte('|')
			}
			for _, item := range branch {
				item.write(to)
			}
		}
		to.WriteByte(')')
	}
	switch {
	case n.repeat == once:
		return
	case n.repeat.max == unbounded:
		fmt.Fprintf(to, "{%d,}", n.repeat.min)
	default:
		fmt.Fprintf(to, "{%d,%d}", n.repeat.min, n.repeat.max)
	}
	if n.prefers == shorter {
		to.WriteByte('?')
	}
}
