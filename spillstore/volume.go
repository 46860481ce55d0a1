package spillstore

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// Volume is numbered blocks in a Badger database of their own, so that removing them frees the disk at once. It is written by
// one goroutine, finished, and from then on only read, by any number.
//
// A block is stored under its number, as four bytes, big-endian. It is followed by a CRC-32C of those and itself.
// Badger would copy a block of memory.Large bytes whole, so that is stored in segments instead. Each is like a block, with its own
// number as four more bytes of key, and segment 0 holds the size (8 bytes).
type Volume struct {
	vault *Vault
	name  string

	holders int // under the vault's lock
	kept    bool

	mu      sync.Mutex
	db      *database
	writing bool
	scratch []byte
}

const crcSize = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func blockSum(key, block []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, block)
}

// Name returns what the vault knows the volume by.
func (v *Volume) Name() string { return v.name }

func (v *Volume) path() string { return filepath.Join(v.vault.path, v.name) }

func (v *Volume) create() error {
	if err := os.MkdirAll(v.path(), 0o700); err != nil {
		return ioError("store a run", err)
	}
	if err := v.checkRoom(0); err != nil {
		return err
	}
	db, err := createDatabase(v.path())
	if err != nil {
		return ioError("store a run", err)
	}
	v.db, v.writing = db, true
	return nil
}

func (v *Volume) checkRoom(size int) error {
	free, err := room(v.path(), v.vault.reserve)
	if err != nil {
		return ioError("check the data folder", err)
	}
	if free < int64(size) {
		return pgerr.New(pgerr.DiskFull, "the data folder's disk is nearly full").WithHint("Free some space, or drop a materialized view.")
	}
	return nil
}

// Put writes the block that some parts make up.
func (v *Volume) Put(number uint32, parts ...[]byte) error {
	size := totalSize(parts)
	if err := v.checkRoom(size); err != nil {
		return err
	}
	if size < memory.Large {
		return v.put(blockKey(number), parts...)
	}
	if err := v.put(segmentKey(number, 0), binary.BigEndian.AppendUint64(nil, uint64(size))); err != nil {
		return err
	}
	var segments uint32
	for _, part := range parts {
		for segment := range slices.Chunk(part, segmentSize) {
			segments++
			if err := v.put(segmentKey(number, segments), segment); err != nil {
				return err
			}
		}
	}
	return nil
}

func blockKey(number uint32) []byte { return binary.BigEndian.AppendUint32(nil, number) }

func segmentKey(number, segment uint32) []byte {
	return binary.BigEndian.AppendUint32(blockKey(number), segment)
}

func (v *Volume) put(key []byte, parts ...[]byte) error {
	v.scratch = v.scratch[:0]
	for _, part := range parts {
		v.scratch = append(v.scratch, part...)
	}
	v.scratch = binary.BigEndian.AppendUint32(v.scratch, blockSum(key, v.scratch))
	if err := v.db.put(key, v.scratch); err != nil {
		return ioError("store a run", err)
	}
	return nil
}

// Finish makes the volume durable. It returns the checksum that Open wants, and the size on disk.
func (v *Volume) Finish() (checksum string, size int64, err error) {
	err = v.db.finish()
	if err == nil {
		v.db, v.writing, v.scratch = nil, false, nil
		checksum, size, err = v.checksumFiles((*os.File).Sync)
	}
	for _, folder := range []string{v.path(), v.vault.path, filepath.Dir(v.vault.path)} {
		if err == nil {
			err = withFile(folder, (*os.File).Sync)
		}
	}
	if err != nil {
		return "", 0, ioError("store a run", err)
	}
	return checksum, size, nil
}

func withFile(path string, use func(*os.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

// checksumFiles visits the volume's files. It returns their size, and a checksum of all but the value logs, whose blocks have their own.
func (v *Volume) checksumFiles(visit func(*os.File) error) (checksum string, size int64, err error) {
	entries, err := os.ReadDir(v.path())
	hash := sha256.New()
	for _, entry := range entries {
		name, kind := entry.Name(), filepath.Ext(entry.Name())
		if name != badger.ManifestFilename && name != badger.KeyRegistryFileName && kind != ".sst" && kind != ".vlog" {
			continue
		}
		err = errors.Join(err, withFile(filepath.Join(v.path(), name), func(file *os.File) (err error) {
			var length int64
			if kind == ".vlog" {
				length, err = file.Seek(0, io.SeekEnd)
			} else {
				length, err = io.Copy(hash, file)
			}
			_, _ = hash.Write(binary.BigEndian.AppendUint64([]byte(name), uint64(length)))
			size += length
			return errors.Join(err, visit(file))
		}))
	}
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// ErrDamaged says that a volume is not as it was written.
var ErrDamaged = errors.New("its files are damaged or missing")

// Open readies a finished volume for Get, unless it has been. Badger may panic on a damaged file, so they are checked first.
func (v *Volume) Open(checksum string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.db != nil {
		return nil
	}
	files := 0
	found, _, err := v.checksumFiles(func(*os.File) error {
		files++
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, os.ErrNotExist):
		return ioError("open a stored run", err)
	case found != checksum:
		return ErrDamaged
	}
	db, err := openDatabase(badgerOptions(v.path()).WithReadOnly(true), files)
	if err != nil {
		return ioError("open a stored run", err)
	}
	v.db = db
	return nil
}

// Get reads a block, into buffer if it fits.
func (v *Volume) Get(number uint32, buffer []byte) ([]byte, error) {
	if block, found := v.appendValue(buffer[:0], blockKey(number)); found {
		return block, nil
	}
	header, found := v.appendValue(nil, segmentKey(number, 0))
	if !found || len(header) != 8 {
		return nil, ErrDamaged
	}
	size := int(binary.BigEndian.Uint64(header))
	block := memory.Grow(buffer[:0], size)
	for segment := uint32(1); len(block) < size; segment++ {
		block, found = v.appendValue(block, segmentKey(number, segment))
		if !found {
			return nil, ErrDamaged
		}
	}
	return block, nil
}

// appendValue appends what is stored under a key, and reports whether it is there and sound.
func (v *Volume) appendValue(dst, key []byte) (_ []byte, found bool) {
	err := v.db.get(key, func(value []byte) {
		end := len(value) - crcSize
		found = end >= 0 && binary.BigEndian.Uint32(value[end:]) == blockSum(key, value[:end])
		if found {
			dst = memory.Append(dst, value[:end])
		}
	})
	return dst, found && err == nil
}

func (v *Volume) close() (err error) {
	if v.db == nil {
		return nil
	}
	if v.writing {
		v.db.discard()
	} else {
		err = v.db.Close()
	}
	v.db = nil
	return err
}
