package adapter

// Programs keep moments as text and as numbers. Text must start as in ISO 8601, since 01/02/03 may be any of three dates.
// A number does not say what it counts, so its size must. All of these are 2024-03-09 16:00 UTC:
//
//	2460379.1666666665      a Julian day
//	1710000000              seconds since 1970
//	1710000000000           milliseconds
//	1710000000000000        microseconds
//	1710000000000000000     nanoseconds
//
// Sizes at which a number is likelier to be something else, such as 2024 or 20240309, do not fit.

import (
	"database/sql/driver"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"pgsmj/internal/base/value/datetime"
)

const (
	secondsPerDay = 24 * 60 * 60
	// These are the Julian days at which the years 1, 1970 and 10000 begin.
	firstJulianDay, unixJulianDay, endJulianDay = 1721425.5, 2440587.5, 5373484.5
	// Programs write the first moment of the year 1 for "never", and one in the last day of 9999 for "for ever".
	firstSecond, endSecond = -62135596800, 253402300800
)

// unitOf returns what a number counts since 1970, or 0 if there is no telling.
func unitOf(n float64) time.Duration {
	isSentinel := func(seconds float64) bool {
		return seconds == firstSecond || endSecond-secondsPerDay <= seconds && seconds < endSecond
	}
	switch size := math.Abs(n); {
	case 0 < n && n < secondsPerDay: // a year, or a spreadsheet's day
	case 1900_01_01 <= n && n <= 2100_12_31: // a date's digits
	case size < 1e10 || isSentinel(n): // from 1653 to 2286
		return time.Second
	case size < 1e13 || isSentinel(n/1e3):
		return time.Millisecond
	case 1e14 <= size && size < 1e16 || isSentinel(n/1e6): // Below are a timestamp's digits, and above are counts since the years 1601 and 1.
		return time.Microsecond
	case 1e18 <= n && n < math.MaxInt64:
		return time.Nanosecond
	}
	return 0
}

// momentOfNumber returns the timestamp that a number stands for.
func momentOfNumber(raw driver.Value) (moment int64, fits bool) {
	var whole int64
	var fraction float64
	switch raw := raw.(type) {
	case int64:
		whole = raw
	case float64:
		whole, fraction = int64(raw), raw-math.Trunc(raw)
		if !(math.Abs(raw) < math.MaxInt64) {
			return 0, false
		}
	default:
		number := parseNumber(string(spelled(raw)))
		if number == nil {
			return 0, false
		}
		return momentOfNumber(number)
	}
	n := float64(whole) + fraction
	unit := unitOf(n)
	var micros int64
	switch {
	case firstJulianDay <= n && n < endJulianDay: // A float holds one to the millisecond.
		micros = int64(math.Round((n-unixJulianDay)*secondsPerDay*1e3)) * 1e3
	case unit == 0:
		return 0, false
	case unit == time.Nanosecond:
		micros = time.Unix(0, whole).Round(time.Microsecond).UnixMicro()
	default:
		micros = whole*unit.Microseconds() + int64(math.Round(fraction*float64(unit.Microseconds())))
	}
	return datetime.FromTime(time.UnixMicro(micros)), true
}

// parseNumber returns an int64, a float64 or nil.
func parseNumber(text string) driver.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return f
	}
	return nil
}

const (
	dateForm  = `\d{4}-\d\d-\d\d`
	clockForm = `\d\d:\d\d(?::\d\d(?:\.\d+)?)?`
	zoneForm  = `(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?`
)

var (
	isoMoment = regexp.MustCompile(`^` + dateForm + `(?:[ T]` + clockForm + zoneForm + `)?$|^-?infinity$`)
	// Go follows the offset with the zone's name, and perhaps with its monotonic clock.
	goMoment = regexp.MustCompile(`^(` + dateForm + ` ` + clockForm + ` [-+]\d{4}) [-+\w]+(?: m=[-+][\d.]+)?$`)
	// Rails puts a date before a time of day.
	isoTime = regexp.MustCompile(`^(?:` + dateForm + `[ T](` + clockForm + `)` + zoneForm + `|(` + clockForm + `))$`)
)

// isoText returns a moment's text in ISO 8601, or nil.
func isoText(raw driver.Value) []byte {
	switch raw.(type) {
	case int64, float64:
		return nil
	}
	text := spelled(raw)
	if isoMoment.Match(text) {
		return text
	}
	if parts := goMoment.FindSubmatch(text); parts != nil {
		return parts[1]
	}
	return nil
}

// convertToTimestamp gives a time that has an offset in UTC, as SQLite's own functions do.
func convertToTimestamp(to Cell, raw driver.Value) bool {
	if text := isoText(raw); text != nil {
		moment, err := datetime.ParseTimestampTZ(text, &inUTC.Settings)
		return err == nil && to.SetInt(moment)
	}
	moment, fits := momentOfNumber(raw)
	return fits && to.SetInt(moment)
}

// convertToDate gives the day that text names, as PostgreSQL does, and the day in UTC of a number.
func convertToDate(to Cell, raw driver.Value) bool {
	if text := isoText(raw); text != nil {
		return to.Parse(text)
	}
	moment, fits := momentOfNumber(raw)
	day := moment / oneDay
	if moment%oneDay < 0 {
		day--
	}
	return fits && to.SetInt(day)
}

func convertToTime(to Cell, raw driver.Value) bool {
	text := isoText(raw)
	if text == nil {
		text = spelled(raw)
	}
	parts := isoTime.FindSubmatch(text)
	return parts != nil && to.Parse(slices.Concat(parts[1], parts[2]))
}
