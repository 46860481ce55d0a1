-- Grouping sets, and which query an aggregate belongs to.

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
SELECT town, clerk, grouping(town, clerk), grouping(clerk), count(*), sum(price), avg(cents) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY ROLLUP (town, clerk);
SELECT town, open, count(DISTINCT clerk), string_agg(clerk, ',' ORDER BY id) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY CUBE (town, open) HAVING open IS NULL;
SELECT town, open, clerk, count(*) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY town, GROUPING SETS ((open, clerk), ROLLUP ((clerk, town)), CUBE (open));
SELECT town, open, count(*) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY DISTINCT ROLLUP (town), ROLLUP (town, open);
SELECT id / 3, id / 3 + 1, coalesce(town, '?'), grouping(id / 3), max(id / 3) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY GROUPING SETS (1, 3);
SELECT 1 AS one, 1, count(*) FROM a.shops JOIN b.sales USING (shop) GROUP BY ROLLUP (one);
SELECT town, grouping(town) FROM a.shops JOIN b.sales USING (shop) GROUP BY town;
SELECT shop, town, clerk, count(*) FROM a.shops JOIN b.sales USING (shop) GROUP BY shop, ROLLUP (clerk);
SELECT * FROM (SELECT coalesce(town, 'Ely') AS place, count(*) FROM a.shops JOIN b.sales USING (shop) GROUP BY ROLLUP (town)) t WHERE place = 'Ely';
SELECT shop, rank(shop) WITHIN GROUP (ORDER BY id), percentile_disc(0.5) WITHIN GROUP (ORDER BY id) FROM a.shops JOIN b.sales USING (shop) GROUP BY ROLLUP (shop);

-- An empty set has its row even with no input.
SELECT shop, count(*), count(1), array_agg(1), sum(1 / coalesce(cents, 0)), count(*) FILTER (WHERE 1 / coalesce(cents, 0) > 0)
FROM a.shops JOIN b.refunds USING (shop) GROUP BY GROUPING SETS ((), shop, ());
SELECT count(*) FROM a.shops JOIN b.sales USING (shop) WHERE false GROUP BY GROUPING SETS ((), ());
SELECT shop, count(*) FROM b.refunds GROUP BY GROUPING SETS (shop, (shop, cents));

-- An aggregate of an outer query's columns is that query's.
SELECT town FROM a.shops JOIN b.sales USING (shop) GROUP BY town HAVING EXISTS (SELECT FROM b.sales s WHERE s.id = count(shops.shop));
SELECT town FROM a.shops JOIN b.sales USING (shop) GROUP BY ROLLUP (town) HAVING EXISTS (SELECT FROM b.sales s WHERE s.id = grouping(town));
SELECT (SELECT max(shops.shop) + id FROM b.sales WHERE id = 1) FROM a.shops;

-- Keys that are subqueries, or return sets.
SELECT (SELECT town FROM a.shops WHERE shop = s.shop) || '!', count(*) FROM b.sales s GROUP BY (SELECT town FROM a.shops WHERE shop = s.shop);
SELECT generate_series(1, shop), count(*) FROM a.shops GROUP BY ROLLUP (1);

\ordered
SELECT town, count(*) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY ROLLUP (town) ORDER BY grouping(town), town;

\errors
SELECT grouping(town) FROM a.shops JOIN b.sales USING (shop);
SELECT grouping(clerk) FROM a.shops JOIN b.sales USING (shop) GROUP BY ROLLUP (town);
SELECT town FROM a.shops JOIN b.sales USING (shop) WHERE grouping(town) = 0 GROUP BY town;
SELECT grouping(town) FROM a.shops JOIN b.sales USING (shop) GROUP BY 1;
SELECT sum(grouping(town)) FROM a.shops JOIN b.sales USING (shop) GROUP BY town;
SELECT town FROM a.shops JOIN b.sales USING (shop) GROUP BY ROLLUP (shop);
SELECT 1 FROM a.shops JOIN b.sales USING (shop) GROUP BY CUBE (id, id, id, id, id, id, id, id, id, id, id, id, id);
SELECT 1 FROM a.shops JOIN b.sales USING (shop) GROUP BY CUBE (id, id, id, id, id, id, id), CUBE (id, id, id, id, id, id);
SELECT town FROM a.shops WHERE EXISTS (SELECT FROM b.sales WHERE id = count(town));
SELECT town FROM a.shops GROUP BY town HAVING EXISTS (SELECT FROM b.sales WHERE id = sum(count(town)));
SELECT town FROM a.shops GROUP BY town HAVING EXISTS (SELECT FROM b.sales WHERE id = shops.shop);
