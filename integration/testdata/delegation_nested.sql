-- Calls that have no kernel, within each other.
\source a
CREATE DOMAIN address AS inet NOT NULL;
CREATE TABLE hosts (id int, name text COLLATE "C", address address, amount numeric, span int4range);
INSERT INTO hosts VALUES (1, 'Éa cats', '10.0.1.7/24', 2.5, '[1,5)'), (2, NULL, '::1', NULL, NULL), (3, '', '10.0.0.1', 1, 'empty');
CREATE TABLE many AS SELECT n, '10.0.0.0'::inet + n AS address FROM generate_series(1, 3000) n;
\source b
CREATE TABLE networks (id int, block cidr, label text);
INSERT INTO networks VALUES (1, '10.0.0.0/16', 'cat'), (2, NULL, 'dog'), (4, '::/64', NULL);

\rows
SELECT id, ln(exp(ln(amount))), power(exp(amount), log(amount + id)), exp(ln(amount) + 1) FROM hosts;
SELECT count(*), max(masklen(network(set_masklen(address + n, n % 32)))) FROM many;
SELECT id, host(broadcast(set_masklen(block, id + 8))), to_tsvector('english', name) @@ plainto_tsquery('english', label)
  FROM hosts FULL JOIN networks USING (id);
-- The inner call makes a value of NULLs, and a domain that rejects them meets one.
SELECT id, upper_inf(int4range(lower(span), upper(span))) FROM hosts;
SELECT id, host(network(address)) FROM networks LEFT JOIN hosts USING (id);
-- Collations.
SELECT id, to_tsvector('simple', ts_headline('simple', name, plainto_tsquery('simple', label))) FROM hosts JOIN networks USING (id);
-- Only the selected rows are sent.
SELECT id, CASE WHEN amount > 1 THEN exp(ln(ln(amount))) END FROM hosts;

\errors
SELECT exp(ln(ln(amount))) FROM hosts;
