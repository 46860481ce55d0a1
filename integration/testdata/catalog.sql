\source a
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE pair AS (x int, y text);
CREATE TABLE customer (
    id serial PRIMARY KEY, gone int, email varchar(40) NOT NULL UNIQUE, feeling mood DEFAULT 'ok', rank positive,
    credit numeric(10, 2) CHECK (credit > 0), seen timestamptz(3) DEFAULT now(), wait interval day to second(2),
    age interval year to month, tags text[], twice int GENERATED ALWAYS AS (id * 2) STORED, code char(3) DEFAULT 'a.b', flags bit(4));
ALTER TABLE customer DROP gone;
COMMENT ON TABLE customer IS 'People';
COMMENT ON COLUMN customer.email IS 'Where to write';
CREATE SCHEMA audit;
CREATE TABLE audit."Log" (
    id bigint GENERATED ALWAYS AS IDENTITY, customer int REFERENCES customer ON DELETE CASCADE, body text COLLATE "C",
    PRIMARY KEY (id, customer));
CREATE INDEX "by USING body" ON audit."Log" (lower(body) DESC, id) INCLUDE (customer) WHERE id > 5;
CREATE FUNCTION plus(x int, y int DEFAULT 2) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT x + y';
CREATE FUNCTION parts(INOUT n int, OUT word text) IMMUTABLE LANGUAGE sql AS $$SELECT n, 'x'$$;
\source b
CREATE TABLE pointer (kind regtype, kinds regtype[]);
INSERT INTO pointer VALUES ('int4', '{text,date}');
CREATE VIEW kinds AS SELECT p.kind FROM pointer p, pointer other;
ANALYZE;

\session SET search_path = b;
\rows
SELECT nspname, relname, relkind, relhasindex, relchecks, pg_table_is_visible(c.oid), obj_description(c.oid, 'pg_class'), c.oid::regclass::text
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname IN ('a', 'a_audit', 'b') AND relkind <> 'S';
SELECT attname, attnum, format_type(atttypid, atttypmod), attlen, attnotnull, attidentity, attgenerated, attstorage,
    pg_get_expr(adbin, adrelid), col_description(attrelid, attnum)
FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attrelid IN ('a.customer'::regclass, 'A_AUDIT."Log"'::regclass) AND attnum > 0 AND NOT attisdropped;
SELECT conname, contype, conkey, confkey, confrelid::regclass::text, conindid::regclass::text, pg_get_constraintdef(oid),
    pg_get_constraintdef(oid, true) FROM pg_constraint WHERE conrelid <> 0 AND connamespace <> 'pg_catalog'::regnamespace;
SELECT indkey, indkey[0], indkey::int2[], 1 = ANY (indkey), indoption, indnkeyatts, pg_get_indexdef(indexrelid),
    pg_get_indexdef(indexrelid, 0, true), pg_get_indexdef(indexrelid, 1, true), pg_get_expr(indpred, indrelid),
    pg_index_column_has_property(indexrelid, 1, 'desc'), (information_schema._pg_expandarray(indkey)).*
FROM pg_index WHERE indrelid = 'a_audit."Log"'::regclass;
SELECT description, objsubid FROM pg_class c JOIN pg_description ON (classoid, objoid) = (c.tableoid, c.oid) WHERE relname = 'customer';
SELECT typname, typtype, typcategory, typlen, typbasetype::regtype, typreceive::text, typarray::regtype::text FROM pg_type
WHERE typnamespace = 'a'::regnamespace AND typname IN ('mood', 'positive', 'pair', 'customer', '_mood');
SELECT oid, typname, typelem, typarray, typtype, typalign, typinput, typsend::oid, typdelim FROM pg_type WHERE oid BETWEEN 16 AND 30 AND oid <> 19;
SELECT enumlabel, enumsortorder FROM pg_enum WHERE enumtypid = 'a.mood'::regtype;
SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid), proargtypes, proargnames, proargmodes, oid::regprocedure::text
FROM pg_proc WHERE pronamespace = 'a'::regnamespace;
SELECT reltuples, relpages, pg_relation_size(oid) FROM pg_class WHERE relname = 'pointer';
SELECT pg_get_viewdef('kinds'), pg_get_viewdef('kinds'::regclass, true), pg_get_serial_sequence('a.customer', 'id');
SELECT table_name, column_name, ordinal_position, column_default, is_nullable, data_type, character_maximum_length, character_octet_length,
    numeric_precision, numeric_scale, datetime_precision, interval_type, udt_schema, udt_name, domain_name, collation_name, is_identity,
    generation_expression FROM information_schema.columns WHERE table_schema IN ('a', 'a_audit');
SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN ('a', 'a_audit', 'b');
SELECT constraint_name, constraint_type, column_name, ordinal_position, position_in_unique_constraint, unique_constraint_name, delete_rule
FROM information_schema.table_constraints JOIN information_schema.key_column_usage USING (constraint_schema, constraint_name)
LEFT JOIN information_schema.referential_constraints USING (constraint_schema, constraint_name) WHERE constraint_schema LIKE 'a%';
SELECT to_regclass('missing'), to_regtype('character varying(3)[]'), to_regproc('missing'), 'int4'::regtype::oid, 0::regclass, 4000000000::regtype,
    current_schemas(true), format_type(1042, -1), format_type(NULL, NULL), pg_encoding_to_char(6);
SELECT has_table_privilege('a.customer', 'select'), has_table_privilege(current_user, 'pointer'::regclass, 'SELECT, update'),
    has_column_privilege('pointer', 'kind', 'select'), has_schema_privilege('a', 'usage');
SELECT name, setting, unit, vartype FROM pg_settings WHERE name IN ('work_mem', 'statement_timeout', 'bytea_output');
SELECT word, catcode FROM pg_get_keywords() WHERE word LIKE 'sel%';
SELECT * FROM pointer;

\errors
SELECT 'a.missing'::regclass;
SELECT 'missing'::regtype;
SELECT 'a..b'::regclass;
SELECT 'abs'::regproc;
SELECT has_table_privilege('pointer', 'fly');
SELECT has_column_privilege('pointer', 'missing', 'select');
