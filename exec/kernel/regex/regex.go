// Package regex runs those of PostgreSQL's regular expressions for which Go's engine gives the same answer.
//
// The two agree on whether a pattern matches once it is translated, less often on where the match ends, and still less
// often on what its groups capture. So Compile says how far a pattern may be trusted, and the caller asks a PostgreSQL
// for the rest. That includes every malformed pattern, so no error has to be reproduced here.
package regex

import (
	"bytes"
	"regexp"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value/collate"
)

// Fidelity is how much of PostgreSQL's answer a Pattern gives. Each level includes those before it.
type Fidelity uint8

// The levels.
const (
	None      Fidelity = iota
	Existence          // whether there is a match
	Extent             // where the first match starts and ends
	Captures           // and where its groups do
)

// Pattern is a compiled regular expression.
type Pattern struct {
	Fidelity Fidelity
	Groups   int
	Global   bool // the flags include g

	// Stopped, if set, is asked during a long search. Once it says so the search gives up, and its result means nothing.
	Stopped func() bool

	compiled *regexp.Regexp
	resuming *regexp.Regexp // one character, and then the pattern as a group; made when it is first needed
	longest  bool
	// quickText is the length of text that even the worst search gets through in some milliseconds.
	quickText int
	// needsPlainText is set if the pattern asks what characters are, of a locale that knows more than ASCII.
	needsPlainText bool
	looksBehind    bool
	mayBeEmpty     bool
}

// maxPatternSize keeps well clear of what PostgreSQL finds too complex, and bounds the parser's depth.
const maxPatternSize = 2000

// Compile translates a pattern under flags such as regexp_replace takes. The collation must be deterministic.
func Compile(pattern, flags string, collation *collate.Collation) *Pattern {
	p := parser{rest: pattern, collation: collation}
	if len(pattern) > maxPatternSize {
		return &Pattern{}
	}
	root := p.pattern(flags)
	if p.failed {
		return &Pattern{}
	}
	var translated strings.Builder
	root.write(&translated)
	compiled, err := regexp.Compile(translated.String())
	if err != nil {
		return &Pattern{}
	}
	if !p.lazy {
		compiled.Longest()
	}
	return &Pattern{
		Fidelity: p.fidelity(root), Groups: p.groups, Global: p.global, compiled: compiled,
		longest: !p.lazy, quickText: quickSteps / instructions(compiled),
		needsPlainText: p.classifies && !p.asciiLocale(), looksBehind: p.looksBehind, mayBeEmpty: root.width().min == 0,
	}
}

// Answers reports whether the pattern's methods can be trusted on text, to the given level.
func (p *Pattern) Answers(text []byte, level Fidelity) bool {
	if p.Fidelity < level {
		return false
	}
	for i := 0; p.needsPlainText && i < len(text); i++ {
		// ICU counts the four separator controls as space.
		if c := text[i]; c >= utf8.RuneSelf || c >= 0x1c && c <= 0x1f {
			return false
		}
	}
	return true
}

// Repeatable reports whether All may be used. Go can resume a search only by its own rule, which skips an empty match
// right after another match, or on the rest of the text, which hides what came before.
func (p *Pattern) Repeatable() bool { return !p.looksBehind || !p.mayBeEmpty }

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
