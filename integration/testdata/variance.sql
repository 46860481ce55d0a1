-- The exact statistics, to the last digit and at the limits of numeric.

\source a
CREATE TABLE samples AS
SELECT g AS id, g % 397 AS batch, digits::int2 % 100 AS small, (digits * 7919 % 1000003)::int AS medium, digits * 922337203685477 AS large,
       round(digits * 10.0 ^ (g % 397 % 31 - 20) / 7, g % 397 % 23 + g % 3) AS amount
FROM generate_series(1, 2000) g, LATERAL (SELECT hashint4(g)::int8 % 10000 AS digits) d;
CREATE TABLE extremes (kind text, x numeric);
INSERT INTO extremes VALUES
  ('huge', 1e70000), ('huge', 1e70000 + 1), ('huge', 1e70000 + 5),
  ('hugest', 9e131071), ('hugest', 9e131071 + 2),
  ('tiny', 1e-9000), ('tiny', 3e-9000),
  ('fine', 1 + 1e-16000), ('fine', 2),
  ('tie', 8e-8192 + 5e-501), ('tie', 8e-8192 - 5e-501),
  ('level', 1e100000), ('level', 1e100000);

\source b
CREATE TABLE one AS SELECT 1 AS one;

\rows
SELECT batch, variance(amount), var_pop(amount), stddev(amount), stddev_pop(amount) FROM a.samples, b.one GROUP BY batch;
SELECT batch, variance(small), stddev_pop(small), var_pop(medium), stddev(medium), variance(large), stddev_pop(large)
  FROM a.samples, b.one GROUP BY batch;
SELECT id, variance(amount) OVER w, stddev_pop(amount) OVER w, var_pop(medium) OVER w, stddev(large) OVER w
  FROM a.samples, b.one WINDOW w AS (ORDER BY id ROWS 2 PRECEDING);
SELECT kind, variance(x), var_pop(x), stddev(x), stddev_pop(x) FROM a.extremes, b.one GROUP BY kind;
SELECT kind, variance(x) OVER (PARTITION BY kind ORDER BY x ROWS 1 PRECEDING) FROM a.extremes, b.one;
SELECT length(stddev(x)::text) FROM (VALUES (0), (1e70000)) v (x), b.one;

\errors
SELECT variance(x) FROM (VALUES (0), (1e70000)) v (x), b.one;
