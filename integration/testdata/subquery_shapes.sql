\source a
CREATE TABLE team(id int PRIMARY KEY, name text, quota int, rate numeric);
INSERT INTO team VALUES (1, 'red', 30, 1.0), (2, 'blue', 0, 1.00), (3, 'green', NULL, 2.5), (4, 'grey', 10, NULL), (5, 'pink', 20, 1.0);
CREATE TABLE link(parent int, child int);
INSERT INTO link VALUES (1, 2), (2, 3), (3, 1), (3, 4), (6, 7);
CREATE TABLE nothing(n int);

\source b
CREATE TABLE player(id int PRIMARY KEY, team int, score int, nick text, tags text[]);
INSERT INTO player VALUES (1, 1, 10, 'ada', '{x,y}'), (2, 1, 20, 'bo', '{}'), (3, 1, NULL, 'cy', NULL), (4, 2, 0, 'di', '{z}'),
  (5, NULL, 30, 'ed', '{x,NULL}'), (6, 4, 10, NULL, '{y}'), (7, 9, 5, 'gus', '{w}');

\rows
SELECT (SELECT string_agg(t.name, ',' ORDER BY child, t.name) FROM (SELECT id FROM b.player WHERE team = t.id) x FULL JOIN a.link ON id = child) FROM a.team t;
SELECT (SELECT sum((WITH unread AS (VALUES (p.id)) SELECT t.id)) FROM b.player p WHERE p.team = t.id) FROM a.team t;
SELECT id FROM a.team t WHERE EXISTS (SELECT count((WITH unread AS (VALUES (child)) SELECT t.id)), max((WITH unread AS (VALUES (child)) SELECT t.id)) FROM a.link GROUP BY parent);
SELECT (SELECT max((SELECT t.id FROM (VALUES (child)) v)) FROM a.link WHERE parent = t.id GROUP BY child ORDER BY 1 LIMIT 1) FROM a.team t;
SELECT DISTINCT ON (ARRAY(SELECT max(id) FROM b.player)) id FROM a.team ORDER BY ARRAY(SELECT max(id) FROM b.player), id;
SELECT array_agg(DISTINCT (SELECT min(child) FROM a.link) ORDER BY (SELECT min(child) FROM a.link)) FROM a.team GROUP BY rate;
SELECT count(*) FILTER (WHERE least_child > 1) OVER () FROM (SELECT min(child) AS least_child FROM a.link GROUP BY parent) m;
SELECT ROW(trim_scale(rate), 3) IS NOT NULL FROM a.team WHERE ROW(rate + 1, 3) IS NOT NULL GROUP BY rate;
WITH RECURSIVE r(n, m) AS (SELECT 0, id FROM a.team UNION ALL SELECT n + 1, (WITH RECURSIVE s(i, j) AS (SELECT 0, id FROM b.player UNION SELECT i + 1, r.m FROM s WHERE i < 3) SELECT max(i + j) FROM s) FROM r WHERE n < 2) TABLE r;
SELECT name, (SELECT count(*) + t.id FROM b.player WHERE team = t.id), (SELECT max(score) FROM b.player WHERE team <> t.id) FROM a.team t;
SELECT id, (SELECT t.rate::text FROM b.player p WHERE p.id = 1) FROM a.team t;
SELECT id, CASE WHEN quota > 0 THEN (SELECT sum(score / t.quota) FROM b.player WHERE team = t.id) END FROM a.team t;
SELECT id, coalesce(id, (SELECT score FROM b.player WHERE team = t.id), (SELECT 1 / score FROM b.player WHERE id = 4)) FROM a.team t;
SELECT id FROM a.team t WHERE quota = 0 OR (SELECT min(100 / t.quota + id) FROM b.player WHERE team = t.id) > 3;
SELECT (SELECT score FROM b.player) FROM a.nothing;
SELECT id, (SELECT count(*) FROM b.player WHERE team = t.id AND 10 / score > 0) FROM a.team t WHERE id <> 2;
SELECT 1 / (3 - g) FROM generate_series(1, 5) g LIMIT 2;
SELECT id, CASE (SELECT max(score) FROM b.player WHERE team = t.id) WHEN (SELECT 20 * t.id) THEN 'top' WHEN 0 THEN 'nil' END FROM a.team t;
SELECT id, (SELECT score FROM b.player WHERE id = t.id) BETWEEN 5 AND 15 FROM a.team t;
SELECT id, quota IN (SELECT score FROM b.player), quota NOT IN (SELECT score FROM b.player WHERE id < 3), quota IN (SELECT n FROM a.nothing) FROM a.team;
SELECT id, quota >= ALL (SELECT score FROM b.player WHERE team = t.id), (id, quota) IN (SELECT team, score FROM b.player) FROM a.team t;
SELECT id FROM a.team t WHERE (SELECT max(score) FROM b.player WHERE team = t.id) IN (SELECT quota FROM a.team);
SELECT id FROM a.team t WHERE (id, quota) = (SELECT team, score FROM b.player WHERE id = 6);
SELECT id FROM a.team t WHERE quota NOT IN (SELECT score + t.id FROM b.player WHERE score IS NOT NULL);
SELECT id, (SELECT (SELECT count(*) FROM a.link WHERE parent = t.id AND child > p.id) FROM b.player p WHERE p.id = t.id) FROM a.team t;
SELECT id, (SELECT count(*) FROM (SELECT id FROM b.player WHERE team = t.id) x FULL JOIN (SELECT child FROM a.link WHERE parent = t.id) y ON id = child) FROM a.team t;
SELECT id, (SELECT count(child) FROM b.player p LEFT JOIN a.link ON child = p.id AND parent = t.id) FROM a.team t;
SELECT t.id, p.id FROM a.team t LEFT JOIN b.player p ON p.team = t.id AND p.score = (SELECT max(score) FROM b.player WHERE team = t.id AND id >= p.id);
SELECT t.id, p.id FROM a.team t FULL JOIN b.player p ON p.team = t.id AND p.score > (SELECT min(child) FROM a.link WHERE parent = t.id);
SELECT * FROM (VALUES ((SELECT max(id) FROM a.team), 1 IN (SELECT id FROM b.player)), (0, NULL)) v;
SELECT count(*) FROM (SELECT FROM a.team LIMIT CASE WHEN 2 IN (SELECT id FROM b.player) THEN 2 END) x;
SELECT id, ARRAY(SELECT nick FROM b.player WHERE team = t.id ORDER BY score DESC LIMIT 2), ARRAY(SELECT generate_series(id, 3)) FROM a.team t;
SELECT t.id, x.* FROM a.team t LEFT JOIN LATERAL (SELECT DISTINCT ON (score IS NULL) id FROM b.player WHERE team <= t.id ORDER BY score IS NULL, id) x ON x.id < 3;
SELECT t.id, x.* FROM a.team t, LATERAL (SELECT id FROM b.player WHERE team = t.id UNION SELECT t.quota) x;
SELECT t.id, p.id, x.n FROM a.team t, b.player p JOIN LATERAL (SELECT t.id + p.id AS n) x ON x.n = 4;
SELECT t.id, x.* FROM a.team t, LATERAL (SELECT score FROM b.player ORDER BY score FETCH FIRST t.id ROWS WITH TIES) x;
SELECT p.id, u.* FROM b.player p LEFT JOIN unnest(tags, ARRAY[id]) WITH ORDINALITY u(tag, n, at) ON n IS NULL;
SELECT generate_series(1, generate_series(1, id)), generate_series(1, 2) FROM a.team WHERE id < 4;
SELECT * FROM generate_series(0, NULL::int);
SELECT (SELECT max(score) FROM b.player WHERE team = t.id) > 5, count(*) FROM a.team t GROUP BY (SELECT max(score) FROM b.player WHERE team = t.id);
SELECT t.id, p.id FROM a.team t FULL JOIN b.player p ON p.team = t.id AND p.id IN (SELECT child FROM a.link WHERE parent = t.id);
SELECT t.id, p.id FROM a.team t LEFT JOIN b.player p ON p.team = t.id OR 3 > ANY (SELECT child FROM a.link WHERE child > 3);
SELECT string_agg(t.id::text, ',' ORDER BY t.id::text) FILTER (WHERE NULL) FROM a.team t, b.player;
SELECT avg('-0'::float8), sum('-0'::float8) FROM a.team;
SELECT 1 FROM a.team WINDOW unused AS (ORDER BY count(*));
SELECT DISTINCT count(*) FILTER (WHERE EXISTS (TABLE b.player)) FROM a.team ORDER BY count(*) FILTER (WHERE EXISTS (TABLE b.player));
SELECT g, g.g FROM generate_series(1, 3000) g WHERE g % 1000 = 0;
SELECT * FROM upper('x') u, coalesce(NULL, 1) c, json_to_record('{"a": 1}') r(a int, b text);
SELECT count(*) FROM b.player TABLESAMPLE bernoulli (100) REPEATABLE (1), a.team TABLESAMPLE system (0);
WITH x AS (SELECT random() AS r FROM a.team) SELECT count(*) FROM x JOIN x y USING (r);
WITH x AS (SELECT * FROM b.player), y AS (SELECT team FROM x UNION ALL SELECT id FROM x) SELECT (SELECT count(*) FROM y), count(*) FROM y;
WITH RECURSIVE late AS (SELECT n FROM early), early(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM early WHERE n < 40) SELECT sum(n) FROM late;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT child FROM r JOIN a.link ON parent = n WHERE EXISTS (SELECT FROM b.player WHERE id = child)) TABLE r;
WITH RECURSIVE r(n) AS (SELECT 0 UNION SELECT (n * 7 + g) % 3001 FROM r, generate_series(1, 3) g) SELECT count(*) FROM r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT (SELECT min(id) FROM b.player WHERE id > n) FROM r WHERE n IS NOT NULL) TABLE r;
SELECT id, (WITH RECURSIVE r(n) AS (SELECT t.id UNION SELECT child FROM r JOIN a.link ON parent = n AND child <> t.id) SELECT sum(n) FROM r) FROM a.team t;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT child FROM a.link, r WHERE parent = n) SEARCH DEPTH FIRST BY n SET s CYCLE n SET c TO 'y' DEFAULT 'n' USING p TABLE r;
SELECT NULL, '1' UNION ALL SELECT id, score FROM b.player UNION SELECT 1.5, NULL;
SELECT score FROM b.player EXCEPT ALL SELECT quota FROM a.team INTERSECT ALL SELECT 10;
SELECT FROM a.team UNION ALL SELECT FROM b.player;
SELECT * FROM (SELECT id, name FROM a.team UNION ALL SELECT id, nick FROM b.player) u WHERE id = 2;

\ordered
SELECT DISTINCT ON (team) team, id FROM b.player ORDER BY team DESC, score, id;
(SELECT id FROM a.team ORDER BY id DESC LIMIT 2) UNION (SELECT score FROM b.player) ORDER BY 1 NULLS FIRST LIMIT 4;
SELECT id FROM a.team t ORDER BY (SELECT sum(score) FROM b.player WHERE team = t.id), id OFFSET (SELECT min(id) FROM b.player);

\errors
SELECT (SELECT score FROM b.player WHERE team = t.id) FROM a.team t;
SELECT (SELECT score FROM b.player) FROM a.team;
SELECT (SELECT id, score FROM b.player);
SELECT (SELECT id FROM b.player WHERE team = t.id LIMIT -t.id) FROM a.team t;
SELECT * FROM a.team t RIGHT JOIN LATERAL (SELECT t.id) x ON true;
SELECT id FROM a.team UNION SELECT id, score FROM b.player;
SELECT id FROM a.team UNION SELECT id FROM b.player ORDER BY id + 1;
SELECT NULL UNION SELECT NULL UNION SELECT 1;
SELECT DISTINCT ON (team) id FROM b.player ORDER BY score;
SELECT id FROM a.team WHERE generate_series(1, 2) = 1;
SELECT CASE WHEN id = 1 THEN generate_series(1, 2) END FROM a.team;
SELECT * FROM json_to_record('{}');
WITH x AS (SELECT 1), x AS (SELECT 2) TABLE x;
WITH x(a, b) AS (SELECT 1) TABLE x;
WITH RECURSIVE r(n) AS (SELECT n FROM r UNION SELECT 1) TABLE r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT x.n FROM r x, r y) TABLE r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM a.team LEFT JOIN r ON id = n) TABLE r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT id FROM a.team WHERE id IN (SELECT n FROM r)) TABLE r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT max(n) FROM r) TABLE r;
WITH RECURSIVE r(n) AS (SELECT n FROM r) TABLE r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n + 0.5 FROM r) TABLE r;
