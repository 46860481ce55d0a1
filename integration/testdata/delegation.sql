-- What has no kernel is computed by a source, from values that may come from any.
\source a
CREATE TABLE hosts (id int, name text, address macaddr, place point, price money, words tsvector, bits varbit, span int4range);
INSERT INTO hosts VALUES
  (1, 'Alpha one', '0a0000:000001', '(1,2)', 12.5, 'cat:1 sat:2', '101', '[1,5)'),
  (2, 'beta "two" \ {é}', '0a0001:000007', '(0.1,1e300)', -3, 'dog', '', 'empty'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, '', '000000:000001', '(-1,-1)', 0, '', '0000', '(,3]');
CREATE TABLE many AS SELECT n, ('0a0000' || lpad(n::text, 6, '0'))::macaddr AS address FROM generate_series(1, 3000) n;
\source b
CREATE TABLE networks (id int, block macaddr, label text, since timestamptz, lease interval, load float8, note xml);
INSERT INTO networks VALUES
  (1, '0a0000:000000', '0a0908:070605', '2024-03-10 01:30:00.123456+00', '-1 year 2 days -03:00', 0.1234567890123456, '<a>x</a>'),
  (2, '0a0001:000000', 'not an address', '0044-03-15 12:00+00 BC', '1 mon -1 sec', 1e-300, 'text'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL);

\rows
-- Constants, and results of opaque types.
SELECT ' ( 1 , 2 ) '::point, 'b a a'::tsvector, 12.345::money, '<a/>'::xml, B'101', '1:2:3:4:5:6'::macaddr;
SELECT '101'::bit(2), 5::bit(8), '[1,3]'::int4range, '12:00+03'::timetz, NULL::macaddr;
SELECT id, ~address, trunc(address), place <-> '(0,0)', price * 2, length(words), bits || B'1' FROM hosts;
SELECT id, address::text, address::macaddr8, price::numeric, upper(span), span @> id FROM hosts;
SELECT id, block::macaddr8, note::text, xpath_exists('/a', '<a/>') FROM networks;
SELECT id, to_tsvector('english', name), to_tsvector('simple', name) @@ to_tsquery('simple', 'one') FROM hosts;
SELECT id, concat(address, '/', place), format('%s %L', price, span) FROM hosts;
-- Arguments from two sources.
SELECT h.id, n.id, h.address | ~n.block FROM hosts h JOIN networks n ON h.address & n.block = n.block;
SELECT count(*), max((~address)::text COLLATE "C") FROM many m, networks n WHERE m.address & n.block = n.block;
-- Every kind of expression that has an operator.
SELECT id, address IN ('0a0000000001', '000000000001'), address IS DISTINCT FROM '000000000001', nullif(address, '000000000001') FROM hosts;
SELECT id, greatest(address, '0a0000000009'), least(price, 1::money) FROM hosts;
SELECT id, CASE address WHEN '000000000001' THEN 'local' END FROM hosts;
-- Only the selected rows are sent.
SELECT id, CASE WHEN id = 1 THEN label::macaddr END FROM networks;
SELECT id, address = ANY (ARRAY['000000000001', '0a0000000001']::macaddr[]), '{0A0000000001}'::macaddr[], ARRAY[address] = '{000000000001}' FROM hosts;
-- Records, which have no input form.
SELECT id, row_to_json(h), to_jsonb(ARRAY[h]), concat(ROW(id, address, ROW(name)), address) FROM hosts h;
SELECT id, ROW(id, address), concat(ARRAY[ROW(id, name), NULL], address) FROM hosts;
-- Aggregates.
SELECT min(price), max(price), sum(price), bit_or(id::bit(4)) FROM hosts;
SELECT n % 3, max(n::money) FROM many GROUP BY 1;

-- Arguments lose nothing, and results follow the session's settings.
\session SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard; SET extra_float_digits = -3;
SELECT id, to_char(since, 'YYYY-MM-DD HH24:MI:SS.US TZ BC'), to_char(lease, 'YYYY MM DD HH24 SS'), float8send(load) FROM networks;
\rows text
SELECT id, tstzrange(since, NULL), point(load, 1), since::timetz FROM networks WHERE id <> 2;
\session

\errors
SELECT 'nonsense'::macaddr;
SELECT id FROM hosts WHERE address = 'nonsense';
SELECT label::macaddr FROM networks;
SELECT price / (id - 1) FROM hosts;
SELECT int4range(id, 0) FROM hosts;
