package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// wideTables makes a catalog large by its columns, which is quicker than by its tables.
const wideTables = `
	CREATE SCHEMA wide;
	DO $$ BEGIN
		FOR i IN 1..32 LOOP
			EXECUTE format('CREATE TABLE wide.t%s (%s)', i, (SELECT string_agg(format('c%s int', n), ',') FROM generate_series(1, 1600) n));
		END LOOP;
	END $$;`

const shopTables = `
	CREATE TYPE mood AS ENUM ('low', 'high');
	CREATE TABLE buyers (id serial PRIMARY KEY, name text DEFAULT 'x', mood mood);
	CREATE TABLE orders (id int PRIMARY KEY, buyer int REFERENCES buyers, total numeric CHECK (total > 0));
	CREATE TABLE words (word text COLLATE "C");
	CREATE TABLE "odd 'name" (id int);
	CREATE TABLE parted (id int) PARTITION BY RANGE (id);
	CREATE VIEW names AS SELECT name FROM buyers;
	INSERT INTO buyers VALUES (1, 'b', 'low'), (2, 'B', 'high'), (3, 'a', 'low');
	INSERT INTO words VALUES ('b'), ('B'), ('a');`

// listingQueries show what the system catalogs say of the schema #.
var listingQueries = []string{
	"SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = '#' ORDER BY 1",
	`SELECT relname, relkind, reltuples, obj_description(c.oid), attname, atttypid, attnotnull, pg_get_expr(adbin, adrelid),
		col_description(c.oid, attnum), pg_get_indexdef(c.oid)
	FROM pg_class c JOIN pg_attribute ON attrelid = c.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
	WHERE relnamespace = '#'::regnamespace ORDER BY relname, attnum`,
	`SELECT conname, conrelid::regclass, pg_get_constraintdef(oid), obj_description(oid) FROM pg_constraint
	WHERE connamespace = '#'::regnamespace ORDER BY 1`,
	"SELECT relname, seqincrement FROM pg_sequence JOIN pg_class ON oid = seqrelid WHERE relnamespace = '#'::regnamespace ORDER BY 1",
}

// Source a is large and b is not, so b's answers come from a whole reading.
func TestLargeCatalogIsListedAsASmallOneIs(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", wideTables+shopTables, "", shopTables)
	p := startProxy(t, data, defaultBudget)
	large, small := p.connect(t), p.connect(t)
	pgtest.Exec(t, large, "SET search_path = a")
	pgtest.Exec(t, small, "SET search_path = b")
	writers := []*pgconn.PgConn{pgtest.ConnectTo(t, data.a), pgtest.ConnectTo(t, data.b)}
	for _, change := range []string{
		"",
		"ALTER TABLE buyers RENAME id TO number; ALTER TABLE words ALTER word SET NOT NULL; ALTER TABLE \"odd 'name\" ALTER id SET DEFAULT 4",
		"ALTER SEQUENCE buyers_id_seq RENAME TO numbers; COMMENT ON CONSTRAINT orders_total_check ON orders IS 'paid'; CREATE INDEX ON words (word)",
		"ALTER SEQUENCE numbers INCREMENT 5; COMMENT ON COLUMN words.word IS 'one'; ALTER INDEX orders_pkey RENAME TO by_id; DROP VIEW names",
		"ALTER TABLE buyers RENAME TO people; CREATE TABLE part PARTITION OF parted DEFAULT; INSERT INTO part VALUES (1); ANALYZE part, words",
	} {
		for _, writer := range writers {
			pgtest.Exec(t, writer, change)
		}
		for _, query := range listingQueries {
			got, want := ask(t, large, strings.ReplaceAll(query, "#", "a"), false), ask(t, small, strings.ReplaceAll(query, "#", "b"), false)
			text := strings.ReplaceAll(strings.Join(got.rows, "\n"), " ON a.", " ON b.")
			if len(want.rows) == 0 || text != strings.Join(want.rows, "\n") {
				t.Fatalf("after %q, %s gives\n%s\nwant\n%s", change, query, text, strings.Join(want.rows, "\n"))
			}
		}
	}
}

func TestLargeCatalogFollowsItsSource(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", wideTables+shopTables, "", "")
	role, asReader := asNewRole(t, data, "GRANT SELECT ON buyers, words, \"odd 'name\" TO reader")
	p, writer := startProxy(t, data, defaultBudget, asReader), pgtest.ConnectTo(t, data.a)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "CREATE VIEW ids AS SELECT id FROM a.\"odd 'name\"; IMPORT FOREIGN SCHEMA public LIMIT TO (buyers) FROM SERVER a INTO near")
	const listed = "SELECT string_agg(table_name, ' ' ORDER BY table_name) FROM information_schema.tables WHERE table_schema = 'a'"
	for _, step := range []struct{ change, sql, want string }{
		// Neither the table nor the collation has been used, and the table's row in pg_class stays as it is.
		{`ALTER TABLE words ALTER word TYPE text COLLATE "en-x-icu"`, "SELECT string_agg(word, '' ORDER BY word) FROM a.words", "abB"},
		{"", "SELECT near.buyers.name FROM near.buyers WHERE id = 1", "b"},
		{"ALTER TABLE buyers RENAME name TO handle", "SELECT to_json(b) ->> 'handle' FROM a.buyers b WHERE id = 1", "b"},
		{"ALTER TABLE buyers ADD word words", "SELECT pg_typeof(word)::text FROM near.buyers WHERE id = 1", "words"},
		{"ALTER TYPE mood ADD VALUE 'mid' BEFORE 'high'", "SELECT count(*) FROM a.buyers WHERE mood < 'mid'", "2"},
		{"ALTER TABLE buyers ENABLE ROW LEVEL SECURITY; CREATE POLICY one ON buyers USING (id = 2)", "SELECT count(*) FROM a.buyers", "1"},
		{"ALTER TABLE \"odd 'name\" ALTER id TYPE bigint; INSERT INTO \"odd 'name\" VALUES (1e10)", "TABLE ids", "10000000000"},
		{"CREATE TABLE fresh AS SELECT 7 AS n; GRANT SELECT ON fresh TO reader", "TABLE a.fresh", "7"},
		{"", listed, "buyers fresh odd 'name words"},
		{"GRANT SELECT (id) ON orders TO PUBLIC; DROP TABLE fresh", listed, "buyers odd 'name orders words"},
		{"REVOKE SELECT (id) ON orders FROM PUBLIC", listed, "buyers odd 'name words"},
	} {
		pgtest.Exec(t, writer, strings.ReplaceAll(step.change, "reader", role))
		expectRows(t, conn, step.sql, step.want)
	}
	pgtest.Exec(t, writer, "DROP TABLE parted")
	expectError(t, conn, "TABLE a.parted", pgerr.UndefinedTable, "a.parted")
	expectError(t, conn, "TABLE a.orders", pgerr.InsufficientPrivilege, "orders")
	expectRows(t, conn, "SELECT 'a.orders'::regclass::text, has_table_privilege('a.orders', 'select'), has_column_privilege('a.orders', 'id', 'select')",
		"orders f f")
	p.checkNothingLeft(t)
}

func TestLargeCatalogIsDescribedAsItIsUsed(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", wideTables+shopTables, "", "")
	d, writer := newDescriber(t, pgtest.Cluster(t).URL(data.a)), pgtest.ConnectTo(t, data.a)
	readAgain := func() (changed bool) {
		t.Helper()
		description, err := d.source.Describe(t.Context(), d.registry, d.last)
		if err != nil {
			t.Fatal(err)
		}
		changed, d.last = description != d.last, description
		return changed
	}
	outline := func(name string) *algebra.Table {
		return lists.Find(d.last.Tables, func(table *algebra.Table) bool { return table.Name == name })
	}
	use := func(name string) *algebra.Table {
		t.Helper()
		table, err := d.last.Details.Describe(t.Context(), outline(name))
		if err != nil {
			t.Fatal(err)
		}
		return table
	}

	readAgain()
	if buyers := outline("buyers"); !buyers.Outline || d.last.Details.Described(buyers) != nil {
		t.Fatal("a table was described before its use")
	}
	buyers, words := use("buyers"), use("words")
	pgtest.Exec(t, writer, "INSERT INTO words VALUES ('c')")
	if readAgain() {
		t.Error("a new row had the catalog read again")
	}
	pgtest.Exec(t, writer, "ALTER TABLE words RENAME word TO term")
	if !readAgain() || use("words") == words || use("words").Attributes[0].Name != "term" {
		t.Error("the altered table was not described again")
	}
	if d.last.Details.Described(outline("buyers")) != buyers {
		t.Error("a table that had not changed was forgotten")
	}

	for i := range 32 {
		use(fmt.Sprint("t", i+1))
	}
	if !readAgain() || d.last.Details.Described(outline("t1")) != nil || d.last.Details.Described(outline("t32")) == nil {
		t.Error("past the limit, a new description should keep only the tables that were used last")
	}
}

func TestLargeCatalogOutlastsItsSource(t *testing.T) {
	t.Parallel()
	data, r := sourcesOnly(t, "", wideTables+shopTables, "", ""), startRelay(t)
	conn := startProxy(t, data, defaultBudget, r.to(t, 0)).connect(t)
	const columns = "SELECT count(*) FROM information_schema.columns WHERE table_name = 'orders'"
	expectRows(t, conn, columns, "3")
	r.set(hangingUp)
	expectRows(t, conn, columns, "3")
	expectRows(t, conn, "SELECT 'a.words'::regclass::text", "words")
	if got := ask(t, conn, "TABLE a.words", false).outcome(); !strings.Contains(got, `source "a"`) {
		t.Errorf("reading a table of a source that is down gives %s", got)
	}
}
