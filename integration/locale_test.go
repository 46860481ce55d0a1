package integration

import (
	"slices"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

func TestDefaultCollationsThatDiffer(t *testing.T) {
	t.Parallel()
	const words = "CREATE TABLE words AS SELECT unnest(ARRAY['b', 'A', 'é', 'Z']) AS w"
	data := sourcesOnly(t, "LOCALE 'en_US.UTF-8'", words, "LOCALE 'C'", words)
	named := func(name string) func(*engine.Config) { return func(c *engine.Config) { c.DefaultCollation = name } }
	english, bytewise := [...]string{"[[A] [b] [é] [Z]]", "[[A] [b]]", "[[é]]"}, [...]string{"[[A] [Z] [b] [é]]", "[[A] [Z] [b]]", "[]"}
	for _, c := range []struct {
		adjust func(*engine.Config)
		want   [3]string
	}{
		{named(""), english},
		{func(c *engine.Config) { slices.Reverse(c.Sources) }, bytewise},
		{named("C"), bytewise},
		{named("und-x-icu"), english},
	} {
		conn := startProxy(t, data, defaultBudget, c.adjust).connect(t)
		for _, table := range []string{"a.words", "b.words"} {
			expect(t, conn,
				expectation{sql: "SELECT w FROM " + table + " ORDER BY w", rows: c.want[0]},
				expectation{sql: "SELECT w FROM " + table + " WHERE w < 'c' ORDER BY w", rows: c.want[1]},
				expectation{sql: "SELECT w FROM " + table + " WHERE upper(w) = 'É'", rows: c.want[2]},
				expectation{sql: "SELECT count(*) FROM a.words JOIN b.words USING (w)", rows: "[[4]]"},
			)
		}
	}

	_, err := engine.New(t.Context(), engine.Config{
		Sources:  []engine.Source{{Name: "a", URL: pgtest.Cluster(t).URL(data.a)}},
		SpillDir: t.TempDir(), DefaultCollation: "klingon",
	})
	if err == nil {
		t.Error("an unknown default collation was accepted")
	}
}

func TestSourceEncodings(t *testing.T) {
	t.Parallel()
	for encoding, unconvertible := range map[string]expectation{
		"LATIN1":    {rows: "[[\u0081]]"},
		"WIN1252":   {code: "22P05", words: "0x81"},
		"SQL_ASCII": {code: "22021", words: "0x81"},
	} {
		t.Run(encoding, func(t *testing.T) {
			t.Parallel()
			data := sourcesOnly(t, "LOCALE 'C' ENCODING '"+encoding+"'", `
				CREATE TABLE "café" AS SELECT unnest(ARRAY['été', 'z', 'ÿ']) AS w;
				CREATE TABLE stray AS SELECT convert_from('\x81', getdatabaseencoding()) AS w`,
				"", "CREATE TABLE words AS SELECT unnest(ARRAY['été', '明']) AS w")
			unconvertible.sql = "SELECT w FROM stray"
			expect(t, startProxy(t, data, defaultBudget).connect(t),
				expectation{sql: `SELECT w, length(w), octet_length(w) FROM "café" ORDER BY w`, rows: "[[z 1 1] [été 3 5] [ÿ 1 2]]"},
				expectation{sql: `SELECT w FROM "café" WHERE length(w) = 3`, rows: "[[été]]"},
				expectation{sql: `SELECT w FROM "café" WHERE w LIKE '_t_'`, rows: "[[été]]"},
				expectation{sql: `SELECT w FROM "café" WHERE octet_length(w) = 2`, rows: "[[ÿ]]"},
				expectation{sql: `SELECT w FROM "café" WHERE w IN ('明', 'ÿ')`, rows: "[[ÿ]]"},
				expectation{sql: `SELECT w, to_tsvector('simple', w) FROM "café" JOIN words USING (w)`, rows: "[[été 'été':1]]"},
				unconvertible,
			)
		})
	}
}
