package datetime

import (
	"cmp"
	"encoding/binary"
	"math"

	"pgsmj/internal/base/pgerr"
)

// The infinite intervals have every field at its extreme.
var (
	intervalInfinity    = Interval{math.MaxInt64, math.MaxInt32, math.MaxInt32}
	intervalNegInfinity = Interval{math.MinInt64, math.MinInt32, math.MinInt32}
)

var errIntervalRange = pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")

// IsFinite reports whether iv is neither infinity.
func (iv Interval) IsFinite() bool { return iv != intervalInfinity && iv != intervalNegInfinity }

func infiniteInterval(positive bool) Interval {
	if positive {
		return intervalInfinity
	}
	return intervalNegInfinity
}

// interval returns the result of a computation on finite values, or an error if it overflowed or is out of range.
func (c *checked) interval(iv Interval) (Interval, error) {
	if c.overflow || !iv.IsFinite() {
		return Interval{}, errIntervalRange
	}
	return iv, nil
}

// length measures iv in whole days, rounded down, and the microseconds left over.
func (iv Interval) length() (days, micros int64) {
	days, micros = floorDivMod(iv.Micros, microsPerDay)
	return days + int64(iv.Days) + int64(iv.Months)*daysPerMonth, micros
}

// CompareIntervals orders intervals by length, taking a month as 30 days and a day as 24 hours.
func CompareIntervals(a, b Interval) int {
	aDays, aMicros := a.length()
	bDays, bMicros := b.length()
	return cmp.Or(cmp.Compare(aDays, bDays), cmp.Compare(aMicros, bMicros))
}

// AppendKey appends 16 bytes that compare as CompareIntervals does: the length's days, with the sign bit flipped, then
// its microseconds, both big-endian.
func (iv Interval) AppendKey(dst []byte) []byte {
	days, micros := iv.length()
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(days)^1<<63), uint64(micros))
}

// Neg returns -iv.
func (iv Interval) Neg() (Interval, error) { return Interval{}.Sub(iv) }

// Add returns iv + other.
func (iv Interval) Add(other Interval) (Interval, error) {
	if !other.IsFinite() {
		return iv.addInfinity(other == intervalInfinity)
	}
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	return c.interval(Interval{
		c.add(iv.Micros, other.Micros), c.add32(iv.Days, int64(other.Days)), c.add32(iv.Months, int64(other.Months)),
	})
}

// Sub returns iv - other.
func (iv Interval) Sub(other Interval) (Interval, error) {
	if !other.IsFinite() {
		return iv.addInfinity(other == intervalNegInfinity)
	}
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	return c.interval(Interval{
		c.sub(iv.Micros, other.Micros), c.add32(iv.Days, -int64(other.Days)), c.add32(iv.Months, -int64(other.Months)),
	})
}

func (iv Interval) addInfinity(positive bool) (Interval, error) {
	if iv == infiniteInterval(!positive) {
		return Interval{}, errIntervalRange
	}
	return infiniteInterval(positive), nil
}

// Mul returns iv * factor.
func (iv Interval) Mul(factor float64) (Interval, error) {
	if iv.IsFinite() && !math.IsInf(factor, 0) {
		return fromFractions(float64(iv.Months)*factor, float64(iv.Days)*factor, float64(iv.Micros)*factor)
	}
	sign := float64(CompareIntervals(iv, Interval{})) * factor
	if sign == 0 || math.IsNaN(sign) {
		return Interval{}, errIntervalRange
	}
	return infiniteInterval(sign > 0), nil
}

// Div returns iv / divisor.
func (iv Interval) Div(divisor float64) (Interval, error) {
	switch {
	case divisor == 0:
		return Interval{}, pgerr.New(pgerr.DivisionByZero, "division by zero")
	case iv.IsFinite():
		return fromFractions(float64(iv.Months)/divisor, float64(iv.Days)/divisor, float64(iv.Micros)/divisor)
	default:
		return iv.Mul(1 / divisor)
	}
}

// fromFractions hands the fraction of each field down to the next smaller one. The order of the operations and the
// rounding between them decide the last microsecond; the conversions to float64 keep the compiler from fusing them.
func fromFractions(months, days, micros float64) (Interval, error) {
	round := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	var c checked
	iv := Interval{Months: c.truncate32(months), Days: c.truncate32(days)}
	spareDays := round((float64(months) - float64(iv.Months)) * daysPerMonth)
	spareSeconds := round((float64(days) - float64(iv.Days) + spareDays - math.Trunc(spareDays)) * secondsPerDay)
	carried := math.Trunc(spareSeconds / secondsPerDay)
	spareSeconds -= carried * secondsPerDay
	iv.Days = c.add32(c.add32(iv.Days, int64(carried)), int64(spareDays))
	iv.Micros = c.truncate(math.RoundToEven(float64(micros) + float64(spareSeconds*microsPerSecond)))
	return c.interval(iv)
}

// JustifyHours turns each 24 hours into a day, and leaves the days and the time with one sign.
func (iv Interval) JustifyHours() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	days := c.add32(iv.Days, iv.Micros/microsPerDay)
	whole, micros := alignSigns(int64(days), iv.Micros%microsPerDay, microsPerDay)
	return c.interval(Interval{micros, int32(whole), iv.Months})
}

// JustifyDays turns each 30 days into a month, and leaves the months and the days with one sign.
func (iv Interval) JustifyDays() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	months := c.add32(iv.Months, int64(iv.Days/daysPerMonth))
	whole, days := alignSigns(int64(months), int64(iv.Days%daysPerMonth), daysPerMonth)
	return c.interval(Interval{iv.Micros, int32(days), int32(whole)})
}

// Justify does what JustifyHours and JustifyDays do, and leaves all fields with one sign.
func (iv Interval) Justify() (Interval, error) {
	if !iv.IsFinite() {
		return iv, nil
	}
	var c checked
	days := int64(iv.Days) + iv.Micros/microsPerDay
	months := c.add32(iv.Months, days/daysPerMonth)
	const microsPerMonth = daysPerMonth * microsPerDay
	whole, rest := alignSigns(int64(months), days%daysPerMonth*microsPerDay+iv.Micros%microsPerDay, microsPerMonth)
	return c.interval(Interval{rest % microsPerDay, int32(rest / microsPerDay), int32(whole)})
}

// alignSigns breaks one of the whole units into parts, if that gives both counts the same sign.
func alignSigns(whole, parts, partsPerWhole int64) (int64, int64) {
	switch {
	case whole > 0 && parts < 0:
		return whole - 1, parts + partsPerWhole
	case whole < 0 && parts > 0:
		return whole + 1, parts - partsPerWhole
	}
	return whole, parts
}
