package spillstore

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"

	"pgsmj/internal/base/memory"
)

// Overhead is the memory that an open Store costs: Badger's memtable and write buffer, and the blocks being encrypted.
const Overhead = 6 * memory.MB

// Store is one query's spilled blocks. It has a database to itself because Badger frees disk space promptly only by
// deleting a whole one. It is safe for concurrent use.
type Store struct {
	dir      *Dir
	compress bool
	lastRun  atomic.Uint64
	reserved atomic.Int64

	open      sync.Once
	err       error    // from opening
	folder    *os.File // locked
	db        *database
	encrypter *encrypter
}

// NewStore returns a store that touches no disk until a block is spilled.
func (d *Dir) NewStore(compress bool) *Store { return &Store{dir: d, compress: compress} }

func (s *Store) openDatabase() {
	s.encrypter, s.err = newEncrypter(s.compress)
	if s.err != nil {
		return
	}
	var err error
	s.folder, err = s.dir.claimFolder()
	if err == nil {
		s.db, err = createDatabase(s.folder.Name())
	}
	if err != nil {
		s.err = ioError("open the spill store", err)
	}
}

// Size returns how many bytes the store has on disk.
func (s *Store) Size() int64 { return s.reserved.Load() }

// put spills a block, and returns its size on disk.
func (s *Store) put(id blockID, block []byte) (int, error) {
	if err := s.dir.reserve(int64(len(block) + encryptionOverhead)); err != nil {
		return 0, err
	}
	s.reserved.Add(int64(len(block) + encryptionOverhead))
	s.open.Do(s.openDatabase)
	if s.err != nil {
		return 0, s.err
	}
	scratch := scratchPool.Get().(*[]byte)
	defer scratchPool.Put(scratch)
	*scratch = s.encrypter.encrypt(*scratch, id, block)
	saved := int64(len(block) + encryptionOverhead - len(*scratch))
	s.reserved.Add(-saved)
	s.dir.used.Add(-saved)

	if err := s.db.put(id[:], *scratch); err != nil {
		return 0, ioError("write to the spill store", err)
	}
	return len(*scratch), nil
}

// get reads a block back, into buffer if it fits.
func (s *Store) get(id blockID, buffer []byte) (block []byte, err error) {
	var damage error
	err = s.db.get(id[:], func(encrypted []byte) { block, damage = s.encrypter.decrypt(buffer, id, encrypted) })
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
		s.db.discard()
		s.db = nil
	}
	if s.folder != nil {
		err = errors.Join(s.folder.Close(), removeFolder(s.folder.Name()))
		s.folder = nil
	}
	s.dir.used.Add(-s.reserved.Swap(0))
	return err
}
