\database LOCALE_PROVIDER icu ICU_LOCALE 'en-u-kn' LOCALE 'C'
\source a
CREATE TABLE docs (id int, j json, jb jsonb);
INSERT INTO docs SELECT id, t::json, t::jsonb FROM (VALUES
  (1, '{"zz": 1.50,  "b":[1, {"c":null}, "x"], "aaa":1e2, "zz":2.0, "n": null, "\u00e9": "a\nb"}'),
  (2, ' [10, "\u00e9\n<\"", [ true ], null] '), (3, 'null'), (4, NULL), (5, '"b"'), (6, '{}'), (7, '[]'), (8, '1.0')) v(id, t);
CREATE TABLE events (id int, d date, ts timestamp, tz timestamptz, iv interval, f float8, grid int[], note char(4), ip inet);
INSERT INTO events VALUES
  (1, '2024-02-29', '2024-02-29 01:02:03.5', '2024-07-01 12:00+02', '1 day 2 hours', 'NaN', '{{1,2},{3,NULL}}', 'a"', '::1'),
  (2, '0044-03-15 BC', '0044-03-15 12:00 BC', '1800-01-01 00:00+00', '-1 mon', 1e30, '{}', NULL, '10.0.0.0/8'),
  (3, 'infinity', '-infinity', 'infinity', NULL, '-Infinity', '[2:3]={5,6}', '', NULL);

\source b
CREATE TABLE probes (id int, key text, jb jsonb);
INSERT INTO probes VALUES (1, 'b', '{"b": [{"c": null}]}'), (2, '1', '[10.0]'), (3, 'x', 'null'), (4, 'a', '{}'),
  (5, 'b', '"B"'), (6, NULL, '{"k": 1}'), (7, '0', '[]'), (8, '', '1.00');

\rows
SELECT id, j -> key, x.jb -> key, j ->> 'zz', j ->> 1, x.jb -> -1, x.jb #>> ARRAY[key, '1', 'c'], j::jsonb, x.jb::json
  FROM a.docs x JOIN b.probes y USING (id);
SELECT id, json_extract_path(j, key, '1'), jsonb_extract_path_text(x.jb, key) FROM a.docs x JOIN b.probes y USING (id);
SELECT id, x.jb @> y.jb, x.jb ? key, x.jb || y.jb, jsonb_strip_nulls(x.jb || y.jb), x.jb < y.jb,
    jsonb_set(jsonb_build_object('k', x.jb), '{n}', y.jb) - 'k'
  FROM a.docs x JOIN b.probes y USING (id);
SELECT x.id, y.id FROM a.docs x JOIN b.probes y USING (jb);
SELECT id, to_json(ROW(key, d, ROW(f, grid))), to_jsonb(ROW(key, ts, jb)), array_to_json(grid, key <> ''), to_json(ip),
    row_to_json(ROW(key, grid), true), json_build_object(id, jb, d, ip), jsonb_build_array(key, NULL, 'x', 1.50, f)
  FROM a.events JOIN b.probes USING (id);
SELECT row_to_json(e), to_jsonb(e), row_to_json(p) FROM a.events e JOIN b.probes p USING (id);
SELECT e.* FROM a.docs, json_each(j) e WHERE id IN (1, 4, 6);
SELECT e.* FROM a.docs, json_each_text(j) e WHERE id IN (1, 4, 6);
SELECT e.*, t.* FROM a.docs, jsonb_each(jb) e, jsonb_each_text(jb) t WHERE id IN (1, 4, 6);
SELECT json_object_keys(j), jsonb_object_keys(jb) FROM a.docs WHERE id IN (1, 4, 6);
SELECT json_array_elements(j), json_array_elements_text(j), jsonb_array_elements(jb), jsonb_array_elements_text(jb)
  FROM a.docs WHERE id IN (2, 4, 7);

\ordered
SELECT x.id, y.id FROM a.docs x, b.probes y WHERE y.id < 3 ORDER BY x.jb, y.jb;

\session SET TimeZone = 'Asia/Kolkata'; SET DateStyle = German
\rows
SELECT json_build_array(key, d, ts, tz, iv) FROM a.events JOIN b.probes USING (id);

\errors
SELECT json_each(j) FROM a.docs WHERE id = 2;
SELECT jsonb_array_elements(jb) FROM a.docs WHERE id = 5;
SELECT json_array_elements_text('["\u0000"]');
SELECT json_build_object(ROW(key), d) FROM a.events JOIN b.probes USING (id);
SELECT '{"a": }'::jsonb;
SELECT (repeat('[', 100000) || key)::jsonb FROM a.docs JOIN b.probes USING (id) WHERE id = 1;
