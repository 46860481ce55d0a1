package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

var wordCount = flag.Int("words", 60, "how many random texts to compare with each other, as the extensions do")

const nordicNames = "CREATE TABLE names (name text); INSERT INTO names VALUES ('Åsa'), ('åsa'), ('ÅSA'), ('asa'), ('Zoë'), ('ärla');"

// standalone returns a session of a pgsmj whose only source, s, is not PostgreSQL.
func standalone(t *testing.T, source *foreign, adjust ...func(*engine.Config)) *pgconn.PgConn {
	t.Helper()
	only := func(c *engine.Config) { c.Sources = []engine.Source{{Name: "s", URL: source.url}} }
	return startProxy(t, new(dataSet), defaultBudget, append([]func(*engine.Config){only}, adjust...)...).connect(t)
}

func TestUnicodeCasesWithNoPostgreSQLSource(t *testing.T) {
	t.Parallel()
	for _, source := range []*foreign{newSQLite(t, nordicNames), newMySQL(t, nordicNames)} {
		conn := standalone(t, source)
		for _, pushdown := range []string{"on", "off"} {
			pgtest.Exec(t, conn, "SET pgsmj.pushdown = "+pushdown)
			for condition, want := range map[string]string{
				"true":                              "[[Zoë] [asa] [ÅSA] [Åsa] [ärla] [åsa]]",
				"lower(name) = 'åsa'":               "[[ÅSA] [Åsa] [åsa]]",
				"upper(name) = 'ZOË'":               "[[Zoë]]",
				"initcap(name) = name":              "[[Zoë] [Åsa]]",
				"name ILIKE 'å%'":                   "[[ÅSA] [Åsa] [åsa]]",
				"name NOT ILIKE '%SA'":              "[[Zoë] [ärla]]",
				"name LIKE 'å%'":                    "[[åsa]]",
				"name ~* '^[Ä-Å]s'":                 "[[ÅSA] [Åsa] [åsa]]",
				`name ~ '^[[:upper:]]\w[a-zë]\M'`:   "[[Zoë] [Åsa]]",
				"name > 'Åsa'":                      "[[ärla] [åsa]]",
				`lower(name COLLATE "C") = 'Åsa'`:   "[[ÅSA] [Åsa]]",
				`name < 'b' COLLATE "de-DE-x-icu"`:  "[[asa] [ÅSA] [Åsa] [ärla] [åsa]]",
				`name < 'b' COLLATE "sv-x-icu"`:     "[[asa]]",
				`name > 'b' COLLATE "en_US"`:        "[[Zoë]]",
				`name < 'b' COLLATE "ucs_basic"`:    "[[Zoë] [asa]]",
				`name ~ '^\w+$' COLLATE "POSIX"`:    "[[asa]]",
				`name ~* 'Ë' COLLATE "en_US.UTF-8"`: "[[Zoë]]",
			} {
				expect(t, conn, expectation{sql: "SELECT name FROM names WHERE " + condition + " ORDER BY name", rows: want})
			}
		}
		expectRows(t, conn, "SELECT upper('ɤß') || lower('İǅ')", "ɤßiǆ")
		expectError(t, conn, `SELECT 'a' COLLATE "xx_XX"`, pgerr.UndefinedObject)
	}
}

func TestDefaultCollationNamesALocale(t *testing.T) {
	t.Parallel()
	file := newSQLite(t, nordicNames)
	const inWords = "asa åsa Åsa ÅSA"
	for name, want := range map[string]string{
		"C":                  "Zoë asa ÅSA Åsa ärla åsa STRAßE É é",
		"pg_c_utf8":          "Zoë asa ÅSA Åsa ärla åsa STRAßE É É",
		"en_US.UTF-8":        "ärla " + inWords + " Zoë STRAßE É É",
		"de-DE":              "ärla " + inWords + " Zoë STRASSE É É",
		"de-DE-x-icu":        "ärla " + inWords + " Zoë STRASSE É É",
		"sv":                 "asa Zoë åsa Åsa ÅSA ärla STRASSE É É",
		"de-DE-u-co-phonebk": "ärla " + inWords + " Zoë STRASSE É É",
	} {
		conn := standalone(t, file, func(c *engine.Config) { c.DefaultCollation = name })
		expectRows(t, conn, "SELECT string_agg(name, ' ' ORDER BY name) || upper(' straße É é') FROM names", want)
	}
	for name, words := range map[string]string{"xx_XX.UTF-8": "Install the locale", "xx-XX": "has no locale", "../en_US": "has no locale"} {
		_, err := engine.New(t.Context(), engine.Config{
			Sources: []engine.Source{{Name: "s", URL: file.url}}, SpillDir: t.TempDir(), DefaultCollation: name,
		})
		expectWords(t, fmt.Sprint(err), name, words)
	}
}

func TestAViewKeepsAHostsCollation(t *testing.T) {
	t.Parallel()
	conn := standalone(t, newSQLite(t, nordicNames), storedIn(t.TempDir()))
	pgtest.Exec(t, conn, `CREATE MATERIALIZED VIEW swedish AS SELECT name COLLATE "sv-x-icu" FROM names`)
	expectRows(t, conn, "SELECT max(name) FROM swedish", "ärla")
	expectRows(t, conn, "SELECT collname FROM pg_attribute JOIN pg_collation c ON c.oid = attcollation "+
		"WHERE attrelid = 'swedish'::regclass", "sv-x-icu")
}

// A server that is older than pg_c_utf8 can still compute whatever does not depend on cases.
func TestServerUnderTheUnicodeDefault(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "LOCALE 'C'", nordicNames, "", "")
	conn := standalone(t, newSQLite(t, "CREATE TABLE other (n int)"), storedIn(t.TempDir()))
	pgtest.Exec(t, conn, serverScript(t, "a", data.a)+"; CREATE SCHEMA far; IMPORT FOREIGN SCHEMA public FROM SERVER a INTO far")
	expect(t, conn,
		expectation{sql: "SELECT count(*), max(name) FROM far.names WHERE lower(name) = 'åsa'", rows: "[[3 åsa]]"},
		expectation{sql: `SELECT count(*) FROM far.names WHERE substring(name, '^\w+$') = name`, rows: "[[6]]"},
		expectation{sql: "SELECT to_tsvector('simple', name) FROM far.names WHERE name < 'b' ORDER BY name DESC LIMIT 1", rows: "[['asa':1]]"},
	)
}

func TestBundledFunctionsAgreeWithTheExtensions(t *testing.T) {
	t.Parallel()
	conn := standalone(t, newSQLite(t, nordicNames))
	reference := pgtest.ConnectTo(t, pgtest.Database(t, "LOCALE 'en_US.UTF-8'"))
	pgtest.Exec(t, reference, "CREATE EXTENSION fuzzystrmatch; CREATE EXTENSION pg_trgm; CREATE EXTENSION unaccent")

	random, letters, words := rand.New(rand.NewPCG(1, 1)), []rune("aaabbcAB  -_1éÉßя日٣"), make([]string, *wordCount)
	for i := range words {
		for range random.IntN(12) {
			words[i] += string(letters[random.IntN(len(letters))])
		}
	}
	pairs := "WITH w AS (SELECT * FROM unnest('{\"" + strings.Join(words, `","`) + "\"}'::text[]) WITH ORDINALITY w(w, n)) " +
		"SELECT a.w, b.w, %s FROM w a, w b ORDER BY a.n, b.n"
	expectSame(t, conn, reference, fmt.Sprintf(pairs,
		"levenshtein(a.w, b.w), levenshtein(a.w, b.w, 2, 3, 4), similarity(a.w, b.w), a.w % b.w, a.w <-> b.w"))
	for _, session := range []*pgconn.PgConn{conn, reference} {
		pgtest.Exec(t, session, "SET pg_trgm.similarity_threshold = 0.1")
	}
	expectSame(t, conn, reference, fmt.Sprintf(pairs, "a.w % b.w"))

	// Before PostgreSQL 17, a fraction got no space before it.
	expectSame(t, conn, reference, "SELECT n, ltrim(unaccent(chr(n))) FROM generate_series(1, 131071) n "+
		"WHERE CASE WHEN n NOT BETWEEN 55296 AND 57343 THEN unaccent(chr(n)) <> chr(n) END ORDER BY n")
	expectRows(t, conn, "SELECT unaccent('1½')", "1 1/2")
}

func TestBundledFunctionsGiveWayToASourcesOwn(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", nordicNames+`
		CREATE FUNCTION similarity(varchar, varchar) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 7';
		CREATE OPERATOR % (function = similarity, leftarg = varchar, rightarg = varchar)`, "", "")
	conn := startProxy(t, data, defaultBudget, storedIn(t.TempDir())).connect(t)
	pgtest.Exec(t, conn, "CREATE VIEW plain AS SELECT unaccent(name) FROM names WHERE name LIKE 'Z%'")
	expect(t, conn,
		expectation{sql: "SELECT similarity(name, 'a'), name % 'a', 7 % 4 FROM names LIMIT 1", rows: "[[7 7 3]]"},
		expectation{sql: "SELECT name FROM names WHERE levenshtein(public.unaccent(name), 'Zoe') = 0", rows: "[[Zoë]]"},
	)
	pgtest.Exec(t, pgtest.ConnectTo(t, data.a), "CREATE FUNCTION unaccent(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'own'$$")
	expectRows(t, conn, "SELECT a.unaccent('é')", "own")
	expectRows(t, conn, "SELECT unaccent('é')", "own")
	expectRows(t, conn, "TABLE plain", "Zoe")
}

func TestOpaqueFormsWithNoPostgreSQLSource(t *testing.T) {
	t.Parallel()
	conn, reference := standalone(t, newSQLite(t, nordicNames)), pgtest.Connect(t)
	const sql = `SELECT B'1011001110', ''::varbit, 'lax $.a[*] ? (@ > 1)'::jsonpath`
	if difference := ask(t, conn, sql, true).difference(ask(t, reference, sql, true), true); difference != "" {
		t.Error(difference)
	}
	result := conn.ExecParams(t.Context(), `SELECT jsonb_path_query('{"a": 5}', $1)`, [][]byte{[]byte("$.a")}, nil, nil, nil).Read()
	if got := fmt.Sprintf("%s", result.Rows); got != "[[5]]" {
		t.Errorf("a path as a parameter gave %s, %v", got, result.Err)
	}
}
