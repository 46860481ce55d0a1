package postgres

import (
	"context"
	"errors"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

const (
	// cleanupTimeout bounds cancelling and rolling back. Past it the connection is closed, which has the same effect.
	cleanupTimeout = 2 * time.Second
	// cancelInterval is how long a cancel request has to take effect before another is sent.
	cancelInterval = 200 * time.Millisecond
)

// conn is a connection, and what has been done on it in the current transaction.
type conn struct {
	*pgconn.PgConn
	settings string // the SET LOCAL commands in force
	failed   bool   // a command has failed since the savepoint
	ended    bool   // a transfer has left it outside a transaction, whatever pgconn last saw

	// Once probed, direct says that the server knows the connection by the PID that we do. Through a pooler it does not, and
	// each transaction may meet another backend.
	probed, direct bool
	// parsed is the lookup that this user of the connection has made the unnamed statement, and inherited the last user's.
	parsed, inherited *source.Lookup
}

// misconfigured is a failure to read what a connection string refers to.
type misconfigured struct{ error }

// opener calls configure for each connection, so that a password or certificate that has changed on disk is used at once.
func opener(configure func() (*pgconn.Config, error)) pool.Opener[*conn] {
	return func(ctx context.Context, watch func(pool.Dial) pool.Dial) (*conn, error) {
		config, err := configure()
		if err != nil {
			return nil, misconfigured{err}
		}
		config.DialFunc = watch(config.DialFunc)
		pg, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return nil, err
		}
		return &conn{PgConn: pg}, nil
	}
}

// Rest implements pool.Conn.
func (c *conn) Rest() bool {
	if !c.IsClosed() && !c.ended && c.TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
		defer cancel()
		if c.Exec(ctx, "ROLLBACK").Close() != nil {
			return false
		}
	}
	c.settings, c.failed = "", false
	c.parsed, c.inherited = nil, c.parsed
	return !c.IsClosed()
}

// Alive implements pool.Conn.
func (c *conn) Alive() bool { return pool.IsQuiet(c.Conn()) }

// Discard implements pool.Conn.
func (c *conn) Discard() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_ = c.Close(ctx) // The socket is closed whatever it returns.
}

// probe runs a script that returns no rows, and learns whether the connection is direct.
func (c *conn) probe(ctx context.Context, script string) error {
	got, err := c.exchange(ctx, script+"SELECT pg_catalog.pg_backend_pid()")
	if err != nil {
		return err
	}
	c.probed, c.direct = true, got.rows[0][0] == strconv.FormatUint(uint64(c.PID()), 10)
	return nil
}

// resumption returns the commands that must come before the next one in a reader's transaction.
func (c *conn) resumption(settings string) (script string) {
	if c.failed {
		script = restore
	}
	if c.failed || c.settings != settings {
		script += settings
	}
	c.failed, c.settings = false, settings
	return script
}

// cancel asks the server to stop the connection's current command.
func (c *conn) cancel() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_ = c.CancelRequest(ctx) // The caller finds out by reading on, and closes the connection if that takes too long.
}

// answers is what a script and some descriptions returned.
type answers struct {
	rows      [][]string // of all the script's statements
	described [][]field
}

// field is a column as the source describes it.
type field struct {
	name   string
	typ    value.OID
	typmod int32
}

// exchange runs a script and then describes some queries, in one round trip. With an error, it returns what came before that.
func (c *conn) exchange(ctx context.Context, script string, describe ...string) (*answers, error) {
	out := c.Frontend()
	out.SendQuery(&pgproto3.Query{String: script})
	awaited := 1
	if len(describe) > 0 {
		for _, query := range describe {
			out.SendParse(&pgproto3.Parse{Query: query})
			out.SendDescribe(&pgproto3.Describe{ObjectType: 'S'})
		}
		out.SendSync(&pgproto3.Sync{})
		awaited++
	}
	got := new(answers)
	err := c.receive(ctx, awaited, func(message pgproto3.BackendMessage, left int) error {
		switch m := message.(type) {
		case *pgproto3.DataRow:
			got.addRow(m)
		case *pgproto3.RowDescription:
			if left < awaited {
				got.addDescription(m)
			}
		}
		return nil
	})
	return got, err
}

// receive flushes what has been sent, and reads until so many ReadyForQuery messages have come. It passes the other messages to
// each, with how many are left to wait for, until the first error. That is the source's or each's, and it is returned.
func (c *conn) receive(ctx context.Context, left int, each func(message pgproto3.BackendMessage, left int) error) (first error) {
	c.ended = false
	defer func() {
		if left > 0 {
			c.abandon(ctx)
		}
	}()
	if err := c.Frontend().Flush(); err != nil {
		return err
	}
	for left > 0 {
		message, err := c.ReceiveMessage(ctx)
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.ReadyForQuery:
			left--
		case *pgproto3.ErrorResponse:
			c.failed = true
			if first == nil {
				first = pgconn.ErrorResponseToPgError(m)
			}
		default:
			if first == nil {
				first = each(message, left)
			}
		}
	}
	return first
}

// abandon gives up on a connection in the middle of a command. The server would not notice a closed socket while it waits
// for a lock or computes, so it is told.
func (c *conn) abandon(ctx context.Context) {
	defer c.Discard()
	if ctx.Err() == nil {
		return
	}
	c.cancel()
	// A server ignores a cancel request that overtakes the command. It hangs up once it has read this far, so ask until it does.
	socket, deadline := c.Conn(), time.Now().Add(cleanupTimeout)
	err := socket.SetDeadline(deadline)
	if err == nil {
		c.Frontend().Send(&pgproto3.Terminate{})
		err = c.Frontend().Flush()
	}
	for err == nil && time.Now().Before(deadline) {
		_ = socket.SetReadDeadline(time.Now().Add(cancelInterval)) // It fails only on a closed socket, whose reads fail too.
		if _, err := io.Copy(io.Discard, socket); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		c.cancel()
	}
}

// labelled returns the rest of each row whose first field is the label.
func (a *answers) labelled(label string) (rows [][]string) {
	for _, row := range a.rows {
		if len(row) > 1 && row[0] == label {
			rows = append(rows, row[1:])
		}
	}
	return rows
}

func (a *answers) addRow(m *pgproto3.DataRow) {
	row := make([]string, len(m.Values))
	for i, v := range m.Values {
		row[i] = string(v)
	}
	a.rows = append(a.rows, row)
}

func (a *answers) addDescription(m *pgproto3.RowDescription) {
	fields := make([]field, len(m.Fields))
	for i, f := range m.Fields {
		fields[i] = field{name: string(f.Name), typ: value.OID(f.DataTypeOID), typmod: f.TypeModifier}
	}
	a.described = append(a.described, fields)
}
