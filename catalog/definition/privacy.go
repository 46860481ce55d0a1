package definition

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// othersBits are the permissions of a file's group and of everybody else.
const othersBits fs.FileMode = 0o077

// protect makes the folder, and all that pgsmj keeps in it, this account's alone. It holds passwords and rows in clear, and may
// have been made or restored with any modes.
func (f *Folder) protect() error {
	info, err := os.Stat(f.path)
	if err != nil {
		return err
	}
	// Root can read anything anyway, and often owns a container's volume. A sticky folder, such as /tmp, is meant to be shared.
	isShared := ownerOf(info) == 0 && os.Geteuid() != 0 || info.Mode()&fs.ModeSticky != 0
	if !isShared {
		err = makePrivate(f.path, info)
	}
	for _, name := range []string{fileName, draftName, lockName, keyName, runsName} {
		if err == nil {
			err = protectTree(filepath.Join(f.path, name))
		}
	}
	return err
}

// ProtectRun makes the files of a newly stored run this account's alone, whatever the umask.
func (f *Folder) ProtectRun(volume string) error {
	return protectTree(filepath.Join(f.path, runsName, volume))
}

// protectTree makes a file private, or a folder and all in it. It follows a symbolic link only at the root, which need not exist.
func protectTree(root string) error {
	root, err := filepath.EvalSymlinks(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return makePrivate(path, info)
	})
}

func makePrivate(path string, info fs.FileInfo) error {
	if owner := ownerOf(info); owner != os.Geteuid() {
		return fmt.Errorf("%s belongs to user ID %d, but pgsmj runs as %d and must be the only one to read it; change its owner with chown",
			path, owner, os.Geteuid())
	}
	if info.Mode()&othersBits == 0 {
		return nil
	}
	return os.Chmod(path, info.Mode()&^othersBits)
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
