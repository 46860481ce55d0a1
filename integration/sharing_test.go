package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// TestSharing checks that one statement leaves room for the others, and that one with many operators takes only what it uses.
func TestSharing(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{
		a: `CREATE TABLE few AS SELECT n AS id, 'a' || n AS name FROM generate_series(1, 5) n; ANALYZE few`,
		b: `CREATE TABLE sizes AS SELECT n AS id, n * 7 AS size FROM generate_series(2, 9) n;
			CREATE TABLE wide AS SELECT n AS id, repeat(md5(n::text), 15) AS note FROM generate_series(1, 120000) n;
			ALTER TABLE wide ADD PRIMARY KEY (id);
			CREATE VIEW understated AS SELECT n AS id, md5(n::text) AS note FROM generate_series(1, (SELECT 20000)) n;
			ANALYZE sizes, wide`,
	})
	reference := pgtest.ConnectTo(t, data.reference)
	pause := func(t *testing.T, p *proxy) *pgconn.PgConn {
		conn := p.connect(t)
		pgtest.Exec(t, conn, "SET pgsmj.workers = 8; BEGIN; DECLARE c CURSOR FOR TABLE b.wide; FETCH 1 FROM c")
		return conn
	}

	t.Run("paused cursors", func(t *testing.T) {
		p := startProxy(t, data, defaultBudget, poolOf(4))
		cursors := []*pgconn.PgConn{pause(t, p), pause(t, p), pause(t, p)}
		waiter, conn := p.connect(t), p.connect(t)
		result := launch(t, waiter, "SELECT count(*) FROM b.wide w JOIN a.few f ON f.id <= w.id")
		p.awaitPhase(t, waiter, engine.AwaitingConnection)
		expectSame(t, conn, reference, "SELECT note FROM b.wide WHERE id = 7")
		expectSame(t, conn, reference, "SELECT name, note FROM a.few JOIN b.wide USING (id) WHERE id = 3")
		for _, cursor := range cursors {
			pgtest.Exec(t, cursor, "MOVE 119998 IN c")
			if rest := pgtest.Query(t, cursor, "FETCH ALL FROM c"); len(rest) != 1 {
				t.Errorf("%d rows are left", len(rest))
			}
			pgtest.Exec(t, cursor, "COMMIT")
		}
		if code := finish(t, result()); code != "" {
			t.Errorf("the large statement failed with %s", code)
		}
		p.checkNothingLeft(t)
	})

	repeated := func(count int, format, separator string) string {
		parts := make([]string, count)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, separator)
	}
	p := startProxy(t, data, 64*memory.MB)
	conn := p.connect(t)
	for name, sql := range map[string]string{
		"scans in a union":  repeated(200, "SELECT id + %[1]d FROM a.few UNION ALL SELECT size - %[1]d FROM b.sizes", " UNION ALL "),
		"joins in a union":  repeated(100, "SELECT sum(size + %d) FROM a.few JOIN b.sizes USING (id)", " UNION ALL "),
		"left joins":        "SELECT f.id, s0.size, s99.size FROM a.few f " + repeated(100, "LEFT JOIN b.sizes s%[1]d ON s%[1]d.id = f.id + %[1]d %% 3", " "),
		"scalar subqueries": "SELECT " + repeated(200, "(SELECT max(size) FROM b.sizes WHERE id < %d)", ", ") + " FROM a.few",
		"windows":           "SELECT " + repeated(100, "sum(size) OVER (ORDER BY (id + %d) %% 4, id)", ", ") + " FROM a.few JOIN b.sizes USING (id)",
	} {
		t.Run(name, func(t *testing.T) {
			expectSame(t, conn, reference, sql)
			p.checkNothingLeft(t)
		})
	}

	t.Run("operators that do fill up", func(t *testing.T) {
		p := startProxy(t, data, 16*memory.MB)
		sql := "SELECT " + repeated(60, "max(r%[1]d)", ", ") + " FROM (SELECT " +
			repeated(60, "rank() OVER (ORDER BY substr(note, %[1]d %% 30), id + %[1]d) AS r%[1]d", ", ") + " FROM b.understated LEFT JOIN a.few USING (id)) ranked"
		expectError(t, p.connect(t), sql, pgerr.OutOfMemory, "--memory")
		p.checkNothingLeft(t)
	})
}
