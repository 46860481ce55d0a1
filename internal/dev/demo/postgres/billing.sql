-- Invoices are in the order of their dates, not their customers, so a merge join has to sort them.
SELECT setseed(0.2);

CREATE UNLOGGED TABLE invoices AS
SELECT id,
  1 + floor(random() * :customers)::int AS customer_id,
  DATE '2022-01-01' + id / 1369 AS issued,
  ((900 + random() ^ 4 * 250000)::int * 0.01)::numeric(10,2) AS amount,
  CASE WHEN random() < 0.9 THEN 'paid' WHEN random() < 0.8 THEN 'open' ELSE 'void' END AS status
FROM generate_series(1, :invoices) AS id;

ANALYZE invoices;
