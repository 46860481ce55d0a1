package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	sql "database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source/adapter"
	"pgsmj/internal/source/pool"
)

const (
	// cleanupTimeout is how long a connection is given to come to rest, before it is closed instead.
	cleanupTimeout = 2 * time.Second
	// A statement that is no longer wanted is killed after this long, by when most have ended, and again at twice the interval.
	firstKill = 10 * time.Millisecond

	// session undoes what a server's defaults could do to the meaning of a statement. The time-out is for a client that pauses.
	session = "SET NAMES utf8mb4, sql_mode = '', sql_select_limit = 18446744073709551615, " +
		"sql_auto_is_null = 0, autocommit = 1, net_write_timeout = 86400, " +
		"max_sort_length = CAST(GREATEST(@@max_sort_length, 1024) AS UNSIGNED)"
	isolation = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
	identity  = "SELECT CONNECTION_ID(), CONCAT_WS(' ', @@hostname, @@port, @@server_id), VERSION(), @@time_zone, @@global.time_zone"
	// limitedJoins lets a join with ORDER BY and LIMIT start from the index that has the order. An older MariaDB refuses it.
	limitedJoins = "SET optimizer_join_limit_pref_ratio = 100"
)

// driverConn is what the driver's connections offer.
type driverConn interface {
	sql.Conn
	sql.QueryerContext
	sql.Validator
}

// conn implements adapter.Conn. The driver would end a statement by closing the socket, which loses the snapshot, and which a
// server that is waiting or computing does not notice. So it is never given a context that can end.
type conn struct {
	driver driverConn
	socket net.Conn
	flavor *flavor
	dial   pool.Dial

	id, server, version string
	grants              string // as of the login
	zone, serverZone    string // the session's time_zone, and the one that it began with
	settled             string // the counts of statements when settle last waited
	deadlocked          bool   // which has cost it its snapshot, and so it has been severed

	// hasJSON has the tables whose fields have needed SHOW CREATE TABLE, and got it.
	hasJSON map[string]bool
	transaction
}

var remedies = map[uint16]string{
	1044: "Grant the user SELECT on the database, and check the database's name.",
	1045: "Check the user's name and password, and that it may log in from this host.",
	1049: "Check the database's name.",
	1130: "Allow the user to log in from this host.",
	1698: "Give the user a password, or connect through the socket that it is allowed.",
}

func (f *flavor) Connect(ctx context.Context, watch func(pool.Dial) pool.Dial) (adapter.Conn, error) {
	c, err := f.connect(ctx, watch(new(net.Dialer).DialContext))
	if err == nil {
		return c, nil
	}
	refusal := &adapter.RefusalError{Reason: err.Error()}
	refused, answered := errors.AsType[*driver.MySQLError](err)
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case answered && remedies[refused.Number] != "":
		refusal.Reason, refusal.Remedy = refused.Message, remedies[refused.Number]
	case distrusted || errors.Is(err, driver.ErrNoTLS):
		refusal.Remedy = "Check sslmode and sslrootcert, and use a host name that the server's certificate has."
	case errors.Is(err, errUnencrypted):
		refusal.Remedy = "Turn on TLS at the server, and use sslmode=verify-full."
	case errors.Is(err, errSecondQuestion) || errors.Is(err, driver.ErrUnknownPlugin):
		refusal.Remedy = "Use an account that logs in with a password alone."
	default:
		return nil, err
	}
	return nil, refusal
}

func (f *flavor) connect(ctx context.Context, dial pool.Dial) (*conn, error) {
	config, err := f.configure()
	if err != nil {
		return nil, &adapter.RefusalError{Reason: err.Error()}
	}
	if config.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, config.Timeout)
		defer cancel()
	}
	c := &conn{flavor: f, dial: dial, hasJSON: map[string]bool{}}
	config.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		c.socket, err = dial(ctx, network, address)
		return c.socket, err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	c.driver = opened.(driverConn)
	if err := c.prepare(ctx); err != nil {
		c.Discard()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return c, nil
}

func (c *conn) prepare(ctx context.Context) (err error) {
	defer context.AfterFunc(ctx, c.sever)()
	var rows [][]string
	for _, statement := range []string{session, isolation, identity} {
		rows, err = adapter.Texts(context.WithoutCancel(ctx), c, statement)
		if err != nil {
			return err
		}
	}
	c.id, c.server, c.version = rows[0][0], rows[0][1], rows[0][2]
	c.serverZone = globalZone
	if own, global := rows[0][3], rows[0][4]; own != global { // The server's init_connect has set it.
		c.serverZone = literal(own)
	}
	if c.isMariaDB() {
		if _, err := c.show(context.WithoutCancel(ctx), limitedJoins); err != nil {
			return err
		}
	}
	c.grants, err = c.readGrants(context.WithoutCancel(ctx))
	return err
}

func (c *conn) isMariaDB() bool { return strings.Contains(c.version, "MariaDB") }

// ask runs a statement, and returns its first value, if it has one.
func (c *conn) ask(ctx context.Context, statement string) (string, error) {
	rows, err := adapter.Texts(ctx, c, statement)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}

func (c *conn) Ping(ctx context.Context) error {
	_, err := c.ask(ctx, "SELECT 1")
	return err
}

// sever fails whatever is waiting on the connection. Unlike Discard, it may be called meanwhile.
func (c *conn) sever() { _ = c.socket.Close() }

// briefly runs a statement that should take no time, and reports whether it did.
func (c *conn) briefly(statement string) bool {
	defer time.AfterFunc(cleanupTimeout, c.sever).Stop()
	_, err := adapter.Texts(context.Background(), c, statement)
	return err == nil
}

func (c *conn) Alive() bool { return pool.IsQuiet(c.socket) }

func (c *conn) Discard() {
	defer time.AfterFunc(cleanupTimeout, c.sever).Stop()
	_ = c.driver.Close() // The socket is closed whatever it returns.
}

func (c *conn) Query(ctx context.Context, statement string) (sql.Rows, error) {
	rows, err := c.query(ctx, statement)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func (c *conn) query(ctx context.Context, statement string) (*result, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	ended := c.watch(ctx)
	rows, err := c.driver.QueryContext(context.WithoutCancel(ctx), statement, nil)
	if err != nil {
		ended()
		return nil, c.explain(err)
	}
	return &result{Rows: rows, conn: c, ended: ended}, nil
}

// watch has the end of ctx kill the next statement. The function that it returns must be called when that has ended.
func (c *conn) watch(ctx context.Context) (ended func()) {
	over, killed := make(chan struct{}), make(chan bool, 1)
	stop := context.AfterFunc(ctx, func() { killed <- c.kill(context.WithoutCancel(ctx), over) })
	return sync.OnceFunc(func() {
		close(over)
		if !stop() && <-killed {
			c.briefly("DO 0") // A kill that came too late must not hit the next statement.
		}
	})
}

// kill stops the current statement, from another connection, and reports whether it had to try.
func (c *conn) kill(ctx context.Context, over <-chan struct{}) (tried bool) {
	ctx, cancel := context.WithTimeout(ctx, cleanupTimeout)
	defer cancel()
	var killer *conn
	for pause := firstKill; ; pause *= 2 {
		select {
		case <-over:
			return tried
		case <-ctx.Done():
			c.sever()
			return false
		case <-time.After(pause):
		}
		if killer == nil {
			killer, _ = c.flavor.connect(ctx, new(net.Dialer).DialContext)
			if killer == nil {
				continue
			}
			defer killer.Discard()
		}
		if killer.server == c.server { // Behind a load balancer, the id might be of another server's session.
			tried = true
			killer.briefly("KILL QUERY " + c.id)
		}
	}
}

// result is a statement's rows.
type result struct {
	sql.Rows
	conn  *conn
	ended func()
	// rollsBack says that a ROLLBACK was sent after the statement. The server runs it only if the statement is complete.
	rollsBack, complete bool
}

func (r *result) Next(values []sql.Value) error {
	if err := r.Rows.Next(values); err != nil {
		r.complete = errors.Is(err, io.EOF)
		return r.conn.explain(err)
	}
	return nil
}

func (r *result) Close() error {
	defer r.ended()
	err := r.Rows.Close()
	if err == nil && r.rollsBack && r.complete {
		r.conn.started = false
	}
	return err
}

var codes = map[uint16]pgerr.Code{
	1054: pgerr.UndefinedColumn, 1146: pgerr.UndefinedTable, 1142: pgerr.InsufficientPrivilege, 1143: pgerr.InsufficientPrivilege,
	1044: pgerr.InsufficientPrivilege, 1045: pgerr.InsufficientPrivilege,
	1412:        pgerr.SerializationFailure, // The table was rebuilt after the snapshot.
	lockTimeout: pgerr.LockNotAvailable,
	1317:        pgerr.QueryCanceled, 1969: pgerr.QueryCanceled, 3024: pgerr.QueryCanceled,
}

// The server says these as it closes the connection.
const (
	shuttingDown     = 1053
	connectionKilled = 1927
)

const lockTimeout, deadlock = 1205, 1213

func (c *conn) explain(err error) error {
	reported, is := errors.AsType[*driver.MySQLError](err)
	switch {
	case errors.Is(err, driver.ErrInvalidConn) || errors.Is(err, sql.ErrBadConn):
		return errors.New("it was closed, or went silent")
	case !is:
		return err
	case reported.Number == deadlock:
		c.deadlocked = true
		c.sever()
		return errDeadlock
	case reported.Number == shuttingDown || reported.Number == connectionKilled:
		c.sever()
		return errors.New(reported.Message)
	}
	return &adapter.ReportedError{Code: cmp.Or(codes[reported.Number], pgerr.FDWError), Message: reported.Message}
}
