package integration

import (
	"reflect"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// A label that pgsmj has not heard of has no place in its order, so the catalog must be read again before any row is.
func TestAlteredEnum(t *testing.T) {
	data := newDataSet(t, dataSetup{a: `CREATE TYPE size AS ENUM ('small', 'large');
		CREATE TABLE shirts AS SELECT unnest(enum_range(NULL::size)) AS size`})
	conn, source := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.a)
	pgtest.Exec(t, conn, "SET pgsmj.pushdown = off")
	pgtest.Exec(t, source, "ALTER TYPE size ADD VALUE 'medium' BEFORE 'large'")
	pgtest.Exec(t, source, "INSERT INTO shirts VALUES ('medium')")

	const query = "SELECT size FROM a.shirts ORDER BY size"
	agrees := func(sql, atSource string) {
		t.Helper()
		if got, want := pgtest.Query(t, conn, sql), pgtest.Query(t, source, atSource); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", sql, got, want)
		}
	}
	agrees(query, "SELECT size FROM shirts ORDER BY size")

	// A new label in a statement's text is found with no failure.
	pgtest.Exec(t, source, "ALTER TYPE size ADD VALUE 'tall' AFTER 'medium'")
	agrees("SELECT count(*) FROM a.shirts WHERE size < 'tall'", "SELECT count(*) FROM shirts WHERE size < 'tall'")
}
