package sqlite

// .NET stores a GUID with the bytes of its first three groups reversed, and other programs store it as it is written. A random one
// tells which, by where the 4 of its version is:
//
//	a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11      a0eebc99 9c0b 4ef8 bb6d…      or      99bceea0 0b9c f84e bb6d…
//
// The order is decided for the whole file, so that its tables still join, as soon as it has a GUID. If none is random, only a
// UNIQUEIDENTIFIER column speaks for .NET.

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/internal/source/adapter"
)

const (
	guidColumnsSQL = `SELECT t.name, c.name, upper(c.type) FROM sqlite_schema t, pragma_table_xinfo(t.name) c
WHERE t.type = 'table' AND t.rootpage > 0 AND upper(c.type) IN ('GUID', 'UNIQUEIDENTIFIER')`
	firstGUIDsSQL = "SELECT v FROM (SELECT %s AS v FROM %s LIMIT 100) WHERE typeof(v) = 'blob' AND length(v) = 16"
)

func isGUID(declaration string) bool {
	return declaration == "GUID" || declaration == "UNIQUEIDENTIFIER"
}

// sampleGUIDs decides the file's byte order, unless that has been done or it has no GUIDs yet.
func (c *conn) sampleGUIDs(ctx context.Context) error {
	if c.samples.reversesGUIDs.Load() != nil {
		return nil
	}
	columns, err := adapter.Texts(ctx, c, guidColumnsSQL)
	if err != nil {
		return err
	}
	const random = 4
	var all, reversed, straight int
	for _, column := range columns {
		rows, _ := adapter.Texts(ctx, c, fmt.Sprintf(firstGUIDsSQL, adapter.QuoteName(column[1]), adapter.QuoteName(column[0]))) // Reading it reports any error.
		all += len(rows)
		for _, guid := range adapter.Across(rows, 0) {
			switch {
			case guid[8]>>6 != 0b10 || guid[6]>>4 == guid[7]>>4: // It has no version, or shows it in both places.
			case guid[6]>>4 == random:
				straight++
			case guid[7]>>4 == random:
				reversed++
			}
		}
	}
	// A sixteenth of the GUIDs that are not random have a 4 in the wrong place.
	isReversed := reversed > straight
	if max(reversed, straight)*4 < all {
		isReversed = slices.Contains(adapter.Across(columns, 2), "UNIQUEIDENTIFIER")
	}
	if all > 0 && ctx.Err() == nil {
		c.samples.reversesGUIDs.CompareAndSwap(nil, &isReversed)
	}
	return nil
}

func (s *samples) decodeGUID(to adapter.Cell, raw driver.Value) bool {
	isReversed := s.reversesGUIDs.Load()
	if blob, is := raw.([]byte); is && len(blob) == value.UUIDLength && isReversed != nil && *isReversed { // The driver has copied it.
		slices.Reverse(blob[:4])
		slices.Reverse(blob[4:6])
		slices.Reverse(blob[6:8])
	}
	return adapter.Converter(value.UUID)(to, raw)
}
