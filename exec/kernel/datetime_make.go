package kernel

import (
	"time"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	register(nullary(func(site *Site) int64 { return site.Settings.Now }), "now()", "transaction_timestamp()")
	register(nullary(func(*Site) int64 { return datetime.FromTime(time.Now()) }), "clock_timestamp()")
	register(appendingAt(appendTimeOfDay), "timeofday()")
	register(unary(datetime.FromUnix), "to_timestamp(float8)")

	register(fromDateFields(func(f dateFields) (int64, error) {
		return datetime.MakeDate(f.int(0), f.int(1), f.int(2))
	}), "make_date(int4,int4,int4)")
	register(fromDateFields(func(f dateFields) (int64, error) {
		return datetime.MakeTime(f.int(0), f.int(1), f.float(2))
	}), "make_time(int4,int4,float8)")
	register(fromDateFields(func(f dateFields) (datetime.Interval, error) {
		return datetime.MakeInterval(f.int(0), f.int(1), f.int(2), f.int(3), f.int(4), f.int(5), f.float(6))
	}), "make_interval(int4,int4,int4,int4,int4,int4,float8)")
	register(fromDateFields(func(f dateFields) (int64, error) { return f.timestamp() }),
		"make_timestamp(int4,int4,int4,int4,int4,float8)")
	register(makeTimestampTZ,
		"make_timestamptz(int4,int4,int4,int4,int4,float8)", "make_timestamptz(int4,int4,int4,int4,int4,float8,text)")
}

var timeOfDayTemplate = datetime.ParseTemplate("Dy Mon DD HH24:MI:SS.US YYYY TZ")

func appendTimeOfDay(site *Site, dst []byte, _ []*value.Vector, _ int32) ([]byte, error) {
	return timeOfDayTemplate.AppendTimestampTZ(dst, datetime.FromTime(time.Now()), site.Settings.Zone), nil
}

// dateFields is one row of a constructor's arguments.
type dateFields struct {
	args []*value.Vector
	row  int32
}

func (f dateFields) int(i int) int64     { return f.args[i].Ints[f.row] }
func (f dateFields) float(i int) float64 { return f.args[i].Floats[f.row] }

func (f dateFields) timestamp() (int64, error) {
	return datetime.MakeTimestamp(f.int(0), f.int(1), f.int(2), f.int(3), f.int(4), f.float(5))
}

// fromDateFields lifts a constructor with any number of arguments.
func fromDateFields[R value.Element](construct func(dateFields) (R, error)) Factory {
	return func(*Site) (Kernel, error) {
		return func(args []*value.Vector, out *value.Vector, rows []int32) (err error) {
			result := value.Values[R](out)
			for _, row := range rows {
				result[row], err = construct(dateFields{args, row})
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func makeTimestampTZ(site *Site) (Kernel, error) {
	const zoneArg = 6
	zones := zoneCache{}
	return fromDateFields(func(f dateFields) (int64, error) {
		wall, err := f.timestamp()
		zone := site.Settings.Zone
		if err == nil && len(f.args) > zoneArg {
			zone, err = zones.get(f.args[zoneArg].Bytes[f.row], datetime.LookupZoneOrOffset)
		}
		if err != nil {
			return 0, err
		}
		return zone.Instant(wall)
	})(site)
}
