package value

import (
	"encoding/binary"
	"slices"
)

// Restores reports whether a key is one column that can be read back from it, so that a sort need not hold it twice.
func (k Key) Restores(types []*Type) bool {
	if len(k) != 1 || k[0].Descending || k[0].Hashed || k[0].Collator != nil {
		return false
	}
	t := types[k[0].Column]
	return t.Layout == IntLayout || t == Text || t == Varchar || t == UUID
}

// restore stores the value that a key was made from. Bytes alias the key.
func (f *KeyField) restore(key []byte, v *Vector, row int) {
	v.Nulls[row] = key[0] == nullFirst || key[0] == nullLast
	if v.Nulls[row] {
		return
	}
	switch body := key[1:]; {
	case v.Type.Layout == IntLayout:
		sign, bits := int64(int8(^key[0]))>>7, uint(8*len(body))
		var word uint64
		if cap(body) >= 8 {
			word = binary.BigEndian.Uint64(body[:8])
		} else {
			word = Prefix(body)
		}
		v.Ints[row] = sign<<bits | int64(word>>(64-bits))
	case v.Type == UUID:
		v.Bytes[row] = body
	default:
		v.Bytes[row] = body[:len(body)-1]
	}
}

// KeyedUnpacker is an Unpacker for rows whose key column was left out of them.
type KeyedUnpacker struct {
	*Unpacker
	field  *KeyField // nil if no column was
	packed []*Vector
}

// NewKeyedUnpacker returns an unpacker for rows of key.Packed.
func NewKeyedUnpacker(types []*Type, key Key) *KeyedUnpacker {
	u := &KeyedUnpacker{Unpacker: NewUnpacker(types)}
	u.packed = u.Batch.Columns
	if key.Restores(types) {
		u.field, u.packed = &key[0], key.Packed(nil, u.Batch)
		u.hasBytes = slices.ContainsFunc(u.packed, func(v *Vector) bool { return v.Type.Layout == BytesLayout })
	}
	return u
}

// Packed appends the columns of b other than the one of a key that Restores.
func (k Key) Packed(dst []*Vector, b *Batch) []*Vector {
	return append(append(dst, b.Columns[:k[0].Column]...), b.Columns[k[0].Column+1:]...)
}

// Add appends a row.
func (u *KeyedUnpacker) Add(key, packed []byte) {
	row := u.Batch.Extend()
	u.size += len(packed)
	if u.hasBytes {
		packed = u.keep(packed)
	}
	ReadRow(packed, u.packed, row)
	if u.field == nil {
		return
	}
	v := u.Batch.Columns[u.field.Column]
	if v.Type.Layout == BytesLayout {
		u.size += len(key)
		key = u.keep(key)
	}
	u.field.restore(key, v, row)
}
