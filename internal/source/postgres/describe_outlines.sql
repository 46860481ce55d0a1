-- Returns a line for each relation that meets a condition: its OID, its schema's OID, its kind, whether it is a partition, whether the
-- role may read all of it, and some of it, and its name. Asking about columns is slow, so that is done only where some have grants.
SELECT concat_ws(' ', oid, relnamespace, relkind, relispartition, selectable, (has_schema_privilege(relnamespace, 'usage') AND (selectable
    OR oid IN (SELECT attrelid FROM pg_attribute WHERE attacl IS NOT NULL AND %s) AND has_any_column_privilege(oid, 'select'))) IS TRUE,
    relname)
FROM (SELECT oid, relnamespace, relkind, relispartition, relname, has_table_privilege(oid, 'select') IS TRUE AS selectable
      FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND relpersistence <> 't' AND %s OFFSET 0) relations
