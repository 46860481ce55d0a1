package datetime

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

func TestLoadZoneAcceptsWhatSetTimeZoneDoes(t *testing.T) {
	newOracle(t, "UTC", Settings{}).compare(t, "set_config('TimeZone', %L, true)", []string{
		"utc", "GMT", "zulu", "america/new_york", "AMERICA/PORT-AU-PRINCE", "etc/gmt+3", "est5edt", ":Asia/Tokyo",
		"utc+3", "<+03>-3", "+03:30", "aaa-1bbb,M3.5.0,M10.5.0/3", "AAA+167", "AAA+168", "AAA+1:02:03",
		"AAA1BBB,M13.1.1,J1", "0", "3", "-5.5", "+9.75", "0.001", "168",
		"PST", "Local", "America", "Mars/Olympus", "../UTC", "Asia//Tokyo", "zone.tab",
	}, func(name []byte) ([]byte, error) {
		z, err := LoadZone(string(name))
		return []byte(z.Name()), err
	})
}

// TestZonesChangeWhenPostgreSQLsDo looks at both sides of changes, on the local clock and off it, in any era.
func TestZonesChangeWhenPostgreSQLsDo(t *testing.T) {
	o, random := newOracle(t, "UTC", Settings{DateStyle: Postgres}), rand.New(rand.NewPCG(3, 3))
	for _, name := range []string{
		"America/New_York", "Europe/London", "Europe/Moscow", "Australia/Lord_Howe", "Pacific/Apia", "America/St_Johns",
		"AAA5BBB", "AAA-10BBB-10:30,M10.5.0,M4.1.0/3", "AAA3BBB,J60/-1,300/26", "AAA3BBB,0/0,J365/25", "-5.5",
	} {
		o.setZone(t, name)
		var inputs []string
		for range *rounds / 5 {
			seconds := max(pick(random, o.Zone.periods...).start, -secondsPerEra) +
				pick[int64](random, 0, 0, 0, -3, 1, 600)*secondsPerEra
			seconds += o.Zone.at(seconds*microsPerSecond).offset*random.Int64N(2) + pick[int64](random, -3600, -1, 0, 1800)
			text := string(AppendTimestamp(nil, seconds*microsPerSecond, &Settings{}))
			inputs = append(inputs, text, text+" UTC", text+" MSK")
		}
		compareText(t, o, "timestamptz", inputs, ParseTimestampTZ, AppendTimestampTZ)
	}
}

func TestAbbreviationsArePostgreSQLs(t *testing.T) {
	o := newOracle(t, "UTC", Settings{})
	var inputs []string
	for _, row := range pgtest.Query(t, o.conn, "SELECT abbrev FROM pg_timezone_abbrevs") {
		inputs = append(inputs, "2020-01-15 12:00 "+row[0], "2020-07-15 12:00 "+row[0]+" DST")
	}
	if ours := len(standardAbbrevs) + len(summerAbbrevs) + len(shiftingAbbrevs); 2*ours != len(inputs) {
		t.Errorf("%d abbreviations, want %d", ours, len(inputs)/2)
	}
	compareText(t, o, "timestamptz", inputs, ParseTimestampTZ, AppendTimestampTZ)
}

// TestGuessedSpellings checks that any letter case would find a zone even without the system's database.
func TestGuessedSpellings(t *testing.T) {
	for _, key := range slices.Sorted(maps.Keys(systemZoneNames())) {
		name := systemZoneNames()[key]
		isZone := name[0] != key[0] && !strings.Contains(name, ".")
		if isZone && !slices.Contains(guessSpellings(key), name) {
			t.Errorf("%s is not among %q", name, guessSpellings(key))
		}
	}
}

func TestCalendarMatchesGo(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 10 * *rounds {
		date := julianDay0 + random.Int64N(pick[int64](random, 3_000_000, endDate-julianDay0))
		want := time.Unix((date-unixEpochDay)*secondsPerDay, 0).UTC()
		_, isoWeek := want.ISOWeek()
		c := civilOf(date)
		got := fmt.Sprint(c.year, c.month, c.day, weekday(date), calendarField(week, date), c.date())
		if want := fmt.Sprint(want.Year(), int(want.Month()), want.Day(), int(want.Weekday()), isoWeek, date); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	if got := FromTime(time.Date(2000, 1, 1, 0, 0, 1, 0, time.UTC)); got != microsPerSecond {
		t.Errorf("a second into 2000 is %d", got)
	}
}
