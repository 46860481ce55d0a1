package kernel

import (
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	register(unary(datetime.UTC.Midnight), "timestamp(date)")
	register(castInSessionZone((*datetime.Zone).Midnight), "timestamptz(date)")
	register(castInSessionZone((*datetime.Zone).Instant), "timestamptz(timestamp)", "timezone(timestamp)")
	register(castInSessionZone((*datetime.Zone).Wall), "timestamp(timestamptz)", "timezone(timestamptz)")
	register(unary(func(ts int64) (int64, error) { return datetime.UTC.Date(ts), nil }), "date(timestamp)")
	register(castInSessionZone(func(z *datetime.Zone, ts int64) (int64, error) { return z.Date(ts), nil }),
		"date(timestamptz)")
	register(func(*Site) (Kernel, error) { return timeOfDayIn(datetime.UTC), nil }, "time(timestamp)")
	register(func(site *Site) (Kernel, error) { return timeOfDayIn(site.Settings.Zone), nil }, "time(timestamptz)")
	register(unary(datetime.Interval.Clock), "time(interval)")
	register(unary(func(clock int64) (datetime.Interval, error) { return datetime.Interval{Micros: clock}, nil }),
		"interval(time)")
	register(binary(datetime.DateAndTime), "timestamp(date,time)")

	register(binary(func(clock, typmod int64) (int64, error) { return datetime.RoundTime(clock, int32(typmod)), nil }),
		"time(time,int4)")
	register(binary(func(ts, typmod int64) (int64, error) { return datetime.RoundTimestamp(ts, int32(typmod)) }),
		"timestamp(timestamp,int4)", "timestamptz(timestamptz,int4)")
	register(binary(func(iv datetime.Interval, typmod int64) (datetime.Interval, error) {
		return iv.WithTypmod(int32(typmod))
	}), "interval(interval,int4)")
}

func castInSessionZone(cast func(*datetime.Zone, int64) (int64, error)) Factory {
	return unaryAt(func(site *Site, a int64) (int64, error) { return cast(site.Settings.Zone, a) })
}

// timeOfDayIn casts timestamps to times, and the infinities to NULL.
func timeOfDayIn(zone *datetime.Zone) Kernel {
	return func(args []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			if ts := args[0].Ints[row]; datetime.IsFiniteTimestamp(ts) {
				out.Ints[row] = zone.Clock(ts)
			} else {
				out.Nulls[row] = true
			}
		}
		return nil
	}
}
