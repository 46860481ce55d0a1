package postgres

import (
	"cmp"
	"fmt"
	"slices"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// The parts of describeSQL's document that are about what users and extensions define.
type (
	functionInfo struct {
		OID                           value.OID
		Schema, Name, Extension       string
		Kind, AggregateKind           string
		Volatility                    string // an aggregate has that of its least predictable part
		Body                          string // its code, if it is immutable and no extension's
		Parameters                    []parameterInfo
		Result, Variadic              value.OID
		Defaults                      string
		Strict, ReturnsSet, Leakproof bool
	}
	parameterInfo struct {
		Name, Mode string
		Type       value.OID
	}
	operatorInfo struct {
		Schema, Name, Extension string
		Args                    []value.OID
		Function                value.OID
		Merges                  bool
	}
	castInfo struct {
		From, To, Function value.OID
		Context, Method    string
	}
)

// ownFunction is what a source knows one of its functions or operators as.
type ownFunction struct {
	schema string
	code   string // the function's name, or that of the one behind the operator
	listed bool   // by --allow-function
}

func (l *loader) loadFunctions() {
	infos, functions := map[value.OID]*functionInfo{}, map[value.OID]*algebra.Function{}
	for i := range l.info.OwnFunctions {
		info := &l.info.OwnFunctions[i]
		defined := l.define(l.newFunction(info), info.Schema, info)
		infos[info.OID], functions[info.OID] = info, defined.Shared
		l.description.Notes.Comments[defined.OID] = l.info.FunctionComments[info.OID]
	}
	for _, info := range l.info.Operators {
		code := functions[info.Function]
		if code == nil {
			continue
		}
		f := &algebra.Function{
			Name: info.Name, Extension: info.Extension, Kind: algebra.Operator, Result: code.Result,
			Strict: code.Strict, ReturnsSet: code.ReturnsSet, Leakproof: code.Leakproof, Volatility: code.Volatility,
		}
		for _, arg := range info.Args {
			f.Args = append(f.Args, l.baseType(arg))
		}
		// A join compares keys in pgsmj's own order, which only an extension's operators on its own type can follow.
		f.Equality = info.Merges && info.Name == "=" && f.BelongsToType()
		l.define(f, info.Schema, infos[info.Function])
	}
	contexts := map[string]builtin.CastContext{"i": builtin.Implicit, "a": builtin.Assignment, "e": builtin.Explicit}
	for _, info := range l.info.Casts {
		from, to := l.typeOf(info.From), l.typeOf(info.To)
		cast := builtin.Cast{Context: contexts[info.Context], Function: functions[info.Function], ViaText: info.Method == "i"}
		if cast.Function != nil || cast.ViaText || info.Method == "b" && sharesForm(from, to) {
			l.description.Casts = append(l.description.Casts, catalog.Cast{From: from, To: to, Cast: cast})
		}
	}
}

// sharesForm reports whether pgsmj can apply a cast that only renames the source's bits: strings are held alike here too,
// and a source converts what is opaque.
func sharesForm(from, to *value.Type) bool {
	return from.Opaque() || to.Opaque() || from.Category == value.StringCategory && to.Category == value.StringCategory
}

// baseType returns the type that a value of a declared type has in pgsmj. The source checks a domain's constraints.
func (l *loader) baseType(oid value.OID) *value.Type {
	base, _ := l.baseOf(oid, value.NoTypmod)
	return l.typeOf(base)
}

func (l *loader) newFunction(info *functionInfo) *algebra.Function {
	f := &algebra.Function{
		Name: info.Name, Extension: info.Extension, Kind: algebra.FunctionKind(info.Kind[0]),
		Result: l.baseType(info.Result), Variadic: l.baseType(info.Variadic), Defaults: info.Defaults,
		Strict: info.Strict, ReturnsSet: info.ReturnsSet, Leakproof: info.Leakproof,
		Volatility: algebra.Volatility(info.Volatility[0]),
		OrderedSet: info.AggregateKind == "o" || info.AggregateKind == "h", Hypothetical: info.AggregateKind == "h",
	}
	for _, p := range info.Parameters { // The modes are in, out, both, variadic and table.
		f.Modes += p.Mode
		if p.Mode != "o" && p.Mode != "t" {
			f.Args, f.ArgNames = append(f.Args, l.baseType(p.Type)), append(f.ArgNames, p.Name)
		}
		if p.Mode != "i" && p.Mode != "v" {
			f.Outputs = append(f.Outputs, value.Field{Name: p.Name, Type: l.baseType(p.Type), Typmod: value.NoTypmod})
		}
	}
	for i, output := range f.Outputs {
		unnamed := fmt.Sprint("column", i+1)
		if len(f.Outputs) == 1 {
			unnamed = f.Name
		}
		f.Outputs[i].Name = cmp.Or(output.Name, unnamed)
	}
	return f
}

// define registers a function or operator in one of the source's schemas. code is what implements it.
func (l *loader) define(f *algebra.Function, schema string, code *functionInfo) catalog.Function {
	f.Schema = catalog.SchemaName(l.source.name, schema)
	register := func(behaviour string) *algebra.Function {
		registered := l.registry.Function(new(*f), behaviour)
		l.dialect.ownFunctions[registered] = ownFunction{schema, code.Name, slices.Contains(l.source.allowed, code.Name)}
		return registered
	}
	defined := catalog.Function{RemoteSchema: schema}
	if f.Extension != "" { // An extension is taken to do the same wherever it is installed.
		defined.Function = register("")
	} else {
		defined.Function = register(f.Schema)
	}
	defined.Shared = defined.Function
	if digest := l.calls.digest(code); digest != "" && f.Extension == "" {
		defined.Shared = register(digest)
	}
	if slices.Contains(l.info.Schemas, schema) {
		l.description.Functions = append(l.description.Functions, defined)
	}
	return defined
}

// functionName returns the qualified name that the source has for a function or operator, as a call writes it.
func (d *dialect) functionName(f *algebra.Function) string {
	schema := cmp.Or(d.ownFunctions[f].schema, "pg_catalog")
	if f.Kind == algebra.Operator {
		return "OPERATOR(" + algebra.QuoteName(schema) + "." + f.Name + ")"
	}
	return qualified(schema, f.Name)
}
