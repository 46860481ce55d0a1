package datetime

import (
	"cmp"
	"errors"

	"pgsmj/internal/base/pgerr"
)

// ErrUnpredictable reports a field that is so large that PostgreSQL's arithmetic on it wraps around.
var ErrUnpredictable = errors.New("a field is too large to predict PostgreSQL's result")

// ParseDate returns to_date's result.
func (t *Template) ParseDate(text []byte) (int64, error) {
	_, date, _, err := t.parse(text)
	if err == nil && !dateInRange(date) {
		err = pgerr.New(pgerr.DatetimeFieldOverflow, `date out of range: "%s"`, text)
	}
	return date, err
}

// ParseTimestampTZ returns to_timestamp's result. A text that names no zone is in the given one.
func (t *Template) ParseTimestampTZ(text []byte, zone *Zone) (int64, error) {
	f, date, clock, err := t.parse(text)
	if err != nil {
		return 0, err
	}
	if date < julianDay0-1 || date > endTimestampDay {
		return 0, errTimestampRange
	}
	wall := date*microsPerDay + clock
	ts := wall - f.zoneSign*(f.zoneHours*microsPerHour+f.zoneMinutes*microsPerMinute)
	if f.zoneSign == 0 {
		ts = cmp.Or(f.zone, zone).instant(wall)
	}
	if !timestampInRange(ts) {
		return 0, errTimestampRange
	}
	return RoundTimestamp(ts, cmp.Or(f.precision, -1))
}

func (t *Template) parse(text []byte) (f templateFields, date, clock int64, err error) {
	f, err = t.scan(string(text))
	if err == nil && f.mayWrapAround() {
		err = ErrUnpredictable
	}
	var dateErr error
	if err == nil {
		clock, err = f.clock()
		date, dateErr = f.date()
	}
	if err == nil || errors.Is(err, errField) { // A text that cannot be understood is reported before one that is out of range.
		err = cmp.Or(dateErr, err)
	}
	if err == nil && (f.zoneHours|f.zoneMinutes < 0 || f.zoneHours > 15 || f.zoneMinutes > 59) && f.zoneSign != 0 {
		err = errDisplacement
	}
	if errors.Is(err, errField) || errors.Is(err, errDisplacement) {
		err = describe(err, "timestamp", text)
	}
	return f, date, clock, err
}

func (f *templateFields) mayWrapAround() bool {
	const safe = 2_000_000
	countsWeeks := f.calendar == isoWeeks && (f.year < 0 || f.year > safe || f.bc != 0 || f.century != 0 || f.week < 0 || f.dayOfYear < 0)
	return countsWeeks || f.julianDay < 0 || f.julianDay >= endDate-julianDay0 || abs(f.year) >= 1<<31 ||
		max(abs(f.century), abs(f.week), abs(f.weekOfMonth), abs(f.weekday), abs(f.dayOfYear), abs(f.millis)) > safe
}

func (f *templateFields) clock() (int64, error) {
	c := clockFields{
		hour: cmp.Or(f.hour, f.secondOfDay/3600), minute: cmp.Or(f.minute, f.secondOfDay/60%60),
		second: cmp.Or(f.second, f.secondOfDay%60), micros: f.millis*microsPerMilli + f.micros,
	}
	if f.twelveHour {
		if c.hour < 1 || c.hour > 12 {
			return 0, pgerr.New(pgerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, c.hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		c.hour = c.hour%12 + 12*f.afternoon
	}
	if c.hour|c.minute|c.second|c.micros < 0 || c.hour > 23 || c.minute > 59 || c.second > 59 || c.micros >= microsPerSecond {
		return 0, errField
	}
	return c.total(), nil
}

// astronomicalYear returns the year with 1 BC as 0, which is also what a text with no year stands for.
func (f *templateFields) astronomicalYear() int64 {
	era := 1 - 2*f.bc
	year, century, inCentury := era*f.year, era*f.century, f.year%100
	switch {
	case century == 0 || f.year != 0 && f.yearDigits > 2:
		if year < 0 {
			year++
		}
		return year
	case f.year == 0 && century > 0:
		return 100*century - 99
	case inCentury == 0 && century > 0:
		return 100 * century
	case inCentury == 0:
		return 100*century + 1
	case century > 0:
		return 100*(century-1) + inCentury
	}
	return 100*(century+1) - inCentury + 1
}

// isoYearStart returns the Monday of a year's first week, which is the one that has January 4th.
func isoYearStart(year int64) int64 {
	fourth := civil{year, 1, 4}.date()
	return fourth + 1 - isoWeekday(fourth)
}

// date lets each more usual way of giving a day override those before it.
func (f *templateFields) date() (int64, error) {
	c := civil{f.astronomicalYear(), 1, 1}
	hasYear, day, dayOfYear := f.year != 0 || f.century != 0, f.day, f.dayOfYear
	if f.julianDay != 0 {
		c, hasYear = civilOf(julianDay0+f.julianDay), true
	}
	switch {
	case f.week == 0:
	case f.calendar != isoWeeks:
		dayOfYear = 7*f.week - 6
	default:
		sinceMonday := f.weekday - 2
		if f.weekday == 0 {
			sinceMonday = 0
		} else if f.weekday < 2 {
			sinceMonday = 6
		}
		c, hasYear = civilOf(isoYearStart(c.year)+7*(f.week-1)+sinceMonday), true
	}
	if f.weekOfMonth != 0 {
		day = 7*f.weekOfMonth - 6
	}
	c.month, c.day = cmp.Or(f.month, c.month), cmp.Or(day, c.day)
	switch {
	case dayOfYear == 0 || c.month > 1 && c.day > 1:
	case c.year == 0 && f.bc == 0:
		return 0, pgerr.New(pgerr.InvalidDatetimeFormat, "cannot calculate day of year without year information")
	case f.calendar == isoWeeks:
		c = civilOf(isoYearStart(c.year) + dayOfYear - 1)
	default:
		c = c.completedFrom(dayOfYear)
	}
	if c.month < 1 || c.month > 12 || c.day < 1 || c.day > 31 || hasYear && !c.valid() {
		return 0, errField
	}
	return c.date(), nil
}

// completedFrom takes the month and the day that c does not have yet from a day of its year. Past the year's end, the month is 13.
func (c civil) completedFrom(dayOfYear int64) civil {
	month, day := int64(1), dayOfYear
	for month <= 12 && day > daysInMonth(c.year, month) {
		month, day = month+1, day-daysInMonth(c.year, month)
	}
	if c.month <= 1 {
		c.month = month
	}
	if c.day <= 1 {
		c.day = day
	}
	return c
}
