// Package builtin describes PostgreSQL's built-in types, casts, operators and functions.
//
// The CSV files are facts read from a PostgreSQL 17 server's catalogs. Resolving names against them, and not against
// what pgsmj implements, gives every expression PostgreSQL's types, and lets an error tell what does not exist from what
// is not supported.
package builtin

//go:generate go run ./generate

import (
	"cmp"
	"maps"
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

// CastContext says where a cast may be applied unasked. Each context allows the casts of those before it.
type CastContext uint8

const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// Cast is a conversion that pg_cast lists. With no Function and not ViaText, the two types have one representation.
type Cast struct {
	Context  CastContext
	Function *algebra.Function
	ViaText  bool
}

type tables struct {
	typesByName map[string]*value.Type
	typesByOID  map[value.OID]*value.Type
	casts       map[[2]*value.Type]Cast
	functions   map[string][]*algebra.Function
	operators   map[string][]*algebra.Function
	storage     map[*value.Type]Storage
}

var all = load()

// Storage is what pg_type says of how PostgreSQL holds a type's values.
type Storage struct {
	Kind, Alignment, Strategy byte
	ByValue                   bool
	// The functions for the type's text, its binary form, its modifier and its subscripts.
	Input, Output, Receive, Send, ModifierIn, ModifierOut, Subscript value.OID
}

// StorageOf returns a built-in type's Storage.
func StorageOf(t *value.Type) Storage { return all.storage[t] }

// AllTypes returns the types, in order of OID.
func AllTypes() []*value.Type {
	return slices.SortedFunc(maps.Values(all.typesByOID), func(a, b *value.Type) int { return cmp.Compare(a.OID, b.OID) })
}

// AllFunctions returns the functions, aggregates and window functions, in order of OID.
func AllFunctions() []*algebra.Function {
	functions := slices.Concat(slices.Collect(maps.Values(all.functions))...)
	slices.SortFunc(functions, func(a, b *algebra.Function) int { return cmp.Compare(a.OID, b.OID) })
	return functions
}

// Keywords returns each of the grammar's keywords, its category, and "t" if it can be a label without AS.
func Keywords() [][]string { return rows("keywords.csv") }

// TypeNamed returns the type with a pg_type name, or nil.
func TypeNamed(name string) *value.Type { return all.typesByName[name] }

// TypeWithOID returns the type with an OID, or nil.
func TypeWithOID(oid value.OID) *value.Type { return all.typesByOID[oid] }

// FindCast returns the cast between two types. The cast from a type to itself applies a type modifier.
func FindCast(from, to *value.Type) (Cast, bool) {
	cast, found := all.casts[[2]*value.Type{from, to}]
	return cast, found
}

// Functions returns the functions, aggregates and window functions with a name. The caller must not change the list.
func Functions(name string) []*algebra.Function { return all.functions[name] }

// AllOperators returns every operator, in the order of their names.
func AllOperators() (operators []*algebra.Function) {
	for _, name := range slices.Sorted(maps.Keys(all.operators)) {
		operators = append(operators, all.operators[name]...)
	}
	return operators
}

// Operators returns the operators with a name. The caller must not change the list.
func Operators(name string) []*algebra.Function { return all.operators[name] }

// Exact returns the function or operator with exactly these argument types, or nil.
func Exact(name string, args ...*value.Type) *algebra.Function {
	takesArgs := func(f *algebra.Function) bool { return slices.Equal(f.Args, args) }
	return cmp.Or(lists.Find(all.operators[name], takesArgs), lists.Find(all.functions[name], takesArgs))
}

// Call returns a call of the function or operator that takes exactly the arguments' types, which are not text.
func Call(name string, args ...*algebra.Expr) *algebra.Expr {
	return algebra.NewCall(Exact(name, algebra.TypesOf(args)...), args...)
}

// CountRows returns count(*).
func CountRows() *algebra.Expr { return algebra.NewAggregate(Exact("count"), value.Int8) }
