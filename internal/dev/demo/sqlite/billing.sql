-- Invoices are in the order of their dates, not their customers, so a merge join has to sort them.
CREATE TABLE invoices (id INTEGER PRIMARY KEY, customer_id INTEGER, issued DATE, amount DECIMAL(10,2), status TEXT);

WITH RECURSIVE rows(id, hash) AS (SELECT 1, 2 UNION ALL SELECT id + 1, hash * 48271 % 2147483647 FROM rows WHERE id < :invoices)
INSERT INTO invoices
SELECT id, 1 + hash % :customers, date(2459580.5 + id / 1369), (900 + (hash % 499) * (hash % 503)) / 100.0,
  CASE WHEN hash % 97 < 87 THEN 'paid' WHEN hash % 97 < 95 THEN 'open' ELSE 'void' END
FROM rows;
