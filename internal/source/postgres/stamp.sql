-- Returns the snapshot, and then digests of the catalog's structure and of its row estimates. Every change to a catalog row
-- gives it a new xmin. The digests are NULL, and cost nothing, if no transaction has ended since the snapshot given.
-- The server's start counts as part of the snapshot, since a restart may bring another collation library.
WITH relations AS (
    SELECT oid, xmin AS version, reltuples FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND relkind <> 't'
), versions(version) AS (
    SELECT version FROM relations
    UNION ALL SELECT xmin FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0 AND attrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_attrdef WHERE adrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_index WHERE indrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_sequence WHERE seqrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_constraint WHERE conrelid = 0 OR conrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin FROM pg_type WHERE oid >= 16384 AND typrelid = 0 AND typelem = 0
    UNION ALL SELECT xmin FROM pg_description WHERE objoid >= 16384 OR classoid = 'pg_namespace'::regclass
    UNION ALL SELECT xmin FROM pg_namespace WHERE nspname !~ '^pg_'
    UNION ALL SELECT xmin FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_operator WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_cast WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_collation WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_enum
    UNION ALL SELECT xmin FROM pg_inherits
    UNION ALL SELECT xmin FROM pg_auth_members
)
SELECT now,
    CASE WHEN now <> %[1]s THEN concat_ws(' ', (SELECT sum(hashtext(version::text)) FROM versions),
        (SELECT (rolsuper, rolinherit, rolbypassrls) FROM pg_roles WHERE rolname = current_user), started) END,
    CASE WHEN now <> %[1]s THEN (SELECT coalesce(sum(reltuples::int8), 0) FROM relations) END
FROM concat_ws(' ', date_part('epoch', pg_postmaster_start_time()), current_setting('lc_monetary')) started,
    concat_ws(' ', txid_current_snapshot(), started) now;
