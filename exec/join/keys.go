package join

import (
	"bytes"

	"pgsmj/internal/base/value"
)

// key is an encoded key, and its first bytes as a number, which decides most comparisons.
type key struct {
	prefix uint64
	bytes  []byte
}

func (k key) equals(other key) bool {
	return k.prefix == other.prefix && (len(k.bytes) <= 8 || bytes.Equal(k.bytes, other.bytes))
}

// keyBatch is the keys of a batch that is in their order.
type keyBatch struct {
	encoder  *value.KeyEncoder
	prefixes []uint64
	bytes    [][]byte
}

func (k *keyBatch) encode(b *value.Batch) {
	k.bytes, k.prefixes = k.encoder.Encode(b), k.prefixes[:0]
	for _, encoded := range k.bytes {
		k.prefixes = append(k.prefixes, value.Prefix(encoded))
	}
}

func (k *keyBatch) at(row int32) key { return key{k.prefixes[row], k.bytes[row]} }

// endOf returns the first row, from the given one on, that does not have a key.
func (k *keyBatch) endOf(same key, row int32) int32 {
	for int(row) < len(k.prefixes) && k.prefixes[row] == same.prefix && (len(same.bytes) <= 8 || bytes.Equal(k.bytes[row], same.bytes)) {
		row++
	}
	return row
}

// seek returns the first row, from the given one on, whose key is not less than the one sought, and how the two compare. If
// there is none, it returns the number of rows and -1.
func (k *keyBatch) seek(sought key, row int32, compare func(a, b []byte) int) (_ int32, order int) {
	for ; int(row) < len(k.prefixes); row++ {
		switch prefix := k.prefixes[row]; {
		case compare != nil:
			order = compare(k.bytes[row], sought.bytes)
		case prefix < sought.prefix:
			continue
		case prefix > sought.prefix:
			return row, 1
		case len(sought.bytes) <= 8:
			return row, 0
		default:
			order = bytes.Compare(k.bytes[row], sought.bytes)
		}
		if order >= 0 {
			return row, order
		}
	}
	return row, -1
}
