package adapter

import (
	"context"
	"errors"
	"sync/atomic"

	"pgsmj/catalog"
	"pgsmj/internal/source"
	"pgsmj/internal/source/drain"
	"pgsmj/internal/source/pool"
)

// Source is one database.
type Source struct {
	name      string
	flavor    Flavor
	pool      *pool.Pool[Conn]
	described atomic.Pointer[described]
}

var (
	_ source.Database        = (*Source)(nil)
	_ source.InexactFilterer = (*Source)(nil)
)

// New returns a source. It does not connect yet.
func New(name string, flavor Flavor, options source.Options) *Source {
	flavor = adjust(name, flavor, options)
	open := func(ctx context.Context, watch func(pool.Dial) pool.Dial) (Conn, error) {
		c, err := flavor.Connect(ctx, watch)
		if err != nil {
			return nil, connectError{err}
		}
		return c, nil
	}
	return &Source{name: name, flavor: flavor, pool: pool.New(options.Quota.Scans, options.Silence, open)}
}

// Name implements catalog.Source.
func (s *Source) Name() string { return s.name }

// Close implements catalog.Source.
func (s *Source) Close() { s.pool.Close() }

// Failing implements catalog.Remote.
func (s *Source) Failing() bool { return s.pool.Failing.Load() }

// Ping implements catalog.Remote.
func (s *Source) Ping(ctx context.Context) error {
	return s.translate(ctx, s.pool.Borrow(ctx, func(c Conn) error { return c.Ping(ctx) }))
}

// Address implements source.Database.
func (s *Source) Address() (server catalog.Server, role string) {
	server, role = s.flavor.Address()
	server.Name = s.name
	return server, role
}

// Allotment implements source.Database.
func (s *Source) Allotment() *pool.Allotment { return s.pool.Allotment }

// Connect implements source.Source.
func (s *Source) Connect(ctx context.Context, slot pool.Slot) (source.Snapshot, error) {
	c, err := s.pool.Fill(ctx, slot)
	if err != nil {
		return nil, s.translate(ctx, err)
	}
	return &snapshot{Shared: drain.Share(c), source: s, conn: c}, nil
}

// Estimate implements source.Dialect.
func (s *Source) Estimate(ctx context.Context, queries []*source.Query) []float64 {
	estimates := make([]float64, len(queries))
	ctx, cancel := context.WithTimeout(ctx, source.EstimateTimeout)
	defer cancel()
	c, err := s.pool.Take(ctx)
	if err != nil {
		return estimates
	}
	defer s.pool.Put(c)
	for i, query := range queries {
		if !query.Tables[0].IsView { // Explaining one may compute it.
			estimates[i] = c.Estimate(ctx, query.SQL)
		}
	}
	return estimates
}

// Check implements source.Database.
func (s *Source) Check(ctx context.Context, connections int) (findings []source.Finding) {
	err := s.pool.Borrow(ctx, func(c Conn) (err error) {
		findings, err = c.Check(ctx, connections)
		return err
	})
	if err == nil {
		return findings
	}
	remedy := "Check the address, and that the database is running and can be reached from here."
	if refusal, is := errors.AsType[*RefusalError](err); is {
		remedy = refusal.Remedy
	}
	return []source.Finding{source.Fail(remedy, "%v", s.translate(ctx, err))}
}
