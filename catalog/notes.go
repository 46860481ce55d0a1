package catalog

import (
	"iter"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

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

// Notes yields those of each source in use that has been read.
func (c *Catalog) Notes() iter.Seq2[string, *Notes] {
	return func(yield func(string, *Notes) bool) {
		for i, m := range c.members {
			if d := c.readings[i].description; d != nil && c.inUse[m.name] && !yield(m.name, &d.Notes) {
				return
			}
		}
	}
}
