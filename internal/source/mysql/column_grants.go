package mysql

import (
	"context"
	"errors"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
)

// columnGrantsSQL lists the tables that are worth trying. The user may also have a grant on the whole of one.
const columnGrantsSQL = "SELECT DISTINCT table_name FROM information_schema.column_privileges WHERE table_schema = DATABASE()"

// markHiddenColumns finds the tables of which the server lists only the columns that the user may read.
func (c *conn) markHiddenColumns(ctx context.Context, tables []*adapter.Table) error {
	granted, err := c.byTable(ctx, columnGrantsSQL)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if granted[table.Name] == nil {
			continue
		}
		_, err := adapter.Texts(ctx, c, "SELECT * FROM "+adapter.QuoteName(table.Name)+" WHERE 0")
		refusal, isRefused := errors.AsType[*adapter.ReportedError](err)
		if err != nil && !isRefused {
			return err
		}
		table.HidesColumns = isRefused && refusal.Code == pgerr.InsufficientPrivilege
	}
	return nil
}
