package datetime

// Truncate returns the start of the local hour, week, year or other unit that holds a timestamp with time zone.
func (z *Zone) Truncate(f Field, ts int64) (int64, error) {
	return z.truncate(f, ts, timestampTZName)
}

// TruncateTimestamp returns the start of the unit that holds a timestamp without time zone.
func TruncateTimestamp(f Field, ts int64) (int64, error) { return UTC.truncate(f, ts, timestampName) }

func (z *Zone) truncate(f Field, ts int64, typeName string) (int64, error) {
	if !IsFiniteTimestamp(ts) {
		return ts, nil
	}
	if err := f.checkTruncates(typeName); err != nil {
		return 0, err
	}
	date, clock := splitTimestamp(z.wall(ts))
	if f.unit < day { // keeps the offset, and so tells the two passes through a repeated hour apart
		return new(checked).timestamp(ts - clock%microsIn[f.unit])
	}
	return z.combine(truncateDate(f.unit, date), 0)
}

func truncateDate(u unit, date int64) int64 {
	switch u {
	case day:
		return date
	case week:
		return date - isoWeekday(date) + 1
	}
	c := civilOf(date)
	switch u {
	case month:
		return date - c.day + 1
	case quarter:
		return civil{c.year, c.month - (c.month-1)%3, 1}.date()
	case decade:
		return civil{floorDiv(c.year, 10) * 10, 1, 1}.date()
	}
	// Centuries and millennia begin with their year 1.
	return civil{floorDiv(c.year-1, yearsIn[u])*yearsIn[u] + 1, 1, 1}.date()
}

// TruncateInterval drops what is smaller than a unit.
func TruncateInterval(f Field, iv Interval) (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	if f.unit == week {
		return iv, f.unsupported(intervalName).WithDetail("Months usually have fractional weeks.")
	}
	if err := f.checkTruncates(intervalName); err != nil {
		return iv, err
	}
	return iv.truncate(f.unit), nil
}

func (iv Interval) truncate(u unit) Interval {
	switch {
	case u < day:
		iv.Micros -= iv.Micros % microsIn[u]
		return iv
	case u == day:
		return Interval{Days: iv.Days, Months: iv.Months}
	case u == month:
		return Interval{Months: iv.Months}
	case u == quarter:
		return Interval{Months: iv.Months - iv.Months%3}
	}
	return Interval{Months: iv.Months - iv.Months%int32(12*yearsIn[u])}
}

func (f Field) checkTruncates(typeName string) error {
	switch {
	case !f.isMeasure:
		return f.unrecognized(typeName)
	case f.unit > millennium:
		return f.unsupported(typeName)
	}
	return nil
}
