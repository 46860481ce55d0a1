package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-sqlite3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
	"pgsmj/internal/source/adapter"
	"pgsmj/internal/source/pool"
)

// conn implements adapter.Conn. It has the file open only during a transaction.
type conn struct {
	flavor
	transaction *transaction
}

func (f flavor) Connect(ctx context.Context, _ func(pool.Dial) pool.Dial) (adapter.Conn, error) {
	c := &conn{flavor: f}
	err := c.Ping(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, &adapter.RefusalError{
			Reason: err.Error(),
			Remedy: "Check that the path names a SQLite database that pgsmj can read, as it must any -wal and -shm file beside it.",
		}
	}
	return c, err
}

// Ping does not wait for a writer, whose lock shows that the file is there.
func (c *conn) Ping(ctx context.Context) error {
	if _, err := peekVersion(ctx, c.path); err == nil {
		return nil
	}
	impatient := c.address
	impatient.busyTimeout = 0
	t, err := begin(ctx, impatient)
	if err == nil {
		t.end()
	} else if !isBusy(err) {
		return explain(err)
	}
	return nil
}

// begin starts a transaction, unless there is one.
func (c *conn) begin(ctx context.Context) (err error) {
	if c.transaction == nil {
		c.transaction, err = begin(ctx, c.address)
	}
	if isBusy(err) {
		return &adapter.ReportedError{
			Code:    pgerr.LockNotAvailable,
			Message: fmt.Sprintf("the SQLite database is locked by another program, and was not released within %s", c.busyTimeout),
			Hint:    "Try again, or close that program. In the source's URL, ?busy_timeout=60000 waits a minute, and ?immutable=1 ignores locks.",
		}
	}
	return explain(err)
}

// Lock needs only the transaction, which covers all tables.
func (c *conn) Lock(ctx context.Context, _ []string, _ bool) error {
	if err := c.begin(ctx); err != nil {
		return err
	}
	return c.Verify()
}

func (c *conn) Verify() error {
	if c.transaction != nil && c.transaction.isOverwritten() {
		return &adapter.ReportedError{Code: pgerr.SerializationFailure, Message: "the SQLite file was written to while it was being read"}
	}
	return nil
}

func (c *conn) Rest() bool {
	c.Discard()
	return true
}

// Alive notices that the file has gone.
func (c *conn) Alive() bool { return sizeOf(c.path) >= 0 }

func (c *conn) Discard() {
	if c.transaction != nil {
		c.transaction.end()
		c.transaction = nil
	}
}

func (c *conn) Read(ctx context.Context, statement adapter.Select) (driver.Rows, error) {
	if err := c.begin(ctx); err != nil {
		return nil, err
	}
	standIns := &c.transaction.standIns
	if standIns.names == nil {
		return c.Query(ctx, statement.SQL)
	}
	onlySorts, err := c.onlySorts(ctx, statement.Table)
	if err != nil {
		return nil, err
	}
	standIns.used = ""
	rows, err := c.Query(ctx, statement.SQL)
	if err != nil || onlySorts {
		return rows, err
	}
	return watchedRows{rows, standIns, statement.Table}, nil
}

func (c *conn) Query(ctx context.Context, sql string) (driver.Rows, error) {
	if err := c.begin(ctx); err != nil {
		return nil, err
	}
	return query(ctx, c.transaction.db, sql)
}

func query(ctx context.Context, db *sqlite3.SQLiteConn, sql string) (driver.Rows, error) {
	rows, err := db.QueryContext(ctx, sql, nil)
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

func isBusy(err error) bool {
	reported, _ := errors.AsType[sqlite3.Error](err)
	return reported.Code == sqlite3.ErrBusy || errors.Is(err, errLocked)
}

func isDamage(err error) bool {
	reported, _ := errors.AsType[sqlite3.Error](err)
	return reported.Code == sqlite3.ErrCorrupt || reported.Code == sqlite3.ErrNotADB
}

func explain(err error) error {
	reported, is := errors.AsType[sqlite3.Error](err)
	if !is {
		return err
	}
	fault := &adapter.ReportedError{Code: pgerr.FDWError, Message: err.Error()}
	switch {
	case isDamage(err):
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
	listing, err := c.Describe(ctx, "")
	if err != nil {
		return nil, err
	}
	findings := []source.Finding{source.Fine("SQLite; it has %d tables and views", len(listing.Tables))}
	isInWALMode, err := c.transaction.file.isInWALMode()
	if err == nil && !isInWALMode && !c.ignoreLocks {
		findings = append(findings, source.Warn("If anything writes to it, run PRAGMA journal_mode = WAL there.", "while it is read, writers must wait"))
	}
	return findings, err
}
