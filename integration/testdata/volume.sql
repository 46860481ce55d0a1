-- Enough rows to cross batch, block and run boundaries, with one key far more common than the rest.

\source a
CREATE TABLE accounts AS
SELECT n AS id, CASE WHEN n % 40 = 0 THEN 0 WHEN n % 97 <> 0 THEN n * 7919 % 1500 END AS bucket, md5(n::text) AS digest
FROM generate_series(1, 3000) n;
ANALYZE accounts;

\source b
CREATE TABLE entries AS
SELECT n AS id, n * 31 % 3500 AS account, CASE WHEN n % 50 = 0 THEN 0 WHEN n % 89 <> 0 THEN n * 104729::int8 % 2000 END AS bucket,
       (n % 1000 / 8.0)::numeric(8,3) AS amount, md5((n % 4000)::text) AS digest, repeat('x', n % 1000 / 998 * 70000) AS memo
FROM generate_series(1, 5000) n;

\rows
SELECT x.id, e.id, amount FROM a.accounts x JOIN b.entries e ON x.id = e.account;
SELECT x.id, e.id FROM a.accounts x FULL JOIN b.entries e USING (bucket);
SELECT x.id, e.id FROM a.accounts x FULL JOIN b.entries e ON x.bucket = e.bucket AND x.id > e.id + 1000;
SELECT x.id, e.id, memo FROM a.accounts x LEFT JOIN b.entries e USING (digest);
SELECT bucket, count(*), sum(amount), count(DISTINCT account), max(x.digest) FROM a.accounts x JOIN b.entries USING (bucket) GROUP BY bucket;
SELECT left(x.digest, 2), avg(amount) FROM a.accounts x JOIN b.entries e ON x.id = e.account GROUP BY 1;
SELECT id FROM a.accounts x WHERE NOT EXISTS (SELECT FROM b.entries e WHERE e.bucket = x.bucket AND e.id < x.id);
SELECT id FROM b.entries WHERE bucket NOT IN (SELECT bucket FROM a.accounts WHERE bucket IS NOT NULL);
SELECT count(*), sum(y.id) FROM a.accounts x JOIN b.entries e ON x.id = e.account JOIN a.accounts y ON y.bucket = e.bucket;
SELECT count(*) FROM a.accounts x JOIN b.entries e ON x.id > e.id * 100 WHERE e.id < 40;

\ordered
SELECT x.digest, e.id FROM a.accounts x JOIN b.entries e ON x.id = e.account ORDER BY x.digest DESC, e.id;
SELECT x.id, e.id FROM a.accounts x JOIN b.entries e ON x.id = e.account ORDER BY amount, e.id DESC LIMIT 1100 OFFSET 2000;
SELECT DISTINCT bucket FROM a.accounts FULL JOIN b.entries USING (bucket) ORDER BY bucket;
