package collate

import (
	"bytes"
	"cmp"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// CaseMapper changes the case of text. It is safe for concurrent use.
type CaseMapper struct {
	casing casing
	// plainASCII says, for each case, that text all in ASCII maps as it does under "C". In Turkish it does not, and
	// nor do ICU's words end where those of "C" do.
	plainASCII [letterCases]bool
	hosted     bool
}

// Case is what a text is mapped to.
type Case int

// The cases. Initial has the first letter of each word in upper case, and the rest in lower case.
const (
	Lower Case = iota
	Upper
	Initial
	letterCases
)

// casing is one provider's way of mapping case.
type casing interface {
	appendMapped(dst, s []byte, to Case) []byte
}

// CaseMapper loads the collation's case mappings. It is apart from Collator, so that lower and ILIKE need not ask a
// source anything, and work where the local order differs from the source's.
func (c *Collation) CaseMapper() (*CaseMapper, error) {
	if c.IsUnknown() {
		return nil, c.refusal
	}
	mapper, missing := caseMappers.get(c.Spec, openCaseMapper)
	if missing != nil {
		return nil, c.refuse(missing)
	}
	return &CaseMapper{casing: mapper.casing, plainASCII: mapper.plainASCII, hosted: c.Hosted}, nil
}

// recentlyCased has the letters that Unicode 16 and 17 gave another case, and those others.
var recentlyCased = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x19b, Hi: 0x264, Stride: 0x264 - 0x19b}, {Lo: 0x1c89, Hi: 0x1c8a, Stride: 1}, {Lo: 0xa7cb, Hi: 0xa7dc, Stride: 1}},
	R32: []unicode.Range32{{Lo: 0x10d50, Hi: 0x10d85, Stride: 1}, {Lo: 0x16ea0, Hi: 0x16ed3, Stride: 1}},
}

// IsUnsure reports whether s has a letter whose case depends on how new a source's library is.
func (m *CaseMapper) IsUnsure(s []byte) bool {
	if m.hosted || isASCII(s) {
		return false
	}
	_, ignoresUnicode := m.casing.(asciiCasing)
	return !ignoresUnicode && bytes.ContainsFunc(s, func(r rune) bool { return r >= 0x19b && unicode.Is(recentlyCased, r) })
}

// AppendLower appends s in lower case.
func (m *CaseMapper) AppendLower(dst, s []byte) []byte { return m.Append(dst, s, Lower) }

// AppendUpper appends s in upper case.
func (m *CaseMapper) AppendUpper(dst, s []byte) []byte { return m.Append(dst, s, Upper) }

// Cut returns the first offset, from least on, at which s can be mapped as two texts with the same result. That may be its end.
func (m *CaseMapper) Cut(s []byte, least int, to Case) int {
	_, hasContext := m.casing.(icuCasing)
	isPlain := func(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }
	for at := least; at < len(s); at++ {
		switch {
		case to != Initial && !hasContext && utf8.RuneStart(s[at]):
			return at
		case isPlain(s[at]) && (s[at-1] == ' ' || to != Initial && isPlain(s[at-1])):
			return at
		}
	}
	return len(s)
}

// Append appends s in a case.
func (m *CaseMapper) Append(dst, s []byte, to Case) []byte {
	if m.plainASCII[to] && isASCII(s) {
		return asciiCasing{}.appendMapped(dst, s, to)
	}
	return m.casing.appendMapped(dst, s, to)
}

func openCaseMapper(spec Spec) (*CaseMapper, *obstacle) {
	casing, missing := openCasing(spec)
	if missing != nil {
		return nil, missing
	}
	var sample []byte // each ASCII character, at the start of a word and within one
	for c := byte(1); c < utf8.RuneSelf; c++ {
		sample = append(sample, ' ', c, ' ', 'a', c, 'a')
	}
	mapper := &CaseMapper{casing: casing}
	for to := range letterCases {
		plain := asciiCasing{}.appendMapped(nil, sample, to)
		mapper.plainASCII[to] = bytes.Equal(casing.appendMapped(nil, sample, to), plain)
	}
	return mapper, nil
}

func openCasing(spec Spec) (casing, *obstacle) {
	switch name := cmp.Or(spec.Ctype, spec.Locale); {
	case spec.Provider == ICU:
		return icuCasing(spec.Locale + "\x00"), loadICU()
	case spec.Provider == Builtin:
		return openBuiltinCasing(spec.Locale)
	case name == "C" || name == "POSIX":
		return asciiCasing{}, nil
	default:
		locale, missing := openLibcLocale(name)
		if missing != nil {
			return nil, missing
		}
		return runeCasing{locale.lower, locale.upper, locale.alphanumeric}, nil
	}
}

func openBuiltinCasing(locale string) (casing, *obstacle) {
	switch locale {
	case "C":
		return asciiCasing{}, nil
	case "C.UTF-8":
		return runeCasing{unicode.ToLower, unicode.ToUpper, isAlphanumeric}, nil
	default:
		return nil, &obstacle{
			reason: fmt.Sprintf("The case mappings of the builtin locale %q are unknown", locale),
			remedy: "Name an ICU or libc collation",
		}
	}
}

// alphabetic makes up Unicode's property of that name.
var alphabetic = []*unicode.RangeTable{
	unicode.Letter, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase,
	{R32: []unicode.Range32{{Lo: 0x2ebf0, Hi: 0x2ee5d, Stride: 1}}}, // PostgreSQL 17 has Unicode 15.1, which added these
}

// asciiCasing leaves everything outside ASCII alone, and takes it to end a word.
type asciiCasing struct{}

func (asciiCasing) appendMapped(dst, s []byte, to Case) []byte {
	const caseBit = 'a' - 'A'
	dst = append(dst, s...)
	mapped := dst[len(dst)-len(s):]
	inWord := false
	for i, c := range mapped {
		letter := c|caseBit >= 'a' && c|caseBit <= 'z'
		if letter && (to == Lower || to == Initial && inWord) {
			mapped[i] = c | caseBit
		} else if letter {
			mapped[i] = c &^ caseBit
		}
		inWord = letter || c >= '0' && c <= '9'
	}
	return dst
}

// runeCasing maps one character at a time. A word is a run of alphanumeric ones.
type runeCasing struct {
	lower, upper func(rune) rune
	alphanumeric func(rune) bool
}

func (c runeCasing) appendMapped(dst, s []byte, to Case) []byte {
	inWord := false
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		if to == Lower || inWord {
			r = c.lower(r)
		} else {
			r = c.upper(r)
		}
		inWord = to == Initial && c.alphanumeric(r)
		dst, s = utf8.AppendRune(dst, r), s[size:]
	}
	return dst
}

func isASCII(s []byte) bool {
	var all byte
	for _, c := range s {
		all |= c
	}
	return all < utf8.RuneSelf
}
