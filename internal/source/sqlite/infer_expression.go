package sqlite

import (
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// An expression's type is written as a column would be declared.
const (
	unknown     = ""
	alwaysNull  = "NULL"
	anyValue    = "ANY" // text and other things
	integerType = "INTEGER"
	realType    = "REAL"
	numberType  = "NUMERIC" // integers and reals
	textType    = "TEXT"
	blobType    = "BLOB"
)

// resultTypes has the functions whose results do not depend on their arguments' types. The date functions return text, as in SQLite.
var resultTypes = byWord(map[string]string{
	integerType: `count length octet_length instr unicode sign random like glob row_number rank dense_rank ntile
		json_array_length json_valid json_error_position`,
	realType: `avg total round julianday percent_rank cume_dist pi degrees radians exp ln log log2 log10 pow power sqrt mod
		sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh`,
	textType: `char concat concat_ws format printf hex lower upper trim ltrim rtrim replace quote typeof unistr group_concat string_agg
		date time datetime strftime timediff json json_array json_object json_group_array json_group_object json_insert json_patch
		json_pretty json_quote json_remove json_replace json_set json_type`,
	blobType: "randomblob zeroblob unhex",
})

func byWord(words map[string]string) map[string]string {
	types := map[string]string{}
	for declaration, list := range words {
		for word := range strings.FieldsSeq(list) {
			types[word] = declaration
		}
	}
	return types
}

// expression looks for the operators that bind least tightly first, since one of those gives the result.
func (s *scope) expression(e tokens) string {
	arithmetic := []string{"+", "-", "*", "/", "%"}
	switch {
	case len(e) == 0:
		return unknown
	case e.has("OR", "AND", "NOT", "=", "==", "<>", "!=", "<", "<=", ">", ">=", "IS", "IN", "BETWEEN", "ISNULL", "NOTNULL", "EXISTS", "&", "|", "<<", ">>"),
		len(e) > 2 && e[1:len(e)-1].has("LIKE", "GLOB", "REGEXP"):
		return integerType
	case e[0].is("+") && !e[1:].has(arithmetic...):
		return s.expression(e[1:])
	case e.has(arithmetic...):
		return computedFrom(lists.Map(e.split(arithmetic...), s.expression)...)
	case e.has("->>"):
		return unknown
	case e.has("||", "->"):
		return textType
	case e[0].is("~"):
		return integerType
	}
	e, _ = e.cut("COLLATE")
	return s.operand(e)
}

func (s *scope) operand(e tokens) string {
	switch first := e.at(0); {
	case first.kind == numberToken:
		return numberLiteral(first.text)
	case first.kind == stringToken && len(e) == 1, first.is("CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP"):
		return textType
	case first.kind == blobToken:
		return blobType
	case first.is("NULL"):
		return alwaysNull
	case first.kind == caseToken:
		return s.caseResult(first.inner)
	case isQuery(first.inner):
		return append(s.query(first.inner), output{})[0].declaration
	case first.kind == parenthesized:
		return s.expression(first.inner)
	case first.is("CAST"):
		_, target := e.at(1).inner.cut("AS")
		return affinity(target)
	case e.at(1).kind == parenthesized:
		return s.call(strings.ToLower(first.text), e[1].inner)
	case isReference(e):
		return s.reference(e)
	}
	return unknown
}

func numberLiteral(text string) string {
	if _, err := strconv.ParseInt(text, 10, 64); err == nil || strings.ContainsAny(text, "xX") {
		return integerType
	}
	return realType
}

func (s *scope) reference(e tokens) string {
	name := e.last()
	declaration, found := s.column(e.at(len(e)-3).text, name.text)
	switch {
	case found:
		return declaration
	case name.is("rowid", "oid", "_rowid_", "TRUE", "FALSE"):
		return integerType
	case name.kind == quotedToken: // SQLite takes it for a string.
		return textType
	}
	return unknown
}

func (s *scope) caseResult(branches tokens) string {
	result := alwaysNull
	for _, branch := range branches.split("WHEN") {
		_, results := branch.cut("THEN")
		for _, e := range results.split("ELSE") {
			result = common(result, s.expression(e))
		}
	}
	return result
}

// affinity returns what CAST makes of a value.
func affinity(target tokens) string {
	name := strings.ToUpper(strings.Join(lists.Map(target, func(t token) string { return t.text }), " "))
	mentions := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case mentions("INT"):
		return integerType
	case mentions("CHAR", "CLOB", "TEXT"):
		return textType
	case mentions("BLOB"):
		return blobType
	case mentions("REAL", "FLOA", "DOUB"):
		return realType
	}
	return numberType
}

func (s *scope) call(name string, list tokens) string {
	if declaration, found := resultTypes[name]; found {
		return declaration
	}
	if list.at(0).is("DISTINCT", "ALL") {
		list = list[1:]
	}
	args := lists.Map(list.split(","), s.expression)
	if name == "unixepoch" {
		if slices.ContainsFunc(list, func(t token) bool { return strings.HasPrefix(strings.ToLower(t.text), "subsec") }) {
			return realType
		}
		return integerType
	}
	if len(args) == 0 {
		return unknown
	}
	switch name {
	case "sum", "abs", "ceil", "ceiling", "floor", "trunc":
		return computedFrom(args[0])
	case "min", "max", "coalesce", "ifnull":
		return common(args...)
	case "nullif", "first_value", "last_value", "nth_value", "likely", "unlikely", "likelihood":
		return args[0]
	case "lag", "lead": // The second argument is the distance.
		return common(slices.Delete(args, 1, min(2, len(args)))...)
	case "iif", "if":
		results := []string{args[len(args)-1]}
		for i := 1; i < len(args); i += 2 {
			results = append(results, args[i])
		}
		return common(results...)
	case "substr", "substring":
		if typeOf(args[0]) == value.Bytea {
			return blobType
		}
		return anyValue // A text column may hold blobs.
	}
	return unknown
}

// computedFrom returns the type of arithmetic on some operands. SQLite makes a number of any value.
func computedFrom(operands ...string) string {
	types := lists.Map(operands, typeOf)
	switch {
	case slices.Contains(types, value.Float8):
		return realType
	case slices.ContainsFunc(types, func(t *value.Type) bool { return t != value.Int8 && t != value.Bool }):
		return numberType
	}
	return integerType
}

// common returns the type that holds the values of some others.
func common(declarations ...string) string {
	result := alwaysNull
	for _, declaration := range declarations {
		result = commonOfTwo(result, declaration)
	}
	return result
}

func commonOfTwo(a, b string) string {
	types := []*value.Type{typeOf(a), typeOf(b)}
	areAmong := func(among ...*value.Type) bool {
		return slices.Contains(among, types[0]) && slices.Contains(among, types[1])
	}
	switch {
	case a == alwaysNull || a == b:
		return b
	case b == alwaysNull:
		return a
	case a == unknown || b == unknown:
		return unknown
	case slices.Contains(types, value.Bytea):
		return blobType
	case areAmong(value.Text) && mappingOf(a) != mappingOf(b):
		return anyValue
	case types[0] == types[1]:
		return a
	case types[0] == value.Numeric && areAmong(value.Bool, value.Int8, value.Numeric, value.Float8):
		return a
	case areAmong(value.Bool, value.Int8, value.Numeric, value.Float8):
		return computedFrom(a, b)
	case areAmong(value.Date, value.Timestamp):
		return "TIMESTAMP"
	case areAmong(value.Date, value.Timestamp, value.TimestampTZ):
		return "TIMESTAMPTZ"
	}
	return anyValue
}
