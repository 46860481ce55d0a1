-- Window functions: their definitions, each function, and the limits of RANGE offsets.

\source a
CREATE TABLE staff (id int PRIMARY KEY, team text, pay numeric, hired date, score float8);
INSERT INTO staff VALUES
  (1, 'dev', 5200, '2020-01-31', 0.1), (2, 'dev', 4200.50, '2020-02-29', 0.2), (3, 'dev', 5200, '2020-03-31', 1e16),
  (4, 'Ops', NULL, '2020-03-31', 0.3), (5, 'Ops', 3900.125, NULL, NULL), (6, 'art', 4800, '2021-08-01', -1e16),
  (7, NULL, 4800, '2019-12-31', 0.7), (8, NULL, 100, NULL, 2.5), (9, 'dev', NULL, '2020-03-01', 0.1);
CREATE TABLE extremes (id int, small int2, big int8, f4 float4, f8 float8, n numeric, d date, t time, ts timestamp, tz timestamptz, iv interval);
INSERT INTO extremes VALUES
  (1, -32768, -9223372036854775808, '-inf', '-inf', '-inf', '-infinity', '00:00', '-infinity', '-infinity', '-1 year'),
  (2, -32767, -9223372036854775807, 1.1, 1.1, 1.1, '2021-03-13', '00:30', '2021-03-13 12:00', '2021-03-13 17:00+00', '1 day'),
  (3, 0, 0, 2.2, 2.2, 2.20, '2021-03-14', '12:00', '2021-03-14 12:00', '2021-03-14 16:30+00', '24 hours'),
  (4, 32766, 9223372036854775806, 'inf', 'inf', 'inf', '2021-04-14', '23:30', '2021-04-14', '2021-03-15 16:30+00', '1 mon'),
  (5, 32767, 9223372036854775807, 'nan', 'nan', 'nan', 'infinity', '24:00', 'infinity', 'infinity', '31 days'),
  (6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

\source b
CREATE TABLE sales AS
SELECT n AS id, n * 7 % 11 AS seller, (n * 13 % 40 / 4.0)::numeric(6,2) AS amount, nullif(n % 4, 0) - 2 AS step
FROM generate_series(1, 60) n;

\rows
SELECT id, row_number() OVER (ORDER BY id DESC), rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w
FROM a.staff WINDOW w AS (PARTITION BY team ORDER BY pay);
SELECT rank() OVER (), dense_rank() OVER (), percent_rank() OVER (), cume_dist() OVER (), count(*) OVER () FROM a.staff;
SELECT row_number() OVER () FROM a.staff;
SELECT count(*) OVER (), sum(1) OVER (ORDER BY 1);
SELECT count(*) OVER () FROM a.staff WHERE id < 0;
SELECT id, ntile(4) OVER w, ntile(100) OVER w, ntile(NULL) OVER w, ntile(nullif(id, 1)) OVER w FROM a.staff WINDOW w AS (ORDER BY id);
SELECT id, lag(amount) OVER w, lead(amount, 2) OVER w, lag(id, step, -id) OVER w, lead(id, step) OVER w, lead(id, 2147483647, 0.5) OVER w
FROM b.sales WINDOW w AS (PARTITION BY seller ORDER BY id);
SELECT id, first_value(team) OVER w, last_value(team) OVER w, nth_value(team, 3) OVER w, nth_value(team, id) OVER w, nth_value(id, NULL) OVER w
FROM a.staff WINDOW w AS (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW);
SELECT id, sum(pay) OVER w, avg(pay) OVER w, sum(score) OVER w, avg(score) OVER w, min(team) OVER w, bool_and(pay > 4000) OVER w
FROM a.staff WINDOW w AS (ORDER BY id ROWS 1 PRECEDING);
SELECT id, sum(10 / step) FILTER (WHERE step <> 0) OVER w, count(*) FILTER (WHERE step > 0) OVER w, avg(id) FILTER (WHERE false) OVER w
FROM b.sales WINDOW w AS (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 1 PRECEDING);
SELECT id, sum(id) OVER (ORDER BY id ROWS BETWEEN 9223372036854775807 PRECEDING AND 1 PRECEDING),
       sum(id) OVER (ORDER BY id GROUPS BETWEEN 2 FOLLOWING AND 1 FOLLOWING), sum(id) OVER (ORDER BY id ROWS 1.6 PRECEDING) FROM a.staff;
SELECT id, sum(pay) OVER whole, sum(pay) OVER running, sum(pay) OVER (running GROUPS 1 PRECEDING), rank() OVER (whole ORDER BY hired)
FROM a.staff WINDOW whole AS (PARTITION BY team), running AS (whole ORDER BY pay DESC), unused AS (ORDER BY id);
SELECT id, sum(id) OVER (ORDER BY team, id), sum(id) OVER (ORDER BY team), sum(id) OVER (PARTITION BY team),
       sum(id) OVER (PARTITION BY team, pay), sum(id) OVER (PARTITION BY team ORDER BY pay) FROM a.staff;
SELECT team, sum(amount), sum(sum(amount)) OVER (ORDER BY team), rank() OVER w, count(*) FILTER (WHERE team > 'b') OVER ()
FROM a.staff s JOIN b.sales ON seller = s.id GROUP BY team HAVING sum(amount) > 1 WINDOW w AS (ORDER BY max(amount) DESC);
SELECT rank() OVER (ORDER BY sum(pay)) FROM a.staff;
SELECT team, hired, rank() OVER (PARTITION BY grouping(team, hired) ORDER BY sum(pay)) FROM a.staff GROUP BY ROLLUP (team, hired);
SELECT id, array_agg(team) OVER w, string_agg(team, '/') FILTER (WHERE id > 3) OVER w, json_agg(pay) OVER w, jsonb_object_agg(id, pay) OVER w
FROM a.staff WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING);
SELECT id, array_agg(team) OVER w, string_agg(team, '/') OVER w, json_agg(pay) OVER w, jsonb_object_agg(id, pay) OVER w
FROM a.staff WINDOW w AS (ORDER BY id);
SELECT id, stddev(amount) OVER w, var_pop(id::float8) OVER w, corr(id, amount) OVER w, regr_count(id, step) OVER w, bit_xor(id) OVER w,
       avg(id * interval '1 hour') OVER w, sum(amount::money) OVER w
FROM b.sales WINDOW w AS (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 1 FOLLOWING);
SELECT DISTINCT team, max(pay) OVER (PARTITION BY team) FROM a.staff;
SELECT * FROM (SELECT id, seller, rank() OVER (PARTITION BY seller ORDER BY amount) AS place, sum(id) OVER () FROM b.sales) t
WHERE place < 3 AND seller > 4 AND id > 10;
SELECT * FROM (SELECT id, seller, sum(id) OVER (PARTITION BY seller) FROM b.sales) t WHERE seller > 4 AND id > 10;
SELECT id, count(*) OVER (ORDER BY hired RANGE BETWEEN '1 month' PRECEDING AND '1 day' FOLLOWING) FROM a.staff;
SELECT id, sum(id) OVER (ORDER BY small RANGE BETWEEN 2::int2 PRECEDING AND 2147483647 FOLLOWING),
       sum(id) OVER (ORDER BY big DESC RANGE BETWEEN 2 PRECEDING AND 2 FOLLOWING),
       sum(id) OVER (ORDER BY big NULLS FIRST RANGE BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING),
       sum(id) OVER (ORDER BY big RANGE BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING) FROM a.extremes;
SELECT id, sum(id) OVER (ORDER BY f4 RANGE 1.1 PRECEDING), sum(id) OVER (ORDER BY f8 RANGE BETWEEN 1.1 PRECEDING AND 1.1 FOLLOWING),
       sum(id) OVER (ORDER BY f8 RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING),
       sum(id) OVER (ORDER BY f8 DESC RANGE BETWEEN 'inf' FOLLOWING AND 'inf' FOLLOWING),
       sum(id) OVER (ORDER BY f8 RANGE BETWEEN 'inf' FOLLOWING AND 'inf' FOLLOWING),
       sum(id) OVER (ORDER BY n RANGE BETWEEN 1.1 PRECEDING AND 1 FOLLOWING),
       sum(id) OVER (ORDER BY n RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING),
       sum(id) OVER (ORDER BY n DESC RANGE BETWEEN 'inf' PRECEDING AND 'inf' FOLLOWING) FROM a.extremes;
SELECT sum(id) OVER (ORDER BY small RANGE -1 PRECEDING) FROM a.extremes WHERE small IS NULL;

\session SET TimeZone = 'America/New_York';
SELECT id, sum(id) OVER (ORDER BY d RANGE BETWEEN '1 day' PRECEDING AND '1 mon' FOLLOWING),
       sum(id) OVER (ORDER BY t RANGE BETWEEN '-1 day +1 hour' PRECEDING AND '1 hour' FOLLOWING),
       sum(id) OVER (ORDER BY ts DESC RANGE '1 day' PRECEDING), sum(id) OVER (ORDER BY tz RANGE '1 day' PRECEDING),
       sum(id) OVER (ORDER BY tz RANGE '24 hours' PRECEDING), sum(id) OVER (ORDER BY iv RANGE '1 day' PRECEDING) FROM a.extremes;

\ordered
SELECT id FROM a.staff ORDER BY rank() OVER (ORDER BY pay DESC NULLS LAST), id LIMIT 5;

\errors
SELECT id FROM a.staff WHERE rank() OVER () = 1;
SELECT 1 FROM a.staff s JOIN b.sales ON row_number() OVER () = seller;
SELECT rank() OVER () FROM a.staff GROUP BY 1;
SELECT 1 FROM a.staff GROUP BY rank() OVER ();
SELECT 1 FROM a.staff HAVING rank() OVER () = 1;
SELECT 1 FROM a.staff LIMIT rank() OVER ();
SELECT sum(rank() OVER ()) FROM a.staff;
SELECT sum(rank() OVER ()) OVER () FROM a.staff;
SELECT count(*) FILTER (WHERE rank() OVER () = 1) OVER () FROM a.staff;
SELECT rank() OVER (ORDER BY rank() OVER ()) FROM a.staff;
SELECT rank() OVER (ORDER BY pay) FROM a.staff GROUP BY team;
SELECT id, rank() OVER (ORDER BY sum(pay)) FROM a.staff;
SELECT pay AS wage, rank() OVER (ORDER BY wage) FROM a.staff;
SELECT rank() FROM a.staff;
SELECT abs(id) OVER () FROM a.staff;
SELECT count() OVER () FROM a.staff;
SELECT count(DISTINCT id) OVER () FROM a.staff;
SELECT sum(id ORDER BY id) OVER () FROM a.staff;
SELECT rank() FILTER (WHERE true) OVER () FROM a.staff;
SELECT sum(generate_series(1, 2)) OVER ();
SELECT rank() OVER w FROM a.staff;
SELECT rank() OVER (w) FROM a.staff;
SELECT 1 FROM a.staff WINDOW w AS (), w AS ();
SELECT 1 FROM a.staff WINDOW w AS (v), v AS ();
SELECT 1 FROM a.staff WINDOW w AS (ORDER BY nothing);
SELECT rank() OVER (w PARTITION BY id) FROM a.staff WINDOW w AS ();
SELECT rank() OVER (w ORDER BY id) FROM a.staff WINDOW w AS (ORDER BY pay);
SELECT rank() OVER (w) FROM a.staff WINDOW w AS (ROWS 1 PRECEDING);
SELECT sum(id) OVER (RANGE 1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY id, pay RANGE 1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (GROUPS 1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY team RANGE 1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY id RANGE 1.5 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY hired RANGE 1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ROWS id PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ROWS true PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ROWS count(*) PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ROWS UNBOUNDED FOLLOWING) FROM a.staff;
SELECT sum(id) OVER (ROWS -1 PRECEDING) FROM a.staff WHERE id < 0;
SELECT lag(id) OVER (ROWS -1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ROWS BETWEEN 1 PRECEDING AND NULL FOLLOWING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY id RANGE -1 PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY score RANGE 'nan' PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY hired RANGE '-1 day' PRECEDING) FROM a.staff;
SELECT sum(id) OVER (ORDER BY hired RANGE '9000 years' PRECEDING) FROM a.staff;
SELECT ntile(0) OVER () FROM a.staff;
SELECT nth_value(id, 0) OVER () FROM a.staff;
