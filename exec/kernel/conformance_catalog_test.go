//go:build !serverless

package kernel_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/value"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// catalogFunction is a function or an operator as the server's catalog declares it.
type catalogFunction struct {
	signature string
	name      string // in pg_proc
	symbol    string // of an operator
	args      []*value.Type
	result    *value.Type
	strict    bool
	variadic  bool
	// returnsSet is set for a generator, whose result is then an array of the first few values that it yields.
	returnsSet bool
	// unrepeatable is set if two servers, or two calls, need not agree: random(), now().
	unrepeatable bool
}

const catalogFunctionsQuery = `
	WITH callable(symbol, args, implementation) AS (
		SELECT NULL::name, proargtypes::oid[], oid FROM pg_proc WHERE prokind = 'f'
		UNION ALL
		SELECT oprname, array_remove(ARRAY[oprleft, oprright], 0::oid), oprcode FROM pg_operator
	)
	SELECT coalesce(symbol, ''), proname,
		(SELECT coalesce(string_agg(typname, ',' ORDER BY n), '')
			FROM unnest(args) WITH ORDINALITY AS arg(oid, n) JOIN pg_type USING (oid)),
		result.typname, proisstrict, provariadic <> 0, provolatile = 'v' OR provolatile = 's' AND pronargs = 0, proretset
	FROM callable JOIN pg_proc p ON p.oid = implementation JOIN pg_type result ON result.oid = prorettype
	WHERE pronamespace = 'pg_catalog'::regnamespace`

func readCatalogFunctions(t *testing.T) map[string]catalogFunction {
	t.Helper()
	functions := map[string]catalogFunction{}
	for _, row := range pgtest.Query(t, pgtest.Connect(t), catalogFunctionsQuery) {
		f := catalogFunction{
			signature: row[1] + "(" + row[2] + ")", symbol: row[0], name: row[1], result: typeCalled(row[3]),
			strict: row[4] == "t", variadic: row[5] == "t", unrepeatable: row[6] == "t", returnsSet: row[7] == "t",
		}
		if f.symbol != "" {
			f.signature = f.symbol + "(" + row[2] + ")"
		}
		for name := range strings.FieldsFuncSeq(row[2], func(r rune) bool { return r == ',' }) {
			f.args = append(f.args, typeCalled(name))
		}
		functions[f.signature] = f
	}
	return functions
}

// typeCalled returns the built-in type of that name, or else an opaque one.
func typeCalled(name string) *value.Type {
	return cmp.Or(builtin.TypeNamed(name), &value.Type{Name: name, SQLName: name})
}

// expression returns the SQL that calls f.
func (f catalogFunction) expression(args []string) string {
	if last := len(args) - 1; f.symbol == "" && f.variadic && f.args[last].IsArray() {
		args = append(args[:last:last], "VARIADIC "+args[last])
	}
	switch {
	case f.returnsSet:
		return fmt.Sprintf("ARRAY(SELECT pg_catalog.%q(%s) LIMIT %d)", f.name, strings.Join(args, ", "), generatedLimit)
	case f.symbol == "":
		return fmt.Sprintf("pg_catalog.%q(%s)", f.name, strings.Join(args, ", "))
	case len(args) == 1:
		return f.symbol + " " + args[0]
	}
	return args[0] + " " + f.symbol + " " + args[1]
}

func isPolymorphic(typ *value.Type) bool {
	return slices.Contains([]string{"any", "anyelement", "anynonarray", "anycompatible", "anycompatiblenonarray"}, typ.Name)
}

// instances returns f with actual types for its polymorphic ones, and one to three arguments for its variadic one.
func (f catalogFunction) instances() (instances []catalogFunction) {
	instances = f.containerInstances()
	if instances != nil {
		return instances
	}
	if !slices.ContainsFunc(f.args, isPolymorphic) {
		return []catalogFunction{f}
	}
	actual := []*value.Type{value.Text, value.Int4, value.Bool, value.Numeric, value.Float8, value.TimestampTZ}
	actual = slices.DeleteFunc(actual, (*value.Type).Opaque)
	for i, typ := range actual {
		instance := f
		instance.args = slices.Clone(f.args)
		for position := range f.args {
			if isPolymorphic(f.args[position]) {
				instance.args[position] = typ
			}
		}
		if isPolymorphic(f.result) {
			instance.result = typ
		} else if f.result.Name == "anyarray" {
			instance.result = typ.Array
		}
		for extra := 1; f.variadic && extra <= i%3; extra++ {
			instance.args = append(instance.args, actual[(i+extra)%len(actual)])
		}
		instances = append(instances, instance)
	}
	return instances
}
