package postgres

import (
	"context"
	"time"
)

// exportCheck is how often the connection that holds an exported snapshot is tried.
const exportCheck = 5 * time.Second

// rewrittenSQL names the tables that this transaction has locked, and that its snapshot does not show as they are stored now. Such
// a table could read as empty. Taking locks before the snapshot rules that out, but an imported one is older than any lock.
const rewrittenSQL = `SELECT pg_catalog.min(relation::pg_catalog.regclass::pg_catalog.text)
FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class c ON c.oid = relation
WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND pg_catalog.pg_get_indexdef(relation) IS NULL
  AND (c.oid IS NULL OR relfilenode <> 0 AND relfilenode <> pg_catalog.pg_relation_filenode(relation));`

// importing begins a transaction under an exported snapshot.
func importing(name string) string { return begin + "SET TRANSACTION SNAPSHOT " + literal(name) + ";" }

// Export takes a snapshot, tells exported the name under which others can import it, and holds it until ctx ends or it is lost.
func (s *Source) Export(ctx context.Context, exported func(name string)) error {
	return s.translate(ctx, s.pool.Borrow(ctx, func(c *conn) error {
		got, err := c.exchange(ctx, begin+"SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_catalog.pg_export_snapshot()")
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
