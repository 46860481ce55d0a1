package mysql

import (
	"context"
	"fmt"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
)

// A user who can only read cannot see which table stands behind a name. So a table counts as replaced if the server has run a
// statement that could have replaced it, and the times in information_schema do not rule that out.

// The kinds of statement, for countStatements, that can put another table behind a name, or behind a view.
const (
	renaming   = "'Com_rename_table', 'Com_alter_table'"
	redefining = "'Com_create_view'"
)

// baseline is how the server stood just before a snapshot.
type baseline struct {
	second                 string // since 1970
	renames, redefinitions string
}

const (
	// settleSQL waits until the second in which a table was last made or renamed is over, since that is as fine as the times are.
	settleSQL = `SET STATEMENT lock_wait_timeout = 0 FOR
SELECT SLEEP(LEAST(1.02, GREATEST(0, IFNULL(max(UNIX_TIMESTAMP(create_time)), 0) + 1.02 - UNIX_TIMESTAMP(SYSDATE(3)))))
FROM information_schema.tables WHERE table_schema = DATABASE()`
	// The times come from files, whose clock may be a tick behind.
	secondSQL = "SELECT FLOOR(UNIX_TIMESTAMP(NOW(3)) - 0.01)"
)

func (c *conn) takeBaseline(ctx context.Context) (b baseline, err error) {
	if err := c.setZone(ctx, utc); err != nil {
		return b, err
	}
	if err := c.settle(ctx); err != nil {
		return b, err
	}
	b.second, err = c.ask(ctx, secondSQL)
	if err != nil {
		return b, err
	}
	b.renames, err = c.countStatements(ctx, renaming)
	if err != nil {
		return b, err
	}
	b.redefinitions, err = c.countStatements(ctx, redefining)
	return b, err
}

// settle keeps a table that was made just before the snapshot from being taken for one that was renamed just after.
func (c *conn) settle(ctx context.Context) error {
	if !c.isMariaDB() {
		return nil
	}
	statements, err := c.countStatements(ctx, renaming+", 'Com_create_table'")
	if err != nil || statements == c.settled {
		return err
	}
	c.settled = statements
	_, err = c.show(ctx, settleSQL)
	return err
}

// checkNotReplaced fails if any of some locked tables may have been put in its place since the snapshot.
func (c *conn) checkNotReplaced(ctx context.Context, tables []string) error {
	renames, err := c.countStatements(ctx, renaming)
	if err != nil {
		return err
	}
	redefinitions, err := c.countStatements(ctx, redefining)
	if err != nil || renames == c.baseline.renames && redefinitions == c.baseline.redefinitions {
		return err
	}
	// MariaDB's create_time is that of the last renaming. Otherwise, only a table that has been written to can have lost rows.
	written := "UNIX_TIMESTAMP(update_time) >= " + c.baseline.second
	renamed := "UNIX_TIMESTAMP(create_time) >= " + c.baseline.second + " OR create_options LIKE '%partitioned%' AND " + written
	if !c.isMariaDB() {
		renamed = written
		if _, err := c.show(ctx, "SET information_schema_stats_expiry = 0"); err != nil { // Before 8.0 there is no such cache.
			return err
		}
	}
	if renames == c.baseline.renames {
		renamed = "0"
	}
	if err := c.setZone(ctx, utc); err != nil {
		return err
	}
	for _, table := range tables {
		named := "table_name = " + literal(table)
		isReplaced, err := c.anyTable(ctx, named, renamed)
		if err != nil {
			return err
		}
		isView, err := c.anyTable(ctx, named, "table_type = 'VIEW'")
		if err == nil && isView { // It may read any table, and has no times of its own.
			isReplaced, err = c.anyTable(ctx, "table_name NOT IN ("+literals(c.locked)+")", renamed+" OR "+written)
		}
		if err != nil {
			return err
		} else if isReplaced {
			return &adapter.ReportedError{Code: pgerr.SerializationFailure, Message: fmt.Sprintf("%q may have been replaced during this transaction", table)}
		}
	}
	return nil
}

// anyTable reports whether any of some rows of information_schema.tables passes a test.
func (c *conn) anyTable(ctx context.Context, which, test string) (bool, error) {
	found, err := c.ask(ctx, "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND "+which+" AND ("+test+") LIMIT 1")
	return found != "", err
}

func literals(texts []string) string {
	var list []string
	for _, text := range texts {
		list = append(list, literal(text))
	}
	return strings.Join(list, ", ")
}
