package catalog

import (
	"pgsmj/algebra"
	"pgsmj/catalog/builtin"
	"pgsmj/value"
)

// Functions returns the functions, aggregates and window functions that a name could mean. The schema may be empty.
func (c *Catalog) Functions(schemaName, name string) []*algebra.Function {
	if schemaName != "" && schemaName != "pg_catalog" {
		return nil
	}
	return builtin.Functions(name)
}

// Operators returns the operators with a name.
func (c *Catalog) Operators(name string) []*algebra.Function { return builtin.Operators(name) }

// FindCast returns the cast between two types, if pg_cast has one.
func (c *Catalog) FindCast(from, to *value.Type) (builtin.Cast, bool) {
	return builtin.FindCast(from, to)
}
