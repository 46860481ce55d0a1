-- What has no kernel is computed by a source, from values that may come from any.
\source a
CREATE TABLE hosts (id int, name text, address inet, place point, price money, words tsvector, bits varbit, span int4range);
INSERT INTO hosts VALUES
  (1, 'Alpha one', '10.0.0.1', '(1,2)', 12.5, 'cat:1 sat:2', '101', '[1,5)'),
  (2, 'beta "two" \ {é}', '10.0.1.7/24', '(0.1,1e300)', -3, 'dog', '', 'empty'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, '', '::1', '(-1,-1)', 0, '', '0000', '(,3]');
CREATE TABLE many AS SELECT n, '10.0.0.0'::inet + n AS address FROM generate_series(1, 3000) n;
\source b
CREATE TABLE networks (id int, block cidr, label text, since timestamptz, lease interval, load float8, note xml);
INSERT INTO networks VALUES
  (1, '10.0.0.0/24', '10.9.8.7', '2024-03-10 01:30:00.123456+00', '-1 year 2 days -03:00', 0.1234567890123456, '<a>x</a>'),
  (2, '10.0.0.0/16', 'not an address', '0044-03-15 12:00+00 BC', '1 mon -1 sec', 1e-300, 'text'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL);

\rows
-- Constants, and results of opaque types.
SELECT '10.1/16'::cidr, ' ( 1 , 2 ) '::point, 'b a a'::tsvector, 12.345::money, '<a/>'::xml, B'101', '1:2:3:4:5:6'::macaddr;
SELECT '101'::bit(2), 5::bit(8), '[1,3]'::int4range, '12:00+03'::timetz, NULL::inet;
SELECT id, address + 1, host(address), masklen(address), place <-> '(0,0)', price * 2, length(words), bits || B'1' FROM hosts;
SELECT id, address::text, address::cidr, price::numeric, upper(span), span @> id FROM hosts;
SELECT id, block::inet, note::text, xpath_exists('/a', '<a/>') FROM networks;
SELECT id, to_tsvector('english', name), to_tsvector('simple', name) @@ to_tsquery('simple', 'one') FROM hosts;
SELECT id, concat(address, '/', place), format('%s %L', price, span) FROM hosts;
-- Arguments from two sources.
SELECT h.id, n.id, set_masklen(h.address, n.id) FROM hosts h JOIN networks n ON h.address <<= n.block;
SELECT count(*), max(host(address) COLLATE "C") FROM many m, networks n WHERE m.address << n.block;
-- Every kind of expression that has an operator.
SELECT id, address IN ('10.0.0.1', '::1'), address IS DISTINCT FROM '::1', nullif(address, '::1') FROM hosts;
SELECT id, greatest(address, '10.0.0.9'), least(price, 1::money) FROM hosts;
SELECT id, CASE address WHEN '::1' THEN 'local' END FROM hosts;
-- Only the selected rows are sent.
SELECT id, CASE WHEN id = 1 THEN label::inet END FROM networks;
SELECT id, address = ANY (ARRAY['::1', '10.0.0.1']::inet[]), '{10.0.0.1/32}'::inet[], ARRAY[address] = '{::1}' FROM hosts;
-- Records, which have no input form.
SELECT id, row_to_json(h), to_jsonb(ARRAY[h]), concat(ROW(id, address, ROW(name)), address) FROM hosts h;
SELECT id, ROW(id, address), concat(ARRAY[ROW(id, name), NULL], address) FROM hosts;
-- Aggregates.
SELECT min(address), max(price), sum(price), bit_or(id::bit(4)) FROM hosts;
SELECT n % 3, max(address) FROM many GROUP BY 1;

-- Arguments lose nothing, and results follow the session's settings.
\session SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard; SET extra_float_digits = -3;
SELECT id, to_char(since, 'YYYY-MM-DD HH24:MI:SS.US TZ BC'), to_char(lease, 'YYYY MM DD HH24 SS'), float8send(load) FROM networks;
\rows text
SELECT id, tstzrange(since, NULL), point(load, 1), since::timetz FROM networks WHERE id <> 2;
\session

\errors
SELECT 'nonsense'::inet;
SELECT id FROM hosts WHERE address = 'nonsense';
SELECT label::inet FROM networks;
SELECT price / (id - 1) FROM hosts;
SELECT int4range(id, 0) FROM hosts;
