package kernel

import (
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	register(formattingDatetime, "to_char(timestamp,text)", "to_char(timestamptz,text)", "to_char(interval,text)")
}

// lastTemplate keeps a parsed template for as long as the rows repeat it.
type lastTemplate[T any] struct {
	parse    func(string) (*T, bool)
	source   string
	template *T
}

func (l *lastTemplate[T]) get(source []byte) (*T, error) {
	if l.template == nil || l.source != string(source) {
		var ok bool
		l.source = string(source)
		l.template, ok = l.parse(l.source)
		if !ok {
			return nil, ErrDelegate
		}
	}
	return l.template, nil
}

func formattingDatetime(site *Site) (Kernel, error) {
	templates, t := lastTemplate[datetime.Template]{parse: datetime.ParseTemplate}, site.Args[0].Underlying()
	finite := func(v *value.Vector, row int32) bool {
		if t == value.Interval {
			return v.Intervals[row].IsFinite()
		}
		return datetime.IsFiniteTimestamp(v.Ints[row])
	}
	return nullableKernel(site, func(args []*value.Vector, row int32) bool {
		return len(args[1].Bytes[row]) == 0 || !finite(args[0], row)
	}, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		template, err := templates.get(args[1].Bytes[row])
		switch {
		case err != nil:
			return nil, err
		case t == value.Timestamp:
			return template.AppendTimestamp(dst, args[0].Ints[row]), nil
		case t == value.TimestampTZ:
			return template.AppendTimestampTZ(dst, args[0].Ints[row], site.Settings.Zone), nil
		}
		dst, ok := template.AppendInterval(dst, args[0].Intervals[row])
		if !ok {
			return nil, ErrDelegate
		}
		return dst, nil
	}), nil
}
