package datetime

import (
	"errors"
	"math"
	"slices"
	"strings"
)

// ParseInterval reads an interval and applies a type modifier, which also says what a bare number counts.
func ParseInterval(text []byte, typmod int32, s *Settings) (Interval, error) {
	sum, err := readInterval(text, maskOf(typmod), s.IntervalStyle)
	if errors.Is(err, errSyntax) {
		sum, err = readISOInterval(cursor(text))
	}
	if errors.Is(err, errField) {
		err = errIntervalField
	}
	if err != nil {
		return Interval{}, describe(err, "interval", text)
	}
	months := sum.narrow(12*int64(sum.years) + int64(sum.Months))
	if sum.overflow {
		return Interval{}, errIntervalRange
	}
	return Interval{sum.Micros, sum.Days, months}.WithTypmod(typmod)
}

// intervalSum adds up the quantities in an interval's text. Years are kept apart until the end, because overflowing
// them is a different error.
type intervalSum struct {
	checked
	Interval
	years int32
}

// count adds so many of a unit, and reports false if the unit is no length. The fraction has the whole part's sign.
func (s *intervalSum) count(u unit, whole int64, fraction float64) bool {
	switch u {
	case microsecond, millisecond, second, minute, hour:
		s.Micros = s.add(s.Micros, s.mul(whole, microsIn[u]))
		s.addMicros(fraction * float64(microsIn[u]))
	case day:
		s.Days = s.add32(s.Days, int64(s.narrow(whole)))
		s.addMicros(fraction * microsPerDay)
	case week:
		s.Days = s.add32(s.Days, int64(s.narrow(s.mul(whole, 7))))
		s.addDays(fraction * 7)
	case month:
		s.Months = s.add32(s.Months, int64(s.narrow(whole)))
		s.addDays(fraction * daysPerMonth)
	case year, decade, century, millennium:
		s.years = s.add32(s.years, int64(s.narrow(s.mul(whole, yearsIn[u]))))
		s.Months = s.add32(s.Months, int64(math.RoundToEven(fraction*float64(yearsIn[u])*12)))
	default:
		return false
	}
	return true
}

func (s *intervalSum) addDays(days float64) {
	whole, fraction := math.Modf(days)
	s.Days = s.add32(s.Days, int64(whole))
	s.addMicros(fraction * microsPerDay)
}

// addMicros rounds halves towards zero.
func (s *intervalSum) addMicros(micros float64) {
	whole, fraction := math.Modf(micros)
	if math.Abs(fraction) > 0.5 {
		whole += math.Copysign(1, fraction)
	}
	s.Micros = s.add(s.Micros, int64(whole))
}

func (s *intervalSum) negate() {
	s.Interval = Interval{s.sub(0, s.Micros), s.narrow(-int64(s.Days)), s.narrow(-int64(s.Months))}
	s.years = s.narrow(-int64(s.years))
}

// intervalReading gathers an interval from its tokens. It goes from right to left, so that a unit is known by the time
// its number is read. No unit may be counted twice.
type intervalReading struct {
	intervalSum
	mask        fieldMask
	allNegative bool // a leading minus applies to every field

	unit     unit // of the next number
	dangling bool // the unit was named, and has had no number
	seen     unitSet
	ago      bool
}

type unitSet uint32

const (
	secondUnits unitSet = 1<<second | 1<<millisecond | 1<<microsecond
	clockUnits          = 1<<hour | 1<<minute | secondUnits
)

func readInterval(text []byte, mask fieldMask, style IntervalStyle) (intervalSum, error) {
	tokens, err := tokenize(text, intervalRoom)
	if err != nil || len(tokens) == 0 {
		return intervalSum{}, errSyntax
	}
	r := intervalReading{mask: mask, unit: mask.lastUnit()}
	r.allNegative = style == IntervalSQLStandard && tokens[0].text[0] == '-' &&
		!slices.ContainsFunc(tokens[1:], func(t token) bool { return t.text[0] == '-' || t.text[0] == '+' })

	var infinite Interval
	for i, t := range slices.Backward(tokens) {
		var counted unitSet
		switch k, last := keywords[t.text], i == len(tokens)-1; {
		case last && t.text == "ago":
			r.ago, r.unit = true, noUnit
		case last && k.kind == constantWord && !IsFiniteTimestamp(k.value):
			infinite, counted = infiniteInterval(k.value > 0), 1<<year|1<<month|1<<day|clockUnits
			r.unit = noUnit
		case t.shape == wordShape:
			err = r.readUnit(t.text)
		default:
			counted, err = r.readAmount(t)
		}
		switch {
		case err != nil:
			return intervalSum{}, err
		case r.overflow:
			return intervalSum{}, errField
		case r.seen&counted != 0:
			return intervalSum{}, errSyntax
		}
		r.seen |= counted
	}
	if r.ago {
		r.negate()
	}
	switch {
	case r.seen == 0 || r.dangling:
		return intervalSum{}, errSyntax
	case r.overflow:
		return intervalSum{}, errField
	case !infinite.IsFinite():
		return intervalSum{Interval: infinite}, nil
	}
	return r.intervalSum, nil
}

func (r *intervalReading) readUnit(word string) error {
	u, k := unitNamed(word), keywords[word]
	if u == noUnit && k.kind == labelWord {
		u = unit(k.value)
	}
	switch {
	case r.dangling, u == noUnit && k.kind != noiseWord:
		return errSyntax
	case u == noUnit:
		r.unit = r.mask.lastUnit()
	default:
		r.unit, r.dangling = u, true
	}
	return nil
}

func (r *intervalReading) readAmount(t token) (unitSet, error) {
	r.dangling = false
	if t.shape == clockShape {
		return clockUnits, r.readClock(t.text, false)
	}
	if t.shape == signedShape && strings.Contains(t.text, ":") && r.readClock(t.text[1:], t.text[0] == '-') == nil {
		return clockUnits, nil
	}

	c := cursor(t.text)
	whole, fits := c.integer(64)
	if !fits {
		return 0, errField
	}
	sign := int64(1)
	if t.text[0] == '-' {
		sign = -1
	}
	if c.accept("-") { // years-months
		months, _ := c.integer(32)
		switch {
		case months < 0 || months > 11:
			return 0, errField
		case c != "":
			return 0, errSyntax
		}
		r.unit, whole = month, r.add(r.mul(whole, 12), sign*months)
	}
	fraction, err := c.fraction()
	if err != nil {
		return 0, err
	}
	if r.allNegative {
		whole, sign = min(whole, -whole), -1
	}
	if !r.count(r.unit, whole, float64(sign)*fraction) {
		return 0, errSyntax
	}

	counted := unitSet(1) << r.unit
	if r.unit == second && fraction != 0 {
		counted = secondUnits
	}
	if r.unit == hour {
		r.unit = day // as in '1 2' DAY TO HOUR
	}
	return counted, nil
}

func (r *intervalReading) readClock(text string, negative bool) error {
	f, err := scanClock(cursor(text), r.mask == maskMinute|maskSecond)
	if err != nil {
		return err
	}
	var c checked
	micros := c.add(c.mul(f.hour, microsPerHour), clockFields{0, f.minute, f.second, f.micros}.total())
	if c.overflow {
		return errField
	}
	if negative || r.allNegative {
		micros = -micros
	}
	// As in PostgreSQL, this replaces any fraction of a day that stood to its right.
	r.Micros, r.unit = micros, day
	return nil
}
