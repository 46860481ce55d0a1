-- Returns two numbers for each catalog row that is part of a relation or of a constraint. Every change to a row gives it a new xmin,
-- but for ANALYZE's and VACUUM's. So their sums over an object change when its structure does, and when its estimates do.
SELECT oid AS object, hashtext(xmin::text) AS structure, reltuples::int8 + relpages AS estimates FROM pg_class WHERE relkind <> 't'
UNION ALL SELECT attrelid, hashtext(xmin::text), 0::int8 FROM pg_attribute WHERE attnum > 0
UNION ALL SELECT adrelid, hashtext(xmin::text), 0::int8 FROM pg_attrdef
UNION ALL SELECT indrelid, hashtext(xmin::text), 0::int8 FROM pg_index
UNION ALL SELECT conrelid, hashtext(xmin::text), 0::int8 FROM pg_constraint
UNION ALL SELECT seqrelid, hashtext(xmin::text), 0::int8 FROM pg_sequence
UNION ALL SELECT objoid, hashtext(xmin::text), 0::int8 FROM pg_description
UNION ALL SELECT inhrelid, hashtext(xmin::text), 0::int8 FROM pg_inherits
UNION ALL SELECT inhparent, hashtext(xmin::text), 0::int8 FROM pg_inherits
-- Giving a sequence an owner changes nothing else of the table's.
UNION ALL SELECT refobjid, hashtext(xmin::text), 0::int8 FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjsubid > 0 AND classid::int8 = 'pg_class'::regclass::int8
