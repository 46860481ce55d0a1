package regex

// PostgreSQL divides a match among the groups by a tree. Its leaves are stretches of the pattern that need no dividing, because they
// capture nothing and their quantifiers all prefer the same. For ^\s*(.*?)-(\d+)$ it is
//
//	pair ─ ^\s*
//	     └ pair ─ (.*?)
//	            └ pair ─ -
//	                   └ pair ─ (\d+)
//	                          └ $
//
// Each pair gives its first part as much or as little as that prefers, provided that the second matches the rest.

// traits describe a part of a pattern.
type traits uint8

const (
	longer  traits = 1 << iota // it prefers a long match
	shorter                    // it prefers a short one
	mixed                      // some parts of it prefer one, and some the other
	capturing
	referring // it holds a back reference

	preferences = longer | shorter
	needsTree   = mixed | capturing | referring
)

// inherited returns what a whole takes over from parts that have these traits between them.
func (t traits) inherited() traits {
	if t&preferences == preferences {
		t |= mixed
	}
	return t & needsTree
}

// then returns the traits of one part followed by another. The first to have a preference decides.
func (t traits) then(next traits) traits {
	if t&preferences == 0 {
		return (t | next).inherited() | next&preferences
	}
	return (t | next).inherited() | t&preferences
}

type partKind uint8

const (
	leafPart partKind = iota
	pairPart
	choicePart
	loopPart
	capturePart
	referencePart
)

// part is a node of that tree.
type part struct {
	kind     partKind
	traits   traits
	items    []*node // the stretch of the pattern that it stands for
	children []*part
	group    int  // the one that it captures or refers to
	repeat   span // of a loop or a reference
	program  program
}

// planGroup returns the tree for one repetition of a group.
func planGroup(group *node) *part {
	unit := *group
	unit.repeat = once
	whole := &part{kind: choicePart, traits: longer, items: []*node{&unit}}
	for _, branch := range group.branches {
		child := planBranch(branch)
		whole.children = append(whole.children, child)
		whole.traits |= (whole.traits | child.traits).inherited()
	}
	if len(whole.children) == 1 {
		whole = whole.children[0]
	} else if whole.traits&needsTree == 0 {
		whole.kind, whole.children = leafPart, nil
	}
	if !group.captures() {
		return whole
	}
	return &part{kind: capturePart, traits: whole.traits | capturing, items: whole.items, children: []*part{whole}, group: group.number}
}

func planBranch(items []*node) *part {
	prefix := &part{items: items}
	for i, item := range items {
		if item.repeat.max == 0 {
			continue
		}
		unit := planUnit(item)
		if together := prefix.traits | item.prefers | unit.traits; together.inherited() == 0 {
			prefix.traits = together
			continue
		}
		rest := planRepeated(item, unit)
		if i+1 < len(items) {
			rest = pair(items[i:], rest, planBranch(items[i+1:]))
		} else if item.repeat == once && item.refersTo == nil && unit.traits&(preferences|mixed) == 0 {
			rest = unit // At the end of a branch, PostgreSQL forgets what {1,1} prefers.
		}
		if i == 0 {
			return rest
		}
		prefix.items = items[:i]
		return pair(items, prefix, rest)
	}
	return prefix
}

func pair(items []*node, first, second *part) *part {
	both := first.traits.then(second.traits)
	if both&needsTree == 0 {
		return &part{traits: both, items: items}
	}
	return &part{kind: pairPart, traits: both, items: items, children: []*part{first, second}}
}

// planUnit returns the tree for one repetition of an item.
func planUnit(item *node) *part {
	switch {
	case item.refersTo != nil:
		return &part{kind: referencePart, traits: referring, group: item.refersTo.number}
	case item.branches != nil:
		return planGroup(item)
	}
	return &part{items: []*node{item}}
}

// planRepeated applies an item's quantifier to the tree for one repetition.
func planRepeated(item *node, unit *part) *part {
	items, repeated := []*node{item}, item.prefers.then(unit.traits)
	own := unit.traits & (preferences | mixed)
	switch {
	case item.refersTo != nil:
		unit.items, unit.repeat, unit.traits = items, item.repeat, repeated
		return unit
	case item.repeat == once && (item.prefers == 0 || own == item.prefers):
		return unit
	case unit.traits&(capturing|referring) == 0:
		return &part{traits: repeated, items: items}
	case item.repeat.min > 0 && unit.traits&referring == 0: // Only the last repetition's captures matter.
		earlier := *item
		earlier.repeat.min--
		if earlier.repeat.max != unbounded {
			earlier.repeat.max--
		}
		first := &part{traits: repeated & preferences, items: []*node{&earlier}}
		return &part{kind: pairPart, traits: repeated, items: items, children: []*part{first, unit}}
	}
	return &part{kind: loopPart, traits: repeated, items: items, children: []*part{unit}, repeat: item.repeat}
}

// size returns how many instructions the programs of p and its descendants have at most.
func (p *part) size() int {
	total := programSize(p.items)
	for _, child := range p.children {
		total = min(total+child.size(), unbounded)
	}
	return total
}
