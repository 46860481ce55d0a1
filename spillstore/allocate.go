package spillstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"pgsmj/internal/base/memory"
)

// A write to a hole in a mapped file is a SIGBUS if the disk or the account's quota is full, and statfs does not show a quota.
// So the space is allocated first, by a call that can fail with an error.

const (
	minAllocation = 256 * memory.KB
	maxAllocation = 8 * memory.MB
	// headroom is enough for what Badger writes unannounced: a memtable's index, and the first page of each new file.
	headroom = 2 * memTableSize
	// logMargin covers a log's header, and the zeros that Badger writes after the last entry.
	logMargin = 4 * memory.KB
)

// mappedLog follows a series of numbered files that Badger appends to.
type mappedLog struct {
	folder, format string
	number         int // of the current file
	// used is no less than what Badger has written there, of which the last write took latest.
	used, latest, allocated int64
}

func newMappedLog(folder, format string) mappedLog {
	return mappedLog{folder: folder, format: format, number: 1, used: logMargin}
}

func (l *mappedLog) path(number int) string {
	return filepath.Join(l.folder, fmt.Sprintf(l.format, number))
}

// allocate makes sure of the space for the next write.
func (l *mappedLog) allocate(size int64) error {
	if unix.Access(l.path(l.number+1), unix.F_OK) == nil { // The last write began a new file.
		l.number++
		l.used, l.allocated = logMargin+l.latest, 0
	}
	if l.used+size > l.allocated {
		end := l.used + size + min(max(l.used, minAllocation), maxAllocation)
		if err := l.extend(end); err != nil {
			return err
		}
		l.allocated = end
	}
	l.used += size
	l.latest = size
	return nil
}

// extend allocates the current file up to end, unless that would take the headroom.
func (l *mappedLog) extend(end int64) error {
	allocating.Lock()
	defer allocating.Unlock()
	return withHeadroom(l.folder, func() error {
		file, err := os.OpenFile(l.path(l.number), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(allocateRange(file, l.allocated, l.used, end), file.Close())
	})
}

// allocating keeps one database from taking the headroom that another has just found.
var allocating sync.Mutex

// checkHeadroom fails unless a folder can take headroom more bytes, in a new file.
func checkHeadroom(folder string) error {
	allocating.Lock()
	defer allocating.Unlock()
	return withHeadroom(folder, func() error { return nil })
}

// withHeadroom calls take while a file holds the headroom, which is therefore free afterwards.
func withHeadroom(folder string, take func() error) error {
	file, err := os.CreateTemp(folder, "headroom")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	if err := file.Truncate(headroom); err != nil {
		return err
	}
	if err := allocateRange(file, 0, 0, headroom); err != nil {
		return err
	}
	return take()
}

// fallocate is a variable so that tests can have a quota on any file system.
var fallocate = unix.Fallocate

// allocateRange gives disk space to a file from start to end. It has no data beyond used.
func allocateRange(file *os.File, start, used, end int64) error {
	var err error = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, start, end-start)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return writeZeros(file, max(start, used), end)
	}
	return err
}

var zeros [64 * memory.KB]byte

// writeZeros fills a range of a file, but does not lengthen it.
func writeZeros(file *os.File, start, end int64) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	end = min(end, info.Size())
	for at := start; at < end && err == nil; at += int64(len(zeros)) {
		_, err = file.WriteAt(zeros[:min(end-at, int64(len(zeros)))], at)
	}
	return err
}
