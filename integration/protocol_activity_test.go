package integration

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgproto3/v2"
	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

func connectWith(t *testing.T, config *pgconn.Config) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestSessionsSignalEachOther(t *testing.T) {
	servers := startServerPair(t)
	servers.agree(t, func(url string) []string {
		target, other := dialRaw(t, url), connectWith(t, protocolConfig(t, url))
		target.wording = true
		target.send(simple(fmt.Sprint("BEGIN; SELECT pg_backend_pid() = ", target.login.PID)))
		seen := target.repliesThrough("ReadyForQuery")
		seen = append(seen, pgtest.Query(t, other, "SELECT pg_cancel_backend(0), pg_terminate_backend(0), pg_cancel_backend($1)",
			fmt.Sprint(target.login.PID))[0]...)
		seen = append(seen, pgtest.Query(t, other, "SELECT pg_terminate_backend($1, 60000)", fmt.Sprint(target.login.PID))[0]...)
		return append(seen, target.repliesThrough("closed")...)
	})
	servers.compare(t, sameWording, exchanges{
		"itself": {simple("SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)", "SELECT pg_terminate_backend(1, -1)",
			"SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(60)", "SELECT 1")},
	})

	config := protocolConfig(t, servers.ours)
	config.User, config.RuntimeParams["application_name"] = "someone else", "report"
	stranger := connectWith(t, config)
	pgtest.Exec(t, stranger, "BEGIN")
	client := dialRaw(t, servers.ours)
	client.send(simple(fmt.Sprintf("SELECT pg_terminate_backend(%d)", stranger.PID())))
	if got := client.repliesThrough("Error"); got[len(got)-1] != "Error ERROR 42501 at 0" {
		t.Errorf("terminating another user's session: %q", got)
	}
	all := servers.engine.Activity()
	a := all[slices.IndexFunc(all, func(a engine.Activity) bool { return a.PID == int32(stranger.PID()) })]
	if a.State != engine.IdleInTransaction || a.Query != "BEGIN" || a.ApplicationName != "report" || a.TransactionStart == 0 ||
		a.Client.String() != stranger.Conn().LocalAddr().String() {
		t.Errorf("activity: %+v", a)
	}
}

func TestProtocolDriverHabits(t *testing.T) {
	const twelvePointFive = "\x00\x02\x00\x00\x00\x00\x00\x01\x00\x0c\x13\x88"
	startServerPair(t).compare(t, sameWording, exchanges{
		"untyped text": {extended("SELECT id FROM item WHERE id = any($1) ORDER BY 1 LIMIT $2", `{"1","2","3"}`, "2"),
			extended("SELECT $1::date", "1970-01-01 +00"), syncFrame},
		"always binary": {parseFrame("", `SELECT $1, 26::oid, 'a'::name, 'r'::"char"`, 1700), encoded(&pgproto3.Bind{
			Parameters: [][]byte{[]byte(twelvePointFive)}, ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1},
		}), executeFrame("", 0), syncFrame},
		"a row limit of 1": {simple("BEGIN"), opened("", "SET geqo = off"), executeFrame("", 1), opened("", "COMMIT"),
			executeFrame("", 1), syncFrame},
		"column names": {simple("SHOW datestyle; SHOW timezone; SHOW TRANSACTION ISOLATION LEVEL; SELECT lower('A'), 1 + 1")},
	})
}
