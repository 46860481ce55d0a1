\source a
CREATE TABLE lines (id int, s text);
INSERT INTO lines VALUES (1, 'hello big world'), (2, E'one, two\nthree,'), (3, 'École élève'), (4, ''), (5, NULL);

\source b
CREATE TABLE needles (id int, p text);
INSERT INTO needles VALUES (1, 'l'), (2, ','), (3, 'é'), (4, ''), (5, 'x');

\rows
SELECT id, s ~ p, s ~* ('^' || p), s ~ (p || '\w+$'), (s || p) COLLATE "C" ~ '^\w+', s ~ (p || '(?= )'), s || p ~ '(l)\1'
  FROM a.lines JOIN b.needles USING (id);
SELECT id, s SIMILAR TO '%(' || p || '|z)[a-z ]+', substring(s || p SIMILAR '%#"b_g#"%' ESCAPE '#')
  FROM a.lines JOIN b.needles USING (id);
SELECT id, regexp_match(s || p, '(.*?)(l+)(.*)'), regexp_match(s || p, '(z)?(b\w*)'), regexp_split_to_array(s, p),
    regexp_replace(s, '(.)' || p, '[\1\&]', 'g'), regexp_replace(s, '^[a-z]', p, 'gn')
  FROM a.lines JOIN b.needles USING (id);
SELECT id, regexp_matches(s, '(.)(' || p || ')?', 'g'), regexp_matches(s, p) FROM a.lines JOIN b.needles USING (id);
SELECT id, regexp_split_to_table(s, p || '\s*'), regexp_split_to_table(s, '(?=' || p || ')')
  FROM a.lines JOIN b.needles USING (id);
SELECT id, format('%s|%L|%I|%5s|%*s|%1$s|%%', s, s, p, id, -3, p), format('%s', ROW(s, p)), quote_ident(s || p)
  FROM a.lines JOIN b.needles USING (id);

\errors
SELECT s ~ ('(' || p) FROM a.lines JOIN b.needles USING (id);
SELECT regexp_match(s, p, 'g') FROM a.lines JOIN b.needles USING (id);
SELECT format('%s %s', s || p) FROM a.lines JOIN b.needles USING (id);
