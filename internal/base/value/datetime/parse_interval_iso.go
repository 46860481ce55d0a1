package datetime

import (
	"math"
	"strconv"
	"strings"
)

// isoSection describes the half of an ISO 8601 duration before the T, or the half after it.
type isoSection struct {
	designators string // of units, in the usual format: P1Y2M3DT4H5M6S
	units       []unit
	separator   string // in the alternative format: P0001-02-03T04:05:06
	packedWidth int    // of the alternative format without separators: P00010203T040506
	packedRest  unit   // what a fraction after that counts
}

var (
	isoDateSection = isoSection{"YMDW", []unit{year, month, day, week}, "-", 8, day}
	isoTimeSection = isoSection{"HMS", []unit{hour, minute, second}, ":", 6, microsecond}
)

// maxISONumber keeps a number's whole part exact in a float64.
const maxISONumber = 1e15

func readISOInterval(c cursor) (sum intervalSum, err error) {
	if !c.accept("P") || c == "" {
		return sum, errSyntax
	}
	section := &isoDateSection
	for more := true; more; section = &isoTimeSection {
		text, rest, found := strings.Cut(string(c), "T")
		c, more = cursor(rest), found
		err := section.read(cursor(text), &sum, section == &isoDateSection || !more)
		if sum.overflow {
			err = errField
		}
		if err != nil {
			return sum, err
		}
	}
	return sum, nil
}

func (s *isoSection) read(c cursor, sum *intervalSum, mayBeAlternative bool) error {
	for first := true; c != ""; first = false {
		start := c
		whole, fraction, err := c.isoNumber()
		if err != nil {
			return err
		}
		i := strings.IndexByte(s.designators, c.peek())
		switch {
		case i >= 0:
			sum.count(s.units[i], whole, fraction)
			c = c[1:]
		case !first || !mayBeAlternative:
			return errSyntax
		default:
			return s.readAlternative(start, sum)
		}
	}
	return nil
}

func (s *isoSection) readAlternative(c cursor, sum *intervalSum) error {
	unsigned := cursor(strings.TrimPrefix(string(c), "-"))
	packed := len(unsigned.run(digits)) == s.packedWidth
	for i, u := range s.units[:3] {
		whole, fraction, err := c.isoNumber()
		switch {
		case err != nil:
			return err
		case i == 0 && packed && c == "":
			sum.count(s.units[0], whole/10000, 0)
			sum.count(s.units[1], whole/100%100, 0)
			sum.count(s.units[2], whole%100, 0)
			sum.count(s.packedRest, 0, fraction)
			return nil
		case i == 0 && c != "" && c.peek() != s.separator[0]:
			return errSyntax
		}
		sum.count(u, whole, fraction)
		if c == "" {
			return nil
		}
		if !c.accept(s.separator) {
			break
		}
	}
	return errSyntax
}

// isoNumber consumes a decimal number, which may have an exponent.
func (c *cursor) isoNumber() (whole int64, fraction float64, err error) {
	start := *c
	c.accept("-")
	c.run(digits)
	c.accept(".")
	c.run(digits)
	if exponent := *c; exponent.accept("eE") {
		exponent.accept("+-")
		if exponent.run(digits) != "" {
			*c = exponent
		}
	}
	f, err := strconv.ParseFloat(c.since(start), 64)
	switch {
	case err != nil:
		return 0, 0, errSyntax
	case math.Abs(f) > maxISONumber:
		return 0, 0, errField
	}
	return int64(f), f - math.Trunc(f), nil
}
