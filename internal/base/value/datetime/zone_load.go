package datetime

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for systems without a time zone database
	"unicode"

	"pgsmj/internal/base/pgerr"
)

const (
	maxZoneName = 255
	// maxZoneHours bounds the offsets and times of a POSIX specification: just under a week.
	maxZoneHours = 167
)

// LoadZone returns the zone that a value of the TimeZone setting stands for: a name from the IANA database in any letter
// case, a POSIX specification, or a number of hours east of Greenwich.
func LoadZone(name string) (*Zone, error) {
	invalid := pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
	if hours, isNumber := parseHours(name); isNumber {
		if math.Abs(hours) < maxZoneHours+1 {
			return FixedZone(int(hours * 3600)), nil
		}
		return nil, invalid.WithDetail("UTC timezone offset is out of range.")
	}
	z := findZone(name)
	switch {
	case z == nil && !countsLeapSeconds(name):
		return nil, invalid
	case z == nil || z.at(0).offset%60 != 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" appears to use leap seconds`, name).
			WithDetail("PostgreSQL does not support leap seconds.")
	}
	return z, nil
}

// parseHours reads a number as C's strtod does, which unlike Go allows no underscores, and hexadecimal with no exponent.
func parseHours(text string) (hours float64, ok bool) {
	text = lowerASCII(strings.TrimLeft(text, " \t\n\v\f\r"))
	if strings.Contains(text, "x") && !strings.Contains(text, "p") {
		text += "p0"
	}
	hours, err := strconv.ParseFloat(text, 64)
	return hours, err == nil && !strings.Contains(text, "_")
}

// Some systems have two more copies of the database, in these folders. The first is the same, and the second counts leap seconds.
const posixFolder, leapFolder = "posix/", "right/"

func countsLeapSeconds(name string) bool {
	key, found := strings.CutPrefix(strings.TrimPrefix(lowerASCII(name), ":"), leapFolder)
	return found && loadIANAZone(key) != nil
}

// FixedZone returns a zone with a constant offset, named as PostgreSQL names it: <+05:30>-05:30.
func FixedZone(secondsEast int) *Zone {
	size := abs(int64(secondsEast))
	text := fmt.Sprintf("%02d:%02d:%02d", size/3600, size/60%60, size%60)
	text = strings.TrimSuffix(strings.TrimSuffix(text, ":00"), ":00")
	isoSign, posixSign := "+", "-"
	if secondsEast < 0 {
		isoSign, posixSign = posixSign, isoSign
	}
	return fixedZone("<"+isoSign+text+">"+posixSign+text, isoSign+text, int64(secondsEast))
}

// loadedZones maps lower-case IANA names to zones. POSIX specifications are not kept, as there is no end to them.
var loadedZones sync.Map

// findZone returns the zone with an IANA name or a POSIX specification, or nil.
func findZone(name string) *Zone {
	key := strings.TrimPrefix(lowerASCII(name), ":")
	if z, ok := loadedZones.Load(key); ok {
		return z.(*Zone)
	}
	if len(key) > maxZoneName {
		return nil
	}
	plain, inPOSIXFolder := strings.CutPrefix(key, posixFolder)
	if z := loadIANAZone(plain); z != nil {
		if inPOSIXFolder {
			z.name = posixFolder + z.name
		}
		loadedZones.Store(key, z)
		return z
	}
	if strings.HasPrefix(name, ":") || countsLeapSeconds(name) {
		return nil
	}
	return parsePOSIXZone(strings.Map(upperASCII, name))
}

func upperASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToUpper(r)
}

// loadIANAZone reads the zone with a lower-case name, from the system's database or else the embedded one. It may return nil.
func loadIANAZone(key string) *Zone {
	// Go would take the first two for UTC and the machine's zone, and ignore leap seconds.
	if key == "" || key == "local" || strings.HasPrefix(key, leapFolder) || strings.HasPrefix(key, posixFolder) {
		return nil
	}
	for _, spelling := range spellings(key) {
		if location, err := time.LoadLocation(spelling); err == nil {
			return newZone(spelling, periodsOf(location))
		}
	}
	return nil
}

// systemZoneNames maps the lower-case names in the system's database to their proper spelling.
var systemZoneNames = sync.OnceValue(func() map[string]string {
	names := map[string]string{}
	// What cannot be read is left to the embedded database.
	_ = fs.WalkDir(os.DirFS("/usr/share/zoneinfo"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names[strings.ToLower(path)] = path
		}
		return nil
	})
	return names
})

// spellings returns the ways in which the database may write a lower-case name.
func spellings(key string) []string {
	if name, ok := systemZoneNames()[key]; ok {
		return []string{name}
	}
	return guessSpellings(key)
}

// guessSpellings is for the embedded database, which cannot be listed. It follows the naming conventions:
// America/New_York, EST5EDT, US/Eastern, Etc/GMT+3.
func guessSpellings(key string) []string {
	if !fs.ValidPath(key) {
		return nil
	}
	upper, title := strings.ToUpper(key), titleCase(key)
	area, place, found := strings.Cut(key, "/")
	if !found {
		return []string{upper, title}
	}
	return []string{title, strings.ToUpper(area) + "/" + titleCase(place), titleCase(area) + "/" + strings.ToUpper(place)}
}

var irregularSpellings = strings.NewReplacer(
	"_Of_", "_of_", "_Es_", "_es_", "-Au-", "-au-", "Mcmurdo", "McMurdo", "Dumontdurville", "DumontDUrville",
	"Comodrivadavia", "ComodRivadavia", "Denoronha", "DeNoronha", "Easterisland", "EasterIsland",
	"Bajanorte", "BajaNorte", "Bajasur", "BajaSur", "Gb-", "GB-", "Knox_In", "Knox_IN",
)

func titleCase(name string) string {
	previous := '/'
	return irregularSpellings.Replace(strings.Map(func(r rune) rune {
		if !unicode.IsLetter(previous) {
			r = unicode.ToUpper(r)
		}
		previous = r
		return r
	}, name))
}

func periodsOf(location *time.Location) []period {
	var periods []period
	for t := (time.Time{}).In(location); t.Year() <= tableEndYear; {
		abbrev, offset := t.Zone()
		p := period{FromTime(t) / microsPerSecond, int64(offset), abbrev, t.IsDST()}
		if n := len(periods); n == 0 || p != (period{p.start, periods[n-1].offset, periods[n-1].abbrev, periods[n-1].dst}) {
			periods = append(periods, p)
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(t) { // where a rule applies, Go ends every year after 365 days
			end = t.Add(24 * time.Hour)
		}
		t = end
	}
	return periods
}
