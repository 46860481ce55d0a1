package wire

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine"
	"pgsmj/internal/server/session"
)

// farewellTimeout is how long a client that is not reading can hold up the error that ends its connection.
const farewellTimeout = time.Second

// connection is one client.
type connection struct {
	server  *Server
	config  *Config // as it was when the client came
	client  netip.AddrPort
	log     *slog.Logger
	socket  *socket
	in      *reader
	out     *writer
	session *session.Session
	// welcome ends with the session's context, and also when the server starts to drain.
	welcome context.Context

	skipping  bool // an extended query has failed, so messages are dropped until Sync
	outOfStep bool // a COPY has met a message that does not belong in one
	resting   bool // the last message sent was ReadyForQuery
}

func (s *Server) serveClient(ctx, welcoming context.Context, conn net.Conn) {
	c := &connection{
		server: s, config: s.config.Load(), welcome: welcoming,
		log:    s.log.With("client", conn.RemoteAddr().String()),
		socket: &socket{conn: conn},
		out:    &writer{conn: conn},
	}
	defer c.socket.close()
	c.client, _ = netip.ParseAddrPort(conn.RemoteAddr().String()) // a Unix socket has none
	c.in = newReader(c.socket, cmp.Or(c.config.MessageSize, DefaultMessageSize))
	err := c.serve(ctx)
	if err == nil || errors.Is(err, errNoSession) || errors.Is(err, errClientGone) {
		c.log.Debug("connection closed", "reason", err)
		return
	}
	if code := pgerr.From(err).Code; c.session == nil {
		s.Observer.Login(string(code))
		c.log.Warn("refused a login", "sqlstate", code, "error", err)
	}
	c.report("FATAL", err, "")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	_ = c.out.flush(ctx, nil) // the connection ends either way
}

// logIn takes the client from its first byte to the proof of who it is, under the accounts that it returns.
func (c *connection) logIn() (*login, *engine.Config, error) {
	ctx, cancel := context.WithTimeoutCause(c.welcome, cmp.Or(c.config.LoginTimeout, DefaultLoginTimeout), errSlowLogin)
	defer cancel()
	request, err := c.negotiate(ctx)
	if err != nil {
		return nil, nil, err
	}
	accounts := c.server.engine.Config()
	c.log = c.log.With("user", request.user)
	return request, accounts, c.authenticate(ctx, accounts, request.user)
}

// serve runs the connection to its end, and returns the reason unless the client said goodbye.
func (c *connection) serve(ctx context.Context) (err error) {
	defer pgerr.Recover(&err)
	request, accounts, err := c.logIn()
	if err != nil {
		return err
	}
	defer c.server.sessions.Add(-1)
	if count := c.server.sessions.Add(1); c.config.Connections > 0 && count > int64(c.config.Connections) {
		return errTooManyClients
	}
	c.out.send(&pgproto3.AuthenticationOk{})
	c.session, err = session.New(c.server.engine, output{c.out, c}, request.user, request.database, request.settings)
	if err != nil {
		return err
	}
	c.out.session = c.session
	backend := c.session.Backend()
	ctx = backend.List(ctx, c.client)
	defer backend.Unlist()
	defer c.session.Close()
	// A reload ends the sessions of the users that it removes, but only of those who were listed by then.
	if now := c.server.engine.Config(); !now.Admits(request.user) || accounts.IsOpen() && !now.IsOpen() {
		return wrongPassword(request.user)
	}
	c.server.Observer.Login(string(pgerr.SuccessfulCompletion))
	c.log = c.log.With("session", backend.PID())

	welcome, dismiss := context.WithCancelCause(ctx)
	defer dismiss(nil)
	defer context.AfterFunc(c.welcome, func() { dismiss(errShutdown) })()
	c.welcome = welcome
	return c.converse(ctx)
}

func (c *connection) converse(ctx context.Context) (err error) {
	c.reportSettings()
	backend := c.session.Backend()
	c.out.send(&pgproto3.BackendKeyData{ProcessID: uint32(backend.PID()), SecretKey: backend.Key()})
	for err = c.ready(ctx); err == nil; {
		var message received
		message, err = c.receive(ctx)
		if err != nil || message.kind == 'X' {
			break
		}
		err = c.respond(ctx, message)
	}
	return err
}

func (c *connection) receive(ctx context.Context) (received, error) {
	rested := c.resting
	c.resting = false
	if rested && c.session.Status() == 'I' {
		ctx = c.welcome
	}
	if err := context.Cause(ctx); err != nil {
		return received{}, err
	}
	if rested || c.session.Holds() {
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
	start := time.Now()
	c.out.tag = ""
	err := c.dispatch(ctx, message.content)
	if message.kind == 'Q' || message.kind == 'E' || err != nil {
		c.record(err, time.Since(start))
	}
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

// record counts a statement, and writes its line in the audit log. An error's message may quote data, so it is left out.
func (c *connection) record(err error, took time.Duration) {
	code := pgerr.SuccessfulCompletion
	if errors.Is(err, errClientGone) {
		code = pgerr.ConnectionFailure
	} else if err != nil {
		code = pgerr.From(err).Code
	}
	c.server.Observer.Statement(string(code), took)
	if c.server.engine.Config().Audit {
		c.log.Log(context.Background(), AuditLevel, "statement",
			"sql", c.session.AuditText(), "sqlstate", code, "result", c.out.tag, "ms", float64(took.Microseconds())/1000)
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
