package querygen

import (
	"slices"
	"strings"
)

// dataType is a type of expression. Text has one for each collation, which keeps two collations from meeting.
type dataType struct {
	name      string
	collation string
	feature   Feature
	values    []string // the earlier ones are used most, so that joins match
	modified  []string // other ways to declare a column
	respell   string   // turns equal values into identical ones, if they can differ
	narrower  []string // the types that convert to this one implicitly
	distances []string // offsets for a RANGE frame
	noMinMax  bool
}

var (
	smallNumbers = []string{"1", "2", "0", "3", "-1", "5"}
	floats       = []string{"1", "0", "-0", "2", "0.5", "NaN", "1.5", "0.1", "-1", "Infinity", "-Infinity"}
	words        = []string{"a", "B", "", "b", "A", "ab", "a ", "é", "a b", "10", "9", "_x", "Z", "it's", `\%`, "日本"}
	varchars     = []string{"varchar", "varchar(8)"}
	spans        = []string{"'1 day'", "'0'", "'36 hours'", "'1 mon'"}
)

// The time of day 02:30 is avoided: where a zone skips it, equality with timestamptz is not transitive.
var dataTypes = []*dataType{
	{name: "integer", values: append(slices.Clip(smallNumbers), "2147483647", "-2147483648"),
		narrower: []string{"smallint"}, distances: []string{"1", "0", "2"}},
	{name: "smallint", values: append(slices.Clip(smallNumbers), "32767", "-32768"), distances: []string{"1", "3"}},
	{name: "bigint", values: append(slices.Clip(smallNumbers), "4294967297", "9223372036854775807", "-9223372036854775808"),
		narrower: []string{"integer", "smallint"}, distances: []string{"1", "2"}},
	{name: "numeric", values: []string{
		"1", "1.0", "2", "0", "1.50", "1.5", "0.00", "-1", "NaN", "2.125", "0.1", "Infinity", "-Infinity",
		"9223372036854775808", "0.00000000000000000000001",
	}, modified: []string{"numeric(24,0)", "numeric(26,2)", "numeric(40,10)"}, respell: "trim_scale(%s)",
		narrower: []string{"integer", "bigint"}, distances: []string{"1", "0.5"}},
	{name: "real", values: floats, respell: "(%s + 0::real)", distances: []string{"1", "0.5"}},
	{name: "float8", values: floats, respell: "(%s + 0)", narrower: []string{"real"}, distances: []string{"1", "0.5"}},
	{name: "text", values: words, modified: varchars},
	{name: "text", collation: `"C"`, feature: collations, values: words, modified: varchars, narrower: []string{"text"}},
	{name: "text", collation: "english", feature: collations, values: words, narrower: []string{"text"}},
	{name: "text", collation: `"und-x-icu"`, feature: collations, values: words, narrower: []string{"text"}},
	{name: "bpchar", values: []string{"a", "a ", "B", "", " ", "b", "é"}, modified: []string{"char(2)", "char(4)"},
		respell: "%s::text::bpchar"},
	{name: "citext", feature: twins, values: []string{"a", "A", "B", "b", "", "Ab", "aB"}, respell: "lower(%s::text)::citext", noMinMax: true},
	{name: "boolean", values: []string{"true", "false"}, noMinMax: true},
	{name: "date", values: []string{
		"2024-01-01", "2024-01-02", "2024-02-29", "1999-12-31", "2024-03-10", "infinity", "-infinity", "0044-03-15 BC",
	}, distances: spans},
	{name: "timestamp", values: []string{
		"2024-01-01", "2024-01-02", "2024-01-01 12:00:00.25", "2024-11-03 01:45", "1999-12-31 23:59:59.999999",
		"infinity", "-infinity",
	}, modified: []string{"timestamp(0)"}, narrower: []string{"date"}, distances: spans},
	{name: "timestamptz", values: []string{
		"2024-01-01 00:00+00", "2024-01-01 00:00-05", "2024-01-01 05:30+05:30", "2024-03-09 17:00+00",
		"2024-11-03 05:45+00", "2024-11-03 06:45+00", "infinity", "-infinity",
	}, narrower: []string{"date", "timestamp"}, distances: spans},
	{name: "interval", values: []string{
		"1 day", "24 hours", "0", "1 mon", "30 days", "-1 day", "1 day -24 hours", "1 year 00:00:01.5",
	}, respell: "justify_interval(%s)", distances: spans},
	{name: "uuid", values: []string{
		"00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
		"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12", "ffffffff-ffff-ffff-ffff-ffffffffffff",
	}, noMinMax: true},
	{name: "bytea", values: []string{`\x`, `\x00`, `\x61`, `\x0000`, `\x00ff`, `\xff`}, noMinMax: true},
	{name: "mood", feature: enums, values: []string{"sad", "ok", "happy"}},
	{name: "integer[]", feature: arrays, values: []string{
		"{1}", "{1,2}", "{}", "{2,1,2}", "{1,NULL}", "{NULL}", "[0:1]={1,2}",
	}},
	{name: "text[]", feature: arrays, values: []string{"{a}", "{a,B}", "{}", "{B}", `{"",NULL}`, `{"a b",é}`}},
	{name: "jsonb", feature: jsonValues, values: []string{
		`{"a": 1}`, `{"a": 2, "b": [1, "a"]}`, `1`, `"a"`, `null`, `[]`, `{}`, `[1, 2]`, `true`, `"B"`, `{"a": null}`,
	}, noMinMax: true},
}

var (
	integer = typeNamed("integer")
	bigint  = typeNamed("bigint")
	numeric = typeNamed("numeric")
	float8  = typeNamed("float8")
	text    = typeNamed("text")
	boolean = typeNamed("boolean")
)

func typeNamed(name string) *dataType {
	return dataTypes[slices.IndexFunc(dataTypes, func(t *dataType) bool { return t.name == name })]
}

// crossComparable lists the types that have an equality, though neither stands in for the other here.
var crossComparable = []string{"float8 integer", "float8 numeric", "real smallint", "text bpchar"}

func (t *dataType) accepts(other *dataType) bool {
	return t == other || other.collation == "" && slices.Contains(t.narrower, other.name)
}

func (t *dataType) comparesWith(other *dataType) bool {
	return t.accepts(other) || other.accepts(t) || slices.Contains(crossComparable, t.name+" "+other.name)
}

func (t *dataType) value(d roller) string {
	return t.values[min(d.roll(len(t.values)), d.roll(len(t.values)))]
}

func quote(value string) string { return "'" + strings.ReplaceAll(value, "'", "''") + "'" }
