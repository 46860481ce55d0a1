package system

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// languages has PostgreSQL's OIDs.
var languages = []object{{oid: 12, name: "internal"}, {oid: 13, name: "c"}, {oid: 14, name: "sql"}}

func init() {
	contents["pg_proc"] = writeFunctions
	contents["pg_language"] = func(_ *View, w *Writer) {
		for _, language := range languages {
			w.Row().OID("oid", language.oid).Text("lanname", language.name).OID("lanowner", ownerOID)
		}
	}
}

// parameter is one of a function's, in or out.
type parameter struct {
	name string
	mode byte // pg_proc's letter
	*value.Type
}

func (p parameter) isInput() bool { return p.mode != 'o' && p.mode != 't' }

func parameters(f *algebra.Function) []parameter {
	modes := []byte(f.Modes)
	if f.Modes == "" {
		modes = []byte(strings.Repeat("i", len(f.Args)) + strings.Repeat("o", len(f.Outputs)))
		if f.Variadic != nil {
			modes[len(f.Args)-1] = 'v'
		}
	}
	list, in, out := make([]parameter, len(modes)), 0, 0
	for i, mode := range modes {
		p := &list[i]
		p.mode = mode
		if mode != 'i' && mode != 'v' {
			p.name, p.Type = f.Outputs[out].Name, f.Outputs[out].Type
			out++
		}
		if p.isInput() {
			p.Type = f.Args[in]
			if in < len(f.ArgNames) {
				p.name = f.ArgNames[in]
			}
			in++
		}
	}
	return list
}

func functionSchema(f *algebra.Function) string {
	if f.Schema == "" && strings.HasPrefix(f.Name, "_pg_") {
		return "information_schema"
	}
	return cmp.Or(f.Schema, "pg_catalog")
}

func writeFunctions(v *View, w *Writer) {
	const setRows = 1000
	for f := range each(v, functions) {
		var inputs, all []value.OID
		var modes []byte
		var names []string
		for _, p := range parameters(f) {
			all, modes, names = append(all, p.OID), append(modes, p.mode), append(names, p.name)
			if p.isInput() {
				inputs = append(inputs, p.OID)
			}
		}
		w.Row().OID("oid", f.OID).Text("proname", f.Name).OID("pronamespace", schemaOID(v.Catalog, functionSchema(f))).
			OID("proowner", ownerOID).OID("prolang", languages[0].oid).Text("prosrc", f.Name).float("procost", 1).
			float("prorows", float64(setRows*value.Truth(f.ReturnsSet))).letter("prokind", byte(f.Kind)).
			Bool("proleakproof", f.Leakproof).Bool("proisstrict", f.Strict).Bool("proretset", f.ReturnsSet).
			letter("provolatile", byte(f.Volatility)).letter("proparallel", 's').count("pronargs", len(inputs)).
			count("pronargdefaults", len(splitList(f.Defaults))).TextOrNull("proargdefaults", f.Defaults).
			OID("prorettype", f.Result.OID).Array("proargtypes", Numbers(inputs))
		if f.Variadic != nil {
			w.OID("provariadic", f.Variadic.OID)
		}
		if strings.Trim(string(modes), "i") != "" {
			w.Array("proallargtypes", Numbers(all)).Array("proargmodes", Numbers(modes))
		}
		if strings.Join(names, "") != "" {
			w.Array("proargnames", Texts(names))
		}
	}
}

func writeRoutines(v *View, w *Writer) {
	for f := range each(v, functions) {
		schema := functionSchema(f)
		v.writeName(w.Row(), [3]string{"routine_catalog", "routine_schema", "routine_name"}, schema, f.Name)
		v.writeName(w, [3]string{"specific_catalog", "specific_schema", "specific_name"}, schema, fmt.Sprint(f.Name, "_", f.OID))
		v.writeName(w, [3]string{"type_udt_catalog", "type_udt_schema", "type_udt_name"}, f.Result.Schema, f.Result.Name).
			Text("data_type", standardType(f.Result)).yesNo("is_deterministic", f.Volatility == algebra.Immutable).
			yesNo("is_null_call", f.Strict)
		if f.Kind == algebra.PlainFunction {
			w.Text("routine_type", "FUNCTION")
		}
	}
}

func (v *View) parameterText(p parameter) string {
	text := map[byte]string{'o': "OUT ", 'b': "INOUT ", 'v': "VARIADIC "}[p.mode]
	if p.name != "" {
		text += algebra.QuoteName(p.name) + " "
	}
	return text + v.typeName(p.Type)
}

// functionArguments writes the parameter list of CREATE FUNCTION.
func (v *View) functionArguments(f *algebra.Function, withDefaults bool) string {
	var list []string
	defaults, remaining := splitList(f.Defaults), len(f.Args)
	for _, p := range slices.DeleteFunc(parameters(f), func(p parameter) bool { return p.mode == 't' }) {
		text := v.parameterText(p)
		if p.isInput() {
			if withDefaults && remaining <= len(defaults) {
				text += " DEFAULT " + defaults[len(defaults)-remaining]
			}
			remaining--
		}
		list = append(list, text)
	}
	return strings.Join(list, ", ")
}

// functionResult writes what follows RETURNS.
func (v *View) functionResult(f *algebra.Function) string {
	columns := lists.Map(lists.Filter(parameters(f), func(p parameter) bool { return p.mode == 't' }), v.parameterText)
	result := v.typeName(f.Result)
	switch {
	case len(columns) > 0:
		return "TABLE(" + strings.Join(columns, ", ") + ")"
	case f.ReturnsSet:
		return "SETOF " + result
	}
	return result
}

// splitList splits SQL at the commas that are outside quotes and brackets.
func splitList(sql string) (items []string) {
	depth, start, quote := 0, 0, rune(0)
	for i, c := range sql {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(sql[start:i])), i+1
		}
	}
	if last := strings.TrimSpace(sql[start:]); last != "" {
		items = append(items, last)
	}
	return items
}
