package spillstore

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"golang.org/x/sys/unix"

	"pgsmj/internal/base/memory"
)

const (
	memTableSize = 4 * memory.MB
	// valueThreshold is the size from which a value goes to the value log, and only its address to the memtable.
	valueThreshold = 1 * memory.KB
	// maxValueLogSize is the largest that Badger allows. Finishing a file syncs it.
	maxValueLogSize = 2<<30 - 1
	// entryOverhead is more than Badger adds to a value in either log: a header, our key, an address, checksums and a commit mark.
	entryOverhead = 160
	// workingDescriptors is more than a database opens at once, apart from the files that it already has.
	workingDescriptors = 12
)

// database is a Badger database that reports a lack of disk space or of file descriptors as an error. Badger itself would end
// the process: it writes through sparse mapped files, and calls log.Fatal after some failures. It is safe for concurrent use.
type database struct {
	*badger.DB
	path string

	mu                 sync.RWMutex
	valueLog, memTable mappedLog
	// broken is the error of a write that Badger began. It may have no memtable then, and any use could be fatal.
	broken error
}

// badgerOptions makes Badger an append-only log with a small index: a block is written once, to the value log, and only
// its key and address pass through the LSM tree.
func badgerOptions(path string) badger.Options {
	return badger.DefaultOptions(path).
		WithLogger(nil).
		WithBypassLockGuard(true). // the folder is ours alone
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(maxValueLogSize).
		WithVerifyValueChecksum(true). // or a damaged entry panics under a lock, and Close then hangs
		WithMemTableSize(memTableSize).
		WithNumMemtables(1).
		WithNumCompactors(0). // no key is ever replaced, and a compaction would write to space that nobody has checked
		WithNumLevelZeroTablesStall(math.MaxInt32).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithMetricsEnabled(false).
		WithDetectConflicts(false)
}

// createDatabase makes a database in an empty folder.
func createDatabase(path string) (*database, error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		return nil, err
	}
	// Badger makes each file twice as long as it means to fill.
	logSize := int64(min(limit.Cur/2, maxValueLogSize))
	if logSize < memTableSize {
		return nil, fmt.Errorf("files of %s are needed: %w", memory.Format(2*memTableSize), unix.EFBIG)
	}
	if err := checkHeadroom(path); err != nil {
		return nil, err
	}
	return openDatabase(badgerOptions(path).WithValueLogFileSize(logSize), 0)
}

// openDatabase opens a database that has some files already.
func openDatabase(options badger.Options, files int) (*database, error) {
	// Badger does not close what it has opened when it fails halfway.
	release, err := reserveDescriptors(int64(files + workingDescriptors))
	if err != nil {
		return nil, err
	}
	defer release()
	d := &database{path: options.Dir, valueLog: newMappedLog(options.Dir, "%06d.vlog"), memTable: newMappedLog(options.Dir, "%05d.mem")}
	trapFatalErrors()
	err = guard(func() (err error) {
		d.DB, err = badger.Open(options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// put writes a value. It returns once Badger has copied it, which bounds the memory in flight.
func (d *database) put(key, value []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.broken != nil {
		return d.broken
	}
	inValueLog, inMemTable := len(value)+entryOverhead, entryOverhead
	if len(value) < valueThreshold {
		inValueLog, inMemTable = 0, inValueLog
	}
	if err := d.valueLog.allocate(int64(inValueLog)); err != nil {
		return err
	}
	if err := d.memTable.allocate(int64(inMemTable)); err != nil {
		return err
	}
	d.broken = d.Update(func(txn *badger.Txn) error { return txn.Set(key, value) })
	return d.broken
}

// get passes a key's value to use, which must not keep it.
func (d *database) get(key []byte, use func(value []byte)) error {
	return d.View(func(txn *badger.Txn) error {
		item, err := d.find(txn, key)
		if err != nil {
			return err
		}
		return item.Value(func(value []byte) error {
			use(value)
			return nil
		})
	})
}

// find looks a key up. That must not overlap a write that leaves the database broken.
func (d *database) find(txn *badger.Txn, key []byte) (*badger.Item, error) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.broken != nil {
		return nil, d.broken
	}
	return txn.Get(key)
}

// finish writes the index to disk, and closes the database. If it fails, the database must still be discarded.
func (d *database) finish() error {
	// Badger would try for ever to write the index.
	if err := errors.Join(d.broken, checkHeadroom(d.path)); err != nil {
		return err
	}
	return guard(d.Close)
}

// discard closes a database whose folder is about to be removed, so that no failure matters.
func (d *database) discard() {
	if d.IsClosed() {
		return
	}
	_ = os.MkdirAll(d.path, 0o700) // If the folder has been deleted, Badger may be waiting to write its index there.
	if d.broken == nil {
		_ = guard(d.DropAll) // Close alone would first write the data out to disk.
	}
	_ = guard(d.Close)
}
