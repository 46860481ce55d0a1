-- Aggregates with FILTER, DISTINCT and ORDER BY; those that collect values; statistics; WITHIN GROUP.

\source a
CREATE TABLE shops (shop int PRIMARY KEY, town text, code char(3), open bool);
INSERT INTO shops VALUES (1, 'Ayr', 'a', true), (2, 'Ayr', 'b', false), (3, 'Ely', 'a', true), (4, NULL, NULL, NULL), (5, 'Rye', 'c', true), (6, NULL, 'c', false);

\source b
CREATE TABLE sales (id int PRIMARY KEY, shop int, units int2, cents int4, serial int8, price numeric(8,2), ratio numeric,
                    weight float4, volume float8, day date, at timestamptz, clock time, wait interval, clerk varchar(10));
INSERT INTO sales VALUES
  (1, 1, 32767, 2147483647, 9223372036854775807, 10.50, 0.5, 0.5, 1.25, '2023-01-31', '2023-01-31 10:00+00', '10:00', '1 hour', 'mo'),
  (2, 1, 32767, 2147483647, 9223372036854775807, 10.50, 1.125, 1.5, -4, '2023-02-01', '2023-02-01 23:30+00', '23:30', '2 days', 'Mo'),
  (3, 2, -3, 5, -7, 0.01, 100000000000000000000, 2, 0.125, '2023-02-01', '2023-02-01 00:00+00', '00:00', '1 month', 'al'),
  (4, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (5, 4, 1, 5, 2, 999999.99, -0.001, 8, 1024, '2022-12-25', '2022-12-25 12:00+00', '12:00', '-90 minutes', 'al'),
  (6, NULL, 2, 6, 3, -4.00, 7, 0.25, 2, '2023-03-01', '2023-03-01 08:00+00', '08:00', '0', ''),
  (7, 9, 2, 7, 3, 3.33, 'NaN', 'NaN', 'Infinity', 'infinity', '-infinity', '24:00', '1 second', 'zed'),
  (8, 1, 1, -8, 0, 2.25, 3, 4, 16, '2023-01-31', '2023-01-31 11:00+00', '11:00', '25 hours', 'mo'),
  (9, 6, 4, 0, 1, 2.25, 0, 0, 0, '2023-03-01', '2023-03-01 09:00+00', '09:00', '1 minute', 'al');
CREATE TABLE refunds (shop int, cents int, price numeric(8,2));

\rows
-- An argument is not computed for a row that fails the filter.
SELECT town, count(*) FILTER (WHERE open), sum(100 / cents) FILTER (WHERE cents <> 0), avg(100 / cents) FILTER (WHERE cents <> 0),
       count(DISTINCT clerk) FILTER (WHERE id > 1), array_agg(100 / cents ORDER BY id) FILTER (WHERE cents <> 0) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;
SELECT count(*) FILTER (WHERE false), max(id) FILTER (WHERE NULL), string_agg(clerk, ',') FILTER (WHERE id < 0) FROM a.shops JOIN b.sales USING (shop);
SELECT bit_and(units), bit_or(cents), bit_xor(serial), bool_and(open), bool_or(open), every(id > 0) FROM a.shops JOIN b.sales USING (shop);

-- Each call has its own order.
SELECT town, string_agg(clerk, ', ' ORDER BY id DESC), string_agg(clerk, code ORDER BY clerk, id), array_agg(price ORDER BY day DESC NULLS LAST, id),
       string_agg(clerk::bytea, '\x00' ORDER BY id), string_agg(clerk, NULL ORDER BY clerk COLLATE "C" DESC) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;
SELECT array_agg(DISTINCT clerk), array_agg(DISTINCT cents ORDER BY cents DESC), string_agg(DISTINCT clerk, '-'), string_agg(DISTINCT town, town) FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT string_agg(DISTINCT town, ',' ORDER BY town DESC), array_agg(DISTINCT code), array_agg(DISTINCT wait), array_agg(DISTINCT open) FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT town, array_agg(id), string_agg(clerk, '') FROM (SELECT * FROM a.shops RIGHT JOIN b.sales USING (shop) ORDER BY id DESC) t GROUP BY town;
SELECT array_agg(ids ORDER BY ids), min(ids), max(ids) FROM (SELECT array_agg(id ORDER BY id) AS ids FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY shop HAVING count(*) = 1) t;
SELECT array_agg(cents), json_agg(cents), jsonb_object_agg(shop, cents), mode() WITHIN GROUP (ORDER BY cents), stddev(cents) FROM b.refunds;

SELECT town, json_agg(clerk ORDER BY id), jsonb_agg(ratio ORDER BY id), json_agg(at ORDER BY id), json_object_agg(id, day ORDER BY id),
       jsonb_object_agg(id % 2 = 0, price ORDER BY id) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;

-- A source computes the aggregates that have no fold.
SELECT town, sum(price::money)::numeric, bit_or(id::bit(4))::text FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;
SELECT sum(price::money) FILTER (WHERE false)::numeric, string_agg(DISTINCT clerk, ',' ORDER BY clerk DESC) FROM a.shops RIGHT JOIN b.sales USING (shop);

-- Statistics.
SELECT town, var_pop(units), var_samp(cents), variance(serial), stddev(price), stddev_pop(ratio), stddev_samp(id) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;
SELECT stddev(DISTINCT cents), var_pop(price) FILTER (WHERE shop = 6), var_samp(price) FILTER (WHERE id IN (1, 2)) FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT var_pop(weight ORDER BY id), stddev(volume / 3 ORDER BY id), var_samp(volume / 7 ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT var_pop(weight), stddev(volume), var_pop(volume) FILTER (WHERE id = 7), var_samp(volume) FILTER (WHERE id = 7) FROM b.sales;
SELECT shop, corr(weight, volume), covar_pop(weight, volume), covar_samp(weight, volume), regr_count(weight, volume), regr_avgx(weight, volume),
       regr_avgy(weight, volume), regr_sxx(weight, volume), regr_syy(weight, volume), regr_sxy(weight, volume), regr_slope(weight, volume),
       regr_intercept(weight, volume), regr_r2(weight, volume), regr_r2(1, volume) FROM b.sales GROUP BY shop;
SELECT regr_count(DISTINCT units, shop), regr_count(shop, units) FILTER (WHERE id > 2) FROM a.shops RIGHT JOIN b.sales USING (shop);

-- WITHIN GROUP.
SELECT town, percentile_cont(0.3) WITHIN GROUP (ORDER BY price), percentile_cont(0.3) WITHIN GROUP (ORDER BY wait DESC),
       percentile_disc(0.5) WITHIN GROUP (ORDER BY clerk), percentile_disc(NULL::float8) WITHIN GROUP (ORDER BY id),
       mode() WITHIN GROUP (ORDER BY clerk), mode() WITHIN GROUP (ORDER BY cents DESC) FILTER (WHERE id > 1) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;
SELECT percentile_cont('{{0, 0.25}, {NULL, 1}}'::float8[]) WITHIN GROUP (ORDER BY units), percentile_disc('{1, 0, 0.5, 0.5}'::float8[]) WITHIN GROUP (ORDER BY day),
       percentile_cont('{0.1, 0.9}'::float8[]) WITHIN GROUP (ORDER BY wait), percentile_disc('{}'::float8[]) WITHIN GROUP (ORDER BY id) FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT shop, percentile_cont(shop / 10.0) WITHIN GROUP (ORDER BY id), rank(shop * 2) WITHIN GROUP (ORDER BY id) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY shop;
SELECT town, rank(5) WITHIN GROUP (ORDER BY cents), dense_rank(2, 'b') WITHIN GROUP (ORDER BY units DESC, clerk), rank(NULL) WITHIN GROUP (ORDER BY cents),
       percent_rank(2.5) WITHIN GROUP (ORDER BY cents NULLS FIRST), cume_dist(5) WITHIN GROUP (ORDER BY cents) FILTER (WHERE id <> 3) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town;
SELECT rank(1) WITHIN GROUP (ORDER BY cents), dense_rank(1) WITHIN GROUP (ORDER BY cents), percent_rank(1) WITHIN GROUP (ORDER BY cents),
       cume_dist(1) WITHIN GROUP (ORDER BY cents) FROM b.refunds;

\errors
SELECT array_agg(DISTINCT clerk ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT count(*) FILTER (WHERE sum(id) > 0) FROM a.shops JOIN b.sales USING (shop);
SELECT count(*) FILTER (WHERE id) FROM a.shops JOIN b.sales USING (shop);
SELECT array_agg(id ORDER BY max(id)) FROM a.shops JOIN b.sales USING (shop);
SELECT array_agg(ids) FROM (SELECT array_agg(id) AS ids FROM a.shops JOIN b.sales USING (shop) GROUP BY shop) t;
SELECT array_agg(ids) FROM (SELECT array_agg(id) FILTER (WHERE false) AS ids FROM a.shops JOIN b.sales USING (shop)) t;
SELECT jsonb_object_agg(clerk, id) FROM a.shops JOIN b.sales USING (shop);
SELECT json_object_agg(ids, 1) FROM (SELECT array_agg(id) AS ids FROM a.shops JOIN b.sales USING (shop)) t;
SELECT var_pop(id * 1e300::float8) FROM a.shops JOIN b.sales USING (shop);
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT percentile_cont(id) WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT percentile_cont(0.5, 0.5) FROM a.shops JOIN b.sales USING (shop);
SELECT percentile_cont() WITHIN GROUP (ORDER BY volume, volume) FROM a.shops JOIN b.sales USING (shop);
SELECT sum() WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT abs() WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT rank(1, 2) WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT rank(true) WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop);
SELECT mode() WITHIN GROUP (ORDER BY id) OVER () FROM a.shops JOIN b.sales USING (shop);
