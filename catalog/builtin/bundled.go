package builtin

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// firstBundledOID is past those of all built-in functions, so that no source is taken to have a bundled one.
const firstBundledOID = 10_000

// bundled has the functions and operators of PostgreSQL's extensions that pgsmj offers by itself.
var bundled = func() []*algebra.Function {
	text, integer := value.Text, value.Int4
	functions := []*algebra.Function{
		{Name: "levenshtein", Kind: algebra.PlainFunction, Args: []*value.Type{text, text}, Result: integer},
		{Name: "levenshtein", Kind: algebra.PlainFunction, Args: []*value.Type{text, text, integer, integer, integer}, Result: integer},
		{Name: "similarity", Kind: algebra.PlainFunction, Args: []*value.Type{text, text}, Result: value.Float4},
		{Name: "unaccent", Kind: algebra.PlainFunction, Args: []*value.Type{text}, Result: text},
		{Name: "<->", Kind: algebra.Operator, Args: []*value.Type{text, text}, Result: value.Float4},
		{Name: "%", Kind: algebra.Operator, Args: []*value.Type{text, text}, Result: value.Bool, Volatility: algebra.Stable},
	}
	for i, f := range functions {
		f.OID, f.Strict = firstBundledOID+value.OID(i), true
		if f.Volatility == 0 {
			f.Volatility = algebra.Immutable
		}
	}
	return functions
}()

// Bundled returns the functions or operators with a name that pgsmj offers in place of an extension.
func Bundled(name string) []*algebra.Function {
	return lists.Filter(bundled, func(f *algebra.Function) bool { return f.Name == name })
}

// IsBundled reports whether f is one of those.
func IsBundled(f *algebra.Function) bool { return slices.Contains(bundled, f) }
