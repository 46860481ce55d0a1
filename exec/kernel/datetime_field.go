package kernel

import (
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	register(extractor(datetime.ExtractFromDate), "extract(text,date)")
	register(extractor(func(f datetime.Field, date int64) (datetime.Quantity, error) {
		ts, err := datetime.UTC.Midnight(date)
		if err != nil {
			return datetime.Quantity{}, err
		}
		return datetime.ExtractFromTimestamp(f, ts)
	}), "date_part(text,date)")
	register(extractor(datetime.ExtractFromTime), "extract(text,time)", "date_part(text,time)")
	register(extractor(datetime.ExtractFromTimestamp), "extract(text,timestamp)", "date_part(text,timestamp)")
	register(func(site *Site) (Kernel, error) { return extractor(site.Settings.Zone.Extract)(site) },
		"extract(text,timestamptz)", "date_part(text,timestamptz)")
	register(extractor(datetime.ExtractFromInterval), "extract(text,interval)", "date_part(text,interval)")

	register(truncator(datetime.TruncateTimestamp), "date_trunc(text,timestamp)")
	register(func(site *Site) (Kernel, error) { return truncator(site.Settings.Zone.Truncate)(site) },
		"date_trunc(text,timestamptz)")
	register(truncator(datetime.TruncateInterval), "date_trunc(text,interval)")

	register(finiteness(datetime.IsFiniteDate), "isfinite(date)")
	register(finiteness(datetime.IsFiniteTimestamp), "isfinite(timestamp)", "isfinite(timestamptz)")
	register(finiteness(datetime.Interval.IsFinite), "isfinite(interval)")
}

// lastField remembers a field's name, which is nearly always a constant. The zero Field is that of the empty name.
type lastField struct {
	name  string
	field datetime.Field
}

func (l *lastField) named(name []byte) datetime.Field {
	if string(name) != l.name {
		l.name = string(name)
		l.field = datetime.FieldNamed(l.name)
	}
	return l.field
}

// extractor serves both extract and date_part, which differ in their result's type.
func extractor[T value.Element](extract func(datetime.Field, T) (datetime.Quantity, error)) Factory {
	return func(*Site) (Kernel, error) {
		var last lastField
		return func(args []*value.Vector, out *value.Vector, rows []int32) error {
			names, values := args[0].Bytes, value.Values[T](args[1])
			for _, row := range rows {
				q, err := extract(last.named(names[row]), values[row])
				switch {
				case q.IsNull():
					out.Nulls[row] = true
				case out.Type.Layout == value.FloatLayout:
					out.Floats[row] = q.Float()
				default:
					out.Numerics[row], err = q.Numeric()
				}
				if err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

func truncator[T value.Element](truncate func(datetime.Field, T) (T, error)) Factory {
	return func(site *Site) (Kernel, error) {
		var last lastField
		return binary(func(name []byte, a T) (T, error) { return truncate(last.named(name), a) })(site)
	}
}

func finiteness[T value.Element](isFinite func(T) bool) Factory {
	return unary(func(a T) (int64, error) { return value.Truth(isFinite(a)), nil })
}
