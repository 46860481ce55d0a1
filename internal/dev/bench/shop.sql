-- Values come from hashes of the row number, so every run and every copy has the same rows, in no useful order.
CREATE TABLE buyers AS
SELECT n AS id, 'buyer-' || md5(n::text) AS handle, abs(hashint4(n) % 40) AS country,
       date '2015-01-01' + abs(hashint4(n + 1) % 3650) AS since
FROM generate_series(1, (1000000 * current_setting('bench.scale')::float8)::int) n
ORDER BY hashint4(n + 2);

CREATE TABLE charges AS
SELECT md5('charge' || n)::uuid AS token, (abs(hashint4(n) % 50000) / 100.0)::numeric(10, 2) AS total
FROM generate_series(1, (1500000 * current_setting('bench.scale')::float8)::int) n;

ALTER TABLE buyers ADD PRIMARY KEY (id);
CREATE INDEX ON buyers (since);
