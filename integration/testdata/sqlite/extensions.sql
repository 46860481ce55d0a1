-- Makes extensions.db, in an SQLite that has FTS5 and the math functions: sqlite3 extensions.db <extensions.sql
PRAGMA page_size = 512;

CREATE VIRTUAL TABLE notes USING fts5(title, "the body", url UNINDEXED, tokenize = 'porter ascii');
INSERT INTO notes (rowid, title, "the body", url) VALUES (1, 'Milk', 'buy milk', 'a'), (2, 'Gone', '', ''), (5, 'Tax', NULL, 7);
DELETE FROM notes WHERE rowid = 2;

CREATE TABLE pages (number INTEGER PRIMARY KEY, body TEXT, stars INTEGER);
INSERT INTO pages VALUES (1, 'one', 3), (5, 'five', 4), (6, 'six', 5);
CREATE VIRTUAL TABLE page_index USING fts5(body, content = 'pages', content_rowid = number);
INSERT INTO page_index (page_index) VALUES ('rebuild');

CREATE VIRTUAL TABLE bare USING FTS5(body, content = '');
INSERT INTO bare VALUES ('forgotten');
CREATE VIRTUAL TABLE circular USING fts5(body, content = circular);
CREATE VIEW starred AS SELECT title, stars FROM pages JOIN notes ON notes.rowid = pages.number;
CREATE VIEW searched AS SELECT title FROM notes WHERE title MATCH 'milk';

CREATE TABLE numbers (id INTEGER PRIMARY KEY, x);
INSERT INTO numbers (x) VALUES (-2.5), (-1), (0), (0.5), (1), (2), (100), ('8'), ('many'), (NULL);
CREATE VIEW math AS SELECT id, acos(x), acosh(x), asin(x), asinh(x), atan(x), atan2(x, 2), atanh(x), ceil(x), ceiling(x), cos(x), cosh(x),
  degrees(x), exp(x), floor(x), ln(x), log(2, x), log(x, 8), log2(x), mod(x, 3), mod(3, x), pi(), pow(x, 3), power(2, x), radians(x),
  sin(x), sinh(x), sqrt(x), tan(x), tanh(x), trunc(x), round(log(x), 9), round(log10(x), 9) FROM numbers;
CREATE TABLE math_results AS SELECT * FROM math;
VACUUM;
