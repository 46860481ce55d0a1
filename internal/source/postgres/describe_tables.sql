-- Returns a document for each relation that meets a condition. Everything is found by an index, from a subquery, so the time grows
-- with the relations asked for. Joins would be planned by the catalog's own statistics, which are far out after a burst of DDL.
WITH locked AS MATERIALIZED (
    SELECT relation FROM pg_locks
    WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
), relations AS MATERIALIZED (
    -- Writing out an expression locks its table. Those that are being altered are left for the next reading.
    SELECT c.oid, relname, relnamespace, relkind, relispartition, reltuples, nspname, c.oid NOT IN (TABLE locked) AS free,
        CASE WHEN relhassubclass THEN ARRAY(
            WITH RECURSIVE family(member) AS (
                SELECT c.oid UNION SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = member)) FROM family)
            TABLE family) ELSE ARRAY[c.oid] END AS family
    FROM pg_class c, LATERAL (SELECT nspname FROM pg_namespace WHERE oid = relnamespace OFFSET 0) n
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema' AND %s
)
SELECT json_strip_nulls(json_build_object(
    'OID', r.oid::int8, 'Schema', nspname, 'Name', relname, 'Kind', relkind, 'Partition', relispartition, 'Locked', NOT free,
    'Selectable', has_table_privilege(r.oid, 'select'), 'Heap', heap, 'Secured', row_security_active(r.oid),
    'Parent', cardinality(family) > 1, 'Child', (SELECT true FROM pg_inherits WHERE inhrelid = r.oid LIMIT 1),
    'Visible', has_schema_privilege(relnamespace, 'usage') AND has_any_column_privilege(r.oid, 'select'),
    'Rows', rows, 'Pages', pages, 'Analyzed', reltuples >= 0 OR rows > 0, 'Comment', comments -> '0',
    'PrimaryKey', (SELECT conkey FROM pg_constraint WHERE conrelid = r.oid AND contype = 'p' AND NOT condeferrable),
    'Columns', (
        SELECT json_agg(json_build_object(
            'Name', attname, 'Number', attnum, 'Type', atttypid::int8, 'Typmod', atttypmod, 'Collation', attcollation::int8,
            'NotNull', attnotnull, 'Comment', comments -> attnum::text, 'Identity', attidentity, 'Generated', attgenerated,
            'Distinct', statistics -> attname::text -> 0, 'Nulls', statistics -> attname::text -> 1,
            'Width', statistics -> attname::text -> 2, 'Frequent', statistics -> attname::text -> 3,
            'Sequence', sequences -> attnum::text,
            'Default', CASE WHEN atthasdef AND free THEN
                (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)) END,
            'PrettyDefault', CASE WHEN atthasdef AND free THEN
                (SELECT pg_get_expr(adbin, adrelid, true) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum)) END)
            ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped),
    'Indexes', (
        SELECT json_agg((
            SELECT json_build_object(
                'Name', relname, 'Method', amname, 'Columns', indkey::int2[], 'Keys', indnkeyatts, 'Options', indoption::int2[],
                'Comment', (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (c.oid, c.tableoid, 0)),
                'Definition', pg_get_indexdef(indexrelid), 'Predicate', pg_get_expr(indpred, indrelid),
                'Pretty', CASE WHEN indpred IS NOT NULL OR indexprs IS NOT NULL THEN pg_get_indexdef(indexrelid, 0, true) END,
                'PrettyPredicate', pg_get_expr(indpred, indrelid, true),
                'Stored', CASE WHEN indexprs IS NOT NULL OR amname <> 'btree' THEN (
                    SELECT json_agg(json_build_object(
                        'Name', attname, 'Type', atttypid::int8, 'Typmod', atttypmod, 'Collation', attcollation::int8) ORDER BY attnum)
                    FROM pg_attribute WHERE attrelid = indexrelid) END,
                'Terms', CASE WHEN indexprs IS NOT NULL THEN
                    ARRAY(SELECT pg_get_indexdef(indexrelid, n, true) FROM generate_series(1, indnatts) n) END,
                'Rows', reltuples, 'Bytes', relpages * 8192::int8, 'Unique', indisunique, 'Primary', indisprimary,
                'Exclusion', indisexclusion, 'Valid', indisvalid, 'Clustered', indisclustered, 'Deferrable', NOT indimmediate)
            FROM pg_class c JOIN pg_am am ON am.oid = relam WHERE c.oid = indexrelid) ORDER BY indexrelid)
        FROM pg_index WHERE indrelid = r.oid AND free),
    'Constraints', (
        SELECT json_agg(json_build_object(
            'Name', conname, 'Kind', contype, 'Columns', conkey, 'Definition', pg_get_constraintdef(c.oid),
            'Comment', (SELECT description FROM pg_description WHERE (objoid, classoid, objsubid) = (c.oid, c.tableoid, 0)),
            'Pretty', CASE WHEN contype IN ('c', 'x') THEN pg_get_constraintdef(c.oid, true) END,
            'Index', (SELECT relname FROM pg_class WHERE oid = conindid),
            'Deferrable', condeferrable, 'Deferred', condeferred, 'Valid', convalidated, 'Referenced', confrelid::int8,
            'ReferencedColumns', confkey, 'OnUpdate', confupdtype, 'OnDelete', confdeltype, 'Match', confmatchtype)
            ORDER BY c.oid)
        FROM pg_constraint c WHERE conrelid = r.oid AND free AND contype IN ('c', 'f', 'p', 'u', 'x')
            -- A foreign key to a partitioned table is repeated for each partition.
            AND (conparentid = 0 OR (SELECT conrelid FROM pg_constraint WHERE oid = c.conparentid) <> r.oid)),
    'Version', CASE WHEN %t THEN (
        -- The objects whose rows the document is made from, with those that its SQL names. Some are repeated.
        SELECT json_build_object('Objects', objects::int8[], 'Structure', structure, 'Estimates', estimates)
        FROM (SELECT ARRAY(
            SELECT unnest(owned || r.oid)
            UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid = r.oid
            UNION ALL SELECT unnest(array_remove(ARRAY[oid, conindid, confrelid], 0::oid)) FROM pg_constraint WHERE conrelid = r.oid
            UNION ALL SELECT unnest(ARRAY(
                SELECT refobjid FROM pg_depend WHERE (classid, objid) = (d.tableoid, d.oid) AND refclassid = 'pg_class'::regclass))
            FROM pg_attrdef d WHERE adrelid = r.oid) OFFSET 0) o(objects),
        LATERAL (SELECT sum(structure), sum(estimates) FROM (%s) parts WHERE object = ANY (objects)) sums(structure, estimates)) END))
FROM relations r, LATERAL (
    SELECT sum(greatest(reltuples, 0)) FILTER (WHERE relkind <> 'p') AS rows, sum(greatest(relpages, 0)) AS pages,
        bool_and(relkind = 'p' OR relam = (SELECT oid FROM pg_am WHERE amname = 'heap')) AS heap
    FROM pg_class WHERE oid = ANY (family)
) storage, LATERAL (
    SELECT jsonb_object_agg(objsubid, description) AS comments FROM pg_description WHERE objoid = r.oid AND classoid = 'pg_class'::regclass
) comments, LATERAL (
    -- Of two values for one key, the last is kept.
    SELECT array_agg(objid) AS owned, jsonb_object_agg(refobjsubid, sequence ORDER BY objid DESC) AS sequences
    FROM pg_depend, LATERAL (
        SELECT jsonb_build_object(
            'Name', (SELECT relname FROM pg_class WHERE oid = seqrelid), 'Type', seqtypid::int8, 'Start', seqstart,
            'Increment', seqincrement, 'Min', seqmin, 'Max', seqmax, 'Cache', seqcache, 'Cycle', seqcycle)
        FROM pg_sequence WHERE seqrelid = objid OFFSET 0) s(sequence)
    WHERE refclassid = 'pg_class'::regclass AND refobjid = r.oid AND refobjsubid > 0 AND classid::int8 = 'pg_class'::regclass::int8
) sequences, LATERAL (
    SELECT jsonb_object_agg(attname, jsonb_build_array(n_distinct, null_frac, avg_width,
        CASE WHEN most_common_freqs[1] >= 0.05 AND n_distinct NOT BETWEEN 0 AND 20 AND avg_width < 100
            THEN (most_common_vals::text::text[])[:(SELECT count(*) FROM unnest(most_common_freqs) f WHERE f >= 0.05)] END)
        ORDER BY inherited) AS statistics
    FROM pg_stats WHERE schemaname = r.nspname AND tablename = r.relname
) statistics
ORDER BY nspname, relname
