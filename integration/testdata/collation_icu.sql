-- Text in databases whose collation comes from ICU, here one that orders digits as numbers.

\database LOCALE_PROVIDER icu ICU_LOCALE 'en-u-kn' LOCALE 'C'

\source a
CREATE COLLATION twin (provider = libc, locale = 'en_US.UTF-8');
CREATE TABLE twins (own text COLLATE twin, other text COLLATE "C");
INSERT INTO twins VALUES ('a', 'b'), ('B', 'a');
CREATE TABLE files (id int PRIMARY KEY, name text, phonebook text COLLATE "de-x-icu");
INSERT INTO files SELECT id, name, name FROM unnest(ARRAY[
  'page10', 'page9', 'Page9', 'page09', 'page 9', 'page-9', 'côte', 'coté', 'cote', 'Côté', U&'cote\0301', 'ß', 'ss', 'Ω', '~', '', NULL
]) WITH ORDINALITY AS names (name, id);

\source b
CREATE TABLE links (id int, name text);
INSERT INTO links SELECT n, (ARRAY['page9', 'page10', 'coté', 'Zip', 'ss', NULL])[n % 6 + 1] FROM generate_series(1, 17) n;

\ordered
SELECT w FROM (SELECT own FROM a.twins UNION SELECT * FROM (SELECT upper(other COLLATE twin) FROM a.twins LIMIT 5) s) u(w) ORDER BY w;
SELECT f.name FROM a.files f JOIN b.links USING (id) ORDER BY f.name;
SELECT f.name FROM a.files f JOIN b.links USING (id) ORDER BY f.name DESC LIMIT 7;
SELECT l.name, f.name FROM a.files f JOIN b.links l USING (id) ORDER BY 1, 2 DESC;
SELECT name, count(*) FROM a.files FULL JOIN b.links USING (name) GROUP BY name ORDER BY name;
SELECT phonebook FROM a.files JOIN b.links USING (id) ORDER BY phonebook;
SELECT f.name FROM a.files f JOIN b.links USING (id) ORDER BY f.name COLLATE "C";
SELECT name FROM a.files ORDER BY name;

\rows
-- Strings that the collation ties are still unequal unless their bytes match.
SELECT f.id, l.id FROM a.files f JOIN b.links l USING (name);
SELECT count(DISTINCT f.name), min(l.name), max(l.name) FROM a.files f JOIN b.links l USING (id);
SELECT id, f.name < l.name, f.name >= 'page9' FROM a.files f JOIN b.links l USING (id);
SELECT upper(f.name), lower(f.name || l.name) FROM a.files f JOIN b.links l USING (id);
