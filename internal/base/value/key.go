package value

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/json"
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
// comparator can find the text, or the value that holds text, and that is kept as it is and never inverted. A 0x00 follows
// it, as the C library wants. A jsonb is kept as a key in which only the strings are left to the comparator.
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
	// Hashed, on a key's first field, orders rows by a hash of the whole key. See Key.Hashed.
	Hashed bool
}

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
			order = f.collate(x[1:], y[1:])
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

// collate orders two values of a field that needs a comparator.
func (f *KeyField) collate(a, b []byte) int {
	switch {
	case f.Type == JSONB:
		return json.CompareUncollatedKeys(a, b, f.Collator)
	case f.Type == nil || f.Type.isText():
		return f.Collator.CompareTerminated(a, b)
	}
	return f.Type.CompareBytes(a[:len(a)-1], b[:len(b)-1], f.Collator)
}

func cutKeyField(key []byte) (field, rest []byte) {
	end := 4 + binary.LittleEndian.Uint32(key)
	return key[4:end], key[end:]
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
	return k.Restores(types) && !k[0].NullsFirst && types[k[0].Column].Layout == IntLayout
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

func (f *KeyField) append(dst []byte, v *Vector, row int) []byte {
	if v.Nulls[row] {
		return append(dst, f.null())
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
		invert(dst[start:])
	}
	return dst
}

func (f *KeyField) null() byte {
	if f.NullsFirst {
		return nullFirst
	}
	return nullLast
}

func invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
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
	if len(b) >= memory.Large {
		dst = memory.Grow(dst, len(b))
	}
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
	default:
		if f.Type == JSONB && f.needsComparator() {
			return json.AppendUncollatedKey(dst, b)
		}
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
	return append(append(dst, b...), 0)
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
