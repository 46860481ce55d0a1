package integration

import (
	"fmt"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

func TestFunctionsOfOneName(t *testing.T) {
	t.Parallel()
	const functions = `
		CREATE TABLE settings AS SELECT %[1]d AS step;
		CREATE FUNCTION step() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT %[1]d';
		CREATE FUNCTION up(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 + step(); END';
		CREATE FUNCTION peek(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + s.step FROM public.settings s';
		CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
		CREATE OPERATOR ^^ (rightarg = int, function = up)`
	data := sourcesOnly(t, "", fmt.Sprintf(functions, 1), "", fmt.Sprintf(functions, 2))
	conn := startProxy(t, data, defaultBudget).connect(t)
	for _, settings := range []string{"", noPushdown} {
		pgtest.Exec(t, conn, settings)
		expectRows(t, conn, "SELECT a.up(step), b.up(step), a.peek(step), b.peek(step), OPERATOR(a.^^) step FROM b.settings", "3 4 3 4 3")
		expectRows(t, conn, "SELECT twice(step) FROM b.settings", "4")
		expectError(t, conn, "SELECT up(step) FROM b.settings", pgerr.AmbiguousFunction)
		expectError(t, conn, "SELECT peek(1)", pgerr.AmbiguousFunction)
	}
}

func TestTypesOfOneName(t *testing.T) {
	t.Parallel()
	const region = `CREATE SCHEMA %[1]s; CREATE TYPE %[1]s.mood AS ENUM ('sad', 'glad'); CREATE TYPE %[1]s.pair AS (m %[1]s.mood, n int);
		CREATE TABLE %[1]s.t AS SELECT m, ARRAY[m] AS list, (m, 1)::%[1]s.pair AS pair FROM unnest(enum_range(NULL::%[1]s.mood)) m;`
	east, west := fmt.Sprintf(region, "east"), fmt.Sprintf(region, "west")
	conn := startProxy(t, sourcesOnly(t, "", east+west, "", west+east), defaultBudget).connect(t)
	for _, schema := range []string{"a_east", "a_west", "b_east", "b_west"} {
		expectRows(t, conn, "SELECT max(m), count(*) FROM "+schema+".t WHERE m > 'sad' AND list = '{glad}' AND (pair).m = 'glad'", "glad 1")
	}
	expectRows(t, conn, "SELECT count(*) FROM a_west.t JOIN b_west.t USING (m, list)", "2")
	expectError(t, conn, "SELECT FROM a_west.t x JOIN a_east.t y ON x.m = y.m", pgerr.UndefinedFunction)
}

func TestMoneyKeepsItsAmount(t *testing.T) {
	t.Parallel()
	const prices = `CREATE TABLE prices AS SELECT 1 AS id, 1200::money AS price;
		CREATE VIEW amounts AS SELECT price::numeric AS amount, 5::money AS fee FROM prices;`
	const yen = `SET lc_monetary = 'ja_JP.UTF-8';
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET lc_monetary FROM CURRENT', current_database()); END $$;`
	conn := startProxy(t, sourcesOnly(t, "", prices, "", yen+prices), defaultBudget).connect(t)
	expectRows(t, conn, "CREATE VIEW dear AS TABLE b.prices; SELECT price FROM dear", "￥1,200")
	for _, settings := range []string{"", noPushdown} {
		pgtest.Exec(t, conn, settings)
		expectRows(t, conn, "SELECT price, price::numeric FROM a.prices", "$1,200.00 1200.00")
		expectRows(t, conn, "SELECT price, price::numeric FROM b.prices WHERE price > '1000' AND price < 1500::money", "￥1,200 1200")
		expectRows(t, conn, "SELECT amount, fee FROM b.amounts", "1200 ￥5")
		expectRows(t, conn, "SELECT sum(y.price), max(y.price * 2)::numeric FROM a.prices x JOIN b.prices y USING (id) WHERE x.id::money < '2'", "￥1,200 2400")
		expectRows(t, conn, "SELECT x.price, amount FROM a.prices x, b.amounts", "$1,200.00 1200")
		expectError(t, conn, "SELECT FROM a.prices JOIN b.prices USING (price)", pgerr.FeatureNotSupported, "lc_monetary")
		expectError(t, conn, "SELECT 12.34::money FROM a.prices, b.prices", pgerr.FeatureNotSupported, "lc_monetary")
		expectError(t, conn, "CREATE TEMP TABLE kept AS TABLE b.prices", pgerr.FeatureNotSupported, "numeric")
	}
}

func TestValuesGoOnlyToSourcesThatAreNamed(t *testing.T) {
	t.Parallel()
	const names = "CREATE TABLE names AS SELECT 'Secretive' AS name, '08:00:2b:01:02:03'::macaddr AS host;"
	data := sourcesOnly(t, "", names+"CREATE EXTENSION fuzzystrmatch", "", names)
	relay := startRelay(t)
	p := startProxy(t, data, defaultBudget, relay.to(t, 0))
	conn := p.connect(t)
	pgtest.Exec(t, conn, noPushdown+"CREATE TEMP TABLE own AS TABLE b.names")

	const unnamed = "SELECT soundex(name) FROM b.names"
	expectError(t, conn, unnamed, pgerr.FeatureNotSupported, "--source-computes", "a.computes=on")
	expectError(t, conn, "SELECT to_tsvector(name) FROM own", pgerr.FeatureNotSupported, "--source-computes")
	expectRows(t, conn, "SELECT to_tsvector('simple', name) FROM b.names", "'secretive':1")
	pgtest.Exec(t, conn, "BEGIN; DECLARE c BINARY CURSOR FOR SELECT host FROM b.names; FETCH c; COMMIT")
	if err := conn.ExecParams(t.Context(), "SELECT FROM b.names WHERE host = $1", [][]byte{{8, 0, 0x2b, 1, 2, 3}}, nil, []int16{1}, nil).Read().Err; err != nil {
		t.Error(err)
	}
	sent := relay.takeSent()
	for _, secret := range []string{"Secretive", "2b:01:02:03", "\x2b\x01\x02\x03"} {
		if strings.Contains(sent, secret) {
			t.Errorf("source a was sent %q", secret)
		}
	}

	pgtest.Exec(t, conn, "CREATE VIEW sounds AS "+unnamed)
	expectError(t, conn, "TABLE sounds", pgerr.FeatureNotSupported, "--source-computes")
	expectRows(t, conn, "SELECT soundex('Secretive')", "S263")
	expectRows(t, conn, "SELECT a.soundex(name) FROM b.names", "S263")
	expectRows(t, conn, "SELECT soundex(y.name) FROM a.names x, b.names y", "S263")
	p.reload(t, func(c *engine.Config) { c.Policies = map[string]engine.Policy{"a": {Computes: true}} })
	expectRows(t, conn, unnamed, "S263")
	p.reload(t, func(c *engine.Config) { c.Policies = map[string]engine.Policy{"a": {Computes: true, Sealed: true}} })
	expectError(t, conn, unnamed, pgerr.FeatureNotSupported, "sealed")
}

func TestTextSearchConfigurationsThatDiffer(t *testing.T) {
	t.Parallel()
	const texts = `CREATE TABLE texts AS SELECT 'dogs' AS body;
		DO $$ BEGIN EXECUTE format('ALTER DATABASE %%I SET default_text_search_config = %s', current_database()); END $$`
	conn := startProxy(t, sourcesOnly(t, "", fmt.Sprintf(texts, "english"), "", fmt.Sprintf(texts, "simple")), defaultBudget).connect(t)
	expectRows(t, conn, "SELECT to_tsvector(body) FROM b.texts", "'dogs':1")
	expectRows(t, conn, "SELECT to_tsvector('english', body) FROM a.texts JOIN b.texts USING (body)", "'dog':1")
	expectError(t, conn, "SELECT to_tsvector(body) FROM a.texts JOIN b.texts USING (body)", pgerr.FeatureNotSupported, "Name the configuration")
}

func TestDomainsOfOneName(t *testing.T) {
	t.Parallel()
	const domains = `CREATE DOMAIN signed AS int CHECK (VALUE %s 0); CREATE DOMAIN deeper AS signed; CREATE TYPE holder AS (x signed);
		CREATE DOMAIN alike AS int CHECK (VALUE <> 0); CREATE DOMAIN rounded AS numeric(5, %d);
		CREATE FUNCTION rounding(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'DECLARE r public.rounded = $1; BEGIN RETURN r; END';
		CREATE COLLATION local (provider = icu, locale = '%s'); CREATE TABLE t AS SELECT -1 AS x`
	data := sourcesOnly(t, "", fmt.Sprintf(domains, ">", -1, "sv"), "", fmt.Sprintf(domains, "<", 0, "de"))
	conn := startProxy(t, data, defaultBudget).connect(t)
	expectRows(t, conn, "SELECT 1::a.signed, x::b.signed, x::b.deeper, x::alike, 1::a.signed FROM b.t", "1 -1 -1 -1 1")
	for _, cast := range []string{"x::a.signed", "x::a.deeper", "'{-1}'::a.signed[]", "ROW(x)::a.holder"} {
		expectError(t, conn, "SELECT "+cast+" FROM b.t", "23514")
	}
	expectError(t, conn, "SELECT 1::signed", pgerr.AmbiguousAlias)
	expectError(t, conn, "SELECT rounding(14)", pgerr.AmbiguousFunction)
	expectRows(t, conn, "SELECT a.rounding(14), b.rounding(14), 'ä' < 'z' COLLATE a.local, 'ä' < 'z' COLLATE b.local", "10 14 f t")
}

func TestCaseOfNewLettersIsTheSources(t *testing.T) {
	t.Parallel()
	data := sourcesOnly(t, "", `CREATE TABLE letters AS SELECT U&'\A7CB\0264' COLLATE "und-x-icu" AS s`, "", "")
	conn := startProxy(t, data, defaultBudget).connect(t)
	const cases = `SELECT md5(lower(s)), md5(upper(s)), s ILIKE U&'\0264_' FROM `
	want := pgtest.Query(t, pgtest.ConnectTo(t, data.a), cases+"letters")
	expectRows(t, conn, noPushdown+cases+"a.letters", strings.Join(want[0], " "))
}
