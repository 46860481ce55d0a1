package regex

import (
	"iter"
	"slices"
	"unicode/utf8"
)

// matcher finds matches in one text by PostgreSQL's rules: the automaton settles where a match lies, and the tree of parts then
// divides it. Only a back reference can make a division fail, and the next possible one is then tried.
type matcher struct {
	automaton
	match Match
}

// next returns the first match that starts at an offset or later, or nil.
func (m *matcher) next(from int, level Fidelity) Match {
	root := m.pattern.root
	divides := level == Captures || root.traits&referring != 0
	for from <= len(m.text) {
		start := m.firstStart(root.compiled(), from)
		if start < 0 {
			break
		}
		for end := range m.preferredEnds(root, start, len(m.text)) {
			m.match = slices.Repeat(Match{-1}, 2+2*m.pattern.Groups)
			m.match[0], m.match[1] = start, end
			if !divides || m.divide(root, start, end) {
				return m.match
			}
		}
		from = after(m.text, start)
	}
	return nil
}

// after returns the offset of the next character, which at the text's end is beyond it.
func after(text []byte, offset int) int {
	_, size := utf8.DecodeRune(text[offset:])
	return offset + max(size, 1)
}

func (p *part) compiled() program {
	if p.program == nil {
		p.program = compile(p.items)
	}
	return p.program
}

// preferredEnds yields the offsets up to a limit at which a part can end, beginning with the one that it likes best.
func (m *matcher) preferredEnds(p *part, start, limit int) iter.Seq[int] {
	ascending := m.ends(p.compiled(), start, limit)
	if p.traits&shorter != 0 {
		return ascending
	}
	return func(yield func(int) bool) {
		var possible []bool
		for end := range ascending {
			possible = append(possible, make([]bool, end-start+1-len(possible))...)
			possible[end-start] = true
		}
		for length, isPossible := range slices.Backward(possible) {
			if isPossible && (m.givesUp() || !yield(start+length)) {
				return
			}
		}
	}
}

// divide sets the groups within a part, whose program matches the text between two offsets.
func (m *matcher) divide(p *part, start, end int) bool {
	m.steps++
	switch p.kind {
	case pairPart:
		return m.dividePair(p, start, end)
	case choicePart:
		return slices.ContainsFunc(p.children, func(branch *part) bool {
			return m.spans(branch.compiled(), start, end) && m.divide(branch, start, end)
		})
	case loopPart:
		return m.divideLoop(p, start, end)
	case referencePart:
		return m.repeatsGroup(p, m.text[start:end])
	case capturePart:
		if !m.divide(p.children[0], start, end) {
			return false
		}
		m.match[2*p.group], m.match[2*p.group+1] = start, end
	}
	return true
}

func (m *matcher) dividePair(p *part, start, end int) bool {
	first, second := p.children[0], p.children[1]
	for middle := range m.preferredEnds(first, start, end) {
		if !m.spans(second.compiled(), middle, end) || !m.divide(first, start, middle) {
			continue
		}
		if m.divide(second, middle, end) {
			return true
		}
		m.forget(first)
	}
	return false
}

// forget unsets the groups within a part.
func (m *matcher) forget(p *part) {
	if p.kind == capturePart {
		m.match[2*p.group], m.match[2*p.group+1] = -1, -1
	}
	for _, child := range p.children {
		m.forget(child)
	}
}

// divideLoop cuts the text into repetitions, each as long or as short as the repeated part prefers, and takes back the last cut when
// it can get no further.
func (m *matcher) divideLoop(p *part, start, end int) bool {
	unit, isOptional := p.children[0], p.repeat.min == 0 && start == end
	if isOptional && unit.traits&shorter != 0 {
		return true
	}
	cuts, refused := []int{start}, -1
	for len(cuts) > 0 && !m.givesUp() {
		last := len(cuts) - 1
		cut := m.nextCut(p, len(cuts), cuts[last], end, refused)
		switch {
		case cut < 0:
			cuts, refused = cuts[:last], cuts[last]
		case cut < end:
			cuts, refused = append(cuts, cut), -1
		default:
			return true
		}
	}
	return isOptional
}

// nextCut returns where the nth repetition should end, or -1. If an end has been refused, it tries only those that are liked less.
func (m *matcher) nextCut(p *part, n, start, end, refused int) int {
	unit, missing := p.children[0], max(p.repeat.min, 1)-n
	for cut := range m.preferredEnds(unit, start, end) {
		switch {
		case refused >= 0:
			if cut == refused {
				refused = -1
			}
		case cut == end && missing > 0, cut < end && n >= p.repeat.max:
		case cut < end && cut == start && (missing <= 0 || missing < utf8.RuneCount(m.text[start:end])):
			// An empty repetition serves only to make up the least number.
		default:
			m.forget(unit)
			if m.divide(unit, start, cut) {
				return cut
			}
		}
	}
	return -1
}

// repeatsGroup reports whether text is what a back reference's group captured, as often as its quantifier allows.
func (m *matcher) repeatsGroup(p *part, text []byte) bool {
	captured, isSet := m.match.Group(m.text, p.group)
	if !isSet || len(captured) == 0 {
		return isSet && len(text) == 0
	}
	m.steps += len(text)
	count := 0
	for ; len(text) > 0; count++ {
		for _, wanted := range string(captured) {
			c, size := utf8.DecodeRune(text)
			if size == 0 || m.pattern.fold(c) != m.pattern.fold(wanted) {
				return false
			}
			text = text[size:]
		}
	}
	return count >= p.repeat.min && (count <= p.repeat.max || p.repeat.max == unbounded)
}
