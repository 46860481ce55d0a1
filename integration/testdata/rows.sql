-- Row constructors, composite values and whole-row references.

\source shared
CREATE TYPE pair AS (n int, s text);
CREATE TYPE nest AS (p pair, tags text[], price numeric(5,2));
CREATE DOMAIN percent AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);

\source a
CREATE TABLE x (id int PRIMARY KEY, i int, t text, p pair, deep nest, v int[], w varchar(5)[], j jsonb, pt point);
INSERT INTO x VALUES
  (1, 1, 'a', (1, 'a'), ((1, 'a'), '{x,y}', 1.5), '{1,2,3}', '{one,two}', '{"a": [1, {"b": 2}]}', '(1,2)'),
  (2, 2, NULL, (2, NULL), (NULL, '{}', NULL), '[0:2]={4,NULL,2}', '{NULL,"a b"}', '[1, 2]', '(3,4)'),
  (3, NULL, NULL, (NULL, NULL), NULL, '{{1,2},{3,4}}', '{}', 'null', NULL),
  (4, 2, 'b', NULL, ((NULL, NULL), NULL, 2), '{}', NULL, NULL, NULL),
  (5, NULL, 'b', (2, 'b'), NULL, NULL, '{{a},{b}}', '{}', NULL);

\source b
CREATE TABLE y (id int PRIMARY KEY, k int, s text, q pair, u int8[]);
INSERT INTO y VALUES (1, 1, 'a', (1, 'a'), '{1}'), (2, 2, NULL, (2, NULL), '{2,NULL}'), (3, NULL, NULL, NULL, '{}'), (4, 2, 'c', (2, 'b'), NULL);
CREATE TABLE bare (k int, s text);
INSERT INTO bare VALUES (1, 'a'), (NULL, NULL), (2, NULL);

\rows
-- Rows that are written out compare field by field.
SELECT x.id, y.id, (i, t) = (k, s), (i, t) <> (k, s), (i, t) < (k, s), (i, t) <= (k, s), (i, t) > (k, s), (i, t, x.id) >= (k, s, y.id) FROM a.x, b.y;
SELECT x.id, y.id, (i, t) IS DISTINCT FROM (k, s), (i, t) IS NOT DISTINCT FROM (k, s), ROW(i) = ROW(k), (i, t) BETWEEN (k, s) AND (2, 'b') FROM a.x, b.y;
SELECT x.id, y.id FROM a.x JOIN b.y ON (i, t) = (k, s);
SELECT x.id, y.id FROM a.x JOIN b.y ON (i, t) IS NOT DISTINCT FROM (k, s);
SELECT id, (i, t) IN ((1, 'a'), (2, 'b')), (i, t) NOT IN ((1, 'a'), (2, NULL)) FROM a.x;
SELECT id FROM a.x WHERE (i, id) > (1, 1) AND (i, t) <> (2, 'c');
SELECT (DATE '2020-01-01', DATE '2020-02-01') OVERLAPS (DATE '2020-01-15', INTERVAL '1 day'), ROW() IS NULL, ROW() IS NOT NULL;
SELECT id, p IS NULL, p IS NOT NULL, deep IS NULL, (deep).p IS NOT NULL, (i, t) IS NULL, (i, t) IS NOT NULL, p IS DISTINCT FROM NULL FROM a.x;
SELECT id FROM a.x WHERE p IS NULL;
SELECT id FROM a.x WHERE p IS NOT DISTINCT FROM NULL;
SELECT id FROM a.x WHERE (p).s = 'a' OR (deep).price > 1.9;

-- Other composite values compare as they sort.
SELECT x.id, y.id, p = q, p < q, p = ROW(k, s), ROW(i, t)::pair = q FROM a.x, b.y;
SELECT x.id, y.id FROM a.x JOIN b.y ON p = ROW(k, s);
SELECT id FROM a.x WHERE p = ROW(i, t);
SELECT id FROM a.x WHERE ROW(i, t)::record = ROW(i, t)::record;
SELECT id, ROW(i, t)::pair IN (ROW(i, t)::pair), ROW(i, t)::pair = ROW(i, t)::pair FROM a.x;

-- Fields.
SELECT id, (p).n, (x.p).s, (deep).p.s, (deep).tags[2], (deep).price, n(p), (p).*, ((deep).p).* FROM a.x;
SELECT (ROW(1, 'a'::text)).f2, (ROW(id, k)).*, (y).s, k(y), (y.*).k, (s).length FROM b.y;
SELECT (r).f1, (r).f2 FROM (SELECT ROW(k, s) AS r FROM b.y) built;

-- Records that meet in one column.
SELECT id, CASE WHEN id > 2 THEN ROW(id, 'big'::text) ELSE ROW(k, s) END, coalesce(NULL, ROW(k)), ROW(), ROW(1, ROW(k, 'x y'::text)) FROM b.y;
VALUES (ROW(1, 'a'::text)), (ROW(2, NULL::text)), (NULL);
SELECT ROW(k, s), count(*) FROM b.y GROUP BY 1;

\rows text
SELECT ROW(1, 'a')::pair, ROW('2', 3)::pair, '(3,c)'::pair, ROW(ROW(k, s), '{a}', 1.239)::nest, q::text, NULL::pair FROM b.y;
SELECT built::pair FROM (SELECT id::int8, k FROM b.y) built;
SELECT ROW(y.*, 1), ROW((q).*, id) FROM b.y;

\rows
-- A whole row is NULL where an outer join made it up, and not where its columns happen to be.
SELECT id, bare::text, bare IS NULL, bare IS NOT NULL, bare IS DISTINCT FROM NULL FROM a.x LEFT JOIN b.bare ON id = coalesce(k, 3);
SELECT x.id, y::text, (y).s FROM a.x LEFT JOIN b.y ON y.id = x.id + 2;
SELECT l, r FROM (SELECT i, t FROM a.x) l FULL JOIN (SELECT * FROM b.bare) r ON i = k;
SELECT j FROM ((SELECT i FROM a.x) l LEFT JOIN b.bare ON i = k + 1) j;
SELECT bare::text, y::text FROM a.x LEFT JOIN (b.y LEFT JOIN b.bare ON bare.k = y.k) ON x.id = y.id;
SELECT count(bare), count(bare.*), count(*) FROM a.x LEFT JOIN b.bare ON id = coalesce(k, 3);
SELECT bare::text, count(*) FROM a.x LEFT JOIN b.bare ON i = k GROUP BY bare;
SELECT y::text, count(*) FROM a.x LEFT JOIN b.y ON i = k GROUP BY y.id;
SELECT pg_typeof(ROW(1))::text, COLLATION FOR (s), COLLATION FOR (s COLLATE "C"), COLLATION FOR ('a') FROM b.y;

\errors
SELECT (1, 2) = (1, 2, 3);
SELECT ROW() = ROW();
SELECT (1, 2) + (1, 2);
SELECT (s, s) ~~ (s, s) FROM b.y;
SELECT (1, s) = (1, 2) FROM b.y;
SELECT (1, 2) IN ((1, 2), (1, 2, 3));
SELECT (1, 2) IS DISTINCT FROM (1, 2, 3);
SELECT (q).missing FROM b.y;
SELECT (ROW(1)).f2;
SELECT (k).f FROM b.y;
SELECT (k).* FROM b.y;
SELECT y.name FROM b.y;
SELECT ROW(1)::pair;
SELECT ROW(1, 2, 3)::pair;
SELECT ROW(now(), 2)::pair;
SELECT ROW('x', 2)::pair;
SELECT q::nest FROM b.y;
SELECT q = '(1,a)' FROM b.y;
SELECT coalesce(q, ROW(1, 'a')) FROM b.y;
SELECT COLLATION FOR (1);
SELECT (ROW(1 / 0, 1)).f2;
