-- Joins that are not on a plain equality: bands, the latest row before, OR, arrays and NOT IN. The tables span several batches.

\source a
CREATE TABLE spans AS
SELECT n AS id, nullif(n % 7, 0) AS kind, nullif(n * 37 % 1500, 5) AS low, nullif(n * 37 % 1500 + n % 4 + (n % 300 = 0)::int * 900, 10 * (n % 150)) AS high,
       CASE WHEN n % 50 > 0 THEN ARRAY[n, n % 9, nullif(n % 4, 0), n] END AS list, date '2020-01-01' + n % 400 AS day, chr(65 + n % 58) || n % 10 AS word
FROM generate_series(1, 1100) n;
UPDATE spans SET high = NULL WHERE id IN (17, 500);
CREATE TABLE nothing (x int, y int);
CREATE TABLE extremes (id int, n int, day date, doc jsonb, list int[]);
INSERT INTO extremes VALUES (1, 2147483647, '300000-01-01', '1', '{{1},{2}}'), (2, 1290, '2020-01-08', '{"a": 2}', '{2}');

\source b
CREATE TABLE points AS
SELECT n::bigint AS id, nullif(n % 5, 0) AS kind, nullif(n * 11 % 1600, 33)::bigint AS at, (n % 1500 / 10.0)::numeric AS amount,
       timestamp '2020-01-01' + n * interval '7 hours' AS moment, chr(65 + n * 3 % 58) || n % 10 AS word, CASE n % 400 WHEN 0 THEN 'NaN' ELSE n::float8 END AS f
FROM generate_series(1, 1300) n;

\rows
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.at >= s.low AND p.at < s.high;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.at BETWEEN s.low - 1 AND s.low + 1 AND p.kind <> s.kind;
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s LEFT JOIN b.points p ON p.at > s.low AND p.at <= s.high;
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s RIGHT JOIN b.points p ON p.at >= s.low AND (s.high IS NULL OR p.at < s.high);
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s JOIN b.points p ON (s.low IS NULL OR s.low <= p.at) AND (p.at IS NULL OR p.at < s.high);
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s JOIN b.points p ON (p.at IS NULL OR s.low <= p.at) AND (s.high IS NULL OR p.at < s.high);
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s FULL JOIN b.points p ON p.kind = s.kind AND p.at >= s.low AND p.at <= s.high;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.kind IS NOT DISTINCT FROM s.kind AND p.at BETWEEN s.low AND s.high;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON s.low < p.at + p.kind AND p.at < s.high;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.moment >= s.day AND p.moment < s.day + 1;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.amount >= s.low AND p.amount <= s.high;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.word >= s.word AND p.word <= s.word || 'z';
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.f > s.low + 1290;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.at + 1450 <= s.low;
SELECT count(*), sum(id) FROM a.spans s WHERE EXISTS (SELECT FROM b.points p WHERE p.kind > s.kind);
SELECT count(*), sum(id) FROM a.spans s WHERE NOT EXISTS (SELECT FROM b.points p WHERE p.at BETWEEN s.low AND s.high AND p.id % 3 = s.id % 2 + p.kind);
SELECT count(*) FROM a.nothing n RIGHT JOIN b.points p ON p.at BETWEEN n.x AND n.y;
SELECT count(*) FROM a.spans s LEFT JOIN b.points p ON s.id <> 1 AND p.id + 1290 < 1300 / (s.id - 1);
SELECT count(*) FROM a.extremes e LEFT JOIN b.points p ON e.n < 2000 AND p.id > e.n + 1;
SELECT count(*) FROM a.extremes e LEFT JOIN b.points p ON e.day < '3000-01-01' AND p.moment BETWEEN e.day AND e.day + interval '1 day';
SELECT count(*) FROM a.extremes e LEFT JOIN b.points p ON jsonb_typeof(e.doc) = 'object' AND e.doc - 'a' < to_jsonb(p.id);
SELECT count(*) FROM a.extremes e LEFT JOIN b.points p ON array_ndims(e.list) = 1 AND p.id = ANY (e.list || 7);
SELECT count(*) FROM a.extremes e LEFT JOIN b.points p ON p.moment = e.day AND p.id BETWEEN e.id AND e.n;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT true FROM c JOIN a.extremes e ON e.id < c.n LIMIT 1;
WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT true FROM c JOIN a.extremes e ON e.id = c.n OR e.n = c.n LIMIT 1;

SELECT s.id, p.* FROM a.spans s LEFT JOIN LATERAL (SELECT id FROM b.points WHERE kind = s.kind AND at <= s.low ORDER BY at DESC, id LIMIT 1) p ON true;
SELECT s.id, p.* FROM a.spans s, LATERAL (SELECT id, 10 / (id - 1) FROM b.points WHERE s.low < at AND id > 1 ORDER BY at, id DESC LIMIT 2 OFFSET 1) p;
SELECT id, (SELECT id FROM b.points WHERE moment < s.day AND s.kind > 2 ORDER BY moment DESC NULLS LAST LIMIT 1) FROM a.spans s;
SELECT id, ARRAY(SELECT id FROM b.points WHERE kind = s.kind AND id < s.high ORDER BY id DESC LIMIT 3) FROM a.spans s;
SELECT id, (SELECT max(at) FROM b.points WHERE at < s.low), (SELECT min(at) FROM b.points WHERE kind = s.kind AND at >= s.high) FROM a.spans s;
SELECT id, (SELECT at FROM b.points WHERE at < s.low ORDER BY at LIMIT 1), (SELECT min(at) FROM b.points WHERE at < s.low) FROM a.spans s WHERE id < 40;

SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.id = s.id OR p.at = s.low OR p.word = s.word AND p.kind = 1;
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s LEFT JOIN b.points p ON (p.id = s.high OR p.at = s.low) AND p.kind < s.kind;
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.at = s.high OR s.high IS NULL;
SELECT count(*), sum(id) FROM a.spans s WHERE EXISTS (SELECT FROM b.points p WHERE p.id = s.high + 900 OR p.at = s.low - 1000);
SELECT count(*), sum(id) FROM a.spans s WHERE NOT EXISTS (SELECT FROM b.points p WHERE p.id = s.high OR p.at = s.low);
SELECT count(*) FROM a.spans s JOIN b.points p ON s.id = 1 OR p.id = 1000 / (s.id - 1);

SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.id = ANY (s.list);
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s LEFT JOIN b.points p ON p.at = ANY (s.list) AND p.kind = 2;
SELECT count(*), sum(s.id), sum(p.id) FROM a.spans s RIGHT JOIN b.points p ON p.at = ANY (s.list);
SELECT count(*), sum(id) FROM a.spans s WHERE NOT EXISTS (SELECT FROM b.points p WHERE p.at = ANY (s.list) AND p.at > 8);
SELECT count(*), sum(s.id * p.id) FROM a.spans s JOIN b.points p ON p.amount = ANY (ARRAY[s.kind, s.kind * 1.00, 0.5]);
SELECT id, low = ANY (ARRAY(SELECT at FROM b.points)), low = ANY (ARRAY(SELECT at FROM b.points WHERE at > 40)),
       low = ANY (ARRAY(SELECT at FROM b.points WHERE false)), low = ANY ((SELECT array_agg(at) FROM b.points WHERE false)::bigint[]) FROM a.spans;
SELECT sum(lows[n] * p.id), max(words[n - 1]) FROM (SELECT array_agg(low ORDER BY id) AS lows, array_agg(word ORDER BY id) AS words FROM a.spans) s
  CROSS JOIN generate_subscripts(lows, 1) n RIGHT JOIN b.points p ON p.id = n;
SELECT sum(ids[p.at]) FROM (SELECT array_agg(id ORDER BY id) AS ids FROM a.spans) s, b.points p;

SELECT count(*), sum(id) FROM a.spans WHERE (low, kind) NOT IN (SELECT at, kind FROM b.points);
SELECT count(*), sum(id) FROM a.spans WHERE (low, kind) NOT IN (SELECT at, kind FROM b.points WHERE at + kind IS NOT NULL);
SELECT count(*), sum(id) FROM a.spans WHERE (low, high, word) NOT IN (SELECT at, id, word FROM b.points);
SELECT count(*), sum(id) FROM b.points WHERE (at, kind) NOT IN (SELECT x, y FROM a.nothing);

SELECT count(*), sum(id) FROM b.points p WHERE EXISTS (SELECT FROM a.spans s WHERE s.id % 2 = p.kind AND s.id <> p.id AND s.low + s.id = p.at + 1);
SELECT count(*), sum(id) FROM a.spans s WHERE NOT EXISTS (SELECT FROM b.points p WHERE s.kind = p.kind AND p.at % 1000 = s.low + p.id % 2);

SELECT id, (SELECT avg(at) FROM b.points WHERE kind = s.kind), (SELECT count(*) FROM b.points WHERE kind IS NOT DISTINCT FROM s.kind) FROM a.spans s;
SELECT id, CASE WHEN kind > 4 THEN (SELECT 10 / (s.kind - 1) FROM b.points WHERE kind + 4 = s.kind AND id < 5) END FROM a.spans s;
