-- Grouping, aggregates and DISTINCT. The floats are sums of powers of two, so the order of adding them does not matter.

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
-- Result types widen, and sums do not overflow.
SELECT count(*), count(units), count(town), count(1), count(NULL) FROM a.shops JOIN b.sales USING (shop);
SELECT sum(units), sum(cents), sum(serial), sum(price), sum(ratio), sum(weight), sum(volume), sum(wait) FROM a.shops JOIN b.sales USING (shop);
SELECT avg(units), avg(cents), avg(serial), avg(price), avg(ratio), avg(weight), avg(volume), avg(wait) FROM a.shops JOIN b.sales USING (shop);
SELECT min(units), min(serial), min(price), min(ratio), min(weight), min(day), min(at), min(clock), min(wait), min(clerk), min(code)
FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT max(units), max(serial), max(price), max(ratio), max(weight), max(day), max(at), max(clock), max(wait), max(clerk), max(code)
FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT sum(ratio), avg(ratio), sum(weight), sum(volume), avg(volume) FROM a.shops RIGHT JOIN b.sales USING (shop);
SELECT sum(serial), avg(price), count(*), max(clerk) FROM b.sales;

-- No rows make one group without GROUP BY, and none with it.
SELECT count(*), count(cents), sum(cents), avg(price), min(town), count(DISTINCT town) FROM a.shops JOIN b.refunds USING (shop);
SELECT town, count(*) FROM a.shops JOIN b.refunds USING (shop) GROUP BY town;
SELECT count(*) FROM a.shops JOIN b.refunds USING (shop) HAVING count(*) > 0;
SELECT count(*), sum(shop) FROM a.shops WHERE false;
SELECT count(*), max(2);
SELECT 'all' FROM a.shops JOIN b.sales USING (shop) HAVING true;

-- What to group by.
SELECT shop, count(*), count(id), sum(price), avg(cents) FROM a.shops LEFT JOIN b.sales USING (shop) GROUP BY shop;
SELECT shop, count(*) FROM a.shops FULL JOIN b.sales USING (shop) GROUP BY shop;
SELECT s.shop, count(*) FROM a.shops s FULL JOIN b.sales t ON s.shop = t.shop GROUP BY s.shop;
SELECT t.shop, count(*) FROM a.shops s LEFT JOIN b.sales t ON s.shop = t.shop AND units > 1 GROUP BY t.shop;
SELECT town, sum(serial), avg(price), min(day), max(clerk) FROM a.shops JOIN b.sales USING (shop) GROUP BY town;
SELECT town, clerk, count(*) FROM a.shops FULL JOIN b.sales USING (shop) GROUP BY 2, 1;
SELECT code, open, day, sum(units) FROM a.shops JOIN b.sales USING (shop) GROUP BY code, open, day;
SELECT price, weight, wait, count(town) FROM a.shops RIGHT JOIN b.sales USING (shop) GROUP BY price, weight, wait;
SELECT lower(clerk) AS who, count(town) FROM a.shops JOIN b.sales USING (shop) GROUP BY who;
SELECT id % 2 AS id, count(town) FROM a.shops JOIN b.sales USING (shop) GROUP BY id;
SELECT (id % 3) * 10 + count(*), upper(town) FROM a.shops JOIN b.sales USING (shop) GROUP BY id % 3, town;
SELECT date_trunc('month', at), sum(price) FROM a.shops JOIN b.sales USING (shop) GROUP BY 1;
SELECT s.shop, town, open, sum(cents) FROM a.shops s JOIN b.sales t ON s.shop = t.shop GROUP BY s.shop;
SELECT count(*) FROM a.shops JOIN b.sales USING (shop) GROUP BY town, town;
SELECT town FROM a.shops JOIN b.sales USING (shop) GROUP BY town;

-- Expressions in, around and after aggregates.
SELECT town, sum(price * units), sum(price) / count(*), max(day) - min(day), round(avg(price), 1) FROM a.shops JOIN b.sales USING (shop) GROUP BY town;
SELECT sum(CASE WHEN open THEN price ELSE 0 END), count(nullif(clerk, 'al')), coalesce(sum(NULL::int), -1) FROM a.shops JOIN b.sales USING (shop);
SELECT town FROM a.shops JOIN b.sales USING (shop) GROUP BY town HAVING sum(price) > 20;
SELECT town, count(*) FROM a.shops JOIN b.sales USING (shop) GROUP BY town HAVING town <> 'Ayr' OR min(units) IS NULL;
SELECT town, count(*) FROM a.shops JOIN b.sales USING (shop) WHERE id > 1 GROUP BY town HAVING town IS NULL AND count(*) = 2;
SELECT max(n), avg(n), sum(total) FROM (SELECT count(*) AS n, sum(price) AS total FROM a.shops JOIN b.sales USING (shop) GROUP BY town) x;

-- DISTINCT, in aggregates and of rows.
SELECT count(DISTINCT clerk), count(DISTINCT town), count(clerk), sum(DISTINCT cents), avg(DISTINCT price) FROM a.shops JOIN b.sales USING (shop);
SELECT town, count(DISTINCT day), sum(DISTINCT price), sum(price), max(DISTINCT units) FROM a.shops LEFT JOIN b.sales USING (shop) GROUP BY town;
SELECT count(DISTINCT round(price / 100, id % 3)), count(DISTINCT volume * 0) FROM a.shops JOIN b.sales USING (shop);
SELECT DISTINCT town FROM a.shops JOIN b.sales USING (shop);
SELECT DISTINCT town, clerk, price FROM a.shops FULL JOIN b.sales USING (shop);
SELECT DISTINCT open, cents > 5 FROM a.shops CROSS JOIN b.sales;
SELECT DISTINCT count(*) FROM a.shops JOIN b.sales USING (shop) GROUP BY shop;

\ordered
SELECT town, sum(price) FROM a.shops JOIN b.sales USING (shop) GROUP BY town ORDER BY sum(price) DESC;
SELECT town FROM a.shops JOIN b.sales USING (shop) GROUP BY town ORDER BY count(*), min(id) LIMIT 2;
SELECT shop, count(*) FROM a.shops FULL JOIN b.sales USING (shop) GROUP BY shop ORDER BY shop DESC;
SELECT DISTINCT clerk, town FROM a.shops JOIN b.sales USING (shop) ORDER BY town NULLS FIRST, clerk DESC;
