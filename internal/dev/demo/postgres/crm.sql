-- The seed makes every run show the same figures. A power of random() favours the front of a list.
SELECT setseed(0.1);

CREATE UNLOGGED TABLE customers AS
SELECT id,
  (ARRAY['Amber', 'Beacon', 'Cedar', 'Delta', 'Ember', 'Fjord', 'Granite', 'Harbor', 'Iris', 'Juniper', 'Kestrel', 'Lumen'])[1 + floor(random() * 12)]
    || ' ' || (ARRAY['Foods', 'Freight', 'Labs', 'Media', 'Metals', 'Motors', 'Optics', 'Textiles'])[1 + floor(random() * 8)]
    || ' ' || (ARRAY['Ltd', 'Group', 'Partners', 'Holdings'])[1 + floor(random() * 4)] AS name,
  (ARRAY['United States', 'Germany', 'United Kingdom', 'Japan', 'France', 'Brazil', 'India', 'Netherlands'])[1 + floor(random() ^ 2 * 8)] AS country,
  (ARRAY['starter', 'team', 'enterprise'])[1 + floor(random() ^ 2 * 3)] AS plan,
  DATE '2015-01-01' + floor(random() * 2557)::int AS signed_up
FROM generate_series(1, :customers) AS id;

ALTER TABLE customers ADD PRIMARY KEY (id);
ANALYZE customers;
