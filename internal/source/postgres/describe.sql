-- Returns a document of all that is not a table: settings, schemas, collations, types, functions, operators and casts.
-- It is given a condition for the columns to look at, and the types that the others are known to have.
-- Columns that only some versions have are read through to_jsonb, so that one query serves PostgreSQL 12 and later.
WITH RECURSIVE schemas AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
), used(type, collated) AS MATERIALIZED (
    -- What the columns of tables and indexes have. Nearly all have something built in, and then it does not matter whose they are.
    SELECT DISTINCT atttypid, attcollation FROM pg_attribute
    WHERE %s AND attnum > 0 AND NOT attisdropped AND CASE WHEN atttypid < 10000 AND attcollation <= 100 THEN true
        ELSE (SELECT relnamespace FROM pg_class WHERE oid = attrelid) IN (SELECT oid FROM schemas) END
), comments AS MATERIALIZED (
    SELECT * FROM pg_description
    WHERE objoid >= 16384 AND classoid IN ('pg_type'::regclass, 'pg_proc'::regclass) OR classoid = 'pg_namespace'::regclass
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
    SELECT oid FROM pg_type WHERE typnamespace IN (SELECT oid FROM schemas) AND typrelid = 0 AND (typelem = 0 OR typlen <> -1)
    UNION SELECT reltype FROM pg_class WHERE relkind = 'c' AND relnamespace IN (SELECT oid FROM schemas)
    UNION SELECT type FROM used UNION SELECT unnest(%s)
    UNION SELECT unnest(parameter_types || prorettype) FROM functions
    UNION SELECT unnest(ARRAY[castsource, casttarget]) FROM casts
    UNION SELECT part FROM types, unnest((
        SELECT ARRAY[typelem, typbasetype, typarray]
            || ARRAY(SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid)
            || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
        FROM pg_type t WHERE t.oid = types.oid)) part WHERE part <> 0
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
    'SchemaNames', (SELECT json_object_agg(oid, nspname) FROM schemas),
    'UsedCollations', (SELECT json_agg(DISTINCT collated::int8) FROM used),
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
            'Table', (SELECT oid::int8 FROM pg_class WHERE oid = typrelid AND relkind <> 'c'),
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
        FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE t.oid = ANY (ARRAY(TABLE types))))
