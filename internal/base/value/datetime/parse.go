package datetime

import "pgsmj/internal/base/pgerr"

// ParseDate reads a date. A time and a zone may follow it, and are ignored.
func ParseDate(text []byte, s *Settings) (int64, error) {
	if date, rest, ok := isoDate(text); ok && len(rest) == 0 {
		return date, nil
	}
	r := reading{settings: s}
	if err := r.readTimestamp(text, dateRoom); err != nil {
		return 0, describe(err, "date", text)
	}
	if r.has(constantPart) {
		return UTC.Date(r.constant), nil
	}
	if date := r.date(); dateInRange(date) {
		return date, nil
	}
	return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `date out of range: "%s"`, text)
}

// ParseTime reads a time of day. A date and a zone may come with it, and are ignored.
func ParseTime(text []byte, s *Settings) (int64, error) {
	if clock, rest, ok := isoClock(text); ok && len(rest) == 0 {
		return clock, nil
	}
	r := reading{settings: s, timeOnly: true}
	if err := r.readTime(text); err != nil {
		return 0, describe(err, "time", text)
	}
	return r.clock.total(), nil
}

// ParseTimestamp reads a timestamp without time zone. A zone in the text is ignored.
func ParseTimestamp(text []byte, s *Settings) (int64, error) {
	if wall, rest, ok := isoTimestamp(text); ok && len(rest) == 0 {
		return wall, nil
	}
	r := reading{settings: s}
	if err := r.readTimestamp(text, timestampRoom); err != nil {
		return 0, describe(err, "timestamp", text)
	}
	return r.timestamp(text, 0)
}

// ParseTimestampTZ reads a timestamp with time zone. Without a zone, the text is in the session's.
func ParseTimestampTZ(text []byte, s *Settings) (int64, error) {
	if wall, rest, ok := isoTimestamp(text); ok {
		if len(rest) == 0 {
			return s.Zone.instant(wall), nil
		}
		if offset, ok := isoOffset(rest); ok {
			return wall - offset*microsPerSecond, nil
		}
	}
	r := reading{settings: s}
	if err := r.readTimestamp(text, timestampRoom); err != nil {
		return 0, describe(err, "timestamp with time zone", text)
	}
	return r.timestamp(text, r.zoneOffset())
}

// The functions below are the fast path, for the plainest ISO 8601. They leave every doubt, and every error, to reading.

// isoDate reads yyyy-mm-dd.
func isoDate(text []byte) (date int64, rest []byte, ok bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return 0, nil, false
	}
	high, low := twoDigits(text), twoDigits(text[2:])
	c := civil{100*high + low, twoDigits(text[5:]), twoDigits(text[8:])}
	if high|low < 0 || c.year == 0 || !c.valid() {
		return 0, nil, false
	}
	return c.date(), text[10:], true
}

// isoClock reads hh:mm:ss, and up to six digits of a fraction.
func isoClock(text []byte) (clock int64, rest []byte, ok bool) {
	if len(text) < 8 || text[2] != ':' || text[5] != ':' {
		return 0, nil, false
	}
	f, rest := clockFields{hour: twoDigits(text), minute: twoDigits(text[3:]), second: twoDigits(text[6:])}, text[8:]
	if len(rest) > 0 && rest[0] == '.' {
		rest = rest[1:]
		for weight := int64(microsPerSecond / 10); weight > 0 && len(rest) > 0 && isDigit(rest[0]); weight /= 10 {
			f.micros += weight * int64(rest[0]-'0')
			rest = rest[1:]
		}
	}
	return f.total(), rest, f.hour|f.minute|f.second >= 0 && f.hour < 24 && f.minute < 60 && f.second < 60
}

func isoTimestamp(text []byte) (wall int64, rest []byte, ok bool) {
	date, rest, ok := isoDate(text)
	if len(rest) == 0 {
		return date * microsPerDay, nil, ok
	}
	clock, after, ok := isoClock(rest[1:])
	return date*microsPerDay + clock, after, ok && (rest[0] == ' ' || rest[0] == 'T')
}

// isoOffset reads Z, +hh or +hh:mm, which must be the whole text.
func isoOffset(text []byte) (offset int64, ok bool) {
	var minutes int64
	switch {
	case len(text) == len("+hh:mm") && text[3] == ':':
		minutes = twoDigits(text[4:])
	case len(text) != len("+hh"):
		return 0, string(text) == "Z"
	}
	hours := twoDigits(text[1:])
	offset, ok = hours*3600+minutes*60, hours|minutes >= 0 && hours <= 15 && minutes < 60
	if text[0] == '-' {
		return -offset, ok
	}
	return offset, ok && text[0] == '+'
}

// twoDigits returns the number that the text starts with, or -1.
func twoDigits(text []byte) int64 {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return -1
	}
	return int64(text[0]-'0')*10 + int64(text[1]-'0')
}
