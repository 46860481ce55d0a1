package kernel

import "pgsmj/internal/base/value/datetime"

func init() {
	register(atNamedZone((*datetime.Zone).Instant), "timezone(text,timestamp)")
	register(atNamedZone((*datetime.Zone).Wall), "timezone(text,timestamptz)")
	register(atZoneOffset(-1), "timezone(interval,timestamp)")
	register(atZoneOffset(1), "timezone(interval,timestamptz)")
	register(shiftInNamedZone((*datetime.Zone).Add), "date_add(timestamptz,interval,text)")
	register(shiftInNamedZone((*datetime.Zone).Sub), "date_subtract(timestamptz,interval,text)")
	register(truncateInNamedZone, "date_trunc(text,timestamptz,text)")
}

// maxCachedZones bounds a cache when every row has a POSIX specification of its own, each with a table of 30 KB.
const maxCachedZones = 64

// zoneCache spares a kernel from looking up the same few names for every row.
type zoneCache map[string]*datetime.Zone

func (c zoneCache) get(name []byte, lookup func(string) (*datetime.Zone, error)) (*datetime.Zone, error) {
	if zone, ok := c[string(name)]; ok {
		return zone, nil
	}
	zone, err := lookup(string(name))
	if err != nil {
		return nil, err
	}
	if len(c) == maxCachedZones {
		clear(c)
	}
	c[string(name)] = zone
	return zone, nil
}

func atNamedZone(convert func(*datetime.Zone, int64) (int64, error)) Factory {
	return func(site *Site) (Kernel, error) {
		zones := zoneCache{}
		return binary(func(name []byte, ts int64) (int64, error) {
			if !datetime.IsFiniteTimestamp(ts) { // even if the zone is unknown
				return ts, nil
			}
			zone, err := zones.get(name, datetime.LookupZone)
			if err != nil {
				return 0, err
			}
			return convert(zone, ts)
		})(site)
	}
}

func atZoneOffset(sign int64) Factory {
	return binaryAt(func(site *Site, offset datetime.Interval, ts int64) (int64, error) {
		return datetime.Shift(ts, offset, sign, &site.Settings.Settings)
	})
}

func shiftInNamedZone(shift func(*datetime.Zone, int64, datetime.Interval) (int64, error)) Factory {
	return func(site *Site) (Kernel, error) {
		zones := zoneCache{}
		return ternaryAt(func(_ *Site, ts int64, iv datetime.Interval, name []byte) (int64, error) {
			zone, err := zones.get(name, datetime.LookupZone)
			if err != nil {
				return 0, err
			}
			return shift(zone.Home(), ts, iv)
		})(site)
	}
}

func truncateInNamedZone(site *Site) (Kernel, error) {
	var last lastField
	zones := zoneCache{}
	return ternaryAt(func(_ *Site, field []byte, ts int64, name []byte) (int64, error) {
		if !datetime.IsFiniteTimestamp(ts) {
			return ts, nil
		}
		zone, err := zones.get(name, datetime.LookupZone)
		if err != nil {
			return 0, err
		}
		return zone.Home().Truncate(last.named(field), ts)
	})(site)
}
