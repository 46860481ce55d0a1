package integration

import (
	"fmt"
	"testing"

	"pgsmj/internal/dev/pgcluster"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

// The clocks in Berlin went back at 01:00 UTC, so rows 2 and 4 both read 02:30 there.
const eventsScript = `
	CREATE TABLE events (id int PRIMARY KEY, at timestamp(1) NULL, KEY (at));
	INSERT INTO events VALUES (1, '2024-10-26 22:30'), (2, '2024-10-27 00:30'), (3, '2024-10-27 00:45:00.5'), (4, '2024-10-27 01:30'),
		(5, NULL), (6, '0000-00-00');
	CREATE ALGORITHM = MERGE VIEW merged AS SELECT id, at, HOUR(at) AS hour FROM events;
	CREATE ALGORITHM = TEMPTABLE VIEW copied AS SELECT id, at, HOUR(at) AS hour FROM events;
	CREATE TABLE virtual_hour (id int, at timestamp(1) NULL, hour int AS (HOUR(at)) VIRTUAL);
	INSERT INTO virtual_hour (id, at) SELECT id, at FROM events;`

// berlinScript gives a server that has no zone tables a zone of that name, for the year 2024.
const berlinScript = `
	INSERT INTO mysql.time_zone VALUES (1, 'N'); INSERT INTO mysql.time_zone_name VALUES ('Europe/Berlin', 1);
	INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST');
	INSERT INTO mysql.time_zone_transition VALUES (1, 1711846800, 1), (1, 1729990800, 0);`

func TestMySQLViewsAreComputedInTheServersZone(t *testing.T) {
	data := newDataSet(t, dataSetup{a: "CREATE TABLE wanted AS SELECT timestamptz '2024-10-27 01:30Z' AS at; ANALYZE"})
	t.Setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
	server, err := pgcluster.StartMariaDB(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() }) // It was killed.
	db, err := server.Open("")
	m := newForeign(t, db, err, server.URL("z"), "z", plainSession+berlinScript+"CREATE DATABASE z; USE z;"+eventsScript)
	p := startProxy(t, data, defaultBudget, func(c *engine.Config) {
		c.Sources = append(c.Sources, engine.Source{Name: "z", URL: m.url})
	})
	conn := p.connect(t)
	pgtest.Exec(t, conn, "SET TimeZone = 'UTC'")
	for _, zone := range [][2]string{{"SYSTEM", "0, 2, 2, 2"}, {"-03:00", "19, 21, 21, 22"}, {"Europe/Berlin", "0, 2, 2, 2"}} {
		m.exec(t, "SET GLOBAL time_zone = '"+zone[0]+"'")
		for _, table := range []string{"z.merged", "z.copied", "z.virtual_hour", "z.events"} {
			if table != "z.events" {
				expectRows(t, conn, "SELECT hour FROM "+table+" WHERE id < 5 ORDER BY id", zone[1])
			}
			for query, want := range map[string]string{
				"SELECT at FROM %s WHERE id IN (2, 3, 4, 6) ORDER BY id":                                  "2024-10-27 00:30:00+00, 2024-10-27 00:45:00.5+00, 2024-10-27 01:30:00+00, NULL",
				"SELECT id FROM %s ORDER BY at DESC, id LIMIT 5":                                          "5, 6, 4, 3, 2",
				"SELECT id FROM %s WHERE at = '2024-10-27 01:30Z'":                                        "4",
				"SELECT id FROM %s WHERE at IN ('2024-10-27 00:30Z', '2024-03-31 01:30Z')":                "2",
				"SELECT id FROM %s WHERE at > '2024-10-27 00:45Z' ORDER BY 1":                             "3, 4",
				"SELECT id FROM %s WHERE NOT at > '2024-10-27 00:45Z' ORDER BY 1":                         "1, 2",
				"SELECT id FROM %s WHERE at < timestamp '2024-10-27 01:00' ORDER BY 1":                    "1, 2, 3",
				"SELECT at FROM %s WHERE id > 1 ORDER BY id LIMIT 1 OFFSET 1":                             "2024-10-27 00:45:00.5+00",
				"SELECT id FROM %s WHERE at IS NULL ORDER BY 1":                                           "5, 6",
				"SELECT min(at), max(at), count(at) FROM %s":                                              "2024-10-26 22:30:00+00 2024-10-27 01:30:00+00 4",
				"SELECT count(*) FROM (SELECT at FROM %s GROUP BY at) g":                                  "5",
				"SELECT id FROM wanted JOIN %s USING (at)":                                                "4",
				"SELECT count(*) FROM %s a JOIN z.events b ON a.at = b.at JOIN z.merged c ON c.at = b.at": "4",
			} {
				expectRows(t, conn, fmt.Sprintf(query, table), want)
			}
		}
	}
	expectWords(t, explained(t, conn, "EXPLAIN SELECT id FROM z.merged WHERE at >= '2024-10-27 01:30Z'"), "`at` > TIMESTAMP '2024-10-26 01:30:00'")
}

func TestMySQLViewColumnsOfAnyCollation(t *testing.T) {
	t.Parallel()
	script := `CREATE TABLE t (id int, a varchar(5) COLLATE utf8mb4_unicode_ci, b varchar(5) COLLATE utf8mb4_swedish_ci);
		INSERT INTO t VALUES (1, 'é', 'x'), (2, 'x', 'low');`
	names := []string{"utf8mb4 COLLATE utf8mb4_unicode_ci", "utf8mb4 COLLATE utf8mb4_bin", "utf8mb3 COLLATE utf8mb3_unicode_ci", "latin1"}
	for i, name := range names {
		script += fmt.Sprintf(`SET NAMES %s; CREATE VIEW v%d AS SELECT id, CASE WHEN id = 1 THEN 'high' ELSE 'low' END AS chosen,
			CONCAT(IF(id = 1, 'high', 'low')) AS joined, IF(id = 1, a, 'low') AS mixed, ELT(id, 'high', CAST('low' AS char)) AS picked,
			IF(id = 1, 'high', DATE_FORMAT(NOW(), 'low')) AS formatted FROM t;`, name, i)
	}
	p := startWithMySQL(t, "CREATE TABLE wanted AS SELECT 'low' AS word; ANALYZE", script)
	conn := p.connect(t)
	for i := range names {
		for _, column := range []string{"chosen", "joined", "mixed", "picked", "formatted"} {
			for _, test := range []string{"= 'low'", "IN ('low', 'HIGH')", "IN (NULL, 'low', '日本😀')", "LIKE 'l%'", "IN (SELECT word FROM wanted)"} {
				expectRows(t, conn, fmt.Sprintf("SELECT id FROM v%d WHERE %s %s", i, column, test), "2")
			}
		}
	}
}
