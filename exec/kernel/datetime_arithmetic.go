package kernel

import (
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	registerCommutative("+", "date", "int4", binary(datetime.AddDays))
	register(binary(func(date, days int64) (int64, error) { return datetime.AddDays(date, -days) }), "-(date,int4)")
	register(binary(datetime.SubDates), "-(date,date)")
	registerCommutative("+", "date", "time", binary(datetime.DateAndTime))
	registerCommutative("+", "date", "interval", binary(fromMidnight(datetime.UTC.Add)))
	register(binary(fromMidnight(datetime.UTC.Sub)), "-(date,interval)")

	registerCommutative("+", "time", "interval", binary(datetime.AddToTime))
	register(binary(datetime.SubFromTime), "-(time,interval)")
	register(binary(func(a, b int64) (datetime.Interval, error) { return datetime.Interval{Micros: a - b}, nil }),
		"-(time,time)")

	registerCommutative("+", "timestamp", "interval", binary(datetime.UTC.Add))
	register(binary(datetime.UTC.Sub), "-(timestamp,interval)")
	registerCommutative("+", "timestamptz", "interval", inSessionZone((*datetime.Zone).Add))
	register(inSessionZone((*datetime.Zone).Add), "date_add(timestamptz,interval)")
	register(inSessionZone((*datetime.Zone).Sub), "-(timestamptz,interval)", "date_subtract(timestamptz,interval)")
	register(binary(datetime.SubTimestamps), "-(timestamp,timestamp)", "-(timestamptz,timestamptz)")
	register(ternaryAt(func(_ *Site, stride datetime.Interval, ts, origin int64) (int64, error) {
		return datetime.Bin(stride, ts, origin)
	}), "date_bin(interval,timestamp,timestamp)", "date_bin(interval,timestamptz,timestamptz)")

	register(binary(datetime.UTC.Age), "age(timestamp,timestamp)")
	register(inSessionZone((*datetime.Zone).Age), "age(timestamptz,timestamptz)")
	register(unaryAt(func(site *Site, ts int64) (datetime.Interval, error) {
		return datetime.UTC.Age(datetime.UTC.ComparableMidnight(site.Settings.Today()), ts)
	}), "age(timestamp)")
	register(unaryAt(func(site *Site, ts int64) (datetime.Interval, error) {
		return site.Settings.Zone.Age(site.Settings.Zone.ComparableMidnight(site.Settings.Today()), ts)
	}), "age(timestamptz)")

	register(unary(datetime.Interval.Neg), "-(interval)")
	register(binary(datetime.Interval.Add), "+(interval,interval)")
	register(binary(datetime.Interval.Sub), "-(interval,interval)")
	registerCommutative("*", "interval", "float8", binary(datetime.Interval.Mul))
	register(binary(datetime.Interval.Div), "/(interval,float8)")
	register(unary(datetime.Interval.JustifyHours), "justify_hours(interval)")
	register(unary(datetime.Interval.JustifyDays), "justify_days(interval)")
	register(unary(datetime.Interval.Justify), "justify_interval(interval)")
}

// registerCommutative adds an operator over two different types, in both orders.
func registerCommutative(symbol, left, right string, factory Factory) {
	register(factory, symbol+"("+left+","+right+")")
	register(func(site *Site) (Kernel, error) {
		kernel, err := factory(site)
		swapped := make([]*value.Vector, 2)
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			swapped[0], swapped[1] = args[1], args[0]
			return kernel(swapped, out, rows)
		}, err
	}, symbol+"("+right+","+left+")")
}

// inSessionZone lifts a method of Zone.
func inSessionZone[A, B, R value.Element](f func(*datetime.Zone, A, B) (R, error)) Factory {
	return binaryAt(func(site *Site, a A, b B) (R, error) { return f(site.Settings.Zone, a, b) })
}

type timestampShift = func(int64, datetime.Interval) (int64, error)

// fromMidnight makes a function of a timestamp take a date.
func fromMidnight(shift timestampShift) timestampShift {
	return func(date int64, iv datetime.Interval) (int64, error) {
		ts, err := datetime.UTC.Midnight(date)
		if err != nil {
			return 0, err
		}
		return shift(ts, iv)
	}
}
