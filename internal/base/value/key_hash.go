package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"pgsmj/internal/base/memory"
)

// Hashed returns the key that orders rows by a hash of k, and by k only where hashes tie. That is all that a join needs, and
// such keys are spread evenly, whatever the values. Their bytes are the hash, big-endian, and then those of k with NULLs first.
// k must be ascending and need no comparator. Hashes differ from one process to the next.
func (k Key) Hashed() Key {
	hashed := slices.Clone(k)
	hashed[0].Hashed = true
	return hashed
}

func (k Key) IsHashed() bool { return len(k) > 0 && k[0].Hashed }

func (k Key) unhashed() Key {
	plain := slices.Clone(k)
	plain[0].Hashed, plain[0].NullsFirst = false, true
	return plain
}

// SplitKeys is a batch's keys, each as a number that decides most comparisons, and the bytes that decide the others.
type SplitKeys struct {
	Prefixes []uint64
	Rests    [][]byte // nil if all are empty
}

func (k *SplitKeys) Rest(row int32) []byte {
	if k.Rests == nil {
		return nil
	}
	return k.Rests[row]
}

// Compare orders one of k's keys and one of other's. They must need no comparator.
func (k *SplitKeys) Compare(row int32, other *SplitKeys, otherRow int32) int {
	if order := cmp.Compare(k.Prefixes[row], other.Prefixes[otherRow]); order != 0 {
		return order
	}
	return bytes.Compare(k.Rest(row), other.Rest(otherRow))
}

// Split returns keys that order as those of Encode do. A hashed key's prefix is its hash. With a comparator, the prefixes are 0
// and the rests are whole keys. They are valid until the next call, and while b is.
func (e *KeyEncoder) Split(b *Batch) SplitKeys {
	e.prefixes = resized(e.prefixes, b.Rows)
	if e.plain == nil {
		return e.splitPlain(b)
	}
	v := b.Columns[e.key[0].Column]
	switch alone := len(e.key) == 1 && e.key[0].Collator == nil; {
	case alone && v.Type.Layout == IntLayout:
		return e.hashInts(v)
	case alone && (v.Type == UUID || v.Type.keyFamily() == Text):
		return e.hashStrings(v)
	}
	keys := e.plain.Encode(b)
	for row, key := range keys {
		e.prefixes[row] = hashBytes(key)
	}
	return SplitKeys{e.prefixes, keys}
}

func (e *KeyEncoder) splitPlain(b *Batch) SplitKeys {
	keys := e.Encode(b)
	if e.framed {
		clear(e.prefixes)
		return SplitKeys{e.prefixes, keys}
	}
	longest := 0
	for row, key := range keys {
		e.prefixes[row] = Prefix(key)
		longest = max(longest, len(key))
	}
	if longest <= 8 {
		return SplitKeys{Prefixes: e.prefixes}
	}
	for row, key := range keys {
		keys[row] = key[min(8, len(key)):]
	}
	return SplitKeys{e.prefixes, keys}
}

var (
	hashSeed  = maphash.MakeSeed()
	wordSeeds = [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}
)

// hashBytes takes a third of maphash's time over a short key. It reads the key as words, which may overlap, and multiplies them in pairs.
func hashBytes(b []byte) uint64 {
	var x, y uint64
	switch n := len(b); {
	case n > 48 || n < 4:
		return maphash.Bytes(hashSeed, b)
	case n < 8:
		x, y = uint64(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[n-4:]))
	case n <= 16:
		x, y = binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[n-8:])
	default:
		first, middle, last := (*[16]byte)(b), (*[16]byte)(b[n/2-8:]), (*[16]byte)(b[n-16:])
		x = foldPair(first, wordSeeds[0], wordSeeds[1]) + foldPair(middle, wordSeeds[1], wordSeeds[2])
		y = foldPair(last, wordSeeds[2], wordSeeds[3])
	}
	return Fold(Fold(x^wordSeeds[0], y^wordSeeds[3])^uint64(len(b)), goldenRatio)
}

func foldPair(words *[16]byte, firstSeed, secondSeed uint64) uint64 {
	return Fold(binary.LittleEndian.Uint64(words[:])^firstSeed, binary.LittleEndian.Uint64(words[8:])^secondSeed)
}

// Fold mixes two words: it multiplies them, and lays the product's halves over each other.
func Fold(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

const (
	nullHash = 0
	// Each step of hashInt can be undone, so no two integers have one hash. Only this one has that of NULL.
	likeNull    = -0x7B5AD4C3
	goldenRatio = 0x9E3779B97F4A7C15
)

func hashInt(n int64) uint64 {
	hash := uint64(n-likeNull) * goldenRatio
	return (hash ^ hash>>32) * goldenRatio
}

func (e *KeyEncoder) hashInts(v *Vector) SplitKeys {
	keys := SplitKeys{Prefixes: e.prefixes}
	if hashEach(keys.Prefixes, v.Ints) {
		keys.Rests = make([][]byte, len(keys.Prefixes))
		for row, n := range v.Ints {
			if n == likeNull && !v.Nulls[row] {
				keys.Rests[row] = []byte{notNull}
			}
		}
	}
	if v.HasNulls() {
		for row, null := range v.Nulls {
			if null {
				keys.Prefixes[row] = nullHash
			}
		}
	}
	return keys
}

// hashEach reports whether any of the hashes is that of NULL.
//
//go:noinline
func hashEach(hashes []uint64, ints []int64) (tied bool) {
	hashes = hashes[:len(ints)]
	for row, n := range ints {
		hash := hashInt(n)
		hashes[row] = hash
		if hash == nullHash {
			tied = true
		}
	}
	return tied
}

func (e *KeyEncoder) hashStrings(v *Vector) SplitKeys {
	keys := SplitKeys{e.prefixes, v.Bytes[:len(e.prefixes)]}
	nulls := v.Nulls[:len(keys.Rests)]
	if v.HasNulls() {
		e.rests = append(e.rests[:0], keys.Rests...)
		keys.Rests = e.rests
	}
	for row, text := range keys.Rests {
		if nulls[row] {
			keys.Prefixes[row], keys.Rests[row] = nullHash, nil
		} else {
			keys.Prefixes[row] = hashBytes(text) | 1
		}
	}
	return keys
}

func (e *KeyEncoder) encodeHashed(b *Batch) {
	hashes := e.Split(b).Prefixes
	e.buffer = e.buffer[:0]
	for row, key := range e.plain.Encode(b) {
		e.starts[row] = len(e.buffer)
		e.buffer = memory.Append(binary.BigEndian.AppendUint64(e.buffer, hashes[row]), key)
		e.ends[row] = len(e.buffer)
	}
}
