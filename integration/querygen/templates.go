package querygen

// templates are expressions with holes. <integer> is an expression of that type, <T> one of the result's type, <N> one
// that converts to it, <A> one of any type, <P> a condition, and <C> the result's collation.
//
// None may fail, whatever fills the holes: integers are reduced before arithmetic, and infinities clamped where they
// are refused. Floats stay small enough for their rounded values to add exactly.
type templates struct {
	feature Feature
	sql     []string
}

func with(feature Feature, sql ...string) templates { return templates{feature, sql} }

func always(sql ...string) templates { return templates{sql: sql} }

var (
	conditionals = []string{
		"coalesce(<T>, <N>)", "nullif(<T>, <T>)", "greatest(<T>, <N>)", "least(<N>, <T>, <T>)",
		"CASE WHEN <P> THEN <T> END", "CASE WHEN <P> THEN <N> WHEN <P> THEN <T> ELSE <T> END",
		"CASE <integer> WHEN 1 THEN <T> WHEN <integer> THEN <N> ELSE <T> END",
	}
	connectives = []string{
		"(<P> OR <P>)", "(<P> AND <P>)", "(NOT <P>)", "(<P> OR <P> AND <P>)", "(<P> IS NOT TRUE)", "(<P> IS NOT FALSE)",
		"(<P> IS UNKNOWN)",
	}
	// tests follow an operand of type T.
	tests = []string{
		"IS NOT NULL", "IS NULL", "IN (<T>, <T>, <N>)", "NOT IN (<T>, <T>)", "BETWEEN <T> AND <N>",
		"NOT BETWEEN SYMMETRIC <T> AND <T>",
	}
)

// Operands of types that no column has.
const (
	someRange = "int4range(<integer> % 3, <integer> % 3 + 4)"
	someHost  = "(inet '10.0.0.99' + <integer> % 99)"
)

// operations are by the name of the result's type.
var operations = map[string][]templates{
	"smallint": {always("(<integer> % 100)::smallint", "(<T> / 2::smallint)", "(<T> & <T>)")},
	"integer": {
		always("(<T> % 100 + 1)", "(<T> % 3)", "(<T> % 100 - <T> % 100)", "(<T> % 10 * <smallint>)", "(-(<T> / 2))",
			"(<T> % 100 / nullif(<T>, 0))", "abs(<T> % 100)", "(<bigint> % 100)::integer", "<P>::integer", "length(<text>)",
			"least(greatest(<numeric>, -99), 99)::integer", "least(greatest(<float8>, -99), 99)::integer"),
		with(functions, "strpos(<text>, <text>)", "octet_length(<bytea>)", "length(<bpchar>)", "ascii(<text>)",
			"(least(greatest(<date>, '1990-01-01'), '2030-01-01') - date '2024-01-01')", "num_nulls(<A>, <integer>)",
			"scale(<numeric>)", "octet_length(<bpchar>)", "upper("+someRange+" * "+someRange+")", "masklen(inet_merge("+someHost+", "+someHost+"))"),
		with(arrays, "cardinality(<integer[]>)", "(<integer[]>)[<T> % 3]", "array_length(<text[]>, 1)",
			"array_position(<integer[]>, <T>)"),
	},
	"bigint": {always("<integer>::bigint", "(<integer>::bigint + <integer>)", "(<T> % 1000 * <integer>)", "(<T> / 2)")},
	"numeric": {
		always("(<T> + <N>)", "(<T> - <T>)", "(<N> * <T>)", "(<T> / nullif(<N>, 0))", "(-<T>)", "<bigint>::numeric",
			"round(<T>, 1)", "abs(<T>)", "(<integer> % 100)::numeric(6,2)"),
		with(functions, "(<T> % nullif(<T>, 0))", "ceil(<T>)", "trunc(<T>, 2)", "sign(<T>)", "extract(year FROM <date>)",
			"extract(hour FROM <timestamptz>)", "extract(epoch FROM <interval>)", "ln(abs(<T>) + 0.5)", "log(3, abs(<T>) + 1)",
			"exp(<T> % 9)", "power(abs(<T> % 99), <integer> % 4 * 0.5 + 2)", "to_number(to_char(<integer> % 9999, 'S9G999'), 'S9G999')"),
	},
	"real": {always("(<T> + <T>)", "(-<T>)", "(<integer> % 100)::real", "abs(<T>)")},
	"float8": {
		always("(<T> + <N>)", "(<T> - <T>)", "(<T> * 2)", "(<T> / 3)", "(-<T>)", "<real>::float8",
			"(<integer> % 100)::float8"),
		with(functions, "floor(<T>)", "sqrt(abs(<T>))", "date_part('month', <timestamp>)", "cosd(<integer> % 9 * 60)"),
	},
	"text": {
		always("(<T> || <N>)", "lower(<T>)", "upper(<T>)", "<A>::text", "<bpchar>::text", "<T>::varchar(1)",
			"substr(<T>, <integer> % 3, 2)"),
		with(collations, "(<text> COLLATE <C>)"),
		with(functions, "left(<T>, <integer> % 3)", "btrim(<T>)", "replace(<T>, 'a', <T>)", "concat(<T>, <A>)",
			"concat_ws('-', <T>, <integer>)", "reverse(<T>)", "lpad(<T>, 3, '*')", "split_part(<T>, ' ', 1)", "md5(<T>)",
			"initcap(<T>)", "to_char(<timestamptz>, 'YYYY-MM-DD HH24')", "regexp_replace(<T>, '[ab]+', 'x')",
			"format('%s/%L', <A>, <T>)", "encode(<bytea>, 'hex')", "to_char(<integer> % 9999 / 8.0, 'FM9G990D09PR')", "host("+someHost+")",
			"range_merge("+someRange+", "+someRange+")::text"),
		with(arrays, "(<text[]>)[1]", "array_to_string(<integer[]>, ',', '?')"),
		with(jsonValues, "(<jsonb> ->> 'a')", "jsonb_typeof(<jsonb>)"),
		with(rowValues, "ROW(<A>, <A>)::text"),
	},
	"bpchar": {always("<text>::char(3)", "<T>::char(1)")},
	"boolean": {
		always("(<text> LIKE 'a%')", "(<text> NOT LIKE '_')", "(<integer> % 2 = 0)", "<T>"),
		with(functions, "(<text> ILIKE '%B%')", "(<text> ~ '^[a-z]')", "starts_with(<text>, <text>)", "isfinite(<date>)",
			"("+someRange+" && "+someRange+")", "(numrange(<numeric>, NULL) @> <numeric>)", "(<date> <@ daterange(NULL, <date>))",
			"("+someHost+" << '10.0.0.0/26')"),
		with(arrays, "(<integer> = ANY (<integer[]>::integer[]))", "(<text> <> ALL (<text[]>::text[]))", "(<integer[]> && <integer[]>)",
			"(<text[]> @> <text[]>)", "(<bigint> > ALL (<integer[]>::integer[]))"),
		with(jsonValues, "(<jsonb> ? 'a')", "(<jsonb> @> <jsonb>)"),
		with(rowValues, "(ROW(<A>, <A>) IS NOT NULL)", "((<integer>, <text>) IN ((1, 'a'), (<integer>, <text>)))"),
	},
	"date": {
		always("(<T> + <integer> % 40)", "<timestamp>::date", "<timestamptz>::date"),
		with(functions, "to_date(to_char(<timestamp>, 'DD Mon YYYY BC'), 'DD Mon YYYY BC')"),
	},
	"timestamp": {
		always("(<T> + <interval>)", "(<date> - <interval>)", "<timestamptz>::timestamp", "date_trunc('month', <T>)"),
		with(functions, "(<timestamptz> AT TIME ZONE 'Asia/Tokyo')"),
	},
	"timestamptz": {
		always("(<T> + <interval>)", "<timestamp>::timestamptz", "<date>::timestamptz", "date_trunc('day', <T>)"),
		with(functions, "to_timestamp(to_char(<timestamp>, 'YYYY-MM-DD HH24:MI:SS.US BC'), 'YYYY-MM-DD HH24:MI:SS.US BC')"),
	},
	"interval": {
		always("(<T> + <T>)", "(-<T>)", "(<T> * 2)", "(<integer> % 5 * interval '12 hours')"),
		with(functions, "justify_hours(<T>)", "(least(greatest(<timestamp>, '2023-12-01'), '2024-12-01') - '2024-01-01')"),
	},
	"uuid":  {with(functions, "md5(<text>)::uuid")},
	"bytea": {with(functions, "(<T> || <T>)", "substr(<T>, 2)", "convert_to(<text>, 'UTF8')")},
	"integer[]": {always("ARRAY[<integer>, <integer>]", "(<T> || <integer>)", "(<T> || <T>)", "(<T>)[1:2]",
		"array_remove(<T>, <integer>)")},
	"text[]": {always("ARRAY[<text>::text]", "(<T> || <T>)", "string_to_array(<text>, ' ')", "<integer[]>::text[]")},
	"jsonb": {always("(<T> -> 'a')", "(<T> -> 0)", "to_jsonb(<integer>)", "jsonb_build_object('a', <text>)", "(<T> || <T>)",
		"jsonb_build_array(<T>, <boolean>)")},
}
