-- SQLite's random() has no seed, so each choice is made from a hash of the row's number. Squaring one favours the front of a list.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, plan TEXT, signed_up DATE);

WITH RECURSIVE rows(id, hash) AS (SELECT 1, 1 UNION ALL SELECT id + 1, hash * 48271 % 2147483647 FROM rows WHERE id < :customers)
INSERT INTO customers
SELECT id,
  ('["Amber", "Beacon", "Cedar", "Delta", "Ember", "Fjord", "Granite", "Harbor", "Iris", "Juniper", "Kestrel"]' ->> (hash % 11))
    || ' ' || ('["Foods", "Freight", "Labs", "Media", "Metals", "Motors", "Optics"]' ->> (hash % 7)),
  '["United States", "Germany", "United Kingdom", "Japan", "France", "Brazil", "India", "Netherlands"]' ->> ((hash % 1000) * (hash % 1000) / 125000),
  '["starter", "team", "enterprise"]' ->> (hash % 3),
  date('2015-01-01', (hash % 2557) || ' days')
FROM rows;
