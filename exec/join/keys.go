package join

import (
	"bytes"

	"pgsmj/internal/base/value"
)

// key is one of a batch's value.SplitKeys.
type key struct {
	prefix uint64
	rest   []byte
}

func (k key) equals(other key) bool {
	return k.prefix == other.prefix && bytes.Equal(k.rest, other.rest)
}

// keyBatch is the keys of a batch that is in their order.
type keyBatch struct {
	value.SplitKeys
	encoder *value.KeyEncoder
}

func (k *keyBatch) len() int32 { return int32(len(k.Prefixes)) }

func (k *keyBatch) at(row int32) key { return key{k.Prefixes[row], k.Rest(row)} }

// endOf returns the first row, from the given one on, that does not have a key.
func (k *keyBatch) endOf(same key, row int32) int32 {
	for row < k.len() && k.at(row).equals(same) {
		row++
	}
	return row
}

// seek returns the first row, from the given one on, whose key is not less than the one sought, and how the two compare. If
// there is none, it returns the number of rows and -1. compare orders the rests.
func (k *keyBatch) seek(sought key, row int32, compare func(a, b []byte) int) (_ int32, order int) {
	for ; row < k.len(); row++ {
		switch prefix := k.Prefixes[row]; {
		case prefix < sought.prefix:
			continue
		case prefix > sought.prefix:
			return row, 1
		}
		order = compare(k.Rest(row), sought.rest)
		if order >= 0 {
			return row, order
		}
	}
	return row, -1
}

// allHave reports whether some rows all have a rest.
func (k *keyBatch) allHave(rest []byte, rows span) bool {
	for row := rows.from; row < rows.to; row++ {
		if !bytes.Equal(k.Rest(row), rest) {
			return false
		}
	}
	return true
}
