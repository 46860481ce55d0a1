package datetime

import (
	"math"

	"pgsmj/internal/base/value/numeric"
)

// Quantity is an extracted field, before it becomes the numeric of extract or the float8 of date_part. The two are
// worked out separately, because PostgreSQL's float8 is not always the one nearest to its numeric.
type Quantity struct {
	form     quantityForm
	n        int64
	clock    int64
	interval Interval
}

type quantityForm uint8

const (
	noQuantity     quantityForm = iota
	wholeQuantity               // n
	infinity                    // with the sign of n
	inMillis                    // n microseconds of a minute
	inSeconds                   // n microseconds of a minute
	sinceMidnight               // n microseconds, in seconds
	sinceUnixEpoch              // of the timestamp n, in seconds
	julianDate                  // day n, and clock
	lengthOf                    // interval, in seconds
)

func whole(n int64) Quantity { return Quantity{form: wholeQuantity, n: n} }

// IsNull reports whether there is no answer, as for the month of infinity.
func (q Quantity) IsNull() bool { return q.form == noQuantity }

// A year of an interval counts as 365.25 days.
const secondsPerYear = 1461 * secondsPerDay / 4

// Float returns q as date_part does.
func (q Quantity) Float() float64 {
	seconds, micros := float64(q.n/microsPerSecond), float64(q.n%microsPerSecond)
	switch q.form {
	case infinity:
		return math.Inf(int(q.n))
	case inMillis:
		return seconds*1000 + micros/1000
	case inSeconds:
		return seconds + micros/microsPerSecond
	case sinceMidnight:
		return float64(q.n) / microsPerSecond
	case sinceUnixEpoch:
		if q.n < math.MaxInt64+unixEpoch {
			return float64(q.n-unixEpoch) / microsPerSecond
		}
		return (float64(q.n) - unixEpoch) / microsPerSecond
	case julianDate:
		seconds, micros = float64(q.clock/microsPerSecond), float64(q.clock%microsPerSecond)
		return float64(q.n) + (seconds+micros/microsPerSecond)/secondsPerDay
	case lengthOf:
		f := q.interval.fields()
		return float64(q.interval.Micros)/microsPerSecond + float64(f.years*secondsPerYear) +
			float64(f.months*daysPerMonth*secondsPerDay) + float64(f.days*secondsPerDay)
	}
	return float64(q.n)
}

// Numeric returns q as extract does.
func (q Quantity) Numeric() (numeric.Numeric, error) {
	switch q.form {
	case infinity:
		return numeric.Parse(appendInfinity(nil, q.n > 0))
	case inMillis:
		return numeric.FromScaled(q.n, 3), nil
	case inSeconds, sinceMidnight:
		return numeric.FromScaled(q.n, maxPrecision), nil
	case sinceUnixEpoch:
		if q.n < math.MaxInt64+unixEpoch {
			return numeric.FromScaled(q.n-unixEpoch, maxPrecision), nil
		}
		// For the last 30 years PostgreSQL divides in numeric, which at this size keeps four decimals.
		seconds, err := numeric.FromScaled(q.n, maxPrecision).Sub(numeric.FromInt(unixEpoch / microsPerSecond))
		return seconds.Round(4).Round(maxPrecision), err
	case julianDate:
		fraction, err := numeric.FromInt(q.clock).Div(numeric.FromInt(microsPerDay))
		if err != nil {
			return fraction, err
		}
		return fraction.Add(numeric.FromInt(q.n))
	case lengthOf:
		f := q.interval.fields()
		seconds := f.years*secondsPerYear + (f.months*daysPerMonth+f.days)*secondsPerDay
		return numeric.FromScaled(q.interval.Micros, maxPrecision).Add(numeric.FromInt(seconds))
	}
	return numeric.FromInt(q.n), nil
}
