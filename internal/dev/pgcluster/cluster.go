// Package pgcluster runs a throwaway PostgreSQL server, for the demo and for tests, and the servers that tests want beside it.
//
// The server lives in a temporary folder, listens on a free loopback port behind a random password, and gives up
// durability for speed. Its databases default to UTF8, the C locale and UTC.
package pgcluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 20 * time.Millisecond
	// portAttempts allows for another process taking a port between our choosing it and the server binding it.
	portAttempts = 3
)

var defaultSettings = []string{
	"listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=200", "TimeZone=UTC",
	"fsync=off", "synchronous_commit=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0", "jit=off",
	"log_min_messages=fatal",
}

// janitorScript stops the server and removes its folder once standard input ends.
const janitorScript = `read -r _; "$1/pg_ctl" stop --pgdata="$2/data" --mode=immediate; cd / && rm -rf "$2"`

var errServerExited = errors.New("postgres exited")

// Cluster is a running server.
type Cluster struct {
	programs string
	dir      string
	owner    *syscall.Credential
	password string
	port     int
	version  int
	settings []string

	sweep    func() error // has the janitor do its work
	server   *exec.Cmd
	exited   chan struct{} // closed when the server has
	stopOnce sync.Once
}

// Start creates a cluster and waits until it accepts connections. Each setting is name=value. ctx covers only the start.
//
// It looks for PostgreSQL in $PG_BIN, then in Debian's folders, newest first, then on PATH, then where pg_config says.
func Start(ctx context.Context, settings ...string) (*Cluster, error) {
	c := &Cluster{password: rand.Text(), settings: settings}
	return c.create(ctx, c.initdb)
}

// create makes the cluster's folder, has fill make the data in it, and starts the server.
func (c *Cluster) create(ctx context.Context, fill func(context.Context) error) (_ *Cluster, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	c.programs, err = findPrograms(ctx)
	if err != nil {
		return nil, err
	}
	c.owner, err = serverOwner()
	if err != nil {
		return nil, err
	}
	c.dir, err = makeFolder(c.owner)
	if err != nil {
		return nil, err
	}
	if err := c.start(ctx, fill); err != nil {
		return nil, errors.Join(fmt.Errorf("starting PostgreSQL from %s: %w", c.programs, err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, fill func(context.Context) error) (err error) {
	janitor := c.command(context.WithoutCancel(ctx), "/bin/sh", "-c", janitorScript, "pgcluster", c.programs, c.dir)
	c.sweep, err = startTethered(janitor)
	if err != nil {
		return err
	}
	if err := fill(ctx); err != nil {
		return err
	}
	for range portAttempts {
		c.port, err = freePort(ctx)
		if err != nil {
			return err
		}
		if err := c.startServer(ctx); err != nil {
			return err
		}
		err = c.awaitServer(ctx)
		if !errors.Is(err, errServerExited) {
			break
		}
	}
	return err
}

// command prepares a program to run as the cluster's owner, deaf to the caller's PG* variables. It gets a process group
// of its own, so that Ctrl-C reaches only the caller, who can then disconnect before stopping the server.
func (c *Cluster) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner, Setpgid: true}
	return cmd
}

func (c *Cluster) initdb(ctx context.Context) error {
	if _, err := c.WriteFile("password", []byte(c.password)); err != nil {
		return err
	}
	out, err := c.command(ctx, filepath.Join(c.programs, "initdb"), "--pgdata=data", "--username=postgres",
		"--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", errors.Join(ctx.Err(), err), out)
	}
	return nil
}

func (c *Cluster) startServer(ctx context.Context) error {
	args := []string{"-D", filepath.Join(c.dir, "data"), "-p", strconv.Itoa(c.port)}
	for _, setting := range slices.Concat(defaultSettings, c.settings) {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(c.logFile())
	if err != nil {
		return err
	}
	defer log.Close()

	server := c.command(context.WithoutCancel(ctx), filepath.Join(c.programs, "postgres"), args...)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	c.server, c.exited = server, exited
	go func() {
		_ = server.Wait() // its log says more than its status
		close(exited)
	}()
	return nil
}

// WriteFile puts a file where the server, and nobody else, can read it, and returns its path.
func (c *Cluster) WriteFile(name string, content []byte) (string, error) {
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", err
	}
	return path, handOver(path, c.owner)
}

func (c *Cluster) logFile() string { return filepath.Join(c.dir, "server.log") }

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (c *Cluster) awaitServer(ctx context.Context) error {
	for {
		err := c.readVersion(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-c.exited:
			log, _ := os.ReadFile(c.logFile()) // without it the error is only less helpful
			return fmt.Errorf("%w:\n%s", errServerExited, log)
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

func (c *Cluster) readVersion(ctx context.Context) error {
	conn, err := c.Connect(ctx, "postgres")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	result := conn.ExecParams(ctx, "SHOW server_version_num", nil, nil, nil, nil).Read()
	if result.Err != nil {
		return result.Err
	}
	number, err := strconv.Atoi(string(result.Rows[0][0]))
	c.version = number / 10000
	return err
}

// Version returns the server's major version, such as 17.
func (c *Cluster) Version() int { return c.version }

// URL returns the superuser's connection string for a database. It holds the password, and ends in a query string.
func (c *Cluster) URL(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", c.password, c.port, database)
}

// Connect opens a superuser's connection to a database. The database "postgres" always exists.
func (c *Cluster) Connect(ctx context.Context, database string) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(c.URL(database))
	if err != nil {
		return nil, err
	}
	clear(config.RuntimeParams) // from PGTZ and PGOPTIONS, which are meant for other servers
	return pgconn.ConnectConfig(ctx, config)
}

// Exec runs a script of statements in a database, as one transaction.
func (c *Cluster) Exec(ctx context.Context, database, script string) error {
	conn, err := c.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, script).Close()
}

// CreateDatabase adds an empty database. options are clauses of CREATE DATABASE, such as LOCALE 'en_US.UTF-8'.
func (c *Cluster) CreateDatabase(ctx context.Context, name string, options ...string) error {
	return c.Exec(ctx, "postgres",
		fmt.Sprintf("CREATE DATABASE %s TEMPLATE template0 %s", pgx.Identifier{name}.Sanitize(), strings.Join(options, " ")))
}

// Stop ends the server at once and removes its files. It may be called twice.
func (c *Cluster) Stop() error {
	c.stopOnce.Do(func() {
		// Each step fails only if there is nothing left for it to do; whether the folder is gone is checked below.
		if c.server != nil {
			c.Crash()
		}
		if c.sweep != nil {
			_ = c.sweep()
		}
	})
	return os.RemoveAll(c.dir)
}
