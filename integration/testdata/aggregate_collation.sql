-- Aggregates that order text, each under its own collation.

\database LOCALE 'en_US.UTF-8'

\source a
CREATE TABLE words (id int PRIMARY KEY, kind text, word text);
INSERT INTO words SELECT n, (ARRAY['x', 'Y', 'z', NULL])[n % 4 + 1], (ARRAY['a', 'B', 'b', '_c', 'Ä', NULL, 'A b'])[n % 7 + 1]
FROM generate_series(1, 60) n;

\source b
CREATE TABLE scores (id int PRIMARY KEY, score int);
INSERT INTO scores SELECT n, n % 5 FROM generate_series(1, 60) n;

\rows
SELECT kind, string_agg(word, ',' ORDER BY word DESC, id), string_agg(word, '' ORDER BY word COLLATE "C"), array_agg(DISTINCT word),
       count(DISTINCT word), count(DISTINCT (kind, score)), min(word), mode() WITHIN GROUP (ORDER BY word),
       rank('b') WITHIN GROUP (ORDER BY word), dense_rank('b') WITHIN GROUP (ORDER BY word)
FROM a.words JOIN b.scores USING (id) GROUP BY ROLLUP (kind);
