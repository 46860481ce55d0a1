package definition

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"pgsmj/internal/base/pgerr"
)

// The files in a data folder.
const (
	fileName  = "definitions.json"
	draftName = fileName + ".new" // what a crash leaves of it is never read
	lockName  = "lock"
	keyName   = "login.key"
	runsName  = "runs"
)

// Folder is a data folder that this process has to itself. It is not safe for concurrent use.
type Folder struct {
	path string
	lock *os.File
}

// Open creates a data folder if need be, makes it private, locks it, and reads it. It rewrites no file that it refuses.
func Open(path string) (*Folder, *Set, error) {
	f := &Folder{path: path}
	if err := f.acquire(); err != nil {
		return nil, nil, fmt.Errorf("cannot use data folder %s: %w", path, err)
	}
	set, err := f.read()
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, set, nil
}

// Read returns what a data folder holds, whether or not a process is using it.
func Read(path string) (*Set, error) { return (&Folder{path: path}).read() }

// acquire takes a lock that the kernel releases however the process ends.
func (f *Folder) acquire() (err error) {
	if err = os.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	if err = unix.Access(f.path, unix.W_OK|unix.X_OK); err != nil {
		return err
	}
	if err = f.protect(); err != nil {
		return err
	}
	f.lock, err = os.OpenFile(filepath.Join(f.path, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = unix.Flock(int(f.lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		f.Close()
	}
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errors.New("another pgsmj is using it")
	}
	return err
}

func (f *Folder) read() (*Set, error) {
	path := filepath.Join(f.path, fileName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return NewSet(), nil
	} else if err != nil {
		return nil, err
	}
	set, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return set, nil
}

// Write replaces the stored definitions. After a crash the folder holds either all the old ones or all the new.
func (f *Folder) Write(s *Set) error {
	data, err := encode(s)
	if err == nil {
		err = f.replace(fileName, data)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT):
		return pgerr.New(pgerr.DiskFull, "could not store the definitions: %v", err)
	}
	return pgerr.New(pgerr.IOError, "could not store the definitions: %v", err)
}

// Key returns a random secret that lasts as long as the folder.
func (f *Folder) Key() ([]byte, error) {
	key, err := os.ReadFile(filepath.Join(f.path, keyName))
	if len(key) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	key = []byte(rand.Text())
	return key, f.replace(keyName, key)
}

func (f *Folder) replace(name string, data []byte) error {
	folder, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer folder.Close()

	// The draft is made anew, so that it has our mode and not that of whatever was left under its name.
	draft := filepath.Join(f.path, draftName)
	os.Remove(draft)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(draft, filepath.Join(f.path, name))
	}
	if err != nil {
		os.Remove(draft)
		return err
	}
	return folder.Sync()
}

// Close lets another process use the folder.
func (f *Folder) Close() { f.lock.Close() }
