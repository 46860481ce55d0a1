package kernel

import (
	"cmp"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	registerIntComparisons("date,date", "time,time", "timestamp,timestamp", "timestamptz,timestamptz")
	registerComparisons(always(datetime.CompareIntervals), "interval,interval")

	registerWidening("date", "timestamp", func(_ *datetime.Zone, date int64) int64 {
		return datetime.UTC.ComparableMidnight(date)
	})
	registerWidening("date", "timestamptz", (*datetime.Zone).ComparableMidnight)
	registerWidening("timestamp", "timestamptz", (*datetime.Zone).ComparableInstant)

	for _, types := range [][]string{{"time", "interval"}, {"timestamp", "interval"}, {"timestamptz", "interval"}} {
		for _, firstEnd := range types {
			for _, secondEnd := range types {
				register(newOverlaps, "overlaps("+types[0]+","+firstEnd+","+types[0]+","+secondEnd+")")
			}
		}
	}
}

// registerWidening adds the comparisons between two types, and the conversion that a join on them applies to its keys.
// Unlike the cast, widen accepts a value beyond the wider type's range.
func registerWidening(narrow, wide string, widen func(*datetime.Zone, int64) int64) {
	register(unaryAt(func(site *Site, a int64) (int64, error) { return widen(site.Settings.Zone, a), nil }),
		"comparable_"+wide+"("+narrow+")")
	registerComparisons(func(site *Site, _ bool) (func(a, b int64) int, error) {
		return func(a, b int64) int { return cmp.Compare(widen(site.Settings.Zone, a), b) }, nil
	}, narrow+","+wide)
	registerComparisons(func(site *Site, _ bool) (func(a, b int64) int, error) {
		return func(a, b int64) int { return cmp.Compare(a, widen(site.Settings.Zone, b)) }, nil
	}, wide+","+narrow)
}

// timeSpan is one side of OVERLAPS. If only one of its ends is known, that is the start.
type timeSpan struct {
	start, end       int64
	hasStart, hasEnd bool
}

func newOverlaps(site *Site) (Kernel, error) {
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
		a, err := timeSpanAt(site, args[0], args[1], row)
		if err != nil {
			return err
		}
		b, err := timeSpanAt(site, args[2], args[3], row)
		if err != nil {
			return err
		}
		overlaps, known := a.overlaps(b)
		out.Ints[row], out.Nulls[row] = value.Truth(overlaps), !known
		return nil
	}), nil
}

// timeSpanAt reads a span from a start, and an end or a length.
func timeSpanAt(site *Site, starts, ends *value.Vector, row int32) (s timeSpan, err error) {
	s = timeSpan{start: starts.Ints[row], hasStart: !starts.Nulls[row], hasEnd: !ends.Nulls[row]}
	switch {
	case ends.Type.Layout == value.IntLayout:
		s.end = ends.Ints[row]
	case !s.hasStart || !s.hasEnd:
		s.hasEnd = false
	case starts.Type.Underlying() == value.Time:
		s.end, err = datetime.AddToTime(s.start, ends.Intervals[row])
	case starts.Type.Underlying() == value.Timestamp:
		s.end, err = datetime.UTC.Add(s.start, ends.Intervals[row])
	default:
		s.end, err = site.Settings.Zone.Add(s.start, ends.Intervals[row])
	}
	if !s.hasStart || s.hasEnd && s.start > s.end {
		s = timeSpan{s.end, s.start, s.hasEnd, s.hasStart}
	}
	return s, err
}

func (s timeSpan) overlaps(other timeSpan) (overlaps, known bool) {
	switch {
	case !s.hasStart || !other.hasStart:
		return false, false
	case s.start > other.start:
		return other.overlaps(s)
	case s.hasEnd && s.start < other.start && other.start < s.end:
		return true, true
	}
	return s.start == other.start, s.hasEnd && other.hasEnd
}
