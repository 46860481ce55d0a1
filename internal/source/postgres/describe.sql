-- Columns that only some versions have are read through to_jsonb, so that one query serves PostgreSQL 12 and later.
WITH RECURSIVE schemas AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), relations AS (
    SELECT c.*, nspname FROM pg_class c JOIN schemas s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
), family(root, member) AS (
    SELECT oid, oid FROM relations
    UNION SELECT root, inhrelid FROM family JOIN pg_inherits ON inhparent = member
), storage AS (
    SELECT root, sum(greatest(reltuples, 0)) FILTER (WHERE relkind <> 'p') AS rows, sum(greatest(relpages, 0)) AS pages,
           bool_and(relkind = 'p' OR relam = (SELECT oid FROM pg_am WHERE amname = 'heap')) AS heap, count(*) AS members
    FROM family JOIN pg_class ON oid = member GROUP BY root
), statistics AS MATERIALIZED (
    SELECT DISTINCT ON (schemaname, tablename, attname) schemaname, tablename, attname, n_distinct, null_frac, avg_width,
        CASE WHEN most_common_freqs[1] >= 0.05 AND n_distinct NOT BETWEEN 0 AND 20 AND avg_width < 100
            THEN (most_common_vals::text::text[])[:(SELECT count(*) FROM unnest(most_common_freqs) f WHERE f >= 0.05)] END AS frequent
    FROM pg_stats WHERE schemaname IN (SELECT nspname FROM schemas) ORDER BY schemaname, tablename, attname, inherited DESC
), locked AS MATERIALIZED (
    -- Writing out an expression locks its table. Those that are being altered are left for the next reading.
    SELECT ARRAY(SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IN (SELECT oid FROM relations)
                 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) AS locked
), comments AS MATERIALIZED (
    SELECT * FROM pg_description WHERE objoid >= 16384 OR classoid = 'pg_namespace'::regclass
), sequences AS MATERIALIZED (
    SELECT DISTINCT ON (1, 2) refobjid, refobjsubid, json_build_object(
        'Name', relname, 'Type', seqtypid::int8, 'Start', seqstart, 'Increment', seqincrement, 'Min', seqmin, 'Max', seqmax,
        'Cache', seqcache, 'Cycle', seqcycle) AS sequence
    FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_class c ON c.oid = seqrelid
    WHERE classid = 'pg_class'::regclass AND refclassid = classid ORDER BY 1, 2, c.oid
), indexes AS (
    SELECT indrelid, json_agg(json_build_object(
        'Name', relname, 'Method', amname, 'Comment', description, 'Columns', indkey::int2[], 'Keys', indnkeyatts,
        'Options', indoption::int2[], 'Definition', pg_get_indexdef(indexrelid), 'Predicate', pg_get_expr(indpred, indrelid),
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
        ORDER BY indexrelid) AS indexes
    FROM locked, pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am am ON am.oid = relam
    LEFT JOIN comments ON (classoid, objoid, objsubid) = (c.tableoid, c.oid, 0)
    WHERE indrelid IN (SELECT oid FROM relations) AND indrelid <> ALL (locked) GROUP BY indrelid
), constraints AS (
    SELECT conrelid, json_agg(json_build_object(
        'Name', conname, 'Kind', contype, 'Comment', description, 'Columns', conkey, 'Definition', pg_get_constraintdef(c.oid),
        'Pretty', CASE WHEN contype IN ('c', 'x') THEN pg_get_constraintdef(c.oid, true) END,
        'Index', (SELECT relname FROM pg_class WHERE oid = conindid),
        'Deferrable', condeferrable, 'Deferred', condeferred, 'Valid', convalidated, 'Referenced', confrelid::int8,
        'ReferencedColumns', confkey, 'OnUpdate', confupdtype, 'OnDelete', confdeltype, 'Match', confmatchtype)
        ORDER BY c.oid) AS constraints
    FROM locked, pg_constraint c LEFT JOIN comments ON (classoid, objoid, objsubid) = (c.tableoid, c.oid, 0)
    WHERE conrelid IN (SELECT oid FROM relations) AND conrelid <> ALL (locked) AND contype IN ('c', 'f', 'p', 'u', 'x')
        -- A foreign key to a partitioned table is repeated for each partition.
        AND NOT EXISTS (SELECT FROM pg_constraint parent WHERE (parent.oid, parent.conrelid) = (c.conparentid, c.conrelid))
    GROUP BY conrelid
), columns AS (
    SELECT attrelid, json_agg(json_build_object(
        'Name', a.attname, 'Number', attnum, 'Type', atttypid::int8, 'Typmod', atttypmod, 'Collation', attcollation::int8,
        'NotNull', attnotnull, 'Distinct', n_distinct, 'Nulls', null_frac, 'Width', avg_width, 'Frequent', frequent,
        'Default', CASE WHEN attrelid <> ALL (locked) THEN pg_get_expr(adbin, adrelid) END, 'Comment', description,
        'PrettyDefault', CASE WHEN attrelid <> ALL (locked) THEN pg_get_expr(adbin, adrelid, true) END,
        'Identity', attidentity, 'Generated', attgenerated, 'Sequence', sequence) ORDER BY attnum) AS list
    FROM locked, pg_attribute a JOIN relations r ON r.oid = attrelid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    LEFT JOIN sequences ON (refobjid, refobjsubid) = (attrelid, attnum)
    LEFT JOIN comments ON (classoid, objoid, objsubid) = ('pg_class'::regclass, attrelid, attnum)
    LEFT JOIN statistics s ON (schemaname, tablename, s.attname) = (nspname, relname, a.attname)
    WHERE attnum > 0 AND NOT attisdropped GROUP BY attrelid
), extension_members AS MATERIALIZED (
    SELECT classid, objid, extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
    WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
), operators AS (
    SELECT o.*, nspname FROM pg_operator o JOIN schemas s ON s.oid = oprnamespace
), casts AS (
    SELECT * FROM pg_cast WHERE oid >= 16384
), functions AS (
    -- Those that a query can call by name, or through an operator or a cast.
    SELECT p.*, coalesce(proallargtypes, proargtypes::oid[]) AS parameter_types FROM pg_proc p
    WHERE oid = ANY (ARRAY(SELECT p.oid FROM pg_proc p JOIN schemas s ON s.oid = pronamespace
                           UNION SELECT oprcode FROM operators UNION SELECT castfunc FROM casts))
        AND prokind <> 'p' AND NOT (proargtypes::oid[] || prorettype) && '{internal,trigger,event_trigger}'::regtype[]::oid[]
), types(oid) AS (
    -- What users define and what columns have, and then whatever those are made of. Tables' row types come only so.
    SELECT t.oid FROM pg_type t JOIN schemas s ON s.oid = typnamespace LEFT JOIN pg_class c ON c.oid = typrelid
    WHERE coalesce(relkind, 'c') = 'c' AND (typelem = 0 OR typlen <> -1)
    UNION SELECT atttypid FROM pg_attribute JOIN relations r ON r.oid = attrelid WHERE attnum > 0 AND NOT attisdropped
    UNION SELECT unnest(parameter_types || prorettype) FROM functions
    UNION SELECT unnest(ARRAY[castsource, casttarget]) FROM casts
    UNION SELECT part FROM types JOIN pg_type t USING (oid), unnest(
        ARRAY[typelem, typbasetype, typarray]
        || ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)
        || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)) part WHERE part <> 0
), db AS (
    SELECT *, to_jsonb(d) AS later FROM pg_database d WHERE datname = current_database()
), collations AS (
    SELECT c.oid, collnamespace, collname, collisdeterministic, collprovider::text, collcollate::text, collctype::text,
           coalesce(later ->> 'colllocale', later ->> 'colliculocale') AS locale, later ->> 'collicurules' AS rules
    FROM pg_collation c, to_jsonb(c) later
    WHERE collprovider <> 'd' AND collencoding IN (-1, (SELECT encoding FROM db))
    UNION ALL
    SELECT c.oid, collnamespace, collname, true, coalesce(later ->> 'datlocprovider', 'c'), datcollate::text, datctype::text,
           coalesce(later ->> 'datlocale', later ->> 'daticulocale'), later ->> 'daticurules'
    FROM pg_collation c, db WHERE collprovider = 'd'
)
SELECT json_build_object(
    'Version', current_setting('server_version_num')::int,
    'Partial', (SELECT locked <> '{}' FROM locked),
    'Encoding', current_setting('server_encoding'),
    'Isolation', current_setting('default_transaction_isolation'),
    'CanExport', has_function_privilege('pg_export_snapshot()', 'execute'),
    -- Aurora has these functions, and fails if they are called.
    'KnowsLag', to_regproc('aurora_version') IS NULL AND has_function_privilege('pg_last_wal_receive_lsn()', 'execute'),
    'Extensions', (SELECT json_agg(extname) FROM pg_extension),
    'SearchPath', (SELECT reset_val FROM pg_settings WHERE name = 'search_path'),
    'TextSearch', current_setting('default_text_search_config'),
    'Monetary', current_setting('lc_monetary'), 'MoneyScale', scale(0::money::numeric),
    'Functions', (SELECT json_agg(oid::int8) FROM pg_proc WHERE oid < 10000),
    'OwnFunctions', (
        SELECT json_agg(json_build_object(
            'OID', f.oid::int8, 'Schema', nspname, 'Name', proname, 'Extension', extname, 'Kind', prokind,
            'AggregateKind', aggkind, 'Volatility', volatility, 'Body', body || coalesce(agginitval, ''),
            'Result', prorettype::int8, 'Variadic', provariadic::int8, 'Defaults', pg_get_expr(proargdefaults, 0),
            'Strict', proisstrict, 'ReturnsSet', proretset, 'Leakproof', proleakproof,
            'Parameters', (
                SELECT json_agg(json_build_object('Name', name, 'Mode', coalesce(mode, 'i'), 'Type', type::int8) ORDER BY n)
                FROM unnest(parameter_types, proargnames, proargmodes) WITH ORDINALITY p(type, name, mode, n))) ORDER BY f.oid)
        FROM functions f JOIN pg_namespace n ON n.oid = pronamespace LEFT JOIN pg_aggregate ON aggfnoid = f.oid
        LEFT JOIN extension_members ON (classid, objid) = ('pg_proc'::regclass, f.oid), LATERAL (
            -- An aggregate is marked immutable whatever it calls.
            SELECT max(provolatile::text) AS volatility, string_agg(
                CASE WHEN extname IS NOT NULL OR provolatile <> 'i' THEN ''
                     WHEN prosrc = '' THEN pg_get_functiondef(p.oid) ELSE concat_ws(' ', prosrc, probin, proconfig) END,
                ' ' ORDER BY proname) AS body
            FROM pg_proc p WHERE p.oid = ANY (ARRAY[f.oid, aggtransfn::oid, aggfinalfn::oid])) parts),
    'Operators', (
        SELECT json_agg(json_build_object(
            'Schema', nspname, 'Name', oprname, 'Extension', extname, 'Function', oprcode::oid::int8, 'Merges', oprcanmerge,
            'Args', array_remove(ARRAY[oprleft::int8, oprright::int8], 0::int8)) ORDER BY o.oid)
        FROM operators o LEFT JOIN extension_members ON (classid, objid) = ('pg_operator'::regclass, o.oid) WHERE oprright <> 0),
    'Casts', (
        SELECT json_agg(json_build_object(
            'From', castsource::int8, 'To', casttarget::int8, 'Function', castfunc::int8, 'Context', castcontext,
            'Method', castmethod) ORDER BY oid)
        FROM casts),
    'Schemas', (SELECT json_agg(nspname) FROM schemas),
    'SchemaComments', (
        SELECT json_object_agg(nspname, description) FROM schemas JOIN comments ON objoid = oid
        WHERE classoid = 'pg_namespace'::regclass),
    'TypeComments', (SELECT json_object_agg(objoid, description) FROM comments WHERE classoid = 'pg_type'::regclass),
    'FunctionComments', (SELECT json_object_agg(objoid, description) FROM comments WHERE classoid = 'pg_proc'::regclass),
    'Collations', (
        SELECT json_agg(json_build_object(
            'OID', c.oid::int8, 'Schema', nspname, 'Name', collname, 'Provider', collprovider, 'Ctype', collctype,
            'Locale', coalesce(locale, collcollate), 'Rules', rules, 'Deterministic', collisdeterministic) ORDER BY c.oid)
        FROM collations c JOIN pg_namespace n ON n.oid = collnamespace),
    'Types', (
        SELECT json_agg(json_build_object(
            'OID', t.oid::int8, 'Schema', nspname, 'Name', typname, 'Category', typcategory, 'Size', typlen,
            'Collatable', typcollation <> 0, 'Base', typbasetype::int8, 'Typmod', typtypmod, 'Delimiter', typdelim,
            'ArrayOf', (SELECT e.oid::int8 FROM pg_type e WHERE e.oid = t.typelem AND e.typarray = t.oid),
            'Element', (SELECT rngsubtype::int8 FROM pg_range WHERE rngtypid = t.oid),
            'Domain', CASE WHEN typtype = 'd' THEN json_build_object(
                'NotNull', typnotnull, 'Default', pg_get_expr(typdefaultbin, 0), 'Checks', (
                    SELECT json_agg(json_build_object(
                        'Name', conname, 'Valid', convalidated, 'Definition', pg_get_constraintdef(c.oid),
                        'Pretty', pg_get_constraintdef(c.oid, true)) ORDER BY c.oid)
                    FROM pg_constraint c WHERE contypid = t.oid AND contype = 'c')) END,
            'Labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
            'Fields', (
                SELECT json_agg(json_build_object(
                    'Name', attname, 'Type', atttypid::int8, 'Typmod', atttypmod, 'Collation', attcollation::int8) ORDER BY attnum)
                FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped)) ORDER BY t.oid)
        FROM types JOIN pg_type t USING (oid) JOIN pg_namespace n ON n.oid = typnamespace),
    'Tables', (
        SELECT json_agg(json_build_object(
            'OID', r.oid::int8, 'Schema', nspname, 'Name', relname, 'Kind', relkind, 'Partition', relispartition,
            'Columns', list,
            'Selectable', has_table_privilege(r.oid, 'select'), 'Heap', heap, 'Secured', row_security_active(r.oid),
            'Parent', members > 1, 'Child', r.oid IN (SELECT inhrelid FROM pg_inherits),
            'Visible', has_schema_privilege(r.relnamespace, 'usage') AND has_any_column_privilege(r.oid, 'select'),
            'Rows', rows, 'Pages', pages,
            'Analyzed', reltuples >= 0 OR rows > 0, 'Comment', description, 'Indexes', indexes, 'Constraints', constraints,
            'PrimaryKey', (SELECT conkey FROM pg_constraint k WHERE k.conrelid = r.oid AND contype = 'p' AND NOT condeferrable))
            ORDER BY nspname, relname)
        FROM relations r JOIN storage ON root = r.oid LEFT JOIN columns ON attrelid = r.oid
        LEFT JOIN indexes ON indrelid = r.oid LEFT JOIN constraints ON conrelid = r.oid
        LEFT JOIN comments ON (classoid, objoid, objsubid) = ('pg_class'::regclass, r.oid, 0)))
