package regex

import (
	"strings"
	"unicode/utf8"
)

const (
	badBrackets = "brackets [] not balanced"
	badRange    = "invalid character range"
)

// bracket reads what follows an opening bracket.
func (p *parser) bracket() *charSet {
	set, negated := new(charSet), p.accept("^")
	for first := true; p.err == nil && (first || !p.accept("]")); first = false {
		switch {
		case !first && p.atRangeDash():
			p.reject(badRange)
		case p.accept("[:"):
			p.addClass(set, p.until(":]"), false)
		case p.accept("[="):
			p.addChar(set, p.element("=]"))
		case len(p.rest) > 1 && p.rest[0] == '\\' && classEscapes[p.rest[1]] != "":
			p.next()
			p.classEscape(set)
		default:
			p.bracketRange(set)
		}
	}
	if negated {
		return p.allBut(set)
	}
	return set
}

func (p *parser) atRangeDash() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

// bracketRange reads a character or a range of them.
func (p *parser) bracketRange(set *charSet) {
	first := p.bracketChar()
	if !p.atRangeDash() {
		p.addChar(set, first)
		return
	}
	p.next()
	last := p.bracketChar()
	if last < first {
		p.reject(badRange)
	}
	set.add(first, last)
	if p.ignoreCase {
		p.requireCases(last)
		set.addOtherCases(charRange{first, last}, p.characters)
	}
}

func (p *parser) bracketChar() rune {
	switch {
	case p.rest == "":
		p.reject(badBrackets)
	case p.accept("[."):
		return p.element(".]")
	case p.accept("[:") || p.accept("[="):
		p.reject(badRange)
	case !p.accept(`\`):
		return p.next()
	case p.groupNumber() > 0:
		p.reject(badEscape)
	default:
		return p.escapedChar()
	}
	return 0
}

// element reads a collating element. It does not know those that have names, such as [.hyphen.].
func (p *parser) element(closing string) rune {
	name := p.until(closing)
	c, size := utf8.DecodeRuneInString(name)
	if size == 0 {
		p.reject("invalid collating element")
	} else if size < len(name) {
		p.fail(ErrUnsupported)
	}
	return c
}

func (p *parser) until(closing string) string {
	before, rest, closed := strings.Cut(p.rest, closing)
	p.rest = rest
	if !closed {
		p.reject(badBrackets)
	}
	return before
}

// addChar adds a character, or its two cases in its place.
func (p *parser) addChar(set *charSet, c rune) {
	if !p.ignoreCase {
		set.add(c, c)
		return
	}
	p.requireCases(c)
	for _, cased := range []rune{p.characters.Lower(c), p.characters.Upper(c)} {
		set.add(cased, cased)
	}
}

// requireCases gives up if the cases of the characters up to last are not known.
func (p *parser) requireCases(last rune) {
	if last >= utf8.RuneSelf && p.characters.Unsure {
		p.fail(ErrUnsupported)
	}
}

func (p *parser) allBut(set *charSet) *charSet {
	set.negated = true
	if p.stopsAtNewline {
		set.add('\n', '\n')
	}
	return set
}
