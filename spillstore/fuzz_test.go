package spillstore

import (
	"bytes"
	"testing"

	"pgsmj/internal/base/pgerr"
)

// FuzzBlocks checks that a block reads back as it was written, or is known to be damaged.
func FuzzBlocks(f *testing.F) {
	f.Add([]byte("key"), bytes.Repeat([]byte("payload "), 40), []byte{}, uint16(0), true)
	f.Add([]byte{}, []byte{}, []byte{0, 1}, uint16(0), false)
	f.Add([]byte("key"), []byte("payload"), []byte{0, 0, 0, 4}, uint16(3), true)
	f.Fuzz(func(t *testing.T, key, payload, flips []byte, cut uint16, compress bool) {
		s, err := newEncrypter(compress)
		if err != nil {
			t.Fatal(err)
		}
		id := newBlockID(1, 2)
		encrypted := s.encrypt(nil, id, AppendRecord(nil, key, payload))
		found := bytes.Clone(encrypted[:max(0, len(encrypted)-int(cut))])
		for i := range min(len(flips), len(found)) {
			found[i] ^= flips[i]
		}
		block, err := s.decrypt(nil, id, found)
		if !bytes.Equal(found, encrypted) {
			if !pgerr.Is(err, pgerr.DataCorrupted) {
				t.Fatalf("a damaged block gave %v", err)
			}
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if from, middle, to := RecordBounds(block); !bytes.Equal(block[from:middle], key) || !bytes.Equal(block[middle:to], payload) || to != len(block) {
			t.Fatalf("got %q", block)
		}
	})
}
