package spillstore

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"pgsmj/memory"
)

// Overhead is the memory that an open Store costs: Badger's memtable and write buffer, and the blocks being sealed.
const Overhead = 6 * memory.MB

// Store is one query's spilled blocks. It has a database to itself because Badger frees disk space promptly only by
// deleting a whole one. It is safe for concurrent use.
type Store struct {
	dir      *Dir
	compress bool
	lastRun  atomic.Uint64
	reserved atomic.Int64

	open   sync.Once
	err    error    // from opening
	folder *os.File // locked
	db     *badger.DB
	sealer *sealer
}

// NewStore returns a store that touches no disk until a block is spilled.
func (d *Dir) NewStore(compress bool) *Store { return &Store{dir: d, compress: compress} }

func (s *Store) openDatabase() {
	if s.sealer, s.err = newSealer(s.compress); s.err != nil {
		return
	}
	var err error
	if s.folder, err = s.dir.claimFolder(); err == nil {
		s.db, err = badger.Open(badgerOptions(s.folder.Name()))
	}
	if err != nil {
		s.db, s.err = nil, ioError("open the spill store", err) // Badger may return a half-made one, which cannot be closed.
	}
}

// badgerOptions makes Badger an append-only log with a small index: a block is written once, to the value log, and only
// its key and address pass through the LSM tree.
func badgerOptions(path string) badger.Options {
	return badger.DefaultOptions(path).
		WithLogger(nil).
		WithBypassLockGuard(true). // the store has locked the folder
		WithValueThreshold(1 * memory.KB).
		WithValueLogFileSize(2<<30 - 1). // the largest allowed; finishing a file syncs it
		WithVerifyValueChecksum(true).   // or a damaged entry panics under a lock, and Close then hangs
		WithMemTableSize(4 * memory.MB).
		WithNumMemtables(1).
		WithNumCompactors(2).
		WithCompression(options.None).
		WithBlockCacheSize(0).
		WithMetricsEnabled(false).
		WithDetectConflicts(false)
}

// Size returns how many bytes the store has on disk.
func (s *Store) Size() int64 { return s.reserved.Load() }

// put spills a block, and returns its size on disk.
func (s *Store) put(id blockID, block []byte) (int, error) {
	if err := s.dir.reserve(int64(len(block) + sealOverhead)); err != nil {
		return 0, err
	}
	s.reserved.Add(int64(len(block) + sealOverhead))
	if s.open.Do(s.openDatabase); s.err != nil {
		return 0, s.err
	}
	scratch := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(scratch)
	*scratch = s.sealer.seal(*scratch, id, block)
	saved := int64(len(block) + sealOverhead - len(*scratch))
	s.reserved.Add(-saved)
	s.dir.used.Add(-saved)

	// One block to a transaction: Commit returns once Badger has copied it, which bounds the memory in flight.
	if err := s.db.Update(func(txn *badger.Txn) error { return txn.Set(id[:], *scratch) }); err != nil {
		return 0, ioError("write to the spill store", err)
	}
	return len(*scratch), nil
}

// get reads a block back, into buffer if it fits.
func (s *Store) get(id blockID, buffer []byte) (block []byte, err error) {
	var damage error
	err = s.db.View(func(txn *badger.Txn) error {
		item, err := txn.Get(id[:])
		if err != nil {
			return err
		}
		return item.Value(func(sealed []byte) error {
			block, damage = s.sealer.open(buffer, id, sealed)
			return nil
		})
	})
	switch {
	case errors.Is(err, badger.ErrKeyNotFound):
		return nil, corrupt(id, "is missing")
	case err != nil:
		return nil, ioError("read from the spill store", err)
	case block == nil && damage == nil:
		// Badger reports a failed read of its value log as an empty value.
		return nil, corrupt(id, "is empty")
	}
	return block, damage
}

// Close deletes everything that was spilled. Nothing may be reading or writing.
func (s *Store) Close() error {
	var err error
	if s.db != nil {
		// Close alone would first write the data out to disk.
		err = errors.Join(s.db.DropAll(), s.db.Close())
		s.db = nil
	}
	if s.folder != nil {
		err = errors.Join(err, os.RemoveAll(s.folder.Name()), s.folder.Close())
		s.folder = nil
	}
	s.dir.used.Add(-s.reserved.Swap(0))
	return err
}
