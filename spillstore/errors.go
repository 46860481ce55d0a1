package spillstore

import (
	"strings"
	"syscall"

	"pgsmj/internal/base/pgerr"
)

// shortages are the failures that come from a limit, and not from a fault.
var shortages = []struct {
	cause syscall.Errno
	code  pgerr.Code
	hint  string
}{
	{syscall.ENOSPC, pgerr.DiskFull, "Free some space on that disk."},
	{syscall.EDQUOT, pgerr.DiskFull, "Free some space, or raise the disk quota of pgsmj's account."},
	{syscall.EFBIG, pgerr.DiskFull, "Raise pgsmj's limit on the size of a file (ulimit -f)."},
	{syscall.EMFILE, pgerr.InsufficientResources, "Raise pgsmj's limit on open files (ulimit -n), or allow fewer connections."},
	{syscall.ENFILE, pgerr.InsufficientResources, "Raise the system's limit on open files."},
}

// ioError returns the client's error for a failure to use a file.
func ioError(action string, err error) error {
	for _, shortage := range shortages {
		// Badger keeps only the text of the errors that it wraps.
		if strings.Contains(err.Error(), shortage.cause.Error()) {
			return pgerr.New(shortage.code, "could not %s: %v", action, shortage.cause).WithHint("%s", shortage.hint)
		}
	}
	return pgerr.New(pgerr.IOError, "could not %s: %v", action, err)
}
