package datetime

import (
	"strconv"
	"strings"
	"time"
)

// templateValue is what a template shows. An interval has no date, and its fields may be negative or large.
type templateValue struct {
	civil
	date, clock int64
	shownYear   int64
	zone        period
}

// AppendTimestamp appends to_char's text of a finite timestamp without time zone.
func (t *Template) AppendTimestamp(dst []byte, ts int64) []byte {
	return t.appendWall(dst, ts, period{})
}

// AppendTimestampTZ appends to_char's text of a finite timestamp with time zone.
func (t *Template) AppendTimestampTZ(dst []byte, ts int64, z *Zone) []byte {
	p := z.at(ts)
	return t.appendWall(dst, ts+p.offset*microsPerSecond, *p)
}

// AppendInterval appends to_char's text of a finite interval. It fails if the template needs a calendar.
func (t *Template) AppendInterval(dst []byte, iv Interval) (_ []byte, ok bool) {
	if !t.forIntervals {
		return dst, false
	}
	fields := civil{int64(iv.Months / 12), int64(iv.Months % 12), int64(iv.Days)}
	return t.appendValue(dst, &templateValue{civil: fields, clock: iv.Micros, shownYear: fields.year}), true
}

func (t *Template) appendWall(dst []byte, wall int64, zone period) []byte {
	date, clock := splitTimestamp(wall)
	day := civilOf(date)
	return t.appendValue(dst, &templateValue{day, date, clock, yearOfEra(day.year), zone})
}

func (t *Template) appendValue(dst []byte, v *templateValue) []byte {
	for i := range t.parts {
		part := &t.parts[i]
		if part.pattern == "" {
			dst = append(dst, part.text...)
		} else if n, width, ok := v.number(part); ok {
			dst = part.appendOrdinal(appendZeroPadded(dst, n, width))
		} else {
			dst = v.appendWords(dst, part)
		}
	}
	return dst
}

// number returns the value of a pattern that is just a number, and the width to pad it to, sign included.
func (v *templateValue) number(part *templatePart) (n int64, width int, ok bool) {
	// padded leaves room for a sign if the field that n comes from is negative.
	padded := func(n int64, width int, field int64) (int64, int, bool) {
		if field < 0 {
			width++
		}
		if part.fill {
			width = 0
		}
		return n, width, true
	}
	hour, micros := v.clock/microsPerHour, v.clock%microsPerSecond
	switch name := part.pattern; name {
	case "YYYY", "YYY", "YY":
		return padded(lastDigits(v.shownYear, len(name)), len(name), v.shownYear)
	case "MM":
		return padded(v.month, 2, v.month)
	case "DD":
		return padded(v.day, 2, 0)
	case "HH24":
		return padded(hour, 2, hour)
	case "HH12", "HH":
		if hour%12 == 0 {
			return padded(12, 2, hour)
		}
		return padded(hour%12, 2, hour)
	case "MI":
		n = v.clock / microsPerMinute % 60
		return padded(n, 2, n)
	case "SS":
		n = v.clock / microsPerSecond % 60
		return padded(n, 2, n)
	case "MS":
		return micros / microsPerMilli, 3, true
	case "US":
		return micros, maxPrecision, true
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = int(name[2] - '0')
		for range maxPrecision - width {
			micros /= 10
		}
		return micros, width, true
	case "SSSS", "SSSSS":
		return v.clock / microsPerSecond, 0, true
	case "Y":
		return v.shownYear % 10, 0, true
	case "IYYY", "IYY", "IY", "I":
		return padded(lastDigits(yearOfEra(v.isoYear()), len(name)), len(name), 0)
	case "CC":
		n = calendarField(century, v.date)
		return padded(n, 2, n)
	case "Q":
		return (v.month + 2) / 3, 0, true
	case "DDD":
		return padded(v.daysIntoYear()+1, 3, 0)
	case "WW":
		return padded(v.daysIntoYear()/7+1, 2, 0)
	case "W":
		return (v.day + 6) / 7, 0, true
	case "D":
		return weekday(v.date) + 1, 0, true
	case "IDDD":
		return padded((calendarField(week, v.date)-1)*7+isoWeekday(v.date), 3, 0)
	case "IW":
		return padded(calendarField(week, v.date), 2, 0)
	case "ID":
		return isoWeekday(v.date), 0, true
	case "J":
		return v.date - julianDay0, 0, true
	}
	return 0, 0, false
}

func (v *templateValue) daysIntoYear() int64 { return v.date - civil{v.year, 1, 1}.date() }

// isoYear is the year of the week's Thursday.
func (v *templateValue) isoYear() int64 { return civilOf(v.date + 4 - isoWeekday(v.date)).year }

// lastDigits shortens a year, except to four digits, which stands for all.
func lastDigits(year int64, count int) int64 {
	if count == 4 {
		return year
	}
	return year % [...]int64{1: 10, 2: 100, 3: 1000}[count]
}

var romanMonths = [...]string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"}

func (v *templateValue) appendWords(dst []byte, part *templatePart) []byte {
	const longestName, longestRoman = len("September"), len("VIII")
	either := func(second bool, words ...string) []byte {
		word := words[0]
		if second {
			word = words[1]
		}
		return part.appendName(dst, word, 0)
	}
	offset, afternoon := abs(v.zone.offset), v.clock%microsPerDay >= 12*microsPerHour
	switch part.pattern {
	case "MONTH":
		return part.appendName(dst, time.Month(v.month).String(), longestName)
	case "MON":
		return part.appendName(dst, time.Month(v.month).String()[:3], 0)
	case "DAY":
		return part.appendName(dst, time.Weekday(weekday(v.date)).String(), longestName)
	case "DY":
		return part.appendName(dst, time.Weekday(weekday(v.date)).String()[:3], 0)
	case "RM":
		return part.appendName(dst, romanMonths[v.month-1], longestRoman)
	case "AM", "PM":
		return either(afternoon, "AM", "PM")
	case "A.M.", "P.M.":
		return either(afternoon, "A.M.", "P.M.")
	case "AD", "BC":
		return either(v.year <= 0, "AD", "BC")
	case "A.D.", "B.C.":
		return either(v.year <= 0, "A.D.", "B.C.")
	case "Y,YYY":
		dst = append(strconv.AppendInt(dst, v.shownYear/1000, 10), ',')
		return part.appendOrdinal(appendZeroPadded(dst, v.shownYear%1000, 3))
	case "TZ":
		if part.text == "TZ" {
			return append(dst, v.zone.abbrev...)
		}
		return part.appendName(dst, v.zone.abbrev, 0)
	case "TZH":
		return appendPadded(append(dst, signOf(v.zone.offset < 0)), offset/3600)
	case "TZM":
		return appendPadded(dst, offset/60%60)
	case "OF":
		dst = append(dst, signOf(v.zone.offset < 0))
		if offset < 10*3600 && !part.fill {
			dst = append(dst, '0')
		}
		dst = strconv.AppendInt(dst, offset/3600, 10)
		if offset%3600 != 0 {
			dst = appendPadded(append(dst, ':'), offset/60%60)
		}
	}
	return dst
}

// appendName appends a name in the letter case of the pattern, with spaces up to width.
func (part *templatePart) appendName(dst []byte, name string, width int) []byte {
	upper, lower := part.text == part.pattern, part.text[0] >= 'a'
	for _, c := range []byte(name) {
		if upper && c >= 'a' && c <= 'z' || lower && c >= 'A' && c <= 'Z' {
			c ^= 'a' - 'A'
		}
		dst = append(dst, c)
	}
	if part.native && part.pattern != "RM" {
		return dst
	}
	for i := len(name); i < width && !part.fill; i++ {
		dst = append(dst, ' ')
	}
	return dst
}

// appendOrdinal appends the suffix, if one is wanted, that suits the digits of text[start:].
func (part *templatePart) appendOrdinal(text []byte, start int) []byte {
	switch part.ordinal {
	case "TH":
		return append(text, OrdinalSuffix(text[start:])...)
	case "th":
		return append(text, strings.ToLower(OrdinalSuffix(text[start:]))...)
	}
	return text
}

// OrdinalSuffix returns the ST, ND, RD or TH that follows a number's digits.
func OrdinalSuffix(digits []byte) string {
	last := len(digits) - 1
	digit := digits[last] - '0'
	if digit > 3 || last > 0 && digits[last-1] == '1' {
		digit = 0
	}
	return "THSTNDRD"[2*digit : 2*digit+2]
}

// appendZeroPadded appends n in at least width characters, and also returns where it starts.
func appendZeroPadded(dst []byte, n int64, width int) (text []byte, start int) {
	start = len(dst)
	if n < 0 {
		dst = append(dst, '-')
	}
	var room [20]byte
	digits := strconv.AppendInt(room[:0], abs(n), 10)
	for len(dst)-start+len(digits) < width {
		dst = append(dst, '0')
	}
	return append(dst, digits...), start
}
