package value

import (
	"encoding/binary"

	"pgsmj/internal/base/value/datetime"
)

// dateCodec is for a date, whose binary form is 32 bits of days.
type dateCodec struct{}

func (dateCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	v.Ints[row], err = datetime.ParseDate(text, &s.Settings)
	return err
}

func (dateCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 4 {
		return wrongByteCount(len(data), 4)
	}
	v.Ints[row] = int64(int32(binary.BigEndian.Uint32(data)))
	return datetime.CheckDate(v.Ints[row])
}

func (dateCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	return datetime.AppendDate(dst, v.Ints[row], &s.Settings)
}

func (dateCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]))
}

// timeCodec is for a time of day, whose binary form is a timestamp's, with a narrower range.
type timeCodec struct{ timestampCodec }

func (timeCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	v.Ints[row], err = datetime.ParseTime(text, &s.Settings)
	return err
}

func (timeCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 8 {
		return wrongByteCount(len(data), 8)
	}
	v.Ints[row] = int64(binary.BigEndian.Uint64(data))
	return datetime.CheckTime(v.Ints[row])
}

func (timeCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	return datetime.AppendTime(dst, v.Ints[row])
}

// timestampCodec is for a timestamp, whose binary form is 64 bits of microseconds.
type timestampCodec struct{}

func (timestampCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	v.Ints[row], err = datetime.ParseTimestamp(text, &s.Settings)
	return err
}

func (timestampCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 8 {
		return wrongByteCount(len(data), 8)
	}
	v.Ints[row] = int64(binary.BigEndian.Uint64(data))
	return datetime.CheckTimestamp(v.Ints[row])
}

func (timestampCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	return datetime.AppendTimestamp(dst, v.Ints[row], &s.Settings)
}

func (timestampCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[row]))
}

// timestampTZCodec is for a timestamp with time zone, which differs only in its text.
type timestampTZCodec struct{ timestampCodec }

func (timestampTZCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	v.Ints[row], err = datetime.ParseTimestampTZ(text, &s.Settings)
	return err
}

func (timestampTZCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	return datetime.AppendTimestampTZ(dst, v.Ints[row], &s.Settings)
}

// intervalCodec is for an interval, whose binary form is 64 bits of microseconds, 32 of days and 32 of months.
type intervalCodec struct{}

func (intervalCodec) ParseText(v *Vector, row int, text []byte, s *Settings) (err error) {
	v.Intervals[row], err = datetime.ParseInterval(text, NoTypmod, &s.Settings)
	return err
}

func (intervalCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 16 {
		return wrongByteCount(len(data), 16)
	}
	v.Intervals[row] = datetime.Interval{
		Micros: int64(binary.BigEndian.Uint64(data)),
		Days:   int32(binary.BigEndian.Uint32(data[8:])),
		Months: int32(binary.BigEndian.Uint32(data[12:])),
	}
	return nil
}

func (intervalCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	return datetime.AppendInterval(dst, v.Intervals[row], &s.Settings)
}

func (intervalCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	iv := v.Intervals[row]
	dst = binary.BigEndian.AppendUint64(dst, uint64(iv.Micros))
	dst = binary.BigEndian.AppendUint32(dst, uint32(iv.Days))
	return binary.BigEndian.AppendUint32(dst, uint32(iv.Months))
}
