//go:build !serverless

package spillstore

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// runInChild runs a test's body in a process of its own, where it can lower limits and where a crash is a failure.
func runInChild(t *testing.T, body func()) {
	t.Helper()
	if os.Getenv(childMarker) != "" {
		body()
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=5m")
	child.Env = append(os.Environ(), childMarker+"=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setLimit(t *testing.T, resource int, value uint64) (restore func()) {
	t.Helper()
	var old unix.Rlimit
	must(t, unix.Getrlimit(resource, &old))
	must(t, unix.Setrlimit(resource, &unix.Rlimit{Cur: value, Max: old.Max}))
	return func() { must(t, unix.Setrlimit(resource, &old)) }
}

// leaveDescriptors opens files until only so many more can be.
func leaveDescriptors(t *testing.T, free int) (release func()) {
	t.Helper()
	restore := setLimit(t, unix.RLIMIT_NOFILE, 200)
	var held []*os.File
	for file, err := os.Open(os.DevNull); err == nil; file, err = os.Open(os.DevNull) {
		held = append(held, file)
	}
	closeAll := func(files []*os.File) {
		for _, file := range files {
			must(t, file.Close())
		}
	}
	closeAll(held[:free])
	return func() {
		closeAll(held[free:])
		restore()
	}
}

// fileUsers returns a function for each user of files. It writes some records, reads them back, and removes them.
func fileUsers(t *testing.T, dir *Dir, records []record) map[string]func() error {
	t.Helper()
	vault, err := OpenVault(dir.path, nil, 0, func(err error) { t.Error(err) })
	must(t, err)
	return map[string]func() error{
		"a spill": func() error {
			store := dir.NewStore(false)
			run, err := tryWrite(store.NewWriter(testBlockSize, nil), records)
			if err == nil {
				err = readRest(run.Reader(), records)
			}
			return errors.Join(err, store.Close())
		},
		"a log": func() error {
			log := dir.NewLog(memory.NewBudget(0), 1)
			for _, r := range records {
				if err := log.Append(r.payload); err != nil {
					return errors.Join(err, log.Close())
				}
			}
			_, err := log.Reader().Record(0)
			return errors.Join(err, log.Close())
		},
		"a stored run": func() error { return storeAndRead(vault, records) },
	}
}

func storeAndRead(vault *Vault, records []record) error {
	volume, err := vault.Create()
	if err != nil {
		return err
	}
	defer volume.Release()
	for i, r := range records {
		if err := volume.Put(uint32(i), r.payload); err != nil {
			return err
		}
	}
	checksum, _, err := volume.Finish()
	if err != nil {
		return err
	}
	if err := volume.Open(checksum); err != nil {
		return err
	}
	for i, r := range records {
		if block, err := volume.Get(uint32(i), nil); err != nil || !bytes.Equal(block, r.payload) {
			return errors.Join(err, errors.New("a block differs"))
		}
	}
	return nil
}

func expectEmpty(t *testing.T, dir *Dir) {
	t.Helper()
	if entries, err := os.ReadDir(dir.path); err != nil || len(entries) > 0 || dir.Used() != 0 {
		t.Fatalf("the folder holds %v, and %d bytes are counted: %v", entries, dir.Used(), err)
	}
}

// largeRecords add up to so many megabytes.
func largeRecords(megabytes int) (records []record) {
	for i := range 16 * megabytes {
		payload := make([]byte, 64*memory.KB)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(payload) // It never fails.
		records = append(records, record{payload: payload})
	}
	return records
}

func TestTooFewDescriptors(t *testing.T) {
	runInChild(t, func() {
		dir := newDir(t, 0)
		for name, use := range fileUsers(t, dir, sampleRecords(1, 20)) {
			var err error
			for free := 0; free == 0 || err != nil; free++ {
				release := leaveDescriptors(t, free)
				err = use()
				release()
				if (err != nil || free == 0) && !pgerr.Is(err, pgerr.InsufficientResources) {
					t.Fatalf("%s with %d descriptors: got %v, want 53000", name, free, err)
				}
				expectEmpty(t, dir)
			}
		}
	})
}

// Another goroutine may take the descriptors after they have been counted. Badger calls log.Fatal if that keeps it from opening
// this file.
func TestFatalErrorInBadger(t *testing.T) {
	runInChild(t, func() {
		folder := t.TempDir()
		must(t, os.Mkdir(filepath.Join(folder, "DISCARD"), 0o700))
		if _, err := createDatabase(folder); err == nil || !strings.Contains(err.Error(), "DISCARD") {
			t.Errorf("got %v", err)
		}
	})
}

// Badger needs a file for each memtable, and fills one with a few thousand small blocks.
func TestDescriptorsRunOutMidway(t *testing.T) {
	runInChild(t, func() {
		dir := newDir(t, 0)
		for free := range 3 {
			store := dir.NewStore(false)
			shelf, block := store.NewShelf(), make([]byte, 900)
			_, err := shelf.Put(block)
			must(t, err)
			store.db.memTable.allocated = 1 << 30 // Or pgsmj would be the first to find none.
			release := leaveDescriptors(t, free)
			for i := 0; i < 15_000 && err == nil; i++ {
				_, err = shelf.Put(block)
			}
			_, again := shelf.Put(block)
			release()
			if !pgerr.Is(err, pgerr.InsufficientResources) || !pgerr.Is(again, pgerr.InsufficientResources) {
				t.Fatalf("with %d descriptors: got %v and then %v, want 53000", free, err, again)
			}
			must(t, store.Close())
			expectEmpty(t, dir)
		}
	})
}

func TestLimitOnFileSize(t *testing.T) {
	runInChild(t, func() {
		dir := newDir(t, 0)
		for name, use := range fileUsers(t, dir, largeRecords(12)) {
			restore := setLimit(t, unix.RLIMIT_FSIZE, 512*memory.KB)
			err := use()
			restore()
			if !pgerr.Is(err, pgerr.DiskFull) {
				t.Errorf("%s: got %v, want 53100", name, err)
			}
			// A database makes do with more and smaller files.
			restore = setLimit(t, unix.RLIMIT_FSIZE, 13*memory.MB)
			must(t, use())
			restore()
			expectEmpty(t, dir)
		}
	})
}

// Few file systems can be given a quota without privileges, so this one is on the calls that allocate.
func TestDiskQuota(t *testing.T) {
	t.Cleanup(func() { fallocate = unix.Fallocate })
	dir := newDir(t, 0)
	users := fileUsers(t, dir, largeRecords(4))
	for _, use := range []func() error{users["a spill"], users["a stored run"]} {
		var err error
		for allowed := 0; allowed == 0 || err != nil; allowed++ {
			calls := 0
			fallocate = func(fd int, mode uint32, offset, length int64) error {
				calls++
				if calls > allowed {
					return unix.EDQUOT
				}
				return unix.Fallocate(fd, mode, offset, length)
			}
			err = use()
			if (err != nil || allowed == 0) && (!pgerr.Is(err, pgerr.DiskFull) || !strings.Contains(err.Error(), "quota")) {
				t.Fatalf("after %d allocations: got %v, want 53100", allowed, err)
			}
			expectEmpty(t, dir)
		}
	}
}

// Only a write to a hole can be a SIGBUS.
func TestBadgerWritesOnlyToAllocatedSpace(t *testing.T) {
	t.Cleanup(func() { fallocate = unix.Fallocate })
	unsupported := func(int, uint32, int64, int64) error { return unix.EOPNOTSUPP }
	for _, fallocate = range []func(int, uint32, int64, int64) error{unix.Fallocate, unsupported} {
		d, err := openDatabase(badgerOptions(t.TempDir()).WithValueLogFileSize(2*memory.MB).WithMemTableSize(memory.MB), 0)
		must(t, err)
		blocks := func(log mappedLog) int64 {
			var info unix.Stat_t
			must(t, unix.Stat(log.path(log.number), &info))
			return info.Blocks * 512
		}
		for i := range 6000 {
			id, value := newBlockID(1, i), bytes.Repeat([]byte{byte(i)}, 1+i*37%2000)
			must(t, d.put(id[:], value))
			for _, log := range []mappedLog{d.valueLog, d.memTable} {
				isCurrent := unix.Access(log.path(log.number+1), unix.F_OK) != nil
				if isCurrent && log.allocated > 0 && blocks(log) < min(log.allocated, 2*memory.MB)-logMargin {
					t.Fatalf("%s has %d bytes on disk, want %d", log.path(log.number), blocks(log), log.allocated)
				}
			}
			if i%500 == 0 {
				expectZerosFrom(t, d.valueLog)
				expectZerosFrom(t, d.memTable)
			}
		}
		if d.valueLog.number < 2 || d.memTable.number < 2 {
			t.Errorf("only %d value logs and %d memtables were used", d.valueLog.number, d.memTable.number)
		}
		for i := range 6000 {
			id := newBlockID(1, i)
			must(t, d.get(id[:], func(value []byte) {
				if !bytes.Equal(value, bytes.Repeat([]byte{byte(i)}, 1+i*37%2000)) {
					t.Errorf("block %d differs", i)
				}
			}))
		}
		d.discard()
	}
}

// expectZerosFrom checks that Badger has written no more than it is thought to have.
func expectZerosFrom(t *testing.T, log mappedLog) {
	t.Helper()
	data, err := os.ReadFile(log.path(log.number))
	if written := int64(len(bytes.TrimRight(data, "\x00"))); err == nil && written > log.used {
		t.Fatalf("%s has %d bytes, and %d were counted", log.path(log.number), written, log.used)
	}
}

func TestDeletedFolder(t *testing.T) {
	dir, err := OpenDir(filepath.Join(t.TempDir(), "a", "b"), 0)
	must(t, err)
	records := sampleRecords(2, 100)
	for name, use := range fileUsers(t, dir, records) {
		must(t, os.RemoveAll(filepath.Dir(dir.path)))
		if err := use(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}

	// What was spilled before can still be read, and closed.
	store, log := dir.NewStore(false), dir.NewLog(memory.NewBudget(0), 1)
	run := write(t, store.NewWriter(testBlockSize, nil), records)
	must(t, errors.Join(log.Append([]byte("a")), log.Append([]byte("b"))))
	must(t, os.RemoveAll(dir.path))
	checkRun(t, run, records)
	must(t, log.Append([]byte("c")))
	if _, err := tryWrite(store.NewWriter(testBlockSize, nil), largeRecords(1)); !pgerr.Is(err, pgerr.IOError) {
		t.Errorf("spilling more: got %v, want 58030", err)
	}
	must(t, errors.Join(store.Close(), log.Close()))
	expectEmpty(t, dir)
}
