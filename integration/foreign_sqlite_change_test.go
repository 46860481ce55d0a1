package integration

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// runSQLite is an application that opens a file, runs a script and closes the file.
func runSQLite(t *testing.T, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite3", path+"?_busy_timeout=10000&_sync=0")
	if err == nil {
		_, err = db.ExecContext(t.Context(), script)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
}

// sqliteImage returns a file in which a table t has 20,000 rows with one value of v.
func sqliteImage(t *testing.T, mode string, v int, more string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "image.db")
	runSQLite(t, path, fmt.Sprintf(`PRAGMA journal_mode = %s; CREATE TABLE t (v INT, padding TEXT); %s;
		WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 20000) INSERT INTO t SELECT %d, 'xxxxxxxx' FROM up`, mode, more, v))
	image, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return image
}

// copyOver writes a file in place, and gives it an old mtime, as cp -p does.
func copyOver(t *testing.T, path string, image []byte) {
	t.Helper()
	if err := errors.Join(os.WriteFile(path, image, 0o600), os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))); err != nil {
		t.Fatal(err)
	}
}

func startWithSQLiteFile(t *testing.T, image []byte) (_ *proxy, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "app.db")
	copyOver(t, path, image)
	return startProxy(t, newDataSet(t, dataSetup{}), defaultBudget, func(c *engine.Config) {
		c.Sources = append(c.Sources, engine.Source{Name: "app", URL: "sqlite:" + path})
	}), path
}

func expectFilesBeside(t *testing.T, path string, suffixes ...string) {
	t.Helper()
	want := []string{path}
	for _, suffix := range suffixes {
		want = append(want, path+suffix)
	}
	if got, _ := filepath.Glob(path + "*"); !slices.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

func TestSQLiteOverwritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mode      string
		leftovers []string
	}{{"DELETE", nil}, {"WAL", nil}, {"WAL", []string{"-shm", "-wal"}}} {
		// These have the same size and the same counters.
		twos, threes := sqliteImage(t, c.mode, 2, ""), sqliteImage(t, c.mode, 3, "")
		p, path := startWithSQLiteFile(t, twos)
		for _, suffix := range c.leftovers {
			copyOver(t, path+suffix, nil)
		}
		conn := p.connect(t)
		expectRows(t, conn, "SELECT sum(v) FROM app.t", "40000")
		copyOver(t, path, threes)
		expectRows(t, conn, "SELECT sum(v) FROM app.t", "60000")

		pgtest.Exec(t, conn, "BEGIN; DECLARE c CURSOR FOR SELECT v, repeat(padding, 200) FROM app.t; FETCH 1 c")
		copyOver(t, path, twos)
		expectError(t, conn, "MOVE ALL IN c", pgerr.SerializationFailure, "written to")
		pgtest.Exec(t, conn, "ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM app.t LIMIT 1")
		copyOver(t, path, threes)
		expectError(t, conn, "SELECT * FROM app.t LIMIT 1", pgerr.SerializationFailure)
		pgtest.Exec(t, conn, "ROLLBACK")

		copyOver(t, path, sqliteImage(t, c.mode, 4, "ALTER TABLE t RENAME v TO w"))
		expectRows(t, conn, "SELECT sum(w) FROM app.t", "80000")

		// A file that is moved into its place leaves the old one whole.
		pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM app.t LIMIT 1")
		copyOver(t, path+".new", twos)
		if err := os.Rename(path+".new", path); err != nil {
			t.Fatal(err)
		}
		expectRows(t, conn, "SELECT sum(w) FROM app.t", "80000")
		pgtest.Exec(t, conn, "COMMIT")
		expectRows(t, conn, "SELECT * FROM app.t LIMIT 1", "2 xxxxxxxx")
		expectFilesBeside(t, path, c.leftovers...)
	}
}

func TestSQLiteApplicationStartsWhileWeRead(t *testing.T) {
	t.Parallel()
	p, path := startWithSQLiteFile(t, sqliteImage(t, "WAL", 2, ""))
	conn := p.connect(t)
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM app.t LIMIT 1"
	pgtest.Exec(t, conn, begin)
	expectFilesBeside(t, path)
	runSQLite(t, path, "UPDATE t SET v = 3")
	expectRows(t, conn, "SELECT sum(v) FROM app.t", "40000")
	pgtest.Exec(t, conn, "COMMIT")
	expectRows(t, conn, "SELECT sum(v) FROM app.t", "60000")

	// A backup may have the log and not its index.
	if err := os.Remove(path + "-shm"); err != nil {
		t.Fatal(err)
	}
	expectRows(t, conn, "SELECT sum(v) FROM app.t", "60000")
	expectFilesBeside(t, path, "-wal")
	runSQLite(t, path, "UPDATE t SET v = 4")
	expectFilesBeside(t, path)

	pgtest.Exec(t, conn, begin)
	runSQLite(t, path, "UPDATE t SET v = 5; PRAGMA wal_checkpoint")
	expectError(t, conn, "SELECT sum(v) FROM app.t", pgerr.SerializationFailure)
	pgtest.Exec(t, conn, "ROLLBACK")
	expectRows(t, conn, "SELECT sum(v) FROM app.t", "100000")
}

func TestSQLiteSoak(t *testing.T) {
	t.Parallel()
	queries := []string{"SELECT count(*) || ' ' || count(DISTINCT v) FROM app.t", "SELECT count(v) || ' ' || max(v) - min(v) + 1 FROM app.t"}
	images := [][]byte{sqliteImage(t, "WAL", 2, ""), sqliteImage(t, "WAL", 3, ""), sqliteImage(t, "DELETE", 4, "CREATE TABLE other (x)")}
	p, path := startWithSQLiteFile(t, images[0])
	soak(t, p, queries, "20000 1", func(round int) { copyOver(t, path, images[round%len(images)]) })
	expectFilesBeside(t, path)

	copyOver(t, path, images[0])
	changes := []string{
		"CREATE TABLE new (v INT, padding TEXT); INSERT INTO new SELECT v + 1, padding FROM t; DROP TABLE t; ALTER TABLE new RENAME TO t",
		"CREATE TEMP TABLE kept AS SELECT v + 1, padding FROM t; DELETE FROM t; INSERT INTO t SELECT * FROM kept",
		"ALTER TABLE t ADD extra",
	}
	soak(t, p, queries, "20000 1", func(round int) {
		runSQLite(t, path, "BEGIN IMMEDIATE; "+changes[(round-1)%len(changes)]+"; COMMIT")
	})
}
