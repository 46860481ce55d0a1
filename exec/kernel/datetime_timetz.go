package kernel

import (
	"bytes"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// A timetz is opaque, and so held as text such as "12:30:00.5+05:30". These are the casts that CURRENT_TIME needs.
func init() {
	register(func(site *Site) (Kernel, error) {
		infinite := func(args []*value.Vector, row int32) bool { return !datetime.IsFiniteTimestamp(args[0].Ints[row]) }
		return nullableKernel(site, infinite, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
			return datetime.AppendTimeTZ(dst, args[0].Ints[row], site.Settings.Zone), nil
		}), nil
	}, "timetz(timestamptz)")
	register(unaryAt(func(site *Site, text []byte) (int64, error) {
		clock, _, err := splitTimeTZ(site, text)
		return clock, err
	}), "time(timetz)")
	register(appendingAt(func(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		clock, offset, err := splitTimeTZ(site, args[0].Bytes[row])
		return append(datetime.AppendTime(dst, datetime.RoundTime(clock, int32(args[1].Ints[row]))), offset...), err
	}), "timetz(timetz,int4)")
}

func splitTimeTZ(site *Site, text []byte) (clock int64, offset []byte, err error) {
	sign := max(bytes.IndexAny(text, "+-"), 0)
	clock, err = datetime.ParseTime(text[:sign], &site.Settings.Settings)
	return clock, text[sign:], err
}
