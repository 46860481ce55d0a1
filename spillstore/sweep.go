package spillstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sys/unix"
)

// Several processes may share a spill folder. Each holds a lock on every entry that it has there, which the kernel lets go of
// however the process ends. So an entry that can be locked is a leftover.

const (
	storePrefix = "query-"
	logPrefix   = "session-"
)

var ownEntry = regexp.MustCompile(`^(` + storePrefix + `|` + logPrefix + `)\d+$`)

// Sweep removes what processes that crashed have left in the folder, and returns how many entries that was.
func (d *Dir) Sweep() (removed int, err error) {
	folder, err := lock(d.path, unix.LOCK_EX)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if !ownEntry.MatchString(name) {
			continue
		}
		leftover, lockErr := lock(filepath.Join(d.path, name), unix.LOCK_EX|unix.LOCK_NB)
		if lockErr == nil {
			removed++
			err = errors.Join(err, os.RemoveAll(leftover.Name()), leftover.Close())
		} else if !errors.Is(lockErr, unix.EWOULDBLOCK) && !errors.Is(lockErr, fs.ErrNotExist) {
			err = errors.Join(err, lockErr)
		}
	}
	return removed, err
}

// claim makes an entry, and returns it open and locked. Meanwhile no sweep can start.
func (d *Dir) claim(create func() (*os.File, error)) (*os.File, error) {
	if err := d.create(); err != nil {
		return nil, err
	}
	folder, err := lock(d.path, unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entry, err := create()
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(entry.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, errors.Join(err, entry.Close(), os.Remove(entry.Name()))
	}
	return entry, nil
}

func (d *Dir) claimFile() (*os.File, error) {
	return d.claim(func() (*os.File, error) { return os.CreateTemp(d.path, logPrefix) })
}

func (d *Dir) claimFolder() (*os.File, error) {
	return d.claim(func() (*os.File, error) {
		path, err := os.MkdirTemp(d.path, storePrefix)
		if err != nil {
			return nil, err
		}
		folder, err := os.Open(path)
		if err != nil {
			return nil, errors.Join(err, os.Remove(path))
		}
		return folder, nil
	})
}

// removeFolder is os.RemoveAll, which needs a descriptor. If others keep taking the last one, it tries for a while.
func removeFolder(path string) error {
	const pause, tries = 10 * time.Millisecond, 200
	err := os.RemoveAll(path)
	for i := 0; i < tries && (errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)); i++ {
		time.Sleep(pause)
		err = os.RemoveAll(path)
	}
	return err
}

func lock(path string, how int) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), how); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
