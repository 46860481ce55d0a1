package datetime

import (
	"encoding/binary"
	"math/bits"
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
	dst = appendPairs(dst, seconds/3600, seconds/60%60, seconds%60, ':')
	return appendFraction(dst, uint32(clock-int64(seconds)*microsPerSecond))
}

// AppendTimeTZ appends the time of day and the offset that a zone has at a finite timestamp with time zone.
func AppendTimeTZ(dst []byte, ts int64, z *Zone) []byte {
	return appendOffset(AppendTime(dst, z.Clock(ts)), z.at(ts).offset)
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
	if s.DateStyle == ISO {
		year := uint32(yearOfEra(day.year))
		return appendPairs(appendPadded(dst, int64(year/100)), year%100, uint32(day.month), uint32(day.day), '-')
	}
	first, second := day.month, day.day
	if s.DateStyle == German || s.DateOrder == DMY {
		first, second = second, first
	}
	separator := [...]byte{SQL: '/', Postgres: '-', German: '.'}[s.DateStyle]
	dst = append(appendPadded(dst, first), separator)
	return appendYear(append(appendPadded(dst, second), separator), day.year)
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

// yearOfEra counts the years BC backwards from 1.
func yearOfEra(year int64) int64 { return max(year, 1-year) }

func appendYear(dst []byte, year int64) []byte {
	return appendPadded(appendPadded(dst, yearOfEra(year)/100), yearOfEra(year)%100)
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
	text := '.' | digitPair(micros/10000)<<8 | digitPair(micros/100%100)<<24 | digitPair(micros%100)<<40
	// A digit's low four bits are its value, so the highest of those that is set marks the last digit to keep.
	length := (bits.Len64(text&0x0f0f0f0f0f0f0f0f) + 7) / 8
	return binary.LittleEndian.AppendUint64(dst, text)[:len(dst)+length]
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
	return binary.LittleEndian.AppendUint16(dst, digitPairs[byte(n)])
}

// appendPairs appends three numbers below 100, as in 04:05:06, with one store.
func appendPairs(dst []byte, a, b, c uint32, separator uint64) []byte {
	text := digitPair(a) | digitPair(b)<<24 | digitPair(c)<<48 | separator*(1<<16|1<<40)
	return binary.LittleEndian.AppendUint64(dst, text)
}

func signOf(negative bool) byte {
	if negative {
		return '-'
	}
	return '+'
}

// digitPairs spells the numbers below 100, first digit lowest. It has room for any byte, which saves a bounds check.
var digitPairs = func() (pairs [256]uint16) {
	for n := range uint16(100) {
		pairs[n] = ('0' + n/10) | ('0'+n%10)<<8
	}
	return pairs
}()

func digitPair(n uint32) uint64 { return uint64(digitPairs[byte(n)]) }
