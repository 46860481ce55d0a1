-- Source a: most of what a catalog can describe.
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
COMMENT ON TYPE mood IS 'How a customer feels';
CREATE DOMAIN percent AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);
CREATE DOMAIN quantity AS int NOT NULL DEFAULT 1;
CREATE TYPE address AS (street text, number int);

CREATE TABLE regions (code char(2) PRIMARY KEY, name varchar(40) NOT NULL UNIQUE);
INSERT INTO regions VALUES ('no', 'North'), ('so', 'South'), ('we', 'West');

CREATE TABLE customers (
    id       serial PRIMARY KEY,
    name     text COLLATE "C" NOT NULL CHECK (name <> ''),
    region   char(2) DEFAULT 'no' REFERENCES regions ON UPDATE CASCADE ON DELETE SET NULL,
    referrer int REFERENCES customers DEFERRABLE INITIALLY DEFERRED,
    feeling  mood NOT NULL DEFAULT 'fine',
    discount percent,
    tags     varchar(10)[] DEFAULT '{}',
    joined   timestamptz(3) DEFAULT now(),
    initial  text GENERATED ALWAYS AS (left(name, 1)) STORED
);
COMMENT ON TABLE customers IS 'Those who buy';
COMMENT ON COLUMN customers.name IS 'As they write it, with ''quotes'' and é';
CREATE UNIQUE INDEX customers_folded ON customers (lower(name));
CREATE INDEX customers_recent ON customers (region, joined DESC NULLS LAST) INCLUDE (name) WHERE referrer IS NOT NULL;
CREATE INDEX customers_tags ON customers USING gin (tags);
CREATE INDEX customers_referrer ON customers USING hash (referrer);
COMMENT ON INDEX customers_tags IS 'For searches';
INSERT INTO customers (name, region, referrer, feeling, discount, tags, joined)
SELECT 'customer ' || n, (ARRAY['no', 'so', 'we', NULL])[n % 4 + 1], nullif(n / 10, 0), (enum_range(NULL::mood))[n % 3 + 1],
       n / 4.0, ARRAY['t' || n % 5], '2024-01-01 00:00+00'::timestamptz + n * interval '25 hours'
FROM generate_series(1, 250) n;

CREATE VIEW glad_customers AS SELECT id, name, region FROM customers WHERE feeling = 'glad';
COMMENT ON VIEW glad_customers IS 'The glad ones';
CREATE VIEW slow AS SELECT pg_sleep(600)::text AS nothing;

CREATE TABLE "Odd ""Name""" ("select" int PRIMARY KEY, gone int, "Two Words" text, "naïve%_" boolean DEFAULT true);
ALTER TABLE "Odd ""Name""" DROP COLUMN gone;
INSERT INTO "Odd ""Name""" VALUES (1, 'one', false);

CREATE TABLE samples (
    id int PRIMARY KEY, flag boolean, small smallint, big bigint, single real, double double precision, exact numeric(12,3),
    wide numeric, words text, bounded varchar(8), padded char(4), label name, letter "char", ident oid, raw bytea, key uuid,
    day date, clock time(3), zoned timetz, moment timestamp, instant timestamptz, span interval, doc json, tree jsonb,
    ints int[], texts text[], feeling mood, share percent, home address, host inet, bits bit(4), spot point, period int4range
);
INSERT INTO samples VALUES
    (1, true, 7, 9007199254740993, 1.5, 0.1, 1234.5, 123456789012345678901234567890.123456789, 'naïve ''text''', 'short', 'ab',
     'a name', 'x', 4000000000, '\x00ff10', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '2024-02-29', '12:34:56.789', '12:00+05:30',
     '2024-02-29 12:34:56.789012', '2024-06-01 12:00+02', '1 year 2 days 03:04:05', '{"b": 1,  "a": 2}', '{"a": [1, null]}',
     '{1,NULL,3}', '{"a b",""}', 'glad', 12.5, ('High St', 7), '10.0.0.1', '1010', '(1.5,-2)', '[1,5)'),
    (2, false, -32768, -1, -1e30, 1e-300, -0.001, 0, '', '', '', '', 'y', 0, '', '00000000-0000-0000-0000-000000000000',
     '1970-01-01', '00:00', '00:00-08', '1969-12-31 23:59:59', '1999-12-31 23:59:59.5+00', '-1 day', '[]', 'null',
     '{}', '{}', 'sad', 100, (NULL, NULL), '::1', '0000', '(0,0)', 'empty');
INSERT INTO samples (id) VALUES (3);

CREATE FUNCTION initials(name text, letters int DEFAULT 1) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT left(name, letters)';
COMMENT ON FUNCTION initials IS 'The first letters';

CREATE SCHEMA audit;
COMMENT ON SCHEMA audit IS 'What happened';
CREATE TABLE audit.visits (
    customer_id int NOT NULL REFERENCES customers ON DELETE CASCADE, guests quantity DEFAULT 1 + 1, during tstzrange,
    EXCLUDE USING gist (during WITH &&)
);
INSERT INTO audit.visits VALUES (1, 2, '[2024-01-01 00:00+00,2024-01-02 00:00+00)');
ANALYZE regions, customers, samples, "Odd ""Name""", audit.visits;
