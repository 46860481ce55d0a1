package regex

import "slices"

// PostgreSQL first settles the whole match, as the longest or the shortest according to the first quantifier, and then
// divides it from left to right, giving each group and each stretch between groups as much or as little as it can. Go
// takes the path that a backtracking search would find first, optionally among the longest. For (a|ab)(c|bcd)(d*) on
// "abcd", PostgreSQL captures ab, c and d, and Go a, bcd and nothing.
//
// They cannot differ on a chain of items that each repeat one character or have a fixed width. Of any two ways to match
// a chain, taking the later position at every boundary is a third, and so is taking the earlier. So there is one way that
// is the greediest at all boundaries at once and one that is the laziest, and both engines arrive at it.

// fidelity judges the translation of the pattern that p has parsed.
func (p *parser) fidelity(root *node) Fidelity {
	items := flatten(root)
	switch {
	case p.lazy && (p.greedy || !isChain(items)):
		return Existence
	case p.lazy || len(p.groups) == 0 || dividesAlike(items):
		return Captures
	}
	return Extent
}

// flatten lists n's items in order, looking through groups that neither branch nor repeat.
func flatten(n *node) (items []*node) {
	if len(n.branches) != 1 || n.repeat != once {
		return []*node{n}
	}
	for _, item := range n.branches[0] {
		items = append(items, flatten(item)...)
	}
	return items
}

func isChain(items []*node) bool {
	return !slices.ContainsFunc(items, func(n *node) bool { return n.set == nil && !n.isFixed() })
}

// isFixed reports whether n's place in the text decides its width and its captures.
func (n *node) isFixed() bool { return n.width().fixed() && n.isWhole() }

// isWhole reports whether n captures at most all that it matches.
func (n *node) isWhole() bool { return !n.enclosesCapture() && (!n.captures() || n.repeat == once) }

// dividesAlike reports whether both engines divide a longest match in the same way. Items at either end that leave no
// choice do not count.
func dividesAlike(items []*node) bool {
	for len(items) > 0 && (items[0].isFixed() || len(items) > 1 && items[0].stopsAt(items[1])) {
		items = items[1:]
	}
	for len(items) > 0 && items[len(items)-1].isFixed() {
		items = items[:len(items)-1]
	}
	if isChain(items) || len(items) == 1 && items[0].isWhole() {
		return true
	}
	// An optional group of a fixed width, as in (?:www\.)?([^/]+), is taken by both if it can be, provided that PostgreSQL
	// decides that on its own and not as part of a longer stretch.
	first, width := items[0], items[0].unitWidth()
	return first.repeat == span{0, 1} && width.fixed() && width.min > 0 && !first.enclosesCapture() &&
		(first.captures() || first.precedesCapture) && isChain(items[1:])
}

// stopsAt reports whether n repeats a character for as long as it can, because next must start with a different one.
func (n *node) stopsAt(next *node) bool {
	return n.set != nil && next.set != nil && next.repeat.min > 0 && n.set.disjoint(next.set)
}
