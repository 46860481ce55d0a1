package datetime

// ExtractFromDate returns a field of a date.
func ExtractFromDate(f Field, date int64) (Quantity, error) {
	switch {
	case f.unit < day || f.unit.isZone():
		return Quantity{}, f.refuse(dateName)
	case !IsFiniteDate(date):
		return ofInfinity(f.unit, date > 0), nil
	case f.unit == epoch:
		return whole((date - unixEpochDay) * secondsPerDay), nil
	}
	return whole(calendarField(f.unit, date)), nil
}

// ExtractFromTime returns a field of a time of day.
func ExtractFromTime(f Field, clock int64) (Quantity, error) {
	switch {
	case f.unit == epoch:
		return Quantity{form: sinceMidnight, n: clock}, nil
	case f.unit.isClock():
		return clockField(f.unit, clock), nil
	}
	return Quantity{}, f.refuse(timeName)
}

// ExtractFromTimestamp returns a field of a timestamp without time zone.
func ExtractFromTimestamp(f Field, ts int64) (Quantity, error) {
	if f.unit == noUnit || f.unit.isZone() && IsFiniteTimestamp(ts) {
		return Quantity{}, f.refuse(timestampName)
	}
	return UTC.Extract(f, ts)
}

// Extract returns a field of a timestamp with time zone, by the local calendar.
func (z *Zone) Extract(f Field, ts int64) (Quantity, error) {
	switch {
	case f.unit == noUnit:
		return Quantity{}, f.refuse(timestampTZName)
	case !IsFiniteTimestamp(ts):
		return ofInfinity(f.unit, ts > 0), nil
	}
	offset := z.at(ts).offset
	date, clock := splitTimestamp(ts + offset*microsPerSecond)
	switch f.unit {
	case microsecond, millisecond, second, minute, hour:
		return clockField(f.unit, clock), nil
	case epoch:
		return Quantity{form: sinceUnixEpoch, n: ts}, nil
	case julian:
		return Quantity{form: julianDate, n: date - julianDay0, clock: clock}, nil
	case zoneOffset:
		return whole(offset), nil
	case zoneHour:
		return whole(offset / 3600), nil
	case zoneMinute:
		return whole(offset / 60 % 60), nil
	}
	return whole(calendarField(f.unit, date)), nil
}

// ExtractFromInterval returns a field of an interval.
func ExtractFromInterval(f Field, iv Interval) (Quantity, error) {
	u, months := f.unit, int64(iv.Months)
	switch {
	case f.reserved && u == noUnit && !iv.IsFinite():
		return Quantity{}, f.unsupported(intervalName)
	case u == noUnit || u == week || u > millennium && u != epoch:
		return Quantity{}, f.refuse(intervalName)
	case !iv.IsFinite():
		if u == hour || u == day { // in an interval they do not wrap round, and so grow as years do
			u = year
		}
		return ofInfinity(u, iv == intervalInfinity), nil
	case u == epoch:
		return Quantity{form: lengthOf, interval: iv}, nil
	case u.isClock():
		return clockField(u, iv.Micros), nil
	case u == day:
		return whole(int64(iv.Days)), nil
	case u == month:
		return whole(months % 12), nil
	case u == quarter:
		return whole(months%12/3 + 1), nil
	}
	return whole(months / 12 / yearsIn[u]), nil
}

func (u unit) isClock() bool { return microsecond <= u && u <= hour }
func (u unit) isZone() bool  { return zoneOffset <= u && u <= zoneMinute }

// ofInfinity is infinite for a field that grows with time, and null for one that goes round.
func ofInfinity(u unit, positive bool) Quantity {
	switch u {
	case year, decade, century, millennium, isoYear, julian, epoch:
		if positive {
			return Quantity{form: infinity, n: 1}
		}
		return Quantity{form: infinity, n: -1}
	}
	return Quantity{}
}

func clockField(u unit, micros int64) Quantity {
	switch u {
	case hour:
		return whole(micros / microsPerHour)
	case minute:
		return whole(micros / microsPerMinute % 60)
	case second:
		return Quantity{form: inSeconds, n: micros % microsPerMinute}
	case millisecond:
		return Quantity{form: inMillis, n: micros % microsPerMinute}
	}
	return whole(micros % microsPerMinute)
}

func calendarField(u unit, date int64) int64 {
	if u == week || u == isoYear {
		date += 4 - isoWeekday(date) // a week belongs to the year of its Thursday
	}
	c := civilOf(date)
	switch u {
	case day:
		return c.day
	case month:
		return c.month
	case quarter:
		return (c.month + 2) / 3
	case decade:
		return floorDiv(c.year, 10)
	case dayOfWeek:
		return weekday(date)
	case isoDayOfWeek:
		return isoWeekday(date)
	case dayOfYear:
		return date - civil{c.year, 1, 0}.date()
	case week:
		return (date-civil{c.year, 1, 1}.date())/7 + 1
	case julian:
		return date - julianDay0
	case century, millennium:
		return skipZero(floorDiv(c.year-1, yearsIn[u]) + 1)
	}
	return skipZero(c.year)
}

// skipZero renumbers years, centuries or millennia so that -1 comes straight before 1.
func skipZero(n int64) int64 {
	if n <= 0 {
		return n - 1
	}
	return n
}
