package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"pgsmj/internal/base/value/collate"
)

// A key is a row's sort columns, written so that comparing bytes compares rows and equal values have equal bytes.
// No key is a prefix of another with the same fields. NULL is the byte 0x00 or 0xFF, and other values are:
//
//	int       0x80 + n then n bytes, or for a negative 0x7F - n then n bytes; the same for every width
//	float     0x01, then the IEEE bits with the sign flipped, or all of them flipped for a negative
//	numeric   numeric's own key
//	interval  0x01, then the length of the interval
//	text      0x01, the bytes, 0x00; or 0x01 and the collator's key
//	bytea     0x01, the bytes with each 0x00 followed by 0xFF, then 0x00 0x00
//	uuid      0x01, the 16 bytes
//	others    0x01, then the key that the type's Order gives
//
// A descending field has its bytes inverted. For example (300, 'ab' DESC) is 82 01 2C  FE 9E 9D FF.
//
// A collator with no keys of its own needs a comparator. Then every field has a 4-byte length in front, so that the
// comparator can find the text, or the value that holds text, and that is kept as it is and never inverted.
const (
	nullFirst = 0x00
	notNull   = 0x01
	nullLast  = 0xFF
)

// KeyField is one column of a key.
type KeyField struct {
	Column     int
	Descending bool
	NullsFirst bool
	Collator   *collate.Collator // nil orders text by its bytes
	// Type is the column's. It matters only with a Collator, and may then be left out for text.
	Type *Type
	// Scrambled puts a hash in front of plain text, for an order that only has to bring equal values together. Their first
	// bytes then tell keys apart, however alike they begin.
	Scrambled bool
}

const scrambleSize = 7

var scrambleSeed = maphash.MakeSeed()

// A record's fields have their own collators, any of which may lack keys.
func (f *KeyField) needsComparator() bool {
	return f.Collator != nil && (!f.Collator.HasKeys() || f.Type != nil && f.Type.Holds((*Type).IsRecord))
}

// Key defines an order of rows.
type Key []KeyField

// Comparator returns the function that orders encoded keys, or nil if bytes.Compare does.
func (k Key) Comparator() func(a, b []byte) int {
	for i := range k {
		if k[i].needsComparator() {
			return k.compareFields
		}
	}
	return nil
}

func (k Key) compareFields(a, b []byte) int {
	for i := range k {
		var x, y []byte
		x, a = cutKeyField(a)
		y, b = cutKeyField(b)
		order := bytes.Compare(x, y)
		if f := &k[i]; order != 0 && f.needsComparator() && x[0] == notNull && y[0] == notNull {
			order = cmp.Or(f.Type, Text).CompareBytes(x[1:], y[1:], f.Collator)
			if f.Descending {
				order = -order
			}
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

func cutKeyField(key []byte) (field, rest []byte) {
	end := 4 + binary.LittleEndian.Uint32(key)
	return key[4:end], key[end:]
}

// KeyEncoder encodes batches under one Key. It is not safe for concurrent use.
type KeyEncoder struct {
	key    Key
	framed bool
	buffer []byte
	ends   []int
	keys   [][]byte
}

func (k Key) Encoder() *KeyEncoder { return &KeyEncoder{key: k, framed: k.Comparator() != nil} }

// Encode returns each row's key. They are valid until the next call.
func (e *KeyEncoder) Encode(b *Batch) [][]byte {
	e.buffer, e.ends, e.keys = e.buffer[:0], resized(e.ends, b.Rows), resized(e.keys, b.Rows)
	switch v := e.plainColumn(b); {
	case v != nil && v.Type.Layout == IntLayout:
		return e.encodeInts(v)
	case v != nil && (v.Type == Text || v.Type == Varchar || v.Type == UUID):
		e.encodeStrings(v)
	default:
		for row := range e.ends {
			e.buffer = e.Append(e.buffer, b, row)
			e.ends[row] = len(e.buffer)
		}
	}
	start := 0
	for row, end := range e.ends {
		e.keys[row], start = e.buffer[start:end], end
	}
	return e.keys
}

// plainColumn returns the key's column if the key is the commonest kind: one field, ascending, with NULLs last and no collator.
func (e *KeyEncoder) plainColumn(b *Batch) *Vector {
	if len(e.key) != 1 || e.key[0].Descending || e.key[0].NullsFirst || e.key[0].Collator != nil {
		return nil
	}
	return b.Columns[e.key[0].Column]
}

// encodeInts gives each key a slot of its own, so no row waits for the length of the one before.
func (e *KeyEncoder) encodeInts(v *Vector) [][]byte {
	const slot = 1 + 8
	e.buffer = resized(e.buffer, slot*len(e.keys))
	for row, n := range v.Ints[:len(e.keys)] {
		key, sign := e.buffer[slot*row:][:slot], n>>63
		size := (bits.Len64(uint64(n^sign)) + 7) / 8
		binary.BigEndian.PutUint64(key[1:], uint64(n)<<(64-8*size))
		key[0] = byte(0x80+size) ^ byte(sign)
		if v.Nulls[row] {
			key[0], size = nullLast, 0
		}
		e.keys[row] = key[:1+size]
	}
	return e.keys
}

// encodeStrings is Append for every row, with the choices made once.
func (e *KeyEncoder) encodeStrings(v *Vector) {
	buffer, fixed, scrambled := e.buffer, v.Type == UUID, e.key[0].Scrambled
	for row, b := range v.Bytes[:len(e.ends)] {
		switch {
		case v.Nulls[row]:
			buffer = append(buffer, nullLast)
		case fixed:
			buffer = append(append(buffer, notNull), b[:16]...)
		case scrambled:
			buffer = binary.BigEndian.AppendUint64(buffer, notNull<<(8*scrambleSize)|maphash.Bytes(scrambleSeed, b)>>8)
			buffer = append(append(buffer, b...), 0)
		default:
			buffer = append(append(append(buffer, notNull), b...), 0)
		}
		e.ends[row] = len(buffer)
	}
	e.buffer = buffer
}

// Prefix returns the first eight bytes of a key as a number that orders as they do. No key is the start of another, so two
// that have the same Prefix are equal if either is that short.
func Prefix(key []byte) (prefix uint64) {
	if cap(key) >= 8 {
		return binary.BigEndian.Uint64(key[:8]) &^ (^uint64(0) >> (8 * uint(len(key))))
	}
	for i, c := range key {
		prefix |= uint64(c) << (56 - 8*i)
	}
	return prefix
}

// IsInteger reports whether the key is one integer, ascending and with NULLs last.
func (k Key) IsInteger(types []*Type) bool {
	return len(k) == 1 && !k[0].Descending && !k[0].NullsFirst && k[0].Collator == nil && types[k[0].Column].Layout == IntLayout
}

// NaturalOfPrefix returns the value of such a key, given its Prefix. It is math.MaxUint64 if that is negative, or not all there.
func NaturalOfPrefix(prefix uint64) (n uint64, isNull bool) {
	size := prefix>>56 - 0x80
	n = prefix << 8 >> (64 - 8*size)
	if size > 7 {
		n = math.MaxUint64
	}
	return n, prefix>>56 == nullLast
}

// Append appends one row's key to dst.
func (e *KeyEncoder) Append(dst []byte, b *Batch, row int) []byte {
	for i := range e.key {
		f := &e.key[i]
		if !e.framed {
			dst = f.append(dst, b.Columns[f.Column], row)
			continue
		}
		at := len(dst)
		dst = f.append(append(dst, 0, 0, 0, 0), b.Columns[f.Column], row)
		binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	}
	return dst
}

func (f *KeyField) append(dst []byte, v *Vector, row int) []byte {
	if v.Nulls[row] {
		if f.NullsFirst {
			return append(dst, nullFirst)
		}
		return append(dst, nullLast)
	}
	start := len(dst)
	switch v.Type.Layout {
	case IntLayout:
		dst = appendIntKey(dst, v.Ints[row])
	case FloatLayout:
		dst = appendFloatKey(dst, v.Floats[row])
	case NumericLayout:
		dst = v.Numerics[row].AppendKey(dst)
	case IntervalLayout:
		dst = v.Intervals[row].AppendKey(append(dst, notNull))
	case BytesLayout:
		dst = f.appendBytes(append(dst, notNull), v.Type, v.Bytes[row])
		if f.needsComparator() {
			return dst
		}
	}
	if f.Descending {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendIntKey(dst []byte, n int64) []byte {
	sign := n >> 63
	size := (bits.Len64(uint64(n^sign)) + 7) / 8
	return appendWord(dst, byte(0x80+size)^byte(sign), bits.ReverseBytes64(uint64(n)<<(64-8*size)), size)
}

func appendFloatKey(dst []byte, f float64) []byte {
	word := math.Float64bits(f)
	switch {
	case math.IsNaN(f):
		word = math.MaxUint64
	case f < 0:
		word = ^word
	default: // -0 lands on 0
		word |= 1 << 63
	}
	return appendWord(dst, notNull, bits.ReverseBytes64(word), 8)
}

func (f *KeyField) appendBytes(dst []byte, t *Type, b []byte) []byte {
	switch t {
	case UUID:
		return append(dst, b...)
	case Bytea:
		for zero := bytes.IndexByte(b, 0); zero >= 0; zero = bytes.IndexByte(b, 0) {
			dst, b = append(append(dst, b[:zero]...), 0, 0xFF), b[zero+1:]
		}
		return append(append(dst, b...), 0, 0)
	case Bpchar:
		b = TrimPadding(b)
	case Text, Varchar, Name:
		if f.Scrambled {
			dst = binary.BigEndian.AppendUint64(dst, maphash.Bytes(scrambleSeed, b))[:len(dst)+scrambleSize]
		}
	default:
		if order := t.order(); order != nil && !f.needsComparator() {
			return order.AppendKey(dst, b, f.Collator)
		}
	}
	switch {
	case f.Collator == nil:
		return append(append(dst, b...), 0)
	case !f.needsComparator():
		return f.Collator.AppendKey(dst, b)
	}
	return append(dst, b...)
}

// Comparable reports whether the keys of values of t and of other compare as the values do.
func (t *Type) Comparable(other *Type) bool {
	return t.Orderable() && (t.keyFamily() == other.keyFamily() || t.Alike(other))
}

func (t *Type) keyFamily() *Type {
	switch t {
	case Int2, Int4:
		return Int8
	case Float4:
		return Float8
	case Varchar, Name:
		return Text
	}
	return t
}
