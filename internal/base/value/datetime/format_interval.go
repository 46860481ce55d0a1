package datetime

import "strconv"

// AppendInterval appends an interval in the session's IntervalStyle.
func AppendInterval(dst []byte, iv Interval, s *Settings) []byte {
	if !iv.IsFinite() {
		return appendInfinity(dst, iv == intervalInfinity)
	}
	switch f := iv.fields(); s.IntervalStyle {
	case IntervalPostgresVerbose:
		return f.appendVerbose(dst)
	case IntervalSQLStandard:
		return f.appendSQLStandard(dst)
	case IntervalISO8601:
		return f.appendISO8601(dst)
	default:
		return f.appendPostgres(dst)
	}
}

// intervalFields is an interval as it is shown. Years and months share a sign, and so do the last three.
type intervalFields struct {
	years, months, days, hours, minutes, micros int64
}

func (iv Interval) fields() intervalFields {
	return intervalFields{
		int64(iv.Months / 12), int64(iv.Months % 12), int64(iv.Days),
		iv.Micros / microsPerHour, iv.Micros / microsPerMinute % 60, iv.Micros % microsPerMinute,
	}
}

var intervalWords = [...]string{" year", " mon", " day", " hour", " min"}

func (f intervalFields) hasTime() bool      { return f.hours|f.minutes|f.micros != 0 }
func (f intervalFields) negativeTime() bool { return f.hours|f.minutes|f.micros < 0 }

// appendPostgres appends the likes of "-1 years -2 mons +3 days 04:05:06".
func (f intervalFields) appendPostgres(dst []byte) []byte {
	start, afterNegative := len(dst), false
	begin := func(negative bool) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if negative || afterNegative {
			dst = append(dst, signOf(negative))
		}
		afterNegative = negative
	}
	for i, n := range [...]int64{f.years, f.months, f.days} {
		if n != 0 {
			begin(n < 0)
			dst = appendWord(strconv.AppendInt(dst, abs(n), 10), intervalWords[i], n != 1)
		}
	}
	if f.hasTime() || len(dst) == start {
		begin(f.negativeTime())
		dst = f.appendAfterHours(appendPadded(dst, abs(f.hours)))
	}
	return dst
}

// appendVerbose appends the likes of "@ 1 year 2 mons -3 days 4 hours ago", where "ago" is the first field's sign.
func (f intervalFields) appendVerbose(dst []byte) []byte {
	if f == (intervalFields{}) {
		return append(dst, "@ 0"...)
	}
	dst = append(dst, '@')
	var sign int64
	signed := func(n int64) int64 {
		if sign == 0 {
			sign = n / abs(n)
		}
		return n * sign
	}
	for i, n := range [...]int64{f.years, f.months, f.days, f.hours, f.minutes} {
		if n != 0 {
			n = signed(n)
			dst = appendWord(strconv.AppendInt(append(dst, ' '), n, 10), intervalWords[i], n != 1)
		}
	}
	if f.micros != 0 {
		dst = appendWord(appendSeconds(append(dst, ' '), signed(f.micros)), " sec", abs(f.micros) != microsPerSecond)
	}
	if sign < 0 {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendSQLStandard appends "1-2" or "3 4:05:06" where the standard can express the value, and else "+1-2 -3 +4:05:06".
func (f intervalFields) appendSQLStandard(dst []byte) []byte {
	negative := min(f.years, f.months, f.days, f.hours, f.minutes, f.micros) < 0
	positive := max(f.years, f.months, f.days, f.hours, f.minutes, f.micros) > 0
	yearMonth, dayTime := f.years|f.months != 0, f.days != 0 || f.hasTime()
	if negative && positive || yearMonth && dayTime {
		dst = f.appendYearMonth(append(dst, signOf(f.years|f.months < 0)))
		dst = strconv.AppendInt(append(dst, ' ', signOf(f.days < 0)), abs(f.days), 10)
		return f.appendAfterHours(strconv.AppendInt(append(dst, ' ', signOf(f.negativeTime())), abs(f.hours), 10))
	}
	if negative {
		dst = append(dst, '-')
	}
	switch {
	case yearMonth:
		return f.appendYearMonth(dst)
	case !dayTime:
		return append(dst, '0')
	case f.days != 0:
		dst = append(strconv.AppendInt(dst, abs(f.days), 10), ' ')
	}
	return f.appendAfterHours(strconv.AppendInt(dst, abs(f.hours), 10))
}

// appendISO8601 appends the likes of "P1Y2M-3DT4H5M6.5S".
func (f intervalFields) appendISO8601(dst []byte) []byte {
	if f == (intervalFields{}) {
		return append(dst, "PT0S"...)
	}
	field := func(n int64, designator byte) {
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), designator)
		}
	}
	dst = append(dst, 'P')
	field(f.years, 'Y')
	field(f.months, 'M')
	field(f.days, 'D')
	if f.hasTime() {
		dst = append(dst, 'T')
	}
	field(f.hours, 'H')
	field(f.minutes, 'M')
	if f.micros != 0 {
		dst = append(appendSeconds(dst, f.micros), 'S')
	}
	return dst
}

func (f intervalFields) appendYearMonth(dst []byte) []byte {
	return strconv.AppendInt(append(strconv.AppendInt(dst, abs(f.years), 10), '-'), abs(f.months), 10)
}

// appendAfterHours appends ":mm:ss.fff".
func (f intervalFields) appendAfterHours(dst []byte) []byte {
	dst = appendPadded(append(dst, ':'), abs(f.minutes))
	dst = appendPadded(append(dst, ':'), abs(f.micros)/microsPerSecond)
	return appendFraction(dst, uint32(abs(f.micros)%microsPerSecond))
}

func appendSeconds(dst []byte, micros int64) []byte {
	if micros < 0 {
		dst = append(dst, '-')
	}
	dst = strconv.AppendInt(dst, abs(micros)/microsPerSecond, 10)
	return appendFraction(dst, uint32(abs(micros)%microsPerSecond))
}

func appendWord(dst []byte, word string, plural bool) []byte {
	dst = append(dst, word...)
	if plural {
		dst = append(dst, 's')
	}
	return dst
}
