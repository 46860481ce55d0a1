package datetime

import "strings"

var julianLabel = keyword{labelWord, int64(julian)}

// readNumber reads digits that may have a point among them.
func (r *reading) readNumber(text string, mayBeDate bool) error {
	if r.label.kind != notKeyword {
		return r.readLabelled(text)
	}
	point := strings.IndexByte(text, '.')
	if !r.timeOnly {
		mayBeDate = r.seen&dateParts == 0
	}
	switch {
	case point >= 0 && mayBeDate:
		return r.readDate(text)
	case point > 2:
		return r.readPacked(text, r.timeOnly)
	case r.timeOnly && point >= 0:
		return errSyntax
	case r.timeOnly && len(text) > 4, len(text) >= 6 && (r.seen&dateParts == 0 || !r.has(clockPart)):
		return r.readPacked(text, r.timeOnly)
	case r.timeOnly:
		return r.readField(text, dateParts, false)
	}
	return r.readField(text, r.seen&dateParts, r.namedMonth)
}

// readLabelled reads the number after a J or a T.
func (r *reading) readLabelled(text string) error {
	c := cursor(text)
	if r.label != julianLabel {
		if _, fits := c.integer(32); !fits {
			return errField
		}
		if !r.takeTimeLabel() {
			return errSyntax
		}
		return r.readPacked(text, true)
	}
	if err := r.readJulianDay(&c); err != nil || c == "" {
		return err
	}
	fraction, err := c.fraction()
	r.mark(clockPart)
	r.clock = clockFieldsOf(int64(fraction * microsPerDay))
	return err
}

func (r *reading) readJulianDay(c *cursor) error {
	n, fits := c.integer(32)
	if !fits {
		return errField
	}
	r.mark(dateParts)
	r.civil, r.julianYear, r.label = civilOf(julianDay0+n), true, keyword{}
	return nil
}

// readDate reads a token that completes the date, such as 1/8/1999 or 08-jan-99.
func (r *reading) readDate(text string) error {
	var fields []string
	for c := cursor(text); c != "" && len(fields) < maxTokens; {
		c.run("+-/_.:")
		field := c.run(digits)
		if field == "" {
			field = c.run(letters)
		}
		if field == "" {
			return errSyntax
		}
		fields = append(fields, field)
		c = c[min(1, len(c)):] // whatever ends a field is a separator
	}

	// A month's name settles what the numbers are, so it goes first.
	namedMonth := false
	for _, field := range fields {
		if k := keywords[field]; k.kind == monthWord {
			r.mark(monthPart)
			r.month, namedMonth = k.value, true
		} else if isLetter(field[0]) && k.kind != noiseWord {
			return errSyntax
		}
	}
	for _, field := range fields {
		if r.repeated {
			return errSyntax
		}
		if keywords[field].kind != monthWord {
			if err := r.readField(field, r.seen&dateParts, namedMonth); err != nil {
				return err
			}
		}
	}
	if r.seen&^(dayOfYearPart|zonePart) != dateParts {
		return errSyntax
	}
	return nil
}

// readField reads a number as the part of the date that comes after the known ones, or as a time if all are known.
func (r *reading) readField(text string, known parts, namedMonth bool) (err error) {
	c := cursor(text)
	n, fits := c.integer(32)
	switch {
	case !fits:
		return errField
	case len(c) == len(text):
		return errSyntax
	case c != "":
		r.clock.micros, err = c.fractionMicros()
		if err != nil {
			return err
		}
	}

	long, order := len(text) >= 3, r.settings.DateOrder
	yearLeads := known == 0 || known == monthPart && namedMonth
	switch {
	case known == dateParts:
		return r.readPacked(text, true)
	case known == yearPart && len(text) == 3 && 1 <= n && n <= 366:
		r.mark(dayOfYearPart | monthPart | dayPart)
		r.dayOfYear = n
	case yearLeads && (long || order == YMD), known == monthPart|dayPart:
		r.mark(yearPart)
		r.year, r.shortYear = n, !long
	case known == yearPart|monthPart && namedMonth && long && r.shortYear:
		// In "08 Jan 1999" under YMD, the first number was taken for a year too soon.
		r.mark(dayPart)
		r.day, r.year, r.shortYear = r.year, n, false
	case known&monthPart != 0, known == 0 && order == DMY:
		r.mark(dayPart)
		r.day = n
	case known == yearPart|dayPart:
		return errSyntax
	default:
		r.mark(monthPart)
		r.month = n
	}
	return nil
}

// readPacked reads fields without separators: yymmdd with a year of any length, or else hhmm or hhmmss[.f].
func (r *reading) readPacked(text string, mustBeTime bool) (err error) {
	number := func(digits string) int64 {
		c := cursor(digits)
		n, _ := c.integer(64)
		return n
	}
	if point := strings.IndexByte(text, '.'); point >= 0 {
		r.clock.micros, err = cursor(text[point:]).fractionMicros()
		if err != nil {
			return err
		}
		text, mustBeTime = text[:point], true
	}
	switch n := len(text); {
	case n >= 6 && !mustBeTime && !r.has(dateParts):
		r.mark(dateParts)
		r.civil = civil{min(number(text[:n-4]), 1<<31-1), number(text[n-4 : n-2]), number(text[n-2:])}
		r.shortYear = r.shortYear || n == 6
	case n == 4 || n == 6:
		r.mark(clockPart)
		r.clock = clockFields{number(text[:2]), number(text[2:4]), number(text[4:]), r.clock.micros}
	default:
		return errSyntax
	}
	return nil
}

// settleDate applies the era or the implied century, and checks the parts of the date that were given.
func (r *reading) settleDate() error {
	switch {
	case !r.has(yearPart) || r.julianYear:
	case r.shortYear && !r.bc && r.year < 70:
		r.year += 2000
	case r.shortYear && !r.bc && r.year < 100:
		r.year += 1900
	case r.year <= 0:
		return errField
	case r.bc:
		r.year = 1 - r.year
	}
	if r.has(dayOfYearPart) {
		r.civil = civilOf(civil{r.year, 1, r.dayOfYear}.date())
	}
	switch {
	case r.has(monthPart) && (r.month < 1 || r.month > 12), r.has(dayPart) && (r.day < 1 || r.day > 31):
		return errMonthOrDay
	case r.has(dateParts) && !r.valid():
		return errField
	}
	return nil
}
