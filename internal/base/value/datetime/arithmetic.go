package datetime

import "pgsmj/internal/base/pgerr"

// AddDays returns date + days.
func AddDays(date, days int64) (int64, error) {
	switch {
	case !IsFiniteDate(date):
		return date, nil
	case !dateInRange(date + days):
		return 0, errDateRange
	}
	return date + days, nil
}

// SubDates returns the days from b to a.
func SubDates(a, b int64) (int64, error) {
	if !IsFiniteDate(a) || !IsFiniteDate(b) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return a - b, nil
}

// DateAndTime returns the timestamp of a time on a date.
func DateAndTime(date, clock int64) (int64, error) {
	ts, err := UTC.Midnight(date)
	if err != nil || !IsFiniteTimestamp(ts) {
		return ts, err
	}
	return ts + clock, CheckTimestamp(ts + clock)
}

// AddToTime returns clock + iv, going round at midnight.
func AddToTime(clock int64, iv Interval) (int64, error) {
	if !iv.IsFinite() {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot add infinite interval to time")
	}
	return wrapClock(clock + iv.Micros), nil
}

// SubFromTime returns clock - iv, going round at midnight.
func SubFromTime(clock int64, iv Interval) (int64, error) {
	if !iv.IsFinite() {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite interval from time")
	}
	return wrapClock(clock - iv.Micros), nil
}

func wrapClock(micros int64) int64 {
	_, clock := floorDivMod(micros, microsPerDay)
	return clock
}

// Add returns ts + iv. The months and then the days move the local calendar, and leave the local clock as it is.
func (z *Zone) Add(ts int64, iv Interval) (_ int64, err error) {
	if !iv.IsFinite() {
		if ts == infiniteTimestamp(iv != intervalInfinity) {
			return 0, errTimestampRange
		}
		return infiniteTimestamp(iv == intervalInfinity), nil
	}
	if !IsFiniteTimestamp(ts) {
		return ts, nil
	}
	if iv.Months != 0 {
		date, clock := splitTimestamp(z.wall(ts))
		ts, err = z.combine(civilOf(date).addMonths(int64(iv.Months)).date(), clock)
		if err != nil {
			return 0, err
		}
	}
	if iv.Days != 0 {
		date, clock := splitTimestamp(z.wall(ts))
		ts, err = z.combine(date+int64(iv.Days), clock)
		if err != nil {
			return 0, err
		}
	}
	var c checked
	return c.timestamp(c.add(ts, iv.Micros))
}

// Sub returns ts - iv.
func (z *Zone) Sub(ts int64, iv Interval) (int64, error) {
	negated, err := iv.Neg()
	if err != nil {
		return 0, err
	}
	return z.Add(ts, negated)
}

// addMonths stops at the end of a month that is too short.
func (c civil) addMonths(months int64) civil {
	years, month := floorDivMod(c.month-1+months, 12)
	c.year, c.month = c.year+years, month+1
	c.day = min(c.day, daysInMonth(c.year, c.month))
	return c
}

// SubTimestamps returns a - b, in days of 24 hours and a time.
func SubTimestamps(a, b int64) (Interval, error) {
	if !IsFiniteTimestamp(a) || !IsFiniteTimestamp(b) {
		return infiniteDifference(a, b)
	}
	var c checked
	micros := c.sub(a, b)
	return c.interval(Interval{Micros: micros % microsPerDay, Days: int32(micros / microsPerDay)})
}

func infiniteDifference(a, b int64) (Interval, error) {
	if a == b {
		return Interval{}, errIntervalRange
	}
	return infiniteInterval(a > b), nil
}

// Age returns a - b field by field on the local calendar. Days are borrowed from the earlier timestamp's month.
func (z *Zone) Age(a, b int64) (Interval, error) {
	if !IsFiniteTimestamp(a) || !IsFiniteTimestamp(b) {
		return infiniteDifference(a, b)
	}
	toDate, toClock := splitTimestamp(z.wall(max(a, b)))
	fromDate, fromClock := splitTimestamp(z.wall(min(a, b)))
	to, from := civilOf(toDate), civilOf(fromDate)
	borrowed, micros := floorDivMod(toClock-fromClock, microsPerDay)
	days, months := to.day-from.day+borrowed, 12*(to.year-from.year)+to.month-from.month
	for days < 0 {
		days += daysInMonth(from.year, from.month)
		months--
	}
	age := Interval{micros, int32(days), int32(months)}
	if a < b {
		return age.Neg()
	}
	return age, nil
}

// Bin returns the latest timestamp up to ts that lies a whole number of strides from origin.
func Bin(stride Interval, ts, origin int64) (int64, error) {
	var c checked
	step := c.add(c.mul(int64(stride.Days), microsPerDay), stride.Micros)
	switch {
	case !IsFiniteTimestamp(ts):
		return ts, nil
	case !IsFiniteTimestamp(origin):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "origin out of range")
	case !stride.IsFinite():
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamps cannot be binned into infinite intervals")
	case stride.Months != 0:
		return 0, pgerr.New(pgerr.FeatureNotSupported,
			"timestamps cannot be binned into intervals containing months or years")
	case !c.overflow && step <= 0:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	distance := c.sub(ts, origin)
	if c.overflow {
		return 0, errIntervalRange
	}
	_, past := floorDivMod(distance, step)
	return c.timestamp(c.sub(ts, past))
}
