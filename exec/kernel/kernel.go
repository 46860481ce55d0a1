// Package kernel implements built-in functions, operators and casts over column vectors.
//
// Each is registered under its signature in PostgreSQL's catalog: the operator's symbol or the function's name, and the
// declared argument types, as in "+(int4,int8)" or "length(text)". A cast is the function that pg_cast names:
// "int4(numeric)", or "numeric(numeric,int4)" to apply a type modifier. Kernels know nothing of type resolution; the
// binder has chosen the signature, and cast the arguments to it.
package kernel

import (
	"pgsmj/catalog/system"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/source"
)

// Kernel computes out's value at each of rows from the same row of each argument.
//
// On entry out has the arguments' length, and out.Nulls is false at rows. A function that pg_proc marks strict is not
// given rows with a null argument. Bytes in out may alias an argument's, or come from the site's arena.
//
// A kernel whose result can be far larger than its arguments returns the arena's Err, which it tests before each row. One
// that can take long gives up once the Env has Stopped, and its caller then discards the results.
type Kernel func(args []*value.Vector, out *value.Vector, rows []int32) error

// Env is what functions may depend on besides their arguments. It is shared by a query's goroutines, and read-only.
type Env struct {
	Settings *value.Settings
	Session  Session
	Catalog  *system.View
	// Done is closed when the query is to stop, and Cause then says why. A function that waits or takes long watches it.
	Done  <-chan struct{}
	Cause func() error
	// Delegator has sources compute what kernels cannot. It may be nil.
	Delegator *source.Delegator
	// DefaultCollation orders the strings inside a jsonb. If it is nil, their bytes do.
	DefaultCollation *collate.Collation
	// Spooled waits for the result of a subquery that runs once.
	Spooled func(*algebra.Definition) (value.Datum, error)
}

// Stopped reports whether the query is to stop.
func (e *Env) Stopped() bool {
	select {
	case <-e.Done:
		return true
	default:
		return false
	}
}

// Err returns why the query is to stop, or nil.
func (e *Env) Err() error {
	if e.Stopped() {
		return e.Cause()
	}
	return nil
}

// Site is one call in one expression, run by one goroutine.
type Site struct {
	*Env
	Collation *collate.Collation // the call's input collation; nil if no argument is collatable
	Args      []*value.Type      // the actual types, which matter to a polymorphic function
	Result    *value.Type
	Arena     *value.Arena // reset between batches
}

// Factory makes the kernel for a site. The kernel may keep state, such as a compiled pattern.
type Factory func(site *Site) (Kernel, error)

var registry = map[string]Factory{}

// register adds a kernel under each of the signatures.
func register(factory Factory, signatures ...string) {
	for _, signature := range signatures {
		if registry[signature] != nil {
			panic("kernel registered twice: " + signature)
		}
		registry[signature] = factory
	}
}

// Lookup returns the factory for a signature, or nil.
func Lookup(signature string) Factory {
	if factory := registry[signature]; factory != nil {
		return factory
	}
	return catalogFunction(signature)
}

// ErrDelegate is what a factory, a kernel or a generator that has yielded nothing returns for arguments that it cannot
// handle exactly, such as a JSON path that reads dates. A source is then asked instead.
var ErrDelegate = pgerr.Unsupported("these arguments without a PostgreSQL source to evaluate them")
