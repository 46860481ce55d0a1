package querygen

// textOperations are those on strings, patterns and JSON paths that pgsmj needs no source for.
var textOperations = map[string][]templates{
	"integer": {
		with(functions, "levenshtein(left(<text>, 20), left(<text>, 20))", `regexp_instr(<text>, '\w\M', 1, 1, 1)`,
			"regexp_count(<text>, '(?<=a).', 2)", "(<T>::bit(32) << 3 # <T>::bit(32))::integer", "get_byte(<bytea> || 'a'::bytea, 0)",
			"ascii(convert_from(convert_to(<text>, 'UTF8'), 'LATIN1'))"),
	},
	"text": {
		with(functions, `regexp_replace(<T>, '(.*?)(\w+)(?!b)', '\2\1')`, `regexp_replace(<T>, '(.)\1', '-', 1, 0, 'i')`,
			"substring(<T> SIMILAR '_#\"%#\"' ESCAPE '#')", "normalize(<T>, NFD)"),
		with(jsonValues, "jsonb_pretty(<jsonb>)", "json_strip_nulls(<jsonb>::json)::text"),
	},
	"boolean": {
		with(functions, `(<text> ~* '^[É-Ë]|\m[[:alpha:]]\M')`, "(<text> IS NFD NORMALIZED)"),
		with(jsonValues, "(<jsonb> @? '$.b[*] ? (@ starts with \"a\")')", "(<jsonb> @@ 'strict $.a > 1')",
			"jsonb_path_exists(<jsonb>, '$.** ? (@ == $v)', jsonb_build_object('v', <integer>))"),
	},
	"jsonb": {
		always("jsonb_path_query_first(<T>, '$.a')", "jsonb_path_query_array(<T>, '$[*] ? (@ * 2 > 2 || @ like_regex \"^b\" flag \"i\")')",
			"jsonb_path_query_array(<T>, '$.**.type()')", "jsonb_insert(jsonb_build_array(<T>), '{0}', <T>, <boolean>)"),
	},
}

func init() {
	for name, added := range textOperations {
		operations[name] = append(operations[name], added...)
	}
}
