package postgres

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
)

// A snapshot does not cover what a name refers to, nor which file holds a table. If
//
//	BEGIN; TRUNCATE t; INSERT INTO t …; COMMIT
//
// commits after the snapshot is taken and before t is locked, then t reads as empty: neither its old rows nor its new ones. So:
//
//  1. What can be is locked before the snapshot. For ordinary tables, that is all there is to do.
//  2. The rest cannot be: a table with only column grants, the tables under a view or a policy, and the partitions that a filter
//     needs. Planning the queries locks just those. Then each locked table is compared with the snapshot's record of it, and if one
//     has been replaced, the statement takes another snapshot.
//  3. A scan may still meet a table that was not locked then: a function's, a partition attached since, or one whose schema was
//     swapped, which takes no lock. So each scan ends with a check too, and fails with 40001.

// lockCommand locks the tables that can be, and none of their partitions.
func lockCommand(tables []*algebra.Table) string {
	var names []string
	for _, table := range tables {
		switch {
		case table.Lockable && table.Standalone: // A child that it has just gained must be locked too.
			names = append(names, tableName(table))
		case table.Lockable:
			names = append(names, "ONLY "+tableName(table))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "LOCK " + strings.Join(names, ", ") + " IN ACCESS SHARE MODE;"
}

// isLockedLate reports whether reading a table takes a lock that lockCommand does not.
func isLockedLate(table *algebra.Table) bool { return !table.Lockable || !table.Standalone }

// planCommands takes the locks that the statement's queries need, on indexes too.
func (r *reader) planCommands() (script string) {
	for _, query := range r.Queries {
		script += "EXPLAIN (COSTS off, FORMAT json) " + query.SQL + ";"
	}
	return script
}

// lockedSQL lists the users' relations that this transaction has locked.
const lockedSQL = `SELECT relation FROM pg_catalog.pg_locks
  WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND relation >= '16384'`

// replacedSQL names a locked relation that is no longer as the snapshot has it. The catalog's tables show the snapshot, and its
// functions show the present.
//
// A new partition is harmless, since none of its rows is visible, unless another has made way for it. A catalog row has been changed
// since the snapshot if the transaction in its xmax has committed. That number lacks an epoch, so it is counted from the snapshot.
const replacedSQL = `WITH locked AS (` + lockedSQL + `),
ended(relation, xmax) AS (
  SELECT inhparent, xmax FROM pg_catalog.pg_inherits WHERE inhparent = ANY (ARRAY(TABLE locked))
  UNION ALL SELECT ev_class, xmax FROM pg_catalog.pg_rewrite WHERE ev_class = ANY (ARRAY(TABLE locked))
  UNION ALL SELECT polrelid, xmax FROM pg_catalog.pg_policy WHERE polrelid = ANY (ARRAY(TABLE locked)))
SELECT 'replaced', relation::pg_catalog.regclass FROM (
  SELECT relation FROM locked LEFT JOIN pg_catalog.pg_class c ON c.oid = relation,
    LATERAL (SELECT NULLIF(pg_catalog.pg_partition_root(relation::pg_catalog.regclass)::pg_catalog.oid, relation)) p(root)
  WHERE CASE
    WHEN c.oid IS NULL THEN pg_catalog.pg_get_indexdef(relation) IS NULL AND (root IN (TABLE locked)) IS NOT TRUE
    WHEN relkind IN ('i', 'I', 'S', 't') THEN false
    ELSE relfilenode <> pg_catalog.pg_relation_filenode(relation::pg_catalog.regclass) OR relispartition <> (root IS NOT NULL)
      OR (pg_catalog.pg_identify_object(c.tableoid, relation, 0)).identity <> (
        SELECT pg_catalog.quote_ident(nspname::pg_catalog.text) || '.' || pg_catalog.quote_ident(relname::pg_catalog.text)
        FROM pg_catalog.pg_namespace n WHERE n.oid = relnamespace) END
  UNION ALL
  SELECT relation FROM ended, pg_catalog.txid_snapshot_xmin(pg_catalog.txid_current_snapshot()) oldest,
    LATERAL (SELECT (xmax::pg_catalog.text::bigint - oldest) & 4294967295) l(later)
  WHERE CASE WHEN xmax <> '0' AND later < 2147483648 THEN pg_catalog.txid_status(oldest + later) = 'committed' END) r
LIMIT 1;`

// redirectedSQL names a table if a scan has read another under its name. It is given the name's present OID and its earlier one.
const redirectedSQL = `SELECT 'replaced', %[1]s::pg_catalog.regclass FROM pg_catalog.pg_lock_status()
  WHERE %[1]s <> '%[2]s' AND pid = pg_catalog.pg_backend_pid() AND relation = %[1]s;`

// closingCheck returns the commands that follow each part of a scan. They return a row only if its rows are not to be trusted.
func (r *reader) closingCheck(query *source.Query) (commands []string) {
	readsOthers := func(table *algebra.Table) bool { return !table.Standalone }
	if slices.ContainsFunc(query.Tables, readsOthers) || algebra.ContainsExpr(query.Plan, callsOwnFunction) {
		commands = append(commands, replacedSQL)
	}
	for _, table := range query.Tables {
		commands = append(commands, fmt.Sprintf(redirectedSQL, oidOf(table), r.oids[table]))
	}
	return commands
}

// oidOf returns SQL for the OID that a table's name has at present, or NULL.
func oidOf(table *algebra.Table) string {
	return "pg_catalog.to_regclass(" + literal(tableName(table)) + ")::pg_catalog.oid"
}

// replacedError is the failure of a snapshot that is older than one of its tables.
type replacedError struct{ error }

func (e replacedError) Unwrap() error { return e.error }

func (r *reader) replaced(relation string) error {
	taken, remedy := "taken", "Run the statement again."
	switch {
	case r.Imported != "":
		taken, remedy = "exported", "Export another."
	case !r.Alone:
		remedy = "Run the transaction again."
	}
	return replacedError{pgerr.New(pgerr.SerializationFailure, "table %s of source %q was made or rewritten after the snapshot was %s",
		relation, r.dialect.source, taken).WithHint("%s", remedy)}
}

func (r *reader) beingAltered() error {
	return pgerr.New(pgerr.SerializationFailure, "a table of source %q is being altered", r.dialect.source).WithHint("Run the statement again.")
}
