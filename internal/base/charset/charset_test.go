//go:build !serverless

package charset

import (
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

var stride = flag.String("stride", "37", "compare one in this many codes of the large encodings; 1 is all")

func TestMain(m *testing.M) {
	status := m.Run()
	if err := pgtest.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func outcome(converted []byte, err error) string {
	if err != nil {
		return "!" + string(pgerr.From(err).Code)
	}
	return hex.EncodeToString(converted)
}

func TestConversionsArePostgreSQLs(t *testing.T) {
	conn := pgtest.Connect(t)
	pgtest.Exec(t, conn, `CREATE FUNCTION pg_temp.try(data bytea, a name, b name) RETURNS text LANGUAGE plpgsql AS $$
		BEGIN RETURN encode(convert(data, a, b), 'hex'); EXCEPTION WHEN data_exception THEN RETURN '!' || SQLSTATE; END $$`)
	for key, e := range byName {
		if known := pgtest.Query(t, conn, "SELECT pg_encoding_to_char(pg_char_to_encoding($1))", key)[0][0]; known != e.name {
			t.Errorf("%s is %s, not %s", key, known, e.name)
		}
		if key != plain(e.name) {
			continue
		}
		lastCode, lastCharacter, step := "255", "1600", "1"
		if e.isLead != nil {
			lastCode, lastCharacter, step = "65535", "65535", *stride
		}
		compare := func(convert func(dst, text []byte) ([]byte, error), rows [][]string) {
			for _, row := range rows {
				input, _ := hex.DecodeString(row[0])
				if got := outcome(convert(nil, input)); got != row[1] {
					t.Errorf("%s: %s gives %s, want %s", e.name, row[0], got, row[1])
				}
			}
		}
		compare(e.Decode, pgtest.Query(t, conn, `
			SELECT to_hex(i), pg_temp.try(decode(to_hex(i), 'hex'), $1, 'UTF8') FROM generate_series(128, $2::int, $3::int) i
			WHERE i < 256 OR i >= 32768 AND i % 256 > 32`, e.name, lastCode, step))
		compare(e.Encode, pgtest.Query(t, conn, `
			SELECT encode(c, 'hex'), pg_temp.try(c, 'UTF8', $1)
			FROM (SELECT generate_series(128, $2::int, $3::int) UNION SELECT generate_series(8192, 8500)) g(i),
				convert_to(chr(i), 'UTF8') c
			WHERE i NOT BETWEEN 55296 AND 57343`, e.name, lastCharacter, step))
	}
}
