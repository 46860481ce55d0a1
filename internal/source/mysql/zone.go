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
	text, err := c.fastest(ctx, statement)
	if err != nil {
		return nil, err
	}
	asksZone := statement.Materialized != "" && !c.isMariaDB()
	if asksZone || !c.scripted {
		if err := c.setZone(ctx, zone); err != nil {
			return nil, err
		}
	}
	if asksZone {
		isFixed, err := c.ask(ctx, isFixedZoneSQL)
		if err != nil {
			return nil, err
		} else if isFixed != "1" {
			text = statement.Materialized
		}
	}
	if !c.scripted {
		return c.Query(ctx, text)
	}
	if !asksZone && !c.isInZone(zone) {
		c.zone, text = "", zoneSQL(zone)+";"+text
	}
	if statement.Last {
		text += ";ROLLBACK"
	}
	rows, err := c.query(ctx, text)
	if err != nil {
		return nil, err
	}
	c.zone, rows.rollsBack = zone, statement.Last
	return rows, nil
}

// fastest returns a statement's Shortcut if that may be taken, and otherwise its SQL.
func (c *conn) fastest(ctx context.Context, statement adapter.Select) (string, error) {
	if statement.Shortcut == nil {
		return statement.SQL, nil
	}
	found, err := c.ask(ctx, statement.Shortcut.Unless)
	if found != "" {
		return statement.SQL, err
	}
	return statement.Shortcut.SQL, err
}

// isFixedZoneSQL asks whether the session's zone is sure to repeat no hour.
const isFixedZoneSQL = "SELECT LEFT(@@time_zone, 1) IN ('+', '-') OR IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) IN ('UTC', 'Etc/UTC')"

// Values of time_zone, as SQL.
const (
	utc        = "'+00:00'"
	globalZone = "DEFAULT"
)

func zoneSQL(zone string) string { return "SET time_zone = " + zone }

// isInZone is never sure of the global zone, which may have been changed.
func (c *conn) isInZone(zone string) bool { return zone == c.zone && zone != globalZone }

func (c *conn) setZone(ctx context.Context, zone string) error {
	if c.isInZone(zone) {
		return nil
	}
	c.zone = "" // A statement that is cancelled may still take effect.
	if _, err := c.ask(ctx, zoneSQL(zone)); err != nil {
		return err
	}
	c.zone = zone
	return nil
}
