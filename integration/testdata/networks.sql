-- Network addresses, ranges and series of numerics, which a source and pgsmj must compute alike.
\source a
CREATE TABLE visits (id int, host inet, stay tsrange, amount numeric);
INSERT INTO visits VALUES
  (1, '10.0.0.1', '[2024-01-01,2024-01-03)', 12.5), (2, '10.0.1.7/24', 'empty', 0.003), (3, NULL, NULL, NULL),
  (4, '::1', '(,2024-01-02]', 1e10), (5, '10.0.0.0/16', '[2024-01-03,)', 1);
\source b
CREATE TYPE floats AS RANGE (subtype = float8);
CREATE TABLE networks (id int, block cidr, blocks cidr[], open tsrange, load floats);
INSERT INTO networks VALUES
  (1, '10.0.0.0/24', '{10.0.0.0/24,::/0}', '[2024-01-02,2024-01-04)', '[0.5,2)'),
  (2, '10.0.0.0/16', '{10.0.0.1,NULL}', '(,)', 'empty'), (3, NULL, NULL, NULL, NULL);

\rows
SELECT id, host, host + 1, host(host), masklen(host), host::text, host::cidr, network(host), to_jsonb(host) FROM visits;
SELECT id, block, block::inet, block::text, block::varchar, concat(block), blocks, blocks::inet[], ROW(block, block::inet) FROM networks;
SELECT v.id, n.id, set_masklen(v.host, n.id) FROM visits v JOIN networks n ON v.host <<= n.block;
SELECT v.id, n.id FROM visits v JOIN networks n ON v.host = n.block;
SELECT v.id, n.id FROM visits v JOIN networks n ON v.host = ANY (n.blocks);
SELECT v.id, n.id FROM visits v JOIN networks n ON v.host > n.block;
SELECT host FROM visits UNION SELECT block FROM networks;
SELECT block, count(*), min(block) FROM networks GROUP BY block;
SELECT id FROM visits WHERE host IN ('10.0.0.1', '::1') OR host << cidr '10.0.0/23';
SELECT v.id, n.id, stay * open, stay -|- open, range_merge(stay, open) FROM visits v JOIN networks n ON stay && open;
SELECT n.id, multirange(open) - range_agg(stay), range_intersect_agg(stay) FROM visits, networks n GROUP BY n.id, open;
-- A source's own range type is left to it.
SELECT v.id, n.id, load @> amount::float8, upper(load), load * load FROM visits v, networks n;
SELECT id, ln(amount), log(amount), amount ^ 2, amount ^ -3, power(amount, 0.25), exp(amount % 9) FROM visits;
SELECT v.id, n.id, power(amount, n.id) FROM visits v, networks n;

\errors
SELECT id FROM visits WHERE host = 'nonsense';
SELECT host & block FROM visits, networks;
