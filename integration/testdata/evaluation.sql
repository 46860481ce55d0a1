-- How often an expression is computed, and for which rows.

\source a
CREATE TABLE steps (id int, divisor int, label text);
INSERT INTO steps VALUES (1, 5, '10'), (2, 0, '20'), (3, 2, '30'), (4, 0, 'none');

\source b
CREATE TABLE lanes (lane int);
INSERT INTO lanes VALUES (1), (2), (2), (NULL);

\rows
-- Each call has its own volatile arguments, and one value of them for all that it does.
SELECT sum(random()) = sum(random()), min(random()) = max(random()) FROM a.steps WHERE id = 1;
SELECT sum(random()) = sum(random()), avg(random()) = avg(random()) FROM a.steps GROUP BY ROLLUP (id);
SELECT count(*) FILTER (WHERE random() < 0.5) = count(*) FILTER (WHERE random() < 0.5)
   AND sum(g) FILTER (WHERE random() < 0.5) = sum(g) FILTER (WHERE random() < 0.5) FROM generate_series(1, 20000) g;
SELECT sum(random()) OVER () = sum(random()) OVER (), min(random()) OVER () = max(random()) OVER () FROM a.steps WHERE id = 1;
SELECT avg(CASE WHEN random() < 0.5 THEN 3 END), covar_pop(random(), random()) < 0.04 FROM generate_series(1, 2000);
SELECT DISTINCT avg(CASE WHEN random() < 0.5 THEN 3 END) OVER () FROM generate_series(1, 2000);
SELECT list = ARRAY(SELECT unnest(list) ORDER BY 1) FROM (SELECT array_agg(random() ORDER BY random()) AS list FROM generate_series(1, 50)) s;
SELECT count(DISTINCT (random() < 0.5)), sum(1 / divisor + 0 * random()) FILTER (WHERE divisor > 0) FROM a.steps, generate_series(1, 100);
SELECT x = y FROM (SELECT random() AS x, random() AS y FROM a.steps GROUP BY x, y) g;

-- A WITH query is computed once for each outer row.
SELECT id, (WITH w AS (SELECT random() + id AS r) SELECT x.r = y.r AND floor(x.r) = id FROM w x, w y) FROM a.steps;
SELECT id, (WITH w AS (SELECT random() + id AS r) SELECT (SELECT r FROM w) = (SELECT r FROM w)) FROM a.steps;
SELECT lane, (WITH w AS (SELECT random() AS r FROM a.steps WHERE id <= lane) SELECT count(*) FROM w x JOIN w y USING (r)) FROM b.lanes;
SELECT count(DISTINCT (WITH w AS (SELECT random() + lane AS r) SELECT max(x.r) FROM w x, w y)) FROM b.lanes;
SELECT lane, n FROM b.lanes LEFT JOIN LATERAL (
  WITH w AS (SELECT random() AS r FROM a.steps WHERE id <= lane), twice AS (SELECT r FROM w UNION ALL SELECT r FROM w)
  SELECT count(*) AS n FROM (SELECT r FROM twice UNION SELECT r FROM twice) u) l ON true;
SELECT lane FROM b.lanes WHERE EXISTS (WITH w AS (SELECT random() + lane AS r) SELECT FROM w WHERE r IN (SELECT r FROM w));
SELECT lane, (WITH w AS (SELECT random() + lane AS r) SELECT count(DISTINCT (SELECT r + 0 * id FROM w)) FROM a.steps) FROM b.lanes;
SELECT lane, (SELECT bool_and((WITH w AS (SELECT random() + lane + id AS r) SELECT x.r = y.r FROM w x, w y)) FROM a.steps) FROM b.lanes;

-- A correlated subquery calls a volatile function anew for each outer row, unless that is in a WITH query that is not correlated.
SELECT count(DISTINCT r) FROM b.lanes, LATERAL (SELECT random() AS r FROM a.steps WHERE id = lane) l;
SELECT count(DISTINCT (SELECT sum(random()) + 0 * id FROM b.lanes)) FROM a.steps;
SELECT count(DISTINCT (SELECT r + 0 * id FROM (SELECT random() AS r) s)) FROM a.steps;
SELECT count(*) BETWEEN 1 AND 199 FROM generate_series(1, 200) g WHERE EXISTS (SELECT FROM a.steps WHERE id = sign(g) AND random() < 0.5);
SELECT count(DISTINCT (WITH w AS (SELECT random() AS r) SELECT r + 0 * id FROM w)) FROM a.steps;
WITH w AS (SELECT random() AS r) SELECT count(DISTINCT (SELECT r + 0 * id FROM w)) FROM a.steps;
WITH w AS (SELECT random() AS r), v AS (SELECT r FROM w) SELECT count(DISTINCT r) FROM a.steps, LATERAL (SELECT r + 0 * id AS r FROM v LIMIT 1) l;
WITH w AS (SELECT random() AS r) SELECT count(DISTINCT r) FROM a.steps LEFT JOIN w ON id IN (SELECT lane FROM b.lanes WHERE lane = id + 0 * r);
SELECT count(DISTINCT r) FROM a.steps LEFT JOIN (SELECT random() AS r LIMIT 1) w ON id IN (SELECT lane FROM b.lanes WHERE lane = id + 0 * r);
SELECT count(DISTINCT r) FROM a.steps, LATERAL (SELECT random() AS r) l;
SELECT count(DISTINCT r) FROM a.steps LEFT JOIN LATERAL (SELECT random() AS r FROM b.lanes WHERE lane = 1) l ON true;
SELECT count(DISTINCT (sign(g) / 2 > ANY (SELECT random() FROM b.lanes WHERE lane = 1))) FROM generate_series(1, 200) g;
WITH RECURSIVE w (r) AS (SELECT random() UNION ALL SELECT r FROM w WHERE false) SELECT count(DISTINCT (SELECT r + 0 * id FROM w)) FROM a.steps;

-- A window function computes its value only at the row that it picks, and its default only if there is none.
SELECT id, lag(id, 1, 10 / divisor) OVER (ORDER BY id), lead(label::int) OVER (ORDER BY id DESC) FROM a.steps;
SELECT id, first_value(10 / divisor) OVER w, nth_value(10 / divisor, 3) OVER w, last_value(label::int) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING)
  FROM a.steps WINDOW w AS (ORDER BY id);
SELECT id, lag(id, nullif(id, 2), 10 / (id - 2)) OVER (ORDER BY id), lag(coalesce(nullif(id, 1), -1)) OVER (ORDER BY id) FROM a.steps;
SELECT id, lag(id, 1, (SELECT lane FROM b.lanes WHERE lane = id)) OVER (ORDER BY id) FROM a.steps;
SELECT id, first_value((SELECT lane FROM b.lanes WHERE lane = id)) OVER (ORDER BY id) FROM a.steps;
SELECT count(DISTINCT r) FROM (SELECT first_value(random()) OVER (ORDER BY id) AS r FROM a.steps) s;

-- A fraction is checked once for each group, if there is one.
SELECT percentile_disc(2) WITHIN GROUP (ORDER BY id) FROM a.steps WHERE id < 0 GROUP BY divisor;
SELECT percentile_cont(ARRAY[2]) WITHIN GROUP (ORDER BY id), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY id) FROM a.steps WHERE id < 0;
SELECT percentile_cont(divisor / 5.0) WITHIN GROUP (ORDER BY id) FROM a.steps GROUP BY divisor;
SELECT percentile_disc(id / 4.0) WITHIN GROUP (ORDER BY divisor) FILTER (WHERE divisor > 0) FROM a.steps GROUP BY ROLLUP (id);

-- What depends on a stable function fails only if a row reaches it.
SELECT CASE WHEN id < 0 THEN concat('x')::int END, CASE WHEN id < 0 THEN 1 / length(concat('')) END,
       CASE WHEN id < 0 THEN 'never'::text::date END, CASE WHEN id < 0 THEN 1 / CASE WHEN now() > '2000-01-01' THEN 0 END END
  FROM a.steps, b.lanes;

-- A NaN keeps its sign and payload.
SELECT v::float8, v::float4 FROM (VALUES ('nan(123)'), ('-NaN(0x7)'), ('nan(010)'), ('nan(oak)'), ('nan()'), ('nan(0xffffffffffffffff)')) t (v);
SELECT 'nan(5)'::float8, '-nan'::float4;

\errors
SELECT id, lag(id, 2, 10 / divisor) OVER (ORDER BY id) FROM a.steps;
SELECT id, lag(10 / divisor) OVER (ORDER BY id) FROM a.steps;
SELECT percentile_disc(2) WITHIN GROUP (ORDER BY id) FROM a.steps WHERE id < 0;
SELECT percentile_cont(-1) WITHIN GROUP (ORDER BY lane) FROM a.steps, b.lanes WHERE id < 0;
SELECT percentile_cont(divisor) WITHIN GROUP (ORDER BY id) FILTER (WHERE id > 1) FROM a.steps GROUP BY divisor;
SELECT CASE WHEN id < 0 THEN 'x'::text::int END FROM a.steps, b.lanes;
SELECT 1 / length(concat('')) FROM a.steps, b.lanes;
