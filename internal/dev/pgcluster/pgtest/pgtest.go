// Package pgtest gives the tests of one package a shared PostgreSQL server.
//
// The server starts on first use and ends with the test process, so a package needs no TestMain. If PostgreSQL is not
// installed, the tests fail and say what to install.
package pgtest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster"
)

var (
	start     = sync.OnceValues(func() (*pgcluster.Cluster, error) { return pgcluster.Start(context.Background()) })
	started   atomic.Pointer[pgcluster.Cluster]
	databases atomic.Int64
)

// Cluster returns the shared server.
func Cluster(tb testing.TB) *pgcluster.Cluster {
	tb.Helper()
	cluster, err := start()
	if err != nil {
		tb.Fatal(err)
	}
	started.Store(cluster)
	return cluster
}

// Stop ends the shared server, if it was started. It is for a TestMain that goes on to look for leaked goroutines.
func Stop() error {
	if cluster := started.Load(); cluster != nil {
		return cluster.Stop()
	}
	return nil
}

// Database creates a database that is dropped when the test ends, and returns its name. options are clauses of
// CREATE DATABASE.
func Database(tb testing.TB, options ...string) string {
	tb.Helper()
	cluster, name := Cluster(tb), fmt.Sprint("test", databases.Add(1))
	if err := cluster.CreateDatabase(tb.Context(), name, options...); err != nil {
		tb.Fatalf("creating a database with options %q: %v", options, err)
	}
	tb.Cleanup(func() {
		if err := cluster.Exec(context.Background(), "postgres", "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			tb.Error(err)
		}
	})
	return name
}

// Connect opens a connection to the database "postgres", which all tests share. It is closed when the test ends.
func Connect(tb testing.TB) *pgconn.PgConn {
	tb.Helper()
	return ConnectTo(tb, "postgres")
}

// ConnectTo is Connect for a database of the caller's choice.
func ConnectTo(tb testing.TB, database string) *pgconn.PgConn {
	tb.Helper()
	conn, err := Cluster(tb).Connect(tb.Context(), database)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = conn.Close(context.Background()) }) // the test may have broken it on purpose
	return conn
}

// Exec runs a script that must succeed.
func Exec(tb testing.TB, conn *pgconn.PgConn, script string) {
	tb.Helper()
	if err := conn.Exec(context.WithoutCancel(tb.Context()), script).Close(); err != nil {
		tb.Fatalf("%s: %v", script, err)
	}
}

// Query runs a statement that must succeed, and returns its rows as text. NULL reads "NULL".
func Query(tb testing.TB, conn *pgconn.PgConn, sql string, args ...string) [][]string {
	tb.Helper()
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = []byte(arg)
	}
	reader := conn.ExecParams(context.WithoutCancel(tb.Context()), sql, params, nil, nil, nil)
	var rows [][]string
	for reader.NextRow() {
		row := make([]string, len(reader.Values()))
		for i, field := range reader.Values() {
			row[i] = string(field)
			if field == nil {
				row[i] = "NULL"
			}
		}
		rows = append(rows, row)
	}
	if _, err := reader.Close(); err != nil {
		tb.Fatalf("%s: %v", sql, err)
	}
	return rows
}
