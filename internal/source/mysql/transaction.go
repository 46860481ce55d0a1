package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
)

// A snapshot covers a table's rows and not its name. If a table is filled and renamed into place after the snapshot was taken,
// it reads as empty. So a transaction locks its first statement's tables before it takes the snapshot. For a later statement
// that is too late, and it fails if one of its tables may have been replaced since.

// transaction is what a connection knows of its transaction.
type transaction struct {
	started  bool
	locked   []string        // tables; none until there is a snapshot
	baseline baseline        // unless its statement is alone
	computed map[string]bool // whether a table has columns that are computed as they are read

	scripted bool                   // it was begun by a script, so the server takes those
	fetched  map[string]description // by that script, until Fields asks for them
}

const (
	startSQL  = "START TRANSACTION READ ONLY"
	grantsSQL = "SHOW GRANTS"
)

var errDeadlock = &adapter.ReportedError{Code: pgerr.SerializationFailure, Message: "the statement deadlocked with a change to its tables"}

func (c *conn) Lock(ctx context.Context, tables []string, alone bool) error {
	if c.locked != nil {
		return c.lockMore(ctx, tables)
	}
	if alone && !c.deadlocked {
		if err := c.beginByScript(ctx, tables); !errors.Is(err, errStepByStep) {
			return err
		}
	}
	if err := c.renew(ctx); err != nil {
		return err
	}
	err := c.begin(ctx, tables, alone)
	for errors.Is(err, errDeadlock) {
		err = c.renew(ctx)
		if err == nil {
			err = c.begin(ctx, tables, alone)
		}
	}
	return err
}

func (c *conn) begin(ctx context.Context, tables []string, alone bool) (err error) {
	c.transaction = transaction{started: true, computed: map[string]bool{}}
	if !alone {
		c.baseline, err = c.takeBaseline(ctx)
		if err != nil {
			return err
		}
	}
	if _, err := c.ask(ctx, startSQL); err != nil {
		return err
	}
	if err := c.lockTables(ctx, tables); err != nil {
		return err
	}
	if !alone {
		if err := c.takeSnapshot(ctx, tables); err != nil {
			return err
		}
	}
	c.locked = slices.Clone(tables)
	return nil
}

// lockTables keeps tables, and those that views read, from being altered or renamed. It takes no snapshot.
func (c *conn) lockTables(ctx context.Context, tables []string) error {
	_, err := c.ask(ctx, lockSQL(tables))
	return err
}

func lockSQL(tables []string) string {
	// The function keeps this from the query cache. With only LIMIT 0, MySQL would compute a view that has one row.
	statement := "SELECT CONNECTION_ID() FROM DUAL WHERE 0"
	for _, table := range tables {
		statement += " AND EXISTS (SELECT 1 FROM " + adapter.QuoteName(table) + ")"
	}
	return statement
}

// takeSnapshot reads a row, since InnoDB takes the snapshot at the first read and the statement may turn out to need none.
func (c *conn) takeSnapshot(ctx context.Context, tables []string) error {
	for _, table := range tables {
		engine, err := c.ask(ctx, "SELECT engine FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = "+literal(table))
		if err == nil && engine == "InnoDB" {
			_, err = c.ask(ctx, "SELECT CONNECTION_ID() FROM "+adapter.QuoteName(table)+" LIMIT 1")
		}
		if err != nil || engine == "InnoDB" {
			return err
		}
	}
	return nil
}

// lockMore is Lock for a transaction that has its snapshot.
func (c *conn) lockMore(ctx context.Context, tables []string) error {
	if grants, err := c.readGrants(ctx); err != nil {
		return err
	} else if grants != c.grants {
		return &adapter.ReportedError{Code: pgerr.SerializationFailure, Message: "the user's privileges have changed during this transaction"}
	}
	added := slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return slices.Contains(c.locked, table) })
	if len(added) == 0 {
		return nil
	}
	if err := c.lockTables(ctx, added); err != nil {
		return err
	}
	if err := c.checkNotReplaced(ctx, added); err != nil {
		return err
	}
	c.locked = append(c.locked, added...)
	return nil
}

// countStatements returns how many statements of some kinds the whole server has begun.
func (c *conn) countStatements(ctx context.Context, kinds string) (string, error) {
	return c.show(ctx, "SHOW GLOBAL STATUS WHERE Variable_name IN ("+kinds+")")
}

func (c *conn) readGrants(ctx context.Context) (string, error) { return c.show(ctx, grantsSQL) }

// show returns all that a statement gives, to be compared with what it gives later. A proxy may refuse it, which is an answer too.
func (c *conn) show(ctx context.Context, statement string) (string, error) {
	rows, err := adapter.Texts(ctx, c, statement)
	if refusal, is := errors.AsType[*adapter.ReportedError](err); is && refusal.Code != pgerr.QueryCanceled {
		return refusal.Message, nil
	}
	return shown(rows), err
}

func shown(rows [][]string) string { return fmt.Sprintf("%q", rows) }

// renew logs in again if the user's privileges have changed: a session keeps those that it had on the database and the server.
// It also replaces a session that a deadlock has ended.
func (c *conn) renew(ctx context.Context) error {
	if !c.deadlocked {
		if grants, err := c.readGrants(ctx); err != nil || grants == c.grants {
			return err
		}
	}
	c.Discard()
	fresh, err := c.flavor.connect(ctx, c.dial)
	if err != nil {
		return c.explain(err)
	}
	*c = *fresh
	return nil
}

// Verify has nothing to do, since the server keeps a snapshot whole.
func (*conn) Verify() error { return nil }

func (c *conn) Rest() bool {
	started := c.started
	c.transaction = transaction{}
	return !c.deadlocked && c.driver.IsValid() && (!started || c.briefly("ROLLBACK"))
}
