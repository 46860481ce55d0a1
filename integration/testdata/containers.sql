-- Arrays, composites, enums, citext and the other types that have an order: as keys, and under their operators.

\database LOCALE 'en_US.UTF-8'

\source shared
CREATE EXTENSION citext;
CREATE TYPE size AS ENUM ('small', 'medium', 'large', '');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE part AS (name text, code text COLLATE "C", weight numeric(4,1), size size);
CREATE TYPE site AS (host inet, ports positive[], seen date);

\source a
CREATE TABLE stock (id int, words text[], amounts numeric[], grid int[], size size, sizes size[], part part, parts part[], mail citext, doc jsonb);
INSERT INTO stock VALUES
  (1, '{a,B}', '{1.0,2}', '{{1,2},{3,4}}', 'large', '{large}', '(a,a,1,small)', '{"(a,a,1,small)",NULL}', 'Ann@x', '{"k": "a"}'),
  (2, '{B}', '{1.00,2}', '{1,2,3,4}', 'small', '{small,large}', '(B,a,1,small)', '{"(B,a,1,small)"}', 'ann@X', '{"k": "B"}'),
  (3, '{a}', '{NaN}', '[0:3]={1,2,3,4}', 'medium', '{}', '(a,B,1,small)', '{}', 'Bob', '"c"'),
  (4, '{a,NULL}', '{-1,NULL}', '{}', '', '{NULL}', '(a,a,1,large)', '{"(a,B,,)"}', 'ÉMILE', '"D"'),
  (5, '{}', '{}', '{1,NULL}', 'small', '{medium}', '(,,,)', '{"(a,a,1,small)"}', 'émile', '[]'),
  (6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (7, '{"",ä}', '{0}', '{1}', 'large', '{small}', '("","",0,"")', '{NULL}', '', '1');
CREATE TABLE gear (id int, host inet, net cidr, mac macaddr, mac8 macaddr8, bits varbit, zoned timetz, cash money, lsn pg_lsn,
                   days daterange, exact numrange, several int4multirange, hosts inet[], site site, boxes box[], keys int2vector);
INSERT INTO gear VALUES
  (1, '10.0.0.1', '10/8', '08:00:2b:01:02:03', '08:00:2b:01:02:03', '1', '12:00+01', 1000, 'A/1', '[2024-01-01,2024-02-01]', '[1.0,2]', '{[1,2],[5,9)}',
   '{10.0.0.1,9.0.0.1}', '(10.0.0.1,"{80,443}",2024-03-04)', '{(1,1),(0,0);(2,2),(1,1)}', '1 2'),
  (2, '9.0.0.1/8', '9.1/16', 'ff:00:2b:01:02:03', '00:00:2b:01:02:03', '01', '11:00+00', -2.5, '10/0', 'empty', '(1,2]', '{}', '{9.0.0.1}', '(9.0.0.1,{},)', '{}', ''),
  (3, '::1', '::/0', '0a:00:00:00:00:00', NULL, '10', '11:00:00.5-00:30', 99.99, 'A/10000000', '(,2024-01-01)', '[1,2)', '{[1,3)}', '{}', '(,,)', NULL, NULL),
  (4, '10.0.0.1/8', '10/9', NULL, 'a0:00:2b:01:02:03', '', '00:00+14', 0, '0/0', '[2024-01-01,)', '[1.00,2]', '{(,0)}', '{NULL}', NULL, NULL, NULL);

\source b
CREATE TABLE wishes (id int, words text[], amounts numeric[], size size, part part, mail citext, host inet, days daterange, cash money);
INSERT INTO wishes VALUES
  (1, '{a,B}', '{1,2.0}', 'small', '(a,a,1.0,small)', 'ANN@X', '10.0.0.1/32', '[2024-01-01,2024-02-02)', 1000),
  (2, '{a,NULL}', '{NaN}', 'large', '(,,,)', 'Émile', '10.0.0.1/8', 'empty', -2.5), (3, '{b}', '{}', NULL, NULL, 'zed', NULL, NULL, NULL);

\ordered
SELECT id, words FROM a.stock ORDER BY words;
SELECT id FROM a.stock ORDER BY words COLLATE "C" DESC;
SELECT id FROM a.stock ORDER BY words COLLATE "sv-x-icu" DESC NULLS LAST;
SELECT id FROM a.stock ORDER BY amounts DESC, id;
SELECT id, grid FROM a.stock ORDER BY grid;
SELECT id, size FROM a.stock ORDER BY size DESC, id;
SELECT id FROM a.stock ORDER BY sizes;
SELECT id FROM a.stock ORDER BY part;
SELECT id FROM a.stock ORDER BY part DESC LIMIT 4;
SELECT id FROM a.stock ORDER BY parts;
SELECT id, mail FROM a.stock ORDER BY mail, id DESC;
SELECT id FROM a.stock ORDER BY doc;
SELECT host FROM a.gear ORDER BY host;
SELECT net FROM a.gear ORDER BY net DESC;
SELECT mac FROM a.gear ORDER BY mac;
SELECT mac8 FROM a.gear ORDER BY mac8;
SELECT bits FROM a.gear ORDER BY bits;
SELECT zoned FROM a.gear ORDER BY zoned;
SELECT cash FROM a.gear ORDER BY cash;
SELECT lsn FROM a.gear ORDER BY lsn;
SELECT days FROM a.gear ORDER BY days;
SELECT exact FROM a.gear ORDER BY exact, id;
SELECT several FROM a.gear ORDER BY several;
SELECT hosts, boxes, keys FROM a.gear ORDER BY hosts;
SELECT id FROM a.gear ORDER BY site;

\rows
SELECT s.id, w.id FROM a.stock s FULL JOIN b.wishes w USING (words);
SELECT s.id, w.id FROM a.stock s JOIN b.wishes w USING (amounts);
SELECT s.id, w.id, size FROM a.stock s JOIN b.wishes w USING (size);
SELECT s.id, w.id FROM a.stock s JOIN b.wishes w USING (part);
SELECT s.id, w.id FROM a.stock s JOIN b.wishes w USING (mail);
SELECT g.id, w.id FROM a.gear g JOIN b.wishes w USING (host, days, cash);
SELECT count(*), min(id) FROM a.stock GROUP BY amounts;
SELECT count(*), min(id) FROM a.stock GROUP BY mail;
SELECT count(*), min(id) FROM a.gear GROUP BY exact;
SELECT count(DISTINCT size), count(DISTINCT part), count(DISTINCT mail) FROM a.stock;
SELECT min(words), max(words), min(size), max(size), max(grid) FROM a.stock;
SELECT min(host)::text, max(zoned)::text, min(cash)::text, max(lsn)::text FROM a.gear;
SELECT s.id, w.id, s.words < w.words, s.amounts >= w.amounts, s.size > w.size, s.part <= w.part, s.part = w.part, s.mail < w.mail
  FROM a.stock s, b.wishes w;
SELECT id, size < 'large', size IN ('small', ''), part = '(a,a,1.04,small)'::part, mail = 'BOB' FROM a.stock;
SELECT s.id, w.id, s.words @> w.words, s.amounts && w.amounts, array_position(s.sizes, w.size), array_position(s.parts, w.part),
       s.words || w.words FROM a.stock s, b.wishes w;
SELECT enum_first(size), enum_last(size), enum_range(size)::text, enum_range(size, 'large')::text, enum_range('medium', size)::text FROM a.stock;
SELECT id, hosts = '{10.0.0.1/32, 9.0.0.1}', array_to_string(hosts, '+'), cardinality(boxes) FROM a.gear;

\rows text
SELECT sizes || w.size, part, parts FROM a.stock JOIN (SELECT id, size FROM b.wishes) w USING (id);
SELECT site, hosts || w.host FROM a.gear JOIN b.wishes w USING (id);

\errors
SELECT id FROM a.stock WHERE size = 'huge';
SELECT id FROM a.stock WHERE grid = '{1,{2}}';
SELECT grid || 1 FROM a.stock JOIN b.wishes USING (id);
SELECT id FROM a.gear ORDER BY boxes;
SELECT id FROM a.gear WHERE days = '[2024-02-01,2024-01-01]';
