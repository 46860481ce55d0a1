package sqlite

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/mattn/go-sqlite3"
)

// Each transaction opens the file anew. SQLite trusts its cached pages for as long as the header's counters stay the same, which
// a copy over the file need not change. And an idle connection would keep the application from folding in its log as it closes.
//
// Even a read-only connection makes the -wal and -shm files of a database in WAL mode, and leaves them. If they belong to our
// account, the application can no longer write. So the way to open a file depends on which of them exist, under a lock that
// keeps them from being deleted:
//
//	both exist                      as usual, sharing them with the application
//	a log with no -shm              with the log's index in our own memory
//	a rollback journal in use       as usual, so that SQLite decides whether a writer has crashed
//	none of those                   the file alone, as immutable
//
// With no -shm, an application in WAL mode that starts meanwhile does not know of us. It appends to its log, which is harmless, until
// a checkpoint writes to the file. That is noticed just as a copy over the file is: by a look at the file after each batch of rows.
//
// If locks are to be ignored, the -shm file is too, and the log is watched as well as the file.
const (
	asUsual      = ""
	asImmutable  = "&immutable=1"
	withOwnIndex = "&vfs=unix-none&_locking_mode=EXCLUSIVE"
)

const (
	retryInterval = 5 * time.Millisecond
	// copyPatience is how long after its last change a file that is empty or damaged is taken to be still being copied.
	copyPatience = time.Second
)

var errChanged = errors.New("it was changed while it was being opened")

// transaction is one consistent reading of a file.
type transaction struct {
	db   *sqlite3.SQLiteConn
	file *file
	log  os.FileInfo // how it was at the start, if it is read under no lock
	// checkpointed says that the application may write to the file meanwhile, in ways that SQLite keeps from us.
	checkpointed bool
	standIns     standIns
}

// begin starts a transaction. It waits out a copy that is in progress, and a writer up to the timeout.
func begin(ctx context.Context, a address) (*transaction, error) {
	for started := time.Now(); ; {
		t, err := tryBegin(a)
		reported, _ := errors.AsType[sqlite3.Error](err)
		// A reader that may not write to the -shm file fails until an application that is starting has filled it.
		isStarting := (reported.Code == sqlite3.ErrReadonly || reported.Code == sqlite3.ErrCantOpen) && time.Since(started) < copyPatience
		isWaiting := isBusy(err) && time.Since(started) < a.busyTimeout
		if !isStarting && !isWaiting && !errors.Is(err, errChanged) {
			return t, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(retryInterval):
		}
	}
}

func tryBegin(a address) (*transaction, error) {
	path, err := filepath.EvalSymlinks(a.path) // The log is beside the file itself.
	if err != nil {
		return nil, err
	}
	t := new(transaction)
	t.file, err = openFile(path, a.ignoreLocks)
	if err != nil {
		return nil, err
	}
	err = t.start(a.ignoreLocks)
	isIncomplete := t.file.locked.Size == 0 || isDamage(err)
	if t.isOverwritten() || !t.file.hasItsName() || isIncomplete && t.file.age() < copyPatience {
		err = errChanged
	}
	if err != nil {
		t.end()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func (t *transaction) start(ignoreLocks bool) error {
	path := t.file.Name()
	isInWALMode, err := t.file.isInWALMode()
	if err != nil {
		return err
	}
	logSize := sizeOf(path + "-wal")
	isShared := !ignoreLocks && logSize >= 0 && sizeOf(path+"-shm") >= 0
	way := asImmutable
	switch {
	case isShared && (isInWALMode || logSize > 0):
		way = asUsual
	case logSize > 0:
		way = withOwnIndex
	case !isInWALMode && isHot(path+"-journal"):
		way = asUsual
	}
	if ignoreLocks && way == withOwnIndex {
		t.log, err = os.Stat(path + "-wal")
		if err != nil {
			return err
		}
		time.Sleep(clockTick - time.Since(t.log.ModTime()).Abs())
	}
	if !isShared || logSize == 0 {
		time.Sleep(clockTick - t.file.age()) // From then on, any write changes the file's ctime.
	}
	t.db, err = open(path, way)
	if err != nil {
		return err
	}
	if way == withOwnIndex { // SQLite believes itself alone, and might delete the log as it closes.
		if err := t.db.SetFileControlInt("main", sqlite3.SQLITE_FCNTL_PERSIST_WAL, 1); err != nil {
			return err
		}
	}
	_, err = t.db.Exec("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1", nil)
	// A reader that finds the log empty holds off all checkpoints.
	t.checkpointed = isShared && (logSize > 0 || sizeOf(path+"-wal") > 0)
	if err != nil {
		return err
	}
	return t.standIns.register(t.db)
}

func open(path, way string) (*sqlite3.SQLiteConn, error) {
	address := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_query_only=1&_mutex=no&_busy_timeout=0" + way}
	opened, err := new(sqlite3.SQLiteDriver).Open(address.String())
	if err != nil {
		return nil, err
	}
	db := opened.(*sqlite3.SQLiteConn)
	if _, err := db.Exec("PRAGMA trusted_schema = OFF", nil); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// isOverwritten reports whether what has been read may be of two versions of the file.
func (t *transaction) isOverwritten() bool {
	return !t.checkpointed && t.file.hasChanged() || t.log != nil && t.logHasChanged()
}

// logHasChanged goes by the mtime, since SQLite changes the ctime of a log that it opens as root.
func (t *transaction) logHasChanged() bool {
	now, err := os.Stat(t.file.Name() + "-wal")
	return err != nil || now.Size() != t.log.Size() || !now.ModTime().Equal(t.log.ModTime())
}

// end closes the file. Nothing was written, so no failure matters.
func (t *transaction) end() {
	if t.db != nil {
		_ = t.db.Close()
	}
	_ = t.file.Close()
}
