package pgcluster

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	_ "github.com/go-sql-driver/mysql" // registers itself
)

// MariaDB is a throwaway server, for tests of the sources that are not PostgreSQL.
type MariaDB struct {
	// Address is its host and port. Its user "admin" may do anything.
	Address, Password string

	stop func() error
}

// mariaScript makes a server's files, and runs it until standard input ends. It has a temporary folder of its own,
// since a server that starts deletes the temporary tables that it finds there.
const mariaScript = `base=$1; shift
small="--no-defaults --datadir=$PWD/data --tmpdir=$PWD --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0 --innodb-flush-method=nosync"
"$base/bin/mariadb-install-db" $small --basedir="$base" --skip-test-db --skip-name-resolve >server.log 2>&1 &&
  { "$0" $small --basedir="$base" --socket="$PWD/socket" --init-file="$PWD/users.sql" "$@" >>server.log 2>&1 & }
read -r _; kill -KILL $!; wait; dir=$PWD; cd / && rm -rf "$dir"`

// StartMariaDB starts a server with some more options, and waits until it accepts connections. The options can name the files as ../name.
func StartMariaDB(ctx context.Context, files map[string][]byte, options ...string) (_ *MariaDB, err error) {
	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/mariadbd")
		if err != nil {
			return nil, errors.New("MariaDB is not installed; on Debian and Ubuntu: apt-get install mariadb-server")
		}
	}
	port, err := freePort(ctx)
	if err != nil {
		return nil, err
	}
	host, m := new(Cluster), &MariaDB{Address: fmt.Sprint("127.0.0.1:", port), Password: rand.Text()}
	host.owner, err = serverOwner()
	if err != nil {
		return nil, err
	}
	host.dir, err = makeFolder(host.owner)
	if err != nil {
		return nil, err
	}
	_, err = host.WriteFile("users.sql", fmt.Appendf(nil, "GRANT ALL ON *.* TO admin IDENTIFIED BY '%s' WITH GRANT OPTION;\n", m.Password))
	for name, content := range files {
		_, failed := host.WriteFile(name, content)
		err = errors.Join(err, failed)
	}
	if err == nil {
		args := []string{program, filepath.Dir(filepath.Dir(program)), "--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--skip-name-resolve"}
		m.stop, err = startTethered(host.command(context.WithoutCancel(ctx), "/bin/sh", slices.Concat([]string{"-c", mariaScript}, args, options)...))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(host.dir))
	}
	for deadline := time.Now().Add(startTimeout / 2); ; time.Sleep(pollInterval) {
		err = m.Exec(ctx, "", "DO 0")
		if err == nil {
			return m, nil
		} else if time.Now().After(deadline) {
			log, _ := os.ReadFile(host.logFile()) // without it the error is only less helpful
			return nil, errors.Join(fmt.Errorf("starting MariaDB: %w\n%s", err, log), m.Stop())
		}
	}
}

// URL returns the source's URL for a database. It holds the password.
func (m *MariaDB) URL(database string) string {
	return "mysql://admin:" + m.Password + "@" + m.Address + "/" + database
}

// Open returns a handle on a database, which takes whole scripts. It does not connect yet.
func (m *MariaDB) Open(database string) (*sql.DB, error) {
	return sql.Open("mysql", "admin:"+m.Password+"@tcp("+m.Address+")/"+database+"?multiStatements=true")
}

// Exec runs a script of statements in a database.
func (m *MariaDB) Exec(ctx context.Context, database, script string) error {
	db, err := m.Open(database)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}

// Stop ends the server at once and removes its files.
func (m *MariaDB) Stop() error { return m.stop() }
