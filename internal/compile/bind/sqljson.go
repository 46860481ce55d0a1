package bind

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// jsonCall gathers the format and the arguments of one of the SQL standard's JSON functions.
type jsonCall struct {
	*binder
	scope *scope
	sql   strings.Builder
	args  []*algebra.Expr
}

// sqlJSON binds node if it is one of those functions, and otherwise returns nil.
func (b *binder) sqlJSON(s *scope, node *pg.Node) *algebra.Expr {
	c, name := &jsonCall{binder: b, scope: s}, sqlJSONName(node)
	switch n := node.Node.(type) {
	case *pg.Node_JsonIsPredicate:
		return c.isJSON(n.JsonIsPredicate)
	case *pg.Node_JsonObjectConstructor:
		e := n.JsonObjectConstructor
		for i, pair := range e.Exprs {
			c.writeIf(i > 0, ", ")
			c.argument(c.expr(s, pair.GetJsonKeyValue().Key), " : ")
			c.value(pair.GetJsonKeyValue().Value)
		}
		c.writeIf(e.AbsentOnNull, " ABSENT ON NULL")
		c.writeIf(e.Unique, " WITH UNIQUE KEYS")
		return c.constructor("object", e.Output, !e.AbsentOnNull && !e.Unique, e.Location)
	case *pg.Node_JsonArrayConstructor:
		e := n.JsonArrayConstructor
		for i, item := range e.Exprs {
			c.writeIf(i > 0, ", ")
			c.value(item.GetJsonValueExpr())
		}
		c.writeIf(!e.AbsentOnNull, " NULL ON NULL")
		return c.constructor("array", e.Output, !e.AbsentOnNull || len(e.Exprs) == 0, e.Location)
	case *pg.Node_JsonFuncExpr:
		return c.pathFunction(name, n.JsonFuncExpr)
	case *pg.Node_JsonParseExpr:
		c.value(n.JsonParseExpr.Expr)
		c.writeIf(n.JsonParseExpr.UniqueKeys, " WITH UNIQUE KEYS")
		if arg := c.args[0]; !n.JsonParseExpr.UniqueKeys && (arg.Type == value.Unknown || arg.Type.Category == value.StringCategory) {
			return b.cast(arg, value.JSON, value.NoTypmod, n.JsonParseExpr.Location)
		}
		return c.finishAs(name, since17, value.JSON, value.NoTypmod, n.JsonParseExpr.Location)
	case *pg.Node_JsonScalarExpr:
		return b.function("pg_catalog", "to_json", []*algebra.Expr{b.known(b.expr(s, n.JsonScalarExpr.Expr))}, n.JsonScalarExpr.Location)
	case *pg.Node_JsonSerializeExpr:
		c.value(n.JsonSerializeExpr.Expr)
		t, typmod := c.returning(n.JsonSerializeExpr.Output, value.Text)
		return c.finishAs(name, since17, t, typmod, n.JsonSerializeExpr.Location)
	case *pg.Node_JsonArrayQueryConstructor, *pg.Node_JsonArrayAgg, *pg.Node_JsonObjectAgg:
		fail(pgerr.Unsupported("%s over rows", strings.ToUpper(name)).WithHint("Use json_agg or json_object_agg."))
	}
	return nil
}

// sqlJSONName returns the name of the function that node is, or "".
func sqlJSONName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_JsonObjectConstructor:
		return "json_object"
	case *pg.Node_JsonArrayConstructor, *pg.Node_JsonArrayQueryConstructor:
		return "json_array"
	case *pg.Node_JsonFuncExpr:
		return strings.ToLower(strings.TrimSuffix(n.JsonFuncExpr.Op.String(), "_OP"))
	case *pg.Node_JsonParseExpr:
		return "json"
	case *pg.Node_JsonScalarExpr:
		return "json_scalar"
	case *pg.Node_JsonSerializeExpr:
		return "json_serialize"
	case *pg.Node_JsonArrayAgg:
		return "json_arrayagg"
	case *pg.Node_JsonObjectAgg:
		return "json_objectagg"
	}
	return ""
}

func (c *jsonCall) writeIf(wanted bool, sql string) {
	if wanted {
		c.sql.WriteString(sql)
	}
}

func (c *jsonCall) argument(e *algebra.Expr, after string) {
	c.args = append(c.args, e)
	c.sql.WriteString("%s" + after)
}

func (c *jsonCall) value(e *pg.JsonValueExpr) {
	c.argument(c.expr(c.scope, e.RawExpr), formatClause(e.Format))
}

func formatClause(format *pg.JsonFormat) string {
	switch {
	case format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON:
		return ""
	case format.Encoding == pg.JsonEncoding_JS_ENC_DEFAULT:
		return " FORMAT JSON"
	}
	return " FORMAT JSON ENCODING " + strings.TrimPrefix(format.Encoding.String(), "JS_ENC_")
}

// returning writes the RETURNING clause, if there is one, and returns the result's type.
func (c *jsonCall) returning(output *pg.JsonOutput, otherwise *value.Type) (*value.Type, int32) {
	if output == nil {
		return otherwise, value.NoTypmod
	}
	t, typmod := c.typeName(output.TypeName)
	if t.OID >= value.FirstUserOID || t.Category == value.PseudoCategory {
		fail(pgerr.Unsupported("RETURNING %s", t).WithHint("Return text or jsonb, and cast that.").At(output.TypeName.Location))
	}
	c.sql.WriteString(" RETURNING pg_catalog." + label(t.Name))
	if numbers := modifiers(output.TypeName); len(numbers) > 0 {
		c.sql.WriteString(strings.NewReplacer("[", "(", " ", ", ", "]", ")").Replace(fmt.Sprint(numbers)))
	}
	c.sql.WriteString(formatClause(output.Returning.GetFormat()))
	return t, typmod
}

func (c *jsonCall) finishAs(name, since string, t *value.Type, typmod, location int32) *algebra.Expr {
	form := syntax{name: name, sql: strings.ToUpper(name) + "(" + c.sql.String() + ")", since: since}
	e := c.construct(form, t, location, c.args...)
	e.Typmod = typmod
	return e
}

// constructor finishes JSON_OBJECT or JSON_ARRAY. One with no options is json_build_object or its like, which need no source.
func (c *jsonCall) constructor(shape string, output *pg.JsonOutput, plain bool, location int32) *algebra.Expr {
	t := value.JSON
	if slices.Contains(algebra.TypesOf(c.args), value.JSONB) {
		t = value.JSONB
	}
	t, typmod := c.returning(output, t)
	if plain && (t == value.JSON || t == value.JSONB) && !strings.Contains(c.sql.String(), "FORMAT") {
		return c.function("pg_catalog", t.Name+"_build_"+shape, algebra.MapExprs(c.args, c.known), location)
	}
	return c.finishAs("json_"+shape, since16, t, typmod, location)
}

func (c *jsonCall) isJSON(test *pg.JsonIsPredicate) *algebra.Expr {
	arg := c.known(c.expr(c.scope, test.Expr))
	if arg.Type.Category != value.StringCategory && !slices.Contains([]*value.Type{value.JSON, value.JSONB, value.Bytea}, arg.Type) {
		fail(pgerr.New(pgerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", arg.Type))
	}
	c.argument(arg, " IS JSON")
	c.writeIf(test.ItemType != pg.JsonValueType_JS_TYPE_ANY, " "+strings.TrimPrefix(test.ItemType.String(), "JS_TYPE_"))
	c.writeIf(test.UniqueKeys, " WITH UNIQUE KEYS")
	return c.construct(syntax{name: "is_json", sql: "(" + c.sql.String() + ")", since: since16}, value.Bool, test.Location, arg)
}

var (
	jsonWrappers = map[pg.JsonWrapper]string{
		pg.JsonWrapper_JSW_NONE:          " WITHOUT WRAPPER",
		pg.JsonWrapper_JSW_CONDITIONAL:   " WITH CONDITIONAL WRAPPER",
		pg.JsonWrapper_JSW_UNCONDITIONAL: " WITH WRAPPER",
	}
	jsonQuotes  = map[pg.JsonQuotes]string{pg.JsonQuotes_JS_QUOTES_KEEP: " KEEP QUOTES", pg.JsonQuotes_JS_QUOTES_OMIT: " OMIT QUOTES"}
	jsonResults = map[string]*value.Type{"json_exists": value.Bool, "json_value": value.Text, "json_query": value.JSONB}
)

// pathFunction binds JSON_EXISTS, JSON_VALUE and JSON_QUERY.
func (c *jsonCall) pathFunction(name string, e *pg.JsonFuncExpr) *algebra.Expr {
	c.value(e.ContextItem)
	written := c.expr(c.scope, e.Pathspec)
	path := c.coerce(written, builtin.TypeNamed("jsonpath"), builtin.Explicit)
	if path == nil {
		failAt(start(written), pgerr.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", written.Type)
	}
	c.sql.WriteString(", ")
	c.argument(path, "")
	for i, node := range e.Passing {
		c.writeIf(i == 0, " PASSING ")
		c.writeIf(i > 0, ", ")
		c.value(node.GetJsonArgument().Val)
		c.sql.WriteString(" AS " + label(node.GetJsonArgument().Name))
	}
	t, typmod := c.returning(e.Output, jsonResults[name])
	c.sql.WriteString(jsonWrappers[e.Wrapper] + jsonQuotes[e.Quotes])
	c.behaviour(e.OnEmpty, " ON EMPTY")
	c.behaviour(e.OnError, " ON ERROR")
	return c.finishAs(name, since17, t, typmod, e.Location)
}

func (c *jsonCall) behaviour(behaviour *pg.JsonBehavior, when string) {
	if behaviour == nil {
		return
	}
	c.sql.WriteString(strings.ReplaceAll(strings.TrimPrefix(behaviour.Btype.String(), "JSON_BEHAVIOR"), "_", " ") + " ")
	if behaviour.Btype == pg.JsonBehaviorType_JSON_BEHAVIOR_DEFAULT {
		fallback := c.expr(c.scope, behaviour.Expr)
		if fallback.Contains(func(e *algebra.Expr) bool { return e.Op == algebra.ColumnRef }) {
			failAt(start(fallback), pgerr.DatatypeMismatch, "DEFAULT expression must not contain column references")
		}
		c.argument(fallback, "")
	}
	c.sql.WriteString(when)
}
