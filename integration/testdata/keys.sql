-- Join keys of every type, above all values that are equal but written differently, and keys of two types.

\source a
CREATE TABLE ints (id int, small int2, plain int4, big int8);
INSERT INTO ints VALUES
  (1, 0, 0, 0), (2, -1, -1, -1), (3, 32767, 2147483647, 9223372036854775807), (4, -32768, -2147483648, -9223372036854775808),
  (5, 256, 16777217, 9007199254740993), (6, NULL, NULL, NULL), (7, 1, 256, 4294967297);
CREATE TABLE reals (id int, single float4, double float8, exact numeric);
INSERT INTO reals VALUES
  (1, 0, 0, 0.00), (2, '-0', '-0', 1.0), (3, 'NaN', 'NaN', 'NaN'), (4, 'Infinity', '-Infinity', 'Infinity'), (5, 0.1, 0.1, 0.1),
  (6, 16777216, 9007199254740992, 9223372036854775807), (7, NULL, NULL, NULL), (8, -1, 1e-300, -1.000),
  (9, 256, 256, 123456789012345678901234567890.5);
CREATE TABLE words (id int, free text, bounded varchar(8), padded char(4), raw bytea);
INSERT INTO words VALUES
  (1, 'ab', 'ab', 'ab', 'ab'), (2, 'ab ', 'ab  ', 'ab ', '\x616200'), (3, '', '', '', ''), (4, 'AB', 'é', 'é', '\x00'),
  (5, NULL, NULL, NULL, NULL), (6, 'a', 'bc', 'a', '\x0000'), (7, 'a long shared prefix, then 1', 'c', 'abc', '\xff');
CREATE TABLE moments (id int, day date, clock time, local timestamp, instant timestamptz, span interval);
INSERT INTO moments VALUES
  (1, '2024-02-29', '00:00', '2024-02-29', '2024-02-29 00:00+00', '1 day'),
  (2, '1999-12-31', '24:00', '1999-12-31 23:59:59.999999', '2024-02-29 00:00-05', '1 month'),
  (3, 'infinity', '12:00:00.5', 'infinity', '-infinity', '-1 hour'), (4, NULL, NULL, NULL, NULL, NULL),
  (5, '0044-03-15 BC', '06:30', '0044-03-15 BC', '1999-12-31 00:00+00', '1 year');
CREATE TABLE others (id int, flag bool, token uuid);
INSERT INTO others VALUES
  (1, true, '00000000-0000-0000-0000-000000000000'), (2, false, 'ffffffff-0000-4000-8000-000000000001'), (3, NULL, NULL),
  (4, true, 'ffffffff-0000-4000-8000-000000000002');

\source b
CREATE TABLE ints (id int, small int2, plain int4, big int8);
INSERT INTO ints VALUES
  (11, 0, 32767, 2147483647), (12, -1, -32768, -2147483648), (13, 32767, 256, 9223372036854775807), (14, NULL, NULL, NULL),
  (15, 1, 1, 1), (16, 256, -1, 9007199254740992), (17, NULL, 0, -1);
CREATE TABLE reals (id int, single float4, double float8, exact numeric);
INSERT INTO reals VALUES
  (11, '-0', 0, 0), (12, 'NaN', 'NaN', 'NaN'), (13, 0.1, 0.1, 0.10), (14, 'Infinity', 'Infinity', 'Infinity'), (15, 1, -1, 1.000),
  (16, NULL, NULL, NULL), (17, 16777216, 9007199254740992, 9223372036854775807.0), (18, 0.5, '-Infinity', -1),
  (19, 256, 256.5, 123456789012345678901234567890.50);
CREATE TABLE words (id int, free text, bounded varchar(3), padded char(6), raw bytea);
INSERT INTO words VALUES
  (11, 'ab', 'ab ', 'ab', 'ab'), (12, '', ' ', ' ', ''), (13, 'é', 'AB', 'é', '\x00'), (14, NULL, NULL, NULL, NULL),
  (15, 'ab', 'c', 'a', '\xff'), (16, 'a long shared prefix, then 1', '', 'abc', '\x6162ff'),
  (17, 'a long shared prefix, then 2', 'a', 'AB', '\x616200');
CREATE TABLE moments (id int, day date, clock time, local timestamp, instant timestamptz, span interval);
INSERT INTO moments VALUES
  (11, '2024-02-29', '00:00', '2024-02-29', '2024-02-29 01:00+01', '24 hours'),
  (12, 'infinity', '12:00:00.5', 'infinity', '-infinity', '30 days'), (13, NULL, NULL, NULL, NULL, NULL),
  (14, '0044-03-15 BC', '24:00', '1999-12-31', '2024-02-29 05:00+00', '360 days'),
  (15, '2000-01-01', '06:30:01', '2024-02-29 00:00:01', 'infinity', '-1 day 23 hours');
CREATE TABLE others (id int, flag bool, token uuid);
INSERT INTO others VALUES (11, true, 'FFFFFFFF-0000-4000-8000-000000000002'), (12, NULL, NULL), (13, false, '00000000-0000-0000-0000-000000000000');

\rows
-- The same type on both sides.
SELECT x.small, y.id FROM a.ints x FULL JOIN b.ints y ON x.small = y.small;
SELECT x.big, y.id FROM a.ints x FULL JOIN b.ints y ON x.big = y.big;
SELECT x.single, y.single FROM a.reals x FULL JOIN b.reals y ON x.single = y.single;
SELECT x.double, y.double FROM a.reals x FULL JOIN b.reals y ON x.double = y.double;
SELECT x.exact, y.exact FROM a.reals x FULL JOIN b.reals y ON x.exact = y.exact;
SELECT x.free, y.id FROM a.words x FULL JOIN b.words y ON x.free = y.free;
SELECT x.bounded, y.bounded FROM a.words x FULL JOIN b.words y ON x.bounded = y.bounded;
SELECT x.padded, y.padded FROM a.words x FULL JOIN b.words y ON x.padded = y.padded;
SELECT x.raw, y.id FROM a.words x FULL JOIN b.words y ON x.raw = y.raw;
SELECT x.day, y.id FROM a.moments x FULL JOIN b.moments y ON x.day = y.day;
SELECT x.clock, y.id FROM a.moments x FULL JOIN b.moments y ON x.clock = y.clock;
SELECT x.local, y.id FROM a.moments x FULL JOIN b.moments y ON x.local = y.local;
SELECT x.instant, y.id FROM a.moments x FULL JOIN b.moments y ON x.instant = y.instant;
SELECT x.span, y.span FROM a.moments x FULL JOIN b.moments y ON x.span = y.span;
SELECT x.id, y.id, flag FROM a.others x FULL JOIN b.others y USING (flag);
SELECT x.id, y.id, token FROM a.others x FULL JOIN b.others y USING (token);

-- Inner joins, where one side's keys may be sent to the other's source.
SELECT x.id, y.id FROM a.reals x JOIN b.reals y ON x.double = y.double;
SELECT x.exact, y.exact FROM a.reals x JOIN b.reals y ON x.exact = y.exact;
SELECT x.id, y.id FROM a.words x JOIN b.words y ON x.padded = y.padded;
SELECT x.id, y.id FROM a.words x JOIN b.words y ON x.raw = y.raw;
SELECT x.span, y.span FROM a.moments x JOIN b.moments y ON x.span = y.span;

-- Two types.
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.small = y.plain;
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.big = y.small;
SELECT x.id, y.id FROM a.ints x FULL JOIN b.ints y ON x.plain = y.big;
SELECT x.id, y.id FROM a.ints x JOIN b.reals y ON x.big = y.exact;
SELECT x.id, y.id FROM a.ints x JOIN b.reals y ON x.big = y.double;
SELECT x.id, y.id FROM a.ints x JOIN b.reals y ON x.plain = y.single;
SELECT x.id, y.id FROM a.reals x JOIN b.reals y ON x.single = y.double;
SELECT x.id, y.id FROM a.reals x JOIN b.reals y ON x.exact = y.double;
SELECT x.id, y.id FROM a.words x JOIN b.words y ON x.free = y.bounded;
SELECT x.id, y.id FROM a.words x JOIN b.words y ON x.free = y.padded;
SELECT x.id, y.id FROM a.words x JOIN b.words y ON x.bounded = y.padded;
SELECT x.id, y.id FROM a.moments x JOIN b.moments y ON x.day = y.local;
SELECT x.id, y.id FROM a.moments x JOIN b.moments y ON x.day = y.instant;
SELECT x.id, y.id FROM a.moments x JOIN b.moments y ON x.instant = y.local;
SELECT x.id, y.id, z.id FROM a.ints x JOIN b.reals y ON x.big = y.double JOIN b.ints z ON z.big = x.big;

-- A merged column takes the common type, and keeps a modifier only if both sides have it.
SELECT * FROM (SELECT small AS k FROM a.ints) x FULL JOIN (SELECT big AS k FROM b.ints) y USING (k);
SELECT * FROM (SELECT plain AS k FROM a.ints) x LEFT JOIN (SELECT exact AS k FROM b.reals) y USING (k);
SELECT bounded FROM a.words FULL JOIN b.words USING (bounded);
SELECT padded FROM a.words LEFT JOIN b.words USING (padded);
SELECT exact FROM a.reals RIGHT JOIN b.reals USING (exact);

-- Several columns: ('a', 'bc') is not ('ab', 'c').
SELECT x.id, y.id FROM a.words x FULL JOIN b.words y ON x.free = y.free AND x.bounded = y.bounded;
SELECT x.id, y.id FROM a.words x JOIN b.words y ON (x.free, x.raw) = (y.free, y.raw);
SELECT x.id, y.id FROM a.moments x FULL JOIN b.moments y USING (day, clock, span);
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.small = y.small AND y.big = x.big;
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.small = y.plain AND x.big = y.plain;

-- Expressions.
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.id + 10 = y.id;
SELECT x.id, y.id FROM a.ints x FULL JOIN b.ints y ON x.plain % 3 = y.plain % 3;
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON coalesce(x.small, 0) = coalesce(y.small, 0);
SELECT x.id, y.id FROM a.words x LEFT JOIN b.words y ON lower(x.free) = lower(y.bounded);
SELECT x.id, y.id FROM a.words x JOIN b.words y ON x.free || x.bounded = y.free || y.bounded;
SELECT x.id, y.id FROM a.ints x JOIN b.reals y ON x.plain::text = y.exact::text;
SELECT x.id, y.id FROM a.moments x JOIN b.moments y ON x.day = y.local::date;
SELECT x.id, y.id FROM a.moments x JOIN b.moments y ON date_trunc('month', x.local) = date_trunc('month', y.local);

-- Null-safe, alone and beside a plain key.
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.small IS NOT DISTINCT FROM y.small;
SELECT x.id, y.id FROM a.ints x LEFT JOIN b.ints y ON x.plain IS NOT DISTINCT FROM y.big;
SELECT x.id, y.id FROM a.words x RIGHT JOIN b.words y ON x.free IS NOT DISTINCT FROM y.free;
SELECT x.id, y.id FROM a.ints x JOIN b.ints y ON x.small IS NOT DISTINCT FROM y.small AND x.id % 2 = y.id % 2;
SELECT x.id, y.id FROM a.ints x LEFT JOIN b.ints y ON x.small IS NOT DISTINCT FROM y.small AND x.big = y.big;
SELECT x.id, y.id FROM a.others x JOIN b.others y ON x.flag IS DISTINCT FROM y.flag;
SELECT x.id, y.id FROM a.others x JOIN b.others y ON x.token = y.token OR x.token IS NULL AND y.token IS NULL;

-- The session's zone decides which instant a date or a local time is.
\session SET TimeZone = 'America/New_York'
SELECT x.id, y.id FROM a.moments x JOIN b.moments y ON x.day = y.instant;
SELECT x.id, y.id FROM a.moments x FULL JOIN b.moments y ON x.instant = y.local;
