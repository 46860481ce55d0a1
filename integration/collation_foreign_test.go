package integration

import (
	"fmt"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

func computing(c *engine.Config) { c.Policy.Computes = true }

// Swedish sorts ä after z, and tells it from a even when it ignores case and accents.
const swedishWords = `
	CREATE TABLE words AS SELECT n::int AS id, n::int %% 3 AS lot, word, word::char(6) AS padded, word COLLATE loose AS loose
	FROM unnest('{%s}'::text[]) WITH ORDINALITY w(word, n);`

func TestSourceRanksWhatThisHostCannotSort(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{
		options: "LOCALE_PROVIDER icu ICU_LOCALE 'sv' LOCALE 'en_US.UTF-8'",
		shared:  "CREATE COLLATION loose (provider = icu, locale = 'sv-u-ks-level1', deterministic = false)",
		a: fmt.Sprintf(swedishWords, `zebra,äpple,Apple,apple,NULL,öl,ol,Äpple,zebra,"",ås`) +
			"CREATE TABLE many AS SELECT n AS id, translate(md5((n % 9000)::text), 'abc', 'äåö') AS word FROM generate_series(1, 12000) n",
		b: fmt.Sprintf(swedishWords, "ÖL,yxa,APPLE,NULL,Ås,as,zebra"),
	})
	p := startProxy(t, data, defaultBudget, disguised(t, 0, "sv", "en"), disguised(t, 1, "sv", "en"),
		disguised(t, 0, "sv-u-ks-level1", "en-u-ks-level1"), disguised(t, 1, "sv-u-ks-level1", "en-u-ks-level1"))
	reference := pgtest.ConnectTo(t, data.reference)
	const both = " FROM (TABLE a.words UNION ALL TABLE b.words) w "
	expectWords(t, explained(t, p.connect(t), "EXPLAIN SELECT word"+both+"ORDER BY 1"), "Rank", "Delegated to a: the order of text")
	for _, sql := range []string{
		"SELECT word" + both + "ORDER BY 1",
		"SELECT word FROM b.words ORDER BY 1 DESC NULLS LAST LIMIT 4",
		"SELECT lot, word, padded" + both + "ORDER BY lot DESC, word NULLS FIRST, padded",
		"SELECT x.word, y.word FROM a.words x JOIN b.words y ON x.word < y.word AND x.lot = y.lot ORDER BY 2 DESC, 1",
		"SELECT lot, min(word), max(word), max(padded), min(ARRAY[word]), max(word) FILTER (WHERE id < 3)" + both + "GROUP BY 1 ORDER BY 1",
		"SELECT min(word), count(*)" + both + "WHERE id > 100",
		"SELECT string_agg(word, ' ' ORDER BY word DESC), array_agg(DISTINCT word), mode() WITHIN GROUP (ORDER BY word)," +
			"percentile_disc(0.8) WITHIN GROUP (ORDER BY word), rank('ä') WITHIN GROUP (ORDER BY word)" + both,
		"SELECT word, dense_rank() OVER (ORDER BY word)" + both + "ORDER BY 1",
		"SELECT lot, word, rank() OVER w, max(word) OVER w, min(word) OVER ()" + both + "WINDOW w AS (PARTITION BY lot ORDER BY word DESC) ORDER BY 1, 2",
		"SELECT DISTINCT ON (lot) lot, word" + both + "ORDER BY lot, word DESC NULLS LAST",
		"SELECT to_jsonb(word), ARRAY[word, 'x']" + both + "ORDER BY 1, 2",
		"SELECT id, (SELECT max(y.word) FROM b.words y WHERE y.id <= x.id) FROM a.words x ORDER BY 1",
		"SELECT count(*), min(word)" + both + "GROUP BY loose ORDER BY 2",
		"SELECT count(DISTINCT loose)" + both,
		"SELECT word, count(*) OVER (PARTITION BY loose)" + both + "ORDER BY 1",
		"SELECT x.word, y.word FROM a.words x FULL JOIN b.words y USING (loose) ORDER BY 1, 2",
		"SELECT id FROM a.words WHERE loose NOT IN (SELECT loose FROM b.words WHERE id <> 4) ORDER BY 1",
		"SELECT md5(string_agg(m.word, '' ORDER BY m.word)) FROM a.many m LEFT JOIN b.words USING (id)",
	} {
		checkQuery(t, p, reference, scriptQuery{sql: sql, ordered: true})
	}
}

func TestSecondSourceWithAnotherLibrary(t *testing.T) {
	t.Parallel()
	const words = `CREATE TABLE words AS SELECT w, w COLLATE named AS named FROM unnest('{b,A,é,Z,ä}'::text[]) w`
	const named = "CREATE COLLATION named (provider = icu, locale = '%s-u-kn');"
	// Under musl, every locale sorts as C.UTF-8 does.
	data := sourcesOnly(t, "LOCALE 'en_US.UTF-8'", fmt.Sprintf(named, "en")+words, "LOCALE 'C.UTF-8'", fmt.Sprintf(named, "sv")+words)
	musl, swedish := disguised(t, 1, "C.UTF-8", "en_US.U"), disguised(t, 1, "sv-u-kn", "en-u-kn")
	conn := startProxy(t, data, defaultBudget, musl, swedish).connect(t)
	for _, settings := range []string{"", noPushdown} {
		pgtest.Exec(t, conn, settings)
		expectRows(t, conn, "SELECT min(w), max(w) FROM b.words", "A Z")
		expectRows(t, conn, "SELECT w FROM b.words WHERE w < 'c' ORDER BY w", "A, ä, b")
		// A column's own collation is its own source's, until it meets the first source's of that name.
		expectRows(t, conn, "SELECT w FROM b.words ORDER BY named", "A, b, é, Z, ä")
		expectRows(t, conn, "SELECT max(x.named || y.named) FROM a.words x JOIN b.words y USING (named)", "ZZ")
	}

	data.a, data.b = data.b, data.a
	conn = startProxy(t, data, defaultBudget, disguised(t, 0, "C.UTF-8", "en_US.U")).connect(t)
	expectRows(t, conn, "SELECT w FROM b.words WHERE w < 'c' ORDER BY w", "A, Z, b")
}

func TestRankingNeedsASourceThatMayCompute(t *testing.T) {
	t.Parallel()
	const words = "CREATE TABLE words AS SELECT unnest('{ä,z,a}'::text[]) AS w"
	data := sourcesOnly(t, "LOCALE_PROVIDER icu ICU_LOCALE 'sv'", words, "LOCALE 'C'", words+`; DROP COLLATION "en-x-icu"`)
	p := startProxy(t, data, defaultBudget, disguised(t, 0, "sv", "en"))
	conn := p.connect(t)
	expectError(t, conn, "SELECT w FROM b.words ORDER BY 1", pgerr.FeatureNotSupported, "--source-computes")
	p.reload(t, computing)
	expectRows(t, conn, "SELECT w FROM b.words ORDER BY 1", "a, z, ä")
}

func TestDefaultCollationWaitsForItsSource(t *testing.T) {
	t.Parallel()
	const words = `CREATE EXTENSION citext; CREATE TABLE words AS SELECT w, w::citext AS folded FROM unnest('{b,A,É,Z}'::text[]) w`
	data := sourcesOnly(t, "LOCALE 'en_US.UTF-8'", words, "LOCALE 'C'", words)
	relay := startRelay(t)
	relay.set(hangingUp)
	conn := startProxy(t, data, defaultBudget, relay.to(t, 0)).connect(t)
	expectRows(t, conn, "SELECT count(*) FROM b.words x JOIN b.words y USING (w) WHERE w <> 'b'", "3")
	expectRows(t, conn, `SELECT w FROM b.words ORDER BY w COLLATE "C"`, "A, Z, b, É")
	for _, sql := range []string{"SELECT w FROM b.words ORDER BY w", "SELECT FROM b.words WHERE w < 'c'", "SELECT lower(w) FROM b.words"} {
		expectError(t, conn, sql, pgerr.UnableToConnect, `source "a"`, "default collation")
	}
	relay.set(relaying)
	expectRows(t, conn, "SELECT w FROM a.words JOIN b.words USING (w) ORDER BY w", "A, b, É, Z")
	expectRows(t, conn, "SELECT w FROM b.words ORDER BY w", "A, b, É, Z")
	expectRows(t, conn, "SELECT w FROM b.words WHERE folded = 'é'", "É")
}
