-- Returns, for each name in an array, text that changes whenever a function, operator, collation or type of that name does. Every
-- change to a catalog row gives it a new xmin. Indexes find the rows, so the size of the catalog does not matter.
SELECT ARRAY(
    SELECT xmin::text FROM pg_proc WHERE proname = name
    UNION ALL SELECT xmin::text FROM pg_operator WHERE oprname = name
    UNION ALL SELECT xmin::text FROM pg_collation WHERE collname = name
    UNION ALL SELECT version::text FROM pg_type t, LATERAL (
        SELECT t.xmin
        UNION ALL SELECT xmin FROM pg_enum WHERE enumtypid = t.oid
        UNION ALL SELECT xmin FROM pg_cast WHERE t.oid IN (castsource, casttarget)
        UNION ALL SELECT xmin FROM pg_constraint WHERE contypid = t.oid
        UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0) parts(version)
    WHERE typname = name ORDER BY 1)
FROM unnest(ARRAY[%s]::name[]) WITH ORDINALITY names(name, n) ORDER BY n;
