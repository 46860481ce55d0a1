package collate

import (
	"cmp"
	"unicode"
	"unicode/utf8"
)

// Classifier says what single characters are, as a regular expression asks. It is safe for concurrent use.
type Classifier struct {
	// Lower and Upper return a character's other case, or else the character.
	Lower, Upper func(rune) rune
	// ASCII says that no other character has a class or a case.
	ASCII bool
	// Unsure says that a source's library decides about the characters beyond ASCII, and this host's may differ.
	Unsure bool

	classes map[string]func(rune) bool
}

// Class returns the test for a class such as "alpha", or nil if there is no such class.
func (c *Classifier) Class(name string) func(rune) bool {
	if name == "word" {
		alphanumeric := c.classes["alnum"]
		return func(r rune) bool { return r == '_' || alphanumeric(r) }
	}
	if test := fixedClasses[name]; test != nil {
		return test
	}
	return c.classes[name]
}

// Classifier returns the collation's classes of characters.
func (c *Collation) Classifier() *Classifier {
	name := cmp.Or(c.Ctype, c.Locale)
	switch {
	case c.Provider == ICU:
		return &Classifier{Lower: unicode.ToLower, Upper: unicode.ToUpper, Unsure: !c.Hosted, classes: icuClasses}
	case c.Spec == Unicode:
		return &Classifier{Lower: unicode.ToLower, Upper: unicode.ToUpper, classes: unicodeClasses}
	case c.Provider == Libc && c.Hosted && name != "POSIX":
		if locale, missing := libcLocales.get(Spec{Locale: name}, openLibcSpec); missing == nil {
			return &Classifier{Lower: locale.lower, Upper: locale.upper, classes: locale.classes()}
		}
	}
	isPlain := name == "C" || name == "POSIX"
	return &Classifier{
		Lower: withinASCII(unicode.ToLower), Upper: withinASCII(unicode.ToUpper), ASCII: isPlain, Unsure: !isPlain, classes: asciiClasses,
	}
}

func withinASCII(mapped func(rune) rune) func(rune) rune {
	return func(r rune) rune {
		if r < utf8.RuneSelf {
			return mapped(r)
		}
		return r
	}
}

func in(tables ...*unicode.RangeTable) func(rune) bool {
	return func(r rune) bool { return unicode.In(r, tables...) }
}

func isASCIIDigit(r rune) bool { return r >= '0' && r <= '9' }

func isAlphabetic(r rune) bool { return unicode.In(r, alphabetic...) }

func isAlphanumeric(r rune) bool { return isASCIIDigit(r) || isAlphabetic(r) }

func isGraphic(r rune) bool {
	return isAlphabetic(r) || unicode.In(r, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Cf, unicode.Co)
}

// fixedClasses are the same in every locale.
var fixedClasses = map[string]func(rune) bool{
	"ascii":  func(r rune) bool { return r < utf8.RuneSelf },
	"blank":  func(r rune) bool { return r == ' ' || r == '\t' },
	"cntrl":  unicode.IsControl,
	"xdigit": in(unicode.ASCII_Hex_Digit),
}

var unicodeClasses = map[string]func(rune) bool{
	"alnum": isAlphanumeric,
	"alpha": isAlphabetic,
	"digit": isASCIIDigit,
	"graph": isGraphic,
	"lower": in(unicode.Ll, unicode.Other_Lowercase),
	"print": func(r rune) bool { return isGraphic(r) || unicode.Is(unicode.Zs, r) },
	"punct": func(r rune) bool { return unicode.In(r, unicode.P, unicode.S) && !isAlphabetic(r) },
	"space": in(unicode.White_Space),
	"upper": in(unicode.Lu, unicode.Other_Uppercase),
}

var asciiClasses = func() map[string]func(rune) bool {
	classes := map[string]func(rune) bool{}
	for name, test := range unicodeClasses {
		classes[name] = func(r rune) bool { return r < utf8.RuneSelf && test(r) }
	}
	return classes
}()

var icuClasses = map[string]func(rune) bool{
	"alnum": in(unicode.L, unicode.Nd),
	"alpha": in(unicode.L),
	"digit": in(unicode.Nd),
	"graph": in(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Co),
	"lower": in(unicode.Ll),
	"print": in(unicode.L, unicode.M, unicode.N, unicode.P, unicode.S, unicode.Z),
	"punct": in(unicode.P),
	"space": func(r rune) bool { return r >= 0x1c && r <= 0x1f || unicode.Is(unicode.White_Space, r) },
	"upper": in(unicode.Lu),
}
