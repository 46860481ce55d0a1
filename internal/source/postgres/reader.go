package postgres

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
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
	oids      map[*algebra.Table]string // that their names had when they were locked
	pages     map[*algebra.Table]int    // of the tables that may be read in ranges

	extras     *extras
	starved    atomic.Bool  // a pooler has had no server for a delegated call
	unfinished atomic.Int64 // queries not yet scanned, ranges that have not arrived, and streams that are looking for a connection
	released   sync.Once
}

func newReader(s *snapshot, statement source.Statement) *reader {
	r := &reader{
		Statement: statement, snapshot: s, dialect: s.source.dialect.Load(), tables: statement.Tables(),
		oids: map[*algebra.Table]string{}, pages: map[*algebra.Table]int{}, extras: newExtras(s.source.pool),
	}
	r.unfinished.Store(int64(len(statement.Queries)))
	return r
}

// Scan implements source.Reader.
func (r *reader) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	s := &scan{reader: r, query: query, parts: r.divide(query, restrictions), check: r.closingCheck(query), claimed: make(chan struct{})}
	r.unfinished.Add(int64(len(s.parts)))
	if !query.Repeated {
		r.release()
	}
	return s
}

// Freshness implements source.Reader.
func (r *reader) Freshness() source.Freshness { return r.freshness }

// Close implements source.Reader.
func (r *reader) Close() {
	r.released.Do(func() {
		r.extras.close()
		if r.Alone {
			r.snapshot.Close()
		}
	})
}

// idle returns a connection that the statement has and is not using, or nil.
func (r *reader) idle() *conn {
	select {
	case c := <-r.snapshot.Free:
		return c
	case c := <-r.extras.idle:
		return c
	default:
		return nil
	}
}

func (r *reader) giveBack(c *conn) {
	if c == r.snapshot.main {
		r.snapshot.Free <- c
	} else {
		r.extras.add(c)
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
	parts   []part
	check   []string      // that follows each
	claimed chan struct{} // closed once every part has a connection
	next    atomic.Int64
	streams atomic.Int64
}

// Read implements source.Scan. The first stream waits for connections, and sees the scan through. The others only help
// while one is to be had.
func (s *scan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	r := s.reader
	first := s.streams.Add(1) == 1
	var decoder *decoder
	for {
		c, claimed, commands, err := s.claim(ctx, first)
		if c == nil {
			return err
		}
		if decoder == nil {
			decoder = newDecoder(s.query, r.dialect, r.Settings)
		}
		t := r.startTransfer(ctx, c, claimed.request(decoder.formats(), commands), decoder.buffer)
		err = decoder.run(t, emit)
		t.stop()
		if err != nil {
			return s.explain(err)
		}
	}
}

// explain tells a grant that has been narrowed since the table was locked, which no lock prevents, from one that is lacking. Ranges
// need the whole table's, and the statement may need only some columns'.
func (s *scan) explain(err error) error {
	table := s.query.Tables[0]
	if len(s.parts) > 1 && table.Plain && pgerr.Is(err, pgerr.InsufficientPrivilege) && strings.Contains(err.Error(), table.Name) {
		return source.TableChanged(table)
	}
	return err
}

// claim returns a connection, a part to read on it and the commands to follow that, or no connection.
func (s *scan) claim(ctx context.Context, mayWait bool) (c *conn, _ part, commands []string, err error) {
	r := s.reader
	// While we hold a count, the reader is not released under us.
	if !r.retain() {
		return nil, part{}, nil, nil
	}
	defer r.release()
	if int(s.next.Load()) >= len(s.parts) {
		return nil, part{}, nil, nil
	}
	c = r.idle()
	switch {
	case c != nil:
	case mayWait:
		c, err = r.awaitConnection(ctx, len(s.parts) > 1)
	case len(s.parts) > 1:
		c = r.awaitExtra(ctx, s.claimed)
	}
	if c == nil {
		return nil, part{}, nil, err
	}
	at := int(s.next.Add(1)) - 1
	if at >= len(s.parts) {
		r.giveBack(c)
		return nil, part{}, nil, nil
	}
	if at == len(s.parts)-1 {
		close(s.claimed)
	}
	commands = s.check
	if r.isLastRead(c) {
		commands = append(slices.Clip(commands), "ROLLBACK")
	}
	return c, s.parts[at], commands, nil
}

// isLastRead reports whether the range that is being claimed can end the transaction too, which saves a round trip. The range
// and the claim are then all that is unfinished.
func (r *reader) isLastRead(c *conn) bool {
	return r.Alone && c == r.snapshot.main && r.unfinished.Load() == 2
}

// retain adds to the count of unfinished work, unless it has reached zero.
func (r *reader) retain() bool {
	for {
		if count := r.unfinished.Load(); count == 0 || r.unfinished.CompareAndSwap(count, count+1) {
			return count > 0
		}
	}
}
