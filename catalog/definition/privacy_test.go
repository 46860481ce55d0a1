package definition

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestOpenMakesARestoredFolderPrivate(t *testing.T) {
	path, file := folderHolding(t, fixture(t, 2))
	runs := t.TempDir() // It stands for another disk.
	run := filepath.Join(runs, "run")
	if err := os.Symlink(runs, filepath.Join(path, runsName)); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(run, 0o700); err != nil {
		t.Fatal(err)
	}
	want := map[string]fs.FileMode{path: 0o700, file: 0o600, runs: 0o700, run: 0o700}
	for name, mode := range want {
		if err := os.Chmod(name, mode|0o055); err != nil {
			t.Fatal(err)
		}
	}
	folder, _, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	for name, mode := range want {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != mode {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

// anothersFile is a file as it would look if another account owned it.
type anothersFile struct{ fs.FileInfo }

func (anothersFile) Sys() any { return &syscall.Stat_t{Uid: uint32(os.Geteuid() + 1)} }

func TestRefusesAnotherAccountsFile(t *testing.T) {
	_, file := folderHolding(t, fixture(t, 2))
	info, err := os.Stat(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := makePrivate(file, anothersFile{info}); err == nil || !strings.Contains(err.Error(), "chown") {
		t.Errorf("got %v", err)
	}
}
