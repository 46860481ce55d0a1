package catalog

import (
	"context"

	"pgsmj/algebra"
	"pgsmj/value"
	"pgsmj/value/collate"
)

// Loader reads one source's catalog.
type Loader interface {
	Name() string
	// HasCollations is false for a source whose text just takes the default collation, and C if no other source gives one.
	HasCollations() bool
	// Describe reads the source's tables. Their types and collations come from the registry, so that what two sources
	// define alike is one thing. If nothing has changed since last, which may be nil, it returns that at little cost.
	Describe(ctx context.Context, registry *Registry, last *Description) (*Description, error)
}

// Description is what one source holds. Its tables have neither a Schema nor an OID yet.
type Description struct {
	Schemas    []string // as the source names them
	Tables     []*algebra.Table
	Types      []Type // that the source defines
	Collations []*collate.Collation
	Functions  []Function
	Casts      []Cast
	Notes      Notes
}

// Type is a type that a source defines. Other sources may have it in other schemas.
type Type struct {
	*value.Type
	RemoteSchema string
}
