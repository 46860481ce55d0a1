-- The functions, aggregates, operators and casts that sources and their extensions define.
\computes
\source shared
CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE STRICT LANGUAGE sql AS 'SELECT n * 2';
\source a
CREATE EXTENSION hstore;
CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (n int, m mood);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE things (id int, name text, tags hstore, path ltree, m mood, p pair, moods mood[]);
INSERT INTO things VALUES
  (1, 'Robert', 'a=>1, b=>NULL', 'top.one', 'sad', '(1,glad)', '{sad,NULL}'),
  (2, 'Ann', '', 'top.two.leaf', 'glad', '(,)', '{}'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL);
CREATE FUNCTION greet(who text, greeting text DEFAULT 'Hello') RETURNS text IMMUTABLE LANGUAGE sql
  AS $$SELECT greeting || ', ' || coalesce(who, 'nobody')$$;
CREATE FUNCTION total(VARIADIC ns int[]) RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT sum(n) FROM unnest(ns) n';
CREATE FUNCTION halves(n int, OUT low int, OUT high int) IMMUTABLE LANGUAGE sql AS 'SELECT n / 2, n - n / 2';
CREATE FUNCTION pair_up(int, mood) RETURNS pair IMMUTABLE LANGUAGE sql AS 'SELECT $1, $2';
CREATE FUNCTION mood_of(pair) RETURNS mood IMMUTABLE RETURN ($1).m;
CREATE FUNCTION head(anyarray) RETURNS anyelement IMMUTABLE LANGUAGE sql AS 'SELECT $1[1]';
CREATE FUNCTION root(positive) RETURNS float8 IMMUTABLE LANGUAGE sql AS 'SELECT sqrt($1)';
CREATE FUNCTION score(mood) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT length($1::text)';
CREATE CAST (mood AS int) WITH FUNCTION score(mood);
CREATE FUNCTION picky(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
  AS $$BEGIN RAISE 'not %', n USING ERRCODE = '22023', HINT = 'Try another.'; END$$;
-- These share a built-in one's name and arguments.
CREATE FUNCTION public.upper(text) RETURNS text IMMUTABLE LANGUAGE sql AS $$SELECT 'not ' || $1$$;
CREATE AGGREGATE public.sum(int) (sfunc = int4mul, stype = int);
CREATE OPERATOR public.+ (leftarg = int, rightarg = int, function = int4mi);
CREATE SCHEMA util;
CREATE FUNCTION util.thrice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 3';
\source b
CREATE EXTENSION fuzzystrmatch;
CREATE EXTENSION citext;
CREATE TABLE mail (address citext);
INSERT INTO mail VALUES ('ROBERT'), ('ann'), ('Zed');
CREATE TABLE words (id int, word text);
INSERT INTO words VALUES (1, 'Rupert'), (2, 'a'), (3, NULL), (4, 'top');
CREATE FUNCTION near(int, int) RETURNS bool IMMUTABLE STRICT LANGUAGE sql AS 'SELECT abs($1 - $2) <= 1';
CREATE OPERATOR =~= (leftarg = int, rightarg = int, function = near);
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric, initcond = '1');

\rows
SELECT id, twice(id), greet(word), greet(greeting => 'Bye', who => word), total(id, 2, 3), a_util.thrice(id) FROM words;
SELECT id FROM words WHERE twice(id) > 4 AND soundex(word) = 'T100';
SELECT id FROM things WHERE soundex(name) = 'R163' AND greet(name) <> '';
SELECT t.id, w.id, levenshtein(name, word) FROM things t JOIN words w ON t.id =~= w.id;
SELECT t.id, w.id, tags -> word, tags ? word, path <@ word::ltree, nlevel(path) FROM things t, words w;
SELECT id, tags || 'c=>3', akeys(tags), tags::json, subpath(path, 1) FROM things;
SELECT id FROM things WHERE tags @> 'a=>1' OR path ~ '*.leaf';
SELECT id FROM things WHERE path IN ('top.one', 'top') AND path IS DISTINCT FROM 'top';
SELECT id, halves(id), root(id), m::int, mood_of(p), head(moods) FROM things;
SELECT id, upper(word), a.upper(word), id + 1, id OPERATOR(a.+) 1 FROM words;
SELECT id FROM things WHERE a.upper(name) = 'not Ann' AND id OPERATOR(a.+) 1 = 1;
SELECT sum(id), a.sum(id), product(id) FROM words;
SELECT id, address, address LIKE 'r%', address || '!', replace(address, 'N', '-') FROM things JOIN mail ON name::citext = address;
SELECT min(address), max(address) FROM mail WHERE address <> 'ZED';
\rows text
SELECT w.id, pair_up(w.id, m) FROM things, words w;

\errors
SELECT picky(id) FROM words;
SELECT root(id - 1) FROM words;
SELECT greet(1, 2, 3);
SELECT b.greet('x');
SELECT 'a b'::ltree;
SELECT tags + 1 FROM things;
