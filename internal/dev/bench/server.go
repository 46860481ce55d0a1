package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster"
)

const memoryInterval = 10 * time.Millisecond

var (
	listening = regexp.MustCompile(`listening address=(\S+)`)
	anonymous = regexp.MustCompile(`RssAnon:\s+(\d+) kB`)
)

// server is a pgsmj process.
type server struct {
	url     string
	process *exec.Cmd
	peakKB  atomic.Int64 // of anonymous memory; 0 where there is no /proc
}

// startServer runs pgsmj in front of the sources until ctx ends.
func startServer(ctx context.Context, cluster *pgcluster.Cluster, o options, dataDir string, flags ...string) (*server, error) {
	s := &server{process: exec.CommandContext(ctx, o.program, "serve", "--listen", "127.0.0.1:0", "--memory", o.memory, "--data-dir", dataDir)}
	s.process.Args = append(s.process.Args, flags...)
	s.process.Cancel = func() error { return s.process.Process.Signal(syscall.SIGTERM) }
	for i, source := range sources {
		s.process.Env = append(s.process.Environ(), fmt.Sprintf("PGSMJ_SOURCE_%d=%s=%s", i+2, source.name, cluster.URL(source.name)))
	}
	log, err := s.process.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	said := ""
	for lines := bufio.NewScanner(log); lines.Scan(); said += "\n" + lines.Text() {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			s.url = "postgres://bench@" + match[1] + "/bench?sslmode=disable"
			go func() { _, _ = io.Copy(io.Discard, log) }()
			go s.watchMemory(ctx)
			return s, nil
		}
	}
	return nil, fmt.Errorf("%s did not start: %w%s", o.program, s.process.Wait(), said)
}

// withServer starts a server of its own for use, and connects to it.
func withServer(ctx context.Context, cluster *pgcluster.Cluster, o options, flags []string, use func(*server, *pgconn.PgConn) error) (err error) {
	dataDir, err := os.MkdirTemp("", "pgsmj-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dataDir)) }()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	proxy, err := startServer(ctx, cluster, o, dataDir, flags...)
	if err != nil {
		return err
	}
	defer func() {
		stop()
		_ = proxy.process.Wait() // It reports the stop.
	}()
	conn, err := pgconn.Connect(ctx, proxy.url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(proxy, conn)
}

// memoryKB returns the process's anonymous memory, or 0 if that is not known.
func (s *server) memoryKB() int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	match := anonymous.FindSubmatch(status)
	if match == nil {
		return 0
	}
	size, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return size
}

// cpuTime returns what the process has used, or 0 if that is not known.
func (s *server) cpuTime() time.Duration {
	const userField, systemField, tick = 13, 14, 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Process.Pid))
	fields := strings.Fields(string(stat))
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}

func (s *server) watchMemory(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(memoryInterval) {
		s.peakKB.Store(max(s.memoryKB(), s.peakKB.Load()))
	}
}
