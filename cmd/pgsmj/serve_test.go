//go:build !serverless

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// programRole makes the test binary behave as pgsmj itself, so that it can be sent signals.
const programRole = "RUN_AS_PGSMJ"

func TestMain(m *testing.M) {
	if os.Getenv(programRole) != "" {
		main()
	}
	m.Run()
}

func TestServesUntilSignalled(t *testing.T) {
	url := pgtest.Cluster(t).URL(pgtest.Database(t))
	upstream, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			server := exec.CommandContext(ctx, os.Args[0], "serve", "--listen=127.0.0.1:0", "--log-level=debug",
				"--spill-dir="+t.TempDir(), "--source=crm="+url)
			server.Env = []string{programRole + "=1"}
			stderr, err := server.StderrPipe()
			if err := errors.Join(err, server.Start()); err != nil {
				t.Fatal(err)
			}
			var log bytes.Buffer
			address := awaitAddress(io.TeeReader(stderr, &log))
			if address == "" {
				t.Fatalf("%v: %s", server.Wait(), &log)
			}

			// An idle client must not hold up the shutdown.
			client, err := pgconn.Connect(ctx, "postgres://anyone@"+address+"/anything?sslmode=disable")
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close(ctx)
			if err := server.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			_, err = log.ReadFrom(stderr)
			if err := errors.Join(err, server.Wait()); err != nil {
				t.Errorf("%v: %s", err, &log)
			}
			if strings.Contains(log.String(), upstream.Password) {
				t.Errorf("the log shows the password: %s", &log)
			}
		})
	}
}

func awaitAddress(log io.Reader) string {
	listening := regexp.MustCompile(`msg=listening address=(\S+)`)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			return match[1]
		}
	}
	return ""
}

func TestBusyPortAndMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()

	var output bytes.Buffer
	status := run(t.Context(), []string{
		"serve", "--listen=" + taken.Addr().String(), "--memory=256MB", "--spill-dir=" + t.TempDir(),
		"--source=crm=" + pgtest.Cluster(t).URL("postgres"),
	}, nil, io.Discard, &output)
	if status != 1 || !strings.Contains(output.String(), "choose another address with --listen") {
		t.Errorf("exit status %d: %s", status, &output)
	}
	if got, want := debug.SetMemoryLimit(-1), int64(256+32+32+16)<<20; got != want {
		t.Errorf("the memory limit is %d, want %d", got, want)
	}
}
