package catalog

import (
	"cmp"
	"slices"

	"pgsmj/algebra"
	"pgsmj/catalog/builtin"
	"pgsmj/catalog/definition"
	"pgsmj/pgerr"
	"pgsmj/value"
	"pgsmj/value/collate"
)

// provisionalDefault is the default collation until a source has been read.
var provisionalDefault = collate.NewDefault(collate.C.Spec)

func assemble(registry *Registry, defined *definition.Set, members []*member) *Catalog {
	c := &Catalog{
		registry:    registry,
		members:     members,
		inUse:       map[string]bool{},
		defined:     defined,
		own:         map[string]map[string]*algebra.Table{},
		unavailable: map[*algebra.Table]*pgerr.Error{},
		schemas:     map[string][]*schema{},
		tables:      map[string][]*algebra.Table{},
		types:       map[string][]*value.Type{},
		typesByOID:  map[value.OID]*value.Type{},
		collations:  map[string][]*collate.Collation{},
		functions:   map[functionName][]*algebra.Function{},
		casts:       map[[2]*value.Type]builtin.Cast{},
	}
	for i, m := range members {
		if c.readings = append(c.readings, m.reading.Load()); m.fixed != nil {
			c.addSource(m.name, c.readings[i].description)
		}
	}
	c.DefaultCollation = cmp.Or(registry.knownDefault(), provisionalDefault)
	c.addCollations([]*collate.Collation{c.DefaultCollation, collate.C})
	c.addDefinitions()
	return c
}

func (c *Catalog) addSource(source string, d *Description) {
	c.sources, c.inUse[source] = append(c.sources, source), true
	byRemote := map[string]*schema{}
	for _, remote := range d.Schemas {
		byRemote[remote] = &schema{source: source, remote: remote, tables: map[string]*algebra.Table{}}
		name := SchemaName(source, remote)
		c.schemas[name] = append(c.schemas[name], byRemote[remote])
	}
	for _, table := range d.Tables {
		byRemote[table.RemoteSchema].tables[table.Name] = table
		c.tables[table.Name] = append(c.tables[table.Name], table)
	}
	for _, t := range d.Types {
		c.addType(t)
	}
	c.addFunctions(source, d)
	c.addCollations(d.Collations)
}

func (c *Catalog) addCollations(collations []*collate.Collation) {
	for _, collation := range collations {
		if !slices.Contains(c.collations[collation.Name], collation) {
			c.collations[collation.Name] = append(c.collations[collation.Name], collation)
		}
	}
}
