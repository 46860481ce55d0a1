package postgres

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/source"
	"pgsmj/value"
)

// conn is a connection, and what has been done on it in the current transaction.
type conn struct {
	*pgconn.PgConn
	pool     *pool
	expiry   *time.Timer
	rested   time.Time // when it was last put back
	settings string    // the SET LOCAL commands in force
	failed   bool      // a command has failed since the savepoint

	// Once probed, direct says that the server knows the connection by the PID that we do. Through a pooler it does not, and
	// each transaction may meet another backend.
	probed, direct bool
	// parsed is the lookup that this user of the connection has made the unnamed statement, and inherited the last user's.
	parsed, inherited *source.Lookup
}

// socketWrapper is TLS, or the watchdog.
type socketWrapper interface{ NetConn() net.Conn }

// alive reports whether an idle connection has stayed silent. A server that ends one says so, or closes it.
func (c *conn) alive() bool {
	socket := c.Conn()
	for wrapper, is := socket.(socketWrapper); is; wrapper, is = socket.(socketWrapper) {
		socket = wrapper.NetConn()
	}
	file, is := socket.(syscall.Conn)
	if !is {
		return true
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	var peeked error
	err = raw.Control(func(fd uintptr) { _, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	return err == nil && errors.Is(peeked, syscall.EAGAIN)
}

func (c *conn) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	_ = c.Close(ctx) // The socket is closed whatever it returns.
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

// exchange runs a script and then describes some queries, in one round trip.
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
	var refusal error
	for err := out.Flush(); awaited > 0; {
		var message pgproto3.BackendMessage
		if err == nil {
			message, err = c.ReceiveMessage(ctx)
		}
		switch m := message.(type) {
		case nil:
			c.abandon(ctx)
			return nil, err
		case *pgproto3.ErrorResponse:
			if c.failed = true; refusal == nil {
				refusal = pgconn.ErrorResponseToPgError(m)
			}
		case *pgproto3.ReadyForQuery:
			awaited--
		case *pgproto3.DataRow:
			got.addRow(m)
		case *pgproto3.RowDescription:
			if len(describe) > 0 && awaited == 1 {
				got.addDescription(m)
			}
		}
	}
	return got, refusal
}

// abandon gives up on a connection in the middle of a command. The server would not notice a closed socket while it waits
// for a lock or computes, so it is told.
func (c *conn) abandon(ctx context.Context) {
	if ctx.Err() != nil {
		c.cancel()
	}
	c.close()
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
