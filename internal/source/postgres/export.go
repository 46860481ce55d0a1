package postgres

import (
	"context"
	"time"
)

// exportCheck is how often the connection that holds an exported snapshot is tried.
const exportCheck = 5 * time.Second

// importing begins a transaction under an exported snapshot.
func importing(name string) string { return begin + "SET TRANSACTION SNAPSHOT " + literal(name) + ";" }

// Export takes a snapshot, tells exported the name under which others can import it, and holds it until ctx ends or it is lost.
func (s *Source) Export(ctx context.Context, exported func(name string)) error {
	return s.translate(ctx, s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, begin+"SELECT pg_catalog.pg_export_snapshot()")
		if err == nil {
			exported(got.rows[0][0])
		}
		for err == nil {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(exportCheck):
				_, err = c.exchange(ctx, "")
			}
		}
		return err
	}))
}
