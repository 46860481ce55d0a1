package value

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// A packed row is its values one after another. Each starts with a byte that is 0 for NULL, and otherwise:
//
//	int       1 + n, then the n low bytes of the zigzag value, little-endian
//	float     1, then 8 bytes
//	numeric   1, then numeric's packed form
//	interval  1, then 8 + 4 + 4 bytes
//	bytes     the first of uvarint(1 + length), then the bytes
//
// The types are not stored. Materialized views keep values in this form, so it can change only with their format's version.

// AppendRow packs one row of the columns onto dst.
func AppendRow(dst []byte, columns []*Vector, row int) []byte {
	for _, v := range columns {
		if v.Nulls[row] {
			dst = append(dst, 0)
			continue
		}
		switch v.Type.Layout {
		case IntLayout:
			n := v.Ints[row]
			zigzag := uint64(n<<1) ^ uint64(n>>63)
			size := (bits.Len64(zigzag) + 7) / 8
			dst = appendWord(dst, byte(1+size), zigzag, size)
		case FloatLayout:
			dst = appendWord(dst, 1, math.Float64bits(v.Floats[row]), 8)
		case NumericLayout:
			dst = v.Numerics[row].AppendPacked(append(dst, 1))
		case IntervalLayout:
			interval := v.Intervals[row]
			dst = appendWord(dst, 1, uint64(interval.Micros), 8)
			dst = binary.LittleEndian.AppendUint32(dst, uint32(interval.Days))
			dst = binary.LittleEndian.AppendUint32(dst, uint32(interval.Months))
		case BytesLayout:
			dst = memory.Append(binary.AppendUvarint(dst, uint64(len(v.Bytes[row])+1)), v.Bytes[row])
		}
	}
	return dst
}

// appendWord appends tag and the size low bytes of word. It stores all eight, which is faster than a loop.
func appendWord(dst []byte, tag byte, word uint64, size int) []byte {
	at := len(dst)
	dst = slices.Grow(dst, 9)[:at+9]
	dst[at] = tag
	binary.LittleEndian.PutUint64(dst[at+1:], word)
	return dst[:at+1+size]
}

// ReadRow unpacks the row at the start of src into the columns, and returns what follows it. Bytes alias src.
func ReadRow(src []byte, columns []*Vector, row int) []byte {
	for _, v := range columns {
		tag := src[0]
		v.Nulls[row] = tag == 0
		if tag == 0 {
			src = src[1:]
			continue
		}
		switch v.Type.Layout {
		case IntLayout:
			zigzag := readWord(src[1:tag])
			v.Ints[row] = int64(zigzag>>1) ^ -int64(zigzag&1)
			src = src[tag:]
		case FloatLayout:
			v.Floats[row] = math.Float64frombits(binary.LittleEndian.Uint64(src[1:]))
			src = src[9:]
		case NumericLayout:
			var size int
			v.Numerics[row], size = numeric.Unpack(src[1:])
			src = src[1+size:]
		case IntervalLayout:
			v.Intervals[row] = datetime.Interval{
				Micros: int64(binary.LittleEndian.Uint64(src[1:])),
				Days:   int32(binary.LittleEndian.Uint32(src[9:])),
				Months: int32(binary.LittleEndian.Uint32(src[13:])),
			}
			src = src[17:]
		case BytesLayout:
			length, start := uint64(tag), 1
			if tag >= 0x80 {
				length, start = binary.Uvarint(src)
			}
			end := start + int(length) - 1
			v.Bytes[row], src = src[start:end:end], src[end:]
		}
	}
	return src
}

// ReadColumn is ReadRow for rows of one value each. It unpacks as many as v has.
func ReadColumn(src []byte, v *Vector) []byte {
	if v.Type.Layout != IntLayout {
		for row, columns := 0, []*Vector{v}; row < v.Len(); row++ {
			src = ReadRow(src, columns, row)
		}
		return src
	}
	for row := range v.Ints {
		size := max(1, src[0])
		zigzag := readWord(src[1:size])
		v.Nulls[row], v.Ints[row], src = src[0] == 0, int64(zigzag>>1)^-int64(zigzag&1), src[size:]
	}
	return src
}

// readWord reads up to eight bytes, little-endian, with one load where b's capacity allows.
func readWord(b []byte) (word uint64) {
	if cap(b) >= 8 {
		return binary.LittleEndian.Uint64(b[:8]) & (1<<(8*uint(len(b))) - 1)
	}
	for i, c := range b {
		word |= uint64(c) << (8 * i)
	}
	return word
}

// Unpacker builds a batch from packed rows that do not outlive the call that adds them. A row of memory.Large bytes is
// not copied, so its buffer must never be used again.
type Unpacker struct {
	Batch *Batch

	hasBytes bool
	arena    Arena
	size     int
}

func NewUnpacker(types []*Type) *Unpacker {
	hasBytes := slices.ContainsFunc(types, func(t *Type) bool { return t.Layout == BytesLayout })
	return &Unpacker{Batch: NewBatch(types), hasBytes: hasBytes}
}

// Add appends a packed row.
func (u *Unpacker) Add(packed []byte) {
	u.size += len(packed)
	if u.hasBytes {
		packed = u.keep(packed)
	}
	ReadRow(packed, u.Batch.Columns, u.Batch.Extend())
}

func (u *Unpacker) keep(data []byte) []byte {
	if len(data) >= memory.Large {
		return data
	}
	return u.arena.Copy(data)
}

// Full reports whether the batch has reached a limit.
func (u *Unpacker) Full() bool { return u.Batch.Rows == BatchRows || u.size >= BatchBytes }

// Trimmed returns the batch, ready to hand on. It is valid until Reset.
func (u *Unpacker) Trimmed() *Batch {
	u.Batch.Trim()
	return u.Batch
}

// Reset empties the batch.
func (u *Unpacker) Reset() {
	if u.size >= memory.Large {
		u.Batch.Forget()
	}
	u.Batch.Rows, u.size = 0, 0
	u.arena.Reset()
}
