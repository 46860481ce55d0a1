package pgcluster

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ForReplication has the settings that a cluster needs for StartStandby.
var ForReplication = []string{"wal_level=replica", "max_wal_senders=4"}

// Crash ends the server at once, and keeps its files for Resume.
func (c *Cluster) Crash() {
	_ = c.server.Process.Signal(syscall.SIGQUIT) // It fails only if the server has ended.
	<-c.exited
}

// Resume starts the server again, on the same port.
func (c *Cluster) Resume(ctx context.Context) error {
	if err := c.startServer(ctx); err != nil {
		return err
	}
	return c.awaitServer(ctx)
}

// StartStandby starts a hot standby that streams from c.
func (c *Cluster) StartStandby(ctx context.Context) (*Cluster, error) {
	standby := &Cluster{password: c.password, settings: c.settings}
	return standby.create(ctx, func(ctx context.Context) error {
		backup := standby.command(ctx, filepath.Join(c.programs, "pg_basebackup"), "--pgdata=data", "--write-recovery-conf",
			"--checkpoint=fast", "--no-sync", "--host=127.0.0.1", fmt.Sprint("--port=", c.port), "--username=postgres")
		backup.Env = append(backup.Env, "PGPASSWORD="+c.password)
		if out, err := backup.CombinedOutput(); err != nil {
			return fmt.Errorf("pg_basebackup: %w\n%s", err, out)
		}
		return nil
	})
}

const poolerConfig = `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
pool_mode = transaction
server_round_robin = 1
auth_type = scram-sha-256
auth_file = %s
`

// StartPooler puts PgBouncer, in transaction mode, in front of the cluster until stop is called. It returns its host and port.
func (c *Cluster) StartPooler(ctx context.Context) (address string, stop func(), err error) {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
		if err != nil {
			return "", nil, errors.New("PgBouncer is not installed; on Debian and Ubuntu: apt-get install pgbouncer")
		}
	}
	port, err := freePort(ctx)
	if err != nil {
		return "", nil, err
	}
	users, err := c.WriteFile("pooler-users", fmt.Appendf(nil, `"postgres" "%s"`+"\n", c.password))
	if err != nil {
		return "", nil, err
	}
	config, err := c.WriteFile(fmt.Sprint("pooler-", port), fmt.Appendf(nil, poolerConfig, c.port, port, users))
	if err != nil {
		return "", nil, err
	}
	pooler := c.command(context.WithoutCancel(ctx), "/bin/sh", "-c", `"$0" "$1" & read -r _; kill -KILL $!; wait`, program, config)
	var log strings.Builder
	pooler.Stderr = &log
	end, err := startTethered(pooler)
	if err != nil {
		return "", nil, err
	}
	stop = func() { _ = end() } // It was killed.
	address = fmt.Sprint("127.0.0.1:", port)
	url := strings.Replace(c.URL("postgres"), fmt.Sprint("127.0.0.1:", c.port), address, 1)
	for deadline := time.Now().Add(startTimeout / 4); ; time.Sleep(pollInterval) {
		conn, err := pgconn.Connect(ctx, url)
		if err == nil {
			return address, stop, conn.Close(ctx)
		} else if time.Now().After(deadline) {
			stop()
			return "", nil, fmt.Errorf("starting PgBouncer: %w\n%s", err, &log)
		}
	}
}

// startTethered starts a script that finishes once its standard input ends. Only this process holds the other end of that pipe, so
// that happens both on stop and when this process is killed.
func startTethered(script *exec.Cmd) (stop func() error, err error) {
	lifeline, err := script.StdinPipe()
	if err := errors.Join(err, script.Start()); err != nil {
		return nil, err
	}
	return sync.OnceValue(func() error { return errors.Join(lifeline.Close(), script.Wait()) }), nil
}
