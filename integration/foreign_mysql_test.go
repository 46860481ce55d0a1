package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgsmj/integration/querygen"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
)

func startWithMySQL(t *testing.T, postgres, mysql string, adjust ...func(*engine.Config)) *proxy {
	t.Helper()
	return startProxy(t, newDataSet(t, dataSetup{a: postgres, m: querygen.Foreign{Script: mysql}}), defaultBudget, adjust...)
}

// mappedValue is a value as a foreign source is given it, and as pgsmj presents it. With no want, it does not fit.
type mappedValue struct{ declared, literal, typ, want string }

// checkMapping expects each value in column v of a table of its own: t0, t1 and so on.
func checkMapping(t *testing.T, start func(script string) *proxy, values []mappedValue) {
	t.Helper()
	var script strings.Builder
	for i, v := range values {
		fmt.Fprintf(&script, "CREATE TABLE t%[1]d (v %s); INSERT INTO t%[1]d VALUES (%[3]s), (NULL);\n", i, v.declared, v.literal)
	}
	p := start(script.String())
	conn := p.connect(t)
	pgtest.Exec(t, conn, "SET TimeZone = 'UTC'")
	for i, v := range values {
		table := fmt.Sprint("t", i)
		typ := pgtest.Query(t, conn, "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = $1::regclass AND attnum = 1", table)
		if typ[0][0] != v.typ {
			t.Errorf("%s is presented as %s, want %s", v.declared, typ[0][0], v.typ)
		}
		if v.want == "" {
			expectError(t, conn, "SELECT v FROM "+table, pgerr.DataException, `column "v"`, "."+table+`"`, "The value is")
		} else if got := pgtest.Query(t, conn, "SELECT v FROM "+table+" WHERE v IS NOT NULL"); len(got) != 1 || got[0][0] != v.want {
			t.Errorf("%s in a column of %s reads as %q, want %s", v.literal, v.declared, got, v.want)
		}
	}
	p.checkNothingLeft(t)
}

func TestMySQLTypes(t *testing.T) {
	t.Parallel()
	const widest = "99999999999999999999999999999999999.999999999999999999999999999999"
	checkMapping(t, func(script string) *proxy {
		return startWithMySQL(t, "", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ALLOW_INVALID_DATES';"+script)
	}, []mappedValue{
		{"tinyint(1)", "7", "smallint", "7"},
		{"tinyint unsigned", "255", "smallint", "255"},
		{"smallint unsigned", "65535", "integer", "65535"},
		{"int(8) unsigned zerofill", "4294967295", "bigint", "4294967295"},
		{"bigint", "-9223372036854775808", "bigint", "-9223372036854775808"},
		{"bigint unsigned", "18446744073709551615", "numeric(20,0)", "18446744073709551615"},
		{"decimal(65,30)", widest, "numeric(65,30)", widest},
		{"decimal(6,2) zerofill", "1.5", "numeric(6,2)", "1.50"},
		{"float", "16777216", "real", "1.6777216e+07"},
		{"float(7,2)", "1.1", "real", "1.1"},
		{"double", "0.30000000000000004", "double precision", "0.30000000000000004"},
		{"bit(1)", "1", "boolean", "t"},
		{"bit(10)", "b'1000000001'", "bigint", "513"},
		{"bit(64)", "18446744073709551615", "numeric(20,0)", "18446744073709551615"},
		{"year", "2024", "smallint", "2024"},
		{"date", "'2024-00-10'", "date", ""},
		{"date", "'2023-02-31'", "date", ""},
		{"datetime(3)", "'9999-12-31 23:59:59.125'", "timestamp(3) without time zone", "9999-12-31 23:59:59.125"},
		{"datetime", "'0000-00-00 00:00:01'", "timestamp(0) without time zone", ""},
		{"timestamp NULL", "'2024-03-01 12:00:00'", "timestamp(0) with time zone", "2024-03-01 12:00:00+00"},
		{"time(1)", "'-838:59:58.5'", "interval", "-838:59:58.5"},
		{"char(4)", "'é'", "character(4)", "é   "},
		{"varchar(5) CHARSET latin1", "'€é '", "character varying(5)", "€é "},
		{"text CHARSET utf16", `'😀\'`, "text", `😀\`},
		{"text", "x'610062'", "text", ""},
		{"enum('z', 'a unsigned')", "2", "text", "a unsigned"},
		{"set('x', 'y')", "'y,x'", "text", "x,y"},
		{"json", `'{"b": 1.0,  "a": []}'`, "json", `{"b": 1.0,  "a": []}`},
		{"longtext COLLATE utf8mb4_bin", "'{'", "text", "{"},
		{"binary(3)", "x'ff'", "bytea", `\xff0000`},
		{"point", "POINT(0, 0)", "bytea", `\x00000000010100000000000000000000000000000000000000`},
		{"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"inet6", "'::1'", "text", "::1"},
	})
}

const shopScript = `
	CREATE TABLE people (id int PRIMARY KEY, name varchar(20) COLLATE utf8mb4_general_ci, town varchar(9) CHARSET latin1,
		born date NOT NULL COMMENT 'or zero', UNIQUE (town, id), KEY (name)) COMMENT 'who buys';
	INSERT INTO people VALUES (1, 'ann', 'Lund', '1990-01-01'), (2, 'ANN', 'Malmö', '0000-00-00'), (3, 'ann ', NULL, '2001-05-05'),
		(4, 'änn', 'Lund', '1970-01-01'), (5, 'a\'' OR 1=1', 'Lund', '1980-01-01');
	CREATE TABLE sales (id int PRIMARY KEY, person int, amount decimal(10,2), code varchar(9), at datetime, KEY (code),
		FOREIGN KEY (person) REFERENCES people (id) ON DELETE CASCADE);
	INSERT INTO sales SELECT seq, seq % 5 + 1, seq / 4, CONCAT(IF(seq % 2, 'c', 'C'), seq DIV 2), '2024-01-01' + INTERVAL seq HOUR FROM seq_1_to_60000;
	ANALYZE TABLE people, sales;
	CREATE VIEW big AS SELECT id, amount FROM sales WHERE amount > 14999;
	CREATE VIEW thirds AS SELECT id / 3 AS third FROM people;
	CREATE TABLE ` + "`Odd ``name` (`a\"b` int); INSERT INTO `Odd ``name` VALUES (1);"

func TestMySQLPushdown(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, `CREATE TABLE wanted AS SELECT n * 10 AS id, 'c' || n AS code FROM generate_series(1, 5500) n; ANALYZE`, shopScript)
	conn := p.connect(t)
	for _, c := range []struct{ sql, rows, sent string }{
		{"SELECT id FROM people WHERE name = 'ann'", "1", "WHERE (`name` = 'ann' AND CAST(CONVERT(`name` USING utf8mb4) AS BINARY) = 'ann')"},
		{"SELECT id FROM people WHERE name <> 'ann' ORDER BY 1", "2, 3, 4, 5", "AS BINARY) <> 'ann'"},
		{"SELECT id FROM people WHERE name NOT IN ('ann', 'ANN') AND id < 5 ORDER BY 1", "3, 4", "AS BINARY) IN ('ann', 'ANN')"},
		{"SELECT id FROM people WHERE name > 'Z' AND name < 'b' ORDER BY 1", "1, 3, 5", "FROM `people`\n"},
		{"SELECT id FROM people WHERE name LIKE '_nn' ORDER BY 1", "1, 4", "LIKE '_nn'"},
		{`SELECT id FROM people WHERE name = 'a\'' OR 1=1'`, "5", "_utf8mb4 x'615c27"},
		{"SELECT id FROM people WHERE town IN ('日本', 'Malmö')", "2", "CONVERT(`town` USING utf8mb4) IN"},
		{"SELECT count(*) FROM people WHERE born IS NULL", "1", "SELECT count(*) FROM `people` WHERE ((`born` <=> NULL OR `born` = 0))"},
		{"SELECT id FROM people WHERE born < '1971-01-01' ORDER BY born", "4", "(`born` < DATE '1971-01-01' AND NOT"},
		{"SELECT min(born) FROM people", "1970-01-01", "SELECT min("},
		{"SELECT count(*) FROM sales WHERE at < timestamptz '2024-01-01 05:00-03'", "7", "`at` < TIMESTAMP '2024-01-09 08:00:00'"},
		{"SELECT person, sum(amount) FROM sales WHERE id <= 4 GROUP BY 1 ORDER BY 2 DESC LIMIT 1", "5 1.00", "GROUP BY `person` ORDER BY"},
		{"SELECT count(DISTINCT name), count(*) FROM people GROUP BY name LIMIT 1", "1 1", "SELECT `name` FROM `people`\n"},
		{"SELECT upper(code) FROM sales ORDER BY id DESC LIMIT 1 OFFSET 1", "C29999", "ORDER BY `id` DESC LIMIT 1 OFFSET 1"},
		{"SELECT length(code) > 0 FROM sales LIMIT 1", "t", "LIMIT 1"},
		{"SELECT count(*) FROM thirds WHERE third = 0.3333", "1", "FROM `thirds`\n"},
		{"SELECT count(*) FROM big", "4", "FROM `big`"},
		{"SELECT \"a\"\"b\" FROM m.\"Odd `name\"", "1", "FROM `Odd ``name`"},
	} {
		expectRows(t, conn, c.sql, c.rows)
		expectWords(t, explained(t, conn, "EXPLAIN "+c.sql), c.sent)
	}

	// Integers are sought in batches. Text brings its other cases too, which the join then drops.
	for sql, read := range map[string]string{
		"SELECT count(*), sum(s.id) FROM wanted w JOIN sales s USING (id)":   "5500 151277500",
		"SELECT count(*), sum(s.id) FROM wanted w JOIN sales s USING (code)": "5500 30261000",
	} {
		before := p.engine.Status().RowsRead["m"]
		expectRows(t, conn, sql, read)
		if pulled := p.engine.Status().RowsRead["m"] - before; pulled > 11_000 {
			t.Errorf("%s read %d rows", sql, pulled)
		}
	}
	p.checkNothingLeft(t)
}

func TestMySQLCatalog(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", shopScript)
	conn := p.connect(t)
	expectRows(t, conn, "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid IN ('people'::regclass, 'sales'::regclass) ORDER BY conname",
		"PRIMARY KEY (id), UNIQUE (town, id), FOREIGN KEY (person) REFERENCES people(id) ON UPDATE RESTRICT ON DELETE CASCADE, PRIMARY KEY (id)")
	expectRows(t, conn, "SELECT relkind, reltuples BETWEEN 40000 AND 80000 FROM pg_class WHERE relname IN ('sales', 'big') ORDER BY 1", "r t, v f")
	expectRows(t, conn, "SELECT obj_description('people'::regclass), col_description('people'::regclass, 4)", "who buys or zero")
	expectRows(t, conn, "SELECT id, name FROM people WHERE id = 1 GROUP BY id", "1 ann")

	p.data.m.exec(t, "ALTER TABLE people MODIFY born varchar(10), ADD age int DEFAULT 7; CREATE TABLE late (x int); DROP VIEW big")
	expectRows(t, conn, "SELECT * FROM people WHERE id = 2", "2 ANN Malmö 0000-00-00 7")
	expectRows(t, conn, "SELECT count(*) FROM late", "0")
	expectError(t, conn, "SELECT * FROM big", pgerr.UndefinedTable)
}

func TestMySQLSnapshot(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", shopScript)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; DECLARE c CURSOR FOR SELECT id, repeat(code, 50) FROM sales; MOVE 10 IN c")
	p.data.m.exec(t, "DELETE FROM people WHERE id = 1")
	expectRows(t, conn, "SELECT count(*) FROM people p JOIN sales s ON s.person = p.id", "60000") // The cursor's scan has to make way.
	if moved := pgtest.Query(t, conn, "FETCH ALL c"); len(moved) != 60000-10 {
		t.Errorf("the cursor had %d rows left", len(moved))
	}
	pgtest.Exec(t, conn, "COMMIT")
	expectRows(t, conn, "SELECT count(*) FROM sales", "48000")

	// A table is locked from when its columns are checked, even if it turns out not to be read.
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM people p JOIN sales s ON s.id = p.id WHERE name = 'nobody'")
	if _, err := p.data.m.conn.ExecContext(t.Context(), "ALTER TABLE sales NOWAIT DROP at"); err == nil {
		t.Error("the table could be altered")
	}
	pgtest.Exec(t, conn, "COMMIT")
	p.checkNothingLeft(t)
}

func TestMySQLFaults(t *testing.T) {
	t.Parallel()
	// After the ALTER, the snapshot is taken in a later second than the rows were written in, whatever other tests do to the server.
	p := startWithMySQL(t, "", shopScript+`ALTER TABLE sales COMMENT 'loaded';
		CREATE VIEW slow AS SELECT count(*) AS n FROM sales a JOIN sales b ON a.amount + b.amount < 0;`)
	conn := p.connect(t)
	running := func() string {
		return p.data.m.ask(t, "SELECT IFNULL(max(id), '') FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'SELECT `n`%'")
	}
	interrupt := func(how func()) error {
		done := make(chan error, 1)
		go func() { done <- conn.Exec(context.WithoutCancel(t.Context()), "SELECT n FROM slow").Close() }()
		eventually(t, "the statement to start", func() bool { return running() != "" })
		how()
		return <-done
	}

	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM people; SAVEPOINT s")
	p.data.m.exec(t, "INSERT INTO people VALUES (6, '', '', 0)")
	expectFailure(t, interrupt(func() { _ = conn.CancelRequest(t.Context()) }), pgerr.QueryCanceled)
	if running() != "" {
		t.Error("the source is still computing")
	}
	pgtest.Exec(t, conn, "ROLLBACK TO s")
	expectRows(t, conn, "SELECT count(*) FROM people", "5")
	pgtest.Exec(t, conn, "COMMIT")

	expectFailure(t, interrupt(func() { p.data.m.exec(t, "KILL CONNECTION "+running()) }), pgerr.ConnectionFailure)
	expectRows(t, conn, "SELECT count(*) FROM people", "6")

	// A result that is cut short must not pass for a whole one. This one is too large to fit in the sockets.
	p.data.m.exec(t, "CREATE VIEW wide AS SELECT repeat(code, 300) AS n FROM sales")
	pgtest.Exec(t, conn, "BEGIN; DECLARE c CURSOR FOR TABLE wide; FETCH 1 c")
	p.data.m.exec(t, "KILL CONNECTION "+running())
	expectError(t, conn, "MOVE ALL IN c", pgerr.ConnectionFailure)
	pgtest.Exec(t, conn, "ROLLBACK")
	p.checkNothingLeft(t)
}

func TestMySQLLogins(t *testing.T) {
	t.Setenv("CLERK_PASSWORD", "p@ss/word")
	p := startWithMySQL(t, "", shopScript)
	clerk := "clerk_" + p.data.m.name
	p.data.m.exec(t, fmt.Sprintf("GRANT SELECT (id, name) ON people TO %s IDENTIFIED BY 'p@ss/word'", clerk))
	p.reload(t, func(c *engine.Config) {
		c.Sources[2].Roles = map[string]source.Role{"tester": {Name: clerk, PasswordEnv: "CLERK_PASSWORD"}}
	})
	conn := p.connect(t)
	expectRows(t, conn, "SELECT * FROM m.people WHERE id = 1", "1 ann")
	expectError(t, conn, "SELECT * FROM m.sales", pgerr.UndefinedTable)
	pgtest.Exec(t, pgtest.ConnectTo(t, p.data.a), "CREATE TABLE people (id int, name text, born date)")
	p.reload(t, withShards("everywhere", "a", "m"))
	expectError(t, conn, "SELECT count(born) FROM everywhere.people", pgerr.InsufficientPrivilege, "m.people")

	config := *p.engine.Config()
	config.Sources = []engine.Source{{Name: "m", URL: strings.Replace(p.data.m.url, "admin:", "admin:hunter2", 1)}}
	_, err := engine.New(t.Context(), config)
	if failure, is := errors.AsType[*pgerr.Error](err); !is || !strings.Contains(failure.Message, "Access denied") || strings.Contains(failure.Message, "hunter2") {
		t.Errorf("starting with a wrong password: %v", err)
	}
}

func TestMySQLOverTLS(t *testing.T) {
	t.Parallel()
	certificate, other := pgtest.NewCertificate(t), pgtest.NewCertificate(t)
	server, err := pgcluster.StartMariaDB(t.Context(), map[string][]byte{"cert.pem": certificate.PEM, "key.pem": certificate.KeyPEM},
		"--ssl-cert=../cert.pem", "--ssl-key=../key.pem")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() }) // It was killed.
	for options, want := range map[string]source.Severity{
		"sslmode=require": source.OK,
		"sslmode=verify-full&sslrootcert=" + certificate.File: source.OK,
		"sslmode=verify-full&sslrootcert=" + other.File:       source.Failure,
		"sslmode=verify-ca&sslrootcert=" + certificate.File:   source.OK,
		"sslmode=verify-ca&sslrootcert=" + other.File:         source.Failure,
	} {
		opened, err := kinds.Open("m", server.URL("mysql")+"?"+options, source.Options{Quota: pool.NewQuota(1)})
		if err != nil {
			t.Fatal(err)
		}
		if got := opened.Check(t.Context(), 1)[0]; got.Severity != want || want == source.Failure && !strings.Contains(got.Remedy, "sslrootcert") {
			t.Errorf("%s: %v", options, got)
		}
		opened.Close()
	}
}
