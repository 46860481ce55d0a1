-- Subqueries for a table's first rows, which an index at the source can find for a few outer rows.

\source a
CREATE TABLE visits (id int, who int, at timestamptz, note text, amount numeric);
INSERT INTO visits VALUES (1, 3, '2020-01-20', 'it''s', 1.0), (2, 3, '2019-01-01', 'w7', 1.00), (3, NULL, '2020-03-01', NULL, NULL), (4, 9, NULL, 'w\3', 'NaN'),
  (5, 4000, 'infinity', '', 17.5), (6, 0, '2020-01-20', 'w20', -1);
CREATE TABLE crowd AS SELECT n AS id, n % 70 AS who FROM generate_series(1, 200) n;
CREATE TABLE nobody (who int);

\source b
CREATE TABLE events AS
SELECT n AS id, nullif(n % 50, 49) AS who, CASE WHEN n % 333 > 0 THEN timestamptz '2020-01-01' + n / 2 * interval '1 hour' END AS at,
       'w' || n % 90 AS word, n % 40 / 2.0 AS amount
FROM generate_series(1, 4000) n;
CREATE INDEX ON events (who, at);
CREATE INDEX ON events (at);
CREATE INDEX ON events (word, id);
CREATE INDEX ON events (amount, id);
CREATE TABLE parted (id int, who int, n int) PARTITION BY HASH (id);
CREATE TABLE parted0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted SELECT n, n % 11, n * 7919 % 4001 FROM generate_series(1, 4000) n;
CREATE INDEX ON parted (who, n);
ANALYZE events, parted;

\rows
SELECT id, (SELECT e.id FROM b.events e WHERE e.who = v.who ORDER BY e.at DESC, e.id LIMIT 1) FROM a.visits v;
SELECT id, (SELECT e.id FROM b.events e WHERE e.who = v.who ORDER BY e.at DESC NULLS LAST, e.id LIMIT 1 OFFSET 2) FROM a.visits v;
SELECT id, (SELECT e.at FROM b.events e WHERE e.at <= v.at ORDER BY e.at DESC LIMIT 1) FROM a.visits v;
SELECT v.id, e.* FROM a.visits v LEFT JOIN LATERAL (SELECT id, at FROM b.events WHERE who = v.who AND at < v.at ORDER BY at DESC, id LIMIT 3) e ON true;
SELECT v.id, e.* FROM a.visits v, LATERAL (SELECT id * 2, upper(word) FROM b.events WHERE word = v.note ORDER BY id LIMIT 2) e;
SELECT id, (SELECT e.id FROM b.events e WHERE e.amount = v.amount ORDER BY e.id DESC LIMIT 1) FROM a.visits v;
SELECT id, (SELECT max(at) FROM b.events e WHERE e.who = v.who), (SELECT min(at) FROM b.events e WHERE e.at > v.at) FROM a.visits v;
SELECT id, (SELECT max(word COLLATE "C") FROM b.events e WHERE e.who = v.who) FROM a.visits v;
SELECT id, CASE WHEN who > 0 THEN (SELECT e.id FROM b.events e WHERE e.who = 27 / v.who ORDER BY e.at, e.id LIMIT 1) END FROM a.visits v;
SELECT id, ARRAY(SELECT p.id FROM b.parted p WHERE p.who = v.who ORDER BY p.n LIMIT 3) FROM a.visits v;
SELECT id, (SELECT e.id FROM b.events e WHERE e.who = c.who ORDER BY e.at DESC, e.id LIMIT 1) FROM a.crowd c;
SELECT who, (SELECT e.id FROM b.events e WHERE e.who = n.who ORDER BY e.at LIMIT 1) FROM a.nobody n;
SELECT id, (SELECT sum((SELECT e.id FROM b.events e WHERE e.who = c.who AND e.at < v.at ORDER BY e.at DESC, e.id LIMIT 1)) FROM a.crowd c WHERE c.id = v.id) FROM a.visits v;
SELECT id, (SELECT count(*) FROM (SELECT id FROM b.events e WHERE e.who = v.who ORDER BY at, id LIMIT 5) f JOIN b.events g ON g.id = f.id + 1) FROM a.visits v;
WITH RECURSIVE r(who, n) AS (SELECT who, 0 FROM a.visits WHERE id = 1 UNION ALL
  SELECT (SELECT e.id % 47 FROM b.events e WHERE e.who = r.who ORDER BY e.at DESC, e.id LIMIT 1), n + 1 FROM r WHERE n < 4) TABLE r;

-- Groups that a source makes for each range of a table, and groups by a primary key.
SELECT * FROM a.visits v LEFT JOIN (SELECT who, count(*), count(at), avg(amount), min(word), max(at), sum(id) FROM b.events GROUP BY 1) g USING (who);
SELECT * FROM a.visits v JOIN (SELECT who, sum(n) FROM b.parted WHERE n > 100 GROUP BY 1 HAVING count(*) > 354) g USING (who);
SELECT id, g.* FROM a.visits, (SELECT count(*), sum(amount), avg(id), max(at) FROM b.events WHERE id < 0) g;
SELECT count(*) FROM a.crowd WHERE who NOT IN (SELECT who FROM b.events);
SELECT count(*) FROM a.crowd c WHERE NOT EXISTS (SELECT FROM b.events e WHERE e.who = c.who AND e.word > 'w8');
SELECT extract(year FROM e.at), extract(month FROM e.at), v.note, count(*) FROM a.visits v JOIN b.events e USING (who) GROUP BY ROLLUP (1, 2, 3);
