package integration

import (
	"fmt"
	"slices"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

const describedSchema = `
	CREATE TYPE mood AS ENUM ('ok');
	CREATE TABLE t (id serial PRIMARY KEY, parent int REFERENCES t, m mood CHECK (m = 'ok'), wait interval hour, name text COLLATE "C");
	CREATE INDEX ON t (lower(name)) WHERE id > 0;
	CREATE VIEW v AS TABLE t;
	COMMENT ON TABLE t IS 'A tree';
	INSERT INTO t DEFAULT VALUES;
	ANALYZE`

// Reading every column at once also proves that no relation writes one that it does not have.
func TestEverySystemRelationReads(t *testing.T) {
	t.Parallel()
	conn := startProxy(t, newDataSet(t, dataSetup{a: describedSchema}), defaultBudget).connect(t)
	for _, table := range builtin.Relations() {
		if got := ask(t, conn, fmt.Sprintf("SELECT *, tableoid FROM %s.%s", table.Schema, table.Name), false); got.err != nil {
			t.Errorf("%s: %s", table.Name, got.outcome())
		}
	}
}

func TestCatalogFollowsTheSources(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: "CREATE TABLE t (k int DEFAULT 1)"})
	conn, upstream := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.a)
	const columns = `SELECT table_name, column_name, column_default, col_description((table_schema || '.' || table_name)::regclass, 1)
		FROM information_schema.columns WHERE table_schema = 'a' ORDER BY 1, 2`
	for _, step := range [][2]string{
		{"SELECT", "t k 1 NULL"},
		{"CREATE TABLE u (x text)", "t k 1 NULL, u x NULL NULL"},
		{"ALTER TABLE u RENAME x TO y", "t k 1 NULL, u y NULL NULL"},
		{"COMMENT ON COLUMN u.y IS 'why'", "t k 1 NULL, u y NULL why"},
		// A table that is being altered does not hold the catalog up.
		{"DROP TABLE u; COMMIT; BEGIN; LOCK t", "t k NULL NULL"},
		{"COMMIT", "t k 1 NULL"},
	} {
		pgtest.Exec(t, upstream, step[0])
		expectRows(t, conn, columns, step[1])
	}
}

func TestOIDsOutlastARestart(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: describedSchema})
	const oids = `SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_type UNION ALL SELECT oid FROM pg_namespace
		UNION ALL SELECT oid FROM pg_constraint ORDER BY 1`
	before := ask(t, startProxy(t, data, defaultBudget).connect(t), oids, false).rows
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "CREATE TABLE another (k int PRIMARY KEY)")
	after := ask(t, startProxy(t, data, defaultBudget).connect(t), oids, false).rows
	if lost := surplus(before, after); len(before) == 0 || lost != nil || len(slices.Compact(slices.Clone(after))) != len(after) {
		t.Errorf("of %d OIDs, these are gone or some are repeated: %v", len(before), lost)
	}
}
