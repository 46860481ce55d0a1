// Package spillstore keeps runs of records: in memory while their owner can afford it, and otherwise as encrypted blocks
// in Badger.
//
// A Dir is the spill folder and its quota. A Store is one query's Badger database in it, opened at the first spill. A
// Run is a sequence of blocks, written once and read any number of times. A Vault holds the Volumes of blocks that are
// kept for good.
package spillstore

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
)

// LeastReserve is how much of the disk must stay free. It has to outlast whatever others write between our checks.
const LeastReserve = 256 * memory.MB

// Dir is the folder that all queries spill to.
type Dir struct {
	// Reserve is how much of the disk to leave free, if more than LeastReserve. It is set before the first use.
	Reserve int64

	path  string
	quota int64

	used, written atomic.Int64
}

// OpenDir creates the folder if need be, and checks that it can be written to. A quota of 0 is no quota.
func OpenDir(path string, quota int64) (*Dir, error) {
	d := &Dir{path: path, quota: quota}
	err := d.create()
	if err == nil {
		err = unix.Access(path, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use spill folder %s: %w", path, err)
	}
	return d, nil
}

// create makes the folder if it is missing. Cleaners of temporary files delete it while it is empty.
func (d *Dir) create() error { return os.MkdirAll(d.path, 0o700) }

// Used returns how many bytes are on disk now.
func (d *Dir) Used() int64 { return d.used.Load() }

// Written returns how many bytes have ever been spilled.
func (d *Dir) Written() int64 { return d.written.Load() }

// Room returns how many more bytes the disk could take, whatever the quota.
func (d *Dir) Room() (int64, error) {
	free, err := room(d.path, d.Reserve)
	if errors.Is(err, os.ErrNotExist) {
		err = d.create()
		if err == nil {
			free, err = room(d.path, d.Reserve)
		}
	}
	if err != nil {
		return 0, ioError("check the spill folder", err)
	}
	return free, nil
}

func room(path string, reserve int64) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(path, &disk)
	return int64(disk.Bavail)*int64(disk.Bsize) - max(reserve, LeastReserve), err //nolint:unconvert // The fields' types vary by system.
}

// reserve claims disk space before it is written.
func (d *Dir) reserve(size int64) error {
	free, err := d.Room()
	if err != nil {
		return err
	}
	if free < size {
		return pgerr.New(pgerr.DiskFull, "the spill folder's disk is nearly full").
			WithHint("Free some space, or point --spill-dir at a larger disk.")
	}
	used := d.used.Add(size)
	if d.quota > 0 && used > d.quota {
		d.used.Add(-size)
		return pgerr.New(pgerr.DiskFull, "spilled data exceeds the limit of %s", memory.Format(d.quota)).
			WithHint("Raise --spill-limit or --memory.")
	}
	d.written.Add(size)
	return nil
}
