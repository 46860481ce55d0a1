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

// put spills the block that some parts make up, and returns its size on disk.
func (s *Store) put(id blockID, parts ...[]byte) (stored int, err error) {
	if err := s.dir.reserve(0); err != nil { // A database takes space too.
		return 0, err
	}
	s.open.Do(s.openDatabase)
	if s.err != nil {
		return 0, s.err
	}
	err = s.encrypter.save(id, parts, func(id blockID, encrypted []byte) error {
		if err := s.dir.reserve(int64(len(encrypted))); err != nil {
			return err
		}
		s.reserved.Add(int64(len(encrypted)))
		stored += len(encrypted)
		if err := s.db.put(id[:], encrypted); err != nil {
			return ioError("write to the spill store", err)
		}
		return nil
	})
	return stored, err
}

// get reads a block back, into buffer if it fits and the block is not memory.Large.
func (s *Store) get(id blockID, buffer []byte) ([]byte, error) {
	return s.encrypter.load(id, buffer, func(id blockID, use func([]byte)) error {
		switch err := s.db.get(id[:], use); {
		case errors.Is(err, badger.ErrKeyNotFound):
			return corrupt(id, "is missing")
		case err != nil:
			return ioError("read from the spill store", err)
		}
		return nil
	})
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
