package spillstore

import "encoding/binary"

// A record is uvarint(len(key)) uvarint(len(payload)) key payload. A block is whole records, one after another.

// MaxRecordOverhead is the most that a record adds to its key and payload.
const MaxRecordOverhead = 2 * binary.MaxVarintLen32

// AppendRecord appends a record to dst.
func AppendRecord(dst, key, payload []byte) []byte {
	if len(key)|len(payload) < 0x80 {
		dst = append(dst, byte(len(key)), byte(len(payload)))
	} else {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(len(key))), uint64(len(payload)))
	}
	return append(append(dst, key...), payload...)
}

// RecordBounds locates the record at the start of b: its key is b[key:payload] and its payload b[payload:end].
func RecordBounds(b []byte) (key, payload, end int) {
	if keySize, payloadSize := int(b[0]), int(b[1]); keySize|payloadSize < 0x80 {
		return 2, 2 + keySize, 2 + keySize + payloadSize
	}
	return longRecordBounds(b)
}

func longRecordBounds(b []byte) (key, payload, end int) {
	keySize, first := binary.Uvarint(b)
	payloadSize, second := binary.Uvarint(b[first:])
	key = first + second
	return key, key + int(keySize), key + int(keySize) + int(payloadSize)
}
