package datetime

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// MakeDate builds a date from its fields. A negative year is BC.
func MakeDate(year, month, day int64) (int64, error) {
	c, err := makeCivil(year, month, day)
	if err != nil {
		return 0, err
	}
	if !dateInRange(c.date()) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range: %v", c)
	}
	return c.date(), nil
}

func makeCivil(year, month, day int64) (civil, error) {
	c := civil{year, month, day}
	badYear := year == 0 || year == math.MinInt32
	if year < 0 && !badYear {
		c.year++
	}
	if badYear || !c.valid() {
		return c, pgerr.New(pgerr.DatetimeFieldOverflow, "date field value out of range: %v", c)
	}
	return c, nil
}

func (c civil) String() string { return fmt.Sprintf("%d-%02d-%02d", c.year, c.month, c.day) }

// MakeTime builds a time of day from its fields.
func MakeTime(hour, minute int64, seconds float64) (int64, error) {
	micros := math.RoundToEven(seconds * microsPerSecond)
	f := clockFields{hour: hour, minute: minute, micros: int64(micros)}
	if hour|minute >= 0 && 0 <= micros && micros <= microsPerMinute && f.withinDay() {
		return f.total(), nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time field value out of range: %s", clockText(hour, minute, seconds))
}

// MakeTimestamp builds a timestamp from its fields. A negative year is BC.
func MakeTimestamp(year, month, day, hour, minute int64, seconds float64) (int64, error) {
	c, err := makeCivil(year, month, day)
	if err != nil {
		return 0, err
	}
	// PostgreSQL's day numbers are good for whole months, and so reach a little beyond its dates.
	if date := c.date(); date < (civil{-4713, 11, 1}).date() || date >= (civil{5874898, 6, 1}).date() {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range: %v", civil{year, month, day})
	}
	clock, err := MakeTime(hour, minute, seconds)
	if err != nil {
		return 0, err
	}
	ts, err := UTC.combine(c.date(), clock)
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range: %v %s",
			civil{year, month, day}, clockText(hour, minute, seconds))
	}
	return ts, nil
}

// LookupZoneOrOffset is LookupZone for make_timestamptz, where a signed number is an offset east of Greenwich.
func LookupZoneOrOffset(name string) (*Zone, error) {
	if isDigit(cursor(name).peek()) {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name).
			WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	}
	switch offset, err := scanOffset(cursor(name)); {
	case err == nil:
		return FixedZone(int(offset)), nil
	case errors.Is(err, errDisplacement):
		return nil, pgerr.New(pgerr.InvalidParameterValue, `numeric time zone "%s" out of range`, name)
	}
	return LookupZone(name)
}

// MakeInterval builds an interval from counts of each unit, which all fit in 32 bits.
func MakeInterval(years, months, weeks, days, hours, minutes int64, seconds float64) (Interval, error) {
	var c checked
	iv := Interval{Months: c.add32(c.narrow(12*years), months), Days: c.add32(c.narrow(7*weeks), days)}
	micros := math.RoundToEven(seconds * microsPerSecond)
	if !c.overflow && math.IsInf(micros, 0) && !math.IsInf(seconds, 0) {
		return iv, pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	}
	iv.Micros = c.add(hours*microsPerHour+minutes*microsPerMinute, c.truncate(micros))
	return c.interval(iv)
}

// FromUnix returns the timestamp with time zone that lies so many seconds after 1970 began.
func FromUnix(seconds float64) (int64, error) {
	switch {
	case math.IsNaN(seconds):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.IsInf(seconds, 0):
		return infiniteTimestamp(seconds > 0), nil
	}
	var c checked
	ts, err := c.timestamp(c.truncate(math.RoundToEven((seconds + unixEpochDay*secondsPerDay) * microsPerSecond)))
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `timestamp out of range: "%.6g"`, seconds)
	}
	return ts, nil
}

func clockText(hour, minute int64, seconds float64) string {
	text := fmt.Sprintf("%d:%02d:%02.6g", hour, minute, seconds)
	return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(text)
}
