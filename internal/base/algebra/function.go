package algebra

import (
	"slices"
	"strings"

	"pgsmj/internal/base/value"
)

// FunctionKind says how a function is called. The letters are pg_proc's, and one more for operators.
type FunctionKind byte

const (
	PlainFunction     FunctionKind = 'f'
	AggregateFunction FunctionKind = 'a'
	WindowFunction    FunctionKind = 'w'
	Operator          FunctionKind = 'o'
)

// Volatility says what a function's result may depend on, in pg_proc's letters.
type Volatility byte

const (
	Immutable Volatility = 'i' // its arguments alone
	Stable    Volatility = 's' // also settings and the snapshot
	Volatile  Volatility = 'v' // anything
)

// Function describes a function, aggregate or operator. It is immutable, and there is one per signature.
type Function struct {
	OID  value.OID // in pg_proc; an operator has that of the function behind it
	Name string
	// Schema is empty for a built-in function. For a source's, it is the first schema that it was found in, and Extension
	// names the extension that it came with, if any.
	Schema, Extension string
	Kind              FunctionKind
	Args              []*value.Type // as declared; they may be polymorphic
	Result            *value.Type
	Variadic          *value.Type // the type of each further argument, which the last of Args gathers
	ArgNames          []string
	Defaults          string        // a SQL list, for the last arguments
	Outputs           []value.Field // the OUT parameters
	Modes             string        // pg_proc's letter for each parameter, in or out; empty if the outputs are all OUT, and last
	Strict            bool          // a null argument gives NULL
	ReturnsSet        bool
	Volatility        Volatility
	// Leakproof functions raise no error that depends on their arguments' values.
	Leakproof bool
	// Equality marks an operator that says whether two values sort as equal, and so can be a join key.
	Equality bool
	// Cast marks a function of one argument that a cast is implemented by.
	Cast bool
	// Template is set for a function that stands for special syntax. It is the SQL, with %s for each argument.
	Template string
	// OrderedSet marks an aggregate that is called WITHIN GROUP, and Hypothetical those of them that rank a made-up row.
	OrderedSet, Hypothetical bool
}

// BelongsToType reports whether f came with the extension that one of its argument types is named after, as citext's
// operators do. pgsmj may then know what it does.
func (f *Function) BelongsToType() bool {
	return slices.ContainsFunc(f.Args, func(t *value.Type) bool { return t.FromExtension() && t.Name == f.Extension })
}

// NativeName returns the name to choose an implementation by. A source's function may share a built-in one's name and do
// something else, so its own is qualified.
func (f *Function) NativeName() string {
	// That extension's functions depend on nothing that its source could set.
	if f.Schema == "" || f.Extension == "fuzzystrmatch" || f.BelongsToType() && !slices.ContainsFunc(f.Args, (*value.Type).Opaque) {
		return f.Name
	}
	return f.Schema + "." + f.Name
}

// Signature returns the name that the function's kernel is registered under, such as "+(int4,int8)".
func (f *Function) Signature() string {
	names := Map(f.Args, func(t *value.Type) string { return t.Name })
	return f.NativeName() + "(" + strings.Join(names, ",") + ")"
}
