package mysql

import (
	"context"
	sql "database/sql/driver"

	"pgsmj/internal/source/adapter"
)

// Read computes a view in the zone that the server's other clients have. Stored values are read in UTC, where no hour repeats.
func (c *conn) Read(ctx context.Context, statement adapter.Select) (sql.Rows, error) {
	zone := utc
	if c.computed[statement.Table] {
		zone = c.serverZone
	}
	if err := c.setZone(ctx, zone); err != nil {
		return nil, err
	}
	if statement.Materialized == "" || c.isMariaDB() {
		return c.Query(ctx, statement.SQL)
	}
	isFixed, err := c.ask(ctx, isFixedZoneSQL)
	if err != nil {
		return nil, err
	} else if isFixed == "1" {
		return c.Query(ctx, statement.SQL)
	}
	return c.Query(ctx, statement.Materialized)
}

// isFixedZoneSQL asks whether the session's zone is sure to repeat no hour.
const isFixedZoneSQL = "SELECT LEFT(@@time_zone, 1) IN ('+', '-') OR IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('UTC', 'Etc/UTC')"

// Values of time_zone, as SQL.
const (
	utc        = "'+00:00'"
	globalZone = "DEFAULT"
)

func (c *conn) setZone(ctx context.Context, zone string) error {
	if zone == c.zone && zone != globalZone { // That one may have been changed.
		return nil
	}
	c.zone = "" // A statement that is cancelled may still take effect.
	if _, err := c.ask(ctx, "SET time_zone = "+zone); err != nil {
		return err
	}
	c.zone = zone
	return nil
}
