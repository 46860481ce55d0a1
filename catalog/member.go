package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

// member is a source under one login, and what is known of it. If the login changes, it becomes another member.
type member struct {
	name       string
	key        string // the login's
	configured bool   // or else it is a server made in SQL
	source     Source // nil if the login could not be opened; the reading has the error
	remote     Remote // the source, if it is a Remote

	reading    atomic.Pointer[reading]
	background atomic.Pointer[backgroundRead]
	// When a statement last used it, and when the last successful reading began.
	usedAt, readAt atomic.Pointer[time.Time]
	versions       sync.Map // by name, the last that Confirm found

	turn     chan struct{} // a lock that a waiter can give up on; it is held to read the source, and guards failedAt
	failedAt time.Time     // when the last failure ended
}

// reading is what came of reading a source. After a failure, the description is the one from before, or nil. Its states are:
//
//	untried  no description and no error
//	up       a description and no error
//	down     an error, with the last description if there has been one
type reading struct {
	description *Description
	err         error
}

func newMember(name string, login Login, configured bool) *member {
	source, err := login.Open()
	m := &member{name: name, key: login.Key, configured: configured, source: source, turn: make(chan struct{}, 1)}
	m.remote, _ = source.(Remote)
	m.reading.Store(&reading{err: err})
	m.usedAt.Store(new(time.Time))
	m.readAt.Store(new(time.Time))
	return m
}

// closeAllBut closes the members that are not to be kept.
func closeAllBut(members, kept []*member) {
	for _, m := range members {
		if m.remote != nil && !slices.Contains(kept, m) {
			m.remote.Close()
		}
	}
}

// isDown reports whether m has yet to be read, or failed when it was last tried.
func (m *member) isDown() bool {
	r := m.reading.Load()
	return r.description == nil || r.err != nil
}

func (m *member) isFailing() bool { return m.remote != nil && m.remote.Failing() }

func (m *member) isCollating() bool {
	_, is := m.source.(Collating)
	return is
}

func (m *member) isUntried() bool { return *m.reading.Load() == reading{} }

// ping records it if the source does not answer soon. Only a reading records that it is back.
func (m *member) ping(ctx context.Context) {
	if m.remote == nil {
		return
	}
	last := m.reading.Load()
	limited, cancel := context.WithTimeoutCause(ctx, sourceTimeout,
		pgerr.New(pgerr.UnableToConnect, "could not connect to source %q: it did not answer within %s", m.name, sourceTimeout))
	defer cancel()
	if err := m.remote.Ping(limited); err != nil && ctx.Err() == nil {
		m.reading.CompareAndSwap(last, &reading{last.description, err})
	}
}

// read reads the source, unless that has been tried since the given time.
func (m *member) read(ctx context.Context, registry *Registry, defined *definition.Set, since time.Time) error {
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	start, last := time.Now(), m.reading.Load()
	if m.source == nil || !m.readAt.Load().Before(since) || !m.failedAt.Before(since) {
		return last.err
	}
	reusable := last.description
	if m.hasStandIn(registry) {
		reusable = nil
	}
	d, err := m.source.Describe(ctx, registry, reusable)
	switch {
	case err == nil:
		if d != last.description {
			m.adopt(ctx, d, registry, defined)
		}
		m.readAt.Store(&start)
		m.reading.Store(&reading{description: d})
	case ctx.Err() == nil:
		m.failedAt = time.Now()
		m.reading.Store(&reading{last.description, err})
	}
	return err
}

// adopt readies a new description for catalogs to be assembled from.
func (m *member) adopt(ctx context.Context, d *Description, registry *Registry, defined *definition.Set) {
	if d.Details != nil {
		keepViewInputs(ctx, m.name, d, defined)
		return
	}
	for _, table := range d.Tables {
		registry.NameTable(table)
	}
	collateByDefault(d, registry)
}

func collateByDefault(d *Description, registry *Registry) {
	if d.Collations != nil {
		return
	}
	d.Collations = []*collate.Collation{registry.Collation(newUnicodeDefault())}
	for _, table := range d.Tables {
		for _, a := range table.Attributes {
			if a.Type.Collatable && !a.Collation.IsEnum() {
				a.Collation = d.Collations[0]
			}
		}
	}
}

// same reports whether two readings make the same catalog.
func (r *reading) same(other *reading) bool {
	return r.description == other.description && (r.description != nil || fmt.Sprint(r.err) == fmt.Sprint(other.err))
}

// failure says why a reading has no description.
func (r *reading) failure(source string) *pgerr.Error {
	if r.err == nil {
		return pgerr.New(pgerr.UnableToConnect, "source %q has not answered yet", source)
	}
	return unreachable(r.err)
}

// unreachable gives a SQLSTATE to a mistake in a source's settings, whose error starts with the source's name.
func unreachable(err error) *pgerr.Error {
	if known, is := errors.AsType[*pgerr.Error](err); is {
		return known
	}
	return pgerr.New(pgerr.UnableToConnect, "could not connect to %v", err)
}
