-- Text in databases whose collation is the C library's en_US.UTF-8, as most are.

\database LOCALE 'en_US.UTF-8'

\source shared
CREATE COLLATION english (provider = libc, locale = 'en_US.UTF-8');

\source a
CREATE TABLE people (id int PRIMARY KEY, name text, initials char(4), code text COLLATE "C", swedish text COLLATE "sv-x-icu", plain text COLLATE english);
INSERT INTO people SELECT id, name, left(name, 3), name, name, name FROM unnest(ARRAY[
  'adam', 'Adam', 'ADAM', 'Ådne', 'ärla', 'Zoë', 'zoe', 'de Vries', 'Dean', 'de-la-Cruz', '_under', '10', '9', '', ' lead', 'Émile',
  'emile', 'Straße', 'Strasse', 'Öberg', 'O''Neil', 'Ирина', '明', NULL
]) WITH ORDINALITY AS names (name, id);

\source b
CREATE TABLE badges (id int, name varchar(20));
INSERT INTO badges SELECT n, (ARRAY['adam', 'Zoë', 'Émile', 'bob', 'Bob', 'Strasse', '_under', NULL])[n % 8 + 1] FROM generate_series(1, 24) n;

\ordered
SELECT p.name FROM a.people p JOIN b.badges USING (id) ORDER BY p.name;
SELECT p.name FROM a.people p JOIN b.badges USING (id) ORDER BY p.name DESC LIMIT 9;
SELECT g.name, p.name FROM a.people p JOIN b.badges g USING (id) ORDER BY g.name DESC, p.name;
SELECT initials, id FROM a.people JOIN b.badges USING (id) ORDER BY initials, id;
SELECT name FROM a.people ORDER BY name;
SELECT p.name || g.name FROM a.people p JOIN b.badges g USING (id) ORDER BY 1;
VALUES ('b'), ('A'), ('a'), ('B'), ('_c') ORDER BY 1;

-- A join or a grouping may order text by its bytes, which does not serve ORDER BY.
SELECT name FROM a.people JOIN b.badges USING (name) ORDER BY name;
SELECT name, count(*) FROM a.people FULL JOIN b.badges USING (name) GROUP BY name ORDER BY name;
SELECT DISTINCT g.name FROM a.people JOIN b.badges g USING (id) ORDER BY 1;

-- A column's own collation, and one that the query names.
SELECT code FROM a.people JOIN b.badges USING (id) ORDER BY code;
SELECT swedish FROM a.people JOIN b.badges USING (id) ORDER BY swedish;
SELECT plain FROM a.people JOIN b.badges USING (id) ORDER BY plain;
SELECT code || g.name FROM a.people JOIN b.badges g USING (id) ORDER BY 1;
SELECT p.name FROM a.people p JOIN b.badges USING (id) ORDER BY p.name COLLATE "C";
SELECT code FROM a.people JOIN b.badges USING (id) ORDER BY code COLLATE "de-x-icu" DESC;
SELECT code FROM a.people JOIN b.badges USING (id) ORDER BY code COLLATE "default";

\rows
SELECT id FROM a.people p JOIN b.badges g USING (id) WHERE p.name < g.name;
SELECT id FROM a.people p JOIN b.badges g USING (id) WHERE code < g.name;
SELECT name FROM a.people WHERE name BETWEEN 'a' AND 'E';
SELECT g.name, min(p.name), max(p.name), max(code), max(swedish) FROM a.people p JOIN b.badges g USING (id) GROUP BY 1;
SELECT upper(p.name), lower(p.name), upper(code), greatest(p.name, g.name) FROM a.people p JOIN b.badges g USING (id);
SELECT p.id, g.id FROM a.people p JOIN b.badges g ON swedish = g.name;
SELECT p.id, g.id FROM a.people p JOIN b.badges g ON p.name ILIKE g.name;

\errors
SELECT id FROM a.people p JOIN b.badges g USING (id) WHERE p.name COLLATE "C" < g.name COLLATE "POSIX";
SELECT id FROM a.people JOIN b.badges USING (id) ORDER BY code || swedish;
SELECT id FROM a.people JOIN b.badges USING (id) WHERE code < swedish;
SELECT name COLLATE "no such" FROM a.people;
SELECT id COLLATE "C" FROM a.people;
