package integration

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"pgsmj/internal/dev/pgcluster"
)

var (
	// Its defaults are hostile: pgsmj must not depend on any of them.
	startMariaDB = sync.OnceValues(func() (*pgcluster.MariaDB, error) {
		return pgcluster.StartMariaDB(context.Background(), nil, "--default-time-zone=+05:30", "--character-set-server=latin1",
			"--transaction-isolation=READ-COMMITTED", "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,EMPTY_STRING_IS_NULL")
	})
	startedMariaDB atomic.Pointer[pgcluster.MariaDB]
	mariaDatabases atomic.Int64
)

// plainSession starts the scripts that tests run in MariaDB.
const plainSession = "SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'NO_BACKSLASH_ESCAPES';\n"

// mariaDB returns the server that the tests share.
func mariaDB(t *testing.T) *pgcluster.MariaDB {
	t.Helper()
	server, err := startMariaDB()
	if err != nil {
		t.Fatal(err)
	}
	startedMariaDB.Store(server)
	return server
}

// foreign is a source that is not PostgreSQL, and a session of the test's own there.
type foreign struct {
	url, name string
	conn      *sql.Conn
}

func newMySQL(t *testing.T, script string) *foreign {
	t.Helper()
	server, name := mariaDB(t), fmt.Sprint("test", mariaDatabases.Add(1))
	db, err := server.Open("")
	return newForeign(t, db, err, server.URL(name), name, plainSession+"CREATE DATABASE "+name+" CHARSET utf8mb4; USE "+name+";\n"+script)
}

func newSQLite(t *testing.T, script string) *foreign {
	t.Helper()
	file := filepath.Join(t.TempDir(), "a #1 100%.db")
	db, err := sql.Open("sqlite3", file)
	return newForeign(t, db, err, "sqlite:"+file, file, "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;\n"+script)
}

func newForeign(t *testing.T, db *sql.DB, err error, url, name, script string) *foreign {
	t.Helper()
	f := &foreign{url: url, name: name}
	if err == nil {
		t.Cleanup(func() { _ = db.Close() }) // The test may have broken it on purpose.
		f.conn, err = db.Conn(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.conn.Close() })
	f.exec(t, script)
	return f
}

func (f *foreign) exec(t *testing.T, script string) {
	t.Helper()
	if _, err := f.conn.ExecContext(t.Context(), script); err != nil {
		t.Fatalf("%.2000s: %v", script, err)
	}
}

// ask returns the one value of a query.
func (f *foreign) ask(t *testing.T, query string) (answer string) {
	t.Helper()
	if err := f.conn.QueryRowContext(t.Context(), query).Scan(&answer); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return answer
}
