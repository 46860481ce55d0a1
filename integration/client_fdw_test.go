package integration

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// mount returns a session of a new database that has imported the server's schemas with postgres_fdw.
func mount(t *testing.T, server *url.URL) *pgconn.PgConn {
	t.Helper()
	password, _ := server.User.Password()
	conn := pgtest.ConnectTo(t, pgtest.Database(t))
	pgtest.Exec(t, conn, fmt.Sprintf(`
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '%s', port '%s', dbname '%s', fetch_size '70');
		CREATE USER MAPPING FOR CURRENT_USER SERVER remote OPTIONS (user '%s', password '%s');
		CREATE SCHEMA a; CREATE SCHEMA a_audit; CREATE SCHEMA b;
		CREATE TYPE a.mood AS ENUM ('sad', 'fine', 'glad');
		CREATE DOMAIN a.percent AS numeric(5,2); CREATE DOMAIN a.quantity AS int;
		CREATE TYPE a.address AS (street text, number int);
		IMPORT FOREIGN SCHEMA a EXCEPT (slow) FROM SERVER remote INTO a;
		IMPORT FOREIGN SCHEMA a_audit FROM SERVER remote INTO a_audit;
		IMPORT FOREIGN SCHEMA b LIMIT TO (invoices, lines, payments, totals) FROM SERVER remote INTO b
			OPTIONS (import_default 'true');
		IMPORT FOREIGN SCHEMA public FROM SERVER remote INTO public;
		CREATE TABLE wanted AS SELECT generate_series(1, 9, 2) AS id;
		ANALYZE wanted`, server.Hostname(), server.Port(), server.Path[1:], server.User.Username(), password))
	return conn
}

func testPostgresFDW(t *testing.T, rig *clientRig) {
	const joined = `SELECT c.region, count(*), sum(i.amount) FROM a.customers c JOIN b.invoices i ON i.customer_id = c.id
		WHERE i.issued >= '2024-03-01' GROUP BY 1`
	conn, reference := mount(t, rig.pgsmj), mount(t, rig.reference)
	compare := func() {
		for _, sql := range []string{
			joined,
			"SELECT * FROM a.samples",
			`SELECT * FROM a."Odd ""Name""", a_audit.visits`,
			"SELECT * FROM revenue WHERE invoices > 0",
			"SELECT * FROM a.glad_customers c LEFT JOIN b.totals t ON t.customer_id = c.id",
			"SELECT id, amount FROM b.invoices WHERE customer_id = ANY ('{1,2,3}') ORDER BY amount DESC LIMIT 4 OFFSET 1",
			"SELECT c, p FROM a.regions c FULL JOIN b.payments p ON p.invoice_id = length(c.name)",
			"SELECT * FROM wanted JOIN b.invoices USING (id)",
			// The first is scanned again with each parameter, and the second from its start, after more than one fetch.
			"SELECT id, (SELECT sum(amount) FROM b.invoices WHERE customer_id = w.id) FROM wanted w",
			"SELECT id, (SELECT count(*) FROM b.lines WHERE invoice_id + random() * 0 > w.id) FROM wanted w",
		} {
			expectSame(t, conn, reference, sql)
		}
	}
	onBoth := func(script string) {
		pgtest.Exec(t, reference, script)
		pgtest.Exec(t, conn, script)
	}

	expectSame(t, conn, reference, `
		SELECT attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, attcollation::regcollation,
		       attgenerated, pg_get_expr(adbin, adrelid)
		FROM pg_foreign_table JOIN pg_attribute ON attrelid = ftrelid
		LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)`)
	compare()

	onBoth("ALTER SERVER remote OPTIONS (use_remote_estimate 'true')")
	compare()
	expectWords(t, explained(t, conn, "EXPLAIN "+joined), "Aggregate on ((customers c) INNER JOIN (invoices i))")

	onBoth("ANALYZE a.customers, b.payments, revenue")
	expectSame(t, conn, reference, `
		SELECT relname, reltuples, attname, null_frac, n_distinct FROM pg_stats JOIN pg_class ON relname = tablename
		WHERE relkind = 'f'`)

	onBoth("BEGIN; SAVEPOINT before")
	expectError(t, conn, "SELECT id FROM a.customers WHERE 1 / (id - 1) = 0", "22012")
	onBoth("ROLLBACK TO before")
	expectSame(t, conn, reference, joined)
	onBoth("COMMIT")
}
