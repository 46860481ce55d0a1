package catalog

import (
	"cmp"
	"iter"
	"slices"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Defined returns what clients have defined in SQL.
func (c *Catalog) Defined() *definition.Set { return c.defined }

// Definition returns the definition of one of pgsmj's views or of an imported table. For any other table it returns nil.
func (c *Catalog) Definition(table *algebra.Table) *definition.Relation {
	if own := c.own[table.Schema][table.Name]; own != table && !c.isInFull(own, table) {
		return nil
	}
	return c.defined.Relations[definition.Key{Schema: table.Schema, Name: table.Name}]
}

// Accounts returns who may log in.
func (c *Catalog) Accounts() definition.Accounts { return c.configured.Accounts }

// Namespace returns a schema as the rules on privileges know it.
func (c *Catalog) Namespace(name string) definition.Namespace {
	return definition.Namespace{Name: name, InSource: c.IsSourceSchema(name)}
}

// IsConfigured reports whether a source comes from the configuration, and so is not for SQL to change.
func (c *Catalog) IsConfigured(source string) bool { return slices.Contains(c.sources, source) }

// IsSourceSchema reports whether a configured source has, or may have, a schema that appears under a name.
func (c *Catalog) IsSourceSchema(name string) bool {
	return len(c.schemas[name]) > 0 || c.whyUnreadable(name) != nil
}

// IsDown reports whether a source has yet to answer, or failed when it was last tried.
func (c *Catalog) IsDown(source string) bool {
	m := c.member(source)
	return m != nil && m.isDown()
}

// IsFailing reports whether a statement's last try at reaching a source failed.
func (c *Catalog) IsFailing(source string) bool {
	m := c.member(source)
	return m != nil && m.isFailing()
}

// Descriptions yields each source that is in use and has been read, by name: first the configured ones, in order.
func (c *Catalog) Descriptions() iter.Seq2[string, *Description] {
	return func(yield func(string, *Description) bool) {
		for i, m := range c.members {
			if d := c.readings[i].description; d != nil && c.inUse[m.name] && !yield(m.name, d) {
				return
			}
		}
	}
}

// Sources returns the sources that Descriptions yields.
func (c *Catalog) Sources() (sources []Source) {
	for name := range c.Descriptions() {
		sources = append(sources, c.member(name).source)
	}
	return sources
}

func (c *Catalog) used() []*member {
	return lists.Filter(c.members, func(m *member) bool { return c.inUse[m.name] })
}

func (c *Catalog) member(name string) *member {
	return lists.Find(c.members, func(m *member) bool { return m.name == name })
}

// isOutdated reports whether a source has been read, and found different, since the catalog was assembled.
func (c *Catalog) isOutdated() bool {
	for i, m := range c.members {
		if !m.reading.Load().same(c.readings[i]) {
			return true
		}
	}
	return cmp.Or(c.registry.knownDefault(), provisionalDefault) != c.DefaultCollation
}

// addDefinitions comes after the configured sources, whose types and functions take precedence.
func (c *Catalog) addDefinitions() {
	c.own["public"] = map[string]*algebra.Table{}
	for name := range c.defined.Schemas {
		c.own[name] = map[string]*algebra.Table{}
	}
	relations, imports := c.defined.SortedRelations(), map[string][]*definition.Relation{}
	for _, r := range relations {
		if r.Import != nil {
			imports[r.Import.Server] = append(imports[r.Import.Server], r)
		}
	}
	for i, m := range c.members {
		c.servers = append(c.servers, c.describeServer(i))
		c.caseless[m.name] = c.servers[i].Wrapper == definition.MySQLWrapper || c.servers[i].Wrapper == definition.SQLiteWrapper
		if len(imports[m.name]) > 0 {
			c.inUse[m.name] = true
			c.addImports(m, c.readings[i], imports[m.name])
		}
	}
	for _, r := range relations {
		if r.View == nil && c.member(r.Import.Server) == nil {
			c.addUnavailable(r, pgerr.New(pgerr.UndefinedObject, "source %q is no longer configured", r.Import.Server))
		}
	}
	for _, set := range c.configured.Shards {
		c.addShardSet(set)
	}
	for _, r := range relations {
		if r.View != nil {
			c.addView(r)
		}
	}
	c.indexSpellings()
	marked, followed := map[*definition.Relation]bool{}, map[*definition.Relation]bool{}
	for _, r := range relations {
		c.markCaseless(r, marked)
	}
	for _, r := range relations {
		c.followInputs(r, followed)
	}
}

func (c *Catalog) describeServer(position int) Server {
	m := c.members[position]
	if m.configured {
		return c.configured.Configured[position]
	}
	s := c.defined.Servers[m.name]
	described := Server{
		Name: s.Name, Wrapper: s.Wrapper, Owner: s.Owner, Type: s.Type, Version: s.Version, Options: definition.Shown(s.Options),
	}
	for _, mapping := range s.Mappings {
		described.Mappings = append(described.Mappings, Mapping{User: mapping.User, Options: definition.Shown(mapping.Options)})
	}
	return described
}

func (c *Catalog) addOwn(r *definition.Relation, table *algebra.Table) {
	table.Schema, table.Name, table.OID = r.Schema, r.Name, c.registry.OID("relation "+r.Schema+"\x00"+r.Name)
	if c.own[r.Schema] == nil {
		c.own[r.Schema] = map[string]*algebra.Table{}
	}
	c.own[r.Schema][r.Name] = table
	c.tables[r.Name] = append(c.tables[r.Name], table)
}

// addUnavailable keeps the name of an imported table that cannot be read, so that it does not come to mean another.
func (c *Catalog) addUnavailable(r *definition.Relation, why *pgerr.Error) {
	table := &algebra.Table{Source: r.Import.Server, RemoteSchema: r.Import.Schema}
	c.addOwn(r, table)
	c.unavailable[table] = why.WithDetail("Foreign table %s.%s was imported from it.", r.Schema, r.Name)
}

func (c *Catalog) addImports(m *member, read *reading, imports []*definition.Relation) {
	d := read.description
	if d == nil {
		why := read.failure(m.name)
		c.untried = c.untried || read.err == nil
		for _, r := range imports {
			c.addUnavailable(r, why)
		}
		if m.source != nil && c.registry.startedWith[m.name] {
			c.unread = why
		}
		return
	}
	remote := make(map[definition.Key]*algebra.Table, len(d.Tables))
	for _, table := range d.Tables {
		remote[definition.Key{Schema: table.RemoteSchema, Name: table.Name}] = table
	}
	for _, r := range imports {
		original := remote[definition.Key{Schema: r.Import.Schema, Name: r.Name}]
		if original == nil {
			c.addUnavailable(r, pgerr.New(pgerr.UndefinedTable, `relation "%s.%s" does not exist in source %q`,
				r.Import.Schema, r.Name, m.name))
			continue
		}
		table := *original
		c.addOwn(r, &table)
		for _, a := range table.Attributes {
			c.addType(cmp.Or(a.Domain, a.Type))
		}
	}
	if !m.configured && d.Details != nil { // Outlines do not say which types they have.
		for _, t := range d.Types {
			c.addType(t.Type)
		}
	}
	if !m.configured {
		c.addExtensions(m.name, d)
		c.addCollations(d.Collations)
	}
}

// addType adds a source's type, and those that it is made of.
func (c *Catalog) addType(t *value.Type) {
	switch {
	case t == nil || t.OID < value.FirstUserOID || c.typesByOID[t.OID] != nil:
	case t.Array == nil:
		c.addType(t.Element)
	default:
		c.types[t.Name] = append(c.types[t.Name], t)
		c.typesByOID[t.OID], c.typesByOID[t.Array.OID] = t, t.Array
		c.addType(t.Base)
		c.addType(t.Element)
		for _, f := range t.Fields {
			c.addType(f.Type)
		}
	}
}
