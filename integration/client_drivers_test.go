package integration

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

func testJDBC(t *testing.T, rig *clientRig) {
	driver := cmp.Or(os.Getenv("JDBC_DRIVER"), "/usr/share/java/postgresql.jar")
	rig.compare(t, program{command: []string{"java", "-XX:TieredStopAtLevel=1", "-cp", driver, "WithJdbc.java"}},
		// pgsmj shows these as plain tables and indexes. Older drivers have no name for a partitioned index.
		allowance{`\|PARTITIONED `, "|"}, allowance{`\|MATERIALIZED VIEW\|`, "|TABLE|"},
		allowance{`\|b\|payments_pkey\|null\|`, "|b|payments_pkey|INDEX|"},
		allowance{`initials_\d+`, "initials_OID"})
}

func testODBC(t *testing.T, rig *clientRig) {
	// unixODBC looks for a bare file name in its folder of drivers.
	rig.compare(t, python("with_odbc.py", "ODBC_DRIVER="+cmp.Or(os.Getenv("ODBC_DRIVER"), "psqlodbcw.so")),
		allowance{`'MATVIEW'`, "'TABLE'"}) // pgsmj shows it as a plain table.
}

func testPsycopg(t *testing.T, rig *clientRig) { rig.compare(t, python("with_psycopg.py")) }

func testSQLAlchemy(t *testing.T, rig *clientRig) { rig.compare(t, python("with_sqlalchemy.py")) }

func testPgx(t *testing.T, rig *clientRig) {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			expectSameText(t, readWithPgx(t, rig.pgsmj, mode), readWithPgx(t, rig.reference, mode))
		})
	}
}

// readWithPgx runs some queries one by one, and then as a batch in a transaction. It returns their decoded rows.
func readWithPgx(t *testing.T, server *url.URL, mode string) string {
	t.Helper()
	ctx := t.Context()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("against %s: %v", server.Redacted(), err)
		}
	}
	conn, err := pgx.Connect(ctx, server.String()+"&timezone=UTC&default_query_exec_mode="+mode)
	check(err)
	defer conn.Close(ctx)
	types, err := conn.LoadTypes(ctx, []string{"a.mood", "a._mood", "a.percent", "a.address"})
	check(err)
	conn.TypeMap().RegisterTypes(types)

	var seen strings.Builder
	read := func(rows pgx.Rows) error {
		for rows.Next() {
			values, err := rows.Values()
			check(err)
			fmt.Fprintln(&seen, values...)
		}
		fmt.Fprintln(&seen, rows.CommandTag())
		return rows.Err()
	}
	var batch pgx.Batch
	batch.Queue("SELECT s.*, ARRAY[feeling] FROM a.samples s JOIN b.invoices USING (id) ORDER BY id").Query(read)
	batch.Queue(`SELECT id FROM a.samples
		WHERE flag = $1 AND big = $2 AND double = $3 AND words = $4 AND raw = $5 AND instant = $6`,
		true, 9007199254740993, 0.1, "naïve 'text'", []byte{0, 255, 16}, time.Date(2024, 6, 1, 10, 0, 0, 0, time.UTC)).Query(read)
	batch.Queue(`SELECT c.name, i.amount FROM a.customers c JOIN b.invoices i ON i.customer_id = c.id
		WHERE c.id = ANY($1) AND c.feeling = $2 ORDER BY i.id LIMIT $3`, []int32{2, 3, 5}, "glad", 7).Query(read)
	batch.Queue("SELECT * FROM revenue WHERE region IS NOT DISTINCT FROM $1", nil).Query(read)

	for _, query := range batch.QueuedQueries {
		rows, err := conn.Query(ctx, query.SQL, query.Arguments...)
		check(err)
		check(read(rows))
	}
	check(pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		return tx.SendBatch(ctx, &batch).Close()
	}))
	check(conn.Ping(ctx))
	return seen.String()
}

// Spark and Metabase learn a query's columns by running it under a false condition. Reading a.slow would outlast the test.
func testProbes(t *testing.T, rig *clientRig) {
	conn, reference := rig.connect(t), pgtest.ConnectTo(t, rig.data.reference)
	for _, sql := range []string{
		"SELECT * FROM a.slow WHERE 1=0",
		"SELECT * FROM (SELECT nothing, sum(total) FROM a.slow, revenue GROUP BY 1 ORDER BY 2) q WHERE 1=0",
		"SELECT true FROM a.slow WHERE 1 <> 1 LIMIT 0",
	} {
		expectSame(t, conn, reference, sql)
	}
}
