package integration

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
	"pgsmj/wire"
)

const (
	defaultBudget = 64 << 20
	// patience bounds a wait that only a bug makes long.
	patience = time.Minute
)

func TestMain(m *testing.M) {
	status := m.Run()
	err := pgtest.Stop()
	if server := startedMariaDB.Load(); server != nil {
		err = errors.Join(err, server.Stop())
	}
	if err == nil && status == 0 {
		err = goleak.Find()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

// proxy is pgsmj in front of a data set. It runs in this process, where the race detector and goleak can see it.
type proxy struct {
	address  string
	spillDir string
	engine   *engine.Engine
	server   *wire.Server
	data     *dataSet
	monitor  *pgconn.PgConn
}

// startProxy serves the data set within a memory budget, until the test ends. adjust may change the rest.
func startProxy(t *testing.T, data *dataSet, budget int64, adjust ...func(*engine.Config)) *proxy {
	t.Helper()
	cluster := pgtest.Cluster(t)
	config := engine.Config{
		Sources: []engine.Source{
			{Name: "a", URL: cluster.URL(data.a)},
			{Name: "b", URL: cluster.URL(data.b)},
		},
		Policy:   engine.Policy{Connections: 8},
		Memory:   budget,
		SpillDir: t.TempDir(),
		Log:      slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if data.s != nil { // It comes first, and must still leave the default collation to PostgreSQL.
		config.Sources = slices.Insert(config.Sources, 0, engine.Source{Name: "s", URL: data.s.url})
	}
	if data.m != nil {
		config.Sources = append(config.Sources, engine.Source{Name: "m", URL: data.m.url})
	}
	for _, change := range adjust {
		change(&config)
	}
	e, err := engine.New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	// The test's own context would end the server before the clean-ups that still talk to it.
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context()))
	served := make(chan error, 1)
	server := wire.NewServer(e, config.Log, wire.Config{})
	go func() { served <- server.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		if err := <-served; err != nil {
			t.Errorf("serving: %v", err)
		}
	})
	return &proxy{
		address: listener.Addr().String(), spillDir: config.SpillDir, engine: e, server: server, data: data, monitor: pgtest.Connect(t),
	}
}

func (p *proxy) url() string { return "postgres://tester@" + p.address + "/pgsmj?sslmode=disable" }

// connect opens a session that ends with the test.
func (p *proxy) connect(t *testing.T) *pgconn.PgConn {
	t.Helper()
	conn, err := tryConnect(t, p.url())
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func tryConnect(t *testing.T, url string) (*pgconn.PgConn, error) {
	t.Helper()
	conn, err := pgconn.ConnectConfig(t.Context(), protocolConfig(t, url))
	if err == nil {
		t.Cleanup(func() { _ = conn.Close(context.Background()) }) // the test may have broken it on purpose
	}
	return conn, err
}

// reload changes the engine's configuration, as SIGHUP would.
func (p *proxy) reload(t *testing.T, change func(*engine.Config)) {
	t.Helper()
	config := *p.engine.Config()
	config.Sources, config.Users = slices.Clone(config.Sources), maps.Clone(config.Users)
	change(&config)
	if err := p.engine.Reload(t.Context(), config); err != nil {
		t.Fatal(err)
	}
}

// checkNothingLeft fails unless the statements that have ended left no memory reserved, no spill file, and no work or
// transaction at a source. It waits for that, since a source notices a cancel or a closed connection in its own time.
func (p *proxy) checkNothingLeft(t *testing.T) {
	t.Helper()
	deadline := time.Now().Add(patience / 4)
	for {
		reserved, files, backends := p.engine.MemoryInUse(), p.spillFiles(), p.busyBackends(t)
		if reserved == 0 && len(files) == 0 && len(backends) == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("left behind: %d bytes of memory, spill files %q, upstream backends %q", reserved, files, backends)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func (p *proxy) spillFiles() (files []string) {
	// An entry that cannot be read is being removed.
	_ = filepath.WalkDir(p.spillDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// busyBackends lists pgsmj's connections to the sources that are running a statement or are inside a transaction.
func (p *proxy) busyBackends(t *testing.T) [][]string {
	t.Helper()
	if p.data.m != nil {
		busy := p.data.m.ask(t, `SELECT IFNULL(GROUP_CONCAT(command, ' ', IFNULL(info, '')), '') FROM information_schema.processlist
			WHERE db = DATABASE() AND id <> CONNECTION_ID()
			AND (command <> 'Sleep' OR id IN (SELECT trx_mysql_thread_id FROM information_schema.innodb_trx))`)
		if busy != "" {
			time.Sleep(100 * time.Millisecond) // The list of transactions is made anew only once it has gone unread so long.
			return [][]string{{busy}}
		}
	}
	return pgtest.Query(t, p.monitor, `
		SELECT datname, state, query FROM pg_stat_activity
		WHERE application_name LIKE 'pgsmj%' AND datname IN ($1, $2) AND state <> 'idle'`, p.data.a, p.data.b)
}
