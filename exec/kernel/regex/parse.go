package regex

import (
	"cmp"
	"strconv"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value/collate"
)

// maxBound is the greatest count that PostgreSQL allows between braces.
const maxBound = 255

// parser reads the part of PostgreSQL's advanced syntax that can be translated, and fails on anything else.
type parser struct {
	rest      string
	collation *collate.Collation
	failed    bool

	// The flags.
	ignoreCase, global bool
	stopsAtNewline     bool // a dot and a negated bracket do not match it
	anchorsAtNewline   bool

	// What the pattern has turned out to hold.
	groups                  int
	greedy, lazy            bool
	classifies, looksBehind bool
}

// fail gives up. It empties the input, which ends every loop.
func (p *parser) fail() { p.failed, p.rest = true, "" }

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	c, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	if size == 0 {
		p.fail()
	}
	return c
}

func (p *parser) startsWithOneOf(chars string) bool {
	return p.rest != "" && strings.IndexByte(chars, p.rest[0]) >= 0
}

// asciiLocale reports whether no character beyond ASCII has a class or a case.
func (p *parser) asciiLocale() bool {
	name := cmp.Or(p.collation.Ctype, p.collation.Locale)
	return p.collation.Provider != collate.ICU && (name == "C" || name == "POSIX")
}

func (p *parser) setFlags(flags string) {
	for _, flag := range flags {
		switch flag {
		case 'g':
			p.global = true
		case 'i', 'c':
			p.ignoreCase = flag == 'i'
		case 'n', 'm', 'p', 'w', 's':
			p.stopsAtNewline, p.anchorsAtNewline = flag != 'w' && flag != 's', flag != 'p' && flag != 's'
		default:
			p.fail()
		}
	}
}

func (p *parser) pattern(flags string) *node {
	p.setFlags(flags)
	if options, rest, closed := strings.Cut(p.rest, ")"); closed && len(options) > 2 &&
		strings.HasPrefix(options, "(?") && strings.Trim(options[2:], "icnmpws") == "" {
		p.rest = rest
		p.setFlags(options[2:])
	}
	if p.ignoreCase {
		// In Turkish, i and I are not each other's case.
		mapper, err := p.collation.CaseMapper()
		p.classifies = true
		if err != nil || string(mapper.AppendUpper(mapper.AppendLower(nil, []byte("I")), []byte("i"))) != "iI" {
			p.fail()
		}
	}
	root := p.alternatives()
	if p.rest != "" {
		p.fail()
	}
	return root
}

func (p *parser) alternatives() *node {
	group := &node{repeat: once}
	for more := true; more; more = p.accept("|") {
		var branch []*node
		for previous := new(node); p.rest != "" && !p.startsWithOneOf("|)"); {
			item := p.atom(previous)
			if item.assertion == "" {
				p.quantify(item)
			}
			previous.precedesCapture = item.captures
			branch, previous = append(branch, item), item
		}
		group.branches = append(group.branches, branch)
	}
	return group
}

func (p *parser) atBound() bool {
	return len(p.rest) > 1 && p.rest[0] == '{' && isDigit(rune(p.rest[1]))
}

func (p *parser) atom(previous *node) *node {
	if p.startsWithOneOf("*+?") || p.atBound() {
		p.fail()
	}
	switch c := p.next(); c {
	case '(':
		captures := !p.accept("?:")
		if captures {
			p.groups++
		}
		group := p.alternatives()
		group.captures = captures
		if !p.accept(")") {
			p.fail()
		}
		return group
	case '^', '$':
		p.looksBehind = p.looksBehind || c == '^'
		if p.anchorsAtNewline {
			return asserting("(?m:" + string(c) + ")")
		}
		return asserting(string(c))
	case '.':
		return p.matching(p.allBut(new(charSet)))
	case '[':
		return p.matching(p.bracket())
	case '\\':
		return p.escape(previous)
	default:
		return p.matching(&charSet{ranges: []charRange{{c, c}}})
	}
}

func asserting(assertion string) *node { return &node{assertion: assertion, repeat: once} }

func (p *parser) matching(set *charSet) *node {
	if p.ignoreCase {
		for _, r := range set.ranges {
			if r.last >= utf8.RuneSelf && !p.asciiLocale() {
				p.fail()
			}
		}
		set.addOtherCases()
	}
	return &node{set: set, repeat: once}
}

func (p *parser) allBut(set *charSet) *charSet {
	set.negated = true
	if p.stopsAtNewline {
		set.add('\n', '\n')
	}
	return set
}

func (p *parser) quantify(item *node) {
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
	item.lazy = p.accept("?")
	if item.lazy && !prefers {
		p.fail()
	}
	p.lazy, p.greedy = p.lazy || item.lazy, p.greedy || prefers && !item.lazy
}

// bound reads counts between braces. A lone count prefers neither long nor short matches.
func (p *parser) bound() (repeat span, prefers bool) {
	counts, rest, closed := strings.Cut(p.rest[1:], "}")
	least, most, prefers := strings.Cut(counts, ",")
	p.rest = rest
	count := func(digits string) int {
		n, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || n > maxBound {
			p.fail()
		}
		return int(n)
	}
	repeat.min = count(least)
	switch {
	case !prefers:
		repeat.max = repeat.min
	case most == "":
		repeat.max = unbounded
	default:
		repeat.max = count(most)
	}
	if !closed || repeat.max < max(repeat.min, 1) {
		p.fail()
	}
	return repeat, prefers
}
