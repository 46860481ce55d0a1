package regex

import (
	"bytes"
	"io"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// A search takes at worst a step for each character and instruction, and Go's engine cannot be interrupted. But it can be given
// its text a character at a time, and a long text ends early that way once the caller wants to stop.
const quickSteps = 8 << 20

// instructions returns the size of a pattern's program, in which a{100} counts a hundred times.
func instructions(compiled *regexp.Regexp) int {
	parsed, _ := syntax.Parse(compiled.String(), syntax.Perl) // Neither step fails for a pattern that has compiled.
	program, _ := syntax.Compile(parsed.Simplify())
	return len(program.Inst)
}

// runeReader reads a text until its pattern is stopped.
type runeReader struct {
	pattern   *Pattern
	rest      []byte
	unchecked int // characters to read before it asks again
}

func (r *runeReader) ReadRune() (rune, int, error) {
	if r.unchecked == 0 {
		r.unchecked = 1 + r.pattern.quickText/8
		if r.pattern.stopped() {
			r.rest = nil
		}
	}
	if len(r.rest) == 0 {
		return 0, 0, io.EOF
	}
	c, size := utf8.DecodeRune(r.rest)
	r.rest = r.rest[size:]
	r.unchecked--
	return c, size, nil
}

func (p *Pattern) stopped() bool { return p.Stopped != nil && p.Stopped() }

// matchesTranslated reports whether Go's engine finds a match.
func (p *Pattern) matchesTranslated(text []byte) bool {
	if len(text) <= p.quickText {
		return p.compiled.Match(text)
	}
	return p.compiled.MatchReader(&runeReader{pattern: p, rest: text[p.earliest(text):]})
}

// earliest returns an offset before which no match starts. The engine does not look for a literal prefix in a reader.
func (p *Pattern) earliest(text []byte) int {
	prefix, _ := p.compiled.LiteralPrefix()
	if p.looksBehind {
		return 0
	}
	if at := bytes.Index(text, []byte(prefix)); at >= 0 {
		return at
	}
	return len(text)
}

// search returns the first match of an expression in the text from an offset on, as if nothing came before that.
func (p *Pattern) search(compiled *regexp.Regexp, text []byte, from int) (m Match) {
	if len(text)-from <= p.quickText {
		m = compiled.FindSubmatchIndex(text[from:])
	} else {
		from += p.earliest(text[from:])
		m = compiled.FindReaderSubmatchIndex(&runeReader{pattern: p, rest: text[from:]})
		if p.stopped() {
			return nil
		}
	}
	for i := range m {
		if m[i] >= 0 {
			m[i] += from
		}
	}
	return m
}

// nextTranslated returns the first match that starts at an offset or later.
func (p *Pattern) nextTranslated(text []byte, from int) Match {
	if from == 0 || !p.looksBehind {
		return p.search(p.compiled, text, from)
	}
	if p.resuming == nil {
		p.resuming = regexp.MustCompile(`(?s:.)(` + p.compiled.String() + `)`)
		if p.longest {
			p.resuming.Longest()
		}
	}
	_, size := utf8.DecodeLastRune(text[:from])
	if m := p.search(p.resuming, text, from-size); m != nil {
		return m[2:]
	}
	return nil
}
