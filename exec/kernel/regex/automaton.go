package regex

import (
	"iter"
	"unicode/utf8"
)

// automaton runs programs over one text, following every path at once. A run takes at most a step for each character and instruction.
type automaton struct {
	pattern *Pattern
	text    []byte
	// preceded has, for a lookbehind, whether what it seeks ends at each offset.
	preceded map[*node][]bool
	spare    []*run
	steps    int // since it last asked whether to stop
	stopped  bool
}

// run is the state of one program. Runs nest, since an assertion may need another.
type run struct {
	program       program
	current, next []thread
	visited       []int // by instruction, the last round in which a thread reached it
	round         int
	matchStart    int // of the earliest match that ends at the current offset, or -1
	pending       []int
}

// thread waits at an instruction for a character. A run's threads are in the order of their starts.
type thread struct{ at, start int }

func (a *automaton) begin(p program) *run {
	var r *run
	if n := len(a.spare); n > 0 {
		r, a.spare = a.spare[n-1], a.spare[:n-1]
	} else {
		r = new(run)
	}
	if len(r.visited) <= len(p) {
		r.visited = make([]int, len(p)+1)
	}
	r.program, r.next, r.matchStart = p, r.next[:0], -1
	r.round++
	return r
}

func (a *automaton) end(r *run) { a.spare = append(a.spare, r) }

// spawn adds the threads that one reaches at an offset without consuming anything.
func (a *automaton) spawn(r *run, t thread, offset int) {
	r.pending = append(r.pending[:0], t.at)
	for len(r.pending) > 0 {
		last := len(r.pending) - 1
		t.at, r.pending = r.pending[last], r.pending[:last]
		if r.visited[t.at] == r.round {
			continue
		}
		r.visited[t.at] = r.round
		a.steps++
		if t.at == len(r.program) {
			r.matchStart = t.start
			continue
		}
		switch in := &r.program[t.at]; {
		case in.set != nil:
			r.next = append(r.next, t)
		case in.assertion == nil:
			r.pending = append(r.pending, in.next, in.other)
		case a.holds(in.assertion, offset):
			r.pending = append(r.pending, in.next)
		}
	}
}

// advance gives the character at an offset to the threads that started before a limit, and returns the next offset.
func (a *automaton) advance(r *run, offset, startsBefore int) int {
	c, size := utf8.DecodeRune(a.text[offset:])
	r.current, r.next, r.matchStart = r.next, r.current[:0], -1
	r.round++
	for _, t := range r.current {
		if t.start < startsBefore && r.program[t.at].set.has(c) {
			a.spawn(r, thread{t.at + 1, t.start}, offset+size)
		}
	}
	return offset + size
}

func (a *automaton) givesUp() bool {
	const stepsBetweenChecks = 1 << 16
	if a.steps >= stepsBetweenChecks {
		a.steps, a.stopped = 0, a.pattern.stopped()
	}
	return a.stopped
}

// ends yields the offsets, up to a limit and in ascending order, at which a match from a start can end.
func (a *automaton) ends(p program, start, limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		r := a.begin(p)
		defer a.end(r)
		a.spawn(r, thread{0, start}, start)
		for offset := start; offset <= limit && !a.givesUp(); offset = a.advance(r, offset, start+1) {
			if r.matchStart >= 0 && !yield(offset) || offset == limit || len(r.next) == 0 {
				return
			}
		}
	}
}

// spans reports whether a program matches exactly the text between two offsets.
func (a *automaton) spans(p program, start, end int) bool {
	for offset := range a.ends(p, start, end) {
		if offset == end {
			return true
		}
	}
	return false
}

// firstStart returns the first offset, from a given one on, at which a match starts, or -1.
func (a *automaton) firstStart(p program, offset int) int {
	r, first := a.begin(p), len(a.text)+1
	defer a.end(r)
	for ; !a.givesUp(); offset = a.advance(r, offset, first) {
		if first > len(a.text) {
			a.spawn(r, thread{0, offset}, offset)
		}
		if r.matchStart >= 0 {
			first = r.matchStart
		}
		if offset == len(a.text) || first <= len(a.text) && len(r.next) == 0 {
			break
		}
	}
	if first > len(a.text) {
		return -1
	}
	return first
}

// allEnds returns whether any match ends at each offset.
func (a *automaton) allEnds(p program) []bool {
	r, ends := a.begin(p), make([]bool, len(a.text)+1)
	defer a.end(r)
	for offset := 0; !a.givesUp(); offset = a.advance(r, offset, len(ends)) {
		a.spawn(r, thread{0, offset}, offset)
		ends[offset] = r.matchStart >= 0
		if offset == len(a.text) {
			break
		}
	}
	return ends
}

func (a *automaton) holds(n *node, offset int) bool {
	before, after := a.text[:offset], a.text[offset:]
	switch n.assertion {
	case textStart:
		return len(before) == 0
	case textEnd:
		return len(after) == 0
	case lineStart:
		return len(before) == 0 || before[offset-1] == '\n'
	case lineEnd:
		return len(after) == 0 || after[0] == '\n'
	case followedBy, notFollowedBy:
		return a.isFollowed(n, offset) == (n.assertion == followedBy)
	case precededBy, notPrecededBy:
		return a.isPreceded(n, offset) == (n.assertion == precededBy)
	}
	last, _ := utf8.DecodeLastRune(before)
	first, _ := utf8.DecodeRune(after)
	wordBefore, wordAfter := len(before) > 0 && a.pattern.isWord(last), len(after) > 0 && a.pattern.isWord(first)
	switch n.assertion {
	case wordStart:
		return !wordBefore && wordAfter
	case wordEnd:
		return wordBefore && !wordAfter
	}
	return (wordBefore != wordAfter) == (n.assertion == wordBoundary)
}

func (a *automaton) isFollowed(n *node, offset int) bool {
	for range a.ends(n.soughtProgram(), offset, len(a.text)) {
		return true
	}
	return false
}

func (a *automaton) isPreceded(n *node, offset int) bool {
	if a.preceded[n] == nil {
		a.preceded[n] = a.allEnds(n.soughtProgram())
	}
	return a.preceded[n][offset]
}

func (n *node) soughtProgram() program {
	if n.program == nil {
		n.program = compile([]*node{n.sought})
	}
	return n.program
}
