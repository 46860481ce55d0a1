package catalog

import (
	"cmp"
	"maps"
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// TemporarySchema holds a session's temporary tables. Queries may also call it pg_temp.
const TemporarySchema = "pg_temp_1"

// Server describes a source as pg_foreign_server does.
type Server struct {
	Name, Wrapper, Owner, Type, Version string
	Options                             []string // each name=value
	Mappings                            []Mapping
}

// Mapping describes a user mapping. Its options hold no password.
type Mapping struct {
	User    string // empty for PUBLIC
	Options []string
}

// ForSession returns the catalog as a user's session with some temporary tables sees it.
func (c *Catalog) ForSession(user string, temporary []*algebra.Table) *Catalog {
	own := *c
	own.user, own.temporary, own.shared = user, temporary, c.Shared()
	return &own
}

// User returns the user that ForSession was given.
func (c *Catalog) User() string { return c.user }

// Shared returns the catalog without what ForSession added.
func (c *Catalog) Shared() *Catalog { return cmp.Or(c.shared, c) }

// Types returns the types that the sources define, but not their arrays.
func (c *Catalog) Types() []*value.Type {
	return slices.Concat(slices.Collect(maps.Values(c.types))...)
}

// Collations returns the collation that each name stands for.
func (c *Catalog) Collations() []*collate.Collation {
	return lists.Map(slices.Collect(maps.Keys(c.collations)), c.Collation)
}

// OwnFunctions returns the functions that the sources define.
func (c *Catalog) OwnFunctions() []*algebra.Function {
	all := map[*algebra.Function]bool{}
	for name, functions := range c.functions {
		for _, f := range functions {
			if name.schema != "" && !name.operator {
				all[f] = true
			}
		}
	}
	return slices.Collect(maps.Keys(all))
}

// Temporary returns the session's temporary tables.
func (c *Catalog) Temporary() []*algebra.Table { return c.temporary }

// Servers describes the sources.
func (c *Catalog) Servers() []Server { return c.servers }

// OID returns the OID of the object that key names.
func (c *Catalog) OID(key string) value.OID { return c.registry.OID(key) }

// localTable finds a temporary table or a system catalog. Both come before the search path, as in PostgreSQL.
func (c *Catalog) localTable(schema, name string) *algebra.Table {
	if schema == "" || schema == "pg_temp" || schema == TemporarySchema {
		if at := slices.IndexFunc(c.temporary, func(t *algebra.Table) bool { return t.Name == name }); at >= 0 {
			return c.temporary[at]
		}
	}
	return builtin.Relation(cmp.Or(schema, "pg_catalog"), name)
}
