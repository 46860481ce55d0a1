-- ORDER BY, LIMIT and OFFSET in the C locale.

\source a
CREATE TABLE things (id int PRIMARY KEY, n int8, f float8, d numeric, s text, c char(3), y bytea, u uuid, flag bool,
                     day date, clock time, at timestamptz, span interval);
INSERT INTO things VALUES
  (1, 0, 0, 0.0, 'b', 'a', '\x00', '80000000-0000-0000-0000-000000000000', true, '2000-01-01', '12:00', '2000-01-01 00:00+00', '1 month'),
  (2, -1, '-0', -0.01, 'B', 'a b', '', '7fffffff-ffff-ffff-ffff-ffffffffffff', false, '1999-12-31', '00:00', '2000-01-01 00:00+01', '30 days'),
  (3, 9223372036854775807, 'NaN', 'NaN', '', '', '\xff', '00000000-0000-0000-0000-000000000001', true, 'infinity', '24:00', 'infinity', '29 days 25 hours'),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (5, -9223372036854775808, '-Infinity', '-Infinity', 'é', E'a\t', '\x0000', NULL, false, '-infinity', '00:00:00.000001', '-infinity', '-1 year'),
  (6, 256, 'Infinity', 1e30, 'same eight bytes, b', 'A', '\x0001', NULL, NULL, '0001-01-01 BC', '23:59:59', '1969-07-20 20:17+00', '1 day -24 hours'),
  (7, 255, -1e-300, 0, 'same eight bytes, a', 'é', '\x7f', NULL, true, '2038-01-19', '12:00', '2038-01-19 03:14:08+00', '0'),
  (8, -256, 2.5, -1e30, 'same eight bytes', 'a ', '\x80', NULL, false, '2000-01-01', '01:00', '2000-01-01 00:00:00.000001+00', '-1 second'),
  (9, 1, -2.5, 9.99, 'z', 'z', '\x01', NULL, true, '2000-01-02', '13:00', '2000-01-01 01:00+01', '1000 hours'),
  (10, 1, 1e300, 10, '😀', 'Z', '\x00ff', NULL, true, '2000-01-02', '13:00', '1000-01-01 00:00+00', '11 months');

\source b
CREATE TABLE tags (id int, tag text);
INSERT INTO tags SELECT n, chr(ascii('z') - n % 4) FROM generate_series(12, 1, -1) n WHERE n <> 9;
INSERT INTO tags VALUES (9, NULL), (NULL, 'a');

\ordered
SELECT id, n FROM a.things JOIN b.tags USING (id) ORDER BY n, id;
SELECT id, n FROM a.things JOIN b.tags USING (id) ORDER BY n DESC, id;
SELECT id, f FROM a.things JOIN b.tags USING (id) ORDER BY f NULLS FIRST, id;
SELECT id, f FROM a.things JOIN b.tags USING (id) ORDER BY f DESC NULLS LAST, id;
SELECT id, d FROM a.things JOIN b.tags USING (id) ORDER BY d, id DESC;
SELECT id, d FROM a.things JOIN b.tags USING (id) ORDER BY d DESC, id;
SELECT s FROM a.things JOIN b.tags USING (id) ORDER BY s;
SELECT s FROM a.things JOIN b.tags USING (id) ORDER BY s DESC;
SELECT id, c FROM a.things JOIN b.tags USING (id) ORDER BY c, id DESC;
SELECT y FROM a.things JOIN b.tags USING (id) ORDER BY y;
SELECT y FROM a.things JOIN b.tags USING (id) ORDER BY y DESC, id;
SELECT id, u FROM a.things JOIN b.tags USING (id) ORDER BY u, id;
SELECT id, flag FROM a.things JOIN b.tags USING (id) ORDER BY flag DESC, id;
SELECT id, day, clock FROM a.things JOIN b.tags USING (id) ORDER BY day, clock DESC, id;
SELECT id, at FROM a.things JOIN b.tags USING (id) ORDER BY at, id;
SELECT id, span FROM a.things JOIN b.tags USING (id) ORDER BY span, id DESC;
SELECT id, span FROM a.things ORDER BY span DESC, id;

-- What a sort key may refer to.
SELECT tag, id FROM a.things JOIN b.tags USING (id) ORDER BY 1 DESC, 2;
SELECT -id AS id FROM a.things JOIN b.tags USING (id) ORDER BY id;
SELECT -id AS id FROM a.things JOIN b.tags USING (id) ORDER BY id + 0;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY tag || s, length(s), id;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id % 3, id % 3 DESC, id USING >;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY CASE WHEN flag THEN id ELSE -id END;
VALUES (2, 'b'), (NULL, 'n'), (1, 'a') ORDER BY 1 DESC;

-- A merge join's own order serves only some of these.
SELECT t.id FROM a.things t JOIN b.tags g ON t.id = g.id ORDER BY g.id;
SELECT t.id FROM a.things t JOIN b.tags g ON t.id = g.id ORDER BY t.id DESC;
SELECT t.id, g.id FROM a.things t LEFT JOIN b.tags g ON t.id = g.id AND tag = 'x' ORDER BY g.id, t.id;
SELECT g.id FROM a.things t RIGHT JOIN b.tags g ON t.id = g.id ORDER BY g.id;
SELECT g.id FROM a.things t RIGHT JOIN b.tags g ON t.id = g.id ORDER BY g.id NULLS FIRST;
SELECT t.n FROM a.things t FULL JOIN b.tags g ON t.n = g.id ORDER BY t.n;
SELECT id FROM a.things FULL JOIN b.tags USING (id) ORDER BY id;

-- LIMIT and OFFSET.
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY tag, id LIMIT 3;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY tag, id LIMIT 3 OFFSET 8;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id OFFSET 7;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id OFFSET 70;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id LIMIT 0;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id LIMIT NULL OFFSET NULL;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id LIMIT ALL;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id LIMIT 1 + 1.6 OFFSET '2';
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id LIMIT 9223372036854775807 OFFSET 8;
SELECT id FROM a.things JOIN b.tags USING (id) ORDER BY id DESC OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY;
SELECT id FROM a.things ORDER BY d DESC LIMIT 2 OFFSET 1;
SELECT * FROM (SELECT id, tag FROM a.things JOIN b.tags USING (id) ORDER BY id LIMIT 6) x WHERE tag > 'w' ORDER BY tag, id LIMIT 4;
SELECT count(*) FROM (SELECT FROM a.things CROSS JOIN b.tags LIMIT 17 OFFSET 120) x;
