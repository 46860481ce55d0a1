package system

import (
	"strings"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// These functions write out definitions, comments and sizes.
func init() {
	define(formatType, "format_type")
	define(expression, "pg_get_expr")
	define(viewDefinition, "pg_get_viewdef")
	define(serialSequence, "pg_get_serial_sequence")
	define(about(comments, objectComment), "obj_description")
	define(vectorTypes, "oidvectortypes")
	define(constraintDefinition, "pg_get_constraintdef")
	define(about(classes, indexDefinition), "pg_get_indexdef")
	define(about(classes, indexColumnProperty), "pg_index_column_has_property")
	define(about(classes, func(c *Call, table *class) value.Datum {
		if a := table.attribute(int16(c.Args[1].Int)); a != nil {
			return textOrNull(a.Comment)
		}
		return null
	}), "col_description")
	define(aboutFunction(func(c *Call, f *algebra.Function) string { return c.functionArguments(f, true) }), "pg_get_function_arguments")
	define(aboutFunction(func(c *Call, f *algebra.Function) string { return c.functionArguments(f, false) }),
		"pg_get_function_identity_arguments")
	define(aboutFunction((*Call).functionResult), "pg_get_function_result")

	// pgsmj shows no object of these kinds, and the answer for an OID that is not one is NULL.
	define(constant(null), "shobj_description", "pg_get_triggerdef", "pg_get_ruledef", "pg_get_partkeydef",
		"pg_get_partition_constraintdef", "pg_partition_root", "pg_get_statisticsobjdef", "pg_get_statisticsobjdef_columns",
		"pg_get_statisticsobjdef_expressions", "pg_get_function_sqlbody", "pg_get_replica_identity_index", "pg_relation_filepath")
	for _, name := range []string{"pg_partition_ancestors", "pg_partition_tree", "pg_available_extensions"} {
		Generators[name] = func(*Call, func(...value.Datum) error) error { return nil }
	}

	define(about(classes, func(_ *Call, c *class) value.Datum { return number(c.bytes()) }), "pg_relation_size", "pg_table_size")
	define(about(classes, func(_ *Call, c *class) value.Datum { return number(c.indexBytes()) }), "pg_indexes_size")
	define(about(classes, func(_ *Call, c *class) value.Datum { return number(c.bytes() + c.indexBytes()) }), "pg_total_relation_size")
	define(func(c *Call) (total value.Datum, _ error) {
		for found := range each(c.View, classes) {
			total.Int += found.bytes()
		}
		return total, nil
	}, "pg_database_size", "pg_tablespace_size")

	for name, column := range map[string]string{
		"_pg_char_max_length": "character_maximum_length", "_pg_char_octet_length": "character_octet_length",
		"_pg_numeric_precision": "numeric_precision", "_pg_numeric_precision_radix": "numeric_precision_radix",
		"_pg_numeric_scale": "numeric_scale", "_pg_datetime_precision": "datetime_precision",
	} {
		define(func(c *Call) (value.Datum, error) {
			if t := builtin.TypeWithOID(c.oid(0)); t != nil {
				size, applies := sizes(t, int32(c.Args[1].Int))[column]
				return value.Datum{Int: int64(size), Null: !applies}, nil
			}
			return null, nil
		}, name)
	}
}

func (c *class) indexBytes() (total int64) {
	for _, index := range c.indexes {
		total += index.bytes()
	}
	return total
}

func formatType(c *Call) (value.Datum, error) {
	if c.Args[0].Null {
		return null, nil
	}
	typmod := value.NoTypmod
	if !c.Args[1].Null {
		typmod = int32(c.Args[1].Int)
	}
	switch name := c.formatType(c.oid(0), typmod, !c.Args[1].Null); {
	case name != "":
		return text(name), nil
	case c.oid(0) == 0:
		return text("-"), nil
	}
	return text("???"), nil
}

func vectorTypes(c *Call) (value.Datum, error) {
	oids := &value.Vector{Type: value.ObjectID}
	value.ReadElements(c.Args[0].Bytes, oids)
	names := lists.Map(oids.Ints, func(oid int64) string { return c.formatType(value.OID(oid), value.NoTypmod, false) })
	return text(strings.Join(names, ", ")), nil
}

// expression has little to do, since the catalogs hold expressions as SQL.
func expression(c *Call) (value.Datum, error) {
	on, sql := find(c.View, classes, c.oid(1)), c.text(0)
	if on == nil || on.table == nil {
		return c.Args[0], nil
	}
	if c.flag(2) {
		sql = prettyExpression(on.table, sql)
	}
	return text(c.localize(on.table.Source, sql)), nil
}

func viewDefinition(c *Call) (value.Datum, error) {
	view, err := c.class(0)
	if view == nil || view.table != nil && view.table.Hidden {
		return null, err
	}
	sql, err := c.viewDefinition(c.Ctx, view, c.flag(1))
	return textOrNull(sql), err
}

func constraintDefinition(c *Call) (value.Datum, error) {
	if found := find(c.View, constraints, c.oid(0)); found != nil {
		return text(c.constraintDefinition(found.on.table.Source, found.Constraint, c.flag(1))), nil
	}
	if found := find(c.View, domainChecks, c.oid(0)); found != nil {
		return text(c.constraintDefinition(found.on.domain.source, found.Constraint, c.flag(1))), nil
	}
	return null, nil
}

func indexDefinition(c *Call, found *class) value.Datum {
	switch {
	case found.index == nil:
		return null
	case c.flag(1):
		return text(c.indexTerm(found, int(c.Args[1].Int)))
	}
	return text(c.indexDefinition(found, c.flag(2)))
}

func indexColumnProperty(c *Call, found *class) value.Datum {
	const descending, nullsFirst = 1, 2
	n := int(c.Args[1].Int)
	if found.index == nil || n < 1 || n > found.index.Keys {
		return null
	}
	option, ordered := found.index.Options[n-1], found.index.Method == "btree"
	holds, known := map[string]bool{
		"orderable": true, "asc": option&descending == 0, "desc": option&descending != 0,
		"nulls_first": option&nullsFirst != 0, "nulls_last": option&nullsFirst == 0,
	}[strings.ToLower(c.text(2))]
	return value.Datum{Int: value.Truth(holds && ordered), Null: !known}
}

// column returns the column that an argument names, which must exist, or has the number of, which may not.
func (c *Call) column(of *class, i int) (*algebra.Attribute, error) {
	if c.Types[i] != value.Text {
		return of.attribute(int16(c.Args[i].Int)), nil
	}
	if a := lists.Find(of.attributes, func(a *algebra.Attribute) bool { return a.Name == c.text(i) }); a != nil {
		return a, nil
	}
	return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, c.text(i), of.name)
}

func serialSequence(c *Call) (value.Datum, error) {
	table, err := c.class(0)
	if err != nil {
		return null, err
	}
	a, err := c.column(table, 1)
	if err != nil || a.Sequence == nil || table.table.Hidden {
		return null, err
	}
	return text(qualifyUnless(false, table.schema, a.Sequence.Name)), nil
}
