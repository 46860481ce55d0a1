package integration

import (
	"fmt"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

const copyTables = protocolTables + `;
	CREATE TABLE odd (t text, "the, name" int, twice int GENERATED ALWAYS AS ("the, name" * 2) STORED);
	INSERT INTO odd VALUES (NULL, 1), ('', NULL), ('\N', 3), ('\.', 4), (E'a\tb\nc\rd\\e\bf\fg\x0bh\x01', 5), ('"a,b|''c', 6),
		(' é ', 7), ('NULL', 8);
	CREATE TABLE child () INHERITS (odd);
	INSERT INTO child VALUES ('not the parent''s', 9);
	CREATE TABLE split (i int) PARTITION BY LIST (i);
	CREATE TABLE split_1 PARTITION OF split DEFAULT;
	INSERT INTO split VALUES (1);
	CREATE VIEW quick AS SELECT 1 AS i;
	CREATE TABLE nothing (); INSERT INTO nothing DEFAULT VALUES;
	CREATE TABLE typed AS SELECT date '2024-02-29' AS d, timestamptz '2024-02-29 12:00Z' AS ts, interval '1 day 2 hours' AS i,
		'\x5c00'::bytea AS b, 0.1::float8 / 3 AS f, ARRAY['a b', NULL, 'é"'] AS a, '{"é": 1}'::jsonb AS j, macaddr '08002b010203' AS n`

func startCopyPair(t *testing.T) serverPair {
	t.Helper()
	data := newDataSet(t, dataSetup{a: copyTables})
	p := startProxy(t, data, defaultBudget)
	return serverPair{proxy: p, ours: p.url(), theirs: pgtest.Cluster(t).URL(data.reference)}
}

// isVersion17 reports whether the reference has all of COPY's options and wording as pgsmj has them.
func isVersion17(t *testing.T) bool { return pgtest.Cluster(t).Version() == 17 }

// withOptions is a statement once for each of its endings.
func withOptions(statement string, endings ...string) (all []frames) {
	for _, ending := range endings {
		all = append(all, simple(statement+" "+ending))
	}
	return all
}

func TestCopyTo(t *testing.T) {
	servers := startCopyPair(t)
	formats := []string{"", "(FORMAT csv, HEADER)", "(FORMAT binary)"}
	servers.compare(t, sameWording, exchanges{
		"text": withOptions("COPY odd TO STDOUT", "", "(HEADER, DELIMITER ',', NULL 'NULL')", `(DELIMITER E'\x01', NULL 'é')`),
		"csv": withOptions("COPY odd TO STDOUT (FORMAT csv,", "HEADER 1)", "NULL 'NULL', DELIMITER '|', HEADER off)",
			"FORCE_QUOTE *)", `QUOTE '''', ESCAPE '\', FORCE_QUOTE ("the, name"))`, `ESCAPE '\')`, "ENCODING 'latin1')"),
		"old syntax": {simple("COPY odd (t) TO STDOUT WITH CSV HEADER", "COPY BINARY odd TO STDOUT",
			"COPY odd TO STDOUT USING DELIMITERS '|' WITH NULL AS '-'", `COPY a.odd TO STDOUT CSV QUOTE AS '|' FORCE QUOTE t`)},
		"many rows":  withOptions("COPY (SELECT * FROM item ORDER BY id) TO STDOUT", formats...),
		"no rows":    withOptions("COPY (SELECT id FROM item WHERE id < 0) TO STDOUT", formats...),
		"no columns": withOptions("COPY nothing TO STDOUT", formats...),
		"types":      withOptions("COPY typed TO STDOUT", formats...),
		"styles": {simple("SET DateStyle = German; SET IntervalStyle = iso_8601; SET TimeZone = 'Asia/Tokyo'",
			"SET extra_float_digits = -3; SET bytea_output = escape", "COPY typed TO STDOUT; COPY typed TO STDOUT CSV")},
		"extended": {extended("COPY odd TO STDOUT"), opened("p", "COPY odd TO STDOUT"),
			executeFrame("p", 1), executeFrame("p", 1), syncFrame, extended("COPY nonesuch TO STDOUT"), syncFrame},
		"bad names": {simple("COPY quick TO STDOUT", "COPY odd (x) TO STDOUT", "COPY odd (t, t) TO STDOUT",
			"COPY odd (twice) TO STDOUT",
			"COPY (SELECT x) TO STDOUT", "COPY (SELECT $1::int) TO STDOUT", "COPY (SELECT 1 INTO t) TO STDOUT",
			"COPY (SELECT 1) TO STDOUT CSV FORCE QUOTE x", "COPY odd TO STDOUT CSV FORCE QUOTE x",
			`COPY odd (t) TO STDOUT CSV FORCE QUOTE "the, name"`, "BEGIN; COPY odd (x) TO STDOUT", "COPY odd TO STDOUT")},
	})
	bad := []string{"FORMAT xml", "FORMAT 'CSV'", "FORMAT", "FORMAT csv, FORMAT csv", "nonesuch", "HEADER 2", "HEADER match",
		"HEADER '1'", "FREEZE 7", "DELIMITER ''", "DELIMITER 'é'", "DELIMITER 'a'", `DELIMITER E'\n'`, `NULL E'\r'`, "QUOTE '|'",
		"ESCAPE '|'", "FORCE_QUOTE *", "FORMAT csv, FORCE_QUOTE 1", "FORMAT csv, QUOTE ','", "FORMAT csv, QUOTE 'ab'",
		"FORMAT csv, ESCAPE ''", "FORMAT binary, DELIMITER ','", "FORMAT binary, NULL ''", "FORMAT binary, HEADER",
		"ENCODING 'klingon'"}
	if isVersion17(t) {
		bad = append(bad, "FORMAT csv, NULL ','", `FORMAT csv, NULL '"'`, "FORMAT csv, FORCE_NULL (t)", "FORCE_NOT_NULL *",
			"FORMAT csv, FORCE_NOT_NULL *", "FREEZE", "DEFAULT 'x'", "ON_ERROR stop", "LOG_VERBOSITY loud", "FORMAT binary, DEFAULT 'x'")
	}
	var messages []frames
	for _, options := range bad {
		messages = append(messages, simple("COPY odd TO STDOUT ("+options+")"))
	}
	servers.compare(t, isVersion17(t), exchanges{"bad options": messages})
}

// These differ from the reference, where the user is a superuser and a partitioned table shows as one.
func TestCopyToOfOurOwn(t *testing.T) {
	servers := startCopyPair(t)
	client := dialRaw(t, servers.ours)
	for sql, want := range map[string]string{
		"COPY split TO STDOUT":                          "CommandComplete COPY 1",
		"COPY item TO '/nonesuch/file'":                 "Error ERROR 42501 at 0",
		"COPY item FROM '/nonesuch/file'":               "Error ERROR 42501 at 0",
		"COPY item TO PROGRAM 'true'":                   "Error ERROR 42501 at 0",
		"COPY (DELETE FROM item RETURNING 1) TO STDOUT": "Error ERROR 25006 at 0",
		"COPY (" + failingItems + ") TO STDOUT":         "Error ERROR 22012 at 0",
	} {
		client.send(simple(sql))
		if got := client.repliesThrough("ReadyForQuery"); got[len(got)-2] != want {
			t.Errorf("%s: got %s, want %s", sql, got[len(got)-2], want)
		}
	}

	client.send(simple("COPY (SELECT * FROM endless) TO STDOUT"))
	client.repliesThrough("CopyData")
	pgtest.Exec(t, servers.connect(t), fmt.Sprintf("SELECT pg_cancel_backend(%d)", client.login.PID))
	if got := client.repliesThrough("ReadyForQuery"); got[len(got)-2] != "Error ERROR 57014 at 0" {
		t.Errorf("after a cancel: %s", got[len(got)-2])
	}
	servers.checkNothingLeft(t)
}
