package integration

import (
	"fmt"
	"strings"
	"testing"

	"pgsmj/integration/querygen"
	"pgsmj/internal/engine"
)

func TestRoundTrips(t *testing.T) {
	t.Parallel()
	const table = `CREATE TABLE t (id int PRIMARY KEY, next int);
		INSERT INTO t SELECT n, n + 1 FROM generate_series(1, 5000) n; CREATE INDEX ON t (next); ANALYZE t`
	data := newDataSet(t, dataSetup{a: table, b: table, m: querygen.Foreign{Script: `
		CREATE TABLE t (id int PRIMARY KEY, next int); INSERT INTO t SELECT seq, seq + 1 FROM seq_1_to_5000; ANALYZE TABLE t;
		CREATE TABLE documents (id int PRIMARY KEY, body json); INSERT INTO documents VALUES (1, '[7]');
		CREATE VIEW v AS SELECT id, next FROM t`}})
	g := newGate(t)
	p := startProxy(t, data, defaultBudget, g.before(t), func(c *engine.Config) { c.Policy.Computes = true })
	conn := p.connect(t)
	for _, c := range []struct{ sql, want, trips string }{
		{"SELECT next FROM a.t WHERE id = 1", "2", "a"},
		{"SELECT next FROM m.t WHERE id = 1", "2", "m, m"},
		{"SELECT body -> 0 FROM m.documents WHERE id = 1", "7", "m, m"},
		{"SELECT next FROM m.v WHERE id = 1", "2", "m, m"},
		// Estimates, snapshots, and then each scan with the keys of the one before.
		{"SELECT y.next FROM a.t x JOIN b.t y ON y.id = x.next WHERE x.id = 1", "3", "b, a b, a, b"},
		{"SELECT y.next FROM a.t x JOIN m.t y ON y.id = x.next WHERE x.id = 1", "3", "a m, a, m"},
		{"SELECT y.next FROM m.t x JOIN b.t y ON y.id = x.next WHERE x.id = 1", "3", "b, b m, m, b"},
		{"SELECT z.next FROM a.t x JOIN b.t y ON y.id = x.next JOIN m.t z ON z.id = y.next WHERE x.id = 1", "4", "b, a b m, a, b, m"},
		// The read, and then all three calls.
		{"SELECT diameter(circle(point(next, 0), next)) FROM m.t WHERE id = 1", "4", "m, m, a"},
		// The keys leave nothing to estimate.
		{"SELECT x.next + y.next FROM a.t x JOIN b.t y USING (id) WHERE id = 1", "4", "a b, b, a"},
	} {
		g.expectRoundTrips(t, strings.Split(c.trips, ", "), func() { expectRows(t, conn, c.sql, c.want) })
	}
	p.checkNothingLeft(t)
}

// MySQL is sent several statements at a time, so a name or a string that ended early could add one.
func TestTextStaysTextInMySQLScripts(t *testing.T) {
	t.Parallel()
	texts := []string{`'; DO 1; -- `, `\'; DO 1; -- `, `\`, `"; DO 1; #`, "`; DO 1; /*", `縗'; DO 1; -- `, `;`, `?`}
	var script strings.Builder
	script.WriteString("CREATE TABLE `t``;'\\` (id int PRIMARY KEY, `;``'` varchar(20));")
	quoted := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	for i, text := range texts {
		fmt.Fprintf(&script, "INSERT INTO `t``;'\\` VALUES (%d, %s);", i, quoted(text))
	}
	p := startWithMySQL(t, "", script.String())
	conn := p.connect(t)
	for i, text := range texts {
		expectRows(t, conn, "SELECT id FROM m.\"t`;'\\\" WHERE \";`'\" = "+quoted(text), fmt.Sprint(i))
	}
	p.checkNothingLeft(t)
}
