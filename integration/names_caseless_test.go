package integration

import (
	"slices"
	"strings"
	"testing"

	"pgsmj/catalog"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// musicScript suits both MariaDB and SQLite.
const musicScript = `
	CREATE TABLE Genre (GenreId INTEGER PRIMARY KEY, Name VARCHAR(20));
	CREATE TABLE Track (TrackId INTEGER PRIMARY KEY, Name VARCHAR(20), GenreId INTEGER, Count INTEGER);
	CREATE TABLE Title (Title VARCHAR(20));
	CREATE TABLE plays (Count INTEGER);
	INSERT INTO Genre VALUES (1, 'Rock'), (2, 'Jazz'), (3, 'Folk');
	INSERT INTO Track VALUES (10, 'Ten', 1, 7), (20, 'Twenty', 1, 8), (30, 'Thirty', 2, 9);
	INSERT INTO Title VALUES ('Dr');
	INSERT INTO plays VALUES (5);`

var mixedCaseTables = dataSetup{a: `
	CREATE TABLE "People" AS SELECT 'Ann' AS "Name", 1 AS "SHOE";
	CREATE TABLE likes AS SELECT 2::bigint AS genreid, 'Bob' AS name`}

func withSource(name string, f *foreign) func(*engine.Config) {
	return func(c *engine.Config) { c.Sources = append(c.Sources, engine.Source{Name: name, URL: f.url}) }
}

func TestUnquotedNames(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, mixedCaseTables)
	for kind, open := range map[string]func(*testing.T, string) *foreign{"MariaDB": newMySQL, "SQLite": newSQLite} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			p := startProxy(t, data, defaultBudget, withSource("music", open(t, musicScript)), storedIn(t.TempDir()))
			t.Run("queries", func(t *testing.T) { testUnquotedQueries(t, p) })
			t.Run("errors", func(t *testing.T) { testUnquotedErrors(t, p) })
			t.Run("statements", func(t *testing.T) { testUnquotedStatements(t, p) })
		})
	}
}

func testUnquotedQueries(t *testing.T, p *proxy) {
	conn := p.connect(t)
	for sql, want := range map[string]string{
		`select Name from music.Track order by TrackId`: "Ten, Twenty, Thirty",
		`select NAME from TRACK where trackid = 10`:     "Ten",
		`select Track.Name, "Track".name, music.Track.Name, music.public.Track.Name from music.public.Track where TrackId = 10`: "Ten Ten Ten Ten",
		`select Track /* "x". */ . Name from music."Track" where Track.TrackId = 10`:                                            "Ten",
		`select Genre.*, music.Genre.* from music.Genre where GenreId = 1`:                                                      "1 Rock 1 Rock",
		`select * from Track join Genre using (GenreId) where TrackId = 30`:                                                     "2 30 Thirty 9 Jazz",
		`select GenreId, Track.Name from Track full join Genre using (GenreId) where TrackId is null`:                           "3 NULL",
		`select GenreId, g.Name from Genre g right join a.likes using (GenreId)`:                                                "2 Jazz",
		`select * from a.likes join Genre using (GenreId)`:                                                                      "2 Bob Jazz",
		`select g.Name, count(*) from Track join Genre g using (GenreId) group by g.Name order by Name`:                         "Jazz 1, Rock 2",
		`select GenreId, sum(Count) from Track group by GenreId order by GenreId desc`:                                          "2 9, 1 15",
		`select distinct on (GenreId) Name from Track order by GenreId, Name desc`:                                              "Twenty, Thirty",
		`select Name from Track where TrackId = 10 union select Name from Genre order by Name`:                                  "Folk, Jazz, Rock, Ten",
		`select t.Name from (select * from Track) t where TrackId = 10`:                                                         "Ten",
		`with t as (select "Name", GenreId::int from Track) select Name from t where GenreId = 2`:                               "Thirty",
		`select (t).Name, (Genre).GenreId from Track t, Genre where TrackId = 10 and Genre.Name = 'Folk'`:                       "Ten 3",
		`select (r).Name from (select g as r from Genre g where GenreId = 1) s`:                                                 "Rock",
		`select Title, row_to_json(Title.*) ->> 'Title' from Title`:                                                             "Dr Dr",
		`select t.Count from Track t where TrackId = 10`:                                                                        "7",
		`select 'music.Track'::regclass, to_regclass('music."track"')`:                                                          `\Track\ NULL`,
		`with recursive r as (select GenreId from Genre where GenreId = 1 union all select GenreId from r) ` +
			`cycle GenreId set seen using path select count(*) from r`: "2",

		// A column that has been passed on is no nearer a match than the subquery's own.
		`with g as (select GenreId, Name from Genre) select Name from g where GenreId not in (select GenreId from Track)`: "Folk",
		`select count(*) from (select GenreId from Genre) g natural join Track`:                                           "3",

		// These mean what they do to PostgreSQL.
		`select Name from music."Genre", a.likes where "GenreId" = 1`:                           "Bob",
		`select (select Name from music."Genre" limit 1) from a.likes`:                          "Bob",
		`select -"TrackId" as name from music."Track" order by Name`:                            "-30, -20, -10",
		`select 1 as name, count(*) from music."Track" group by Name`:                           "1 3",
		`select "Name" from music."Genre", (values (1)) v (name) order by Name, 1 desc limit 1`: "Rock",
		`select p.Count from music.plays p where p.Count = 5`:                                   "1",
		`with track as (select 'own') table Track`:                                              "own",
	} {
		expectRows(t, conn, sql, want)
	}
	expectRows(t, conn, "SET search_path = a, music; SELECT count(*) FROM Track", "3")

	var columns []string
	for _, column := range ask(t, conn, `select name, trackid::text, trackid + 0, (t).genreid, Name as Name from Track t`, false).columns {
		columns = append(columns, strings.Fields(column)[0])
	}
	if want := []string{"Name", "TrackId", "?column?", "GenreId", "name"}; !slices.Equal(columns, want) {
		t.Errorf("got the columns %q, want %q", columns, want)
	}
}

func testUnquotedErrors(t *testing.T, p *proxy) {
	conn := p.connect(t)
	expectError(t, conn, `select Name from Track, Genre`, pgerr.AmbiguousColumn, `"Track"."Name" or "Genre"."Name"`)
	expectError(t, conn, `select t.Name, g.Name from Track t, Genre g order by Name`, pgerr.AmbiguousColumn, `t."Name" or g."Name"`)
	expectError(t, conn, `select "name" from Track`, pgerr.UndefinedColumn, `"Track"."Name"`)
	expectError(t, conn, `select Track.U&"name" from Track`, pgerr.UndefinedColumn)
	expectError(t, conn, `select "track".* from "Track"`, pgerr.UndefinedTable, `"Track"`)
	expectError(t, conn, `select Track.Name from Track t`, pgerr.UndefinedTable, `alias "t"`)
	expectError(t, conn, `table music."track"`, pgerr.UndefinedTable, `music."Track"`)
	expectError(t, conn, `select from Track join Genre using ("genreid")`, pgerr.UndefinedColumn, `"GenreId"`)
	expectError(t, conn, `insert into music.Track values (1)`, pgerr.ReadOnlySQLTransaction)

	expectError(t, conn, `table a.People`, pgerr.UndefinedTable, `a."People"`)
	expectError(t, conn, `select Shoe from a."People"`, pgerr.UndefinedColumn, `"People"."SHOE"`)
	expectError(t, conn, `select People."Name" from a."People"`, pgerr.UndefinedTable, `"People"`)
	expectError(t, conn, `select p.Name from Track, a."People" p`, pgerr.UndefinedColumn, `p."Name"`)
}

func testUnquotedStatements(t *testing.T, p *proxy) {
	conn := p.connect(t)
	var copied strings.Builder
	_, err := conn.CopyTo(t.Context(), &copied, "COPY music.Title (Title) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (Title))")
	if want := "Title\n\"Dr\"\n"; err != nil || copied.String() != want {
		t.Errorf("COPY gave %q and %v, want %q", copied.String(), err, want)
	}
	pgtest.Exec(t, conn, `
		CREATE TEMP TABLE kept AS SELECT Name FROM Genre WHERE GenreId = 1; INSERT INTO kept (Name) VALUES ('Soul');
		CREATE TEMP TABLE alike (LIKE music.Genre);
		CREATE VIEW starred AS SELECT * FROM Track;
		CREATE VIEW named AS SELECT Name, GenreId FROM starred WHERE TrackId > 10;
		CREATE MATERIALIZED VIEW stored AS SELECT Name FROM named ORDER BY Name;
		IMPORT FOREIGN SCHEMA public LIMIT TO (Genre, "title") FROM SERVER music INTO imported`)
	expectRows(t, conn, "SELECT Name FROM kept UNION ALL SELECT Name FROM alike ORDER BY 1", "Rock, Soul")
	expectRows(t, conn, "SELECT Name FROM named WHERE GenreId = 2", "Thirty")
	expectRows(t, conn, "SELECT max(Name) FROM stored", "Twenty")
	expectRows(t, conn, "SELECT min(Genre.Name) FROM imported.Genre", "Folk")
	expectError(t, conn, "TABLE imported.Title", pgerr.UndefinedTable)
	pgtest.Exec(t, conn, "DROP FOREIGN TABLE imported.Genre")
	expectError(t, conn, `TABLE imported."Genre"`, pgerr.UndefinedTable)
}

// MariaDB on Linux can have tables that differ only in case.
func TestViewsKeepTheirUnquotedNames(t *testing.T) {
	t.Parallel()
	m, data, folder := newMySQL(t, musicScript), newDataSet(t, mixedCaseTables), t.TempDir()
	t.Run("defining", func(t *testing.T) {
		conn := startProxy(t, data, defaultBudget, withSource("music", m), storedIn(folder)).connect(t)
		pgtest.Exec(t, conn, `
			CREATE VIEW rock AS SELECT music.Track.Name FROM Track JOIN music.public.Genre USING (GenreId) WHERE Genre.Name = 'Rock';
			CREATE VIEW outside AS SELECT (SELECT max(TrackId) FROM Track) FROM music.plays`)
	})
	m.exec(t, "CREATE TABLE track (name text); CREATE TABLE GENRE (n int); ALTER TABLE plays ADD trackid int")
	conn := startProxy(t, data, defaultBudget, withSource("music", m), storedIn(folder)).connect(t)
	expectRows(t, conn, "SELECT Name FROM rock ORDER BY 1", "Ten, Twenty")
	expectRows(t, conn, "TABLE outside", "30")
	expectRows(t, conn, "SELECT count(*) FROM Track", "0")
	expectError(t, conn, "TABLE music.Genre", pgerr.AmbiguousAlias, `music."GENRE" or music."Genre"`)
}

func TestUnquotedNamesAmongSources(t *testing.T) {
	t.Parallel()
	p := startProxy(t, newDataSet(t, mixedCaseTables), defaultBudget, withUsers(t, "ann", "bob"),
		withSource("shard1", newSQLite(t, musicScript+"CREATE TABLE Prices (Cents INTEGER); CREATE TABLE Sale (Total INT); INSERT INTO Sale VALUES (1)")),
		withSource("shard2", newMySQL(t, musicScript+"CREATE TABLE sale AS SELECT 100 AS total")),
		func(c *engine.Config) { c.Shards = []catalog.ShardSet{{Name: "every", Patterns: []string{"shard*"}}} })
	ann, bob := p.connectAs(t, "ann"), p.connectAs(t, "bob")
	expectRows(t, ann, "SELECT _shard, Track.Name FROM every.Track WHERE TrackId = 10 ORDER BY 1", "shard1 Ten, shard2 Ten")
	expectRows(t, ann, "CREATE VIEW genres AS TABLE every.Genre; SELECT count(Name) FROM genres", "6")
	expectRows(t, ann, "TABLE every.Sale ORDER BY Total", "1 shard1, 100 shard2")
	expectRows(t, ann, `SELECT sum("Total") FROM every."Sale"`, "101")
	expectRows(t, ann, "SELECT count(*) FROM (SELECT 'no such track' AS name) o WHERE name IN (SELECT Name FROM shard1.Track)", "0")
	expectRows(t, ann, "SELECT count(*) FROM (SELECT 10 AS trackid) o NATURAL JOIN shard1.Track", "1")
	expectError(t, ann, "TABLE Track", pgerr.AmbiguousAlias, `shard1."Track" or shard2."Track"`)

	pgtest.Exec(t, ann, "GRANT CREATE ON SCHEMA public TO bob")
	expectRows(t, bob, "CREATE VIEW prices AS SELECT 1 AS cents; TABLE Prices", "1")
	expectError(t, ann, "TABLE Prices", pgerr.AmbiguousAlias, "public.prices", "shard1.Prices", `"bob"`)
}
