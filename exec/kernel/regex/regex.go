// Package regex runs PostgreSQL's regular expressions.
//
// A pattern is translated for Go's engine, which is the faster. The two agree on whether a pattern matches, less often on where the
// match ends, and still less often on what its groups capture. Where Go's may differ, or lacks a feature such as lookahead, the
// package's own matcher follows PostgreSQL's rules.
package regex

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value/collate"
)

// Fidelity is how much of PostgreSQL's answer is wanted, or given. Each level includes those before it.
type Fidelity uint8

// The levels.
const (
	None      Fidelity = iota
	Existence          // whether there is a match
	Extent             // where a match starts and ends
	Captures           // and where its groups do
)

// ErrUnsupported is the error for a pattern that only a PostgreSQL can run: one that is huge, is in the older syntaxes of POSIX, or
// needs the cases that a source's library gives.
var ErrUnsupported = errors.New("unsupported regular expression")

// Pattern is a compiled regular expression. It is not safe for concurrent use.
type Pattern struct {
	Groups int
	Global bool // the flags include g

	// Stopped, if set, is asked during a long search. Once it says so the search gives up, and its result means nothing.
	Stopped func() bool

	root    *part
	matcher matcher
	isWord  func(rune) bool
	fold    func(rune) rune // for back references
	// classifies is set if the pattern asks what characters are, of a locale that knows more than ASCII.
	classifies bool
	unsure     bool // of that locale's answers

	// These are for Go's engine.
	fidelity Fidelity
	compiled *regexp.Regexp
	resuming *regexp.Regexp // one character, and then the pattern as a group; made when it is first needed
	longest  bool
	// quickText is the length of text that even the worst search gets through in some milliseconds.
	quickText   int
	looksBehind bool
}

// These keep well clear of what PostgreSQL finds too complex, and bound a pattern's depth and memory.
const (
	maxPatternSize = 2000
	maxProgramSize = 200_000
)

// Compile reads a pattern under flags such as regexp_replace takes. The collation must be deterministic.
func Compile(pattern, flags string, collation *collate.Collation) (*Pattern, error) {
	if len(pattern) > maxPatternSize {
		return nil, ErrUnsupported
	}
	p := parser{rest: pattern, collation: collation, characters: collation.Classifier()}
	tree := p.pattern(flags)
	if p.err != nil {
		return nil, p.err
	}
	compiled := &Pattern{
		Groups: len(p.groups), Global: p.global, root: planGroup(tree),
		isWord: p.characters.Class("word"), fold: func(c rune) rune { return c },
		classifies: p.classifies, unsure: p.characters.Unsure, longest: !p.lazy, looksBehind: p.looksBehind,
	}
	if compiled.root.size() > maxProgramSize {
		return nil, ErrUnsupported
	}
	if p.ignoreCase {
		compiled.fold = p.characters.Lower
	}
	compiled.matcher.pattern, compiled.matcher.preceded = compiled, map[*node][]bool{}
	if !p.untranslatable {
		compiled.translate(tree, p.fidelity(tree))
	}
	return compiled, nil
}

// translate readies Go's engine, unless the pattern is beyond its limits.
func (p *Pattern) translate(tree *node, fidelity Fidelity) {
	var translated strings.Builder
	tree.write(&translated)
	compiled, err := regexp.Compile(translated.String())
	if err != nil {
		return
	}
	if p.longest {
		compiled.Longest()
	}
	p.fidelity, p.compiled, p.quickText = fidelity, compiled, quickSteps/instructions(compiled)
}

// Answers reports whether the pattern's methods can be trusted on text. They cannot if only a source knows its characters' classes.
func (p *Pattern) Answers(text []byte) bool { return !p.classifies || !p.unsure || isASCII(text) }

// translates reports whether Go's engine can be trusted on text, to the given level.
func (p *Pattern) translates(text []byte, level Fidelity) bool {
	return p.fidelity >= level && (!p.classifies || isASCII(text))
}

func isASCII(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf })
}

// Matches reports whether there is a match.
func (p *Pattern) Matches(text []byte) bool {
	if p.translates(text, Existence) {
		return p.matchesTranslated(text)
	}
	return p.First(text, Existence) != nil
}

// First returns the first match, or nil.
func (p *Pattern) First(text []byte, level Fidelity) (first Match) {
	p.All(text, 0, level, func(m Match) bool {
		first = m
		return false
	})
	return first
}

// All calls yield with each match from an offset on, until that returns false.
func (p *Pattern) All(text []byte, from int, level Fidelity, yield func(Match) bool) {
	translates := p.translates(text, level)
	if !translates {
		p.matcher.text, p.matcher.stopped = text, false
		clear(p.matcher.preceded)
	}
	for from <= len(text) && !p.stopped() {
		var m Match
		if translates {
			m = p.nextTranslated(text, from)
		} else {
			m = p.matcher.next(from, level)
		}
		if m == nil || !yield(m) {
			return
		}
		from = m.End()
		if m.Start() == from {
			from = after(text, from)
		}
	}
}

// Match holds the offsets at which a match, and then each of its groups, starts and ends.
type Match []int

// Start returns the offset of the match.
func (m Match) Start() int { return m[0] }

// End returns the offset after the match.
func (m Match) End() int { return m[1] }

// Group returns what group n captured, or the whole match for 0. It fails if there is no such group or it took no part.
func (m Match) Group(text []byte, n int) (captured []byte, ok bool) {
	if 2*n >= len(m) || m[2*n] < 0 {
		return nil, false
	}
	return text[m[2*n]:m[2*n+1]], true
}

// AppendReplacement appends regexp_replace's template, in which \1 to \9 are groups and \& is the match.
func (m Match) AppendReplacement(dst, text, template []byte) []byte {
	for {
		at := bytes.IndexByte(template, '\\')
		if at < 0 || at+1 == len(template) {
			return append(dst, template...)
		}
		part := template[at : at+2]
		switch c := part[1]; {
		case c >= '1' && c <= '9':
			part, _ = m.Group(text, int(c-'0'))
		case c == '&':
			part, _ = m.Group(text, 0)
		case c == '\\':
			part = part[1:]
		}
		dst, template = append(append(dst, template[:at]...), part...), template[at+2:]
	}
}

// Needs returns the fidelity that a template for AppendReplacement calls for.
func Needs(template []byte) Fidelity {
	for i := 1; i < len(template); i++ {
		if template[i-1] == '\\' && template[i] >= '1' && template[i] <= '9' {
			return Captures
		}
	}
	return Extent
}
