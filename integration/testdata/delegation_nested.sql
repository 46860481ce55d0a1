-- Calls that have no kernel, within each other.
\source a
CREATE DOMAIN place AS point NOT NULL;
CREATE TABLE hosts (id int, name text COLLATE "C", place place, reach float8);
INSERT INTO hosts VALUES (1, 'Éa cats', '(1,7)', 2.5), (2, NULL, '(0,0)', NULL), (3, '', '(-3,4)', 0);
CREATE TABLE many AS SELECT n, point(n, -n) AS place FROM generate_series(1, 3000) n;
\source b
CREATE TABLE networks (id int, zone box, label text);
INSERT INTO networks VALUES (1, '(0,0),(4,2)', 'cat'), (2, NULL, 'dog'), (4, '(1,1),(2,2)', NULL);

\rows
SELECT id, area(circle(point(id, 0), reach)), point(reach, 0) <-> point(id, id), diameter(circle(point(0, 0), radius(circle(point(0, 0), reach)) + 1))
  FROM hosts;
SELECT count(*), max(width(box(circle(place, n % 32)))) FROM many;
SELECT id, height(bound_box(zone, box(point(id, 8)))), to_tsvector('english', name) @@ plainto_tsquery('english', label)
  FROM hosts FULL JOIN networks USING (id);
-- A domain that rejects NULLs meets one.
SELECT id, area(box(place)) FROM networks LEFT JOIN hosts USING (id);
-- Collations.
SELECT id, to_tsvector('simple', ts_headline('simple', name, plainto_tsquery('simple', label))) FROM hosts JOIN networks USING (id);
-- Only the selected rows are sent.
SELECT id, CASE WHEN reach > 1 THEN npoints(polygon(circle(place, reach))) END FROM hosts;

\errors
SELECT area(box(point(1, 1) / point(reach, 0))) FROM hosts;
