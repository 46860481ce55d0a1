package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/mattn/go-sqlite3"

	"pgsmj/pgerr"
	"pgsmj/source"
	"pgsmj/source/adapter"
	"pgsmj/source/pool"
)

// parameters make a connection wait only briefly for a writer, so that the wait can be cancelled between tries.
const parameters = "mode=ro&_query_only=1&_mutex=no&_busy_timeout=50"

// conn implements adapter.Conn.
type conn struct {
	db   *sqlite3.SQLiteConn
	path string
	file os.FileInfo
}

func (f flavor) Connect(ctx context.Context, _ func(pool.Dial) pool.Dial) (adapter.Conn, error) {
	c, err := open(ctx, f.path)
	if err != nil && ctx.Err() == nil {
		return nil, &adapter.RefusalError{
			Reason: err.Error(),
			Remedy: "Check that the path names a SQLite database that pgsmj can read. One in WAL mode also needs its -shm file, or a folder to make it in.",
		}
	}
	return c, err
}

func open(ctx context.Context, path string) (adapter.Conn, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: parameters}
	opened, err := new(sqlite3.SQLiteDriver).Open(address.String())
	for isBusy(err) && ctx.Err() == nil {
		opened, err = new(sqlite3.SQLiteDriver).Open(address.String())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	c := &conn{db: opened.(*sqlite3.SQLiteConn), path: path, file: file}
	if err := c.run(ctx, "PRAGMA trusted_schema = OFF", readSchema); err != nil {
		c.Discard()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func isBusy(err error) bool {
	reported, is := errors.AsType[sqlite3.Error](err)
	return is && reported.Code == sqlite3.ErrBusy
}

// readSchema takes the read lock, and notices a change of schema.
const readSchema = "SELECT 1 FROM sqlite_schema LIMIT 1"

// run runs statements in turn, and waits out any writer.
func (c *conn) run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		_, err := adapter.Texts(ctx, c, statement)
		for isBusy(err) && ctx.Err() == nil {
			_, err = adapter.Texts(ctx, c, statement)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) Begin(ctx context.Context) error {
	if !c.db.AutoCommit() { // An earlier try was cancelled.
		return c.run(ctx, readSchema)
	}
	return c.run(ctx, "BEGIN", readSchema)
}

func (c *conn) Rest() bool {
	return c.db.AutoCommit() || c.run(context.Background(), "ROLLBACK") == nil
}

// Alive notices that another file has taken the place of the one that is open.
func (c *conn) Alive() bool {
	now, err := os.Stat(c.path)
	return err == nil && os.SameFile(now, c.file)
}

func (c *conn) Discard() { _ = c.db.Close() } // Nothing was written.

func (c *conn) Query(ctx context.Context, sql string) (driver.Rows, error) {
	rows, err := c.db.QueryContext(ctx, sql, nil)
	if err != nil {
		return nil, explain(err)
	}
	return result{rows}, nil
}

// result is a statement's rows.
type result struct{ driver.Rows }

func (r result) Next(values []driver.Value) error {
	err := r.Rows.Next(values)
	if err == nil || errors.Is(err, io.EOF) {
		return err
	}
	return explain(err)
}

func explain(err error) error {
	reported, is := errors.AsType[sqlite3.Error](err)
	if !is || isBusy(err) {
		return err
	}
	fault := &adapter.ReportedError{Code: pgerr.FDWError, Message: reported.Error()}
	switch {
	case reported.Code == sqlite3.ErrCorrupt || reported.Code == sqlite3.ErrNotADB:
		fault.Code = pgerr.DataCorrupted
	case reported.Code == sqlite3.ErrIoErr:
		fault.Code = pgerr.IOError
	case strings.HasPrefix(fault.Message, "no such table"):
		fault.Code = pgerr.UndefinedTable
	}
	return fault
}

func (*conn) Estimate(context.Context, string) float64 { return 0 }

func (c *conn) Check(ctx context.Context, _ int) ([]source.Finding, error) {
	tables, err := c.Tables(ctx)
	if err != nil {
		return nil, err
	}
	findings := []source.Finding{source.Fine("SQLite; it has %d tables and views", len(tables))}
	mode, err := adapter.Texts(ctx, c, "PRAGMA journal_mode")
	if err == nil && mode[0][0] != "wal" {
		findings = append(findings, source.Warn("If anything writes to it, run PRAGMA journal_mode = WAL there.", "while it is read, writers must wait"))
	}
	return findings, err
}
