package datetime

import (
	"strings"

	"pgsmj/internal/base/pgerr"
)

// reading gathers a date and time from its tokens, left to right, by the rules in appendix B of PostgreSQL's manual.
//
// What a token means depends on the parts seen so far. In "Jan 8 99 040506 PST" the 8 is a day because only the month
// is known, the 99 is the year because nothing else of the date is missing, and 040506 is a time because the date is
// complete. No part may be given twice.
type reading struct {
	settings *Settings
	timeOnly bool // the date is optional, so bare digits are a time

	seen     parts
	repeated bool
	label    keyword // says what the next number is

	civil
	dayOfYear int64
	clock     clockFields
	offset    int64 // seconds east, unless there is a zone
	zone      *Zone
	constant  int64
	meridiem  int64

	namedMonth, shortYear, julianYear, bc bool
}

// parts is a set of the things that a text can specify.
type parts uint16

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	dayOfYearPart
	weekdayPart
	eraPart
	clockPart
	meridiemPart
	zonePart
	summerPart   // the zone is a summer time
	shiftingPart // the zone is one of shiftingAbbrevs
	dstWordPart
	constantPart

	dateParts = yearPart | monthPart | dayPart
)

func (r *reading) has(p parts) bool { return r.seen&p == p }

func (r *reading) mark(p parts) {
	r.repeated = r.repeated || r.seen&p != 0
	r.seen |= p
}

func (r *reading) readTimestamp(text []byte, room int) error {
	if err := r.read(text, room); err != nil || r.has(constantPart) {
		return err
	}
	if !r.has(dateParts) || r.strayDST() {
		return errSyntax
	}
	return nil
}

func (r *reading) readTime(text []byte) error {
	if err := r.read(text, dateRoom); err != nil {
		return err
	}
	if !r.clock.withinDay() {
		return errField
	}
	// The zone is of no consequence, but it must be possible to tell its offset. Today will do, except for a full name.
	needsDate := r.seen&dateParts != 0 && (!r.has(zonePart) || r.has(shiftingPart)) ||
		r.zone != nil && !r.has(shiftingPart) && !r.zone.isFixed()
	if !r.has(clockPart) || r.strayDST() || needsDate && !r.has(dateParts) {
		return errSyntax
	}
	return nil
}

// strayDST reports whether the word DST lacks an offset to modify.
func (r *reading) strayDST() bool { return r.has(dstWordPart) && (r.zone != nil || !r.has(zonePart)) }

func (r *reading) read(text []byte, room int) error {
	tokens, err := tokenize(text, room)
	if err != nil {
		return err
	}
	for i, t := range tokens {
		// Before a time, a date can only come first, and only if what follows leaves no doubt.
		mayBeDate := i == 0 && len(tokens) > 1 &&
			(tokens[len(tokens)-1].shape == compoundShape || t.shape == compoundShape && tokens[1].shape == clockShape)
		switch t.shape {
		case numberShape:
			err = r.readNumber(t.text, mayBeDate)
		case clockShape:
			err = r.readClock(t.text)
		case compoundShape:
			err = r.readCompound(t.text, mayBeDate)
		case signedShape:
			err = r.readOffset(t.text)
		case wordShape:
			err = r.readWord(t.text)
		}
		if err != nil {
			return err
		}
		if r.repeated {
			return errSyntax
		}
	}
	switch {
	case r.label.kind != notKeyword:
		return errSyntax
	case r.has(constantPart):
		return nil
	}
	if err := r.settleDate(); err != nil {
		return err
	}
	if r.has(meridiemPart) {
		if r.clock.hour > 12 {
			return errField
		}
		r.clock.hour = r.clock.hour%12 + r.meridiem
	}
	return nil
}

// takeTimeLabel uses up a T, and reports false if there is another label instead.
func (r *reading) takeTimeLabel() bool {
	kind := r.label.kind
	r.label = keyword{}
	return kind == notKeyword || kind == timeLabel
}

func (r *reading) readClock(text string) (err error) {
	if !r.takeTimeLabel() {
		return errSyntax
	}
	r.clock, err = scanClock(cursor(text), false)
	if err != nil {
		return err
	}
	if r.clock.hour > 1<<31-1 || !r.timeOnly && !r.clock.withinDay() {
		return errField
	}
	r.mark(clockPart)
	return nil
}

func (r *reading) readOffset(text string) (err error) {
	r.mark(zonePart)
	r.offset, err = scanOffset(cursor(text))
	return err
}

// readCompound reads a date, a zone's name, or digits that run into a negative offset.
func (r *reading) readCompound(text string, mayBeDate bool) error {
	labelled := !r.timeOnly && r.label.kind != notKeyword
	switch {
	case labelled && r.label == julianLabel:
		rest := cursor(text)
		if err := r.readJulianDay(&rest); err != nil {
			return err
		}
		r.mark(clockPart)
		return r.readOffset(string(rest))
	case r.timeOnly && mayBeDate, !r.timeOnly && !labelled && !r.has(monthPart|dayPart):
		return r.readDate(text)
	case !labelled && !isDigit(text[0]):
		r.mark(zonePart)
		r.zone = findZone(text)
		if r.zone == nil {
			return errUnknownZone(text)
		}
		return nil
	}
	minus := strings.IndexByte(text, '-')
	if labelled && !r.takeTimeLabel() || r.has(clockPart) || minus < 0 {
		return errSyntax
	}
	if err := r.readOffset(text[minus:]); err != nil {
		return err
	}
	return r.readPacked(text[:minus], r.timeOnly)
}

func (r *reading) readWord(word string) error {
	if r.readAbbrev(word) {
		return nil
	}
	k := keywords[word]
	if r.timeOnly && (k.kind == monthWord || k.kind == weekdayWord || k.kind == dayWord || k.kind == constantWord) {
		return errSyntax
	}
	switch k.kind {
	case noiseWord:
	case monthWord:
		r.readMonthName(k.value)
	case weekdayWord:
		r.mark(weekdayPart)
	case meridiemWord:
		r.mark(meridiemPart)
		r.meridiem = k.value
	case eraWord:
		r.mark(eraPart)
		r.bc = k.value == 1
	case dstWord:
		r.mark(dstWordPart | summerPart)
		r.offset += 3600
	case labelWord, timeLabel:
		if r.label.kind != notKeyword || k.kind == timeLabel && !r.timeOnly && !r.has(dateParts) {
			return errSyntax
		}
		r.label = k
	case dayWord:
		r.mark(dateParts)
		r.civil = civilOf(r.settings.Today() + k.value)
	case constantWord:
		r.mark(constantPart | dateParts | clockPart | zonePart)
		r.constant = k.value
	case nowWord:
		r.readNow()
	case midnightWord:
		r.mark(clockPart | zonePart)
	case notKeyword:
		r.mark(zonePart)
		r.zone = findZone(word)
		if r.zone == nil {
			return errSyntax
		}
	}
	return nil
}

func (r *reading) readAbbrev(word string) bool {
	if offset, kind, found := fixedAbbrev(word); found {
		r.mark(kind)
		r.offset = offset
		return true
	}
	zone := shiftingZone(word)
	if zone != nil {
		r.mark(zonePart | shiftingPart)
		r.zone = zone
	}
	return zone != nil
}

func (r *reading) readMonthName(month int64) {
	// In "8 Jan", the number was taken for a month too soon.
	if r.seen&(monthPart|dayPart) == monthPart && !r.namedMonth && 1 <= r.month && r.month <= 31 {
		r.mark(dayPart)
		r.day = r.month
	} else {
		r.mark(monthPart)
	}
	r.month, r.namedMonth = month, true
}

func (r *reading) readNow() {
	now, zone := r.settings.Now, r.settings.Zone
	date, clock := splitTimestamp(zone.wall(now))
	r.civil, r.clock, r.offset = civilOf(date), clockFieldsOf(clock), zone.at(now).offset
	r.mark(clockPart)
	if !r.timeOnly {
		r.mark(dateParts | zonePart)
	}
}

func clockFieldsOf(clock int64) clockFields {
	seconds := clock / microsPerSecond
	return clockFields{seconds / 3600, seconds / 60 % 60, seconds % 60, clock % microsPerSecond}
}

// zoneOffset returns the offset of a complete reading.
func (r *reading) zoneOffset() int64 {
	zone := r.zone
	if !r.has(zonePart) {
		zone = r.settings.Zone
	} else if zone == nil {
		return r.offset
	}
	return zone.offsetOfWall(r.date()*secondsPerDay + (r.clock.total()-r.clock.micros)/microsPerSecond)
}

func (r *reading) timestamp(text []byte, offset int64) (int64, error) {
	if r.has(constantPart) {
		return r.constant, nil
	}
	var c checked
	ts := c.add(c.mul(r.date(), microsPerDay), r.clock.total()-offset*microsPerSecond)
	if c.overflow || !timestampInRange(ts) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, text)
	}
	return ts, nil
}
