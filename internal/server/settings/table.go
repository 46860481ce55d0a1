package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/engine"
)

type flags uint8

const (
	reported       flags = 1 << iota // clients are told of every change
	list                             // SET may give several values
	perTransaction                   // one of Modes
	unlisted                         // not in SHOW ALL
)

// setting defines one run-time parameter.
type setting struct {
	name        string
	initial     string // as SHOW prints it
	flags       flags
	description string
	parse       parser // nil if the setting cannot be changed
}

const (
	maxInt = math.MaxInt32

	serializable   = "serializable"
	repeatableRead = "repeatable read"
	readCommitted  = "read committed"
)

// The settings that other files single out.
var (
	isolationLevel = oneOf(nil, serializable, repeatableRead, readCommitted, "read uncommitted")

	isolation = &setting{"transaction_isolation", readCommitted, perTransaction,
		"This transaction's isolation level.", isolationLevel}
	readOnly = &setting{"transaction_read_only", off, perTransaction,
		"Whether this transaction was declared read-only. Writes are refused either way.", boolean(nil)}
	deferrable = &setting{"transaction_deferrable", off, perTransaction,
		"Whether this transaction was declared deferrable.", boolean(nil)}
	defaultIsolation = &setting{"default_transaction_isolation", readCommitted, 0,
		"The isolation level of new transactions.", isolationLevel}
	defaultReadOnly = &setting{"default_transaction_read_only", off, reported,
		"Whether new transactions are declared read-only.", boolean(nil)}
	defaultDeferrable = &setting{"default_transaction_deferrable", off, 0,
		"Whether new transactions are declared deferrable.", boolean(nil)}
	searchPath = &setting{"search_path", `"$user", public`, list,
		"Where bare names are looked up. Until it is set, in every source.", parseSearchPath}
	sessionAuthorization = &setting{"session_authorization", "", reported | unlisted,
		"The user who logged in.", parseSessionAuthorization}
)

var tuning = []*setting{
	{"pgsmj.pushdown", on, 0, "Whether sources are given more than plain column scans.",
		boolean(func(e *Effect, b bool) { e.Pushdown = b })},
	{"pgsmj.join_method", "auto", 0, "With merge, every equi-join is a sort-merge join.",
		oneOf(func(e *Effect, i int) { e.ForceMergeJoin = i == 1 }, "auto", "merge")},
	{"pgsmj.broadcast_threshold", fmt.Sprint(engine.DefaultBroadcastThreshold/memory.MB, "MB"), 0, "The largest input that a join hashes rather than sorts; -1 is none.",
		integer(func(e *Effect, n int) { e.BroadcastThreshold = int64(n) << 10 }, kilobytes, -1, maxInt)},
	{"pgsmj.force_spill", off, 0, "Whether sorts and buffers go to disk however small they are.",
		boolean(func(e *Effect, b bool) { e.ForceSpill = b })},
	{"pgsmj.sort_fan_in", strconv.Itoa(engine.DefaultFanIn), 0, "The most runs that are merged at once.",
		integer(func(e *Effect, n int) { e.FanIn = n }, count, 2, 1024)},
	{"pgsmj.background_merge", on, 0, "Whether runs are merged while input still arrives.",
		boolean(func(e *Effect, b bool) { e.BackgroundMerge = b })},
	{"pgsmj.spill_compression", off, 0, "Whether spilled blocks are compressed.",
		boolean(func(e *Effect, b bool) { e.SpillCompression = b })},
	{"pgsmj.workers", "0", 0, "The partitions that a query runs in; 0 is one per core.",
		integer(func(e *Effect, n int) { e.Workers = n }, count, 0, 64)},
	{"pgsmj.snapshots", "", list, "The exported snapshots to read PostgreSQL sources under, as source=name pairs.", parseSnapshots},
	{"pgsmj.progress_interval", "0", 0, "How often a running query sends a notice of its progress; 0 is never.",
		timeout(func(e *Effect) *time.Duration { return &e.ProgressInterval })},
}

// honored are PostgreSQL's settings that work as they do there.
var honored = []*setting{
	isolation, readOnly, deferrable, defaultIsolation, defaultReadOnly, defaultDeferrable,
	searchPath, sessionAuthorization,
	{"application_name", "", reported, "What the client calls itself.", parseApplicationName},
	{"client_encoding", "UTF8", reported, "The client's character set.", parseClientEncoding},
	{"TimeZone", "UTC", reported, "The zone in which timestamps are read and shown.", parseTimeZone},
	{"DateStyle", "ISO, MDY", reported | list, "How dates are shown, and the order of their fields.", parseDateStyle},
	{"IntervalStyle", "postgres", reported, "How intervals are shown.",
		oneOf(func(e *Effect, i int) { e.Values.IntervalStyle = datetime.IntervalStyle(i) },
			"postgres", "postgres_verbose", "sql_standard", "iso_8601")},
	{"extra_float_digits", "1", 0, "Above 0 floats are shown exactly; otherwise with that many fewer digits.",
		integer(func(e *Effect, n int) { e.Values.ExtraFloatDigits = n }, count, -15, 3)},
	{"bytea_output", "hex", 0, "How bytea is shown.",
		oneOf(func(e *Effect, i int) { e.Values.ByteaEscape = i == 0 }, "escape", "hex")},
	{"client_min_messages", "notice", 0, "The least severe message that the client is sent.",
		oneOf(storeMessageLevel, messageLevels...)},
	{"statement_timeout", "0", 0, "How long a statement may run; 0 is no limit.",
		timeout(func(e *Effect) *time.Duration { return &e.StatementTimeout })},
	{"lock_timeout", "0", 0, "How long a statement may wait for a lock at a source; 0 is no limit.",
		timeout(func(e *Effect) *time.Duration { return &e.LockTimeout })},
	{"transaction_timeout", "0", 0, "How long a transaction may last before its session is ended; 0 is no limit.",
		timeout(func(e *Effect) *time.Duration { return &e.TransactionTimeout })},
	{"idle_session_timeout", "0", 0, "How long a session may idle outside a transaction; 0 is no limit.",
		timeout(func(e *Effect) *time.Duration { return &e.IdleTimeout })},
	{"idle_in_transaction_session_timeout", "0", 0, "How long a session may idle in a transaction; 0 is no limit.",
		timeout(func(e *Effect) *time.Duration { return &e.IdleInTransactionTimeout })},
}

var messageLevels = []string{"debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"}

func storeMessageLevel(e *Effect, i int) {
	e.Notices, e.Warnings = i <= slices.Index(messageLevels, "notice"), i <= slices.Index(messageLevels, "warning")
}

// facts describe the server, and cannot be changed.
var facts = []*setting{
	{"server_version", "17.0", reported, "The version of PostgreSQL that pgsmj follows.", nil},
	{"server_version_num", "170000", 0, "The version of PostgreSQL that pgsmj follows, as a number.", nil},
	{"server_encoding", "UTF8", reported, "The character set of all text.", nil},
	{"integer_datetimes", on, reported, "Whether times are held as integers.", nil},
	{"in_hot_standby", off, reported, "Whether the server is a standby.", nil},
	{"is_superuser", off, reported | unlisted, "Whether the user is a superuser.", nil},
	{"max_identifier_length", "63", 0, "The longest name, in bytes.", nil},
	{"max_function_args", "100", 0, "The most arguments of a function.", nil},
	{"max_index_keys", "32", 0, "The most columns of an index.", nil},
	{"block_size", "8192", 0, "The size of a page, in bytes.", nil},
}

// pinned returns a setting that can change answers, and so takes only the values that mean its default.
func pinned(name string, flags flags, parse parser, allowed ...string) *setting {
	return &setting{name, allowed[0], flags, "pgsmj supports only the default.", only(parse, allowed...)}
}

var pinnedSettings = []*setting{
	pinned("standard_conforming_strings", reported, boolean(nil), on),
	pinned("array_nulls", 0, boolean(nil), on),
	pinned("transform_null_equals", 0, boolean(nil), off),
	pinned("quote_all_identifiers", 0, boolean(nil), off),
	pinned("default_with_oids", unlisted, boolean(nil), off),
	pinned("xmloption", 0, oneOf(nil, "content", "document"), "content"),
	pinned("xmlbinary", 0, oneOf(nil, "base64", "hex"), "base64"),
	pinned("timezone_abbreviations", 0, anyText, "Default"),
	pinned("lc_monetary", 0, anyText, "C", "POSIX"),
	pinned("lc_numeric", 0, anyText, "C", "POSIX"),
	pinned("lc_time", 0, anyText, "C", "POSIX"),
	pinned("role", unlisted, anyText, "none"),
}

// kept returns settings that clients and pg_dump set, and that cannot change an answer here.
func kept(initial string, flags flags, parse parser, names ...string) []*setting {
	result := make([]*setting, len(names))
	for i, name := range names {
		result[i] = &setting{name, initial, flags, "Accepted for compatibility; it has no effect.", parse}
	}
	return result
}

var keptSettings = slices.Concat(
	kept(on, 0, boolean(nil),
		"check_function_bodies", "escape_string_warning", "geqo", "jit", "parallel_leader_participation",
		"row_security", "synchronize_seqscans", "enable_async_append", "enable_bitmapscan", "enable_gathermerge",
		"enable_group_by_reordering", "enable_hashagg", "enable_hashjoin", "enable_incremental_sort",
		"enable_indexonlyscan", "enable_indexscan", "enable_material", "enable_memoize", "enable_mergejoin",
		"enable_nestloop", "enable_parallel_append", "enable_parallel_hash", "enable_partition_pruning",
		"enable_presorted_aggregate", "enable_seqscan", "enable_sort", "enable_tidscan"),
	kept(off, 0, boolean(nil), "enable_partitionwise_aggregate", "enable_partitionwise_join"),

	kept("0", 0, integer(nil, milliseconds, 0, maxInt),
		"client_connection_check_interval", "tcp_user_timeout"),
	kept("0", 0, integer(nil, seconds, 0, maxInt), "tcp_keepalives_idle", "tcp_keepalives_interval"),
	kept("0", 0, integer(nil, count, 0, maxInt), "tcp_keepalives_count"),
	kept("-1", 0, integer(nil, milliseconds, -1, maxInt), "log_min_duration_statement"),
	kept("4MB", 0, integer(nil, kilobytes, 64, maxInt), "work_mem"),
	kept("64MB", 0, integer(nil, kilobytes, 64, maxInt), "maintenance_work_mem"),
	kept("8MB", 0, integer(nil, pages, 100, maxInt/2), "temp_buffers"),
	kept("4GB", 0, integer(nil, pages, 1, maxInt), "effective_cache_size"),
	kept("8MB", 0, integer(nil, pages, 0, maxInt/3), "min_parallel_table_scan_size"),
	kept("512kB", 0, integer(nil, pages, 0, maxInt/3), "min_parallel_index_scan_size"),
	kept("8", 0, integer(nil, count, 1, maxInt), "from_collapse_limit", "join_collapse_limit"),
	kept("8", 0, integer(nil, count, 0, 1024), "max_parallel_workers"),
	kept("2", 0, integer(nil, count, 0, 1024), "max_parallel_workers_per_gather"),
	kept("12", 0, integer(nil, count, 2, maxInt), "geqo_threshold"),
	kept("1", 0, integer(nil, count, 0, 1000), "effective_io_concurrency"),
	kept("100", 0, integer(nil, count, 1, 10000), "default_statistics_target"),
	kept("4096", reported, integer(nil, count, 1, maxInt), "scram_iterations"),
	kept("0", unlisted, integer(nil, count, 0, 0), "ssl_renegotiation_limit"),

	kept("1", 0, cost, "seq_page_cost"),
	kept("4", 0, cost, "random_page_cost"),
	kept("0.01", 0, cost, "cpu_tuple_cost"),
	kept("0.005", 0, cost, "cpu_index_tuple_cost"),
	kept("0.0025", 0, cost, "cpu_operator_cost"),
	kept("1000", 0, cost, "parallel_setup_cost"),
	kept("0.1", 0, cost, "parallel_tuple_cost"),
	kept("100000", 0, realNumber(-1, math.MaxFloat64), "jit_above_cost"),
	kept("500000", 0, realNumber(-1, math.MaxFloat64), "jit_inline_above_cost", "jit_optimize_above_cost"),
	kept("0.1", 0, realNumber(0, 1), "cursor_tuple_fraction"),
	kept("2", 0, realNumber(1, 1000), "hash_mem_multiplier"),

	kept("auto", 0, oneOf(nil, "auto", "force_generic_plan", "force_custom_plan"), "plan_cache_mode"),
	kept("partition", 0, oneOf(nil, "partition", on, off), "constraint_exclusion"),
	kept("safe_encoding", 0, oneOf(nil, "safe_encoding", on, off), "backslash_quote"),
	kept(on, 0, oneOf(nil, "local", "remote_write", "remote_apply", on, off), "synchronous_commit"),
	kept("none", 0, oneOf(nil, "none", "ddl", "mod", "all"), "log_statement"),

	kept("", 0, anyText, "default_tablespace"),
	kept("", list, anyText, "temp_tablespaces", "restrict_nonsystem_relation_kind"),
	kept("heap", 0, anyText, "default_table_access_method"),
	kept("C", 0, anyText, "lc_messages"),
)

var cost = realNumber(0, math.MaxFloat64)

var builtins = slices.SortedFunc(
	slices.Values(slices.Concat(tuning, honored, facts, pinnedSettings, keptSettings)),
	func(a, b *setting) int { return strings.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })

var builtinByName = func() map[string]*setting {
	byName := make(map[string]*setting, len(builtins))
	for _, s := range builtins {
		byName[strings.ToLower(s.name)] = s
	}
	return byName
}()
