-- Columns of types that pgsmj does not compute with. They must come through a join, a sort and a spill untouched.

\source shared
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE DOMAIN percent AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);

\source a
CREATE TYPE address AS (street text, number int, since date);
CREATE DOMAIN label AS varchar(10);
CREATE DOMAIN short_label AS label CHECK (length(VALUE) < 6);
CREATE DOMAIN scores AS int[];
CREATE TABLE documents (id int, j json, jb jsonb, path jsonpath, words tsvector);
INSERT INTO documents VALUES
  (1, '{"b": 1,  "a": [1.0, null], "b": 2}', '{"b": 1.50, "a": "é\n"}', '$.a[*] ? (@ > 1)', 'fat:2 cat:3'), (2, 'null', '[]', '$', ''),
  (3, NULL, NULL, NULL, NULL), (4, to_json(repeat('long ', 30000)), '"x"', 'strict $.b', 'a');
CREATE TABLE arrays (id int, ints int[], texts text[], bounded varchar(3)[], instants timestamptz[], spans interval[], floats float8[], raws bytea[]);
INSERT INTO arrays VALUES
  (1, '{1,NULL,3}', '{"a b","NULL",NULL,"","q\"\\"}', '{abc}', '{"2024-06-01 12:00+00"}', '{"1 day 2 hours"}', '{0.30000000000000004}', '{"\\x00ff"}'),
  (2, '[0:1][-1:0]={{1,2},{3,4}}', '{}', '{}', '{infinity}', '{}', '{NaN}', '{}'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE TABLE oddments (id int, host inet, net cidr, mac macaddr, bits bit(4), morebits varbit, cash money, zoned timetz, spot point,
                       lsn pg_lsn, ident oid, label name, letter "char");
INSERT INTO oddments VALUES
  (1, '10.0.0.1', '10.1/16', '08:00:2b:01:02:03', '1010', '', 12.34, '12:00+05:30', '(1.5,-2)', '16/B374D848', 4294967295, 'some name', 'x'),
  (2, '::1/64', '::/0', NULL, '0000', '101010101', -1, '00:00-08', NULL, '0/0', 0, '', '');
CREATE TABLE ranges (id int, ints int4range, exact numrange, days daterange, instants tstzrange, several int4multirange);
INSERT INTO ranges VALUES (1, '[1,5]', '(1.50,)', '[2024-01-01,2024-02-01)', '[2024-06-01 12:00+00,)', '{[1,2],[5,9)}'), (2, 'empty', '(,)', NULL, 'empty', '{}');
CREATE TABLE custom (id int, feeling mood, feelings mood[], home address, homes address[], share percent, tag short_label, marks scores);
INSERT INTO custom VALUES
  (1, 'glad', '{sad,NULL}', ('High "St", 1', 7, '2020-02-03'), ARRAY[('x', 1, NULL)::address], 12.5, 'abc', '{1,2}'),
  (2, 'sad', '{}', (NULL, NULL, NULL), '{}', 100, '', '{}'), (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

\source b
CREATE TABLE picks (id int, feeling mood, share percent, tag text);
INSERT INTO picks VALUES (1, 'fine', 12.50, 'abc'), (1, 'glad', 0, 'x'), (2, NULL, 100, ''), (3, 'sad', NULL, NULL), (4, 'sad', 1, 'y'), (9, 'fine', 2, 'z');

\rows
SELECT * FROM a.documents;
SELECT d.* FROM a.documents d RIGHT JOIN b.picks USING (id);
SELECT r.* FROM a.arrays r RIGHT JOIN b.picks USING (id);
SELECT o.* FROM a.oddments o RIGHT JOIN b.picks USING (id);
SELECT r.* FROM a.ranges r RIGHT JOIN b.picks USING (id);
SELECT c.feeling, p.feeling, home, c.share, c.tag, marks FROM a.custom c FULL JOIN b.picks p USING (id);
SELECT j FROM a.documents WHERE id IN (SELECT id FROM b.picks WHERE tag <> 'y');
SELECT count(j), count(host), count(*) FROM a.documents JOIN b.picks USING (id) LEFT JOIN a.oddments USING (id);

-- Being null is all that is known about such a value.
SELECT id, j IS NULL, jb IS NOT NULL FROM a.documents JOIN b.picks USING (id);
SELECT id, CASE WHEN tag = 'x' THEN jb END, coalesce(j, j) FROM a.documents JOIN b.picks USING (id);

-- A domain computes as its base type.
SELECT c.id, p.id FROM a.custom c JOIN b.picks p ON c.share = p.share;
SELECT c.share + p.share, c.tag || p.tag FROM a.custom c JOIN b.picks p ON c.tag = p.tag;
SELECT c.tag, sum(p.share), max(c.share) FROM a.custom c JOIN b.picks p USING (id) GROUP BY c.tag;

\ordered
SELECT jb, tag FROM a.documents JOIN b.picks USING (id) ORDER BY tag DESC;
SELECT ints, texts, feeling FROM a.arrays JOIN b.picks USING (id) ORDER BY share LIMIT 3;

\rows text
SELECT feelings, homes FROM a.custom RIGHT JOIN b.picks USING (id);

-- The source writes the text, under the session's settings.
\session SET TimeZone = 'Australia/Adelaide'; SET DateStyle = German; SET IntervalStyle = postgres_verbose; SET extra_float_digits = 0; SET bytea_output = escape
SELECT instants, spans, floats, raws FROM a.arrays JOIN b.picks USING (id);
SELECT days, instants, home FROM a.ranges JOIN b.picks USING (id) JOIN a.custom USING (id);
