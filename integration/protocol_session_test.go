package integration

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

const showModes = "SHOW transaction_isolation; SHOW transaction_read_only; SHOW transaction_deferrable"

func TestProtocolTransactions(t *testing.T) {
	startServerPair(t).compare(t, sameWording, exchanges{
		"pings":     {simple("", ";", " -- ping", "BEGIN", "SHOW nonesuch", "", "ROLLBACK")},
		"spellings": {simple("BEGIN WORK", "END", "START TRANSACTION", "ABORT", "BEGIN", "COMMIT AND NO CHAIN")},
		"warnings": {simple("COMMIT", "ROLLBACK", "BEGIN; BEGIN", "END", "SET LOCAL work_mem = 100", "SHOW work_mem",
			"SET TRANSACTION READ ONLY", "SET client_min_messages = error", "COMMIT")},
		"outside a block": {simple("SAVEPOINT a", "RELEASE a", "ROLLBACK TO a", "COMMIT AND CHAIN",
			"ROLLBACK AND CHAIN", "SHOW geqo; SAVEPOINT a", "SHOW geqo; COMMIT AND CHAIN")},
		"implicit block": {simple("SET a.b = 1; SHOW nonesuch; SET a.b = 2", "SHOW a.b",
			"SET a.b = 3; COMMIT; SET a.b = 4; SHOW nonesuch", "SHOW a.b", "SET a.b = 5; ROLLBACK; SHOW a.b",
			"SET LOCAL a.b = 6; SHOW a.b", "SHOW a.b", "SET a.b = 7; BEGIN; SET geqo = off", "ROLLBACK", "SHOW a.b")},
		"syntax errors": {simple("SET a.b = 'é€'; SHOW SHOW SHOW", "SHOW a.b", "SELECT 'é", "SELECT 1 +",
			"SELECT '\xff'", "SELECT 1::float(99)", "SELECT sum(1) OVER (ROWS UNBOUNDED FOLLOWING)", "SET a.b = $1",
			"BEGIN", "nonsense", "nonsense", "END")},
		"failed block": {simple("BEGIN", "SET TimeZone = 'Asia/Tokyo'", "SHOW nonesuch", "SHOW geqo", "SELECT 1",
			"BEGIN", "DELETE FROM item", "SAVEPOINT a", "ROLLBACK TO a", "COMMIT; SHOW TimeZone")},
		"savepoints": {simple("BEGIN; SET a.b = 1; SAVEPOINT a; SET a.b = 2; SAVEPOINT b; SET LOCAL a.b = 3; SAVEPOINT a",
			"SET DateStyle = German", "SHOW nonesuch", "RELEASE a", "ROLLBACK TO a; SHOW a.b", "RELEASE a; SHOW a.b",
			"ROLLBACK TO b; SHOW a.b", "ROLLBACK TO a; SHOW a.b", "RELEASE b", "ROLLBACK TO a", "COMMIT; SHOW a.b")},
		"modes": {simple("BEGIN ISOLATION LEVEL READ UNCOMMITTED, READ ONLY, DEFERRABLE", showModes, "RESET ALL",
			showModes, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE, READ WRITE", showModes, "END", showModes,
			"SET transaction_isolation = 'serializable'", showModes)},
		"default modes": {simple("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"+
			showModes, showModes, "BEGIN READ WRITE", showModes, "END", "RESET ALL", showModes)},
		"modes under a savepoint": {simple("BEGIN; SAVEPOINT a", "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE",
			"ROLLBACK TO a", "SET TRANSACTION NOT DEFERRABLE", "ROLLBACK TO a", "SET TRANSACTION READ ONLY; RELEASE a",
			showModes, "SET TRANSACTION READ ONLY; SAVEPOINT b; SET TRANSACTION READ WRITE", "END")},
		"chains": {simple("BEGIN ISOLATION LEVEL SERIALIZABLE, READ ONLY", "COMMIT AND CHAIN", showModes,
			"ROLLBACK AND CHAIN", showModes, "SHOW nonesuch", "COMMIT AND CHAIN", showModes, "END",
			"BEGIN READ ONLY", "ROLLBACK AND CHAIN", showModes, "END",
			"BEGIN READ ONLY", "SHOW nonesuch", "ROLLBACK AND CHAIN", showModes)},
		"resets": {parseFrame("s", "SHOW geqo"), syncFrame, simple("SET DateStyle = SQL", "BEGIN; DISCARD ALL", "END",
			"SHOW geqo; DISCARD ALL", "DISCARD PLANS", "DISCARD TEMPORARY", "DISCARD SEQUENCES", "UNLISTEN *",
			"UNLISTEN a", "SET SESSION AUTHORIZATION DEFAULT", "RESET SESSION AUTHORIZATION", "RESET ROLE",
			"SET ROLE NONE", "DISCARD ALL", "DEALLOCATE s")},
		"writes": {simple("SET default_transaction_read_only = on", "INSERT INTO item VALUES (0)",
			"UPDATE item SET id = 0", "DELETE FROM item", "TRUNCATE item", "COPY item FROM STDIN",
			"MERGE INTO item USING item i ON false WHEN MATCHED THEN DELETE", "SELECT 1 INTO t",
			"WITH d AS (DELETE FROM item) SELECT 1", "CREATE TEMP TABLE t ()", "CREATE TABLE t AS SELECT",
			"CREATE INDEX ON item (id)", "CREATE VIEW v AS SELECT", "CREATE TYPE e AS ENUM ()", "CREATE SCHEMA s",
			"ALTER TABLE item ADD c int", "ALTER TABLE item RENAME id TO k", "ALTER VIEW slow OWNER TO postgres",
			"DROP TABLE item", "DROP TEXT SEARCH PARSER p", "GRANT ALL ON item TO public", "REVOKE a FROM b",
			"COMMENT ON TABLE item IS ''")},
	})
}

// settingFrames sets each value in turn, and shows the result.
func settingFrames(name string, values ...string) (all []frames) {
	for _, text := range values {
		all = append(all, simple(fmt.Sprintf("SET %s = %s", name, text), "SHOW "+name))
	}
	return all
}

func TestProtocolSettings(t *testing.T) {
	servers := startServerPair(t)
	servers.compare(t, sameWording, exchanges{
		"durations": settingFrames("lock_timeout", "60000", "'1.5s'", "' 2 min '", "'0.0001d'", "'400us'", "1.5",
			"'010'", "'0x1F'", "'1e3'", "'5 S'", "'soon'", "''", "'25d'", "1, 2", "DEFAULT"),
		"sizes":    settingFrames("effective_cache_size", "1", "'1GB'", "'1.5MB'", "'100kB'", "'1TB'", "'1 mb'"),
		"integers": settingFrames("extra_float_digits", "3", "-15", "4", "'2'", "2.5", "'1ms'", "99999999999"),
		"reals":    settingFrames("cursor_tuple_fraction", "0.123456789", "1", "1e-7", "2", "'nan'", "'x'"),
		"booleans": settingFrames("enable_seqscan", "off", "TRUE", "'f'", "ye", "'of'", "o", "1", "2", "''"),
		"words": append(settingFrames(`"IntervalStyle"`, "ISO_8601", "'SQL_standard'", "iso"),
			settingFrames("synchronous_commit", "true", "local", "0")...),
		"DateStyle": settingFrames("datestyle", "German", "iso", "SQL, US", "'postgres, euro'", "ymd", "'default, sql'",
			"iso, sql", "dmy, mdy", "soon", "'iso,'", "''", "DEFAULT"),
		"search_path": settingFrames("search_path", "a, B", `"B", 'c d', "$user"`, "'a, b'", "''",
			"'user', 'name', 'int'", `'a"b'`, "1, '1a', 'é'"),
		"client_encoding": settingFrames("client_encoding", "'sql-ascii'", "'UNICODE'", "utf8", "klingon"),
		"custom": {simple("SHOW app.x", "SET App.X = 'Text'", "SHOW app.x", "SET app.x = -1.50", "SHOW app.x",
			"SET app.x FROM CURRENT", "RESET app.x", "SHOW app.x", "RESET app.y", "SHOW app.y", `SET "a..b" = 1`,
			`SET "a.1" = 1`, `SET "a.b." = 1`, "SET a.b.c = on", "SHOW a.b.c", "SET nonesuch = 1", "RESET nonesuch")},
		"fixed": {simple("SHOW max_identifier_length", "SHOW integer_datetimes", "SHOW server_encoding",
			"SET server_version = 1", "RESET is_superuser", "SET standard_conforming_strings = on")},
		"special spellings": {simple("SET TIME ZONE 'europe/paris'", "SHOW TIME ZONE", "SET TIME ZONE -7",
			"SET TIME ZONE 5.5", "SET TIME ZONE 'UTC+3'", "SET TIME ZONE 'Mars/Olympus'", "SET TIME ZONE LOCAL",
			"SET TIME ZONE 1", "RESET TIME ZONE", "SET NAMES 'SQL_ASCII'", "SET SCHEMA 'b'", "SHOW search_path",
			"SHOW TRANSACTION ISOLATION LEVEL", "SET XML OPTION CONTENT", "SET SESSION application_name TO psql")},
		"zones as intervals": {simple("SET TIME ZONE INTERVAL '-08:30' HOUR TO MINUTE",
			"SET TIME ZONE INTERVAL '2' HOUR", "SET TIME ZONE INTERVAL '90 minutes'",
			"SET TimeZone = 'interval ''1 day'''", "SET TIME ZONE INTERVAL 'x'")},
		"reports": {simple("SET TimeZone = 'UTC'", "BEGIN; SET LOCAL DateStyle = SQL; SET application_name = a",
			"COMMIT", "SET TimeZone = 'Asia/Tokyo'; RESET TimeZone", "RESET ALL")},
	})
	if pgtest.Cluster(t).Version() >= 17 {
		servers.compare(t, sameWording, exchanges{"since 17": {simple("SET work_mem = 1", "SET lock_timeout = -1",
			"SET application_name = 'é'", "RESET transaction_isolation", "SET scram_iterations = 1")}})
	}
}

func TestProtocolExtendedMessages(t *testing.T) {
	formats := func(arguments, results []int16) frames {
		return encoded(&pgproto3.Bind{
			Parameters: [][]byte{nil}, ParameterFormatCodes: arguments, ResultFormatCodes: results,
		})
	}
	startServerPair(t).compare(t, sameWording, exchanges{
		"utility":   {extended("SET DateStyle = SQL"), extended("SHOW datestyle"), syncFrame, syncFrame},
		"empty":     {extended(" -- ping"), executeFrame("", 0), syncFrame},
		"two texts": {extended("SHOW geqo; SHOW geqo"), syncFrame},
		"skip to Sync": {extended("SET a.b = 1"), extended("SHOW nonesuch"), extended("SET a.b = 2"),
			simple("SHOW geqo"), flushFrame, syncFrame, extended("SHOW a.b"), syncFrame},
		"statement lifetimes": {parseFrame("", "SHOW geqo"), parseFrame("s", "SHOW work_mem"), syncFrame,
			bindFrame("", ""), executeFrame("", 0), parseFrame("s", "SHOW work_mem"), syncFrame,
			simple("SHOW geqo"), bindFrame("", ""), syncFrame,
			bindFrame("p", "s"), closeFrame('S', "s"), closeFrame('S', "s"), executeFrame("p", 0),
			describeFrame('S', "s"), syncFrame, parseFrame("", "SHOW geqo"), parseFrame("", "nonsense"), syncFrame,
			describeFrame('S', ""), syncFrame},
		"deallocate": {parseFrame("a", ""), parseFrame("b", ""), extended("DEALLOCATE a"), bindFrame("", "a"),
			syncFrame, extended("DEALLOCATE PREPARE ALL"), bindFrame("", ""), bindFrame("", "b"), syncFrame},
		"portal lifetimes": {opened("p", "SHOW geqo"), syncFrame, executeFrame("p", 0), syncFrame,
			simple("BEGIN"), bindFrame("p", "p"), bindFrame("", "p"), syncFrame, simple("SHOW geqo"),
			executeFrame("p", 0), closeFrame('P', "p"), closeFrame('P', "p"), bindFrame("p", "p"), executeFrame("", 0),
			syncFrame, simple("END"), bindFrame("p", "p"), bindFrame("p", "p"), syncFrame,
			bindFrame("p", "p"), extended("COMMIT"), describeFrame('P', "p"), syncFrame},
		"row limits": {opened("show", "SHOW geqo"), executeFrame("show", 1), executeFrame("show", 1),
			executeFrame("show", 0), opened("set", "SET geqo = off"), executeFrame("set", 1), executeFrame("set", 1),
			syncFrame},
		"failed block": {simple("BEGIN"), opened("show", "SHOW geqo"), opened("end", "ROLLBACK"),
			parseFrame("set", "SET geqo = off"), extended("nonsense"), syncFrame, parseFrame("", "SHOW geqo"),
			syncFrame, parseFrame("", ""), bindFrame("", ""), syncFrame, describeFrame('S', "set"),
			describeFrame('S', "show"), syncFrame, describeFrame('P', "show"), syncFrame, bindFrame("", "show"),
			syncFrame, executeFrame("show", 0), syncFrame, executeFrame("end", 0), syncFrame, extended("COMMIT"),
			extended("SHOW geqo"), syncFrame},
		"blocks in a pipeline": {extended("SET a.b = 1"), extended("BEGIN"), extended("SAVEPOINT s"),
			extended("SET a.b = 2"), extended("ROLLBACK TO s"), extended("COMMIT"), extended("SET a.b = 3"),
			extended("nonsense"), syncFrame, extended("SHOW a.b"), extended("DISCARD ALL"), syncFrame,
			extended("DISCARD ALL"), extended("SHOW a.b"), syncFrame},
		"counts and formats": {parseFrame("", "SHOW geqo", 23), describeFrame('S', ""), bindFrame("", ""), syncFrame,
			formats([]int16{0, 0}, nil), syncFrame, formats([]int16{2}, nil), syncFrame, formats(nil, []int16{1, 1}),
			syncFrame, formats(nil, []int16{1}), describeFrame('P', ""), executeFrame("", 0), syncFrame,
			bindFrame("", "", "\xc3("), syncFrame, parseFrame("", "SHOW geqo", 0), syncFrame},
		"subtypes": {describeFrame('X', ""), syncFrame, closeFrame('X', ""), syncFrame},
		"stray copy messages": {encoded(&pgproto3.CopyData{Data: []byte("1")}), encoded(&pgproto3.CopyDone{}),
			encoded(&pgproto3.CopyFail{}), syncFrame},
	})
}

func TestProtocolMalformedMessages(t *testing.T) {
	frame := func(kind byte, body string) frames {
		return append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(4+len(body))), body...)
	}
	all := exchanges{
		"unknown type":     {frame('?', ""), syncFrame},
		"late password":    {frame('p', "secret\x00"), syncFrame},
		"negative length":  {frames("Q\x00\x00\x00\x03"), syncFrame},
		"Sync with a body": {simple("BEGIN"), frame('S', "?"), syncFrame},
	}
	for _, whole := range []frames{
		simple("SHOW geqo"), parseFrame("t", "SHOW geqo", 23), bindFrame("p", "s", "1"),
		describeFrame('S', "s"), executeFrame("p", 0), closeFrame('S', "s"),
	} {
		messages := []frames{parseFrame("s", "SHOW geqo", 23), syncFrame}
		for end := 5; end < len(whole); end++ {
			messages = append(messages, frame(whole[0], string(whole[5:end])), describeFrame('S', "s"), syncFrame)
		}
		all["each truncation of "+string(whole[:1])] = messages
	}
	servers := startServerPair(t)
	servers.compare(t, anyWording, all)

	t.Run("too long", func(t *testing.T) { // where PostgreSQL would wait for up to a gigabyte
		client := dialRaw(t, servers.ours)
		client.send(frames("Q\x10\x00\x00\x00"))
		if got := client.repliesThrough("closed"); got[0] != "Error FATAL 08P01 at 0" {
			t.Errorf("got %q", got)
		}
	})
}

func TestProtocolFlush(t *testing.T) {
	startServerPair(t).agree(t, func(url string) []string {
		client := dialRaw(t, url)
		client.send(extended("SET geqo = off"), flushFrame)
		replies := client.repliesThrough("CommandComplete")
		client.send(extended("nonsense"), flushFrame)
		return append(replies, client.repliesThrough("Error")...)
	})
}

func TestProtocolIdleTimeouts(t *testing.T) {
	startServerPair(t).agree(t, func(url string) (replies []string) {
		for _, sql := range []string{"SET idle_session_timeout = 1", "BEGIN; SET idle_in_transaction_session_timeout = 1"} {
			client := dialRaw(t, url)
			client.wording = true
			client.send(simple(sql))
			replies = append(replies, client.repliesThrough("closed")...)
		}
		return replies
	})
}
