-- Every kind of join, on tables small enough to check by eye. Both have duplicate, unmatched and null keys.

\source a
CREATE TABLE crew (id int PRIMARY KEY, name text, ship int, rank int);
INSERT INTO crew VALUES
  (1, 'Ada', 7, 3), (2, 'Bo', 7, 1), (3, 'Cy', 2, 2), (4, 'Di', NULL, 1), (5, 'Ed', 9, NULL), (6, 'Flo', 7, 3),
  (7, 'Gus', -1, 5), (8, NULL, NULL, NULL), (9, 'Ida', 4, 4), (10, 'Jo', 4, 0), (11, 'Kit', 12, 2);
CREATE TABLE ships (ship int PRIMARY KEY, port text);
INSERT INTO ships VALUES (2, 'Oslo'), (4, 'Riga'), (7, 'Oslo'), (8, NULL), (9, 'Cork');
CREATE TABLE nobody (ship int, name text);

\source b
CREATE TABLE trips (trip int PRIMARY KEY, ship int, days int, port text);
INSERT INTO trips VALUES
  (100, 7, 2, 'Oslo'), (101, 7, 9, 'Cork'), (102, 4, 1, 'Riga'), (103, NULL, 3, 'Oslo'), (104, 5, 3, NULL),
  (105, 2, NULL, 'Bari'), (106, 7, 2, 'Oslo'), (107, -3, 0, 'Riga'), (108, 12, 6, 'Cork'), (109, NULL, NULL, NULL);
CREATE TABLE ports (port text PRIMARY KEY, fee int);
INSERT INTO ports VALUES ('Oslo', 30), ('Cork', 10), ('Bari', NULL), ('Faro', 5);
CREATE TABLE nowhere (ship int, port text);

\rows
-- The kinds.
SELECT * FROM a.crew c JOIN b.trips t ON c.ship = t.ship;
SELECT * FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship;
SELECT * FROM a.crew c RIGHT JOIN b.trips t ON t.ship = c.ship;
SELECT * FROM a.crew c FULL JOIN b.trips t ON c.ship = t.ship;
SELECT * FROM a.ships CROSS JOIN b.ports;
SELECT name, trip FROM a.crew, b.trips WHERE crew.ship = trips.ship;
SELECT name, trip FROM crew JOIN trips ON crew.ship = trips.ship;
SELECT a.crew.name, b.trips.* FROM a.crew JOIN b.trips ON a.crew.ship = b.trips.ship;
SELECT 1 FROM a.crew JOIN b.trips USING (ship);
SELECT FROM a.crew JOIN b.trips USING (ship);
SELECT t.ship, t.ship, c.ship FROM a.crew c JOIN b.trips t USING (ship);

-- USING and NATURAL merge their columns and put them first.
SELECT * FROM a.crew JOIN b.trips USING (ship);
SELECT * FROM a.crew LEFT JOIN b.trips USING (ship);
SELECT * FROM a.crew RIGHT JOIN b.trips USING (ship);
SELECT ship, crew.ship, trips.ship FROM a.crew FULL JOIN b.trips USING (ship);
SELECT * FROM a.ships FULL JOIN b.trips USING (port, ship);
SELECT * FROM a.ships NATURAL JOIN b.trips;
SELECT * FROM a.ships NATURAL FULL JOIN b.trips;
SELECT * FROM a.crew NATURAL JOIN b.ports;
SELECT j.ship, name FROM a.crew JOIN b.trips USING (ship) AS j;
SELECT j.* FROM (a.crew LEFT JOIN b.trips USING (ship)) AS j (vessel, person) WHERE vessel > 4;
SELECT * FROM a.crew AS c (who, what, trip) JOIN b.trips AS t (voyage, trip) USING (trip);
SELECT id, trip FROM a.crew FULL JOIN b.trips USING (ship) WHERE ship = 5 OR ship = 9;

-- ON decides what matches, and WHERE what is kept.
SELECT id, trip FROM a.crew c JOIN b.trips t ON c.ship = t.ship AND rank < days;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship AND rank > days;
SELECT id, trip FROM a.crew c RIGHT JOIN b.trips t ON c.ship = t.ship AND rank > days;
SELECT id, trip FROM a.crew c FULL JOIN b.trips t ON c.ship = t.ship AND rank + days = 5;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship AND rank = 3;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship AND days = 2;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship AND c.ship = 4;
SELECT id, trip FROM a.crew c FULL JOIN b.trips t ON c.ship = t.ship AND rank = 3 AND days = 9;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE days = 2;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE c.ship = 9;
SELECT id FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE trip IS NULL;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE days IS NULL;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE days > 5 OR rank = 5;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE (days > 1) IS NOT TRUE;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship WHERE CASE WHEN days = 2 THEN false ELSE true END;
SELECT id, trip FROM a.crew c FULL JOIN b.trips t ON c.ship = t.ship WHERE rank > 1;
SELECT id, trip FROM a.crew c FULL JOIN b.trips t ON c.ship = t.ship WHERE coalesce(rank, days, 0) < 2;
SELECT id, trip FROM a.crew c JOIN b.trips t ON c.ship = t.ship WHERE t.ship IN (4, 12) AND c.ship <> 12;

-- Conditions with no equality to merge on.
SELECT id, trip FROM a.crew c JOIN b.trips t ON c.ship < t.ship;
SELECT id, trip FROM a.crew c JOIN b.trips t ON c.ship <> t.ship AND rank = 5;
SELECT id, trip FROM a.crew c LEFT JOIN b.trips t ON days BETWEEN rank + 4 AND rank + 5;
SELECT id, trip FROM a.crew c RIGHT JOIN b.trips t ON c.ship = t.ship OR rank = days;
SELECT id, port FROM a.crew JOIN b.ports ON port LIKE left(name, 1) || '%';
SELECT id, port FROM a.crew LEFT JOIN b.ports ON true;
SELECT id, port FROM a.crew LEFT JOIN b.ports ON NULL;
SELECT id, port FROM a.crew LEFT JOIN b.ports ON rank > 3;
SELECT ship, fee FROM a.ships FULL JOIN b.ports ON true;
SELECT ship, fee FROM a.ships FULL JOIN b.ports ON 1 = 2;
SELECT id, trip FROM a.crew c, b.trips t WHERE c.ship = t.ship AND rank = 1 OR c.ship = t.ship AND days = 1;

-- An empty side.
SELECT * FROM a.nobody JOIN b.trips USING (ship);
SELECT * FROM a.crew LEFT JOIN b.nowhere USING (ship);
SELECT * FROM a.nobody LEFT JOIN b.trips USING (ship);
SELECT * FROM a.nobody FULL JOIN b.trips USING (ship);
SELECT * FROM a.nobody FULL JOIN b.nowhere USING (ship);
SELECT * FROM a.crew CROSS JOIN b.nowhere;
SELECT * FROM a.crew JOIN b.trips USING (ship) WHERE false;

-- Cascades, on one key and on several.
SELECT * FROM a.crew JOIN b.trips USING (ship) JOIN a.ships USING (ship);
SELECT * FROM a.crew LEFT JOIN b.trips USING (ship) LEFT JOIN a.ships USING (ship);
SELECT * FROM a.crew FULL JOIN b.trips USING (ship) FULL JOIN a.ships USING (ship);
SELECT id, trip, s.ship FROM a.crew c FULL JOIN b.trips t ON c.ship = t.ship FULL JOIN a.ships s ON s.ship = c.ship;
SELECT id, trip, s.ship FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship LEFT JOIN a.ships s ON s.ship = t.ship;
SELECT id, trip, s.ship FROM a.crew c RIGHT JOIN b.trips t ON c.ship = t.ship JOIN a.ships s ON s.ship = c.ship;
SELECT id, trip, s.ship FROM a.crew c JOIN b.trips t ON c.ship = t.ship RIGHT JOIN a.ships s ON s.ship = c.ship;
SELECT name, port, fee FROM a.crew JOIN a.ships USING (ship) JOIN b.ports USING (port);
SELECT name, trip, fee FROM a.crew LEFT JOIN (b.trips JOIN b.ports USING (port)) USING (ship);
SELECT name, port, fee FROM a.crew LEFT JOIN (a.ships LEFT JOIN b.ports USING (port)) USING (ship);
SELECT id, trip, fee FROM a.crew c, b.ports p, a.ships s, b.trips t
WHERE c.ship = s.ship AND t.port = p.port AND s.port = p.port AND rank <= days;
SELECT id, trip, s.ship FROM a.crew c LEFT JOIN b.trips t ON c.ship = t.ship
LEFT JOIN a.ships s ON s.ship = coalesce(t.ship, 8);
SELECT * FROM (a.crew JOIN b.trips USING (ship)) FULL JOIN (a.ships JOIN b.ports USING (port)) USING (ship, port);

-- One source, one table twice, and no source at all.
SELECT * FROM a.crew FULL JOIN a.ships USING (ship);
SELECT x.id, y.id FROM a.crew x JOIN a.crew y ON x.ship = y.ship AND x.id < y.id;
SELECT x.id, trip, y.id FROM a.crew x JOIN b.trips t ON x.ship = t.ship JOIN a.crew y ON y.rank = t.days;
SELECT * FROM (VALUES (7, 'seven'), (3, 'three'), (NULL, 'none')) v (ship, word) LEFT JOIN b.trips USING (ship);
SELECT * FROM (VALUES (1), (2), (2)) x (n) FULL JOIN (VALUES (2), (3)) y (n) USING (n);

-- Derived tables.
SELECT * FROM (SELECT ship, count(*) FROM a.crew GROUP BY ship) c FULL JOIN (SELECT ship, sum(days) FROM b.trips GROUP BY 1) t USING (ship);
SELECT id, mark FROM a.crew LEFT JOIN (SELECT ship, 'sailed' AS mark FROM b.trips) t USING (ship);
SELECT id, d FROM a.crew LEFT JOIN (SELECT ship, coalesce(days, -1) AS d FROM b.trips) t USING (ship);
SELECT id, trip FROM (SELECT * FROM a.crew ORDER BY id DESC LIMIT 4) c JOIN b.trips USING (ship);
SELECT id, trip FROM (SELECT * FROM a.crew ORDER BY id LIMIT 3) c JOIN b.trips USING (ship) WHERE ship < 7;
SELECT id, trip FROM a.crew JOIN (SELECT * FROM b.trips ORDER BY trip OFFSET 2) t USING (ship);
SELECT * FROM (SELECT DISTINCT ship FROM a.crew) c JOIN (SELECT DISTINCT ship, port FROM b.trips) t USING (ship);
SELECT n FROM (SELECT n * 2 AS n FROM (SELECT id + trip AS n FROM a.crew JOIN b.trips USING (ship)) x) y WHERE n > 210;
SELECT id, longest FROM a.crew, (SELECT max(days) AS longest FROM b.trips) t WHERE ship >= longest;
SELECT * FROM (SELECT ship, count(*) AS n FROM a.crew JOIN b.trips USING (ship) GROUP BY 1) x JOIN a.ships USING (ship) WHERE n > 1;
