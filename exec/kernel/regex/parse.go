package regex

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// maxBound is the greatest count that PostgreSQL allows between braces.
const maxBound = 255

const (
	badParentheses = "parentheses () not balanced"
	badQuantifier  = "quantifier operand invalid"
	badOption      = "invalid embedded option"
)

// options are what flags set.
type options struct {
	ignoreCase, global bool
	stopsAtNewline     bool // a dot and a negated bracket do not match it
	anchorsAtNewline   bool
	expanded           bool // space and comments mean nothing
	quoted             bool // nor does any character mean more than itself
}

// parser reads PostgreSQL's advanced syntax.
type parser struct {
	options
	rest       string
	collation  *collate.Collation
	characters *collate.Classifier
	err        error
	looking    bool // it is within a lookahead or lookbehind

	// What the pattern has turned out to hold.
	groups                  []*node // nil for one that is still open
	greedy, lazy            bool
	classifies, looksBehind bool
	untranslatable          bool // Go's engine has nothing like some part
}

// fail gives up. It empties the input, which ends every loop.
func (p *parser) fail(err error) { p.err, p.rest = cmp.Or(p.err, err), "" }

func (p *parser) reject(fault string) {
	p.fail(pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", fault))
}

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// next consumes a character. Only an escape can lack one.
func (p *parser) next() rune {
	c, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	if size == 0 {
		p.reject(badEscape)
	}
	return c
}

func (p *parser) startsWithOneOf(chars string) bool {
	return p.rest != "" && strings.IndexByte(chars, p.rest[0]) >= 0
}

// skipSpace passes over what the expanded syntax ignores.
func (p *parser) skipSpace() {
	for p.expanded {
		p.rest = strings.TrimLeftFunc(p.rest, p.characters.Class("space"))
		if !p.accept("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

// skipComments passes over all that may come between two tokens.
func (p *parser) skipComments() {
	p.skipSpace()
	for p.accept("(?#") {
		_, p.rest, _ = strings.Cut(p.rest, ")")
		p.skipSpace()
	}
}

// setOption applies a flag, and reports whether there is such a one.
func (p *parser) setOption(flag rune) bool {
	switch flag {
	case 'i', 'c':
		p.ignoreCase = flag == 'i'
	case 'n', 'm', 'p', 'w', 's':
		p.stopsAtNewline, p.anchorsAtNewline = flag != 'w' && flag != 's', flag != 'p' && flag != 's'
	case 'x', 't':
		p.expanded = flag == 'x'
	case 'q':
		p.quoted = true
	case 'b', 'e':
		p.fail(ErrUnsupported)
	default:
		return false
	}
	return true
}

func (p *parser) setFlags(flags string) {
	for _, flag := range flags {
		if flag == 'g' {
			p.global = true
		} else if !p.setOption(flag) {
			p.fail(pgerr.New(pgerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag))
		}
	}
	if p.quoted && (p.expanded || p.stopsAtNewline || p.anchorsAtNewline) {
		p.reject("invalid argument to regex function")
	}
}

// embeddedOptions reads those that a pattern may start with.
func (p *parser) embeddedOptions() {
	p.quoted = p.quoted || p.accept("***=")
	if p.quoted {
		return
	}
	p.accept("***:")
	if len(p.rest) < 3 || p.rest[:2] != "(?" || !isLetter(rune(p.rest[2])) {
		return
	}
	flags, rest, closed := strings.Cut(p.rest[2:], ")")
	p.rest = rest
	for _, flag := range flags {
		if !closed || !p.setOption(flag) {
			p.reject(badOption)
		}
	}
}

func (p *parser) pattern(flags string) *node {
	p.setFlags(flags)
	p.embeddedOptions()
	if p.ignoreCase && p.hasTurkishCases() {
		p.fail(ErrUnsupported)
	}
	if p.expanded && p.characters.Unsure && !isASCII([]byte(p.rest)) {
		p.fail(ErrUnsupported)
	}
	if p.quoted {
		var branch []*node
		for p.rest != "" {
			branch = append(branch, p.literal(p.next()))
		}
		return &node{branches: [][]*node{branch}, repeat: once}
	}
	root := p.alternatives()
	if p.rest != "" {
		p.reject(badParentheses)
	}
	return root
}

// hasTurkishCases reports whether i and I may not be each other's case.
func (p *parser) hasTurkishCases() bool {
	mapper, err := p.collation.CaseMapper()
	return err != nil || p.collation.Provider == collate.Libc &&
		string(mapper.AppendUpper(mapper.AppendLower(nil, []byte("I")), []byte("i"))) != "iI"
}

func (p *parser) alternatives() *node {
	group := &node{repeat: once}
	for more := true; more; more = p.accept("|") {
		var branch []*node
		p.skipComments()
		for previous := new(node); p.rest != "" && !p.startsWithOneOf("|)"); p.skipComments() {
			item := p.atom()
			if item.assertion == noAssertion {
				p.quantify(item)
			}
			previous.precedesCapture = item.captures()
			branch, previous = append(branch, item), item
		}
		group.branches = append(group.branches, branch)
	}
	p.greedy = p.greedy || len(group.branches) > 1
	return group
}

func (p *parser) atBound() bool {
	if !p.startsWithOneOf("{") {
		return false
	}
	ahead := *p
	ahead.next()
	ahead.skipSpace()
	return ahead.startsWithOneOf("0123456789")
}

func (p *parser) atom() *node {
	switch {
	case p.startsWithOneOf("*+?") || p.atBound():
		p.reject(badQuantifier)
		return p.literal(0)
	case p.accept("[[:<:]]"):
		return p.asserting(wordStart)
	case p.accept("[[:>:]]"):
		return p.asserting(wordEnd)
	}
	switch c := p.next(); {
	case c == '(':
		return p.group()
	case c == '^' && p.anchorsAtNewline:
		return p.asserting(lineStart)
	case c == '^':
		return p.asserting(textStart)
	case c == '$' && p.anchorsAtNewline:
		return p.asserting(lineEnd)
	case c == '$':
		return p.asserting(textEnd)
	case c == '.':
		return &node{set: p.allBut(new(charSet)), repeat: once}
	case c == '[':
		return &node{set: p.bracket(), repeat: once}
	case c == '\\':
		return p.escape()
	default:
		return p.literal(c)
	}
}

var lookarounds = map[string]assertion{"?=": followedBy, "?!": notFollowedBy, "?<=": precededBy, "?<!": notPrecededBy}

// group reads what follows an opening parenthesis.
func (p *parser) group() *node {
	for opening, kind := range lookarounds {
		if p.accept(opening) {
			return p.lookaround(kind)
		}
	}
	if p.accept("?:") || p.looking {
		return p.enclosed()
	}
	p.groups = append(p.groups, nil)
	number := len(p.groups)
	group := p.enclosed()
	group.number, p.groups[number-1] = number, group
	return group
}

func (p *parser) enclosed() *node {
	if p.startsWithOneOf("?") {
		p.reject(badQuantifier)
	}
	group := p.alternatives()
	if !p.accept(")") {
		p.reject(badParentheses)
	}
	return group
}

func (p *parser) lookaround(kind assertion) *node {
	defer func(outer bool) { p.looking = outer }(p.looking)
	p.looking = true
	item := p.asserting(kind)
	item.sought = p.enclosed()
	return item
}

func (p *parser) asserting(kind assertion) *node {
	p.looksBehind = p.looksBehind || kind != textEnd && kind != lineEnd
	p.classifies = p.classifies || kind.concernsWords() && !p.characters.ASCII
	p.untranslatable = p.untranslatable || goAssertions[kind] == ""
	return &node{assertion: kind, repeat: once}
}

func (p *parser) literal(c rune) *node {
	set := new(charSet)
	p.addChar(set, c)
	return &node{set: set, repeat: once}
}

func (p *parser) quantify(item *node) {
	p.skipComments()
	prefers := true
	switch {
	case p.accept("*"):
		item.repeat = span{0, unbounded}
	case p.accept("+"):
		item.repeat = span{1, unbounded}
	case p.accept("?"):
		item.repeat = span{0, 1}
	case p.atBound():
		item.repeat, prefers = p.bound()
	default:
		return
	}
	switch lazy := p.accept("?"); {
	case prefers && lazy:
		item.prefers, p.lazy = shorter, true
	case prefers:
		item.prefers, p.greedy = longer, true
	}
	p.untranslatable = p.untranslatable || item.repeat.max == 0
}

const badCount = "invalid repetition count(s)"

// bound reads counts between braces. A lone count prefers neither long nor short matches.
func (p *parser) bound() (repeat span, prefers bool) {
	p.next()
	repeat.min = p.count()
	repeat.max, prefers = repeat.min, p.accept(",")
	p.skipSpace()
	if prefers && p.startsWithOneOf("}") {
		repeat.max = unbounded
	} else if prefers {
		repeat.max = p.count()
	}
	if p.rest == "" {
		p.reject("braces {} not balanced")
	} else if !p.accept("}") || repeat.max < repeat.min {
		p.reject(badCount)
	}
	return repeat, prefers
}

func (p *parser) count() int {
	digits := ""
	for p.skipSpace(); p.startsWithOneOf("0123456789"); p.skipSpace() {
		digits += string(p.next())
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || n > maxBound {
		p.reject(badCount)
	}
	return int(min(n, maxBound))
}
