//go:build !serverless

package datetime

import "testing"

var oddZoneNames = []string{
	"US/Eastern", "us/eastern", "europe/kiev", "Europe/Kyiv", "ASIA/CALCUTTA", "america/argentina/comodrivadavia", "nz-chat", "w-su", "gb-eire",
	"etc/utc", "Etc/GMT-14", "Etc/GMT-15", "GMT+0", "gmt-0", "GMT+3", "gmt0", "UTC0", "Factory", "Universal",
	"EST", "CET", "MET", "EET", "WET", "MST", "HST", "PST8PDT", "IST", "MSK", "Z", "EDT", "Japan", "Eire",
	"posix", "posix/", "posix/posix/UTC", "posix/Nowhere", "posix/AAA3",
	"right/Nowhere", "leapseconds", "tzdata.zi", "iso3166.tab", "zone1970.tab",
	"../zoneinfo/UTC", "Asia/../UTC", "./UTC", "/UTC", "/usr/share/zoneinfo/UTC", "../../../etc/localtime", "Asia/Tokyo/", "Asia/", `Asia\Tokyo`, ".", "..",
	":UTC", "::UTC", ":", ":AAA3", ":EST5EDT", " UTC", "UTC ", "", " ", "Asia/Tokyo+3", "Europe/Nowhere-2", "é3", "Ｕtc", "ſ3", "\u212Aa3", "Asia/To\u212Ayo",
	"A3", "<>3", "<A B>3", "<A3", "AAA3<>", "AAA3B", "AAA3BBB2", "AAA3BBB,M3.2.0", "AAA3BBB2;M3.2.0,M11.1.0", "AAA3BBB;M3.2.0,M11.1.0", "AAA3,M3.2.0,M11.1.0",
	"AAA-24", "AAA25", "AAA3:60", "AAA3:00:60", "AAA3:00:61", "AAA+-3", "AAA 3", "AAA3 ", "UTC+05:30", "UTC+0530", "+0530", "+05:30", "-05", "5:30",
	"AAA3BBB,J0,J100", "AAA3BBB,0,365", "AAA3BBB,M3.2.0/167,M11.1.0/-167", "AAA3BBB,M3.2.0,M3.2.0", "AAA3BBB3,M3.2.0,M3.2.0",
	"1e1", "0x10", "1_0", "inf", "nan", "3 ", " 3", "\t3", ".5", "5.", "-0", "167.99", "-167.99", "1e-400",
}

func TestOddZoneNames(t *testing.T) {
	o := newOracle(t, "UTC", Settings{})
	for _, moment := range []string{"2024-01-15 12:00", "2024-07-15 12:00"} {
		ts, err := ParseTimestampTZ([]byte(moment), &o.Settings)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range oddZoneNames {
			o.compare(t, "timestamptz '"+moment+"Z' AT TIME ZONE %L", []string{name}, func(name []byte) ([]byte, error) {
				z, err := LookupZone(string(name))
				return AppendTimestamp(nil, z.wall(ts), &o.Settings), err
			})
			compareText(t, o, "timestamptz", []string{moment + " " + name}, ParseTimestampTZ, AppendTimestampTZ)
		}
	}
	for _, name := range oddZoneNames {
		o.compare(t, "set_config('TimeZone', %L, true) || ' ' || timestamptz '2024-07-15 12:00Z'", []string{name}, func(name []byte) ([]byte, error) {
			z, err := LoadZone(string(name))
			ts, _ := ParseTimestampTZ([]byte("2024-07-15 12:00Z"), &o.Settings)
			return AppendTimestampTZ([]byte(z.Name()+" "), ts, &Settings{Zone: z}), err
		})
	}
}
