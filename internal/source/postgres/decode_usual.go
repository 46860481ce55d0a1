package postgres

import (
	"encoding/binary"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

// decodeUsual reads the next field of some rows, into the vector from a row on, and returns how many it read. It stops at the first
// that is NULL or otherwise unusual. The commonest types each have a loop, which makes no calls.
func (f *fieldDecoder) decodeUsual(messages []byte, rows []extent, first int) int {
	switch v, t := f.vector, f.vector.Type; {
	case f.userType != nil:
		return 0
	case f.codec == nil:
		return decodeStrings(messages, rows, v.Bytes[first:], anySize)
	case t == value.UUID:
		return decodeStrings(messages, rows, v.Bytes[first:], int(t.Size))
	case t == value.Int8 || t == value.Timestamp || t == value.TimestampTZ:
		return decodeInt64s(messages, rows, v.Ints[first:])
	case t == value.Int4 || t == value.Date:
		return decodeInt32s(messages, rows, v.Ints[first:])
	case t == value.Numeric:
		return decodeNumerics(messages, rows, v.Numerics[first:])
	}
	return 0
}

func decodeInt64s(messages []byte, rows []extent, ints []int64) int {
	ints = ints[:len(rows)]
	for i, row := range rows {
		end := row.at + 4 + 8
		if end > row.end {
			return i
		}
		field := messages[row.at:end:end]
		if binary.BigEndian.Uint32(field) != 8 {
			return i
		}
		ints[i], rows[i].at = int64(binary.BigEndian.Uint64(field[4:])), end
	}
	return len(rows)
}

func decodeInt32s(messages []byte, rows []extent, ints []int64) int {
	ints = ints[:len(rows)]
	for i, row := range rows {
		end := row.at + 4 + 4
		if end > row.end {
			return i
		}
		field := binary.BigEndian.Uint64(messages[row.at:end:end])
		if field>>32 != 4 {
			return i
		}
		ints[i], rows[i].at = int64(int32(field)), end
	}
	return len(rows)
}

const anySize = -1

func decodeStrings(messages []byte, rows []extent, texts [][]byte, size int) int {
	texts = texts[:len(rows)]
	for i, row := range rows {
		start := row.at + 4
		if start > row.end {
			return i
		}
		end := start + int(binary.BigEndian.Uint32(messages[row.at:start:start]))
		if end > row.end || size != anySize && end-start != size {
			return i
		}
		texts[i], rows[i].at = messages[start:end:end], end
	}
	return len(rows)
}

func decodeNumerics(messages []byte, rows []extent, numerics []numeric.Numeric) int {
	numerics = numerics[:len(rows)]
	for i, row := range rows {
		start := row.at + 4
		if start > row.end {
			return i
		}
		end := start + int(binary.BigEndian.Uint32(messages[row.at:start:start]))
		if end > row.end || !numerics[i].ReadShort(messages[start:end]) {
			return i
		}
		rows[i].at = end
	}
	return len(rows)
}
