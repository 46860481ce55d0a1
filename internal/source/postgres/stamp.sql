-- Returns a document with the snapshot, and with digests of the catalog. Every change to a catalog row gives it a new xmin. The rest of
-- the document is missing, and costs nothing, if no transaction has ended since the snapshot given.
-- The server's start counts as part of the snapshot, since a restart may bring another collation library.
WITH relations AS NOT MATERIALIZED (
    -- The cast keeps the server from reading nearly all of a table by its index.
    SELECT oid, xmin, reltuples, relkind, relnatts FROM pg_class WHERE oid::int8 >= 16384 AND relpersistence <> 't' AND relkind <> 't'
), buckets AS MATERIALIZED (
    SELECT oid::int8 %% %[5]d AS bucket, sum(hashtext(xmin::text)) AS digest, sum(reltuples::int8) AS estimates,
        count(*) FILTER (WHERE relkind IN ('r', 'p', 'v', 'm', 'f')) AS tables,
        sum(relnatts) FILTER (WHERE relkind IN ('r', 'p', 'v', 'm', 'f')) AS columns, array_agg(oid) FILTER (WHERE relkind = 'c') AS records
    FROM relations GROUP BY 1
), totals AS (
    SELECT json_object_agg(bucket, digest) AS digests, coalesce(sum(estimates), 0) AS estimates,
        coalesce(sum(tables), 0) AS tables, coalesce(sum(columns), 0) AS columns
    FROM buckets
), definitions(version) AS (
    SELECT xmin FROM pg_type WHERE oid::int8 >= 16384 AND typrelid = 0 AND typelem = 0
    UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid = ANY (ARRAY(SELECT unnest(records) FROM buckets) || %[2]s) AND attnum > 0
    UNION ALL SELECT xmin FROM pg_constraint WHERE conrelid = 0
    UNION ALL SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_'
    UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_cast WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_collation WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_enum
    UNION ALL SELECT xmin FROM pg_auth_members
), links(version) AS (
    SELECT xmin FROM pg_inherits
    UNION ALL SELECT xmin FROM pg_description
    WHERE objoid >= 16384 AND classoid IN ('pg_type'::regclass, 'pg_proc'::regclass) OR classoid = 'pg_namespace'::regclass
), details(version) AS (
    SELECT xmin FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0 AND attrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_attrdef WHERE adrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_index WHERE indrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_sequence WHERE seqrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_constraint WHERE conrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_description WHERE objoid >= 16384
)
SELECT CASE WHEN now = %[1]s THEN json_build_object('Snapshot', now) ELSE (
    SELECT json_build_object(
        'Snapshot', now, 'Tables', tables, 'Columns', columns, 'Large', large, 'Estimates', estimates, 'Buckets', digests,
        'Definitions', concat_ws(' ', (SELECT sum(hashtext(version::text)) FROM definitions),
            (SELECT (rolsuper, rolinherit, rolbypassrls) FROM pg_roles WHERE rolname = current_user), started),
        'Rest', concat_ws(' ', (SELECT sum(hashtext(version::text)) FROM links),
            CASE WHEN NOT large THEN (SELECT sum(hashtext(version::text)) FROM details) END))
    FROM totals, LATERAL (SELECT tables > %[3]d OR columns > %[4]d) size(large)) END
FROM concat_ws(' ', date_part('epoch', pg_postmaster_start_time()), current_setting('lc_monetary')) started,
    concat_ws(' ', txid_current_snapshot(), started) now
