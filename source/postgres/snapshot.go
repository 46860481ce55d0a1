package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/algebra"
	"pgsmj/pgerr"
	"pgsmj/source"
	"pgsmj/value"
)

const (
	begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
	// Scans run after a savepoint, so that cancelling one does not cost the others their locks and snapshot.
	savepoint = "SAVEPOINT scan;"
	restore   = "ROLLBACK TO scan;"

	// patience is how long to wait for the main connection before looking for another. A small table is read sooner than
	// a connection is set up.
	patience = 5 * time.Millisecond
)

// snapshot is a repeatable-read transaction on a main connection. Its readers add other connections, which import it.
type snapshot struct {
	source   *Source
	main     *conn
	free     chan *conn               // holds main while nobody is using it
	user     atomic.Pointer[transfer] // the last COPY started on main
	begun    bool
	imported string // the name of the snapshot that it began with, if any
	export   string // the snapshot's name, once other connections can import it
	closed   sync.Once
}

func newSnapshot(s *Source, main *conn) *snapshot {
	snap := &snapshot{source: s, main: main, free: make(chan *conn, 1)}
	snap.free <- main
	return snap
}

// Close implements source.Snapshot.
func (s *snapshot) Close() { s.closed.Do(func() { s.source.pool.Put(s.main) }) }

// await waits for the main connection, or for one from others. Now and then it gives elsewhere a chance to find one.
//
// Whoever has the main connection may be a scan whose consumer is waiting, however indirectly, for our caller. So a scan
// that has stalled is made to drain into a buffer.
func (s *snapshot) await(ctx context.Context, others <-chan *conn, elsewhere func() *conn) (*conn, error) {
	for delay := patience; ; delay = min(2*delay, source.Stall) {
		select {
		case c := <-s.free:
			return c, nil
		case c := <-others:
			return c, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(delay):
		}
		if c := elsewhere(); c != nil {
			return c, nil
		}
		if t := s.user.Load(); t != nil {
			t.drainIfStalled()
		}
	}
}

// Open implements source.Snapshot.
func (s *snapshot) Open(ctx context.Context, statement source.Statement) (source.Reader, error) {
	if statement.Lookup != nil {
		return s.lookUp(ctx, statement)
	}
	c, err := s.await(ctx, nil, func() *conn { return nil })
	if err != nil {
		return nil, err
	}
	defer func() { s.free <- c }()

	if s.begun && s.imported != statement.Imported {
		return nil, pgerr.New(pgerr.ActiveSQLTransaction, "pgsmj.snapshots cannot change once the transaction has read source %q", s.source.name)
	}
	r := newReader(s, statement)
	script, measured := s.script(r)
	describe := make([]string, len(r.tables))
	for i, table := range r.tables {
		describe[i] = "SELECT * FROM " + tableName(table)
	}
	s.begun, s.imported, c.failed, c.settings = true, r.Imported, false, r.settings
	got, err := c.exchange(ctx, script, describe...)
	if err != nil {
		err = s.source.translate(ctx, err)
		if pgerr.Is(err, pgerr.UndefinedTable) || pgerr.Is(err, pgerr.InvalidSchemaName) {
			err = fmt.Errorf("%w: %w", source.ErrStale, err)
		}
		return nil, err
	}
	for i, table := range r.tables {
		if err := checkColumns(table, got.described[i]); err != nil {
			return nil, err
		}
	}
	rest := got.rows[len(measured):]
	if statement.Imported != "" {
		if rewritten := rest[0][0]; rewritten != "" {
			return nil, pgerr.New(pgerr.SerializationFailure, "table %s of source %q was made or rewritten after the snapshot was exported",
				rewritten, s.source.name).WithHint("Export another.")
		}
		rest = rest[1:]
	}
	if statement.Profiled {
		lag, _ := strconv.ParseFloat(rest[0][2], 64) // NULL on a primary
		r.freshness = source.Freshness{Snapshot: rest[0][0], Replica: rest[0][1] == "t", Lag: time.Duration(lag * float64(time.Second))}
		rest = rest[1:]
	}
	if len(rest) > 0 {
		s.export = rest[0][0]
	}
	r.export = s.export
	return r, r.measure(measured, got.rows)
}

// script returns the commands that start a statement, and the tables that they measure, one row each.
func (s *snapshot) script(r *reader) (script string, measured []*algebra.Table) {
	// What can fail runs after a savepoint too, since the client may roll back to one of its own and go on.
	switch {
	case !s.begun && r.Imported != "":
		script = importing(r.Imported) + savepoint
	case !s.begun:
		script = begin + savepoint
	case s.main.failed:
		script = restore
	}
	script += r.settings

	// Locks come before the first query, which takes the snapshot: a table rewritten in between would read as empty.
	var lockable []string
	streams := 0
	for _, table := range r.tables {
		if table.Lockable {
			lockable = append(lockable, tableName(table))
		}
	}
	if len(lockable) > 0 {
		script += "LOCK " + strings.Join(lockable, ", ") + " IN ACCESS SHARE MODE;"
	}
	for _, query := range r.Queries {
		streams += query.Streams
		for _, table := range query.Tables {
			if (query.Streams > 1 || !table.Lockable) && !slices.Contains(measured, table) {
				measured = append(measured, table)
			}
		}
	}
	for _, table := range measured {
		script += fmt.Sprintf(measureSQL, literal(tableName(table)))
	}
	if r.Imported != "" {
		script += rewrittenSQL
	}
	if r.Profiled {
		script += freshnessSQL
	}
	script += "RELEASE scan;"
	if streams > 1 && s.export == "" && r.dialect.canExport {
		script += "SELECT pg_catalog.pg_export_snapshot();"
	}
	return script + savepoint, measured
}

// measureSQL returns the pages in the largest of a table's partitions, and whether an ordinary table among them has been
// rewritten since the snapshot, which can happen to one that we may not lock. Taking a relation's size waits for that.
const measureSQL = `WITH RECURSIVE family(id) AS (SELECT %s::pg_catalog.regclass::pg_catalog.oid
  UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id)
SELECT pg_catalog.max(pg_catalog.pg_relation_size(id)) / pg_catalog.current_setting('block_size')::int,
  pg_catalog.bool_or(relkind = 'r' AND relfilenode <> pg_catalog.pg_relation_filenode(id))
FROM family JOIN pg_catalog.pg_class ON oid = id;`

// freshnessSQL takes the start of the transaction for that of its snapshot. Only a wait for a lock comes between them.
const freshnessSQL = `SELECT pg_catalog.to_char(pg_catalog.now(), 'YYYY-MM-DD HH24:MI:SS.MSOF'), pg_catalog.pg_is_in_recovery(),
  CASE WHEN pg_catalog.pg_last_wal_receive_lsn() <= pg_catalog.pg_last_wal_replay_lsn() THEN 0
  ELSE pg_catalog.date_part('epoch', pg_catalog.now() - pg_catalog.pg_last_xact_replay_timestamp()) END;`

// checkColumns compares a table, as the source describes it under our lock, with the catalog. COPY carries no types, so a
// change would otherwise be misread.
func checkColumns(table *algebra.Table, fields []field) error {
	same := slices.EqualFunc(table.Attributes, fields, func(a *algebra.Attribute, f field) bool {
		return f == field{name: a.Name, typ: a.RemoteType, typmod: a.Typmod}
	})
	if same {
		return nil
	}
	return source.ColumnsChanged(table)
}

// setCommands passes on the settings that the text of values, and a view's or filter's results, depend on.
func setCommands(s *value.Settings) string {
	settings := [][2]string{
		{"TimeZone", s.Zone.Name()},
		{"DateStyle", [...]string{"ISO", "SQL", "Postgres", "German"}[s.DateStyle] + [...]string{",MDY", ",DMY", ",YMD"}[s.DateOrder]},
		{"IntervalStyle", [...]string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}[s.IntervalStyle]},
		{"extra_float_digits", strconv.Itoa(s.ExtraFloatDigits)},
		{"bytea_output", [...]string{"hex", "escape"}[value.Truth(s.ByteaEscape)]},
		// A session cannot change these. Fixing them also lets one source read the money that another wrote.
		{"lc_monetary", "C"}, {"lc_numeric", "C"}, {"lc_time", "C"}, {"xmloption", "content"}, {"xmlbinary", "base64"},
	}
	var script strings.Builder
	for _, setting := range settings {
		script.WriteString("SET LOCAL " + setting[0] + " = " + literal(setting[1]) + ";")
	}
	return script.String()
}
