// Package postgres reads PostgreSQL databases.
//
// It is a good guest: transactions are read-only, settings are SET LOCAL, no statement is named (so a pooler in
// transaction mode works), and a cancelled query is cancelled at the source too.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/pgerr"
	"pgsmj/source"
)

// Source is one PostgreSQL database.
type Source struct {
	name    string
	allowed []string // names of its own stable functions that may be called
	pool    *pool
	reserve *pool                   // one more connection, for delegated calls while scans hold all the others
	dialect atomic.Pointer[dialect] // from the last Describe
	stamp   stamp
}

var (
	_ source.Source    = (*Source)(nil)
	_ source.Evaluator = (*Source)(nil)
	_ source.Finder    = (*Source)(nil)
)

// New returns a source for a URL or key=value string. It does not connect yet. allowed names those of the
// source's own stable functions that queries may call.
func New(name, connection string, maxConnections int, allowed ...string) (*Source, error) {
	config, err := parseConfig(connection)
	if err != nil {
		return nil, fmt.Errorf("source %q: %w", name, err)
	}
	return newSource(name, config, maxConnections, allowed), nil
}

func newSource(name string, config *pgconn.Config, maxConnections int, allowed []string) *Source {
	return &Source{name: name, allowed: allowed, pool: newPool(config, maxConnections), reserve: newPool(config, 1)}
}

// Name implements catalog.Loader.
func (s *Source) Name() string { return s.name }

// Close implements source.Source.
func (s *Source) Close() {
	s.pool.close()
	s.reserve.close()
}

// Connect implements source.Source.
func (s *Source) Connect(ctx context.Context) (source.Snapshot, error) {
	c, err := s.pool.take(ctx, true)
	if err != nil {
		return nil, s.translate(ctx, err)
	}
	return newSnapshot(s, c), nil
}

// translate turns a failure to talk to the source into the client's error.
func (s *Source) translate(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, ours := errors.AsType[*pgerr.Error](err); ours || err == nil {
		return err
	}
	remote, answered := errors.AsType[*pgconn.PgError](err)
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return pgerr.New(pgerr.UnableToConnect, "could not connect to source %q: %s", s.name, rootCause(err))
	}
	if !answered || remote.SeverityUnlocalized != "ERROR" {
		return pgerr.New(pgerr.ConnectionFailure, "lost the connection to source %q: %s", s.name, rootCause(err))
	}
	return &pgerr.Error{
		Code: pgerr.Code(remote.Code), Message: remote.Message, Hint: remote.Hint,
		Detail: strings.TrimSpace(fmt.Sprintf("%s Reported by source %q.", remote.Detail, s.name)),
	}
}

// rootCause says what went wrong in one line. pgconn reports every attempt: with TLS, without, and at each address.
func rootCause(err error) string {
	if remote, answered := errors.AsType[*pgconn.PgError](err); answered {
		return remote.Message
	}
	if connecting, is := errors.AsType[*pgconn.ConnectError](err); is {
		err = connecting.Unwrap()
	}
	text := err.Error()
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}
