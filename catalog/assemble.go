package catalog

import (
	"cmp"
	"slices"
	"sync"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// provisionalDefault is the default collation until a source has been read.
var provisionalDefault = newUnicodeDefault()

func (s *state) assemble(registry *Registry, members []*member) *Catalog {
	c := &Catalog{
		registry:    registry,
		members:     members,
		assembling:  true,
		inFulls:     new(sync.Map),
		inUse:       map[string]bool{},
		configured:  s.sources,
		defined:     s.defined,
		unreadable:  map[string]*pgerr.Error{},
		own:         map[string]map[string]*algebra.Table{},
		unavailable: map[*algebra.Table]*pgerr.Error{},
		schemas:     map[string][]*schema{},
		tables:      make(map[string][]*algebra.Table, countTables(members)),
		spellings:   map[string][]string{},
		caseless:    map[string]bool{},
		types:       map[string][]*value.Type{},
		typesByOID:  map[value.OID]*value.Type{},
		collations:  map[string][]*collate.Collation{},
		functions:   map[functionName][]*algebra.Function{},
		casts:       map[[2]*value.Type]builtin.Cast{},
	}
	for i, m := range members {
		c.readings = append(c.readings, m.reading.Load())
		if m.configured {
			c.addSource(m, c.readings[i])
		}
	}
	c.DefaultCollation = cmp.Or(registry.knownDefault(), provisionalDefault)
	c.addCollations([]*collate.Collation{c.DefaultCollation, collate.C})
	c.addDefinitions()
	c.assembling = false
	return c
}

// countTables lets a map be made at its full size, which halves the garbage of assembling a large catalog.
func countTables(members []*member) (count int) {
	for _, m := range members {
		if d := m.reading.Load().description; d != nil && m.configured {
			count += len(d.Tables)
		}
	}
	return count
}

func (c *Catalog) addSource(m *member, read *reading) {
	source, d := m.name, read.description
	c.sources = append(c.sources, source)
	c.inUse[source] = true
	if d == nil {
		c.unreadable[source] = read.failure(source)
		if m.source != nil {
			c.unread = c.unreadable[source]
			c.untried = c.untried || read.err == nil
		}
		return
	}
	byRemote, sizes := map[string]*schema{}, map[string]int{}
	for _, table := range d.Tables {
		sizes[table.RemoteSchema]++
	}
	for _, remote := range d.Schemas {
		byRemote[remote] = &schema{source: source, remote: remote, tables: make(map[string]*algebra.Table, sizes[remote])}
		name := SchemaName(source, remote)
		c.schemas[name] = append(c.schemas[name], byRemote[remote])
	}
	for _, table := range d.Tables {
		byRemote[table.RemoteSchema].tables[table.Name] = table
		c.tables[table.Name] = append(c.tables[table.Name], table)
	}
	for _, t := range d.Types {
		c.addType(t.Type)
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
