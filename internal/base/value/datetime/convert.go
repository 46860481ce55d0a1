package datetime

import "pgsmj/internal/base/pgerr"

var (
	errDateRange        = pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range")
	errTimeRange        = pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range")
	errTimestampRange   = pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range")
	errDateForTimestamp = pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range for timestamp")
)

// CheckDate fails unless a number is a date.
func CheckDate(date int64) error {
	if !dateInRange(date) && IsFiniteDate(date) {
		return errDateRange
	}
	return nil
}

// CheckTime fails unless a number is a time of day.
func CheckTime(clock int64) error {
	if clock < 0 || clock > microsPerDay {
		return errTimeRange
	}
	return nil
}

// CheckTimestamp fails unless a number is a timestamp.
func CheckTimestamp(ts int64) error {
	if !timestampInRange(ts) && IsFiniteTimestamp(ts) {
		return errTimestampRange
	}
	return nil
}

// Today returns the local date at the transaction's start.
func (s *Settings) Today() int64 { return s.Zone.Date(s.Now) }

// ComparableMidnight returns when a date begins. It never fails: past the range of timestamps, it returns numbers that
// are none, but keep their order and come before infinity.
func (z *Zone) ComparableMidnight(date int64) int64 {
	switch {
	case !IsFiniteDate(date):
		return infiniteTimestamp(date > 0)
	case date >= endTimestampDay:
		return endTimestamp + date - endTimestampDay
	}
	return z.instant(date * microsPerDay)
}

// Midnight returns when a date begins.
func (z *Zone) Midnight(date int64) (int64, error) {
	ts := z.ComparableMidnight(date)
	if CheckTimestamp(ts) != nil {
		return 0, errDateForTimestamp
	}
	return ts, nil
}

// ComparableInstant is Instant, but leaves the result out of range rather than fail.
func (z *Zone) ComparableInstant(wall int64) int64 {
	if !IsFiniteTimestamp(wall) {
		return wall
	}
	return z.instant(wall)
}

// Instant returns the timestamp with time zone at which the zone's clocks show a timestamp.
func (z *Zone) Instant(wall int64) (int64, error) {
	ts := z.ComparableInstant(wall)
	return ts, CheckTimestamp(ts)
}

// Wall returns the timestamp that the zone's clocks show at a timestamp with time zone.
func (z *Zone) Wall(ts int64) (int64, error) {
	if !IsFiniteTimestamp(ts) {
		return ts, nil
	}
	wall := z.wall(ts)
	return wall, CheckTimestamp(wall)
}

// Date returns the local date of a timestamp.
func (z *Zone) Date(ts int64) int64 {
	switch ts {
	case TimestampInfinity:
		return DateInfinity
	case TimestampNegInfinity:
		return DateNegInfinity
	}
	return floorDiv(z.wall(ts), microsPerDay)
}

// Clock returns the local time of day of a finite timestamp.
func (z *Zone) Clock(ts int64) int64 {
	_, clock := splitTimestamp(z.wall(ts))
	return clock
}

// Clock returns the time of day that lies iv after a midnight.
func (iv Interval) Clock() (int64, error) {
	if !iv.IsFinite() {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot convert infinite interval to time")
	}
	return wrapClock(iv.Micros), nil
}

// Shift moves a timestamp by a zone offset that is given as an interval, east if sign is 1 and back if it is -1.
func Shift(ts int64, offset Interval, sign int64, s *Settings) (int64, error) {
	if !IsFiniteTimestamp(ts) {
		return ts, nil
	}
	if offset.Months != 0 || offset.Days != 0 {
		rule := "not include months or days"
		if !offset.IsFinite() {
			rule = "be finite"
		}
		text := AppendInterval(nil, offset, s)
		return 0, pgerr.New(pgerr.InvalidParameterValue, `interval time zone "%s" must %s`, text, rule)
	}
	var c checked
	// PostgreSQL keeps only 32 bits of the seconds.
	return c.timestamp(c.add(ts, sign*int64(int32(offset.Micros/microsPerSecond))*microsPerSecond))
}

func infiniteTimestamp(positive bool) int64 {
	if positive {
		return TimestampInfinity
	}
	return TimestampNegInfinity
}

// timestamp returns the result of a computation on finite values, or an error if it overflowed or is out of range.
func (c *checked) timestamp(ts int64) (int64, error) {
	if c.overflow || !timestampInRange(ts) {
		return 0, errTimestampRange
	}
	return ts, nil
}

// combine returns when the zone's clocks show a time on a date, which may be far out of range.
func (z *Zone) combine(date, clock int64) (int64, error) {
	if date < julianDay0-1 || date > endTimestampDay {
		return 0, errTimestampRange
	}
	return new(checked).timestamp(z.instant(date*microsPerDay + clock))
}
