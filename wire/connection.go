package wire

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/pgerr"
	"pgsmj/session"
)

// farewellTimeout is how long a client that is not reading can hold up the error that ends its connection.
const farewellTimeout = time.Second

// connection is one client.
type connection struct {
	server  *Server
	log     *slog.Logger
	socket  *socket
	in      *reader
	out     *writer
	session *session.Session

	skipping  bool // an extended query has failed, so messages are dropped until Sync
	outOfStep bool // a COPY has met a message that does not belong in one
	resting   bool // the last message sent was ReadyForQuery
}

func (s *Server) serveClient(ctx context.Context, conn net.Conn) {
	c := &connection{
		server: s,
		log:    s.log.With("client", conn.RemoteAddr().String()),
		socket: &socket{conn: conn},
		out:    &writer{conn: conn},
	}
	defer c.socket.close()
	c.in = newReader(c.socket)
	err := c.serve(ctx)
	if err == nil || errors.Is(err, errNoSession) || errors.Is(err, errClientGone) {
		c.log.Debug("connection closed", "reason", err)
		return
	}
	c.report("FATAL", err, "")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	_ = c.out.flush(ctx, nil) // the connection ends either way
}

// serve runs the connection to its end, and returns the reason unless the client said goodbye.
func (c *connection) serve(ctx context.Context) (err error) {
	defer pgerr.Recover(&err)
	request, err := c.negotiate(ctx)
	if err != nil {
		return err
	}
	c.out.send(&pgproto3.AuthenticationOk{})
	c.session, err = session.New(c.server.engine, output{c.out, c}, request.user, request.database, request.settings)
	if err != nil {
		return err
	}
	c.out.session = c.session
	backend := c.session.Backend()
	client, _ := netip.ParseAddrPort(c.socket.conn.RemoteAddr().String()) // a Unix socket has none
	ctx = backend.List(ctx, client)
	defer backend.Unlist()
	defer c.session.Close()
	c.log = c.log.With("user", request.user, "session", backend.PID())

	c.reportSettings()
	c.out.send(&pgproto3.BackendKeyData{ProcessID: uint32(backend.PID()), SecretKey: backend.Key()})
	for err = c.ready(ctx); err == nil; {
		var message received
		if message, err = c.receive(ctx); err != nil || message.kind == 'X' {
			break
		}
		err = c.respond(ctx, message)
	}
	return err
}

func (c *connection) receive(ctx context.Context) (received, error) {
	if err := context.Cause(ctx); err != nil {
		return received{}, err
	}
	if c.resting {
		c.resting = false
		idle, cancel := c.session.IdleContext(ctx)
		defer cancel()
		return c.in.receive(idle)
	}
	return c.in.receive(ctx)
}

// respond acts on a message and deals with its failure. Its own error is the end of the connection.
func (c *connection) respond(ctx context.Context, message received) error {
	if c.skipping && message.kind != 'S' {
		return nil
	}
	err := c.dispatch(ctx, message.content)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errClientGone):
		return err
	case err != nil:
		c.report("ERROR", err, c.session.Source())
		c.session.Fail()
	}
	if c.outOfStep {
		return errOutOfStep
	}
	c.skipping = err != nil && strings.IndexByte(extendedTypes, message.kind) >= 0
	switch {
	case strings.IndexByte(finalTypes, message.kind) >= 0:
		return c.ready(ctx)
	case message.kind == 'H', err != nil: // a Flush behind the error would be skipped
		return c.out.flushAndRest(ctx)
	default:
		return c.out.flushIfFull(ctx)
	}
}

func (c *connection) ready(ctx context.Context) error {
	c.reportSettings()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: c.session.Status()})
	c.resting = true
	c.session.Rest()
	return c.out.flushAndRest(ctx)
}

func (c *connection) reportSettings() {
	for _, setting := range c.session.ChangedSettings() {
		c.out.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: c.out.printable(setting.Value)})
	}
}

// report sends an error, and logs it: loudly if it is of class XX, and so a fault of pgsmj's.
func (c *connection) report(severity string, err error, source string) {
	failure := pgerr.From(err)
	if strings.HasPrefix(string(failure.Code), "XX") {
		c.log.Error(failure.Message, "sqlstate", failure.Code, "stack", failure.Stack)
	} else {
		c.log.Debug(failure.Message, "sqlstate", failure.Code)
	}
	c.out.send(c.out.errorResponse(severity, failure, source))
}
