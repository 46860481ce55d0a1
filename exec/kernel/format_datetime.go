package kernel

import (
	"errors"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() {
	register(formattingDatetime, "to_char(timestamp,text)", "to_char(timestamptz,text)", "to_char(interval,text)")
	register(parsingDatetime(func(_ *Site, t *datetime.Template, text []byte) (int64, error) {
		return t.ParseDate(text)
	}), "to_date(text,text)")
	register(parsingDatetime(func(site *Site, t *datetime.Template, text []byte) (int64, error) {
		return t.ParseTimestampTZ(text, site.Settings.Zone)
	}), "to_timestamp(text,text)")
}

// lastTemplate keeps a parsed template for as long as the rows repeat it.
type lastTemplate[T any] struct {
	parse    func(string) *T
	source   string
	template *T
}

func (l *lastTemplate[T]) get(source []byte) *T {
	if l.template == nil || l.source != string(source) {
		l.source = string(source)
		l.template = l.parse(l.source)
	}
	return l.template
}

func parsingDatetime(parse func(site *Site, t *datetime.Template, text []byte) (int64, error)) Factory {
	return func(site *Site) (Kernel, error) {
		templates := lastTemplate[datetime.Template]{parse: datetime.ParseTemplate}
		return binary(func(text, format []byte) (int64, error) {
			result, err := parse(site, templates.get(format), text)
			if errors.Is(err, datetime.ErrUnpredictable) {
				err = ErrDelegate
			}
			return result, err
		})(site)
	}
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
		template := templates.get(args[1].Bytes[row])
		switch t {
		case value.Timestamp:
			return template.AppendTimestamp(dst, args[0].Ints[row]), nil
		case value.TimestampTZ:
			return template.AppendTimestampTZ(dst, args[0].Ints[row], site.Settings.Zone), nil
		}
		dst, ok := template.AppendInterval(dst, args[0].Intervals[row])
		if !ok {
			return nil, ErrDelegate
		}
		return dst, nil
	}), nil
}
