package datetime

import (
	"strconv"
	"time"
)

// maxAbbrev is the length at which output cuts off a zone's abbreviation.
const maxAbbrev = 10

// AppendDate appends a date in the session's DateStyle.
func AppendDate(dst []byte, date int64, s *Settings) []byte {
	if !IsFiniteDate(date) {
		return appendInfinity(dst, date > 0)
	}
	day := civilOf(date)
	return appendEra(appendDay(dst, day, s), day.year)
}

// AppendTime appends a time of day, which looks the same in every style.
func AppendTime(dst []byte, clock int64) []byte {
	seconds := uint32(uint64(clock) / microsPerSecond)
	h, m, s := digitPair(seconds/3600), digitPair(seconds/60%60), digitPair(seconds%60)
	dst = append(dst, h[0], h[1], ':', m[0], m[1], ':', s[0], s[1])
	return appendFraction(dst, uint32(clock-int64(seconds)*microsPerSecond))
}

// AppendTimestamp appends a timestamp without time zone in the session's DateStyle.
func AppendTimestamp(dst []byte, ts int64, s *Settings) []byte {
	if !IsFiniteTimestamp(ts) {
		return appendInfinity(dst, ts > 0)
	}
	return appendWall(dst, ts, nil, s)
}

// AppendTimestampTZ appends a timestamp with time zone in the session's zone and DateStyle.
func AppendTimestampTZ(dst []byte, ts int64, s *Settings) []byte {
	if !IsFiniteTimestamp(ts) {
		return appendInfinity(dst, ts > 0)
	}
	p := s.Zone.at(ts)
	return appendWall(dst, ts+p.offset*microsPerSecond, p, s)
}

// appendWall appends a reading of the local clock, and the zone's period unless that is nil.
func appendWall(dst []byte, wall int64, p *period, s *Settings) []byte {
	date, clock := splitTimestamp(wall)
	day := civilOf(date)
	if s.DateStyle == Postgres {
		dst = appendWordyTimestamp(dst, day, clock, s.DateOrder)
	} else {
		dst = AppendTime(append(appendDay(dst, day, s), ' '), clock)
	}
	switch {
	case p == nil:
	case s.DateStyle == ISO:
		dst = appendOffset(dst, p.offset)
	default:
		dst = append(append(dst, ' '), p.abbrev[:min(len(p.abbrev), maxAbbrev)]...)
	}
	return appendEra(dst, day.year)
}

func appendDay(dst []byte, day civil, s *Settings) []byte {
	first, second := digitPair(uint32(day.month)), digitPair(uint32(day.day))
	if s.DateStyle == ISO {
		return append(appendYear(dst, day.year), '-', first[0], first[1], '-', second[0], second[1])
	}
	if s.DateStyle == German || s.DateOrder == DMY {
		first, second = second, first
	}
	separator := [...]byte{SQL: '/', Postgres: '-', German: '.'}[s.DateStyle]
	return appendYear(append(dst, first[0], first[1], separator, second[0], second[1], separator), day.year)
}

// appendWordyTimestamp appends the likes of "Wed Dec 17 07:37:16 1997".
func appendWordyTimestamp(dst []byte, day civil, clock int64, order DateOrder) []byte {
	dst = append(append(dst, time.Weekday(weekday(day.date())).String()[:3]...), ' ')
	month := time.Month(day.month).String()[:3]
	if order == DMY {
		dst = append(append(appendPadded(dst, day.day), ' '), month...)
	} else {
		dst = appendPadded(append(append(dst, month...), ' '), day.day)
	}
	return appendYear(append(AppendTime(append(dst, ' '), clock), ' '), day.year)
}

func appendYear(dst []byte, year int64) []byte {
	if year <= 0 {
		year = 1 - year
	}
	if year > 9999 {
		return strconv.AppendInt(dst, year, 10)
	}
	high, low := digitPair(uint32(year)/100), digitPair(uint32(year)%100)
	return append(dst, high[0], high[1], low[0], low[1])
}

func appendEra(dst []byte, year int64) []byte {
	if year <= 0 {
		return append(dst, " BC"...)
	}
	return dst
}

// appendOffset appends +hh[:mm[:ss]].
func appendOffset(dst []byte, offset int64) []byte {
	size := abs(offset)
	dst = appendPadded(append(dst, signOf(offset < 0)), size/3600)
	if size%3600 != 0 {
		dst = appendPadded(append(dst, ':'), size/60%60)
	}
	if size%60 != 0 {
		dst = appendPadded(append(dst, ':'), size%60)
	}
	return dst
}

// appendFraction appends the part of a second, if there is one, without trailing zeros.
func appendFraction(dst []byte, micros uint32) []byte {
	if micros == 0 {
		return dst
	}
	a, b, c := digitPair(micros/10000), digitPair(micros/100%100), digitPair(micros%100)
	dst = append(dst, '.', a[0], a[1], b[0], b[1], c[0], c[1])
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendInfinity(dst []byte, positive bool) []byte {
	if !positive {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// appendPadded appends a number that is not negative, in at least two digits.
func appendPadded(dst []byte, n int64) []byte {
	if n > 99 {
		return strconv.AppendInt(dst, n, 10)
	}
	pair := digitPair(uint32(n))
	return append(dst, pair[0], pair[1])
}

func signOf(negative bool) byte {
	if negative {
		return '-'
	}
	return '+'
}

// digitPairs spells the numbers below 100. It has room for any byte, which spares digitPair a bounds check.
var digitPairs = func() (pairs [256][2]byte) {
	for n := range byte(100) {
		pairs[n] = [2]byte{'0' + n/10, '0' + n%10}
	}
	return pairs
}()

func digitPair(n uint32) *[2]byte { return &digitPairs[byte(n)] }
