package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
	"pgsmj/internal/source/drain"
)

const (
	// A connection idles while others of its statement read, and while the client does. --idle-timeout bounds that instead.
	begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0;"
	// Scans run after a savepoint, so that cancelling one does not cost the others their locks and snapshot.
	savepoint = "SAVEPOINT scan;"
	restore   = "ROLLBACK TO scan;"

	// snapshotTries bounds the snapshots that a statement takes in search of one that no table has been replaced since.
	snapshotTries = 5
)

// snapshot is a repeatable-read transaction on a main connection. Its readers add other connections, which import it.
type snapshot struct {
	*drain.Shared[*conn] // main
	source               *Source
	main                 *conn
	begun                bool
	imported             string // the name of the snapshot that it began with, if any
	export               string // the snapshot's name, once other connections can import it
	closed               sync.Once
}

// Close implements source.Snapshot.
func (s *snapshot) Close() { s.closed.Do(func() { s.source.pool.Put(s.main) }) }

// Open implements source.Snapshot.
func (s *snapshot) Open(ctx context.Context, statement source.Statement) (source.Reader, error) {
	if statement.Lookup != nil {
		return s.lookUp(ctx, statement)
	}
	c, err := s.Await(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	defer func() { s.Free <- c }()

	if s.begun && s.imported != statement.Imported {
		return nil, pgerr.New(pgerr.ActiveSQLTransaction, "pgsmj.snapshots cannot change once the transaction has read source %q", s.source.name)
	}
	r, first := newReader(s, statement), !s.begun
	for try := 1; ; try++ {
		err := s.start(ctx, r)
		if err == nil {
			return r, nil
		}
		if first { // Nothing has been read under this snapshot, so a newer one can take its place.
			s.begun, s.export = false, ""
			c.Rest()
		}
		_, replaced := errors.AsType[replacedError](err)
		wantsNewer := replaced && first && r.Imported == ""
		if try == snapshotTries || !wantsNewer && !s.source.learnsZone(ctx, r.Settings.Zone, err) {
			return nil, err
		}
	}
}

// start locks a statement's tables, and checks them against the catalog and the snapshot, in one round trip.
func (s *snapshot) start(ctx context.Context, r *reader) error {
	r.settings = s.source.setCommands(r.Settings, r.LockTimeout)
	script := s.script(r)
	describe := make([]string, len(r.tables))
	for i, table := range r.tables {
		describe[i] = "SELECT * FROM " + tableName(table)
	}
	s.begun, s.imported = true, r.Imported
	s.main.failed, s.main.settings = false, r.settings
	got, err := s.main.exchange(ctx, script, describe...)
	if err != nil {
		return r.startFailure(s.source.translate(ctx, err))
	}
	if replaced := got.labelled("replaced"); len(replaced) > 0 {
		return r.replaced(replaced[0][0])
	}
	for i, row := range got.labelled("table") {
		table := r.tables[i]
		if err := checkColumns(table, got.described[i]); err != nil {
			return err
		}
		if row[0] != "t" {
			return source.TableChanged(table)
		}
		r.oids[table] = row[1]
		r.pages[table], _ = strconv.Atoi(row[2]) // NULL leaves one range, which is always right.
	}
	for _, row := range got.labelled("freshness") {
		lag, _ := strconv.ParseFloat(row[2], 64) // NULL on a primary
		r.freshness = source.Freshness{Snapshot: row[0], Replica: row[1] == "t", Lag: time.Duration(lag * float64(time.Second))}
	}
	for _, row := range got.labelled("export") {
		s.export = row[0]
	}
	r.export = s.export
	return nil
}

// startFailure marks the errors that another try may avoid. A migration can take its locks in another order than we do.
func (r *reader) startFailure(err error) error {
	if pgerr.Is(err, pgerr.DeadlockDetected) {
		return replacedError{r.beingAltered()}
	}
	return staleIfMismatch(err)
}

// renewCaches has the server learn of the grants that were made since the transaction began. It does so when it takes a lock that it
// does not hold, but LOCK checks privileges before that.
const renewCaches = "SAVEPOINT renew; LOCK pg_catalog.pg_am IN ACCESS SHARE MODE; ROLLBACK TO renew; RELEASE renew;"

// script returns the commands that start a statement. verify.go explains their order.
func (s *snapshot) script(r *reader) (script string) {
	// What can fail runs after a savepoint too, since the client may roll back to one of its own and go on.
	switch {
	case !s.begun && r.Imported != "":
		script = importing(r.Imported) + savepoint
	case !s.begun:
		script = begin + savepoint
	case s.main.failed:
		script = restore
	}
	if s.begun {
		script += renewCaches
	}
	script += r.settings + lockCommand(r.tables) + catalogFirst
	lockedInTime := !s.begun && r.Imported == "" && !slices.ContainsFunc(r.tables, isLockedLate)
	if !lockedInTime {
		script += r.planCommands() + replacedSQL
	}
	for _, table := range r.tables {
		script += r.tableSQL(table)
	}
	if r.Profiled {
		script += r.dialect.freshnessSQL()
	}
	script += "RELEASE scan;"
	streams := 0
	for _, query := range r.Queries {
		streams += query.Streams
	}
	if streams > 1 && s.export == "" && r.dialect.canExport {
		script += "SELECT 'export', pg_catalog.pg_export_snapshot();"
	}
	return script + savepoint
}

// tableSQL returns whether a table is as the catalog has it, its OID, and its pages if it is to be read in ranges.
func (r *reader) tableSQL(table *algebra.Table) string {
	pages := "NULL"
	isDivided := func(query *source.Query) bool { return query.Streams > 1 && query.Tables[0] == table }
	switch {
	case !slices.ContainsFunc(r.Queries, isDivided):
	case table.Standalone:
		pages = pagesOf(oidOf(table))
	default:
		pages = fmt.Sprintf(largestPartitionSQL, oidOf(table), pagesOf("id"))
	}
	assumed := append(r.dialect.assumptions(table, r.Queries), structureSQL(table))
	return fmt.Sprintf("SELECT 'table', %s, %s, %s;", conjunction(assumed), oidOf(table), pages)
}

func pagesOf(relation string) string {
	return "pg_catalog.pg_relation_size(" + relation + "::pg_catalog.regclass) / pg_catalog.current_setting('block_size')::bigint"
}

// largestPartitionSQL measures only the partitions that the statement has locked, since measuring one locks it.
const largestPartitionSQL = `(WITH RECURSIVE family(id) AS (
    SELECT %s UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id)
  SELECT pg_catalog.max(%s) FROM family WHERE id IN (` + lockedSQL + `))`

// freshnessSQL takes the start of the transaction for that of its snapshot. Only a wait for a lock comes between them.
func (d *dialect) freshnessSQL() string {
	lag := "NULL"
	if d.knowsLag {
		lag = `CASE WHEN pg_catalog.pg_last_wal_receive_lsn() <= pg_catalog.pg_last_wal_replay_lsn() THEN 0
  ELSE pg_catalog.date_part('epoch', pg_catalog.now() - pg_catalog.pg_last_xact_replay_timestamp()) END`
	}
	return "SELECT 'freshness', pg_catalog.to_char(pg_catalog.now(), 'YYYY-MM-DD HH24:MI:SS.MSOF'), pg_catalog.pg_is_in_recovery(), " + lag + ";"
}
