package datetime

import (
	"math"
	"time"
)

const (
	microsPerMilli  = 1000
	microsPerSecond = 1000 * microsPerMilli
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
	microsPerDay    = 24 * microsPerHour
	secondsPerDay   = 24 * 60 * 60
	daysPerMonth    = 30 // where an interval's months have to be weighed against its days
	maxPrecision    = 6  // digits after the seconds

	// The Gregorian calendar repeats every 400 years, weekdays included.
	yearsPerEra = 400
	daysPerEra  = 146097

	unixEpochDay = -10957   // 1970-01-01
	julianDay0   = -2451545 // 4714-11-24 BC
	unixEpoch    = unixEpochDay * microsPerDay
)

const (
	DateInfinity         = math.MaxInt32
	DateNegInfinity      = math.MinInt32
	TimestampInfinity    = math.MaxInt64
	TimestampNegInfinity = math.MinInt64
)

// Finite values run from Julian day 0 to just before these.
const (
	endDate         = 2145031949 // 5874898-01-01
	endTimestampDay = 106751983  // 294277-01-01
	minTimestamp    = julianDay0 * microsPerDay
	endTimestamp    = endTimestampDay * microsPerDay
)

// IsFiniteDate reports whether a date is neither infinity.
func IsFiniteDate(date int64) bool { return date != DateInfinity && date != DateNegInfinity }

// IsFiniteTimestamp reports whether a timestamp is neither infinity.
func IsFiniteTimestamp(ts int64) bool { return ts != TimestampInfinity && ts != TimestampNegInfinity }

func dateInRange(date int64) bool    { return julianDay0 <= date && date < endDate }
func timestampInRange(ts int64) bool { return minTimestamp <= ts && ts < endTimestamp }

// FromTime returns the timestamp with time zone of an instant.
func FromTime(t time.Time) int64 { return t.UnixMicro() + unixEpoch }

// civil is a day of the proleptic Gregorian calendar. Year 0 is 1 BC.
type civil struct {
	year, month, day int64
}

// The two conversions count years from March, which puts the leap day last and gives every five months 153 days. They
// start so many eras back that nothing is negative, because unsigned division is cheaper and rounds the right way.
const (
	originEras = 1 << 24
	originYear = 2000 - originEras*yearsPerEra
	originDay  = 31 + 29 - originEras*daysPerEra
)

func civilOf(date int64) civil {
	quarterDays := 4*uint64(date-originDay) + 3
	century := quarterDays / daysPerEra
	quarterDays = quarterDays%daysPerEra | 3
	year, dayOfYear := quarterDays/1461, quarterDays%1461/4
	month := (5*dayOfYear + 2) / 153
	c := civil{int64(100*century+year) + originYear, int64(month) + 3, int64(dayOfYear-(153*month+2)/5) + 1}
	if c.month > 12 {
		c.year++
		c.month -= 12
	}
	return c
}

// date is the inverse of civilOf. A day past the month's end runs on into the next.
func (c civil) date() int64 {
	year, month := uint64(c.year-originYear), uint64(c.month+9)
	if c.month > 2 {
		month -= 12
	} else {
		year--
	}
	return int64(365*year+year/4-year/100+year/400+(153*month+2)/5) + c.day - 1 + originDay
}

func (c civil) valid() bool {
	return 1 <= c.month && c.month <= 12 && 1 <= c.day && c.day <= daysInMonth(c.year, c.month)
}

func isLeap(year int64) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

func daysInMonth(year, month int64) int64 {
	if month == 2 && isLeap(year) {
		return 29
	}
	return [...]int64{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// weekday numbers Sunday 0.
func weekday(date int64) int64 {
	_, day := floorDivMod(date+int64(time.Saturday), 7)
	return day
}

// isoWeekday numbers Monday 1 and Sunday 7.
func isoWeekday(date int64) int64 { return weekday(date-1) + 1 }

// splitTimestamp returns a finite timestamp's date and time of day.
func splitTimestamp(ts int64) (date, clock int64) { return floorDivMod(ts, microsPerDay) }

func floorDivMod(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

func floorDiv(a, b int64) int64 {
	quotient, _ := floorDivMod(a, b)
	return quotient
}

func abs(n int64) int64 { return max(n, -n) }
