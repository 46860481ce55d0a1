package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func drawKey(t *rapid.T, types []*Type, hashed bool) (key Key) {
	for i := range types {
		key = append(key, KeyField{Column: i})
		if !hashed {
			key[i].Descending, key[i].NullsFirst = rapid.Bool().Draw(t, "descending"), rapid.Bool().Draw(t, "nulls first")
		}
	}
	if hashed {
		return key.Hashed()
	}
	return key
}

var simpleTypes = []*Type{Int2, Int8, Text, Name, Bpchar, UUID}

func TestKeysOfABatchAreThoseOfItsRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := drawTypes(t, simpleTypes)
		b, key := drawBatch(t, types), drawKey(t, types, false)
		for row, got := range key.Encoder().Encode(b) {
			if want := key.Encoder().Append(nil, b, row); !bytes.Equal(got, want) {
				t.Fatalf("row %d has the key %x in a batch, and %x alone", row, got, want)
			}
		}
	})
}

func TestSplitKeysOrderAsEncodedOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := rapid.SliceOfN(rapid.SampledFrom(append([]*Type{Numeric, Float8, Bytea}, simpleTypes...)), 1, 2).Draw(t, "types")
		b, key := drawBatch(t, types), drawKey(t, types, rapid.Bool().Draw(t, "hashed"))
		if types[0] == Int8 {
			b.Columns[0].Ints[0], b.Columns[0].Ints[1] = likeNull, likeNull
		}
		encoded, split := key.Encoder().Encode(b), key.Encoder().Split(b)
		plain := key.unhashed().Encoder().Encode(b)
		for i := range int32(b.Rows) {
			alone := key.Encoder().Split(b.Slice(int(i), int(i)+1))
			for j := range int32(b.Rows) {
				got, want := alone.Compare(0, &split, j), bytes.Compare(encoded[i], encoded[j])
				if got != want || (got == 0) != bytes.Equal(plain[i], plain[j]) {
					t.Fatalf("the keys %x and %x compare as %d", encoded[i], encoded[j], got)
				}
			}
		}
	})
}

// A sort takes buckets from a hash's first bits, and partitions from the first of its second half.
func TestHashesAreSpreadEvenly(t *testing.T) {
	const count, buckets = 1 << 16, 64
	hashes := map[string]func(n int) uint64{
		"serial":  func(n int) uint64 { return hashInt(int64(n)) },
		"strided": func(n int) uint64 { return hashInt(int64(n) << 32) },
		"words":   func(n int) uint64 { return hashBytes(binary.BigEndian.AppendUint64(nil, uint64(n))) },
	}
	for _, length := range []int{5, 16, 17, 33, 48, 49} {
		for _, at := range []int{0, (length - 5) / 3, length - 5} {
			hashes[fmt.Sprintf("%d bytes that differ at %d", length, at)] = func(n int) uint64 {
				text := bytes.Repeat([]byte{'x'}, length)
				copy(text[at:], fmt.Sprintf("%05d", n))
				return hashBytes(text)
			}
		}
	}
	for name, hash := range hashes {
		var first, second [buckets]int
		for n := range count {
			first[hash(n)>>58]++
			second[uint32(hash(n))>>26]++
		}
		if most := max(slices.Max(first[:]), slices.Max(second[:])); most > 2*count/buckets {
			t.Errorf("%s: a bucket has %d keys", name, most)
		}
	}
}
