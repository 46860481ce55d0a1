package sqlite

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"pgsmj/internal/source/adapter"
)

func TestWALFileInReadOnlyFolder(t *testing.T) {
	live := filepath.Join(t.TempDir(), "live.db")
	db, err := sql.Open("sqlite3", live)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES (1);
		PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO t VALUES (2)`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		suffixes []string
		want     string
	}{{[]string{""}, "1"}, {[]string{"", "-wal"}, "3"}, {[]string{"", "-wal", "-shm"}, "3"}} {
		folder := t.TempDir()
		path := filepath.Join(folder, "copy.db")
		for _, suffix := range c.suffixes {
			content, err := os.ReadFile(live + suffix)
			if err := errors.Join(err, os.WriteFile(path+suffix, content, 0o444)); err != nil {
				t.Fatal(err)
			}
		}
		if err := errors.Join(os.Chmod(filepath.Dir(folder), 0o755), os.Chmod(folder, 0o555)); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Chmod(folder, 0o755) }) // Removing it reports any failure.
		for _, ignoreLocks := range []bool{false, true} {
			withoutPrivileges(func() {
				reader := &conn{flavor: flavor{address: address{path: path, ignoreLocks: ignoreLocks}}}
				defer reader.Discard()
				if rows, err := adapter.Texts(t.Context(), reader, "SELECT sum(v) FROM t"); err != nil || rows[0][0] != c.want {
					t.Errorf("with %q: got %v, %v; want %s", c.suffixes, rows, err, c.want)
				}
			})
		}
	}
}

// withoutPrivileges runs f on a thread for which files' modes count, even if the test is run by root.
func withoutPrivileges(f func()) {
	const nobody = 65534
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Setfsuid(nobody) // Other users cannot, and need not.
	defer func() { _ = unix.Setfsuid(os.Geteuid()) }()
	f()
}

func TestParseURL(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "a?b=c")
	if err := os.WriteFile(odd, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]address{
		"sqlite:///a.db?immutable=1&mode=ro": {"/a.db", true, nil, defaultBusyTimeout},
		"sqlite:/a?.db?busy_timeout=2000":    {"/a?.db", false, nil, 2 * time.Second},
		"sqlite:" + odd:                      {odd, false, nil, defaultBusyTimeout},
	} {
		if got, err := parseURL(url); got != want || err != nil {
			t.Errorf("%s: got %v, %v", url, got, err)
		}
	}
	for _, url := range []string{"sqlite:?immutable=1", "sqlite:a?immutable=maybe", "sqlite:a?mode=rw", "sqlite:a?busy_timeout=-1", "sqlite:a?guid=1", "sqlite:a?key=1"} {
		if got, err := parseURL(url); err == nil {
			t.Errorf("%s: got %v", url, got)
		}
	}
}
