-- IN, EXISTS and their negations, above all what a null does to each.

\source a
CREATE TABLE books (id int PRIMARY KEY, author int, year int, title text);
INSERT INTO books VALUES
  (1, 10, 1990, 'Ash'), (2, 10, 2001, 'Birch'), (3, 11, 1990, 'Cedar'), (4, NULL, 1975, 'Date'), (5, 12, NULL, 'Elm'),
  (6, 13, 2010, NULL), (7, NULL, NULL, 'Gum'), (8, 14, 2001, 'Hazel'), (9, 11, 2020, 'Ivy');
CREATE TABLE banned (author int);
INSERT INTO banned VALUES (11), (15);

\source b
CREATE TABLE prizes (author bigint, year int, name text);
INSERT INTO prizes VALUES
  (10, 1990, 'Gold'), (10, 1990, 'Gold'), (10, 2005, 'Iron'), (11, NULL, 'Ash'), (NULL, 2010, 'Tin'), (14, 1999, NULL),
  (15, 2001, 'Elm');
CREATE TABLE unawarded (author int, year int);

\rows
SELECT id FROM a.books WHERE author IN (SELECT author FROM b.prizes);
SELECT id FROM a.books WHERE author = ANY (SELECT author FROM b.prizes WHERE year < 2000);
SELECT id FROM a.books WHERE title IN (SELECT name FROM b.prizes);
SELECT id FROM a.books WHERE author + 1 IN (SELECT author - 1 FROM b.prizes);
SELECT id FROM a.books WHERE (author, year) IN (SELECT author, year FROM b.prizes);
SELECT id FROM a.books WHERE author IN (SELECT author FROM b.prizes GROUP BY author HAVING count(*) > 1);
SELECT id FROM a.books WHERE author IN (SELECT author FROM b.prizes ORDER BY author DESC NULLS LAST LIMIT 2);
SELECT id FROM a.books k WHERE author IN (SELECT author FROM b.prizes p WHERE p.year < k.year);
SELECT id FROM a.books WHERE author IN (SELECT author FROM b.unawarded);
SELECT id FROM a.books WHERE 14 IN (SELECT author FROM b.prizes);
SELECT * FROM b.prizes WHERE author IN (SELECT author FROM a.books);
SELECT id FROM a.books WHERE author IN (SELECT author FROM a.banned);

SELECT id FROM a.books k WHERE EXISTS (SELECT FROM b.prizes p WHERE p.author = k.author);
SELECT id FROM a.books k WHERE EXISTS (SELECT * FROM b.prizes p WHERE p.author = k.author AND p.year > k.year);
SELECT id FROM a.books k WHERE EXISTS (SELECT 1 FROM b.prizes p WHERE p.author = k.author AND k.year > 2000);
SELECT id FROM a.books k WHERE EXISTS (SELECT 1 FROM b.prizes p WHERE p.year > k.year + 10);
SELECT id FROM a.books k WHERE EXISTS (SELECT 1 FROM b.prizes p WHERE p.author IS NOT DISTINCT FROM k.author);
SELECT id FROM a.books WHERE EXISTS (SELECT 1 FROM b.prizes WHERE name = title);
SELECT id FROM a.books WHERE EXISTS (SELECT 1 FROM b.prizes WHERE name = 'Tin');
SELECT id FROM a.books WHERE EXISTS (SELECT 1 FROM b.unawarded);

SELECT id FROM a.books k WHERE NOT EXISTS (SELECT FROM b.prizes p WHERE p.author = k.author);
SELECT id FROM a.books k WHERE NOT EXISTS (SELECT FROM b.prizes p WHERE p.author = k.author AND p.year = k.year);
SELECT id FROM a.books k WHERE NOT EXISTS (SELECT FROM b.prizes p WHERE p.author = k.author AND p.year <> k.year);
SELECT id FROM a.books k WHERE NOT EXISTS (SELECT FROM b.prizes p WHERE p.author = k.author AND k.year > 2000);
SELECT id FROM a.books k WHERE NOT EXISTS (SELECT FROM b.prizes p WHERE p.year > k.year);
SELECT id FROM a.books k WHERE NOT EXISTS (SELECT FROM b.unawarded u WHERE u.author = k.author);
SELECT id FROM a.books WHERE NOT EXISTS (SELECT FROM b.prizes);

-- One null on the right rejects every row. A null on the left passes only if the right is empty.
SELECT id FROM a.books WHERE author NOT IN (SELECT author FROM b.prizes);
SELECT id FROM a.books WHERE author NOT IN (SELECT author FROM b.prizes WHERE author IS NOT NULL);
SELECT id FROM a.books WHERE author NOT IN (SELECT author FROM b.unawarded);
SELECT id FROM a.books WHERE author NOT IN (SELECT author FROM b.prizes WHERE name = 'Lead');
SELECT id FROM a.books WHERE author <> ALL (SELECT author FROM b.prizes WHERE year < 2005);
SELECT id FROM a.books WHERE NOT (title IN (SELECT name FROM b.prizes WHERE author <> 14));
SELECT id FROM a.books WHERE author = 13 AND author NOT IN (SELECT author FROM b.prizes);
SELECT id FROM a.books WHERE (author, year) NOT IN (SELECT author, year FROM b.prizes);
SELECT id FROM a.books k WHERE author NOT IN (SELECT author FROM b.prizes p WHERE p.year = k.year);

-- Among other joins.
SELECT id FROM a.books WHERE author IN (SELECT author FROM b.prizes) AND author NOT IN (SELECT author FROM a.banned);
SELECT id FROM a.books WHERE year IN (SELECT year FROM b.prizes WHERE author IN (SELECT author FROM a.banned));
SELECT id FROM a.books WHERE author IN (SELECT author FROM b.prizes JOIN a.banned USING (author));
SELECT id, name FROM a.books LEFT JOIN b.prizes p USING (author)
WHERE NOT EXISTS (SELECT FROM a.banned x WHERE x.author = p.author);
SELECT id, name FROM a.books k JOIN b.prizes p USING (author)
WHERE EXISTS (SELECT FROM a.books o WHERE o.year = p.year AND o.id <> k.id);
SELECT year, count(*) FROM a.books k WHERE EXISTS (SELECT FROM b.prizes p WHERE p.author = k.author) GROUP BY year;
