package regex

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value/collate"
)

// The letters that stand for one character after a backslash, and those characters.
const (
	escapeLetters = "abBefnrtv"
	escapedChars  = "\a\b\\\x1b\f\n\r\t\v"
)

var classEscapes = map[rune]string{'d': "digit", 's': "space", 'w': "word"}

func isDigit(c rune) bool { return c >= '0' && c <= '9' }

func isAlphanumeric(c rune) bool { return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }

// escape reads what follows a backslash, outside brackets.
func (p *parser) escape(previous *node) *node {
	c, set := p.next(), new(charSet)
	switch c {
	case 'A':
		p.looksBehind = true
		return asserting(`\A`)
	case 'Z':
		return asserting(`\z`)
	case 'y', 'Y', 'm', 'M':
		return p.wordBoundary(c, previous)
	case 'd', 's', 'w', 'D', 'S', 'W':
		p.classifies, set.negated = true, c < 'a'
		set.addClass(classEscapes[c|0x20])
	default:
		c = p.escapedChar(c)
		set.add(c, c)
	}
	return p.matching(set)
}

// wordBoundary translates the start and the end of a word only where the neighbouring item shows which side the word is
// on, since Go has one assertion for both.
func (p *parser) wordBoundary(letter rune, previous *node) *node {
	p.classifies, p.looksBehind = true, true
	neighbour := previous
	switch letter {
	case 'y':
		return asserting(`\b`)
	case 'Y':
		return asserting(`\B`)
	case 'm':
		ahead := *p
		neighbour = new(node)
		if !p.startsWithOneOf("|()") && !strings.HasPrefix(p.rest, `\m`) {
			neighbour = ahead.atom(neighbour)
			ahead.quantify(neighbour)
		}
	}
	others := &charSet{negated: true}
	others.addClass("word")
	if neighbour.set == nil || neighbour.repeat.min == 0 || !neighbour.set.disjoint(others) {
		p.fail()
	}
	return asserting(`\b`)
}

// escapedChar returns the character that a backslash and c, and any digits after that, stand for.
func (p *parser) escapedChar(c rune) rune {
	if at := strings.IndexRune(escapeLetters, c); at >= 0 {
		return rune(escapedChars[at])
	}
	if c < utf8.RuneSelf && !isAlphanumeric(c) {
		return c
	}
	digits := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789abcdefABCDEF"))
	if c == 'u' && digits >= 4 {
		digits = 4
	} else if c != 'x' || digits > 6 {
		digits = 0
	}
	code, err := strconv.ParseInt(p.rest[:digits], 16, 32)
	p.rest = p.rest[digits:]
	if err != nil || !utf8.ValidRune(rune(code)) {
		p.fail()
	}
	return rune(code)
}

// bracket reads what follows an opening bracket.
func (p *parser) bracket() *charSet {
	set, negated := new(charSet), p.accept("^")
	for first := true; !p.failed && (first || !p.accept("]")); first = false {
		if class := p.bracketClass(); class != "" {
			p.classifies = true
			set.addClass(class)
			continue
		}
		if (!first || strings.HasPrefix(p.rest, "--")) && p.atRangeDash() {
			p.fail()
		}
		from := p.bracketChar()
		to := from
		if p.atRangeDash() && p.accept("-") {
			to = p.bracketChar()
			if to < from || from == '-' || to == '-' {
				p.fail()
			}
		}
		set.add(from, to)
	}
	if negated {
		return p.allBut(set)
	}
	return set
}

func (p *parser) atRangeDash() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

// bracketClass reads the name of a class, if one comes next.
func (p *parser) bracketClass() string {
	for letter, class := range classEscapes {
		if p.accept(`\` + string(letter)) {
			return class
		}
	}
	for class := range classes {
		// Only libc counts symbols such as $ as punctuation.
		if (class != "punct" || p.collation.Provider == collate.Libc) && p.accept("[:"+class+":]") {
			return class
		}
	}
	return ""
}

func (p *parser) bracketChar() rune {
	c := p.next()
	if c == '[' && p.startsWithOneOf(".=:") {
		p.fail()
	}
	if c == '\\' {
		return p.escapedChar(p.next())
	}
	return c
}
