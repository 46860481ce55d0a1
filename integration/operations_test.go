package integration

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/wire"
)

// The tests here that take a data set are TestFaults'.

const stillServing = "SELECT o.id" + bulkyJoin + " WHERE l.id = 1 AND o.id < 9"

func testDiskFull(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget, func(c *engine.Config) { c.SpillReserve = 1 << 60 })
	conn := p.connect(t)
	expectError(t, conn, bulkySummary, pgerr.DiskFull, "nearly full")
	p.checkNothingLeft(t)
	expectRows(t, conn, stillServing, "7")
}

// stalledJoin has sorted both inputs to disk when its first row comes, and has too many rows for the sockets to hold.
const stalledJoin = "SELECT note, item" + bulkyJoin

func testSpillCorrupted(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget)
	conn := p.connect(t)
	result := launch(t, conn, stalledJoin)
	awaitRow(t, p, result)
	for _, path := range p.spillFiles() {
		if !strings.HasSuffix(path, ".vlog") {
			continue
		}
		// Merges rewrite runs further on, so the damage must reach well past the size of the data.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		for at := int64(memory.MB); at < 256*memory.MB && err == nil; at += 64 * memory.KB {
			_, err = file.WriteAt(bytes.Repeat([]byte{0x55}, 8), at)
		}
		if err != nil || file.Close() != nil {
			t.Fatal(err)
		}
	}
	if code := finish(t, result()); code != pgerr.DataCorrupted {
		t.Errorf("got %q, want XX001", code)
	}
	p.checkNothingLeft(t)
	expectRows(t, conn, stillServing, "7")
}

func testStalledClient(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget, func(c *engine.Config) { c.IdleTimeout = 300 * time.Millisecond })
	harmless := p.connect(t)
	expectRows(t, harmless, "BEGIN;"+stillServing, "7")

	stalled := launch(t, p.connect(t), "TABLE a.endless")
	awaitRow(t, p, stalled)
	p.checkNothingLeft(t)
	if _, err := stalled().Close(); err == nil {
		t.Error("the result ended as if it were whole")
	}

	idle := p.connect(t)
	expectRows(t, idle, "BEGIN ISOLATION LEVEL REPEATABLE READ;"+stillServing, "7")
	_, err := idle.ReceiveMessage(t.Context())
	expectFailure(t, err, pgerr.IdleInTransactionTimeout)
	p.checkNothingLeft(t)
	expectRows(t, harmless, stillServing, "7")
}

// awaitPhase waits until a query of a session is in a phase.
func (p *proxy) awaitPhase(t *testing.T, conn *pgconn.PgConn, phase engine.Phase) {
	t.Helper()
	eventually(t, string(phase), func() bool {
		for _, a := range p.engine.Activity() {
			if a.PID == int32(conn.PID()) && len(a.Queries) > 0 && a.Queries[0].Phase == phase {
				return true
			}
		}
		return false
	})
}

func testCancelWhileWaiting(t *testing.T, data *dataSet) {
	for phase, c := range map[engine.Phase]struct {
		connections int
		obstacle    string
		timeout     pgerr.Code
	}{
		engine.AwaitingConnection: {1, "TABLE b.silent", pgerr.TooManyConnections},
		engine.AwaitingMemory:     {4, "SELECT * FROM a.stuck s JOIN b.lines l USING (id) ORDER BY note", pgerr.OutOfMemory},
		engine.TakingSnapshots:    {4, "", ""},
	} {
		t.Run(string(phase), func(t *testing.T) {
			p := startProxy(t, data, tightBudget, poolOf(c.connections))
			conn, other, owner := p.connect(t), p.connect(t), pgtest.ConnectTo(t, data.b)
			obstacle := launch(t, other, c.obstacle)
			if c.obstacle == "" {
				pgtest.Exec(t, owner, "BEGIN; LOCK lines")
			} else {
				p.awaitPhase(t, other, engine.Reading)
			}
			result := launch(t, conn, bulkySummary)
			p.awaitPhase(t, conn, phase)
			if err := conn.CancelRequest(t.Context()); err != nil || finish(t, result()) != pgerr.QueryCanceled {
				t.Errorf("it was not cancelled: %v", err)
			}
			if c.timeout != "" {
				p.reload(t, func(c *engine.Config) { c.QueueTimeout = 200 * time.Millisecond })
				expectError(t, conn, bulkySummary, c.timeout, "--queue-timeout")
				p.reload(t, func(c *engine.Config) { c.QueueTimeout = 0 })
			}
			if err := other.CancelRequest(t.Context()); err != nil {
				t.Fatal(err)
			}
			finish(t, obstacle())
			p.checkNothingLeft(t)
			pgtest.Exec(t, owner, "ROLLBACK")
			expectRows(t, conn, stillServing, "7")
		})
	}
}

func testProgress(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget)
	notices := make(chan string, 1)
	config := protocolConfig(t, p.url())
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		select {
		case notices <- notice.Message:
		default:
		}
	}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Conn().Close()
	pgtest.Exec(t, conn, "SET pgsmj.progress_interval = '20ms'")
	ended, watcher := make(chan error, 1), p.connect(t)
	go func() { ended <- conn.Exec(t.Context(), stages["sort"].sql).Close() }()
	eventually(t, "the progress view to show a spill", func() bool {
		return pgtest.Query(t, watcher, `
			SELECT FROM pg_stat_progress_query p JOIN pg_stat_activity a USING (pid)
			WHERE phase = 'reading sources' AND wait_event = phase AND state = 'active'
			AND rows_read > 10000 AND rows_expected > 80000 AND bytes_spilled > 0 AND rows_sent = 0`) != nil
	})
	eventually(t, "a notice", func() bool { return len(notices) > 0 && strings.HasPrefix(<-notices, "reading sources: ") })
	pgtest.Exec(t, watcher, fmt.Sprintf("SELECT pg_cancel_backend(%d)", conn.PID()))
	expectFailure(t, <-ended, pgerr.QueryCanceled)
	p.checkNothingLeft(t)
	expectRows(t, watcher, "SELECT count(*) FROM pg_stat_progress_query WHERE pid <> pg_backend_pid()", "0")
}

func testSourceLimits(t *testing.T, data *dataSet) {
	p := startProxy(t, data, tightBudget, func(c *engine.Config) {
		c.Policies = map[string]engine.Policy{"a": {Rows: 5000}, "b": {Timeout: 300 * time.Millisecond}}
	})
	conn := p.connect(t)
	expectError(t, conn, "TABLE a.endless", pgerr.ConfigurationLimitExceeded, "5000 rows", `source "a"`)
	expectRows(t, conn, "SELECT count(*) FROM a.orders", "60000")
	expectError(t, conn, "TABLE b.silent", pgerr.QueryCanceled, "--source-timeout")
	p.checkNothingLeft(t)
	owner := pgtest.ConnectTo(t, data.b)
	pgtest.Exec(t, owner, "BEGIN; LOCK lines")
	expectError(t, conn, "TABLE b.lines", pgerr.QueryCanceled, "--source-timeout")
	p.checkNothingLeft(t)
	pgtest.Exec(t, owner, "ROLLBACK")
}

func TestClientLimits(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, dataSetup{}), defaultBudget, func(c *engine.Config) { c.StatementSize = 2000 })
	p.server.Reload(wire.Config{Connections: 2, MessageSize: 20_000})
	first, second := p.connect(t), p.connect(t)
	_, err := tryConnect(t, p.url())
	expectFailure(t, err, pgerr.TooManyConnections)

	expectError(t, first, "SELECT 1"+strings.Repeat(" ", 2000), pgerr.ProgramLimitExceeded, "--max-statement-size")
	expectRows(t, first, "SELECT 1", "1")
	expectError(t, second, strings.Repeat(" ", 20_001), pgerr.ProtocolViolation, "20000 bytes")
	eventually(t, "room for a client", func() bool {
		_, err := tryConnect(t, p.url())
		return err == nil
	})

	p.server.Reload(wire.Config{LoginTimeout: 50 * time.Millisecond})
	silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", p.address)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	reply, _ := io.ReadAll(silent)
	expectWords(t, string(reply), "C57014", "authentication due to timeout")
}

func TestManyClientsShareTheBudget(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{
		a: "CREATE TABLE l AS SELECT n AS id, md5(n::text) AS note FROM generate_series(1, 300) n; ANALYZE l",
		b: "CREATE TABLE r AS SELECT n % 300 AS id, n FROM generate_series(1, 300) n; ANALYZE r",
	})
	p := startProxy(t, data, 4*tightBudget)
	const sql = "SELECT count(*), sum(n), max(note) FROM a.l JOIN b.r USING (id)"
	want := fmt.Sprintf("%q", pgtest.Query(t, pgtest.ConnectTo(t, data.reference), sql))
	var results []func() *pgconn.ResultReader
	for range 32 {
		conn := p.connect(t)
		pgtest.Exec(t, conn, spillingMerge)
		results = append(results, launch(t, conn, sql))
	}
	for _, result := range results {
		if got := result().Read(); got.Err != nil || fmt.Sprintf("%q", got.Rows) != want {
			t.Errorf("got %q, want %s: %v", got.Rows, want, got.Err)
		}
	}
	p.checkNothingLeft(t)
}
