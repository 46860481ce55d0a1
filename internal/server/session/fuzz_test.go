package session

import (
	"context"
	"testing"
	"time"

	"pgsmj/internal/base/pgerr"
)

// FuzzSQL parses, binds and plans any text, against the system catalogs. No mistake in it may be taken for a fault of ours.
func FuzzSQL(f *testing.F) {
	for _, seed := range []string{
		"SELECT 1 + 2 * $1, 'a' || 'b', ARRAY[1, 2][1], (1, 'x') < (2, 'y'), now() AT TIME ZONE 'UTC'",
		"SELECT relkind, count(*) FILTER (WHERE oid > 1) FROM pg_class GROUP BY ROLLUP (1) HAVING sum(relpages) > 0 ORDER BY 2 DESC LIMIT 3",
		"SELECT * FROM pg_class c FULL JOIN pg_type t USING (oid) WHERE c.oid NOT IN (SELECT attrelid FROM pg_attribute WHERE attname = relname)",
		"WITH RECURSIVE r(n) AS (VALUES (1) UNION SELECT n + 1 FROM r) SELECT rank() OVER (ORDER BY n ROWS 1 PRECEDING) FROM r, LATERAL unnest(ARRAY[n]) u",
		"SELECT CASE WHEN x ~ '^a' THEN x::jsonb -> 'k' END, DISTINCT_ FROM (SELECT DISTINCT ON (1) 'a' COLLATE \"C\", 2 EXCEPT ALL SELECT 'b', 3) s(x, DISTINCT_)",
		"CREATE VIEW v AS SELECT 1", "SET TIME ZONE INTERVAL '1' HOUR", "COPY (SELECT 1) TO STDOUT (FORMAT csv)", "DECLARE c SCROLL CURSOR FOR TABLE pg_am",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r := record(t)
		err := r.Parse(ctx, "", sql, nil)
		if err == nil {
			err = r.Bind(ctx, Binding{Arguments: make([][]byte, len(r.statements[""].params))})
		}
		if err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Fatalf("%v\n%s", err, pgerr.From(err).Stack)
		}
	})
}
