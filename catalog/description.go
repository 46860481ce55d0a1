package catalog

import (
	"context"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// Source is anything that has tables to describe.
type Source interface {
	Name() string
	// Describe reads the source's tables. Their types and collations come from the registry, so that what two sources
	// define alike is one thing. If nothing has changed since last, which may be nil, it returns that at little cost.
	Describe(ctx context.Context, registry *Registry, last *Description) (*Description, error)
}

// Remote is a Source that can be out of reach.
type Remote interface {
	// Ping returns why the source cannot be logged in to, or nil.
	Ping(ctx context.Context) error
	// Failing reports whether the last try at reaching it failed.
	Failing() bool
	// Close stops it from keeping connections. What is using one may finish.
	Close()
}

// Collating is a Source that has collations of its own, and so can give the default one.
type Collating interface {
	// DefinesCollations does nothing but mark the source.
	DefinesCollations()
}

// Description is what one source holds. The catalog gives its tables their Schema and OID. If it has no Collations, the catalog also
// gives its text the default collation, which is like pg_c_utf8 if no source is Collating.
type Description struct {
	Schemas    []string // as the source names them
	Tables     []*algebra.Table
	Types      []Type // that the source defines
	Collations []*collate.Collation
	Functions  []Function
	Casts      []Cast
	Notes      Notes
	// Details is set if the Tables are outlines. The source has then named them itself, with Registry.NameTable.
	Details Details
}

// Type is a type that a source defines. Other sources may have it in other schemas.
type Type struct {
	*value.Type
	RemoteSchema string
}

// Notes describes a source's schemas, types and functions to clients. It is no part of their identity.
type Notes struct {
	SchemaComments map[string]string    // by the source's names
	Comments       map[value.OID]string // on types and functions, by pgsmj's OIDs
	Domains        map[value.OID]*Domain
}

// Domain is what a domain adds to its base type. Its SQL is the source's.
type Domain struct {
	NotNull bool
	Default string
	Checks  []*algebra.Constraint
}
