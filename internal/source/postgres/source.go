// Package postgres reads PostgreSQL databases.
//
// It is a good guest: transactions are read-only, settings are SET LOCAL, no statement is named (so a pooler in
// transaction mode works), and a cancelled query is cancelled at the source too.
package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/catalog"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
	"pgsmj/internal/source/drain"
	"pgsmj/internal/source/pool"
)

// Source is one PostgreSQL database.
type Source struct {
	name    string
	allowed []string       // names of its own stable functions that may be called
	config  *pgconn.Config // as it was at first
	pool    *pool.Pool[*conn]
	reserve *pool.Pool[*conn]       // one more connection, for delegated calls while scans hold all the others
	dialect atomic.Pointer[dialect] // from the last Describe
	stamp   stamp

	zoneAliases sync.Map // a time zone's name to the one that the source knows
}

var (
	_ source.Database  = (*Source)(nil)
	_ source.Evaluator = (*Source)(nil)
	_ source.Finder    = (*Source)(nil)
)

// New returns a source for a URL or key=value string. It does not connect yet.
func New(name, connection string, options source.Options) (*Source, error) {
	role := options.Role
	if role.Name != "" {
		connection = asRole(connection, role)
	}
	return newSource(name, options, func() (*pgconn.Config, error) {
		config, err := parseConfig(connection)
		if err == nil && role.Name != "" && config.User != role.Name {
			return nil, errors.New("its connection string does not let the user be replaced")
		}
		return config, err
	})
}

func newSource(name string, options source.Options, configure func() (*pgconn.Config, error)) (*Source, error) {
	config, err := configure()
	if err != nil {
		return nil, fmt.Errorf("source %q: %w", name, err)
	}
	return &Source{
		name: name, allowed: options.Allowed, config: config,
		pool:    pool.New(options.Quota.Scans, options.Silence, opener(configure)),
		reserve: pool.New(options.Quota.Reserve, options.Silence, opener(configure)),
	}, nil
}

// Name implements catalog.Source.
func (s *Source) Name() string { return s.name }

// DefinesCollations implements catalog.Collating.
func (s *Source) DefinesCollations() {}

// Close implements source.Source.
func (s *Source) Close() {
	s.pool.Close()
	s.reserve.Close()
}

// Ping implements catalog.Remote.
func (s *Source) Ping(ctx context.Context) error {
	return s.translate(ctx, s.pool.Borrow(ctx, func(c *conn) error {
		_, err := c.exchange(ctx, "")
		return err
	}))
}

// Failing implements catalog.Remote.
func (s *Source) Failing() bool { return s.pool.Failing.Load() }

// Allotment implements source.Database.
func (s *Source) Allotment() *pool.Allotment { return s.pool.Allotment }

// Connect implements source.Source.
func (s *Source) Connect(ctx context.Context, slot pool.Slot) (source.Snapshot, error) {
	c, err := s.pool.Fill(ctx, slot)
	if err != nil {
		return nil, s.translate(ctx, err)
	}
	return &snapshot{Shared: drain.Share(c), source: s, main: c}, nil
}

const noSuchDatabase = "3D000"

// refusesLogin reports whether an error on connecting is one that waiting will not mend: a wrong role or database, a missing
// privilege, or a setting that the server or its pooler does not accept.
func refusesLogin(remote *pgconn.PgError) bool {
	return slices.Contains([]string{"22", "28", "3D", "42"}, remote.Code[:min(2, len(remote.Code))]) ||
		strings.HasPrefix(remote.Message, "unsupported startup parameter")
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
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, unusable := errors.AsType[misconfigured](err)
	if connecting || unusable {
		failure := pgerr.New(pgerr.UnableToConnect, "could not connect to source %q: %s", s.name, rootCause(err))
		_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if unusable || distrusted || answered && refusesLogin(remote) {
			return catalog.RefusalError{Err: failure}
		}
		return failure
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
