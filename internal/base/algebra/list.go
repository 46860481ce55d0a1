package algebra

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"sync"

	"pgsmj/internal/base/value"
)

// An expression takes some 250 bytes, and every pass visits it. So a long list of constants is not an In with an argument for each,
// but an AnyOf over one constant array.

// LongList is the number of items from which a list is kept as an array.
const LongList = 500

// ArrayLength returns the length of a constant array, or 0 for any other expression.
func (e *Expr) ArrayLength() int {
	if e.Op != Const || e.Value.Null || !e.Type.IsArray() {
		return 0
	}
	return value.ArrayLength(e.Value.Bytes)
}

// IsLongList reports whether e compares a value with any of a long list of constants.
func (e *Expr) IsLongList() bool { return e.Op == AnyOf && e.Args[1].ArrayLength() >= LongList }

// WithKeys returns a constant array whose Keys are set.
func (e Expr) WithKeys() *Expr {
	e.Keys = sync.OnceValue(func() *KeySet { return NewKeySet(e.Type.Element.Underlying(), e.Value.Bytes) })
	return &e
}

// KeySet has the keys of an array's elements, in little more memory than the array. It is safe for concurrent use.
type KeySet struct {
	HasNull, IsEmpty bool

	keys  []byte   // each after its length
	slots []uint32 // a hash table of places in keys, counted from 1
	seed  maphash.Seed
}

// KeySetSize estimates the bytes in the KeySet of a constant array.
func (e *Expr) KeySetSize() int64 { return int64(len(e.Value.Bytes) + 8*e.ArrayLength()) }

// NewKeySet reads an array of the given element type.
func NewKeySet(element *value.Type, array []byte) *KeySet {
	length := value.ArrayLength(array)
	s := &KeySet{
		IsEmpty: length == 0, keys: make([]byte, 0, len(array)+2*length), slots: make([]uint32, length+length/2+1), seed: maphash.MakeSeed(),
	}
	elements := &value.Vector{Type: element}
	batch, encoder := &value.Batch{Columns: []*value.Vector{elements}}, value.Key{{}}.Encoder()
	var key []byte
	_ = value.ReadElementBatches(array, elements, func() error { // It has no error to return.
		s.HasNull = s.HasNull || elements.HasNulls()
		for row := range elements.Len() {
			key = encoder.Append(key[:0], batch, row)
			s.add(key)
		}
		return nil
	})
	return s
}

func (s *KeySet) add(key []byte) {
	if slot := s.slotFor(key); *slot == 0 {
		*slot = uint32(len(s.keys) + 1)
		s.keys = append(binary.AppendUvarint(s.keys, uint64(len(key))), key...)
	}
}

// Has reports whether an element has the key, as value.Key{{}} encodes it.
func (s *KeySet) Has(key []byte) bool { return *s.slotFor(key) != 0 }

// slotFor returns the slot that has a key, or else the empty one where it belongs.
func (s *KeySet) slotFor(key []byte) *uint32 {
	at := int(maphash.Bytes(s.seed, key) % uint64(len(s.slots)))
	for ; s.slots[at] != 0; at = (at + 1) % len(s.slots) {
		stored := s.keys[s.slots[at]-1:]
		length, width := binary.Uvarint(stored)
		if bytes.Equal(stored[width:][:length], key) {
			break
		}
	}
	return &s.slots[at]
}
