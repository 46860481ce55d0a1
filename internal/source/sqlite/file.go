package sqlite

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// SQLite's readers and writers exclude each other by locks on these bytes of the file.
const (
	pendingByte = 0x40000000
	sharedFirst = pendingByte + 2
	sharedSize  = 510
)

const (
	// readVersionAt is the offset of the header's byte that is walVersion in WAL mode.
	readVersionAt, walVersion = 19, 2
	// clockTick is the longest that the kernel gives two writes the same time.
	clockTick = 10 * time.Millisecond
)

var errLocked = errors.New("a writer has locked it")

// file is a database file under SQLite's shared lock. In WAL mode that keeps the application from deleting the -wal and -shm
// files, but not from writing. In other modes it keeps the application from writing.
//
// The lock belongs to the descriptor. SQLite's own belongs to the process, and is lost when any descriptor of the file is closed.
type file struct {
	*os.File
	locked unix.Stat_t // how it was when it was opened and locked
}

func openFile(path string, ignoreLocks bool) (*file, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &file{File: opened}
	if !ignoreLocks {
		err = f.lock()
	}
	if err == nil {
		err = unix.Fstat(int(f.Fd()), &f.locked)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// lock goes by way of the pending byte, as SQLite does, so that a writer that is waiting comes first.
func (f *file) lock() error {
	for _, step := range []unix.Flock_t{
		{Type: unix.F_RDLCK, Start: pendingByte, Len: 1},
		{Type: unix.F_RDLCK, Start: sharedFirst, Len: sharedSize},
		{Type: unix.F_UNLCK, Start: pendingByte, Len: 1},
	} {
		err := unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &step)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
			return errLocked
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (f *file) isInWALMode() (bool, error) {
	var version [1]byte
	if _, err := f.ReadAt(version[:], readVersionAt); err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	return version[0] == walVersion, nil
}

// age returns how long ago the file had last been changed, when it was locked. Unlike its mtime, this cannot be set back.
func (f *file) age() time.Duration { return time.Since(time.Unix(f.locked.Ctim.Unix())).Abs() }

// hasChanged reports whether the file has been written to since it was locked.
func (f *file) hasChanged() bool {
	var now unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &now); err != nil {
		return true
	}
	// Moving another file into its place changes its ctime, and leaves it whole.
	isRelinked := now.Nlink != f.locked.Nlink || !f.hasItsName()
	return now.Size != f.locked.Size || now.Mtim != f.locked.Mtim || now.Ctim != f.locked.Ctim && !isRelinked
}

// hasItsName reports whether the file's path still leads to it.
func (f *file) hasItsName() bool {
	var named unix.Stat_t
	err := unix.Stat(f.Name(), &named)
	return err == nil && named.Dev == f.locked.Dev && named.Ino == f.locked.Ino
}

// isHot reports whether a rollback journal has a header, which a writer gives it before changing the database.
func isHot(journal string) bool {
	f, err := os.Open(journal)
	if err != nil {
		return sizeOf(journal) > 0
	}
	defer f.Close()
	var first [1]byte
	_, err = f.Read(first[:])
	return err == nil && first[0] != 0
}

// sizeOf returns the size of a file, or -1 if there is none.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}
