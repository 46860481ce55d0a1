package regex

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The letters that stand for one character after a backslash, and those characters.
const (
	escapeLetters = "abBefnrtv"
	escapedChars  = "\a\b\\\x1b\f\n\r\t\v"
)

var classEscapes = map[byte]string{'d': "digit", 's': "space", 'w': "word", 'D': "digit", 'S': "space", 'W': "word"}

var assertionEscapes = map[byte]assertion{
	'A': textStart, 'Z': textEnd, 'm': wordStart, 'M': wordEnd, 'y': wordBoundary, 'Y': noWordBoundary,
}

const badEscape = `invalid escape \ sequence`

func isDigit(c rune) bool { return c >= '0' && c <= '9' }

func isLetter(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// escape reads what follows a backslash, outside brackets.
func (p *parser) escape() *node {
	if p.rest == "" {
		p.reject(badEscape)
		return p.literal(0)
	}
	if kind := assertionEscapes[p.rest[0]]; kind != noAssertion {
		p.next()
		return p.asserting(kind)
	}
	if set := new(charSet); p.classEscape(set) {
		return &node{set: set, repeat: once}
	}
	if number := p.groupNumber(); number > 0 {
		return p.backReference(number)
	}
	return p.literal(p.escapedChar())
}

// classEscape adds a class to set, if a letter that names one comes next.
func (p *parser) classEscape(set *charSet) bool {
	if p.rest == "" || classEscapes[p.rest[0]] == "" {
		return false
	}
	letter := byte(p.next())
	p.addClass(set, classEscapes[letter], letter < 'a')
	return true
}

func (p *parser) addClass(set *charSet, name string, complement bool) {
	if p.ignoreCase && (name == "lower" || name == "upper") {
		name = "alpha"
	}
	test := p.characters.Class(name)
	if test == nil {
		p.reject("invalid character class")
		return
	}
	uniform := p.characters.ASCII && name != "cntrl"
	p.classifies = p.classifies || !uniform
	set.addClass(func(c rune) bool { return test(c) != complement }, uniform)
}

// groupNumber reads the digits of a back reference, or returns 0. Several digits are octal unless there are so many groups.
func (p *parser) groupNumber() int {
	digits := p.leading("0123456789", math.MaxInt)
	number, err := strconv.Atoi(digits)
	if err != nil || digits[0] == '0' || len(digits) > 1 && number > len(p.groups) {
		return 0
	}
	p.rest = p.rest[len(digits):]
	return number
}

func (p *parser) backReference(number int) *node {
	if p.looking || number > len(p.groups) || p.groups[number-1] == nil {
		p.reject("invalid backreference number")
		return p.literal(0)
	}
	p.untranslatable = true
	p.classifies = p.classifies || p.ignoreCase
	return &node{refersTo: p.groups[number-1], repeat: once}
}

// leading returns the longest start of the rest that has only the given characters, up to a length.
func (p *parser) leading(chars string, most int) string {
	return p.rest[:min(most, len(p.rest)-len(strings.TrimLeft(p.rest, chars)))]
}

// escapedChar reads what follows a backslash as one character.
func (p *parser) escapedChar() rune {
	if octal := p.leading("01234567", 3); octal != "" {
		if len(octal) == 3 && octal[0] > '3' {
			octal = octal[:2]
		}
		return p.code(octal, 8, 1)
	}
	const hex = "0123456789abcdefABCDEF"
	switch c := p.next(); {
	case strings.ContainsRune(escapeLetters, c):
		return rune(escapedChars[strings.IndexRune(escapeLetters, c)])
	case c == 'c':
		return p.next() & 0x1f
	case c == 'u':
		return p.code(p.leading(hex, 4), 16, 4)
	case c == 'U':
		return p.code(p.leading(hex, 8), 16, 8)
	case c == 'x':
		return p.code(p.leading(hex, math.MaxUint8), 16, 1)
	case isDigit(c) || isLetter(c):
		p.reject(badEscape)
	case c < utf8.RuneSelf:
		return c
	default: // Releases differ on a letter beyond ASCII.
		if p.characters.Unsure || p.characters.Class("alnum")(c) {
			p.fail(ErrUnsupported)
		}
		return c
	}
	return 0
}

// code consumes the digits of a character's number.
func (p *parser) code(digits string, base, fewest int) rune {
	p.rest = p.rest[len(digits):]
	code, err := strconv.ParseInt(digits, base, 32)
	switch {
	case len(digits) < fewest:
		p.reject(badEscape)
	case err != nil || !utf8.ValidRune(rune(code)):
		p.fail(ErrUnsupported)
	default:
		return rune(code)
	}
	return 0
}
