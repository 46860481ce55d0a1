package sink

import (
	"encoding/binary"

	"pgsmj/internal/base/copyformat"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// MessageHeader is the size of what starts every message: a type byte, and a length that counts itself and the rest.
const MessageHeader = 5

// Encoder appends the message for one row. It is not safe for concurrent use.
type Encoder func(dst []byte, b *value.Batch, row int) ([]byte, error)

// setLength fills in the length of the message that starts at an offset and ends the buffer.
func setLength(buffer []byte, start int) []byte {
	binary.BigEndian.PutUint32(buffer[start+1:], uint32(len(buffer)-start-1))
	return buffer
}

// DataRows returns an encoder of DataRow messages: a count of fields, and each one's length and bytes. isBinary has an entry per column.
func DataRows(isBinary []bool, settings *value.Settings) Encoder {
	return (&dataRows{isBinary, settings}).append
}

type dataRows struct {
	isBinary []bool
	settings *value.Settings
}

func (d *dataRows) append(dst []byte, b *value.Batch, row int) ([]byte, error) {
	start := len(dst)
	dst = append(dst, 'D', 0, 0, 0, 0, byte(len(b.Columns)>>8), byte(len(b.Columns)))
	for i, v := range b.Columns {
		dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF) // the length of NULL
		field := len(dst)
		switch codec := v.Type.Codec; {
		case v.Nulls[row]:
			continue
		case d.isBinary[i]:
			dst = codec.AppendBinary(dst, v, row)
		case codec == nil || v.Type == value.Text:
			dst = memory.Append(dst, v.Bytes[row])
		default:
			dst = codec.AppendText(dst, v, row, d.settings)
		}
		binary.BigEndian.PutUint32(dst[field-4:field:field], uint32(len(dst)-field))
	}
	return setLength(dst, start), nil
}

// CopyData returns an encoder of the CopyData messages of a COPY TO.
func CopyData(format *copyformat.Options, settings *value.Settings) Encoder {
	writer := copyformat.NewWriter(format, settings)
	return func(dst []byte, b *value.Batch, row int) ([]byte, error) {
		message, err := writer.AppendRow(append(dst, 'd', 0, 0, 0, 0), b, row)
		if err != nil {
			return nil, err
		}
		return setLength(message, len(dst)), nil
	}
}

// Packed returns an encoder for a cursor, whose formats and settings are not known until each FETCH. Its messages hold packed rows.
func Packed(*value.Settings) Encoder {
	return func(dst []byte, b *value.Batch, row int) ([]byte, error) {
		return setLength(value.AppendRow(append(dst, 0, 0, 0, 0, 0), b.Columns, row), len(dst)), nil
	}
}
