package integration

import (
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// The source's backend has the table's old grants in its cache, while pgsmj's catalog has the new ones.
func TestGrantDuringATransaction(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", "CREATE TABLE first AS SELECT 1 AS n; CREATE TABLE second AS SELECT 2 AS n", "", "")
	role, asReader := asNewRole(t, data, "GRANT SELECT ON first TO reader; GRANT SELECT (n) ON second TO reader")
	p := startProxy(t, data, defaultBudget, asReader)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT n FROM a.second; SELECT n FROM a.first")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "GRANT SELECT ON second TO "+role)
	expectRows(t, p.connect(t), "SELECT has_table_privilege(oid, 'select') FROM pg_class WHERE relname = 'second'", "t")
	expectRows(t, conn, "SELECT n FROM a.second", "2")
}
