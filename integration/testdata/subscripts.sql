-- Array constructors, subscripts, casts, ANY and ALL, and variadic calls.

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
SELECT ARRAY[i, id], ARRAY[t, 'z', NULL], ARRAY[i, 0.5], ARRAY[[i, 1], [id, 2]], ARRAY[v, v], ARRAY['a'], ARRAY[ROW(i, t)] FROM a.x;
SELECT ARRAY[]::int[], ARRAY[[]]::text[], ARRAY['1', 2.5]::int[], ARRAY['abc', t]::varchar(2)[], ARRAY[t::varchar(3)], ARRAY[NULL::int[]] FROM a.x;
SELECT id, v[1], v[0], v[i], v[2][1], v[NULL], v[1.6], v['2'], w[1], (ARRAY[id, i])[2] FROM a.x;
SELECT id FROM a.x WHERE v[1] = 1 OR v[:0] = ARRAY[4] OR w[2] = 'a b';
SELECT id, v::text[], v::numeric(4,1)[], v::int8[], w::text[], w::char(2)[], w::varchar(1)[], v::text, '{1.26}'::numeric(3,1)[] FROM a.x;
SELECT id FROM a.x WHERE v::int8[] = '{1,2,3}' OR w::varchar(1)[] = '{NULL,a}';

SELECT id, i = ANY (v), i <> ALL (v), i < ANY (v), i >= ALL (v), t = ANY (w), 'one' LIKE ANY (w), 2.0 = ANY (v) FROM a.x;
SELECT x.id, y.id FROM a.x JOIN b.y ON i = ANY (u);
SELECT id, i = ANY ('{1,3}'), i = ANY ('{1,3,4,5,6,NULL}'), i <> ALL ('{1,3}'), i = ANY ('{}'), i <> ALL ('{}'), i = ANY (NULL), i = ALL ('{2,2}') FROM a.x;
SELECT id FROM a.x WHERE t = ANY ('{a,c}') OR t LIKE ANY (ARRAY['b%', t || 'x']);
SELECT id FROM a.x WHERE i <> ALL (ARRAY[1, 5]) AND id > ALL (v);
SELECT id, ROW(i, t) = ANY (ARRAY[ROW(1, 'a'::text), ROW(2, NULL::text)]), p = ANY (ARRAY[ROW(1, 'a')::pair]) FROM a.x;

SELECT id, j['a'], j['a'][1]['b'], j[0], j[-1], j[t], j[i] FROM a.x;
SELECT id, jsonb_extract_path(j, 'a', '0'), jsonb_extract_path_text(j, VARIADIC ARRAY['a', '1']), j - 'a' FROM a.x WHERE id <> 3;
SELECT concat(VARIADIC v), concat_ws('-', VARIADIC w), num_nulls(VARIADIC v), format('%s', VARIADIC ARRAY[t]) FROM a.x;
SELECT pt[0], pt[i], ('abc'::name)[1] FROM a.x;

-- The binary form of a slice says whether the array that it was cut from has a NULL.
\rows text
SELECT id, v[1:2], v[:1], v[2:], v[:], v[3:1], v[i:], v[1:2][2:2], v[2][1:1], v[-5:50], v[1:1][1:1][1:1], w[1:1], (v[2:])[1] FROM a.x;

\errors
SELECT 1 / 0 = ANY ('{}'::int[]);
SELECT ARRAY[];
SELECT ARRAY[1, true];
SELECT ARRAY[1, 'x'];
SELECT ARRAY[1, ARRAY[2]];
SELECT ARRAY[[1], [1, 2]];
SELECT ARRAY[v, '{1}'] FROM a.x;
SELECT ARRAY[now()]::int[];
SELECT ARRAY[[[[[[[1]]]]]]];
SELECT i[1] FROM a.x;
SELECT v[t] FROM a.x;
SELECT v[1][1][1][1][1][1][1] FROM a.x;
SELECT j[1:2] FROM a.x;
SELECT j[1.5] FROM a.x;
SELECT v::date[] FROM a.x;
SELECT w::int[] FROM a.x;
SELECT i = ANY (i) FROM a.x;
SELECT i + ANY (v) FROM a.x;
SELECT t = ANY (v) FROM a.x;
SELECT v = ANY (v) FROM a.x;
SELECT v = ANY ('{}') FROM a.x;
SELECT i = ANY ('{x}') FROM a.x;
SELECT concat(VARIADIC i) FROM a.x;
SELECT jsonb_extract_path(j, VARIADIC t) FROM a.x;
SELECT make_interval(days => 1, days => 2);
