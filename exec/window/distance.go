package window

import (
	"cmp"
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// distance compares key with the value that lies offset above base, or below it. None of them is NULL.
//
// An infinite offset back from an infinite base, such as ∞ - ∞, reaches every value, so any key compares as equal.
type distance func(key, base, offset value.Datum, below bool) (int, error)

var errOffset = pgerr.New(pgerr.InvalidFrameOffset, "invalid preceding or following size in window function")

// Measurable reports whether a RANGE frame over a sort key of type t can have offsets.
func Measurable(t *value.Type) bool { return distanceFor(t, new(value.Settings)) != nil }

func distanceFor(t *value.Type, settings *value.Settings) distance {
	switch t.Underlying() {
	case value.Int2, value.Int4, value.Int8:
		return integerDistance
	case value.Float4, value.Float8:
		return floatDistance
	case value.Numeric:
		return numericDistance
	case value.Time:
		return timeDistance
	case value.Date:
		return dateDistance
	case value.Timestamp:
		return wallDistance
	case value.TimestampTZ:
		return timestampDistance(settings.Zone)
	case value.Interval:
		return intervalDistance
	}
	return nil
}

// beyond is the comparison with a limit too far away for its type to hold.
func beyond(below bool) int {
	if below {
		return 1
	}
	return -1
}

func integerDistance(key, base, offset value.Datum, below bool) (int, error) {
	switch {
	case offset.Int < 0:
		return 0, errOffset
	case below && base.Int >= math.MinInt64+offset.Int:
		return cmp.Compare(key.Int, base.Int-offset.Int), nil
	case !below && base.Int <= math.MaxInt64-offset.Int:
		return cmp.Compare(key.Int, base.Int+offset.Int), nil
	}
	return beyond(below), nil
}

// timeDistance ignores the offset's days and months, and does not wrap around midnight.
func timeDistance(key, base, offset value.Datum, below bool) (int, error) {
	return integerDistance(key, base, value.Datum{Int: offset.Interval.Micros}, below)
}

func floatDistance(key, base, offset value.Datum, below bool) (int, error) {
	step := offset.Float
	if math.IsNaN(step) || step < 0 {
		return 0, errOffset
	}
	if below {
		step = -step
	}
	limit := base.Float + step
	if math.IsNaN(limit) && !math.IsNaN(base.Float) {
		return int(value.Truth(math.IsNaN(key.Float))), nil // NaN is out of reach even so.
	}
	return value.CompareFloats(key.Float, limit), nil
}

func numericDistance(key, base, offset value.Datum, below bool) (int, error) {
	step := offset.Numeric
	if step.IsNaN() || step.Sign() < 0 {
		return 0, errOffset
	}
	if below {
		step = step.Neg()
	}
	limit, overflow := base.Numeric.Add(step)
	switch {
	case overflow != nil && key.Numeric.IsFinite():
		return beyond(below), nil
	case overflow != nil:
		limit = base.Numeric // It is on the same side of an infinity.
	case limit.IsNaN() && !base.Numeric.IsNaN():
		return int(value.Truth(key.Numeric.IsNaN())), nil
	}
	return numeric.Compare(key.Numeric, limit), nil
}

func isNegative(iv datetime.Interval) bool {
	return datetime.CompareIntervals(iv, datetime.Interval{}) < 0
}

var wallDistance = timestampDistance(datetime.UTC)

func timestampDistance(zone *datetime.Zone) distance {
	return func(key, base, offset value.Datum, below bool) (int, error) {
		if isNegative(offset.Interval) {
			return 0, errOffset
		}
		if !offset.Interval.IsFinite() && !datetime.IsFiniteTimestamp(base.Int) && below == (base.Int > 0) {
			return 0, nil
		}
		shift := (*datetime.Zone).Add
		if below {
			shift = (*datetime.Zone).Sub
		}
		limit, err := shift(zone, base.Int, offset.Interval)
		return cmp.Compare(key.Int, limit), err
	}
}

func dateDistance(key, base, offset value.Datum, below bool) (_ int, err error) {
	key.Int, err = datetime.UTC.Midnight(key.Int)
	if err != nil {
		return 0, err
	}
	base.Int, err = datetime.UTC.Midnight(base.Int)
	if err != nil {
		return 0, err
	}
	return wallDistance(key, base, offset, below)
}

func intervalDistance(key, base, offset value.Datum, below bool) (int, error) {
	if isNegative(offset.Interval) {
		return 0, errOffset
	}
	if !offset.Interval.IsFinite() && !base.Interval.IsFinite() && below != isNegative(base.Interval) {
		return 0, nil
	}
	shift := datetime.Interval.Add
	if below {
		shift = datetime.Interval.Sub
	}
	limit, err := shift(base.Interval, offset.Interval)
	return datetime.CompareIntervals(key.Interval, limit), err
}
