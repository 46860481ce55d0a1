package system

import (
	"slices"
	"strings"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// These functions resolve names.
func init() {
	for _, kind := range value.NativeTypes() {
		if kind.IsOID() && kind != value.ObjectID {
			define(lookUp(kind), "to_"+kind.Name)
		}
	}
	define(func(c *Call) (value.Datum, error) {
		v := value.NewVector(value.RegClass, 1)
		err := value.RegClass.Codec.ParseText(v, 0, c.Args[0].Bytes, &value.Settings{Objects: c.View})
		return v.Datum(0), err
	}, "regclass")
	define(func(c *Call) (value.Datum, error) {
		_, typmod, err := c.ParseType(c.text(0))
		return orNull(number(typmod), err)
	}, "to_regtypemod")
	define(about(types, func(_ *Call, t *typeEntry) value.Datum {
		if t.Type == nil {
			return number(t.oid)
		}
		return number(t.Underlying().OID)
	}), "pg_basetype")

	define(about(classes, func(c *Call, found *class) value.Datum { return truth(c.isVisible(found)) }), "pg_table_is_visible")
	define(about(types, func(c *Call, t *typeEntry) value.Datum { return truth(c.onPath(t.schema)) }), "pg_type_is_visible")
	define(about(functions, func(c *Call, f *algebra.Function) value.Datum { return truth(c.onPath(functionSchema(f))) }),
		"pg_function_is_visible")
	define(about(collations, func(*Call, *collate.Collation) value.Datum { return truth(true) }), "pg_collation_is_visible")
	define(about(operators, func(*Call, *algebra.Function) value.Datum { return truth(true) }), "pg_operator_is_visible")
	define(constant(null), "pg_opclass_is_visible", "pg_opfamily_is_visible", "pg_conversion_is_visible",
		"pg_statistics_obj_is_visible", "pg_ts_config_is_visible", "pg_ts_dict_is_visible", "pg_ts_parser_is_visible",
		"pg_ts_template_is_visible")

	define(currentSchemas, "current_schemas")
	define(func(c *Call) (value.Datum, error) {
		if s := c.schemaNamed(catalog.TemporarySchema); s != nil {
			return number(s.oid), nil
		}
		return number(0), nil
	}, "pg_my_temp_schema")
	Generators["pg_get_keywords"] = keywords
}

func lookUp(kind *value.Type) Function {
	return func(c *Call) (value.Datum, error) {
		oid, err := c.Find(kind, c.text(0))
		return orNull(number(oid), err)
	}
}

// orNull turns the error for an object that does not exist into NULL.
func orNull(d value.Datum, err error) (value.Datum, error) {
	notFound := []pgerr.Code{
		pgerr.UndefinedTable, pgerr.UndefinedObject, pgerr.UndefinedFunction, pgerr.InvalidSchemaName, pgerr.InvalidName,
		pgerr.AmbiguousFunction,
	}
	if err != nil && slices.Contains(notFound, pgerr.From(err).Code) {
		return null, nil
	}
	return d, err
}

func currentSchemas(c *Call) (value.Datum, error) {
	path := c.searchPath()
	for _, implicit := range []string{"pg_catalog", catalog.TemporarySchema} {
		if c.flag(0) && !slices.Contains(path, implicit) && c.schemaNamed(implicit) != nil {
			path = slices.Insert(path, 0, implicit)
		}
	}
	return value.Datum{Bytes: arrayOf(value.Name.Array, Texts(path))}, nil
}

func keywords(_ *Call, yield func(...value.Datum) error) error {
	categories := map[string]string{
		"U": "unreserved", "C": "unreserved (cannot be function or type name)", "T": "reserved (can be function or type name)",
		"R": "reserved",
	}
	for _, keyword := range builtin.Keywords() {
		bare, label := keyword[2] == "t", "requires AS"
		if bare {
			label = "can be bare label"
		}
		err := yield(text(keyword[0]), number(int(keyword[1][0])), truth(bare), text(categories[keyword[1]]), text(label))
		if err != nil {
			return err
		}
	}
	return nil
}

// encodings is PostgreSQL's, in the order of their numbers.
var encodings = strings.Fields(`SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL LATIN1 LATIN2 LATIN3 LATIN4
	LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R WIN1251 WIN1252 ISO_8859_5 ISO_8859_6 ISO_8859_7
	ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U SJIS BIG5 GBK UHC GB18030 JOHAB SHIFT_JIS_2004`)

// These functions describe the server.
func init() {
	define(func(c *Call) (value.Datum, error) {
		if n := c.Args[0].Int; n >= 0 && n < int64(len(encodings)) {
			return text(encodings[n]), nil
		}
		return text(""), nil
	}, "pg_encoding_to_char")
	define(func(c *Call) (value.Datum, error) {
		return number(slices.Index(encodings, strings.ToUpper(c.text(0)))), nil
	}, "pg_char_to_encoding")
	define(constant(text(encodings[utf8Encoding])), "getdatabaseencoding")
	define(constant(truth(false)), "pg_is_in_recovery", "pg_is_other_temp_schema", "pg_relation_is_publishable",
		"pg_column_is_updatable", "row_security_active")
	define(constant(number(0)), "pg_relation_is_updatable", "pg_stat_get_numscans") // as in pg_stat_user_tables
	define(constant(text("")), "pg_tablespace_location", "pg_advisory_unlock_all")  // No advisory lock can be taken.
	Generators["pg_options_to_table"] = func(c *Call, yield func(...value.Datum) error) error {
		options := &value.Vector{Type: value.Text}
		value.ReadElements(c.Args[0].Bytes, options)
		for _, option := range options.Bytes {
			name, setting, found := strings.Cut(string(option), "=")
			if err := yield(text(name), value.Datum{Bytes: []byte(setting), Null: !found}); err != nil {
				return err
			}
		}
		return nil
	}
	Generators["_pg_expandarray"] = func(c *Call, yield func(...value.Datum) error) error {
		elements := &value.Vector{Type: c.Types[0].Element.Underlying()}
		value.ReadElements(c.Args[0].Bytes, elements)
		for i := range elements.Len() {
			if err := yield(elements.Datum(i), number(i+1)); err != nil {
				return err
			}
		}
		return nil
	}
}
