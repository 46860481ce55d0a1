-- Syntax that a source evaluates: XML, and casts to its domains.

\source shared
CREATE DOMAIN percent AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);
CREATE DOMAIN code AS varchar(3) NOT NULL;
CREATE TYPE priced AS (price numeric(4,1), share percent);

\source a
CREATE TABLE x (id int PRIMARY KEY, t text, doc xml, share percent, c code);
INSERT INTO x VALUES (1, 'a < b', '<a>1</a>', 1.5, 'x'), (2, NULL, 'text <b/>', NULL, 'y'), (3, '%s', NULL, 100, 'z');

\source b
CREATE TABLE y (id int PRIMARY KEY, n numeric);
INSERT INTO y VALUES (1, 12.345), (2, NULL), (3, 99);

\rows text
SELECT xmlelement(NAME item, xmlattributes(t AS "k%s", n), t, 'and', doc), xmlelement(NAME "Empty"), xmlforest(t, n AS amount) FROM a.x JOIN b.y USING (id);
SELECT xmlconcat(doc, '<c/>'), xmlparse(CONTENT n::text), xmlpi(NAME php, t), xmlpi(NAME bare), doc IS DOCUMENT, doc IS NOT DOCUMENT FROM a.x JOIN b.y USING (id);
SELECT xmlroot(doc, VERSION '1.1', STANDALONE YES), xmlroot(doc, VERSION NO VALUE), xmlserialize(CONTENT doc AS varchar(20)) FROM a.x;
SELECT id FROM a.x WHERE doc IS DOCUMENT AND xmlexists('//a' PASSING doc);
SELECT xmlforest(t)::text, count(*) FROM a.x GROUP BY xmlforest(t)::text;

\rows
SELECT n::percent, n::percent + share, '7'::percent, 'abcd'::code, NULL::percent FROM a.x JOIN b.y USING (id);
SELECT id FROM a.x WHERE share = 1.5::percent OR id::percent = 3;

\rows text
SELECT '{1}'::percent[], ARRAY[n]::percent[], '(1.239,2)'::priced, ROW(n, n)::priced FROM b.y;

\errors
SELECT '{101}'::percent[];
SELECT '(1,101)'::priced;
SELECT xmlelement(NAME a, xmlattributes(1));
SELECT xmlelement(NAME a, xmlattributes(1 AS k, 2 AS k));
SELECT xmlforest(1);
SELECT xmlconcat(1, 2);
SELECT xmlparse(DOCUMENT t) FROM a.x;
SELECT xmlserialize(CONTENT doc AS int) FROM a.x;
SELECT xmlserialize(CONTENT doc AS varchar(2)) FROM a.x;
SELECT (n * 2)::percent FROM b.y;
SELECT 101::percent;
SELECT t::code FROM a.x;
SELECT now()::percent;
