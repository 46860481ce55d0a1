package kernel_test

import (
	"slices"
	"strings"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// stringCall runs a kernel on one row of arguments in text form. Its result is text, or an error's SQLSTATE.
type stringCall struct {
	signature string
	collation *collate.Collation
	args      []string
	want      string
}

func (c stringCall) run(types []*value.Type, result *value.Type) (string, error) {
	site := &kernel.Site{
		Env:       &kernel.Env{Settings: &value.Settings{}},
		Collation: c.collation, Args: types, Result: result, Arena: new(value.Arena),
	}
	var args []*value.Vector
	for i, typ := range types {
		args = append(args, value.NewVector(typ, 1))
		if err := typ.Codec.ParseText(args[i], 0, []byte(c.args[i]), site.Settings); err != nil {
			return "", err
		}
	}
	run, err := kernel.Lookup(c.signature)(site)
	if err != nil {
		return "", err
	}
	out := value.NewVector(result, 1)
	if err := run(args, out, []int32{0}); err != nil {
		return "", err
	}
	return string(result.Codec.AppendText(nil, out, 0, site.Settings)), nil
}

// checkStringCalls gives polymorphic arguments the actual type.
func checkStringCalls(t *testing.T, actual *value.Type, calls []stringCall) {
	t.Helper()
	functions := map[string]*algebra.Function{}
	for _, f := range slices.Concat(builtin.AllFunctions(), builtin.AllOperators()) {
		functions[f.Signature()] = f
	}
	for _, c := range calls {
		f := functions[c.signature]
		types := slices.Clone(f.Args)
		for i, typ := range types {
			if strings.HasPrefix(typ.Name, "any") {
				types[i] = actual
			}
		}
		got, err := c.run(types, f.Result)
		if err != nil {
			got = string(pgerr.From(err).Code)
		}
		if got != c.want {
			t.Errorf("%s of %.30q: got %.30q (%v), want %q", c.signature, c.args, got, err, c.want)
		}
	}
}

func TestStringKernelsFollowCollation(t *testing.T) {
	english := &collate.Collation{Spec: collate.Spec{Provider: collate.ICU, Locale: "en"}}
	caseless := &collate.Collation{
		Spec: collate.Spec{Provider: collate.ICU, Locale: "und-u-ks-level2", Nondeterministic: true},
	}
	missing := &collate.Collation{Spec: collate.Spec{Provider: collate.Libc, Locale: "xx_NOWHERE.UTF-8"}}
	checkStringCalls(t, nil, []stringCall{
		{"<(text,text)", english, []string{"a", "B"}, "t"},
		{"<(name,text)", english, []string{"a", "B"}, "t"},
		{"=(text,text)", english, []string{"a", "A"}, "f"},
		{"upper(text)", english, []string{"Straße"}, "STRASSE"},
		{"~~*(text,text)", english, []string{"ÉMILE", "é%e"}, "t"},

		{"=(text,text)", caseless, []string{"a", "A"}, "t"},
		{"<>(bpchar,bpchar)", caseless, []string{"a ", "A"}, "f"},
		{"~~(text,text)", caseless, []string{"a", "a"}, "0A000"},
		{"~~*(text,text)", caseless, []string{"a", "a"}, "0A000"},
		{"starts_with(text,text)", caseless, []string{"a", ""}, "0A000"},
		{"strpos(text,text)", caseless, []string{"a", "A"}, "0A000"},
		{"strpos(text,text)", caseless, []string{"a", ""}, "1"},
		{"replace(text,text,text)", caseless, []string{"a", "A", "b"}, "0A000"},
		{"split_part(text,text,int4)", caseless, []string{"a", "A", "1"}, "0A000"},

		{"=(text,text)", missing, []string{"a", "a"}, "t"},
		{"<(text,text)", missing, []string{"a", "b"}, "0A000"},
		{"lower(text)", missing, []string{"a"}, "0A000"},

		{"=(text,text)", nil, []string{"a", "a"}, "42P22"},
		{"lower(text)", nil, []string{"a"}, "42P22"},
		{"strpos(text,text)", nil, []string{"a", "a"}, "42P22"},
		{"~~*(text,text)", nil, []string{"a", "a"}, "42P22"},
		{"~~(text,text)", nil, []string{"a", "a"}, "t"},
	})
}

func TestPaddingIsLostOnlyByCasts(t *testing.T) {
	checkStringCalls(t, value.Bpchar, []stringCall{
		{"||(anynonarray,text)", collate.C, []string{"a  ", "b"}, "ab"},
		{"quote_literal(anyelement)", collate.C, []string{"a  "}, "'a'"},
		{"concat(any)", collate.C, []string{"a  "}, "a  "},
	})
}

func TestStringKernelsAtTheirLimits(t *testing.T) {
	long := strings.Repeat("a", 40000)
	checkStringCalls(t, nil, []stringCall{
		{"repeat(text,int4)", collate.C, []string{"a", "1073741820"}, "54000"},
		{"repeat(text,int4)", collate.C, []string{"", "2147483647"}, ""},
		{"lpad(text,int4)", collate.C, []string{"a", "268435455"}, "54000"},
		{"rpad(text,int4,text)", collate.C, []string{"a", "2147483647", ""}, "a"},
		{"replace(text,text,text)", collate.C, []string{long, "a", long}, "54000"},
		{"bpchar(bpchar,int4,bool)", collate.C, []string{"a", "2147483647", "f"}, "XX000"},
		{"bpchar(char)", nil, []string{`\351`}, "0A000"},
		// Backtracking over every % would never finish.
		{"~~(text,text)", collate.C, []string{long, strings.Repeat("%a", 100) + "%a_b"}, "f"},
	})
}

func TestKernelsAtTheEdgesOfTheirTypes(t *testing.T) {
	checkStringCalls(t, nil, []stringCall{
		{"+(int2,int2)", nil, []string{"32767", "1"}, "22003"},
		{"+(int2,int4)", nil, []string{"32767", "1"}, "32768"},
		{"/(int8,int8)", nil, []string{"-9223372036854775808", "-1"}, "22003"},
		{"%(int4,int4)", nil, []string{"1", "0"}, "22012"},
		{"*(float8,float8)", nil, []string{"1e-200", "1e-200"}, "22003"},
		{"int4(float8)", nil, []string{"2.5"}, "2"},
		{"int4(numeric)", nil, []string{"2.5"}, "3"},
		{"+(date,int4)", nil, []string{"2024-02-28", "2"}, "2024-03-01"},
		{"overlay(text,text,int4,int4)", collate.C, []string{"abc", "x", "2147483647", "1"}, "22003"},
		{"regexp_replace(text,text,text,text)", collate.C, []string{"a1b22", `\d+`, "-", "g"}, "a-b-"},
	})
}
