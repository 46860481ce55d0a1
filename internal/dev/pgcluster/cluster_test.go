//go:build !serverless

package pgcluster

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// parentRole makes the test binary start a cluster and wait to be killed.
const parentRole = "PGCLUSTER_TEST_PARENT"

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func TestLifeCycle(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir()) // private, so root's stand-in cannot use it
	t.Setenv("PGTZ", "Asia/Tokyo")
	c, err := Start(t.Context(), "work_mem=7MB")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Stop() })
	if err := c.CreateDatabase(t.Context(), "shop"); err != nil {
		t.Fatal(err)
	}
	conn, err := c.Connect(t.Context(), "shop")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	results, err := conn.Exec(t.Context(), `
		SELECT concat_ws(' ', datname, pg_encoding_to_char(encoding), datcollate, current_setting('TimeZone'),
			current_setting('work_mem'), substring(current_setting('server_version') FROM '\d+'))
		FROM pg_database WHERE datname = current_database()`).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := string(results[0].Rows[0][0]), fmt.Sprint("shop UTF8 C UTC 7MB ", c.Version()); got != want {
		t.Errorf("the server reports %q, want %q", got, want)
	}

	if err := c.Stop(); err != nil {
		t.Fatal(err)
	}
	if exists(c.dir) {
		t.Errorf("%s is left", c.dir)
	}
	if err := conn.Ping(t.Context()); err == nil {
		t.Error("the server still answers")
	}
}

func TestEndsWithKilledParent(t *testing.T) {
	if os.Getenv(parentRole) != "" {
		c, err := Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		fmt.Printf("127.0.0.1:%d %s\n", c.port, c.dir)
		_, _ = io.Copy(io.Discard, os.Stdin)
		t.Fatal("not killed", c.Stop())
	}

	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), parentRole+"=1")
	_, inErr := parent.StdinPipe()
	out, outErr := parent.StdoutPipe()
	if err := errors.Join(inErr, outErr, parent.Start()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	address, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
	if !exists(dir) {
		t.Fatalf("the parent said %q", line)
	}
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()

	for deadline := time.Now().Add(startTimeout); exists(dir); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is left", dir)
		}
	}
	if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
		conn.Close()
		t.Error("the server still listens")
	}
}

func TestFailedStartQuotesTheServer(t *testing.T) {
	_, err := Start(t.Context(), "no_such_setting=1")
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v, want the server's complaint", err)
	}
}

func TestMissingServerSaysWhatToDo(t *testing.T) {
	t.Setenv("PG_BIN", t.TempDir())
	if _, err := Start(t.Context()); err == nil || !strings.Contains(err.Error(), "PG_BIN") {
		t.Errorf("got %v, want advice on PG_BIN", err)
	}
}

func TestNewestVersionComesFirst(t *testing.T) {
	root := t.TempDir()
	var want []string
	for _, version := range []string{"17", "15", "9.6"} {
		dir := filepath.Join(root, version, "bin")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		want = append(want, dir)
	}
	if got := versionedFolders(root); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
