-- Equal values that can be told apart, and keys that are not unique. Each query has one answer in PostgreSQL 15 to 18.

\source shared
CREATE EXTENSION citext;
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

\source a
CREATE TABLE mine (id int, n numeric, f float8, span interval, padded bpchar, word citext, name text COLLATE caseless,
                   doc jsonb, list numeric[], bounds numrange);
INSERT INTO mine VALUES
  (1, 2.50, 0, '1 day', 'x ', 'Oak', 'Oak', '[2.50]', '{2.50}', '[1,2.50)'),
  (2, 2.50, 0, '1 day', 'x ', 'Oak', 'Oak', '[2.50]', '{2.50}', '[1,2.50)'),
  (3, 7.00, 1, '9 days', 'y ', 'Elm', 'Elm', '[7.00]', '{7.00}', '[1,7.00)');
CREATE TABLE mixed (id int, n numeric, word citext, name text COLLATE caseless);
INSERT INTO mixed VALUES (1, 2.50, 'Oak', 'Oak'), (2, 2.5, 'oak', 'oak'), (3, 2.500, 'OAK', 'OAK'), (4, 7, 'Elm', 'Elm');
CREATE TABLE near AS SELECT 2.5 AS n;

CREATE TABLE vehicles (id int PRIMARY KEY, plate text, seats int);
CREATE TABLE vans () INHERITS (vehicles);
INSERT INTO vehicles VALUES (1, 'car', 4), (2, 'bus', 40);
INSERT INTO vans VALUES (1, 'van', 2), (3, 'truck', 3);
-- Its key is not enforced until every partition has one attached.
CREATE TABLE trips (id int NOT NULL, note text) PARTITION BY RANGE (id);
CREATE TABLE early_trips PARTITION OF trips FOR VALUES FROM (0) TO (10);
ALTER TABLE ONLY trips ADD PRIMARY KEY (id);
INSERT INTO trips VALUES (1, 'out'), (1, 'back');
CREATE TABLE seats (id int PRIMARY KEY DEFERRABLE, place text);

\source b
CREATE TABLE theirs (id int, n numeric, f float8, span interval, padded bpchar, word citext, name text COLLATE caseless,
                     doc jsonb, list numeric[], bounds numrange);
INSERT INTO theirs VALUES (1, 2.5, '-0', '24 hours', 'x', 'oak', 'oak', '[2.5]', '{2.5}', '[1,2.5)');
CREATE TABLE exact (word text);
INSERT INTO exact VALUES ('Oak'), ('oak'), ('OAK');
CREATE TABLE just_one AS SELECT 'oak'::text AS word;

\rows
-- No condition is tested before an EXCEPT.
SELECT * FROM (SELECT n FROM a.mine EXCEPT SELECT n FROM b.theirs) d WHERE scale(n) = 2;
SELECT * FROM (SELECT n FROM a.mine EXCEPT SELECT n FROM a.near) d WHERE scale(n) = 2;
SELECT * FROM (SELECT f FROM a.mine EXCEPT SELECT f FROM b.theirs) d WHERE f::text NOT LIKE '-%';
SELECT * FROM (SELECT span FROM a.mine EXCEPT SELECT span FROM b.theirs) d WHERE extract(day FROM span) > 0;
SELECT * FROM (SELECT padded FROM a.mine EXCEPT SELECT padded FROM b.theirs) d WHERE padded LIKE '_ ';
SELECT * FROM (SELECT word FROM a.mine EXCEPT SELECT word FROM b.theirs) d WHERE word::text COLLATE "C" < 'a';
SELECT * FROM (SELECT name FROM a.mine EXCEPT SELECT name FROM b.theirs) d WHERE name COLLATE "C" < 'a';
SELECT * FROM (SELECT doc FROM a.mine EXCEPT SELECT doc FROM b.theirs) d WHERE doc ->> 0 LIKE '%0';
SELECT * FROM (SELECT list FROM a.mine EXCEPT SELECT list FROM b.theirs) d WHERE scale(list[1]) = 2;
SELECT * FROM (SELECT bounds FROM a.mine EXCEPT SELECT bounds FROM b.theirs) d WHERE scale(upper(bounds)) = 2;
SELECT r::text FROM (SELECT ROW(n) AS r FROM a.mine EXCEPT SELECT ROW(n) FROM b.theirs) d WHERE r::text LIKE '%0)';
SELECT id, (SELECT count(*) FROM (SELECT n FROM a.mine EXCEPT SELECT n FROM a.near) d WHERE scale(n) = o.id) FROM a.mixed o;
SELECT * FROM (SELECT id, n FROM a.mine EXCEPT SELECT id, n FROM b.theirs) d WHERE id < 3 AND n > 1;

-- EXCEPT ALL returns the rows of its left side.
SELECT count(*) FROM (SELECT n FROM a.mine WHERE id = 1 EXCEPT ALL SELECT n FROM b.theirs) d WHERE scale(n) = 2;
SELECT n, f, span, padded, word::text, name, doc, list, bounds FROM (
  SELECT n, f, span, padded, word, name, doc, list, bounds FROM a.mine EXCEPT ALL
  SELECT n, f, span, padded, word, name, doc, list, bounds FROM b.theirs) d;

-- Nor is one tested before grouping sets, or before windows that are not all divided by its column.
SELECT count(*) FROM (SELECT n, count(*) AS c FROM a.mixed GROUP BY ROLLUP (n)) g WHERE scale(n) IN (1, 2) AND c < 3;
SELECT count(*) FROM (SELECT n FROM a.mixed GROUP BY ROLLUP (n) HAVING scale(n) IN (2, 3) AND count(*) < 3) g;
SELECT * FROM (SELECT n, count(*) OVER (PARTITION BY n), sum(id) OVER (ORDER BY id) FROM a.mixed) w WHERE scale(n) = 2;
SELECT * FROM (SELECT n, sum(id) OVER (ORDER BY id), count(*) OVER (PARTITION BY n) FROM a.mixed) w WHERE scale(n) = 2;
SELECT * FROM (SELECT DISTINCT ON (n) n, id, count(*) OVER () FROM a.mixed ORDER BY n, id) d WHERE scale(n) = 1;

-- Elsewhere PostgreSQL does test it first.
SELECT * FROM (SELECT DISTINCT ON (n) n, id, count(*) OVER (PARTITION BY n) FROM a.mixed ORDER BY n, id) d WHERE scale(n) = 1;
SELECT * FROM (SELECT n, count(*) FROM a.mixed GROUP BY n) g WHERE scale(n) = 2;
SELECT * FROM (SELECT n, count(*) OVER (PARTITION BY n) FROM a.mixed) w WHERE scale(n) = 2;
SELECT * FROM (SELECT n FROM a.mine INTERSECT SELECT n FROM b.theirs) d WHERE scale(n) = 2;

-- What a join knows of its key says nothing of the values that only equal the key.
SELECT m.n, t.n FROM a.mine m JOIN b.theirs t USING (n) WHERE scale(m.n) = 2 AND t.n::text = '2.5';
SELECT c FROM (SELECT word, count(*) OVER (PARTITION BY word) AS c FROM a.mixed) w JOIN b.just_one o ON w.word::text = o.word;
SELECT c FROM (SELECT name, count(*) OVER (PARTITION BY name) AS c FROM a.mixed) w JOIN b.just_one o ON w.name COLLATE "C" = o.word;
SELECT c FROM (SELECT word, count(*) OVER (PARTITION BY word) AS c FROM a.mixed) w JOIN b.exact e ON w.word::text = e.word
  WHERE e.word IN ('oak', 'Oak');
SELECT c FROM (SELECT word, count(*) AS c FROM a.mixed GROUP BY word) g JOIN b.exact e ON g.word::text = e.word;
SELECT id, (SELECT m.n::text || count(*) FROM b.theirs t WHERE t.n = m.n) FROM a.mixed m;
SELECT m.n::text, count(*), sum(m.id) FROM a.mixed m JOIN b.theirs t USING (n) GROUP BY 1;

-- A primary key does not cover the tables that inherit from its own.
SELECT id, c, plate IS NULL FROM (SELECT id, plate, count(*) AS c FROM a.vehicles GROUP BY id) g;
SELECT id, (plate, seats) IN (('car', 4), ('van', 2)) FROM a.vehicles GROUP BY id;
SELECT * FROM (SELECT id, plate, count(*) FROM a.vehicles GROUP BY id) g WHERE plate = 'van';
SELECT id, plate, count(*) FROM ONLY a.vehicles GROUP BY id;
SELECT t.id, (SELECT count(length(plate)) FROM (SELECT plate FROM a.vehicles WHERE id = t.id GROUP BY id) g) FROM a.mixed t;
SELECT id, note IS NULL, count(*) FROM a.trips GROUP BY id;
SELECT v.id, v IS NULL FROM a.mixed m LEFT JOIN a.vehicles v ON v.id = m.id GROUP BY v.id;

-- Two output columns are two keys, even if they are equal.
SELECT id AS x, id AS y, count(*) FROM a.mine GROUP BY x, ROLLUP (y);
SELECT id AS x, id AS y, id, id + 1, GROUPING(id) FROM a.mine GROUP BY ROLLUP (x), ROLLUP (y);
SELECT id + 1, id + 1 FROM a.mine, b.just_one GROUP BY GROUPING SETS (1, 2, (1, 2));
SELECT id AS x, id AS y FROM a.mine GROUP BY ROLLUP (y);
SELECT id AS x, id AS y, plate FROM ONLY a.vehicles GROUP BY ROLLUP (x), y;

\errors
SELECT id, place FROM a.seats GROUP BY id;
