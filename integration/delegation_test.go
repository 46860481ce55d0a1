package integration

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// expectation is what a query's rows print as, or the SQLSTATE of its error and some words from it.
type expectation struct{ sql, rows, code, words string }

func expect(t *testing.T, conn *pgconn.PgConn, expectations ...expectation) {
	t.Helper()
	for _, want := range expectations {
		result := conn.ExecParams(t.Context(), want.sql, nil, nil, nil, nil).Read()
		got := fmt.Sprintf("%s", result.Rows)
		if refusal, is := errors.AsType[*pgconn.PgError](result.Err); is {
			got = strings.Join([]string{refusal.Code, refusal.Message, refusal.Detail, refusal.Hint}, " ")
		}
		if want.rows != "" && got != want.rows || (result.Err != nil) != (want.code != "") ||
			!strings.HasPrefix(got, want.code) || !strings.Contains(got, want.words) {
			t.Errorf("%s\ngot  %s (%v)\nwant %+v", want.sql, got, result.Err, want)
		}
	}
}

// sourcesOnly returns a data set with no reference, for what one PostgreSQL has no counterpart of.
func sourcesOnly(t *testing.T, optionsA, scriptA, optionsB, scriptB string) *dataSet {
	t.Helper()
	data := &dataSet{a: pgtest.Database(t, optionsA), b: pgtest.Database(t, optionsB)}
	for database, script := range map[string]string{data.a: scriptA, data.b: scriptB} {
		conn := pgtest.ConnectTo(t, database)
		pgtest.Exec(t, conn, "SET client_encoding = UTF8")
		pgtest.Exec(t, conn, script)
	}
	return data
}

func TestOnlyHarmlessFunctionsAreSent(t *testing.T) {
	t.Parallel()
	const functions = `
		CREATE TABLE t AS SELECT %[1]d AS n;
		CREATE FUNCTION peek() RETURNS int STABLE LANGUAGE sql AS 'SELECT n FROM t';
		CREATE FUNCTION differs(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + %[1]d';
		CREATE FUNCTION step(int, int) RETURNS int LANGUAGE sql AS 'SELECT $2';
		CREATE AGGREGATE latest(int) (sfunc = step, stype = int);`
	data := sourcesOnly(t, "", fmt.Sprintf(functions, 1), "", fmt.Sprintf(functions, 2))
	conn := startProxy(t, data, defaultBudget, func(c *engine.Config) {
		c.Sources[1].AllowedFunctions = []string{"peek", "step"}
	}).connect(t)
	expect(t, conn,
		expectation{sql: "SELECT b.peek(), a.differs(n), b.differs(n) FROM a.t", rows: "[[2 2 3]]"},
		expectation{sql: "SELECT n FROM a.t WHERE b.differs(n) = 3", rows: "[[1]]"},
		expectation{sql: "SELECT differs(1)", code: "42725"},
		expectation{sql: "SELECT a.peek()", code: "0A000", words: "--allow-function a.peek"},
		expectation{sql: "SELECT FROM a.t WHERE n = a.peek()", code: "0A000", words: "--allow-function a.peek"},
		expectation{sql: "SELECT b.step(1, 2)", code: "0A000", words: "VOLATILE"},
		expectation{sql: "SELECT b.latest(n) FROM b.t", code: "0A000", words: "VOLATILE"},
		expectation{sql: "EXPLAIN SELECT database_to_xml(true, true, n::text) FROM a.t", code: "0A000", words: "own state"},
		expectation{sql: "SELECT pg_current_wal_lsn()", code: "0A000"},
		expectation{sql: "EXPLAIN SELECT b.differs(n) FROM a.t", words: "Delegated to b: differs(integer)"},
		expectation{sql: "SELECT late()", code: "42883"},
	)
	pgtest.Exec(t, pgtest.ConnectTo(t, data.b), "CREATE FUNCTION late() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 7'")
	expect(t, conn, expectation{sql: "SELECT late()", rows: "[[7]]"})
}

func TestDelegationBesideAScanOnTheOnlyConnection(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", `
		CREATE TABLE t AS SELECT n FROM generate_series(1, 50000) n;
		CREATE FUNCTION backend(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT pg_backend_pid()'`, "", "")
	conn := startProxy(t, data, defaultBudget, poolOf(1)).connect(t)
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ")
	expect(t, conn, expectation{sql: "SELECT count(*), count(DISTINCT backend(n)) FROM t", rows: "[[50000 1]]"})
}

func TestDelegationIsCancelled(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", `
		CREATE TABLE t AS SELECT 1 AS n;
		CREATE FUNCTION slow(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1 FROM pg_sleep(600)'`, "", "")
	proxy := startProxy(t, data, defaultBudget)
	conn := proxy.connect(t)
	pgtest.Exec(t, conn, "SET statement_timeout = 200")
	for _, sql := range []string{"SELECT slow(1)", "SELECT slow(n) FROM t"} { // while planning, and while running
		expect(t, conn, expectation{sql: sql, code: "57014", words: "statement timeout"})
		proxy.checkNothingLeft(t)
	}
}

func TestOpaqueParameters(t *testing.T) {
	t.Parallel()
	conn := startProxy(t, sourcesOnly(t, "", "", "", ""), defaultBudget).connect(t)
	for format, data := range [][]byte{[]byte("08-00-2b-01-02-03"), {8, 0, 0x2b, 1, 2, 3}} {
		result := conn.ExecParams(t.Context(), "SELECT $1::macaddr, trunc($1)", [][]byte{data}, nil, []int16{int16(format)}, nil).Read()
		if got := fmt.Sprintf("%s", result.Rows); got != "[[08:00:2b:01:02:03 08:00:2b:00:00:00]]" {
			t.Errorf("format %d: got %s, %v", format, got, result.Err)
		}
	}
}
