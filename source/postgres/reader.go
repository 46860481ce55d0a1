package postgres

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"pgsmj/algebra"
	"pgsmj/pgerr"
	"pgsmj/source"
	"pgsmj/source/pool"
	"pgsmj/value"
)

const (
	// An extra connection must not wait long for its locks. It could be queued behind an ALTER that is waiting for our
	// main connection, and the source cannot see that deadlock.
	extraLockTimeout = "SET LOCAL lock_timeout = '100ms';"
)

// reader is one statement's use of a snapshot.
type reader struct {
	source.Statement
	snapshot  *snapshot
	dialect   *dialect
	settings  string
	export    string // the snapshot's name, or empty if no other connection can join it
	freshness source.Freshness
	tables    []*algebra.Table
	pages     map[*algebra.Table]int // of the tables that may be read in ranges

	extras     chan *conn // idle connections other than the main one
	noExtras   atomic.Bool
	unfinished atomic.Int64 // queries not yet scanned, ranges that have not arrived, and streams that are looking for a connection
	released   sync.Once
}

func newReader(s *snapshot, statement source.Statement) *reader {
	r := &reader{
		Statement: statement, snapshot: s, dialect: s.source.dialect.Load(), settings: setCommands(statement.Settings),
		tables: statement.Tables(), pages: map[*algebra.Table]int{}, extras: make(chan *conn, s.source.pool.Size()),
	}
	r.unfinished.Store(int64(len(statement.Queries)))
	return r
}

// measure takes in what measureSQL said of some tables.
func (r *reader) measure(tables []*algebra.Table, measures [][]string) error {
	for i, table := range tables {
		if measures[i][1] == "t" {
			return pgerr.New(pgerr.SerializationFailure, `table "%s.%s" was rewritten after the snapshot was taken`,
				table.Schema, table.Name).WithHint("Run the statement again.")
		}
		r.pages[table], _ = strconv.Atoi(measures[i][0]) // NULL leaves one range, which is always right.
	}
	return nil
}

// Scan implements source.Reader.
func (r *reader) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	s := &scan{reader: r, query: query, parts: r.divide(query, restrictions)}
	if r.unfinished.Add(int64(len(s.parts))); !query.Repeated {
		r.release()
	}
	return s
}

// Freshness implements source.Reader.
func (r *reader) Freshness() source.Freshness { return r.freshness }

// Close implements source.Reader.
func (r *reader) Close() {
	r.released.Do(func() {
		for len(r.extras) > 0 {
			r.snapshot.source.pool.Put(<-r.extras)
		}
		if r.Alone {
			r.snapshot.Close()
		}
	})
}

// idle returns a connection that the statement has and is not using, or nil.
func (r *reader) idle() *conn {
	select {
	case c := <-r.snapshot.free:
		return c
	case c := <-r.extras:
		return c
	default:
		return nil
	}
}

// extra joins another connection to the snapshot, or returns nil if that cannot be done at once.
func (r *reader) extra(ctx context.Context) *conn {
	if r.export == "" || r.noExtras.Load() {
		return nil
	}
	others := r.snapshot.source.pool
	c, err := others.Take(ctx, 0)
	if err != nil {
		r.noExtras.Store(!errors.Is(err, pool.ErrBusy))
		return nil
	}
	script := importing(r.export) + r.settings + extraLockTimeout
	for _, table := range r.tables {
		script += "SELECT FROM " + tableName(table) + " LIMIT 0;" // Planning it locks its partitions and indexes too.
	}
	if _, err := c.exchange(ctx, script+savepoint); err != nil {
		r.noExtras.Store(true)
		others.Put(c)
		return nil
	}
	c.settings = r.settings
	return c
}

func (r *reader) giveBack(c *conn) {
	switch {
	case c == r.snapshot.main:
		r.snapshot.free <- c
	case c.IsClosed():
		r.snapshot.source.pool.Put(c)
	default:
		r.extras <- c
	}
}

// release counts a range as arrived, or undoes retain. The last one lets go of the source, however slowly the client then
// reads.
func (r *reader) release() {
	if r.unfinished.Add(-1) == 0 {
		r.Close()
	}
}

// scan hands a query's ranges to whichever streams have a connection.
type scan struct {
	reader  *reader
	query   *source.Query
	parts   []string // scripts
	next    atomic.Int64
	streams atomic.Int64
}

// Read implements source.Scan. The first stream waits for connections, and sees the scan through. The others only help
// while one is to be had.
func (s *scan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	r, first := s.reader, s.streams.Add(1) == 1
	var decoder *decoder
	for {
		c, statement, err := s.claim(ctx, first)
		if c == nil {
			return err
		}
		if decoder == nil {
			decoder = newDecoder(s.query, r.dialect, r.Settings)
		}
		t := r.startTransfer(ctx, c, statement, decoder.buffer)
		err = decoder.run(t, emit)
		if t.stop(); err != nil {
			return err
		}
	}
}

// claim returns a connection and a range to read on it, or no connection.
func (s *scan) claim(ctx context.Context, mayWait bool) (c *conn, statement string, err error) {
	r := s.reader
	// While we hold a count, the reader is not released under us.
	if !r.retain() {
		return nil, "", nil
	}
	defer r.release()
	if int(s.next.Load()) >= len(s.parts) {
		return nil, "", nil
	}
	extra := func() *conn { return r.extra(ctx) }
	if c = r.idle(); c == nil && len(s.parts) > 1 {
		c = extra()
	}
	if c == nil && mayWait {
		c, err = r.snapshot.await(ctx, r.extras, extra)
	}
	if c == nil {
		return nil, "", err
	}
	at := int(s.next.Add(1)) - 1
	if at >= len(s.parts) {
		r.giveBack(c)
		return nil, "", nil
	}
	return c, s.parts[at], nil
}

// retain adds to the count of unfinished work, unless it has reached zero.
func (r *reader) retain() bool {
	for {
		if count := r.unfinished.Load(); count == 0 || r.unfinished.CompareAndSwap(count, count+1) {
			return count > 0
		}
	}
}
