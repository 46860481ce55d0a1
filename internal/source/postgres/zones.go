package postgres

import (
	"context"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/datetime"
)

// A time zone has several names, and a source may lack the one that a client uses: an old server has no Europe/Kyiv, and a slim
// image has no US/Eastern. It is then given another name for the same rules.

// zoneName returns the name that the source is told a zone by.
func (s *Source) zoneName(zone *datetime.Zone) string {
	if alias, found := s.zoneAliases.Load(zone.Name()); found {
		return alias.(string)
	}
	return zone.Name()
}

// learnsZone reports whether a failure was the source's not knowing a zone, and another name for it has now been found.
func (s *Source) learnsZone(ctx context.Context, zone *datetime.Zone, failure error) bool {
	rejected := s.zoneName(zone)
	if !pgerr.Is(failure, pgerr.InvalidParameterValue) || !strings.Contains(failure.Error(), "TimeZone") {
		return false
	}
	if rejected != zone.Name() { // Another statement may have just found this one.
		return !strings.Contains(failure.Error(), rejected)
	}
	var names [][]string
	err := s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, "SELECT name FROM pg_catalog.pg_timezone_names ORDER BY 1")
		if err == nil {
			names = got.rows
		}
		return err
	})
	if err != nil {
		return false
	}
	for _, row := range names {
		if row[0] != rejected && zone.IsAlsoCalled(row[0]) {
			s.zoneAliases.Store(rejected, row[0])
			return true
		}
	}
	return false
}
