package spillstore

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/internal/base/memory"
)

const childMarker = "SPILLSTORE_TEST_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(childMarker) != "" { // Badger leaves goroutines behind when it fails to open.
		os.Exit(m.Run())
	}
	goleak.VerifyTestMain(m)
}

const testBlockSize = 4 * memory.KB

type record struct{ key, payload []byte }

// sampleRecords are on both sides of the one-byte length, and a few are larger than a block. Half of them compress.
func sampleRecords(seed byte, count int) []record {
	source := rand.NewChaCha8([32]byte{seed})
	random, sizes := rand.New(source), []int{0, 1, 9, 127, 128, 300}
	records := make([]record, count)
	for i := range records {
		r := record{make([]byte, sizes[random.IntN(len(sizes))]), make([]byte, sizes[random.IntN(len(sizes))])}
		if i%500 == 7 {
			r.payload = make([]byte, 5*testBlockSize)
		}
		if i < count/2 {
			_, _ = source.Read(r.key) // It never fails.
			_, _ = source.Read(r.payload)
		}
		records[i] = r
	}
	return records
}

func newDir(t *testing.T, quota int64) *Dir {
	t.Helper()
	dir, err := OpenDir(t.TempDir(), quota)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func newStore(t *testing.T, dir *Dir, compress bool) *Store {
	store := dir.NewStore(compress)
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store
}

func tryWrite(w *Writer, records []record) (*Run, error) {
	for i, r := range records {
		var err error
		if i%2 == 0 {
			err = w.Add(r.key, r.payload)
		} else {
			err = w.AddRecord(AppendRecord(nil, r.key, r.payload))
		}
		if err != nil {
			return nil, err
		}
	}
	return w.Close()
}

func write(t *testing.T, w *Writer, records []record) *Run {
	t.Helper()
	run, err := tryWrite(w, records)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// readRest returns the reader's error, or one of its own unless the reader gives exactly the wanted records.
func readRest(reader *Reader, want []record) error {
	for ; reader.Next(); want = want[1:] {
		if len(want) == 0 || !bytes.Equal(reader.Key, want[0].key) || !bytes.Equal(reader.Payload, want[0].payload) {
			return fmt.Errorf("a wrong record, %d from the end", len(want))
		}
	}
	if reader.Err() == nil && len(want) > 0 {
		return fmt.Errorf("%d records are missing", len(want))
	}
	return reader.Err()
}

func checkRun(t *testing.T, run *Run, want []record) {
	t.Helper()
	if err := readRest(run.Reader(), want); err != nil || run.Records() != int64(len(want)) {
		t.Fatalf("a run of %d records, want %d: %v", run.Records(), len(want), err)
	}
}

func keepAll(int) bool { return true }

func TestRoundTrip(t *testing.T) {
	for _, compress := range []bool{false, true} {
		t.Run(fmt.Sprint("compress=", compress), func(t *testing.T) {
			store := newStore(t, newDir(t, 0), compress)
			for _, count := range []int{0, 1, 2000} {
				records, w := sampleRecords(1, count), store.NewWriter(testBlockSize, nil)
				run := write(t, w, records)
				checkRun(t, run, records)
				checkRun(t, run, records)
				if w.Bytes != run.Bytes() || count > 1 && compress != (w.Stored < w.Bytes) {
					t.Errorf("a run of %d bytes has the traffic %+v", run.Bytes(), w.Traffic)
				}
			}
		})
	}
}

func TestRunPartlyInMemory(t *testing.T) {
	store, records, offers := newStore(t, newDir(t, 0), false), sampleRecords(2, 1000), 0
	w := store.NewWriter(testBlockSize, func(int) bool { offers++; return offers != 4 })
	run := write(t, w, records)
	if offers != 4 || w.Bytes == 0 || w.Bytes == run.Bytes() {
		t.Fatalf("%d blocks were offered, and %d of %d bytes went to disk", offers, w.Bytes, run.Bytes())
	}
	checkRun(t, run, records)

	rest, err := run.Spill()
	if err != nil || w.Bytes+rest.Bytes != run.Bytes() {
		t.Fatalf("spilling moved %d bytes, want %d: %v", rest.Bytes, run.Bytes()-w.Bytes, err)
	}
	checkRun(t, run, records)
}

func TestSpillWhileBeingRead(t *testing.T) {
	store, records := newStore(t, newDir(t, 0), true), sampleRecords(3, 3000)
	run := write(t, store.NewWriter(testBlockSize, keepAll), records)
	paused := run.Reader()
	paused.Next()

	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for range 5 {
				if err := readRest(run.Reader(), records); err != nil {
					t.Error(err)
				}
			}
		})
	}
	traffic, err := run.Spill()
	readers.Wait()
	if err != nil || traffic.Bytes != run.Bytes() {
		t.Fatalf("spilled %d of %d bytes: %v", traffic.Bytes, run.Bytes(), err)
	}
	if err := readRest(paused, records[1:]); err != nil {
		t.Fatal(err)
	}
}

func TestRecordsStayValidUntilTheirBlockEnds(t *testing.T) {
	records := sampleRecords(4, 500)
	reader := write(t, newStore(t, newDir(t, 0), false).NewWriter(testBlockSize, nil), records).Reader()
	var held [][]byte
	for reader.Next() {
		held = append(held, reader.Payload)
		if !reader.EndsBlock() {
			continue
		}
		for i, payload := range held {
			if !bytes.Equal(payload, records[i].payload) {
				t.Fatalf("record %d of a block was overwritten", i)
			}
		}
		records, held = records[len(held):], nil
	}
	if len(records) > 0 {
		t.Fatalf("%d records were in no block that ended: %v", len(records), reader.Err())
	}
}
