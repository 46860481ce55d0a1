-- A tenth of the buyers have no parcel. A fifth of the scans belong to buyer 1.
CREATE TABLE parcels AS
SELECT n::int8 AS id, 1 + abs(hashint4(n) % (900000 * current_setting('bench.scale')::float8)::int) AS buyer,
       (abs(hashint4(n + 1) % 30000) / 1000.0)::numeric(8, 3) AS weight,
       timestamptz '2024-01-01 00:00+00' + n * interval '7 seconds' AS sent
FROM generate_series(1, (4000000 * current_setting('bench.scale')::float8)::int) n;

CREATE TABLE scans AS
SELECT CASE WHEN n % 5 = 0 THEN 1 ELSE 1 + abs(hashint4(n) % (1000000 * current_setting('bench.scale')::float8)::int) END AS buyer,
       abs(hashint4(n + 1) % 200) AS gate
FROM generate_series(1, (3000000 * current_setting('bench.scale')::float8)::int) n;

CREATE TABLE contacts AS
SELECT 'buyer-' || md5((2 * n)::text) AS handle, (ARRAY['post', 'mail', 'phone'])[1 + n % 3] AS channel
FROM generate_series(1, (700000 * current_setting('bench.scale')::float8)::int) n;

-- One charge in a thousand is settled wrongly, and some on each side have no match.
CREATE TABLE settlements AS
SELECT md5('charge' || n)::uuid AS token, (abs(hashint4(n) % 50000) / 100.0 + (n % 1000 = 0)::int)::numeric(10, 2) AS total
FROM generate_series(500, (1500000 * current_setting('bench.scale')::float8)::int + 500) n
ORDER BY hashint4(n + 3);

CREATE INDEX ON parcels (buyer);
