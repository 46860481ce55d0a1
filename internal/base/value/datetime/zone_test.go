//go:build !serverless

package datetime

import (
	"math/rand/v2"
	"testing"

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
