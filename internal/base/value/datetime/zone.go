package datetime

import (
	"math"
	"slices"
)

// Zone is a time zone: a table of the periods between its changes of offset. It is immutable, and nil is UTC.
//
// Daylight saving rules go on for ever, but repeat with the calendar. So the table ends with one whole 400-year era
// under the final rules, and a later instant is moved back into that era.
type Zone struct {
	name    string
	periods []period // never empty; the first has no beginning
	// index has, for each stretch of time from the first change on, the period in force when the stretch begins.
	index []uint16
	// cyclic says that the rules also reach back for ever, as those of a POSIX specification do.
	cyclic bool
	// home is set if this zone is an abbreviation that follows another zone's history.
	home *Zone
}

// period is a span of time with one offset. Its start is in seconds since 2000-01-01 UTC.
type period struct {
	start  int64
	offset int64 // seconds east of Greenwich
	abbrev string
	dst    bool
}

const (
	// The last era starts after every change that the time zone database spells out.
	lastEraYear   = 2100
	lastEraStart  = (daysPerEra/4 + 1) * secondsPerDay
	secondsPerEra = daysPerEra * secondsPerDay
	// tableEndYear leaves a margin, so that each period of the last era has a successor.
	tableEndYear = lastEraYear + yearsPerEra + 2
	// A stretch of the index is 194 days, which seldom holds more than one change.
	indexShift = 24
)

// UTC also does for a timestamp without time zone what any zone does for one with.
var UTC = fixedZone("UTC", "UTC", 0)

func fixedZone(name, abbrev string, offset int64) *Zone {
	return newZone(name, []period{{offset: offset, abbrev: abbrev}})
}

func newZone(name string, periods []period) *Zone {
	z := &Zone{name: name, periods: periods}
	periods[0].start = math.MinInt64
	for i := 2; i < len(periods); i++ {
		for periods[1].start+int64(len(z.index))<<indexShift < periods[i].start {
			z.index = append(z.index, uint16(i-1))
		}
	}
	return z
}

// IsAlsoCalled reports whether a name in the IANA database has z's rules.
func (z *Zone) IsAlsoCalled(name string) bool {
	other := loadIANAZone(lowerASCII(name))
	return other != nil && slices.Equal(z.orUTC().periods, other.periods)
}

func (z *Zone) orUTC() *Zone {
	if z == nil {
		return UTC
	}
	return z
}

// Name returns the zone's name as SHOW TimeZone prints it.
func (z *Zone) Name() string { return z.orUTC().name }

// fold moves an instant into the table by whole eras.
func (z *Zone) fold(seconds int64) int64 {
	if seconds < lastEraStart+secondsPerEra && !z.cyclic {
		return seconds
	}
	_, withinEra := floorDivMod(seconds-lastEraStart, secondsPerEra)
	return lastEraStart + withinEra
}

// find returns the number of the period that holds a folded instant.
func (z *Zone) find(seconds int64) int {
	last := len(z.periods) - 1
	if seconds >= z.periods[last].start {
		return last
	}
	if seconds < z.periods[1].start {
		return 0
	}
	i := int(z.index[(seconds-z.periods[1].start)>>indexShift])
	for z.periods[i+1].start <= seconds {
		i++
	}
	return i
}

// at returns the period in force at a timestamp with time zone.
func (z *Zone) at(ts int64) *period {
	z = z.orUTC()
	if len(z.periods) == 1 {
		return &z.periods[0]
	}
	return &z.periods[z.find(z.fold(floorDiv(ts, microsPerSecond)))]
}

// offsetOfWall returns the offset for a reading of the local clock, in seconds since 2000-01-01. A reading that a change
// skipped takes the offset from before the change, and one that it repeated takes the offset from after.
func (z *Zone) offsetOfWall(wall int64) int64 {
	z = z.orUTC()
	if z.home != nil {
		return z.periods[z.find(z.fold(wall-z.home.offsetOfWall(wall)))].offset
	}
	// Like PostgreSQL, assume that an offset is under a day, and that changes are two days apart.
	dayBefore := z.fold(wall - secondsPerDay)
	i := z.find(dayBefore)
	if i+1 < len(z.periods) {
		if next := &z.periods[i+1]; dayBefore+secondsPerDay-next.offset >= next.start {
			return next.offset
		}
	}
	return z.periods[i].offset
}

// isFixed reports whether the zone has only ever had one offset.
func (z *Zone) isFixed() bool {
	return !slices.ContainsFunc(z.periods, func(p period) bool { return p.offset != z.periods[0].offset })
}

// wall returns what the local clock shows at a finite instant. Neither this nor its inverse checks the range of the
// result, but int64 has room for any offset beyond either end.
func (z *Zone) wall(ts int64) int64 { return ts + z.at(ts).offset*microsPerSecond }

// instant returns when the local clock shows a finite reading.
func (z *Zone) instant(wall int64) int64 {
	z = z.orUTC()
	if len(z.periods) == 1 {
		return wall - z.periods[0].offset*microsPerSecond
	}
	return wall - z.offsetOfWall(floorDiv(wall, microsPerSecond))*microsPerSecond
}
