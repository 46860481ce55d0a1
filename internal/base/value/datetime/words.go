package datetime

import (
	"strings"
	"time"
)

// unit is a measure of time, or something else that can be extracted from a value.
type unit uint8

// The units that a value can be truncated to come first, in order of size.
const (
	noUnit unit = iota
	microsecond
	millisecond
	second
	minute
	hour
	day
	week
	month
	quarter
	year
	decade
	century
	millennium
	zoneOffset
	zoneHour
	zoneMinute
	dayOfWeek
	isoDayOfWeek
	dayOfYear
	isoYear
	julian
	epoch
)

// The lengths of the units that have a fixed one.
var (
	microsIn = [...]int64{
		microsecond: 1, millisecond: microsPerMilli, second: microsPerSecond, minute: microsPerMinute, hour: microsPerHour,
	}
	yearsIn = [...]int64{year: 1, decade: 10, century: 100, millennium: 1000}
)

// significantLetters is how much of a unit's name is compared.
const significantLetters = 10

var units = bySpelling(map[unit]string{
	microsecond: "microsecon us usec usecs usecond useconds",
	millisecond: "millisecon ms msec msecs msecond mseconds",
	second:      "s sec secs second seconds",
	minute:      "m min mins minute minutes",
	hour:        "h hr hrs hour hours",
	day:         "d day days",
	week:        "w week weeks",
	month:       "mon mons month months",
	quarter:     "qtr quarter",
	year:        "y yr yrs year years",
	decade:      "dec decs decade decades",
	century:     "c cent century centuries",
	millennium:  "mil mils millennium millennia",
	zoneOffset:  "timezone",
	zoneHour:    "timezone_h",
	zoneMinute:  "timezone_m",
})

func unitNamed(word string) unit { return units[word[:min(len(word), significantLetters)]] }

// keyword is a word with a meaning in the text of a date or time.
type keyword struct {
	kind  keywordKind
	value int64
}

type keywordKind uint8

const (
	notKeyword   keywordKind = iota
	noiseWord                // at, on
	monthWord                // value is the month
	weekdayWord              // ignored
	meridiemWord             // value is the hours that it adds
	eraWord                  // value is 1 for BC
	dstWord                  // moves the zone before it an hour east
	labelWord                // value is the unit of the number that follows
	timeLabel                // the T of ISO 8601
	dayWord                  // value is days after today
	constantWord             // value is the timestamp
	nowWord
	midnightWord
)

var keywords = func() map[string]keyword {
	spellings := map[keyword]string{
		{noiseWord, 0}: "at on", {dstWord, 0}: "dst", {timeLabel, 0}: "t", {nowWord, 0}: "now",
		{meridiemWord, 0}: "am", {meridiemWord, 12}: "pm", {eraWord, 0}: "ad", {eraWord, 1}: "bc",
		{dayWord, -1}: "yesterday", {dayWord, 0}: "today", {dayWord, 1}: "tomorrow", {midnightWord, 0}: "allballs",
		{weekdayWord, 0}: "sun sunday mon monday tue tues tuesday wed weds wednesday thu thur thurs thursday " +
			"fri friday sat saturday",
		{monthWord, int64(time.September)}: "sept",

		{constantWord, unixEpoch}:            "epoch",
		{constantWord, TimestampInfinity}:    "infinity +infinity",
		{constantWord, TimestampNegInfinity}: "-infinity",
	}
	for m := time.January; m <= time.December; m++ {
		name := strings.ToLower(m.String())
		spellings[keyword{monthWord, int64(m)}] += " " + name + " " + name[:3]
	}
	for u, words := range map[unit]string{
		year: "y", month: "m", day: "d", hour: "h", minute: "mm", second: "s", julian: "j jd julian",
		dayOfWeek: "dow", isoDayOfWeek: "isodow", dayOfYear: "doy", isoYear: "isoyear",
	} {
		spellings[keyword{labelWord, int64(u)}] = words
	}
	return bySpelling(spellings)
}()

// bySpelling inverts a table that lists the words for each meaning.
func bySpelling[T comparable](spellings map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, words := range spellings {
		for word := range strings.FieldsSeq(words) {
			meanings[word] = meaning
		}
	}
	return meanings
}

// lowerASCII leaves other letters alone, some of which Unicode would turn into ASCII ones.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}
