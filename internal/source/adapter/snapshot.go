package adapter

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/source"
	"pgsmj/internal/source/drain"
)

// snapshot is a transaction. No other connection can share it, so its scans take turns.
type snapshot struct {
	*drain.Shared[Conn]
	source *Source
	conn   Conn
	taken  time.Time
	closed sync.Once
}

// Close implements source.Snapshot.
func (s *snapshot) Close() { s.closed.Do(func() { s.source.pool.Put(s.conn) }) }

func (s *snapshot) endTurn() { s.Free <- s.conn }

// lockRoundTrips allows for the time that taking a lock takes when nobody is in the way.
const lockRoundTrips = 250 * time.Millisecond

var errLockTimeout = pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")

// Open implements source.Snapshot.
func (s *snapshot) Open(ctx context.Context, statement source.Statement) (source.Reader, error) {
	if _, err := s.Await(ctx, nil, nil); err != nil {
		return nil, err
	}
	defer s.endTurn()
	if statement.LockTimeout > 0 { // MySQL's own timeout counts whole seconds.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, statement.LockTimeout+lockRoundTrips, errLockTimeout)
		defer cancel()
	}
	if err := s.lock(ctx, statement); err != nil {
		return nil, s.source.translate(ctx, cmp.Or(s.conn.Verify(), err))
	}
	r := &reader{Statement: statement, snapshot: s}
	r.unfinished.Store(int64(len(statement.Queries)))
	return r, nil
}

// lock locks a statement's tables, and checks that they still match the catalog.
func (s *snapshot) lock(ctx context.Context, statement source.Statement) error {
	tables := statement.Tables()
	var names []string
	for _, table := range tables {
		names = append(names, table.RemoteName)
	}
	if err := s.conn.Lock(ctx, names, statement.Alone); err != nil {
		return err
	}
	if s.taken.IsZero() {
		s.taken = time.Now()
	}
	for _, table := range tables {
		fields, err := s.conn.Fields(ctx, table.RemoteName)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(table.Attributes, fields, isStill) || !keepsPrimaryKey(table, fields) {
			return source.ColumnsChanged(table)
		}
	}
	return nil
}

// keepsPrimaryKey reports whether the key that GROUP BY may have relied on is still the table's.
func keepsPrimaryKey(table *algebra.Table, fields []Field) bool {
	return table.PrimaryKey == nil || slices.EqualFunc(table.Attributes, fields, func(a *algebra.Attribute, f Field) bool {
		return slices.Contains(table.PrimaryKey, a) == f.InPrimaryKey
	})
}

func isStill(a *algebra.Attribute, f Field) bool {
	return a.RemoteName == f.Name && a.Declaration == f.Declaration && (f.NotNull || !a.NotNull)
}

// reader is one statement's use of a snapshot.
type reader struct {
	source.Statement
	snapshot   *snapshot
	unfinished atomic.Int64 // queries that may yet need the connection
}

// Freshness implements source.Reader.
func (r *reader) Freshness() source.Freshness {
	return source.Freshness{Snapshot: string(datetime.AppendTimestampTZ(nil, datetime.FromTime(r.snapshot.taken.Round(time.Millisecond)), &r.Settings.Settings))}
}

// Close implements source.Reader.
func (r *reader) Close() {
	if r.Alone {
		r.snapshot.Close()
	}
}

// Scan implements source.Reader.
func (r *reader) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	return &scan{reader: r, query: query, parts: divide(r.snapshot.source.flavor, query, restrictions)}
}

// scan is a query's result, as that of some statements one after another.
type scan struct {
	*reader
	query *source.Query
	parts []statement
}

// Read implements source.Scan. No table is splittable, so there is one stream.
func (s *scan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	// The last query lets go of the source as soon as its rows have arrived, however slowly the client then reads.
	arrived := sync.OnceFunc(func() {
		if !s.query.Repeated && s.unfinished.Add(-1) == 0 {
			s.Close()
		}
	})
	defer arrived()
	for i, part := range s.parts {
		if _, err := s.snapshot.Await(ctx, nil, nil); err != nil {
			return err
		}
		t := &transfer{snapshot: s.snapshot, statement: part, types: algebra.Types(s.query.Columns), arrived: func() {}}
		if i == len(s.parts)-1 {
			t.arrived = arrived
			t.statement.Last = s.Alone && !s.query.Repeated && s.unfinished.Load() == 1
		}
		if err := t.run(ctx, s.Store, emit); err != nil {
			return err
		}
	}
	return nil
}
