-- Queries that must be refused with PostgreSQL's SQLSTATE, pointing where it points.

\source a
CREATE TABLE pets (id int PRIMARY KEY, name text, born date, chip json);
INSERT INTO pets VALUES (1, 'Rex', '2020-01-01', '{}');

\source b
CREATE TABLE visits (id int PRIMARY KEY, pet int, name text, cost numeric, born text);
INSERT INTO visits VALUES (1, 1, 'check', 20, 'January');

\errors
-- Syntax. A position counts characters, not bytes.
SELECT * FORM a.pets;
SELECT * FROM a.pets JOIN b.visits;
SELECT 'żółw', nope FROM a.pets;
SELECT 'żółw' FROM a.pets WHERE AND;
SELECT *;

-- Relations.
SELECT * FROM a.strays;
SELECT * FROM strays;
SELECT * FROM c.pets;
SELECT * FROM b.pets;
SELECT * FROM a."Pets";
SELECT * FROM a.pets, a.pets;
SELECT * FROM a.pets p JOIN b.visits p ON true;
SELECT * FROM a.pets p (c1, c2, c3, c4, c5);
SELECT pets.id FROM a.pets p;
SELECT v.* FROM a.pets;
SELECT * FROM a.pets p, (SELECT p.id) x;
SELECT * FROM a.pets p, b.visits v JOIN b.visits w ON w.pet = p.id;
SELECT p.id FROM (a.pets p JOIN b.visits v ON pet = p.id) j;

-- Columns.
SELECT colour FROM a.pets;
SELECT p.cost
FROM a.pets p JOIN b.visits v ON v.pet = p.id;
SELECT name FROM a.pets JOIN b.visits USING (id);
SELECT 1 FROM a.pets JOIN b.visits ON id = pet;
SELECT x.id FROM (SELECT * FROM a.pets, b.visits) x;
SELECT id AS n FROM a.pets WHERE n = 1;
SELECT * FROM a.pets JOIN b.visits USING (pet);
SELECT * FROM a.pets JOIN b.visits USING (id, id);
SELECT * FROM (a.pets CROSS JOIN b.visits) JOIN b.visits w USING (id);

-- Types.
SELECT * FROM a.pets JOIN b.visits USING (born);
SELECT * FROM a.pets p JOIN b.visits v ON p.name = v.pet;
SELECT * FROM a.pets JOIN b.visits ON pet;
SELECT * FROM a.pets WHERE name;
SELECT * FROM a.pets WHERE id = 1 AND born;
SELECT * FROM a.pets WHERE id = 'one';
SELECT * FROM a.pets WHERE born = '2020-02-30';
SELECT * FROM a.pets WHERE id IN (1, 'two');
SELECT * FROM a.pets WHERE id LIKE '1%';
SELECT * FROM a.pets WHERE name IN (SELECT pet FROM b.visits);
SELECT * FROM a.pets WHERE id IN (SELECT id, pet FROM b.visits);
SELECT CASE WHEN id = 1 THEN id ELSE name END FROM a.pets;
SELECT CASE WHEN id THEN 1 END FROM a.pets;
SELECT coalesce(born, id) FROM a.pets;
SELECT born::int FROM a.pets;
SELECT id::colour FROM a.pets;
SELECT name::varchar(0) FROM a.pets;
SELECT '1' + '2';
SELECT nope(id) FROM a.pets;
SELECT length(id) FROM a.pets;
SELECT sum(name) FROM a.pets;
VALUES (1), (2, 3);
VALUES (1), (true);

-- Grouping.
SELECT name, count(*) FROM a.pets;
SELECT v.name FROM a.pets p JOIN b.visits v ON pet = p.id GROUP BY p.id;
SELECT * FROM a.pets GROUP BY name;
SELECT name FROM a.pets GROUP BY name HAVING id > 1;
SELECT name FROM a.pets GROUP BY name ORDER BY born;
SELECT id FROM a.pets WHERE count(*) > 1;
SELECT 1 FROM a.pets JOIN b.visits ON sum(cost) > 1;
SELECT count(*) FROM a.pets GROUP BY 1;
SELECT sum(count(*)) FROM a.pets;
SELECT name FROM a.pets GROUP BY 2;
SELECT count() FROM a.pets;
SELECT length(DISTINCT name) FROM a.pets;
SELECT chip FROM a.pets GROUP BY chip;
SELECT DISTINCT chip FROM a.pets;

-- Ordering and limits.
SELECT id FROM a.pets ORDER BY 0;
SELECT id FROM a.pets ORDER BY 'id';
SELECT id AS n, name AS n FROM a.pets ORDER BY n;
SELECT DISTINCT name FROM a.pets ORDER BY id;
SELECT id FROM a.pets ORDER BY chip;
SELECT id FROM a.pets LIMIT -1;
SELECT id FROM a.pets OFFSET -1;
SELECT id FROM a.pets LIMIT id;
SELECT id FROM a.pets LIMIT true;

-- Qualified names of functions, operators, types and collations.
\errors
SELECT nosuch.f(1);
SELECT a.b.c.d(1);
SELECT 1 OPERATOR(nosuch.+) 2;
SELECT 1::nosuch.t;
SELECT 'a' COLLATE nosuch.x;
