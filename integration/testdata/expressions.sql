-- Expressions above a join, where no source can evaluate them, and below it, where one may.

\source a
CREATE TABLE x (id int PRIMARY KEY, flag bool, i2 int2, i4 int4, i8 int8, f4 float4, f8 float8, n numeric(10,3), t text,
                v varchar(6), c char(5), y bytea, u uuid, d date, tm time(3), ts timestamp(0), tz timestamptz, iv interval);
INSERT INTO x VALUES
  (1, true, 7, 100, 5000000000, 1.5, 0.1, 12.345, 'Hello', 'wor_ld', 'ab', '\xdeadbeef', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
   '2024-01-31', '13:14:15.678', '2024-03-10 02:30', '2024-03-09 12:00-05', '1 month 2 days 03:04:05'),
  (2, false, -7, 0, -1, -2.5, 1e100, -0.5, '50%', '42', 'ab c', '', '00000000-0000-0000-0000-000000000000',
   '1900-02-28', '00:00', '1999-12-31 23:59:59', '2024-11-03 01:30-04', '-36 hours'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, true, 32767, 2147483647, 9223372036854775807, 3e38, -2.5, 9999999.999, E'it''s a \\ née\n', '', '', '\x005c27', 'ffffffff-ffff-ffff-ffff-ffffffffffff',
   '2000-02-29', '23:59:59.999', '2000-02-29 12:00', '1883-11-18 12:00+00', '1.5 years');

\source b
CREATE TABLE z (id int PRIMARY KEY, k int, r numeric, s text, pattern text, ok bool, step interval);
INSERT INTO z VALUES (1, 3, 2.50, '12', 'H_l%', false, '1 day'), (2, 0, 0, 'ab', '%\%', NULL, '1 month'), (3, NULL, NULL, NULL, NULL, true, NULL),
  (4, -2, 1e-20, ' 7 ', '%née_', true, '24 hours');

\rows
-- Each type comes back as it was, with its modifier.
SELECT * FROM a.x;
SELECT * FROM a.x JOIN b.z USING (id);
SELECT * FROM b.z LEFT JOIN a.x ON x.id = z.k - 2;

-- Constants, and the names that columns get.
SELECT 1, 2147483648, 9223372036854775808, -2147483648, 1.50, 1e3, 'text', NULL, true, DATE '2020-02-02', INTERVAL '90' MINUTE;
SELECT id::text, k + 1, (k), abs(k), CASE WHEN ok THEN 1 END, coalesce(k, 0), nullif(k, 0), 1::int8, k AS "Mixed Case", NOT ok FROM a.x JOIN b.z USING (id);

-- Three-valued logic.
SELECT flag AND ok, flag OR ok, NOT flag, flag = ok, flag < ok, flag IS TRUE, ok IS NOT FALSE, ok IS UNKNOWN FROM a.x CROSS JOIN b.z;
SELECT i4 IS NULL, i4 IS DISTINCT FROM k, k BETWEEN i2 AND i4, k NOT BETWEEN SYMMETRIC 5 AND i2 FROM a.x CROSS JOIN b.z;
SELECT k IN (0, 3), k NOT IN (0, NULL), k IN (i4, i2, 3), r IN (2.5, 7), s IN ('ab', t), c IN ('ab', 'x'), d IN ('2024-01-31', '2000-02-29') FROM a.x JOIN b.z USING (id);

-- Arithmetic.
SELECT i2 + k, i2 * k, i4 / 7, i2 % 4, i8 / 3 - k, -i2, abs(i2 - k) FROM a.x JOIN b.z USING (id);
SELECT n + r, n - k, n * r, n / 7, n % 2, r / 3, round(n, k), trunc(n), ceil(n), floor(-n), i8 * 1.5 FROM a.x JOIN b.z USING (id);
SELECT f4 + k, f4 / 3::float4, f8 * r, f8 / 3, f4 < f8, round(f8), sqrt(abs(f8)), i4 + f4 FROM a.x JOIN b.z USING (id);

-- Conditionals settle on one type, and evaluate only the branch that they take.
SELECT CASE WHEN k = 0 THEN NULL ELSE i4 / k END, CASE WHEN k <> 0 THEN n / k WHEN flag THEN 1 ELSE -1 END FROM a.x JOIN b.z USING (id);
SELECT CASE k WHEN 3 THEN 'three' WHEN 0 THEN t WHEN NULL THEN 'null' ELSE v END, CASE WHEN ok THEN i2 ELSE f4 END FROM a.x JOIN b.z USING (id);
SELECT CASE WHEN s <> 'ab' THEN s::int END, coalesce(i4, 1 / k), i4 / nullif(k, 0) FROM a.x JOIN b.z USING (id);
SELECT coalesce(i2, i8, r), coalesce(v, s, 'none'), coalesce(c, 'none'), coalesce(d, tz), coalesce(n, n), nullif(c, s) FROM a.x JOIN b.z USING (id);
SELECT greatest(i2, k, 1), least(n, r), greatest(t, s), least(d, ts) FROM a.x JOIN b.z USING (id);

-- Strings.
SELECT t || s, c || s, s || k, length(c), length(t), octet_length(t), upper(t), c = s, v < s FROM a.x JOIN b.z USING (id);
SELECT substring(t FROM 2 FOR 3), left(t, k), right(t, k), trim(s), position('l' IN t), replace(t, 'l', s), concat(t, k, flag) FROM a.x JOIN b.z USING (id);
SELECT t LIKE pattern, t NOT LIKE '%l%', t ILIKE 'hE%', v LIKE '%!_%' ESCAPE '!', c LIKE 'ab', c LIKE 'ab%' FROM a.x CROSS JOIN b.z;
SELECT y || s::bytea, length(y), y < '\x80', u > '80000000-0000-0000-0000-000000000000', u::text || s FROM a.x JOIN b.z USING (id);

-- Casts.
SELECT n::int, f4::text, (k / 2.0)::int2, (k / 2.0)::float8::int, i8::float4, f8::numeric, r::numeric(6,1), k::bool, ok::int FROM a.x JOIN b.z USING (id);
SELECT t::varchar(3), t::char(7), c::text, c::varchar, k::char(1), flag::text, n::text, y::text, iv::text, u::text::uuid FROM a.x JOIN b.z USING (id);
SELECT d::timestamp, d::timestamptz, ts::date, ts::time, tz::timestamp, tz::date, tm::interval, tm::time(0), tz::text, d::text::date FROM a.x JOIN b.z USING (id);

-- Dates and times.
SELECT d + k, d - DATE '2000-01-01', d + step, d + tm, ts - step, tz + step, tm + step, ts - tz, iv + step, iv * k, -iv, iv > step FROM a.x JOIN b.z USING (id);
SELECT extract(year FROM d), extract(epoch FROM tz + step), date_part('dow', ts), date_trunc('week', ts + step), tz AT TIME ZONE 'Asia/Tokyo' FROM a.x JOIN b.z USING (id);

-- Filters that a source may be sent, whose constants must survive the trip.
SELECT id FROM a.x WHERE t = E'it''s a \\ née\n';
SELECT id FROM a.x WHERE y = '\x005c27' OR u = '00000000-0000-0000-0000-000000000000';
SELECT id FROM a.x WHERE f8 = 0.1 OR f4 = 3e38::float4;
SELECT id FROM a.x WHERE i2 = -7 AND -i8 = 1 AND i4 - -1 = 1 AND n = -0.5;
SELECT id FROM a.x WHERE (i2 + 1) * 2 = 16 AND NOT (flag AND i4 > 100);
SELECT id FROM a.x WHERE c = 'ab  ' OR v = '42 ';
SELECT id FROM a.x WHERE t LIKE '%\%' OR v LIKE '%\_%';
SELECT id FROM a.x WHERE i2 IN (7, 100000) OR i4 IN (0.5, 0);
SELECT id FROM a.x WHERE i2 NOT IN (7, NULL);
SELECT id FROM a.x WHERE d < '2000-02-29' OR iv = '18 months';
SELECT id FROM a.x WHERE f8 < 'NaN' AND n < 'Infinity' AND d < 'infinity' AND ts > '0001-01-01 BC';
SELECT id FROM a.x WHERE flag IS NOT TRUE;

-- The session's settings shape both output and meaning.
\session SET TimeZone = 'America/New_York'
SELECT tz, tz + step, ts::timestamptz, tz::date, date_trunc('day', tz), extract(hour FROM tz) FROM a.x JOIN b.z USING (id);
SELECT id FROM a.x WHERE tz = '2024-03-09 12:00' OR tz::time = '01:30';
\session SET DateStyle = 'SQL, DMY'; SET IntervalStyle = iso_8601; SET TimeZone = 'Asia/Kathmandu'
SELECT d, ts, tz, iv, step, d::text, iv::text FROM a.x JOIN b.z USING (id);
SELECT id, d::text FROM a.x WHERE d > '01/02/2000' AND d::text LIKE '%/01/%';
\session SET extra_float_digits = 0; SET bytea_output = escape
SELECT f8 / 3, f4 / 7::float4, y, y::text FROM a.x JOIN b.z USING (id);
\session

\errors
SELECT i4 / k FROM a.x JOIN b.z USING (id);
SELECT n % r FROM a.x JOIN b.z USING (id);
SELECT i4 - k FROM a.x JOIN b.z USING (id);
SELECT i8 - k FROM a.x JOIN b.z USING (id);
SELECT i2 + i2 FROM a.x;
SELECT f4 * f4 FROM a.x JOIN b.z USING (id);
SELECT (i4 + k)::int2 FROM a.x JOIN b.z USING (id);
SELECT (n + r)::numeric(4,1) FROM a.x JOIN b.z USING (id);
SELECT s::int + i2 FROM a.x JOIN b.z USING (id);
SELECT (t || s)::date FROM a.x JOIN b.z USING (id);
SELECT substring(t, 1, k) FROM a.x JOIN b.z USING (id);
SELECT id FROM a.x WHERE 1 / i4 > 0;
SELECT sum(1 / k) FROM a.x JOIN b.z USING (id);
SELECT x.id FROM a.x JOIN b.z ON x.id = 6 / z.k;
SELECT id FROM a.x JOIN b.z USING (id) ORDER BY i2 / k;
