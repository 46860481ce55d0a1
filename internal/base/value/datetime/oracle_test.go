//go:build !serverless

package datetime

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// oracle is a PostgreSQL session, and the Settings that match it.
type oracle struct {
	conn *pgconn.PgConn
	Settings
}

// newOracles returns sessions that between them have every style and order.
func newOracles(t *testing.T) []*oracle {
	t.Helper()
	return []*oracle{
		newOracle(t, "America/New_York", Settings{}),
		newOracle(t, "Europe/London", Settings{DateStyle: SQL, DateOrder: DMY, IntervalStyle: IntervalSQLStandard}),
		newOracle(t, "Asia/Kathmandu", Settings{DateStyle: Postgres, DateOrder: DMY, IntervalStyle: IntervalISO8601}),
		newOracle(t, "UTC+3", Settings{DateStyle: German, DateOrder: YMD, IntervalStyle: IntervalPostgresVerbose}),
	}
}

func newOracle(t *testing.T, zone string, s Settings) *oracle {
	t.Helper()
	o := &oracle{pgtest.Connect(t), s}
	pgtest.Query(t, o.conn, "SELECT set_config('DateStyle', $1, false), set_config('IntervalStyle', $2, false)",
		[]string{"ISO", "SQL", "Postgres", "German"}[s.DateStyle]+","+[]string{"MDY", "DMY", "YMD"}[s.DateOrder],
		[]string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}[s.IntervalStyle])
	o.setZone(t, zone)
	// The transaction stays open, so that "now" stands still.
	pgtest.Exec(t, o.conn, `BEGIN;
		CREATE FUNCTION pg_temp.attempt(statement text, OUT result text) LANGUAGE plpgsql AS $$
		BEGIN EXECUTE statement INTO result; EXCEPTION WHEN OTHERS THEN result := SQLSTATE || ' ' || SQLERRM; END $$`)
	now := pgtest.Query(t, o.conn, "SELECT to_json(now()) #>> '{}'")[0][0]
	var err error
	o.Now, err = ParseTimestampTZ([]byte(now), &s)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func (o *oracle) setZone(t *testing.T, name string) {
	t.Helper()
	var err error
	o.Zone, err = LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	pgtest.Query(t, o.conn, "SELECT set_config('TimeZone', $1, false)", name)
}

// compare checks ours against an expression, in which %L stands for each of the inputs. Errors must match to the letter.
func (o *oracle) compare(t *testing.T, expression string, inputs []string, ours func(input []byte) ([]byte, error)) {
	t.Helper()
	rows := pgtest.Query(t, o.conn,
		"SELECT input, pg_temp.attempt(format($1::text, input)) FROM unnest(string_to_array($2, chr(10))) input",
		"SELECT ("+expression+")::text", strings.Join(inputs, "\n"))
	failures := 0
	for _, row := range rows {
		got, err := ours([]byte(row[0]))
		if err != nil {
			got = []byte(string(pgerr.From(err).Code) + " " + err.Error())
		}
		if string(got) == row[1] {
			continue
		}
		t.Errorf("%s of %q in %s:\n got %s\nwant %s", expression, row[0], o.Zone.Name(), got, row[1])
		failures++
		if failures == 5 {
			return
		}
	}
}

// compareText checks reading a type and writing it back.
func compareText[T any](t *testing.T, o *oracle, typeName string, inputs []string,
	parse func([]byte, *Settings) (T, error), format func([]byte, T, *Settings) []byte,
) {
	t.Helper()
	o.compare(t, "%L::"+typeName, inputs, func(input []byte) ([]byte, error) {
		v, err := parse(input, &o.Settings)
		if err != nil {
			return nil, err
		}
		return format(nil, v, &o.Settings), nil
	})
}
