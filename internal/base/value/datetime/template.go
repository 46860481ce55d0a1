package datetime

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Template is a parsed format of to_char, to_date and to_timestamp.
type Template struct {
	parts []templatePart
	// forIntervals is set if every pattern means for an interval what it says, with no calendar to make up.
	forIntervals bool
}

// templatePart is a pattern, or else one literal character.
type templatePart struct {
	pattern string // in upper case
	text    string // the literal, or the pattern as it was written
	fill    bool   // FM: no padding
	native  bool   // TM: a name in the locale's language, which is English, with no padding
	ordinal string // TH or th
	quoted  bool   // the literal was between quotes
}

// The patterns. Of two that start alike the longer comes first. Each may also be written in lower case.
var (
	templatePatterns = strings.Fields(`A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH
		IDDD ID IW IYYY IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)
	capitalizedPatterns = strings.Fields("Day Dy Month Mon")
	intervalPatterns    = strings.Fields("A.M. AM P.M. PM DD FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH MI MM MS SSSSS SSSS SS US YYYY YYY YY Y")
)

// ParseTemplate parses a format. What is no pattern is literal text, so it cannot fail.
func ParseTemplate(format string) *Template {
	t := &Template{forIntervals: true}
	for format != "" {
		var part templatePart
		switch prefix := format[:min(2, len(format))]; prefix {
		case "FM", "fm":
			part.fill, format = true, format[len(prefix):]
		case "TM", "tm":
			part.native, format = true, format[len(prefix):]
		}
		part.text = patternAt(format)
		if part.text == "" {
			quoted := strings.HasPrefix(format, `"`)
			var literal string
			literal, format = CutLiteral(format)
			for _, c := range literal {
				t.parts = append(t.parts, templatePart{text: string(c), quoted: quoted})
			}
			continue
		}
		part.pattern, format = strings.ToUpper(part.text), format[len(part.text):]
		switch suffix := format[:min(2, len(format))]; suffix {
		case "TH", "th":
			part.ordinal, format = suffix, format[len(suffix):]
		case "SP": // accepted, and without effect
			format = format[len(suffix):]
		}
		t.forIntervals = t.forIntervals && slices.Contains(intervalPatterns, part.pattern)
		t.parts = append(t.parts, part)
	}
	return t
}

func patternAt(format string) string {
	for _, pattern := range capitalizedPatterns {
		if strings.HasPrefix(format, pattern) {
			return pattern
		}
	}
	for _, pattern := range templatePatterns {
		if start := format[:min(len(pattern), len(format))]; start == pattern || start == strings.ToLower(pattern) {
			return start
		}
	}
	return ""
}

// CutLiteral takes from a format one character, an escaped quote, or the text between quotes, in which a backslash escapes anything.
func CutLiteral(format string) (literal, rest string) {
	switch {
	case format == "":
		return "", ""
	case strings.HasPrefix(format, `\"`):
		return `"`, format[2:]
	case format[0] != '"':
		_, size := utf8.DecodeRuneInString(format)
		return format[:size], format[size:]
	}
	var text []byte
	for rest = format[1:]; rest != "" && rest[0] != '"'; rest = rest[1:] {
		if rest[0] == '\\' && len(rest) > 1 {
			rest = rest[1:]
		}
		text = append(text, rest[0])
	}
	return string(text), strings.TrimPrefix(rest, `"`)
}
