package datetime

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"pgsmj/internal/base/pgerr"
)

// What can be wrong with a text. describe turns these into errors for the client.
var (
	errSyntax        = errors.New("bad syntax")
	errField         = errors.New("field out of range")
	errMonthOrDay    = errors.New("month or day out of range")
	errIntervalField = errors.New("interval field out of range")
	errDisplacement  = errors.New("zone offset out of range")
)

func describe(err error, typeName string, text []byte) error {
	fieldRange := pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	switch {
	case errors.Is(err, errSyntax):
		return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
	case errors.Is(err, errField):
		return fieldRange
	case errors.Is(err, errMonthOrDay):
		return fieldRange.WithHint(`Perhaps you need a different "datestyle" setting.`)
	case errors.Is(err, errIntervalField):
		return pgerr.New(pgerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case errors.Is(err, errDisplacement):
		return pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	}
	return err
}

// token is a piece of a date, time or interval, in lower case. Its shape is all that is known of it yet.
type token struct {
	shape shape
	text  string
}

type shape uint8

const (
	numberShape   shape = iota // 19990108, 1.5, .5
	clockShape                 // 04:05:06.7
	compoundShape              // 1999-01-08, jan-08, america/new_york, utc+3
	signedShape                // -08:00, +3
	wordShape                  // january, -infinity
)

// PostgreSQL refuses text with more tokens than this, or whose tokens, with a byte after each, take more room.
const (
	maxTokens     = 25
	dateRoom      = 129
	timestampRoom = 153
	intervalRoom  = 256
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyz"
	spaces  = " \t\n\v\f\r"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

// cursor is the unread part of a text.
type cursor string

// peek returns the next byte, or 0 at the end.
func (c cursor) peek() byte {
	if c == "" {
		return 0
	}
	return c[0]
}

// accept consumes the next byte if it is one of set.
func (c *cursor) accept(set string) bool {
	found := strings.IndexByte(set, c.peek()) >= 0
	if found {
		*c = (*c)[1:]
	}
	return found
}

// run consumes bytes while they are in set.
func (c *cursor) run(set string) string {
	start := *c
	*c = cursor(strings.TrimLeft(string(start), set))
	return c.since(start)
}

func (c cursor) since(start cursor) string { return string(start[:len(start)-len(c)]) }

// integer consumes a signed integer, and reports whether it fits in so many bits. Without digits it is 0, and nothing
// is consumed.
func (c *cursor) integer(bits int) (n int64, fits bool) {
	start := *c
	c.accept("+-")
	if c.run(digits) == "" {
		*c = start
		return 0, true
	}
	n, err := strconv.ParseInt(c.since(start), 10, bits)
	return n, err == nil
}

// fraction reads the rest, which must be nothing, or a point and any digits.
func (c cursor) fraction() (float64, error) {
	if c == "" || c == "." {
		return 0, nil
	}
	f, err := strconv.ParseFloat(string(c), 64)
	if c[0] != '.' || err != nil {
		return 0, errSyntax
	}
	return f, nil
}

// fractionMicros reads the rest as the fraction of a second.
func (c cursor) fractionMicros() (int64, error) {
	f, err := c.fraction()
	return int64(math.RoundToEven(f * microsPerSecond)), err
}

// tokenize splits a text at spaces and at punctuation that means nothing.
func tokenize(text []byte, room int) ([]token, error) {
	tokens := make([]token, 0, 8)
	c := cursor(lowerASCII(string(text)))
	for c.run(spaces); c != ""; c.run(spaces) {
		if len(tokens) == maxTokens {
			return nil, errSyntax
		}
		var t token
		switch start, first := c, c[0]; {
		case isDigit(first):
			t.shape = c.skipNumeric()
			t.text = c.since(start)
		case isLetter(first):
			t.shape = c.skipAlphabetic()
			t.text = c.since(start)
		case c.accept("."):
			c.run(digits)
			t = token{numberShape, c.since(start)}
		case c.accept("+-"):
			c.run(spaces)
			switch {
			case isDigit(c.peek()):
				t = token{signedShape, string(first) + c.run(digits+":.-")}
			case isLetter(c.peek()):
				t = token{wordShape, string(first) + c.run(letters)}
			default:
				return nil, errSyntax
			}
		case ' ' < first && first <= '~':
			c = c[1:]
			continue
		default:
			return nil, errSyntax
		}
		room -= len(t.text) + 1
		if room < 0 {
			return nil, errSyntax
		}
		tokens = append(tokens, t)
	}
	return tokens, nil
}

func (c *cursor) skipNumeric() shape {
	c.run(digits)
	if c.peek() == ':' {
		c.run(digits + ":.")
		return clockShape
	}
	separator := string(c.peek())
	switch {
	case !c.accept("-/."):
		return numberShape
	case c.run(digits) == "":
		c.run(digits + letters + separator)
	case c.accept(separator):
		c.run(digits + separator)
	case separator == ".":
		return numberShape
	}
	return compoundShape
}

func (c *cursor) skipAlphabetic() shape {
	// A keyword may run straight into a number, as in j2451187; any other word that does is a zone.
	_, known := keywords[c.run(letters)]
	if c.accept("-/.") || !known && c.accept(digits+"+") {
		c.run(digits + letters + "+-/_.:")
		return compoundShape
	}
	return wordShape
}

// clockFields is a time of day, or an interval's time, before its ranges are checked.
type clockFields struct {
	hour, minute, second, micros int64
}

func (f clockFields) total() int64 {
	return f.hour*microsPerHour + f.minute*microsPerMinute + f.second*microsPerSecond + f.micros
}

// withinDay allows a leap second, and 24:00.
func (f clockFields) withinDay() bool {
	return f.hour <= 24 && f.minute <= 59 && f.second <= 60 && f.total() <= microsPerDay
}

// scanClock reads h:m:s[.f], m:s.f, or h:m, which is m:s if noHours is set.
func scanClock(c cursor, noHours bool) (f clockFields, err error) {
	var fits bool
	f.hour, fits = c.integer(64)
	if !fits {
		return f, errField
	}
	if !c.accept(":") {
		return f, errSyntax
	}
	f.minute, fits = c.integer(32)
	if !fits {
		return f, errField
	}
	if c.accept(":") {
		f.second, fits = c.integer(32)
		if !fits {
			return f, errField
		}
	} else if c != "" || noHours {
		f = clockFields{minute: f.hour, second: f.minute}
	}
	f.micros, err = c.fractionMicros()
	if err != nil {
		return f, err
	}
	if f.hour|f.minute|f.second < 0 || f.minute > 59 || f.second > 60 {
		return f, errField
	}
	return f, nil
}

// scanOffset reads a sign and then h, hmm, h:m or h:m:s, as seconds east.
func scanOffset(c cursor) (int64, error) {
	negative, length := c.peek() == '-', len(c)
	if !c.accept("+-") {
		return 0, errSyntax
	}
	// A number too large to hold comes back as the largest, which is out of range too.
	var minutes, seconds int64
	hours, fits := c.integer(32)
	if c.accept(":") {
		minutes, _ = c.integer(32)
		if c.accept(":") {
			seconds, _ = c.integer(32)
		}
	} else if c == "" && length > len("+hh") {
		hours, minutes = hours/100, hours%100
	}
	switch {
	case !fits || hours|minutes|seconds < 0 || hours > 15 || minutes > 59 || seconds > 59:
		return 0, errDisplacement
	case c != "":
		return 0, errSyntax
	case negative:
		return -(hours*3600 + minutes*60 + seconds), nil
	}
	return hours*3600 + minutes*60 + seconds, nil
}
