//go:build !serverless

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// process is pgsmj serve, with a config file and a spill folder.
type process struct {
	*exec.Cmd
	t                *testing.T
	address, monitor string

	mu  sync.Mutex
	log bytes.Buffer
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *process) await(what string, happened func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting for %s:\n%s", what, p.logged())
		}
	}
}

// awaitLog waits for a pattern, and returns its last group.
func (p *process) awaitLog(pattern string) string {
	p.t.Helper()
	var match []string
	p.await(pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(p.logged())
		return match != nil
	})
	return match[len(match)-1]
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) connect(user, options string) (*pgconn.PgConn, error) {
	conn, err := pgconn.Connect(p.t.Context(), "postgres://"+user+":"+secret+"@"+p.address+"/any?"+options)
	if err == nil {
		p.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func (p *process) mustConnect(user string) *pgconn.PgConn {
	p.t.Helper()
	conn, err := p.connect(user, "sslmode=disable")
	if err != nil {
		p.t.Fatal(err)
	}
	return conn
}

func (p *process) get(path string) string {
	p.t.Helper()
	response, err := http.Get("http://" + p.monitor + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func program(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = []string{programRole + "=1"}
	return cmd
}

func startProcess(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{t: t, Cmd: program(t, append([]string{"serve", "--listen=127.0.0.1:0", "--http-listen=127.0.0.1:0"}, args...)...)}
	p.Stderr = p
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() }) // The end of the test's context kills it.
	p.monitor, p.address = p.awaitLog(`monitoring\W+address\W+([\d.:]+)`), p.awaitLog(`listening\W+address\W+([\d.:]+)`)
	return p
}

func expectWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func sourceWith(t *testing.T, script string) (url string, owner *pgconn.PgConn) {
	t.Helper()
	database := pgtest.Database(t)
	owner = pgtest.ConnectTo(t, database)
	pgtest.Exec(t, owner, script)
	return pgtest.Cluster(t).URL(database), owner
}

func TestReloadAuditAndMetrics(t *testing.T) {
	url, _ := sourceWith(t, "CREATE TABLE t AS SELECT generate_series(1, 5) AS n")
	path := filepath.Join(t.TempDir(), "pgsmj.toml")
	configure := func(user, source, more string) pgtest.Certificate {
		passwd := program(t, "passwd", user)
		passwd.Stdin = strings.NewReader(secret + "\r\n")
		account, err := passwd.Output()
		c := pgtest.NewCertificate(t)
		content := fmt.Sprintf("user = %q\nsource = '%s=%s'\ntls-cert = '%s'\ntls-key = '%s'\n%s", bytes.TrimSpace(account), source, url, c.File, c.KeyFile, more)
		if err := errors.Join(err, os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
		return c
	}
	configure("ann", "crm", "")
	p := startProcess(t, "--config="+path, "--spill-dir="+t.TempDir(), "--audit", "--log-format=json", "--log-level=info")
	ann := p.mustConnect("ann")
	pgtest.Query(t, ann, "SELECT n, 'two\nlines' FROM crm.t")
	if ann.Exec(t.Context(), "CREATE USER MAPPING FOR ann SERVER s OPTIONS (password '"+secret+"')").Close() == nil {
		t.Error("a mapping was made for no server")
	}
	p.awaitLog(`"level":"AUDIT".*"user":"ann".*"sql":"SELECT n, 'two\\nlines' FROM crm.t","sqlstate":"00000","result":"SELECT 5"`)
	expectWords(t, p.get("/metrics"), `pgsmj_statements_total{class="00"} 1`, `pgsmj_statements_total{class="42"} 1`,
		`pgsmj_source_rows_total{source="crm"} 5`, `pgsmj_source_up{source="crm"} 1`, `pgsmj_sessions{state="idle"} 1`)
	expectWords(t, p.get("/healthz")+p.get("/readyz"), "200 ok\n200 source crm: up\nready")

	configure("bob", "shop", "memory = 'lots'")
	p.signal(syscall.SIGHUP)
	p.awaitLog(`could not reload.*line 5: memory`)
	pgtest.Query(t, ann, "TABLE crm.t")

	renewed := configure("bob", "shop", "memory = '1GB'")
	p.signal(syscall.SIGHUP)
	p.awaitLog(`(?s)only at a restart","settings":\["memory"\].*"reloaded"`)
	if _, err := p.connect("ann", "sslmode=require"); err == nil {
		t.Error("a removed user logged in")
	}
	bob, err := p.connect("bob", "sslmode=verify-full&sslrootcert="+renewed.File)
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Query(t, bob, "TABLE shop.t")
	if strings.Contains(p.logged(), secret) {
		t.Errorf("the log has a password:\n%s", p.logged())
	}
}

func TestSIGTERMDrains(t *testing.T) {
	url, owner := sourceWith(t, "CREATE TABLE t AS SELECT 1 AS n")
	p := startProcess(t, "--source=crm="+url, "--spill-dir="+t.TempDir())
	idle, busy, inTransaction := p.mustConnect("ann"), p.mustConnect("ann"), p.mustConnect("ann")
	pgtest.Exec(t, inTransaction, "BEGIN")
	pgtest.Exec(t, owner, "BEGIN; LOCK t")
	done := make(chan *pgconn.Result)
	go func() { done <- busy.ExecParams(t.Context(), "TABLE crm.t", nil, nil, nil, nil).Read() }()
	p.await("the query", func() bool { return strings.Contains(p.get("/metrics"), `pgsmj_queries{phase="taking snapshots"} 1`) })

	p.signal(syscall.SIGTERM)
	_, err := idle.ReceiveMessage(t.Context())
	p.awaitLog("draining")
	expectWords(t, fmt.Sprint(err, p.get("/readyz")), "57P01", "503 draining")
	pgtest.Exec(t, owner, "COMMIT")
	if result := <-done; result.Err != nil || len(result.Rows) != 1 {
		t.Errorf("the running query gave %+v", result)
	}
	pgtest.Exec(t, inTransaction, "TABLE crm.t; COMMIT")
	if err := p.Wait(); err != nil {
		t.Errorf("%v:\n%s", err, p.logged())
	}
}

func TestRestartSweepsWhatAKillLeft(t *testing.T) {
	url, owner := sourceWith(t, "CREATE VIEW stuck AS SELECT generate_series(1, 5000) AS n UNION ALL SELECT length(pg_sleep(600)::text)")
	spillDir := t.TempDir()
	args := []string{"--source=crm=" + url + "&options=-cclient_connection_check_interval%3D100", "--spill-dir=" + spillDir, "--data-dir=" + t.TempDir()}
	entries := func() int {
		all, _ := os.ReadDir(spillDir)
		return len(all)
	}
	if err := os.WriteFile(filepath.Join(spillDir, "query-notes"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	p := startProcess(t, args...)
	conn := p.mustConnect("ann")
	pgtest.Exec(t, conn, "CREATE VIEW kept AS SELECT 42; SET pgsmj.force_spill = on; SET pgsmj.pushdown = off")
	done := make(chan error)
	go func() { done <- conn.Exec(t.Context(), "TABLE crm.stuck ORDER BY n").Close() }()
	p.await("a spill", func() bool { return entries() == 2 })

	startProcess(t, args[:2]...)
	if entries() != 2 {
		t.Fatal("a second process swept the first one's files")
	}
	p.signal(syscall.SIGKILL)
	if <-done == nil || p.Wait() == nil {
		t.Error("the query survived")
	}
	p = startProcess(t, args...)
	if rows := pgtest.Query(t, p.mustConnect("ann"), "TABLE kept"); entries() != 1 || rows[0][0] != "42" {
		t.Errorf("%d entries are left, and the view gives %v", entries(), rows)
	}
	p.await("the source to be left alone", func() bool {
		return pgtest.Query(t, owner, "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'") == nil
	})
}

func TestCheckSaysWhatToMend(t *testing.T) {
	url, _ := sourceWith(t, "CREATE TABLE t (n int)")
	check := func(wantStatus int, args ...string) string {
		var output bytes.Buffer
		status := run(t.Context(), append([]string{"check", "--spill-dir=" + t.TempDir(), "--source=crm=" + url}, args...), nil, &output, &output)
		if status != wantStatus || strings.Contains(output.String(), secret) {
			t.Errorf("exit status %d:\n%s", status, &output)
		}
		return output.String()
	}
	expectWords(t, check(0, "--source-connections=500"),
		"ok       source crm: PostgreSQL ", "can read 1 of its 1", "superuser", "Run ANALYZE", "Lower --source-connections")
	expectWords(t, check(0, "--data-dir="+t.TempDir(), "--source-option=cmr.sealed=on"), `no source or server is called "cmr"`)
	expectWords(t, check(1, "--source=wrong="+url+"&password="+secret, "--source=lost="+url+"&dbname=lost",
		anyUser, "--user-mapping=crm.ann=reader password_file=absent"),
		"error    source wrong: ", "Check the role's name and password", "Check the database's name",
		"error    source crm, for ann: ", "absent: no such file")
}
