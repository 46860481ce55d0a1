package kernel

import "pgsmj/internal/base/value"

func init() {
	register(uuidField(func(_ []byte, version int64) (int64, bool) { return version, true }), "uuid_extract_version(uuid)")
	register(uuidField(uuidTimestamp), "uuid_extract_timestamp(uuid)")
}

// uuidField lifts a function that reads part of a uuid. The result is NULL unless that is of RFC 4122's variant.
func uuidField(read func(id []byte, version int64) (int64, bool)) Factory {
	return func(*Site) (Kernel, error) {
		return eachRow(func(args []*value.Vector, out *value.Vector, row int32) error {
			id := args[0].Bytes[row]
			field, found := read(id, int64(id[6]>>4))
			out.Ints[row], out.Nulls[row] = field, !found || id[8]&0xc0 != 0x80
			return nil
		}), nil
	}
}

// uuidTimestamp reads that of version 1, which counts tenths of a microsecond from the start of the Gregorian calendar.
func uuidTimestamp(id []byte, version int64) (int64, bool) {
	const microsBefore2000 = 152_384 * 86_400 * 1_000_000
	ticks := int64(id[6] & 0x0f)
	for _, at := range [...]int{7, 4, 5, 0, 1, 2, 3} {
		ticks = ticks<<8 | int64(id[at])
	}
	return ticks/10 - microsBefore2000, version == 1
}
