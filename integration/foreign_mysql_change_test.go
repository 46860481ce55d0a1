package integration

import (
	"fmt"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

const (
	swappedScript = `
		CREATE TABLE seed (n int PRIMARY KEY); INSERT INTO seed VALUES (1), (2), (3);
		CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t SELECT n FROM seed;
		CREATE TABLE spare (n int PRIMARY KEY);
		CREATE VIEW v AS SELECT n FROM t;`
	fillAndSwap = "INSERT INTO spare SELECT n FROM seed; RENAME TABLE t TO old, spare TO t, old TO spare"
	waitingSQL  = "SELECT count(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE '%metadata lock'"
)

func TestMySQLSoak(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", swappedScript)
	changes := []string{
		fillAndSwap + "; TRUNCATE spare",
		fillAndSwap + "; DROP TABLE spare; CREATE TABLE spare (n int PRIMARY KEY)",
		"ALTER TABLE t MODIFY n bigint",
		"ALTER TABLE t ADD extra text, FORCE; ALTER TABLE t DROP extra",
		"BEGIN; DELETE FROM t; INSERT INTO t SELECT n FROM seed; COMMIT",
	}
	soak(t, p, []string{
		"SELECT sum(n) FROM t",
		"SELECT sum(a.n) FROM v a JOIN seed b USING (n) JOIN t c USING (n)",
		"BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seed; SELECT sum(n) FROM t; COMMIT",
	}, "6", func(round int) { p.data.m.exec(t, changes[round%len(changes)]) })
	p.checkNothingLeft(t)
}

func TestMySQLTableReplacedAfterSnapshot(t *testing.T) {
	t.Parallel()
	const fill = "INSERT INTO spare SELECT n FROM seed; "
	queries := []string{"SELECT n FROM v", "SELECT count(*) FROM t", "SELECT max(n) FROM t", "SELECT n FROM t WHERE n = 2"}
	cases := []struct {
		setup, change string
		queries       []string
	}{
		{"", fillAndSwap, queries},
		{"", fill + "DROP TABLE t; ALTER TABLE spare RENAME t", queries},
		{"", "TRUNCATE t; INSERT INTO t SELECT n FROM seed", queries},
		{"", "DROP TABLE t; CREATE TABLE t (n int PRIMARY KEY) SELECT n FROM seed", queries},
		{"ALTER TABLE t PARTITION BY HASH (n) PARTITIONS 1", fill + "ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE spare", queries},
		{"", fill + "CREATE OR REPLACE VIEW v AS SELECT n FROM spare", queries[:1]},
	}
	var sources []*foreign
	p := startProxy(t, newDataSet(t, dataSetup{}), defaultBudget, func(config *engine.Config) {
		for _, c := range cases {
			m := newMySQL(t, swappedScript+"CREATE TABLE untouched SELECT n FROM seed;"+c.setup)
			sources, config.Sources = append(sources, m), append(config.Sources, engine.Source{Name: m.name, URL: m.url})
		}
	})
	conn := p.connect(t)
	for i, c := range cases {
		pgtest.Exec(t, conn, "SET search_path = "+sources[i].name)
		pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM seed LIMIT 0; SAVEPOINT s")
		sources[i].exec(t, c.change)
		for _, query := range c.queries {
			expectError(t, conn, query, pgerr.SerializationFailure)
			pgtest.Exec(t, conn, "ROLLBACK TO s")
		}
		expectRows(t, conn, "SELECT sum(n) FROM untouched", "6")
		pgtest.Exec(t, conn, "ROLLBACK")
		expectRows(t, conn, "SELECT sum(n) FROM v", "6")
	}
}

// The swap begins after the statement has, and has finished by the time that the statement gets its locks.
func TestMySQLSwapWhileWaitingForLock(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", swappedScript)
	conn := p.connect(t)
	expectRows(t, conn, "SELECT sum(n) FROM t", "6")
	p.data.m.exec(t, "LOCK TABLES t WRITE, spare WRITE")
	answer := make(chan string)
	go func() { answer <- fmt.Sprint(lastValue(t.Context(), conn, "SELECT sum(n) FROM t")) }()
	eventually(t, "the statement to wait", func() bool { return p.data.m.ask(t, waitingSQL) != "0" })
	p.data.m.exec(t, "INSERT INTO spare VALUES (7); DROP TABLE t; ALTER TABLE spare RENAME t; UNLOCK TABLES")
	if got := <-answer; got != "7<nil>" {
		t.Errorf("got %s, want 7", got)
	}
}

// The swap waits for the transaction, and has locked a table that the catalog would wait for.
func TestMySQLCatalogDoesNotWaitForSwap(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", swappedScript)
	conn := p.connect(t)
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT sum(n) FROM t; SAVEPOINT s")
	swapped := make(chan error)
	go func() { swapped <- mariaDB(t).Exec(t.Context(), p.data.m.name, fillAndSwap) }()
	eventually(t, "the swap to wait", func() bool { return p.data.m.ask(t, waitingSQL) != "0" })
	expectError(t, conn, "SELECT * FROM m.missing", pgerr.UndefinedTable)
	pgtest.Exec(t, conn, "ROLLBACK")
	if err := <-swapped; err != nil {
		t.Fatal(err)
	}
	expectRows(t, conn, "SELECT count(*) FROM spare", "3")
}

func TestMySQLNextStatementAfterChange(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", "CREATE TABLE t (id int PRIMARY KEY, name varchar(9) CHARSET latin1); INSERT INTO t VALUES (1, 'a')")
	clerk := "clerk_" + p.data.m.name
	p.data.m.exec(t, fmt.Sprintf("CREATE USER %s IDENTIFIED BY 'x'; GRANT SELECT ON * TO %[1]s; GRANT INSERT ON t TO %[1]s", clerk))
	p.reload(t, func(c *engine.Config) {
		_, address, _ := strings.Cut(p.data.m.url, "@")
		c.Sources[2].URL = "mysql://" + clerk + ":x@" + address
	})
	conn := p.connect(t)
	expectRows(t, conn, "SELECT id, name FROM t WHERE name = 'a' GROUP BY id", "1 a")

	p.data.m.exec(t, "ALTER TABLE t MODIFY name varchar(9) CHARSET utf8mb4, MODIFY id decimal(3,1); INSERT INTO t VALUES (1.5, '日本')")
	expectRows(t, conn, "SELECT id FROM t WHERE name = '日本'", "1.5")
	p.data.m.exec(t, "ALTER TABLE t DROP PRIMARY KEY; INSERT INTO t VALUES (1, 'b')")
	expectError(t, conn, "SELECT id, name FROM t GROUP BY id", pgerr.GroupingError)

	// A session of the server's keeps its privileges on the database.
	pgtest.Exec(t, conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t")
	p.data.m.exec(t, "REVOKE SELECT ON * FROM "+clerk)
	expectError(t, conn, "SELECT name FROM t", pgerr.SerializationFailure, "privileges")
	pgtest.Exec(t, conn, "ROLLBACK")
	expectError(t, conn, "SELECT name FROM t", pgerr.InsufficientPrivilege)
	p.data.m.exec(t, "GRANT SELECT ON * TO "+clerk)
	expectRows(t, conn, "SELECT count(name) FROM t", "3")
	p.data.m.exec(t, "DROP USER "+clerk)
	if got, err := lastValue(t.Context(), conn, "SELECT name FROM t"); err == nil {
		t.Errorf("a user who has been dropped read %s", got)
	}
}

func TestLockTimeoutAtMySQL(t *testing.T) {
	t.Parallel()
	p := startWithMySQL(t, "", swappedScript)
	conn := p.connect(t)
	p.data.m.exec(t, "LOCK TABLES t WRITE")
	expectError(t, conn, "SET lock_timeout = 10; TABLE t", pgerr.LockNotAvailable, "lock timeout")
	p.data.m.exec(t, "UNLOCK TABLES")
	expectRows(t, conn, "RESET lock_timeout; SELECT sum(n) FROM t", "6")
}
