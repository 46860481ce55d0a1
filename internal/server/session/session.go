// Package session is what one client's connection means in SQL: its prepared statements, portals, transaction and
// settings. It carries out utility statements itself, and gives queries to the engine.
package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/server/settings"
)

// Output is where a session's results go.
type Output interface {
	Copier
	// Columns announces the rows of a simple query. It fails if the client's encoding lacks a name.
	Columns(columns []engine.Column, binary []bool) error
	// Rows sends DataRow messages, and keeps no reference to them. It waits for a slow client until ctx ends.
	Rows(ctx context.Context, messages []byte) error
	// Suspended ends an execution that reached its row limit.
	Suspended()
	// Complete ends a statement that succeeded.
	Complete(tag string)
	// Empty stands in for Complete where there was no statement.
	Empty()
	Warning(*pgerr.Error)
	Notice(*pgerr.Error)
	// Flush sends what has been gathered so far.
	Flush(ctx context.Context) error
}

// Session is one client's state. It is not safe for concurrent use.
//
// After any error, whether a method returned it or the caller found it, the caller must call Fail.
type Session struct {
	client     *engine.Client
	backend    *engine.Backend
	out        Output
	settings   *settings.State
	tx         transaction
	statements map[string]*statement // "" is the unnamed one
	portals    map[string]*portal

	// What queries share with the session, from their own goroutines.
	listedStatements listing[engine.Statement]
	listedPortals    listing[engine.Cursor]
	configured       settings.Inbox

	footprint *engine.Footprint // of the current message, if it may parse or plan
	source    string            // see Source
	received  int64             // when the current message arrived, as a timestamp
}

// New starts a session. The settings are those of the start-up packet.
func New(e *engine.Engine, out Output, user, database string, startup []settings.Assignment) (*Session, error) {
	state, err := settings.New(user, database, startup)
	if err != nil {
		return nil, err
	}
	return &Session{
		client:     e.NewClient(user),
		backend:    e.NewBackend(user, database),
		out:        out,
		settings:   state,
		statements: map[string]*statement{},
		portals:    map[string]*portal{},
	}, nil
}

// Close rolls back any open transaction and releases all that the session holds.
func (s *Session) Close() {
	s.tx.stopTimer()
	s.closePortals(heldLevel)
	for name := range s.statements {
		s.dropStatement(name)
	}
	s.client.EndTransaction()
	s.client.Draft().Undo(0)
	s.client.RestoreTables(engine.Tables{})
	s.client.SettleTables()
}

// Source returns the text in which the last error's Offset counts.
func (s *Session) Source() string { return s.source }

// ChangedSettings returns what a client that tracks settings has not yet been told.
func (s *Session) ChangedSettings() []settings.Assignment { return s.settings.Report() }

var (
	errStatementTimeout = pgerr.New(pgerr.QueryCanceled, "canceling statement due to statement timeout")
	errIdleTimeout      = pgerr.New(pgerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	errIdleInBlock      = pgerr.New(pgerr.IdleInTransactionTimeout,
		"terminating connection due to idle-in-transaction timeout")
)

// IdleContext returns a context that ends, with an error for the client, once the session has idled for too long.
func (s *Session) IdleContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if holds := s.client.Holds(); holds || s.tx.inBlock() {
		timeout := s.settings.Effect().IdleInTransactionTimeout
		if limit := s.client.Config().IdleTimeout; limit > 0 && (timeout == 0 || limit < timeout) && holds {
			timeout = limit
		}
		return withTimeout(ctx, timeout, errIdleInBlock)
	}
	return withTimeout(ctx, s.settings.Effect().IdleTimeout, errIdleTimeout)
}

func withTimeout(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, timeout, cause)
}

// receive notes the arrival of a message that concerns the given SQL, and makes sure of a transaction for it.
func (s *Session) receive(source string) {
	s.source, s.received = source, datetime.FromTime(time.Now())
	s.ensureTransaction()
	s.backend.Started(source, s.received, s.tx.started)
}

// guard runs one step of a statement under statement_timeout, and turns a panic into its error.
func (s *Session) guard(ctx context.Context, step func(context.Context) error) (err error) {
	defer pgerr.Recover(&err)
	ctx, cancel := withTimeout(ctx, s.settings.Effect().StatementTimeout, errStatementTimeout)
	defer cancel()
	if ctx.Err() == nil {
		err = step(ctx)
		if err == nil {
			defer s.timeTransaction()
			return s.settings.Apply(&s.configured)
		}
		if !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (s *Session) warn(warning *pgerr.Error) {
	if s.settings.Effect().Warnings {
		s.out.Warning(warning)
	}
}

// notice tells the client of something harmless, such as a DROP … IF EXISTS that found nothing.
func (s *Session) notice(notice *pgerr.Error) {
	if s.settings.Effect().Notices {
		s.out.Notice(notice)
	}
}

// Query runs the statements of a simple query until one fails. They form one transaction unless they say otherwise.
func (s *Session) Query(ctx context.Context, sql string) (err error) {
	defer pgerr.Recover(&err)
	s.receive(sql)
	s.dropStatement("")
	defer s.startFootprint()()
	// The first statement's time includes the parsing of all.
	current, cancel := withTimeout(ctx, s.settings.Effect().StatementTimeout, errStatementTimeout)
	defer cancel()
	statements, err := s.parse(current, sql)
	if err != nil {
		return err
	}
	if len(statements) == 0 {
		s.out.Empty()
	}
	for _, parsed := range statements {
		s.ensureTransaction()
		if len(statements) > 1 && s.tx.state == single {
			s.tx.state = implicitBlock
		}
		size := s.footprint.Size()
		if err := s.guard(current, func(ctx context.Context) error { return s.runSimple(ctx, parsed) }); err != nil {
			return err
		}
		s.footprint.Rewind(size)
		current = ctx
	}
	return s.Sync()
}

func (s *Session) parse(ctx context.Context, sql string) ([]*bind.Statement, error) {
	if limit := s.client.Config().StatementSize; limit > 0 && int64(len(sql)) > limit {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "query text is longer than %s", memory.Format(limit)).
			WithHint("Pass long values as parameters, or raise --max-statement-size.")
	}
	return s.footprint.Parse(ctx, sql)
}

func (s *Session) runSimple(ctx context.Context, parsed *bind.Statement) error {
	prepared, err := s.prepare(ctx, parsed, nil)
	// The engine takes parameters for granted, but a simple query has no way to supply them.
	if pgerr.Is(err, pgerr.IndeterminateDatatype) || err == nil && len(prepared.params) > 0 {
		err = cmp.Or(parsed.UndefinedParameter(), err)
	}
	if err != nil {
		return err
	}
	s.ClosePortal("")
	s.reshape(prepared)
	p, err := s.newPortal(ctx, prepared, nil, slices.Repeat([]bool{s.fetchesBinary(prepared)}, len(prepared.columns)))
	if err != nil {
		return err
	}
	defer s.spoil(p)
	// PostgreSQL runs a FETCH or an EXECUTE before it says what the columns are.
	p.unannounced = p.statement.returnsRows()
	if prepared.utility == nil {
		if err := s.announce(p); err != nil {
			return err
		}
	}
	return s.run(ctx, p, 0)
}
