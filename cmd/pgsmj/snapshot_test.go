//go:build !serverless

package main

import (
	"bufio"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// startSnapshots runs pgsmj snapshot until the test ends, and returns what it printed.
func startSnapshots(t *testing.T, flags ...string) string {
	t.Helper()
	holder := program(t, append([]string{"snapshot"}, flags...)...)
	holder.Stderr = t.Output()
	out, err := holder.StdoutPipe()
	if err := errors.Join(err, holder.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = holder.Wait() }) // The end of the test's context kills it.
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(line)
}

func TestSharedSnapshots(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 5000);
		CREATE TABLE emptied AS TABLE t; CREATE VIEW over AS TABLE emptied; CREATE TABLE remade AS TABLE t; ANALYZE`
	a, aOwner := sourceWith(t, tables)
	b, bOwner := sourceWith(t, tables)
	flags := []string{"--source", "a=" + a, "--source", "b=" + b, "--spill-dir", t.TempDir()}
	snapshots := startSnapshots(t, flags...)
	pgtest.Exec(t, aOwner, "DELETE FROM t WHERE n < 10; TRUNCATE emptied; DROP TABLE remade; CREATE TABLE remade AS TABLE t; CREATE INDEX ON t (n)")
	pgtest.Exec(t, bOwner, "DELETE FROM t WHERE n > 100")

	conn := startProcess(t, flags...).mustConnect("any")
	const joined = "SELECT count(*) FROM a.t JOIN b.t USING (n)"
	for _, c := range [][2]string{
		{joined, "91"},
		{"SET pgsmj.snapshots = '" + snapshots + "'; SET pgsmj.workers = 2;" + joined, "5000"},
		{"SELECT n FROM a.t WHERE n = 1", "1"},
		{"BEGIN ISOLATION LEVEL REPEATABLE READ;" + joined + "; SELECT min(n) FROM a.t", "1"},
		{"RESET pgsmj.snapshots;" + joined, "25001"},
		{"ROLLBACK; SELECT count(*) FROM a.over", "40001"},
		{"SELECT count(*) FROM a.remade", "40001"},
		{"SET pgsmj.snapshots = 'c=1-1-1';" + joined, "42704"},
		{"SET pgsmj.snapshots = 'a=''; DROP TABLE t'", "22023"},
		{"SET pgsmj.snapshots = '';" + joined, "91"},
	} {
		var got string
		results, err := conn.Exec(t.Context(), c[0]).ReadAll()
		if failure, is := errors.AsType[*pgconn.PgError](err); is {
			got = failure.Code
		} else if err == nil && len(results[len(results)-1].Rows) > 0 {
			got = string(results[len(results)-1].Rows[0][0])
		}
		if got != c[1] {
			t.Errorf("%s\ngot %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}
