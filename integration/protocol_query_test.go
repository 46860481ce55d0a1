package integration

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgproto3/v2"

	"pgsmj/internal/base/value"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

const (
	allItems = "SELECT id, label, price FROM item ORDER BY id"
	// failingItems gets far enough to have sent rows.
	failingItems = "SELECT id, 1 / (id - 4000) FROM item"
)

func TestProtocolQueries(t *testing.T) {
	startServerPair(t).compare(t, anyWording, exchanges{
		"simple": {simple("SELECT 1", "VALUES (1, 'a'), (2, NULL)", "SELECT", "SELECT id FROM item WHERE id < 0",
			"SELECT 1; SHOW geqo; SELECT 'é'", allItems)},
		"extended":  {extended("SELECT"), extended(allItems), extended("SELECT id FROM item WHERE id < 0"), syncFrame},
		"positions": {simple("SELECT 'é€', nonesuch"), extended("SELECT 'é€' FROM nonesuch"), syncFrame},
		"inferred parameters": {extended("SELECT $1", "a"), extended("SELECT $1 + 1, $2 || 'b'", "1", "a"),
			extended("SELECT id FROM item WHERE label = $1 OR price < $2 ORDER BY id LIMIT $3", "item 9", "1", "10"),
			extended("SELECT id FROM item WHERE id = ANY($1) ORDER BY id", "{3,1}"), syncFrame},
		"declared parameters": {parseFrame("", "SELECT $1, $2 + 1", 20, 0, 25), describeFrame('S', ""),
			bindFrame("", "", "1", "2", "unused"), executeFrame("", 0), syncFrame},
		"bad parameters": {simple("SELECT $1::int", "SELECT $2::int"), parseFrame("", "SELECT $2::int"), syncFrame,
			extended("SELECT $1::int", "one"), syncFrame, extended("SELECT $1::text", "a\x00"), syncFrame},
		"formats per value": {parseFrame("", "SELECT $1::int, $2::int, $1::int"), encoded(&pgproto3.Bind{
			Parameters: [][]byte{{0, 0, 0, 7}, []byte("8")}, ParameterFormatCodes: []int16{1, 0},
			ResultFormatCodes: []int16{0, 1, 1},
		}), describeFrame('P', ""), executeFrame("", 0), syncFrame},
		"one statement, many arguments": {parseFrame("s", "SELECT label FROM item WHERE id = $1"), syncFrame,
			bindFrame("p", "s", "1"), bindFrame("q", "s", "2"), executeFrame("q", 0), executeFrame("p", 0), syncFrame},
		"row limits": {opened("p", allItems), executeFrame("p", 1), executeFrame("p", 2999), executeFrame("p", 1500),
			executeFrame("p", 1000), executeFrame("p", 1),
			opened("q", "VALUES (1), (2)"), executeFrame("q", 2), executeFrame("q", 2), syncFrame},
		"Sync closes a suspended portal": {opened("p", allItems), executeFrame("p", 2), syncFrame,
			executeFrame("p", 2), syncFrame},
		"two open portals": {simple("BEGIN"), opened("up", allItems), opened("down", allItems+" DESC"),
			executeFrame("up", 2), executeFrame("down", 2), syncFrame, simple("SELECT count(*) FROM item"),
			executeFrame("down", 2), closeFrame('P', "down"), executeFrame("up", 2), syncFrame,
			simple("COMMIT"), executeFrame("up", 2), syncFrame},
		"portals and savepoints": {simple("BEGIN"), opened("outer", allItems), opened("failing", failingItems),
			extended("SAVEPOINT s"), opened("inner", allItems), executeFrame("outer", 1), executeFrame("inner", 1),
			executeFrame("failing", 0), syncFrame, simple("ROLLBACK TO s"), executeFrame("outer", 1),
			executeFrame("inner", 1), syncFrame, simple("ROLLBACK TO s"), executeFrame("failing", 1), syncFrame},
		"errors mid-stream": {simple(failingItems+"; SELECT 1", "SELECT 2"), extended(failingItems),
			extended("SELECT 3"), syncFrame, simple("BEGIN", failingItems, "SELECT 4", "END", "SELECT 5")},
		"modes after a query": {simple("BEGIN; SELECT 1; SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY",
			"SET TRANSACTION READ WRITE", "END", "SELECT 1; BEGIN ISOLATION LEVEL SERIALIZABLE")},
		"search_path after Parse": {parseFrame("s", "SELECT count(*) FROM item"), extended("SET search_path = b"),
			bindFrame("", "s"), syncFrame, bindFrame("", "s"), executeFrame("", 0), syncFrame},
		"depth": {simple("SELECT 1"+strings.Repeat("+1", 100_000), "SELECT 1"+strings.Repeat("+1", 1000))},
		"statement_timeout": {simple("SET LOCAL statement_timeout = 500; TABLE slow", "SELECT 1", "BEGIN"),
			opened("p", "TABLE slow"), extended("SET LOCAL statement_timeout = 100"), executeFrame("p", 0), syncFrame},
	})
}

var parameterSamples = map[*value.Type]string{
	value.Int2: "-2", value.Int4: " 4", value.Int8: "8000000000", value.ObjectID: "4000000000",
	value.Float4: "0.1", value.Float8: "-1e300", value.Numeric: "-12345678901234567890.1200",
	value.Date: "1970-01-01 +00", value.Time: "23:59:59.5", value.Timestamp: "2024-02-29 01:02:03.456",
	value.TimestampTZ: "2024-02-29 01:02:03+05:30", value.Interval: "1 year -2 days 03:04:05",
	value.Bool: "yes", value.Char: "c", value.Text: "é€", value.Varchar: "", value.Bpchar: "pad  ", value.Name: "name",
	value.Bytea: `\x00ff`, value.UUID: "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
}

// Each type goes in as text, as binary and as NULL, declared and inferred, and comes out in both formats.
func TestProtocolParameterTypes(t *testing.T) {
	servers, reference := startServerPair(t), pgtest.Connect(t)
	all := exchanges{}
	for typ, text := range parameterSamples {
		oid := uint32(typ.OID)
		arguments := [][]byte{[]byte(text)}
		sent := reference.ExecParams(t.Context(), "SELECT $1", arguments, []uint32{oid}, nil, []int16{1}).Read()
		if sent.Err != nil {
			t.Fatal(sent.Err)
		}
		cast := `$1::pg_catalog."` + typ.Name + `"`
		declared, inferred := parseFrame("", "SELECT $1, $1", oid), parseFrame("", "SELECT "+cast+", "+cast)
		for _, parse := range []frames{declared, inferred} {
			all[typ.Name] = append(all[typ.Name], parse, describeFrame('S', ""))
			for i, argument := range [][]byte{[]byte(text), sent.Rows[0][0], nil} {
				all[typ.Name] = append(all[typ.Name], encoded(&pgproto3.Bind{
					Parameters: [][]byte{argument}, ParameterFormatCodes: []int16{int16(i % 2)},
					ResultFormatCodes: []int16{0, 1},
				}), describeFrame('P', ""), executeFrame("", 0), syncFrame)
			}
		}
	}
	servers.compare(t, anyWording, all)
}

// awaitSleeper returns once the slow view is being read, in the source or in the reference.
func (s serverPair) awaitSleeper(t *testing.T) {
	t.Helper()
	const sleepers = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname IN ($1, $2)"
	for deadline := time.Now().Add(patience / 4); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if len(pgtest.Query(t, s.monitor, sleepers, s.data.a, s.data.reference)) > 0 {
			return
		}
	}
	t.Fatal("the query never started")
}

// cancel returns once the server has acted on the request, which it shows by hanging up.
func (c *rawClient) cancel(url string) {
	conn := dialSocket(c.t, url)
	key := binary.BigEndian.Uint32(c.login.SecretKey)
	if _, err := conn.Write(encoded(&pgproto3.CancelRequest{ProcessID: c.login.PID, SecretKey: key})); err != nil {
		c.t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, conn)
}

func TestProtocolCancel(t *testing.T) {
	servers := startServerPair(t)
	servers.agree(t, func(url string) (replies []string) {
		client := dialRaw(t, url)
		client.wording = true
		for _, query := range []frames{simple("TABLE slow"), slices.Concat(extended("TABLE slow"), syncFrame)} {
			client.send(query)
			servers.awaitSleeper(t)
			client.cancel(url)
			replies = append(replies, client.repliesThrough("ReadyForQuery")...)
			servers.checkNothingLeft(t)
		}
		client.send(simple("SELECT 1"))
		return append(replies, client.repliesThrough("ReadyForQuery")...)
	})
}

func TestProtocolTimeoutOfAClientThatStopsReading(t *testing.T) {
	servers := startServerPair(t)
	servers.agree(t, func(url string) []string {
		client := dialRaw(t, url)
		client.wording = true
		client.send(simple("SET LOCAL statement_timeout = '1s'; TABLE endless"))
		replies := client.repliesThrough("RowDescription") // which comes with the first rows
		servers.checkNothingLeft(t)
		replies = append(replies, client.repliesThrough("ReadyForQuery")...)
		client.send(simple("SELECT 1"))
		return append(replies, client.repliesThrough("ReadyForQuery")...)
	})
}

// PostgreSQL by default does not notice a client that leaves before its first row, so there is nothing to compare with.
func TestProtocolDisconnect(t *testing.T) {
	servers := startServerPair(t)
	for name, start := range map[string]func(*testing.T, *rawClient){
		"before the first row": func(t *testing.T, client *rawClient) {
			client.send(simple("TABLE slow"))
			servers.awaitSleeper(t)
			client.send(encoded(&pgproto3.Terminate{}))
		},
		"among the rows": func(_ *testing.T, client *rawClient) {
			client.send(simple("TABLE endless"))
			client.repliesThrough("DataRow")
		},
		"with a portal suspended": func(_ *testing.T, client *rawClient) {
			client.send(simple("BEGIN ISOLATION LEVEL REPEATABLE READ"), opened("p", "TABLE endless"),
				executeFrame("p", 1), syncFrame)
			client.repliesThrough("PortalSuspended")
		},
	} {
		t.Run(name, func(t *testing.T) {
			client := dialRaw(t, servers.ours)
			start(t, client)
			if len(servers.busyBackends(t)) == 0 {
				t.Fatal("the source is not at work")
			}
			_ = client.conn.Close()
			servers.checkNothingLeft(t)
		})
	}
}
