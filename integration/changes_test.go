package integration

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

var soakReads = flag.Int("reads", 400, "how many answers TestSoak checks")

// asNewRole has source a read as a role of the test's own, which a script that calls it reader has given its rights.
func asNewRole(t *testing.T, data *dataSet, script string) (role string, adjust func(*engine.Config)) {
	t.Helper()
	role = "reader_" + data.a
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), strings.ReplaceAll("CREATE ROLE reader LOGIN PASSWORD 'pencil';"+script, "reader", role))
	return role, func(c *engine.Config) {
		c.Sources[0].URL = changedURL(t, c.Sources[0].URL, func(u *url.URL) { u.User = url.UserPassword(role, "pencil") })
	}
}

// Every version of each of these relations shows the reader 600 rows, whose v is the version's number.
const soakSetup = `
	CREATE FUNCTION fill(int) RETURNS TABLE (id int, v int, note text) LANGUAGE sql
		AS 'SELECT n, $1, repeat(''x'', 100) FROM generate_series(1, 600) n';
	CREATE TABLE whole AS SELECT * FROM fill(0);
	CREATE TABLE some_columns AS SELECT * FROM fill(0);
	CREATE TABLE allowed AS SELECT * FROM fill(0);
	CREATE TABLE by_policy AS SELECT * FROM fill(0);
	ALTER TABLE by_policy ENABLE ROW LEVEL SECURITY;
	CREATE POLICY listed ON by_policy USING (id IN (SELECT id FROM allowed));
	CREATE VIEW viewed AS SELECT id, v, note FROM allowed;
	CREATE FUNCTION allowed_rows() RETURNS SETOF allowed STABLE LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE public.allowed; END';
	CREATE VIEW by_function AS SELECT id, v, note FROM allowed_rows();
	CREATE TABLE parted (id int, v int, note text) PARTITION BY RANGE (id);
	CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (301);
	CREATE TABLE high PARTITION OF parted DEFAULT;
	INSERT INTO parted SELECT * FROM fill(0);
	CREATE SCHEMA live;
	CREATE TABLE live.moved AS SELECT * FROM fill(0)`

var soakRelations = []string{"a.whole", "a.some_columns", "a.by_policy", "a.viewed", "a.by_function", "a.parted", "a_live.moved"}

// soakChanges are each one transaction, in which # is the new version.
var soakChanges = []string{
	"TRUNCATE whole; INSERT INTO whole (id, v, note) SELECT * FROM fill(#)",
	"CREATE TABLE t2 AS SELECT * FROM fill(#); DROP TABLE whole; ALTER TABLE t2 RENAME TO whole; GRANT SELECT ON whole TO reader",
	"ALTER TABLE whole ADD extra# int; ALTER TABLE whole ALTER v TYPE bigint USING #",
	"REVOKE SELECT ON whole FROM reader; GRANT SELECT (id, v, note) ON whole TO reader",
	"GRANT SELECT ON whole TO reader",
	`ALTER TABLE whole ALTER note TYPE text COLLATE "C"`,
	"TRUNCATE some_columns; INSERT INTO some_columns SELECT * FROM fill(#)",
	"CREATE TABLE t2 AS SELECT * FROM fill(#); DROP TABLE some_columns; ALTER TABLE t2 RENAME TO some_columns;" +
		"GRANT SELECT (id, v, note) ON some_columns TO reader",
	"TRUNCATE allowed; INSERT INTO allowed SELECT * FROM fill(#)",
	"TRUNCATE low, high; INSERT INTO parted SELECT * FROM fill(#)",
	"DROP TABLE low; CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (301); DELETE FROM high; INSERT INTO parted SELECT * FROM fill(#)",
	"CREATE SCHEMA next; CREATE TABLE next.moved AS SELECT * FROM fill(#); GRANT USAGE ON SCHEMA next TO reader;" +
		"GRANT SELECT ON next.moved TO reader; DROP SCHEMA IF EXISTS last CASCADE; ALTER SCHEMA live RENAME TO last; ALTER SCHEMA next RENAME TO live",
}

// TestSoak reads tables while they are swapped, truncated, altered and regranted. Each answer must be one whole version, or 40001.
func TestSoak(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", soakSetup, "", "CREATE TABLE ids AS SELECT n AS id FROM generate_series(1, 600) n; ANALYZE ids")
	role, asReader := asNewRole(t, data, `GRANT USAGE ON SCHEMA live TO reader; GRANT SELECT (id, v, note) ON some_columns TO reader;
		GRANT SELECT ON whole, allowed, by_policy, viewed, by_function, parted, live.moved TO reader`)
	p, writer := startProxy(t, data, defaultBudget, asReader, poolOf(12)), pgtest.ConnectTo(t, data.a)

	var answered, retried atomic.Int64
	var readers sync.WaitGroup
	for seed := range uint64(3) {
		conn, dice := p.connect(t), rand.New(rand.NewPCG(seed, 1))
		readers.Go(func() {
			for answered.Load() < int64(*soakReads) && !t.Failed() {
				if soakRead(t, conn, dice) {
					answered.Add(1)
				} else {
					retried.Add(1)
				}
			}
		})
	}
	dice, changes := rand.New(rand.NewPCG(7, 1)), 0
	for ; answered.Load() < int64(*soakReads) && !t.Failed(); changes++ {
		change := strings.NewReplacer("#", fmt.Sprint(changes), "reader", role).Replace(soakChanges[dice.IntN(len(soakChanges))])
		// The pause lets readers take their snapshots and queue behind the change.
		err := writer.Exec(t.Context(), change+"; SELECT pg_sleep(0.02)").Close()
		if refusal, is := errors.AsType[*pgconn.PgError](err); err != nil && (!is || refusal.Code != string(pgerr.DeadlockDetected)) {
			t.Errorf("%s: %v", change, err)
		}
	}
	readers.Wait()
	t.Logf("%d right answers and %d of 40001, beside %d changes", answered.Load(), retried.Load(), changes)
	if retried.Load() > answered.Load() {
		t.Error("most reads had to be run again")
	}
	p.checkNothingLeft(t)
}

// soakRead reads a relation in some way, and reports whether that gave an answer.
func soakRead(t *testing.T, conn *pgconn.PgConn, dice *rand.Rand) bool {
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	settings := "RESET ALL;" + pick("", noPushdown, parallelScans+noPushdown) +
		pick("", "", "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM a.allowed LIMIT 1;")
	sql := "SELECT count(note), count(DISTINCT v) FROM " + pick(soakRelations...) + pick("", " JOIN b.ids USING (id)")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	results, err := conn.Exec(ctx, settings+sql).ReadAll()
	if err := conn.Exec(ctx, "ROLLBACK").Close(); err != nil {
		t.Error(err)
	}
	if refusal, is := errors.AsType[*pgconn.PgError](err); is && refusal.Code == string(pgerr.SerializationFailure) {
		return false
	}
	if err != nil {
		t.Errorf("%s%s: %#v", settings, sql, err)
	} else if got := fmt.Sprintf("%s", results[len(results)-1].Rows); got != "[[600 1]]" {
		t.Errorf("%s%s: got %s", settings, sql, got)
	}
	return true
}

// whileWaiting runs a query behind a change that holds its locks, and commits the change once the query waits for it.
func whileWaiting(t *testing.T, p *proxy, change, sql string) answer {
	t.Helper()
	writer, conn := pgtest.ConnectTo(t, p.data.a), p.connect(t)
	pgtest.Exec(t, writer, "BEGIN;"+change)
	answered := make(chan answer, 1)
	go func() {
		defer close(answered)
		answered <- ask(t, conn, sql, false)
	}()
	eventually(t, "the query to wait", func() bool {
		return len(pgtest.Query(t, p.monitor, `SELECT FROM pg_stat_activity WHERE datname = $1 AND wait_event_type = 'Lock'
			AND query LIKE '%SAVEPOINT%'`, p.data.a)) > 0
	})
	pgtest.Exec(t, writer, "COMMIT")
	return <-answered
}

func TestStatementBehindAReloadGetsTheNewRows(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", soakSetup, "", "")
	role, asReader := asNewRole(t, data, `GRANT SELECT (id, v, note) ON some_columns TO reader;
		GRANT SELECT ON allowed, by_policy, viewed, parted TO reader`)
	p := startProxy(t, data, defaultBudget, asReader)
	for _, c := range []struct{ relation, change, want string }{
		{"some_columns", soakChanges[6], `"600" "1"`},
		{"some_columns", soakChanges[7], `"600" "1"`},
		{"by_policy", soakChanges[8], `"600" "0"`},
		{"viewed", soakChanges[8], `"600" "1"`},
		{"parted", soakChanges[9], `"600" "1"`},
	} {
		change := strings.NewReplacer("#", "1", "reader", role).Replace(c.change)
		got := whileWaiting(t, p, change, noPushdown+"SELECT count(*), max(v) FROM a."+c.relation)
		if got.err != nil || got.rows[0] != c.want {
			t.Errorf("%s behind %s: got %s %s", c.relation, change, got.outcome(), got.rows)
		}
	}

	// A transaction cannot change its snapshot.
	conn := p.connect(t)
	expectRows(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM a.parted", "600")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "TRUNCATE allowed; INSERT INTO allowed SELECT * FROM fill(2);"+
		"ALTER TABLE some_columns ADD extra int")
	expectRows(t, conn, "SELECT count(id) FROM a.some_columns", "600")
	expectError(t, conn, "SELECT count(*) FROM a.allowed", pgerr.SerializationFailure, "allowed", "rewritten")
}

func TestNextStatementSeesAChange(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "LOCALE 'en_US.UTF-8'", `
		CREATE TABLE words (id int PRIMARY KEY, w text);
		INSERT INTO words VALUES (1, 'a'), (2, 'B'), (3, 'c');
		CREATE TABLE days AS SELECT '2024-01-01 23:30+00'::timestamptz AS at;
		ANALYZE words, days`, "", "CREATE TABLE ids AS SELECT generate_series(1, 3) AS id")
	role, asReader := asNewRole(t, data, "GRANT SELECT ON words, days TO reader")
	conn, owner := startProxy(t, data, defaultBudget, asReader).connect(t), pgtest.ConnectTo(t, data.a)
	pgtest.Exec(t, conn, "SET TimeZone = 'Asia/Tokyo'")
	for _, c := range []struct{ change, sql, before, after string }{
		{`ALTER TABLE words ALTER w TYPE text COLLATE "C"`, "SELECT w FROM a.words JOIN b.ids USING (id) ORDER BY w", "a, B, c", "B, a, c"},
		{`ALTER TABLE words ALTER w TYPE text COLLATE "default"`, "SELECT upper(w || 'é') FROM a.words WHERE id = 1", "Aé", "AÉ"},
		{
			"ALTER TABLE days ENABLE ROW LEVEL SECURITY; CREATE POLICY tomorrow ON days USING (at::date = '2024-01-02')",
			"SELECT count(*) FROM a.days", "1", "1",
		},
		{
			"REVOKE SELECT ON words FROM " + role + "; GRANT SELECT (id) ON words TO " + role,
			"SELECT count(*) FROM a.words JOIN b.ids USING (id)", "3", "3",
		},
		{"GRANT SELECT ON words TO " + role, "SELECT id FROM a.words WHERE id = 1", "1", "1"},
		{
			"ALTER TABLE words RENAME TO old; CREATE VIEW words AS SELECT * FROM old WHERE id > 1; GRANT SELECT ON words TO " + role,
			"SELECT count(w) FROM a.words JOIN b.ids USING (id)", "3", "2",
		},
	} {
		expectRows(t, conn, c.sql, c.before)
		pgtest.Exec(t, owner, c.change)
		expectRows(t, conn, c.sql, c.after)
	}
}

func TestDroppedKeyNoLongerGroups(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", "CREATE TABLE t (id int PRIMARY KEY, w text); INSERT INTO t VALUES (1, 'a'); ANALYZE t", "", "")
	conn, owner := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.a)
	for _, settings := range []string{"", noPushdown} {
		expectRows(t, conn, settings+"SELECT w FROM a.t GROUP BY id", "a")
		pgtest.Exec(t, owner, "ALTER TABLE t DROP CONSTRAINT t_pkey")
		expectError(t, conn, "SELECT w FROM a.t GROUP BY id", pgerr.GroupingError)
		pgtest.Exec(t, owner, "ALTER TABLE t ADD PRIMARY KEY (id)")
	}
}

func TestEnumMigratedInOneSourceAfterAnother(t *testing.T) {
	t.Parallel()
	const shirts = "CREATE TYPE size AS ENUM ('small', 'large'); CREATE TABLE shirts AS SELECT unnest(enum_range(NULL::size)) AS size"
	data := sourcesOnly(t, "", shirts, "", shirts)
	conn := startProxy(t, data, defaultBudget).connect(t)
	const both = "SELECT size FROM a.shirts UNION SELECT size FROM b.shirts ORDER BY 1"
	pgtest.Exec(t, conn, "PREPARE sizes AS SELECT count(*) FROM ("+both+") s")
	for name, database := range map[string]string{"a": data.a, "b": data.b} {
		owner := pgtest.ConnectTo(t, database)
		pgtest.Exec(t, owner, "ALTER TYPE size ADD VALUE 'medium' BEFORE 'large'")
		pgtest.Exec(t, owner, "INSERT INTO shirts VALUES ('medium')")
		expectRows(t, conn, "SELECT size::text FROM "+name+".shirts s ORDER BY s.size", "small, medium, large")
	}
	expectRows(t, conn, "EXECUTE sizes", "3")
	expectRows(t, conn, both, "small, medium, large")
}

func TestNewTableAppearsUnaided(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", "CREATE TABLE t AS SELECT 'old' AS w", "", "")
	conn := startProxy(t, data, defaultBudget).connect(t)
	expectRows(t, conn, "SET search_path = a_first, a; TABLE t", "old")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "CREATE SCHEMA first; CREATE TABLE first.t AS SELECT 'new' AS w")
	eventually(t, "the new table to hide the old", func() bool { return pgtest.Query(t, conn, "TABLE t")[0][0] == "new" })
}

func TestNextStatementSeesANewDefinition(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", `CREATE TYPE pair AS (x int, y int); CREATE TYPE mood AS ENUM ('a', 'b'); CREATE DOMAIN small AS numeric(2, 0);
		CREATE COLLATION local (provider = icu, locale = 'sv'); CREATE TABLE t AS SELECT (1, 2)::pair AS pair, 1 AS n;
		CREATE FUNCTION f(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
		CREATE FUNCTION one(mood) RETURNS int IMMUTABLE RETURN 1; CREATE CAST (mood AS int) WITH FUNCTION one;
		CREATE FUNCTION g(numeric) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'numeric'$$`, "", "")
	conn, upstream := startProxy(t, data, defaultBudget).connect(t), pgtest.ConnectTo(t, data.a)
	for _, c := range []struct{ list, before, change, after string }{
		{"(pair).x", "1", "ALTER TYPE pair RENAME ATTRIBUTE x TO z; ALTER TYPE pair RENAME ATTRIBUTE y TO x", "2"},
		{"f(n)", "1", "DROP FUNCTION f; CREATE FUNCTION f(int) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT 1.4'", "1.4"},
		{"g(n)", "numeric", "CREATE FUNCTION g(int) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'int'$$", "int"},
		{"enum_range(NULL::mood)", "{a,b}", "ALTER TYPE mood ADD VALUE 'c'", "{a,b,c}"},
		{"1.25::small", "1", "DROP DOMAIN small; CREATE DOMAIN small AS numeric(2, 1)", "1.3"},
		{"'a'::mood::int", "1", `DROP CAST (mood AS int); CREATE FUNCTION two(mood) RETURNS int IMMUTABLE RETURN 2;
			CREATE CAST (mood AS int) WITH FUNCTION two`, "2"},
		{"'ä' < 'z' COLLATE local", "f", "DROP COLLATION local; CREATE COLLATION local (provider = icu, locale = 'de')", "t"},
	} {
		sql := noPushdown + "SELECT " + c.list + " FROM a.t"
		expectRows(t, conn, sql, c.before)
		pgtest.Exec(t, upstream, c.change)
		expectRows(t, conn, sql, c.after)
	}
}

func TestAlteredDomainBindsWhatWasMadeBefore(t *testing.T) {
	t.Parallel()
	const domain = "CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE TABLE t (n positive);"
	data := sourcesOnly(t, "", domain+"CREATE DOMAIN solo AS int", "", domain)
	conn := startProxy(t, data, defaultBudget).connect(t)
	pgtest.Exec(t, conn, `CREATE TEMP TABLE of_a (n a.positive); CREATE TEMP TABLE of_b (n b.positive);
		CREATE TEMP TABLE copied AS TABLE b.t; CREATE TEMP TABLE alike (LIKE b.t); PREPARE next(solo) AS SELECT $1 + 1`)
	pgtest.Exec(t, pgtest.ConnectTo(t, data.b), "ALTER DOMAIN positive ADD CHECK (VALUE > 9)")
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "ALTER DOMAIN solo ADD CHECK (VALUE > 9)")
	for _, table := range []string{"of_b", "copied", "alike"} {
		expectError(t, conn, "INSERT INTO "+table+" VALUES (5)", "23514")
		expectRows(t, conn, "INSERT INTO "+table+" VALUES (15); TABLE "+table, "15")
	}
	expectRows(t, conn, "INSERT INTO of_a VALUES (5); TABLE of_a", "5")
	expectRows(t, conn, "SELECT 15::solo; EXECUTE next(15)", "15, 16")
	expectError(t, conn, "SELECT 15::b.solo", pgerr.UndefinedObject)
}

func TestLimitKeepsTheTransactionsSnapshot(t *testing.T) {
	t.Parallel()
	conn := startProxy(t, sourcesOnly(t, "", wideRows, "", ""), defaultBudget).connect(t)
	pgtest.Exec(t, conn, parallelScans+noPushdown+"BEGIN ISOLATION LEVEL REPEATABLE READ")
	for range 40 { // The limit may stop a stream just as it asks for its range.
		pgtest.Exec(t, conn, "SELECT FROM a.wide LIMIT 1")
	}
	expectRows(t, conn, "SELECT count(*) FROM a.wide; COMMIT", "30000")
}
