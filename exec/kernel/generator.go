package kernel

import (
	"pgsmj/internal/base/value"
)

// Generator is a set-returning function at work on one row's arguments, none of them NULL if the function is strict.
// It calls yield with each result, and returns yield's error at once. A result needs to stay valid only during that call.
// A function with several OUT parameters yields records of the site's result type.
type Generator func(args []*value.Vector, row int, yield func(value.Datum) error) error

// GeneratorFactory makes the generator for a site.
type GeneratorFactory func(site *Site) (Generator, error)

var generators = map[string]GeneratorFactory{}

// registerGenerator adds a set-returning function under each of the signatures.
func registerGenerator(factory GeneratorFactory, signatures ...string) {
	for _, signature := range signatures {
		generators[signature] = factory
	}
}

// LookupGenerator returns the factory for a signature, or nil.
func LookupGenerator(signature string) GeneratorFactory {
	if factory := generators[signature]; factory != nil {
		return factory
	}
	return catalogGenerator(signature)
}
