package integration

import (
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

const parallelScans = "SET pgsmj.workers = 4;"

func poolOf(size int) func(*engine.Config) {
	return func(c *engine.Config) { c.Policy.Connections = size }
}

func changedURL(t *testing.T, original string, change func(*url.URL)) string {
	t.Helper()
	u, err := url.Parse(original)
	if err != nil {
		t.Fatal(err)
	}
	change(u)
	return u.String()
}

func TestSourceThatRefusesStopsTheStart(t *testing.T) {
	t.Parallel()
	good := pgtest.Cluster(t).URL("postgres")
	for cause, change := range map[string]func(*url.URL){
		"password authentication failed":    func(u *url.URL) { u.User = url.UserPassword("postgres", "open-sesame") },
		`database "nowhere" does not exist`: func(u *url.URL) { u.Path = "nowhere" },
	} {
		var password string
		var log strings.Builder
		bad := changedURL(t, good, func(u *url.URL) { change(u); password, _ = u.User.Password() })
		_, err := engine.New(t.Context(), engine.Config{
			Sources: []engine.Source{{Name: "crm", URL: good}, {Name: "billing", URL: bad}},
			Memory:  defaultBudget, SpillDir: t.TempDir(), Log: slog.New(slog.NewTextHandler(&log, nil)),
		})
		if !pgerr.Is(err, pgerr.UnableToConnect) {
			t.Fatalf("%s: got %v, want 08001", cause, err)
		}
		report := pgerr.From(err)
		expectWords(t, report.Message, `"billing"`, cause)
		if strings.Contains(report.Message+report.Detail+log.String(), password) {
			t.Errorf("the password is in %+v", report)
		}
	}
}

// ledger is large enough to be read in ranges, and to fill the buffers between a source and a client that has stopped.
var ledger = dataSetup{
	a: `
		CREATE TABLE accounts AS SELECT n AS id, 100 AS balance, repeat('x', 500) AS note FROM generate_series(1, 30000) n;
		CREATE INDEX ON accounts (id);
		CREATE TABLE small AS SELECT n AS id FROM generate_series(1, 3) n;
		ANALYZE accounts, small`,
	b: "CREATE TABLE owners AS SELECT n AS id, n % 7 AS region FROM generate_series(1, 5000) n; ANALYZE owners",
}

// The subtests share the data. They may add to small, but keep the number of accounts and their sum.
func TestSourceConnections(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, ledger)
	for _, test := range []struct {
		name string
		run  func(*testing.T, *dataSet)
	}{
		{"small pools", testSmallPools},
		{"terminated while idle", testTerminatedWhileIdle},
		{"outage", testOutage},
		{"parallel scan", testParallelScanSeesOneSnapshot},
		{"repeatable read", testRepeatableRead},
		{"suspended portal", testSuspendedPortalDrains},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, data) })
	}
}

func testSmallPools(t *testing.T, data *dataSet) {
	reference := pgtest.ConnectTo(t, data.reference)
	for _, size := range []int{1, 2} {
		p := startProxy(t, data, defaultBudget, poolOf(size))
		conn := p.connect(t)
		for _, settings := range []string{"SET pgsmj.workers = 1", parallelScans + noPushdown} {
			pgtest.Exec(t, conn, settings)
			expectSame(t, conn, reference, `
				SELECT count(*), sum(x.id + z.id + w.region) FROM a.accounts x JOIN b.owners u USING (id)
				JOIN a.accounts y ON y.id = u.id + 1 JOIN b.owners v ON v.id = y.id
				JOIN a.accounts z ON z.id = v.id * 2 LEFT JOIN b.owners w ON w.id = z.id`)
			expectSame(t, conn, reference, "SELECT count(x.note) FROM a.accounts x JOIN a.small s ON x.id > s.id * 9000")
			p.checkNothingLeft(t)
		}
	}
}

func testTerminatedWhileIdle(t *testing.T, data *dataSet) {
	p := startProxy(t, data, defaultBudget)
	conn := p.connect(t)
	const count = "SELECT count(*) FROM a.accounts JOIN b.owners USING (id)"
	expectRows(t, conn, parallelScans+count, "5000")
	p.terminateBackends(t)
	expectRows(t, conn, count, "5000")

	// A transaction's snapshot dies with its connection, and must not be replaced by a newer one.
	expectRows(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ;"+count, "5000")
	p.terminateBackends(t)
	expectError(t, conn, count, pgerr.ConnectionFailure)
	expectRows(t, conn, "ROLLBACK;"+count, "5000")
	p.checkNothingLeft(t)
}

func testOutage(t *testing.T, data *dataSet) {
	p := startProxy(t, data, defaultBudget, poolOf(1))
	conn := p.connect(t)
	pgtest.Exec(t, p.monitor, "ALTER DATABASE "+data.b+" ALLOW_CONNECTIONS false")
	p.terminateBackends(t)
	for range 2 {
		expectError(t, conn, "SELECT * FROM a.small JOIN b.owners USING (id)", pgerr.UnableToConnect, `source "b"`)
		expectRows(t, conn, "SELECT id FROM a.small WHERE id = 1", "1")
	}
	pgtest.Exec(t, p.monitor, "ALTER DATABASE "+data.b+" ALLOW_CONNECTIONS true")
	expectRows(t, conn, "SELECT count(*) FROM b.owners", "5000")
	p.checkNothingLeft(t)
}

func testParallelScanSeesOneSnapshot(t *testing.T, data *dataSet) {
	p, teller := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.a)
	conn := p.connect(t)
	pgtest.Exec(t, conn, parallelScans+noPushdown)
	const total = "SELECT count(note), sum(balance) FROM a.accounts"
	expectWords(t, explained(t, conn, "EXPLAIN "+total), "Streams: 4")

	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		var err error
		for err == nil {
			select {
			case <-stop:
				stopped <- nil
				return
			default:
				err = teller.Exec(t.Context(), `
					UPDATE accounts SET balance = balance + sign(15000.5 - id) WHERE id IN (1, 9000, 21000, 30000)`).Close()
			}
		}
		stopped <- err
	}()
	for range 10 {
		expectRows(t, conn, total, "30000 3000000")
	}
	close(stop)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	expectRows(t, conn, "SELECT balance > 100 FROM a.accounts WHERE id = 1", "t")
	expectRows(t, teller, `
		SELECT count(*) > 1 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pgsmj'`, "t")
}

func testRepeatableRead(t *testing.T, data *dataSet) {
	p, writer := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.a)
	conn := p.connect(t)
	const count = "SELECT count(*) FROM a.small JOIN a.accounts USING (id)"
	pgtest.Exec(t, writer, "CREATE TABLE doomed (id int); CREATE VIEW failing AS SELECT 1 / (id - 2) AS id FROM small")
	pgtest.Exec(t, conn, "TABLE a.doomed;"+noPushdown)
	pgtest.Exec(t, writer, "DROP TABLE doomed")

	expectRows(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ;"+count, "3")
	pgtest.Exec(t, writer, "INSERT INTO small VALUES (4)")
	expectRows(t, conn, count, "3")
	expectRows(t, conn, "SELECT length(note) FROM a.accounts LIMIT 1", "500")
	expectRows(t, conn, count, "3")
	expectRows(t, conn, parallelScans+count, "3")
	// One statement fails as it scans, and the other as it takes its locks.
	for sql, code := range map[string]pgerr.Code{"TABLE a.failing": pgerr.DivisionByZero, "TABLE a.doomed": pgerr.UndefinedTable} {
		expectError(t, conn, "SAVEPOINT s;"+sql, code)
		expectRows(t, conn, "ROLLBACK TO s;"+count, "3")
	}
	expectRows(t, conn, "COMMIT;"+count, "4")
	p.checkNothingLeft(t)

	expectRows(t, conn, "BEGIN;"+count, "4")
	pgtest.Exec(t, writer, "DELETE FROM small WHERE id = 4")
	expectRows(t, conn, count, "3")
}

func testSuspendedPortalDrains(t *testing.T, data *dataSet) {
	p, writer := startProxy(t, data, defaultBudget, poolOf(1)), pgtest.ConnectTo(t, data.a)
	client := dialRaw(t, p.url())
	exchange := func(wantRows int, messages ...frames) {
		t.Helper()
		client.send(messages...)
		replies := client.repliesThrough("Ready")
		others := slices.DeleteFunc(slices.Clone(replies), func(reply string) bool { return strings.HasPrefix(reply, "DataRow") })
		if rows := len(replies) - len(others); rows != wantRows || strings.Contains(strings.Join(others, ""), "Error") {
			t.Fatalf("got %d rows, want %d, and %q", rows, wantRows, others)
		}
	}
	exchange(0, simple("SET pgsmj.workers = 1; BEGIN ISOLATION LEVEL REPEATABLE READ"))
	exchange(10, opened("all", "SELECT * FROM a.accounts"), executeFrame("all", 10), syncFrame)
	pgtest.Exec(t, writer, "INSERT INTO small VALUES (5)")
	exchange(0, simple("SELECT * FROM a.small WHERE id = 5"))
	if p.spillFiles() == nil {
		t.Error("the portal's scan was not drained to disk")
	}
	exchange(29990, executeFrame("all", 0), syncFrame)
	exchange(1, simple("COMMIT; SELECT * FROM a.small WHERE id = 5"))
	p.checkNothingLeft(t)
}

func TestRestrictedRole(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{a: `
		CREATE TABLE staff AS SELECT n AS id, 'name ' || n AS name, n * 1000 AS salary FROM generate_series(1, 2000) n;
		CREATE TABLE cases (id int, team int) PARTITION BY RANGE (id);
		CREATE TABLE old_cases PARTITION OF cases FOR VALUES FROM (0) TO (1000);
		CREATE TABLE new_cases PARTITION OF cases DEFAULT;
		INSERT INTO cases SELECT n, n % 4 FROM generate_series(1, 4000) n;
		ALTER TABLE cases ENABLE ROW LEVEL SECURITY;
		CREATE POLICY own ON cases USING (team = 1);
		CREATE TABLE secrets (id int);
		ANALYZE staff, cases`})
	role := "clerk_" + data.a
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), strings.ReplaceAll(`
		CREATE ROLE clerk LOGIN PASSWORD 'pencil';
		GRANT SELECT (id, name) ON staff TO clerk;
		GRANT SELECT ON cases, old_cases, new_cases TO clerk`, "clerk", role))
	p := startProxy(t, data, defaultBudget, func(c *engine.Config) {
		c.Sources[0].URL = changedURL(t, c.Sources[0].URL, func(u *url.URL) { u.User = url.UserPassword(role, "pencil") })
	})
	conn := p.connect(t)
	for _, settings := range []string{"", parallelScans, noPushdown} {
		pgtest.Exec(t, conn, settings)
		expectRows(t, conn, "SELECT count(*), max(name) FROM a.staff", "2000 name 999")
		expectRows(t, conn, "SELECT count(*), min(team), max(team) FROM a.cases", "1000 1 1")
		expectRows(t, conn, "SELECT count(name) FROM a.cases JOIN a.staff USING (id)", "500")
		expectRows(t, conn, "SELECT count(*) FROM a.cases WHERE 1 / (team - 2) < 0", "1000")
		for _, sql := range []string{"TABLE a.staff", "SELECT id FROM a.staff WHERE salary > 0", "TABLE a.secrets"} {
			expectError(t, conn, sql, pgerr.InsufficientPrivilege, "permission denied")
		}
		p.checkNothingLeft(t)
	}
}

func TestSchemaChanges(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{})
	p, owner := startProxy(t, data, defaultBudget), pgtest.ConnectTo(t, data.a)
	conn := p.connect(t)
	expectError(t, conn, "TABLE a.readings", pgerr.UndefinedTable)
	pgtest.Exec(t, owner, "CREATE TABLE readings AS SELECT 1 AS id, 7 AS level")
	expectRows(t, conn, "TABLE a.readings", "1 7")
	pgtest.Exec(t, owner, "ALTER TABLE readings ADD unit text DEFAULT 'cm'")
	expectRows(t, conn, "SELECT unit FROM a.readings", "cm")

	// An int4 and a float4 are both four bytes. A result that keeps its type needs no second try.
	if _, err := conn.Prepare(t.Context(), "level", "SELECT level FROM a.readings", nil); err != nil {
		t.Fatal(err)
	}
	pgtest.Exec(t, owner, "ALTER TABLE readings ALTER level TYPE float4 USING level + 0.5")
	expectRows(t, conn, "SELECT level::text FROM a.readings", "7.5")
	if code := finish(t, conn.ExecPrepared(t.Context(), "level", nil, nil, nil)); code != pgerr.FeatureNotSupported {
		t.Errorf("the prepared statement got %q, want 0A000", code)
	}
	pgtest.Exec(t, owner, "ALTER TABLE readings ALTER level TYPE date USING DATE '2020-02-03'")
	if first := ask(t, conn, "SELECT level FROM a.readings", false); first.err == nil && first.rows[0] != `"2020-02-03"` {
		t.Errorf("a date was read as %s", first.rows[0])
	}
	expectRows(t, conn, "SELECT level FROM a.readings", "2020-02-03")

	pgtest.Exec(t, owner, "ALTER TABLE readings DROP unit")
	expectError(t, conn, "SELECT unit FROM a.readings", pgerr.UndefinedColumn)
	pgtest.Exec(t, owner, "DROP TABLE readings")
	expectError(t, conn, "SELECT id FROM a.readings", pgerr.UndefinedTable)
	p.checkNothingLeft(t)
}
