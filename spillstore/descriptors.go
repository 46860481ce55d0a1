package spillstore

import (
	"errors"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// reservedDescriptors is how many the databases that are being opened may still take.
var reservedDescriptors atomic.Int64

// reserveDescriptors fails unless so many more files could be opened. It counts them, since opening them to find out would take
// them from others.
func reserveDescriptors(count int64) (release func(), err error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return nil, err
	}
	reserved := reservedDescriptors.Add(count)
	release = func() { reservedDescriptors.Add(-count) }
	open, err := os.ReadDir("/proc/self/fd") // Where there is no such folder, Badger finds out.
	if errors.Is(err, unix.EMFILE) || uint64(len(open))+uint64(reserved) > limit.Cur {
		release()
		return nil, unix.EMFILE
	}
	return release, nil
}
