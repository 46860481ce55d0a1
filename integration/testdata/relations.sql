-- The kinds of relation that a source may hold, and awkward names.

\source a
CREATE TABLE events (id int, day date, kind text) PARTITION BY RANGE (day);
CREATE TABLE events_2023 PARTITION OF events FOR VALUES FROM ('2023-01-01') TO ('2024-01-01');
CREATE TABLE events_2024 PARTITION OF events FOR VALUES FROM ('2024-01-01') TO ('2025-01-01') PARTITION BY HASH (id);
CREATE TABLE events_2024_0 PARTITION OF events_2024 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE events_2024_1 PARTITION OF events_2024 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE events_other (kind text, day date, id int);
ALTER TABLE events ATTACH PARTITION events_other DEFAULT;
INSERT INTO events SELECT n % 7, DATE '2022-12-01' + n * 17, 'kind ' || n % 3 FROM generate_series(1, 50) n;
CREATE TABLE unfilled (id int) PARTITION BY LIST (id);

CREATE TABLE vehicles (id int PRIMARY KEY, wheels int);
CREATE TABLE trucks (load numeric) INHERITS (vehicles);
CREATE TABLE tankers (liquid text) INHERITS (trucks);
INSERT INTO vehicles VALUES (1, 2), (2, 4);
INSERT INTO trucks VALUES (2, 6, 7.5), (3, 8, 12);
INSERT INTO tankers VALUES (4, 18, 30, 'milk');

CREATE VIEW busy AS SELECT id, count(*) AS events, max(day) AS latest FROM events GROUP BY id;
CREATE VIEW busiest AS SELECT * FROM busy ORDER BY events DESC, id LIMIT 3;
CREATE MATERIALIZED VIEW kinds AS SELECT DISTINCT id, kind::varchar(6) FROM events;

CREATE TABLE altered (gone int, id int, doubled int GENERATED ALWAYS AS (id * 2) STORED);
INSERT INTO altered VALUES (0, 1), (0, 2), (0, 3);
ALTER TABLE altered DROP COLUMN gone, ADD COLUMN added text DEFAULT 'later';
DELETE FROM altered WHERE id = 2;
CREATE TABLE columnless ();
INSERT INTO columnless SELECT FROM generate_series(1, 2);

CREATE TABLE "Odd ""Name""" ("select" int, "Two Words" text, "naïve.col" int);
INSERT INTO "Odd ""Name""" VALUES (1, 'x', 5), (3, 'y', 6);
CREATE SCHEMA audit;
CREATE TABLE audit.owners (id int, changed date);
INSERT INTO audit.owners VALUES (1, '2020-01-01'), (4, '2021-01-01');

\source b
CREATE UNLOGGED TABLE owners (id int, name text);
INSERT INTO owners VALUES (1, 'Ann'), (2, 'Ben'), (3, 'Cat'), (4, 'Dan'), (8, 'Eve');
CREATE VIEW shouting (id, name) AS SELECT id, upper(name) FROM owners WHERE id <> 2;

\rows
SELECT * FROM a.events JOIN b.owners USING (id);
SELECT * FROM a.events JOIN b.owners USING (id) WHERE day >= '2024-06-01';
SELECT * FROM a.events_2024 FULL JOIN b.owners USING (id);
SELECT * FROM a.events_other JOIN b.owners USING (id);
SELECT * FROM ONLY a.events RIGHT JOIN b.owners USING (id);
SELECT * FROM a.unfilled RIGHT JOIN b.owners USING (id);

SELECT * FROM a.vehicles JOIN b.owners USING (id);
SELECT * FROM ONLY a.vehicles JOIN b.owners USING (id);
SELECT * FROM a.trucks JOIN b.owners USING (id);
SELECT * FROM ONLY a.trucks t JOIN b.owners USING (id) JOIN a.trucks u USING (id);
-- A parent's primary key does not hold across its children.
SELECT DISTINCT v.id FROM a.vehicles v JOIN b.owners o ON v.id = o.id;
SELECT name FROM b.owners LEFT JOIN a.vehicles USING (id);

SELECT * FROM a.busy FULL JOIN b.shouting USING (id);
SELECT * FROM a.busy JOIN b.owners USING (id) WHERE events > 7;
SELECT * FROM a.busiest JOIN b.owners USING (id) WHERE id > 1;
SELECT * FROM a.kinds JOIN b.shouting USING (id);

SELECT * FROM a.altered JOIN b.owners USING (id);
SELECT * FROM a.columnless;
SELECT * FROM a.columnless, b.owners;
SELECT * FROM a."Odd ""Name""" JOIN b.owners ON "select" = id WHERE "naïve.col" > 5;
SELECT NAME FROM B.OWNERS JOIN A.Altered USING (Id);
SELECT * FROM a_audit.owners JOIN b.owners USING (id);
SELECT a_audit.owners.changed, b.owners.name FROM a_audit.owners, b.owners WHERE a_audit.owners.id = b.owners.id;
TABLE b.shouting;

\session SET search_path = a_audit, b
SELECT * FROM owners JOIN shouting USING (id);
