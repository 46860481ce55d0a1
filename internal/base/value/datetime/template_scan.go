package datetime

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
)

// to_date and to_timestamp work in two steps. This file matches a text with a template, and notes what each pattern found.
// template_resolve.go makes a date of that.
//
// Matching is loose unless the template starts with FX. Blanks around a field are skipped, a separator in the template matches any
// one in the text or none, and any other literal skips a character. A number takes all the digits that there are, unless the
// template goes on with another number: "2024-1-5" fits YYYY-MM-DD, and "20240105" YYYYMMDD.

// templateFields is what a text says. As in PostgreSQL, a field that is 0 counts as not given.
type templateFields struct {
	year, century, month, day, dayOfYear, weekday, week, weekOfMonth, julianDay int64
	hour, minute, second, secondOfDay, millis, micros                           int64
	afternoon, bc                                                               int64
	zoneSign, zoneHours, zoneMinutes                                            int64

	zone       *Zone // of an abbreviation
	calendar   calendarKind
	yearDigits int
	twelveHour bool
	precision  int32 // from FF1 to FF6
}

// calendarKind is the convention that a pattern belongs to.
type calendarKind uint8

const (
	anyCalendar calendarKind = iota
	gregorian
	isoWeeks
)

func (part *templatePart) calendar() calendarKind {
	switch part.pattern {
	case "DDD", "DD", "D", "MM", "MONTH", "MON", "RM", "WW", "W", "Y,YYY", "YYYY", "YYY", "YY", "Y":
		return gregorian
	case "IDDD", "ID", "IW", "IYYY", "IYY", "IY", "I":
		return isoWeeks
	}
	return anyCalendar
}

// startsWithDigit reports whether the text that a part stands for does.
func (part *templatePart) startsWithDigit() bool {
	switch part.pattern {
	case "":
		return isDigit(part.text[0])
	case "A.D.", "A.M.", "AD", "AM", "B.C.", "BC", "P.M.", "PM", "DAY", "DY", "MONTH", "MON", "RM", "FX", "OF", "TZ", "TZH":
		return false
	}
	return true
}

const blanks = " \t\n\v\f\r"

// isSeparator reports whether c is a blank or ASCII punctuation.
func isSeparator(c byte) bool {
	isAlphanumeric := isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
	return ' ' <= c && c <= '~' && !isAlphanumeric || '\t' <= c && c <= '\r'
}

// templateScanner matches one text with a template. Its first error stays.
type templateScanner struct {
	templateFields
	text, rest string
	part       *templatePart
	delimited  bool // no digits need to be left for the next part
	exact      bool // FX
	surplus    int  // the characters skipped since the last field, less those that the template has there
	err        error
}

func (t *Template) scan(text string) (templateFields, error) {
	s := templateScanner{text: text, rest: text}
	for i := 0; i < len(t.parts) && s.rest != "" && s.err == nil; i++ {
		s.part = &t.parts[i]
		if s.part.pattern != "FX" && (s.part.pattern != "" || i == 0) {
			s.skipBlanks()
		}
		if s.part.pattern == "" {
			s.skipLiteral()
			continue
		}
		s.delimited = s.part.fill || s.part.ordinal != "" || i+1 == len(t.parts) || !t.parts[i+1].startsWithDigit()
		s.checkCalendar()
		s.readPattern()
		if !s.exact {
			s.surplus = 0
			s.skipBlanks()
		}
	}
	return s.templateFields, s.err
}

func (s *templateScanner) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *templateScanner) failAt(text, detail string, args ...any) {
	s.fail(pgerr.New(pgerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, strings.ToValidUTF8(text, ""), s.part.text).
		WithDetail(detail, args...))
}

func (s *templateScanner) skipBlanks() {
	if !s.exact {
		rest := strings.TrimLeft(s.rest, blanks)
		s.rest, s.surplus = rest, s.surplus+len(s.rest)-len(rest)
	}
}

func (s *templateScanner) skipCharacter() {
	_, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
}

func (s *templateScanner) skipLiteral() {
	separates := !s.part.quoted && isSeparator(s.part.text[0])
	switch {
	case s.exact, separates && s.rest != "" && isSeparator(s.rest[0]):
		s.skipCharacter()
	case separates || s.surplus > 0:
		s.surplus--
	default:
		s.skipCharacter()
	}
}

func (s *templateScanner) checkCalendar() {
	kind := s.part.calendar()
	s.calendar = cmp.Or(s.calendar, kind)
	if kind != anyCalendar && kind != s.calendar {
		s.fail(pgerr.New(pgerr.InvalidDatetimeFormat, "invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template."))
	}
}

func (s *templateScanner) set(field *int64, n int64) {
	if *field != 0 && *field != n {
		s.fail(pgerr.New(pgerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, s.part.text).
			WithDetail("This value contradicts a previous setting for the same field type."))
	}
	*field = n
}

func (s *templateScanner) readPattern() {
	switch s.part.pattern {
	case "FX":
		s.exact = true
	case "AM", "PM":
		s.set(&s.afternoon, s.readName("am", "pm"))
		s.twelveHour = true
	case "A.M.", "P.M.":
		s.set(&s.afternoon, s.readName("a.m.", "p.m."))
		s.twelveHour = true
	case "AD", "BC":
		s.set(&s.bc, s.readName("ad", "bc"))
	case "A.D.", "B.C.":
		s.set(&s.bc, s.readName("a.d.", "b.c."))
	case "MONTH", "MON":
		s.set(&s.month, 1+s.readName(calendarNames[s.part.pattern]...))
	case "DAY", "DY":
		s.set(&s.weekday, s.readName(calendarNames[s.part.pattern]...))
		s.weekday++
	case "RM": // Backwards, no numeral is the start of a later one.
		s.set(&s.month, 12-s.readName("xii", "xi", "x", "ix", "viii", "vii", "vi", "v", "iv", "iii", "ii", "i"))
	case "TZ":
		s.readAbbreviation()
	case "OF":
		s.readOffset()
	case "TZH":
		s.readZoneHours()
	case "TZM":
		s.zoneSign = cmp.Or(s.zoneSign, 1)
		s.readNumber(&s.zoneMinutes, 2)
	default:
		s.readNumberPattern()
		for range len(s.part.ordinal) {
			s.skipCharacter()
		}
	}
}

func (s *templateScanner) readNumberPattern() {
	switch name := s.part.pattern; name {
	case "YYYY", "IYYY", "YYY", "IYY", "YY", "IY", "Y", "I":
		s.yearDigits = len(name)
		if length := s.readNumber(&s.year, len(name)); length < 4 && len(name) < 4 {
			s.year = nearestYear(s.year)
		}
	case "Y,YYY":
		s.readYearWithComma()
	case "CC":
		s.readNumber(&s.century, 2)
	case "Q":
		s.readNumber(new(int64), 1)
	case "MM":
		s.readNumber(&s.month, 2)
	case "WW", "IW":
		s.readNumber(&s.week, 2)
	case "W":
		s.readNumber(&s.weekOfMonth, 1)
	case "DDD", "IDDD":
		s.readNumber(&s.dayOfYear, 3)
	case "DD":
		s.readNumber(&s.day, 2)
	case "D":
		s.readNumber(&s.weekday, 1)
	case "ID":
		s.readNumber(&s.weekday, 1)
		s.weekday++
		if s.weekday > 7 {
			s.weekday = 1
		}
	case "J":
		s.readNumber(&s.julianDay, 1)
	case "HH24", "HH12", "HH":
		s.readNumber(&s.hour, 2)
		s.twelveHour = s.twelveHour || name != "HH24"
	case "MI":
		s.readNumber(&s.minute, 2)
	case "SS":
		s.readNumber(&s.second, 2)
	case "SSSS", "SSSSS":
		s.readNumber(&s.secondOfDay, len(name))
	case "MS":
		s.readFraction(&s.millis, 3, 3)
	case "US":
		s.readFraction(&s.micros, maxPrecision, maxPrecision)
	default: // FF1 to FF6
		s.precision = int32(name[2] - '0')
		s.readFraction(&s.micros, int(s.precision), maxPrecision)
	}
}

// nearestYear completes a year of fewer than four digits to the one that is nearest to 2020.
func nearestYear(year int64) int64 {
	switch {
	case year < 70 || 100 <= year && year < 520:
		return year + 2000
	case year < 100:
		return year + 1900
	}
	return year + 1000
}

// cutInteger splits off a number with any blanks and sign before it. If there is none, the rest is the whole text.
func cutInteger(text string) (n int64, rest string, err error) {
	signed := strings.TrimLeft(text, blanks)
	digits := signed
	if digits != "" && (digits[0] == '+' || digits[0] == '-') {
		digits = digits[1:]
	}
	rest = strings.TrimLeft(digits, "0123456789")
	if len(rest) == len(digits) {
		return 0, text, strconv.ErrSyntax
	}
	n, err = strconv.ParseInt(signed[:len(signed)-len(rest)], 10, 32)
	return n, rest, err
}

// readNumber reads a field, and returns how many bytes it took.
func (s *templateScanner) readNumber(field *int64, width int) (length int) {
	const hint = `If your source string is not fixed-width, try using the "FM" modifier.`
	start := strings.TrimLeft(s.rest, blanks)
	fixed := start[:min(width, len(start))]
	text := fixed
	if s.delimited {
		text = start
	}
	n, rest, err := cutInteger(text)
	used, blank := len(text)-len(rest), len(s.rest)-len(start)
	switch {
	case len(text) < width && !s.delimited:
		s.fail(pgerr.New(pgerr.InvalidDatetimeFormat, `source string too short for "%s" formatting field`, s.part.text).
			WithDetail("Field requires %d characters, but only %d remain.", width, len(text)).WithHint(hint))
	case used == 0 && (s.delimited || blank == 0): // To PostgreSQL, blanks alone are a fixed-width 0.
		s.failAt(fixed, "Value must be an integer.")
	case used > 0 && used < width && !s.delimited:
		s.failAt(fixed, "Field requires %d characters, but only %d could be parsed.", width, used)
	case errors.Is(err, strconv.ErrRange):
		s.fail(pgerr.New(pgerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, s.part.text).
			WithDetail("Value must be in the range -2147483648 to 2147483647."))
	}
	s.set(field, n)
	s.rest = start[used:]
	return blank + used
}

// readFraction reads digits after a point, into a field that counts units of the given decimal place.
func (s *templateScanner) readFraction(field *int64, width, place int) {
	for range place - s.readNumber(field, width) {
		*field *= 10
	}
}

func (s *templateScanner) readYearWithComma() {
	thousands, rest, err := cutInteger(s.rest)
	rest, hasComma := strings.CutPrefix(rest, ",")
	rest = strings.TrimLeft(rest, blanks)
	digits := rest[:min(3, len(rest))]
	years, unread, yearsErr := cutInteger(digits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		s.fail(ErrUnpredictable)
	case err != nil || !hasComma || yearsErr != nil:
		s.fail(pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input string for "Y,YYY"`))
	}
	s.set(&s.year, 1000*thousands+years)
	s.rest, s.yearDigits = rest[len(digits)-len(unread):], 4
}

// calendarNames has the words that each pattern stands for.
var calendarNames = func() map[string][]string {
	names := map[string][]string{}
	add := func(long, short, name string) {
		names[long], names[short] = append(names[long], name), append(names[short], name[:3])
	}
	for m := time.January; m <= time.December; m++ {
		add("MONTH", "MON", m.String())
	}
	for d := time.Sunday; d <= time.Saturday; d++ {
		add("DAY", "DY", d.String())
	}
	return names
}()

// readName returns the position of the first name that the text goes on with, in any letter case.
func (s *templateScanner) readName(names ...string) int64 {
	at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(s.rest[:min(len(name), len(s.rest))], name) })
	if at < 0 {
		word := s.rest[:strings.IndexAny(s.rest+" ", blanks)]
		s.failAt(word, "The given value did not match any of the allowed values for this field.")
		return 0
	}
	s.rest = s.rest[len(names[at]):]
	return int64(at)
}

// readAbbreviation reads the longest abbreviation of a zone that the text goes on with, or else an offset.
func (s *templateScanner) readAbbreviation() {
	word := lowerASCII(s.rest[:min(maxAbbrev, len(s.rest))])
	word = strings.TrimSuffix(word, strings.TrimLeft(word, "abcdefghijklmnopqrstuvwxyz"))
	if word == "" {
		s.readOffset()
		return
	}
	for ; word != ""; word = word[:len(word)-1] {
		s.zone = shiftingZone(word)
		if offset, _, found := fixedAbbrev(word); found {
			s.zone = fixedZone(word, word, offset)
		}
		if s.zone != nil {
			s.rest, s.zoneSign = s.rest[len(word):], 0
			return
		}
	}
	s.failAt(s.rest, "Time zone abbreviation is not recognized.")
}

func (s *templateScanner) readOffset() {
	s.readZoneHours()
	if minutes, found := strings.CutPrefix(s.rest, ":"); found {
		s.rest = minutes
		s.readNumber(&s.zoneMinutes, 2)
	}
}

func (s *templateScanner) readZoneHours() {
	s.zoneSign = 1
	switch {
	case strings.HasPrefix(s.rest, "-"):
		s.zoneSign, s.rest = -1, s.rest[1:]
	case strings.HasPrefix(s.rest, "+"), strings.HasPrefix(s.rest, " "):
		s.rest = s.rest[1:]
	case s.surplus > 0 && s.text[len(s.text)-len(s.rest)-1] == '-': // The sign was taken for a separator.
		s.zoneSign = -1
	}
	s.readNumber(&s.zoneHours, 2)
}
