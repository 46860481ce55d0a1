package mysql

import (
	"context"
	sql "database/sql/driver"
	"errors"
	"io"
	"slices"
	"strings"

	"pgsmj/internal/source/adapter"
)

// A script is several statements in one request. The server runs them in order, and stops at the first error. A statement that
// is alone in its transaction takes the steps of transaction.go in two scripts, and so in two round trips:
//
//	SHOW GRANTS; START TRANSACTION READ ONLY; lock the tables; list each one's fields
//	SET time_zone = …; SELECT …; ROLLBACK
//
// The second is sent only once the grants and the fields have proved to be the expected ones.
//
// No text can end its statement and begin another. Names are in backticks, a string that has a backslash is written in hex, and
// the session fixes the character set and sql_mode by which the rest is read.

// errStepByStep says that a transaction has to be begun anew, by single statements.
var errStepByStep = errors.New("the script did not begin the transaction")

// beginByScript is renew and begin, for a statement that is alone. It also fetches what Fields will need.
func (c *conn) beginByScript(ctx context.Context, tables []string) error {
	statements := []string{grantsSQL, startSQL, lockSQL(tables)}
	for _, table := range tables {
		statements = append(statements, kindSQL(table), fieldsOfSQL(table))
		if c.hasJSON[table] {
			statements = append(statements, createdSQL(table))
		}
	}
	c.transaction = transaction{started: true, computed: map[string]bool{}}
	results, err := c.runScript(ctx, statements)
	const beforeFields = 2 // the results of the grants and of the lock
	_, refused := errors.AsType[*adapter.ReportedError](err)
	switch {
	case err != nil && !refused:
		return err
	case len(results) == 0 || shown(results[0]) != c.grants || errors.Is(err, errDeadlock): // A proxy may take no scripts.
		return errStepByStep
	case err != nil && len(results) < beforeFields:
		return err
	case len(results) != len(statements)-1: // Single statements know which refusals matter.
		clear(c.hasJSON)
		return errStepByStep
	}
	c.locked, c.scripted, c.fetched = slices.Clone(tables), true, map[string]description{}
	results = results[beforeFields:]
	for _, table := range tables {
		d := description{kind: results[0], fields: results[1]}
		results = results[2:]
		if c.hasJSON[table] {
			d.created, results = results[0], results[1:]
		}
		c.fetched[table] = d
	}
	return nil
}

// runScript returns the rows of each statement that has columns. With an error, it returns those that came before that.
func (c *conn) runScript(ctx context.Context, statements []string) (results [][][]string, err error) {
	rows, err := c.query(ctx, strings.Join(statements, ";"))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		texts, err := adapter.ReadTexts(unclosed{rows})
		if err != nil {
			return results, err
		}
		results = append(results, texts)
		err = rows.Rows.(sql.RowsNextResultSet).NextResultSet()
		if errors.Is(err, io.EOF) {
			return results, nil
		} else if err != nil {
			return results, c.explain(err)
		}
	}
}

// unclosed is one result of a script. Closing it would discard those that follow.
type unclosed struct{ sql.Rows }

func (unclosed) Close() error { return nil }
