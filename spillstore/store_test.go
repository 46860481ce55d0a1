package spillstore

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// overwriteLog changes the value log under Badger, which has it mapped.
func overwriteLog(s *Store, offset int64, change func(old []byte) []byte) error {
	file, err := os.OpenFile(filepath.Join(s.folder.Name(), "000001.vlog"), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	old := make([]byte, 3*testBlockSize)
	if _, err = file.ReadAt(old, offset); err == nil {
		_, err = file.WriteAt(change(old), offset)
	}
	return err
}

func copyBlock(from *Store, fromID blockID, to *Store, toID blockID) error {
	return from.db.View(func(txn *badger.Txn) error {
		item, err := txn.Get(fromID[:])
		if err != nil {
			return err
		}
		encrypted, err := item.ValueCopy(nil)
		return errors.Join(err, to.db.Update(func(txn *badger.Txn) error { return txn.Set(toID[:], encrypted) }))
	})
}

func TestDamageIsDetected(t *testing.T) {
	fill := func(b byte) func([]byte) []byte {
		return func(old []byte) []byte { return bytes.Repeat([]byte{b}, len(old)) }
	}
	const inLog = 10 * testBlockSize
	third := newBlockID(1, 2)
	// Each store has two runs with the same records.
	for name, damage := range map[string]func(s, other *Store) error{
		"a flipped bit": func(s, _ *Store) error {
			return overwriteLog(s, inLog, func(old []byte) []byte { return []byte{old[0] ^ 1} })
		},
		"zeros over several blocks":  func(s, _ *Store) error { return overwriteLog(s, inLog, fill(0)) },
		"ones over a block's header": func(s, _ *Store) error { return overwriteLog(s, 0, fill(0xFF)) },
		"a missing block": func(s, _ *Store) error {
			return s.db.Update(func(txn *badger.Txn) error { return txn.Delete(third[:]) })
		},
		"an empty block": func(s, _ *Store) error {
			return s.db.Update(func(txn *badger.Txn) error { return txn.Set(third[:], nil) })
		},
		"another block of the run": func(s, _ *Store) error { return copyBlock(s, newBlockID(1, 1), s, third) },
		"a block of another run":   func(s, _ *Store) error { return copyBlock(s, newBlockID(2, 2), s, third) },
		"a block of another query": func(s, other *Store) error { return copyBlock(other, third, s, third) },
	} {
		t.Run(name, func(t *testing.T) {
			for _, compress := range []bool{false, true} {
				dir, records := newDir(t, 0), sampleRecords(5, 1000)
				store, other := newStore(t, dir, compress), newStore(t, dir, compress)
				var runs []*Run
				for _, s := range []*Store{store, store, other} {
					runs = append(runs, write(t, s.NewWriter(testBlockSize, nil), records))
				}
				if err := damage(store, other); err != nil {
					t.Fatal(err)
				}
				if err := readRest(runs[0].Reader(), records); !pgerr.Is(err, pgerr.DataCorrupted) {
					t.Errorf("compress=%t: got %v, want XX001", compress, err)
				}
				checkRun(t, runs[1], records)
			}
		})
	}
}

func TestQuotaIsSharedAndGivenBack(t *testing.T) {
	records := sampleRecords(6, 1000)
	size := write(t, newStore(t, newDir(t, 0), false).NewWriter(testBlockSize, keepAll), records).Bytes()
	dir := newDir(t, size*3/2)
	first, second := newStore(t, dir, false), newStore(t, dir, false)
	write(t, first.NewWriter(testBlockSize, nil), records)
	if _, err := tryWrite(second.NewWriter(testBlockSize, nil), records); !pgerr.Is(err, pgerr.DiskFull) {
		t.Fatalf("got %v, want 53100", err)
	}

	cached := write(t, second.NewWriter(testBlockSize, keepAll), records)
	if _, err := cached.Spill(); !pgerr.Is(err, pgerr.DiskFull) {
		t.Fatalf("spilling got %v, want 53100", err)
	}
	checkRun(t, cached, records)

	if err := errors.Join(first.Close(), second.Close()); err != nil || dir.used.Load() != 0 {
		t.Fatalf("%d bytes of the quota are still taken: %v", dir.used.Load(), err)
	}
	write(t, newStore(t, dir, false).NewWriter(testBlockSize, nil), records)
}

func TestNothingOnDiskIsPlainText(t *testing.T) {
	secret := []byte("a customer's private affairs")
	for _, compress := range []bool{false, true} {
		store := newStore(t, newDir(t, 0), compress)
		// Large blocks go to the value log, and small ones to the memtable's.
		for _, blockSize := range []int{64, 64 * memory.KB} {
			write(t, store.NewWriter(blockSize, nil), slices.Repeat([]record{{secret, secret}}, 1000))
		}
		paths, _ := filepath.Glob(filepath.Join(store.folder.Name(), "*"))
		var all []byte
		for _, path := range paths {
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			start, err := io.ReadAll(io.LimitReader(file, memory.MB)) // The files are sparse, and gigabytes long.
			all = append(all, start...)
			if errors.Join(err, file.Close()) != nil {
				t.Fatal(err)
			}
		}
		if id := newBlockID(2, 0); !bytes.Contains(all, id[:]) {
			t.Fatalf("the blocks are not in %q", paths)
		}
		if bytes.Contains(all, secret) {
			t.Errorf("compress=%t: a record can be read on disk", compress)
		}
	}
}

func TestDiskIsUsedFromFirstSpillUntilClose(t *testing.T) {
	dir := newDir(t, 0)
	store := newStore(t, dir, false)
	checkEntries := func(when string, want int) {
		if entries, err := os.ReadDir(dir.path); err != nil || len(entries) != want {
			t.Fatalf("%s, the folder holds %v: %v", when, entries, err)
		}
	}
	run := write(t, store.NewWriter(testBlockSize, keepAll), sampleRecords(7, 100))
	checkEntries("before spilling", 0)
	if _, err := run.Spill(); err != nil {
		t.Fatal(err)
	}
	checkEntries("after spilling", 1)
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	checkEntries("after Close", 0)
}

func TestUnusableFolder(t *testing.T) {
	dir := newDir(t, 0)
	if err := errors.Join(os.Remove(dir.path), os.WriteFile(dir.path, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := tryWrite(newStore(t, dir, false).NewWriter(testBlockSize, nil), sampleRecords(8, 1))
	if !pgerr.Is(err, pgerr.IOError) {
		t.Errorf("got %v, want 58030", err)
	}
	if _, err := OpenDir(dir.path, 0); err == nil {
		t.Error("a file was accepted as the spill folder")
	}
}
