package datetime

import (
	"cmp"
	"slices"
	"strings"
)

// defaultDSTRules, those of the United States, apply to a specification that names a summer time but gives no rules.
const defaultDSTRules = ",M3.2.0,M11.1.0"

// parsePOSIXZone reads a specification such as CET-1CEST,M3.5.0,M10.5.0/3, whose offsets count west. It returns nil if
// that is not what spec is.
func parsePOSIXZone(spec string) *Zone {
	r := posixReader{cursor: cursor(spec)}
	standard := period{abbrev: r.abbrev(), offset: -r.duration()}
	if r.failed {
		return nil
	}
	if r.cursor == "" {
		return newZone(spec, []period{standard})
	}
	summer := period{abbrev: r.abbrev(), offset: standard.offset + 3600, dst: true}
	if r.cursor != "" && r.cursor[0] != ',' && r.cursor[0] != ';' {
		summer.offset = -r.duration()
	}
	r.cursor = cmp.Or(r.cursor, defaultDSTRules)
	if r.accept(";") { // as in System V
		r.cursor = "," + r.cursor
	}
	begin, end := r.rule(), r.rule()
	if r.failed || r.cursor != "" || summer.abbrev == "" {
		return nil
	}

	periods := []period{summer}
	for year := int64(lastEraYear - 2); year <= tableEndYear; year++ {
		summer.start, standard.start = begin(year)-standard.offset, end(year)-summer.offset
		yearLength := (civil{year + 1, 1, 1}.date() - civil{year, 1, 1}.date()) * secondsPerDay
		if length := standard.start - summer.start; length != 0 && length < yearLength+summer.offset-standard.offset {
			periods = append(periods, summer, standard)
		}
	}
	slices.SortStableFunc(periods[1:], func(a, b period) int { return cmp.Compare(a.start, b.start) })
	z := newZone(spec, periods)
	z.cyclic = true
	return z
}

// posixReader consumes a specification from the left. After a failure its results are arbitrary.
type posixReader struct {
	cursor
	failed bool
}

func (r *posixReader) expect(character string) { r.failed = !r.accept(character) || r.failed }

// until consumes everything before the first of the given characters.
func (r *posixReader) until(stops string) string {
	start := r.cursor
	for r.cursor != "" && strings.IndexByte(stops, r.peek()) < 0 {
		r.cursor = r.cursor[1:]
	}
	return r.since(start)
}

func (r *posixReader) abbrev() string {
	if !r.accept("<") {
		return r.until("0123456789,+-")
	}
	defer r.expect(">")
	return r.until(">")
}

func (r *posixReader) number(low, high int64) (n int64) {
	text := r.run(digits)
	for _, digit := range text {
		n = min(10*n+int64(digit-'0'), high+1)
	}
	r.failed = r.failed || text == "" || n < low || n > high
	return n
}

// duration reads [+-]hh[:mm[:ss]] as seconds.
func (r *posixReader) duration() int64 {
	sign := int64(1)
	if !r.accept("+") && r.accept("-") {
		sign = -1
	}
	seconds := r.number(0, maxZoneHours) * 3600
	if r.accept(":") {
		seconds += r.number(0, 59) * 60
		if r.accept(":") {
			seconds += r.number(0, 60)
		}
	}
	return sign * seconds
}

// rule reads ",day[/time]", and returns what the local clock shows at that change in a given year.
func (r *posixReader) rule() func(year int64) int64 {
	r.expect(",")
	day, clock := r.day(), int64(2*3600)
	if r.accept("/") {
		clock = r.duration()
	}
	return func(year int64) int64 { return day(year)*secondsPerDay + clock }
}

func (r *posixReader) day() func(year int64) int64 {
	switch {
	case r.accept("J"): // counts from 1 and skips leap days
		n := r.number(1, 365)
		return func(year int64) int64 {
			if n >= 60 {
				return civil{year, 3, n - 59}.date()
			}
			return civil{year, 1, n}.date()
		}
	case r.accept("M"): // month.week.weekday, where week 5 is the last
		month := r.number(1, 12)
		r.expect(".")
		week := r.number(1, 5)
		r.expect(".")
		wanted := r.number(0, 6)
		return func(year int64) int64 {
			first := civil{year, month, 1}.date()
			days := (wanted-weekday(first)+7)%7 + 7*(week-1)
			if days >= daysInMonth(year, month) {
				days -= 7
			}
			return first + days
		}
	default:
		n := r.number(0, 365)
		return func(year int64) int64 { return civil{year, 1, n + 1}.date() }
	}
}
