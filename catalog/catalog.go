// Package catalog knows what the sources hold, and under which names clients see it.
//
// Source crm's schema public appears as schema crm, and its schema audit as crm_audit. A server that was made in SQL shows only
// what has been imported from it. Imported tables and views are pgsmj's own relations.
//
// A member is a source under one login, and a reading is the outcome of asking it to describe itself. A Catalog is assembled from
// its members' readings and the definitions. The Keeper replaces it when either changes, and a Draft adds one transaction's changes.
package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"pgsmj/catalog/builtin"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// Catalog is everything in the sources at one moment. It is immutable.
type Catalog struct {
	DefaultCollation *collate.Collation

	registry  *Registry
	servers   []Server
	user      string // whose session sees it; see ForSession
	temporary []*algebra.Table
	shared    *Catalog // the catalog that ForSession was called on, or nil

	members  []*member
	readings []*reading      // each member's, at the time when the catalog was assembled
	inUse    map[string]bool // the sources that are configured, or have been imported from

	configured  *Sources
	defined     *definition.Set
	own         map[string]map[string]*algebra.Table // by schema and name
	unavailable map[*algebra.Table]*pgerr.Error      // why some imported tables cannot be read
	unread      *pgerr.Error                         // why a source has never been read, if one has not
	unreadable  map[string]*pgerr.Error              // by name, why each configured source that has never been read has not
	conflicted  map[string]*pgerr.Error              // by bare name, the relations that a transaction changed but can no longer commit
	inFulls     *sync.Map                            // from the outline of an import or a union to the table in full
	assembling  bool
	untried     bool // a source in use has not been tried

	sources []string // the configured ones
	// schemas holds more than one schema under a name where names clash, as crm's audit and crm_audit's public would.
	schemas    map[string][]*schema
	tables     map[string][]*algebra.Table // by bare name
	spellings  map[string][]string         // by its lower case, each bare name that has capitals
	caseless   map[string]bool             // the sources whose names can be written in any case
	types      map[string][]*value.Type
	typesByOID map[value.OID]*value.Type
	collations map[string][]*collate.Collation
	functions  map[functionName][]*algebra.Function // under a bare name, only where a source adds to the built-in ones
	casts      map[[2]*value.Type]builtin.Cast
}

type schema struct {
	source, remote string // A ShardSet's has no source.
	tables         map[string]*algebra.Table
	incomplete     error // why it may lack some tables
}

// SchemaName returns the name that a source's schema appears under.
func SchemaName(source, remote string) string {
	if remote == "public" {
		return source
	}
	return source + "_" + remote
}

// Name is a table's name as a statement writes it. Catalog and Schema may be empty.
type Name struct {
	Catalog, Schema, Table string
	Unquoted               bool // Table had no quotes, and so may mean a name in another case
}

// NameOf returns the name that has one to three dotted parts.
func NameOf(parts []string) (Name, error) {
	if len(parts) > 3 {
		return Name{}, pgerr.New(pgerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
	}
	parts = append(make([]string, 3-len(parts)), parts...)
	return Name{Catalog: parts[0], Schema: parts[1], Table: parts[2]}, nil
}

func (n Name) String() string {
	return strings.Join(slices.DeleteFunc([]string{n.Catalog, n.Schema, n.Table}, func(s string) bool { return s == "" }), ".")
}

// Path is what a session contributes to the meaning of a name.
type Path struct {
	Database string
	// Schemas is the search path, or nil if the user has set none: then a bare name may be in any one source.
	Schemas []string
	// Context ends the wait for a source to describe a table. It may be nil.
	Context context.Context
}

// Table resolves the name of a table that is to be read. It may have to ask the source for the table's columns.
func (c *Catalog) Table(name Name, path Path) (*algebra.Table, error) {
	table, err := c.Outline(name, path)
	if err != nil {
		return nil, err
	}
	return c.inFull(cmp.Or(path.Context, context.Background()), table)
}

// Outline is Table for those who need no columns. What it returns may be an outline.
func (c *Catalog) Outline(name Name, path Path) (*algebra.Table, error) {
	table, err := c.Relation(name, path)
	if why := c.unavailable[table]; why != nil {
		return nil, why
	}
	return table, err
}

// Relation is Outline, but also resolves the name of an imported table which cannot be read now.
func (c *Catalog) Relation(name Name, path Path) (*algebra.Table, error) {
	table, err := c.exactly(name, path)
	if name.Unquoted {
		return c.inAnyCase(name, path, table, err)
	}
	return table, err
}

func (c *Catalog) exactly(name Name, path Path) (table *algebra.Table, err error) {
	if local := c.localTable(name.Schema, name.Table); local != nil && (name.Catalog == "" || name.Catalog == path.Database) {
		return local, nil
	}
	if why := c.conflicted[name.Table]; why != nil {
		return nil, why
	}
	if why := c.unreadable[name.Catalog]; why != nil && name.Catalog != path.Database {
		return nil, why
	}
	if slices.Contains(c.sources, name.Catalog) {
		for _, s := range c.schemas[SchemaName(name.Catalog, name.Schema)] {
			if s.source == name.Catalog && s.tables[name.Table] != nil {
				return s.tables[name.Table], nil
			}
		}
	}
	switch {
	case name.Catalog != "" && name.Catalog != path.Database:
		if !slices.Contains(c.sources, name.Catalog) {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "cross-database references are not implemented: %q", name).
				WithHint("A three-part name starts with a source (%s) or with this database.", strings.Join(c.sources, ", "))
		}
	case name.Schema != "":
		table, err = c.tableIn(name.Schema, name.Table)
		if why := c.unreadable[name.Catalog]; why != nil && c.untrustedOwner(table) != "" {
			return nil, why // The database has a source's name, and that source may have such a table.
		}
	case path.Schemas == nil:
		table, err = c.tableOnDefaultPath(name.Table)
	default:
		table, err = c.tableOnPath(name.Table, path.Schemas)
	}
	if table != nil || err != nil {
		return table, err
	}
	missing := c.withCaseHint(pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name), name.Table)
	if others := slices.DeleteFunc(slices.Clone(c.tables[name.Table]), isHidden); len(others) > 0 {
		missing = missing.WithHint("Perhaps you meant %s.", listTables(others, " or "))
	}
	return nil, missing
}

func (c *Catalog) tableIn(schemaName, name string) (*algebra.Table, error) {
	switch own, found := c.own[schemaName][name], c.schemas[schemaName]; {
	case len(found) == 0 && own == nil:
		return nil, c.whyUnreadable(schemaName)
	case len(found) == 0 && c.untrustedOwner(own) != "" && c.whyUnreadable(schemaName) != nil:
		return nil, c.whyUnreadable(schemaName) // The source may have a table of that name.
	case len(found) == 0:
		return own, nil
	case len(found) == 1 && (own == nil || found[0].tables[name] == nil):
		return found[0].find(name, own)
	case len(found) == 1:
		return nil, pgerr.New(pgerr.AmbiguousAlias, `table name "%s.%s" is ambiguous: it is both a %s and a table of source "%s"`,
			schemaName, name, c.Definition(own).Object().Kind, found[0].source).
			WithHint("Write source.schema.table for the source's, or drop the other.")
	default:
		return nil, pgerr.New(pgerr.AmbiguousAlias, `schema name "%s" is ambiguous: it is both %s and %s`, schemaName, found[0].describe(), found[1].describe()).
			WithHint("Write source.schema.table, or rename a source.")
	}
}

// whyUnreadable returns the failure of a source that has never been read, and may have a schema that appears under a name.
func (c *Catalog) whyUnreadable(schemaName string) error {
	for _, source := range c.sources {
		if why := c.unreadable[source]; why != nil && (schemaName == source || strings.HasPrefix(schemaName, source+"_")) {
			return why
		}
	}
	return nil
}

func listTables(tables []*algebra.Table, separator string) string {
	const mostListed = 5 // A thousand tenants may each have the table.
	names := lists.Map(tables, func(t *algebra.Table) string { return t.Schema + "." + t.Name })
	if others := len(names) - mostListed; others > 1 {
		names = append(names[:mostListed], strconv.Itoa(others)+" others")
	}
	return strings.Join(names, separator)
}

// Type resolves a type's name, or returns nil. A source's type is found under any schema: it is one type wherever it is
// defined alike.
func (c *Catalog) Type(schemaName, name string) (*value.Type, error) {
	if t := builtin.TypeNamed(name); schemaName == "pg_catalog" || schemaName == "" && t != nil {
		return t, nil
	}
	candidates := c.types[name]
	if len(candidates) == 1 && candidates[0].Base != nil && c.schemas[schemaName] != nil { // A domain's constraints are its source's own.
		return c.typeIn(schemaName, name), nil
	}
	if len(candidates) > 1 { // Type.Schema names only the first source that defined the type, so ask the schema itself.
		if own := c.typeIn(schemaName, name); own != nil {
			return own, nil
		}
	}
	if at := slices.IndexFunc(candidates, func(t *value.Type) bool { return t.Schema == schemaName }); at >= 0 {
		return candidates[at], nil
	}
	switch len(candidates) {
	case 0:
		return nil, nil
	case 1:
		return candidates[0], nil
	}
	return nil, pgerr.New(pgerr.AmbiguousAlias, `type name "%s" is ambiguous: schemas %s and %s define it differently`,
		name, candidates[0].Schema, candidates[1].Schema).WithHint("Qualify the name.")
}

// Redefined returns a domain as a schema now has it, since other constraints make it another type. Any other type stays as it is.
func (c *Catalog) Redefined(schemaName string, t *value.Type) *value.Type {
	if now := c.typeIn(schemaName, t.Name); now != nil && t.Base != nil && now.Base == t.Base && now.BaseTypmod == t.BaseTypmod {
		return now
	}
	return t
}

// typeIn returns the type that a source defines in a schema, or nil. schemaName is the one that clients see.
func (c *Catalog) typeIn(schemaName, name string) *value.Type {
	for _, s := range c.schemas[schemaName] {
		for _, t := range c.typesOf(s.source) {
			if t.RemoteSchema == s.remote && t.Name == name {
				return t.Type
			}
		}
	}
	return nil
}

// SourceOfType returns the source whose type a statement has named under a schema, or "".
func (c *Catalog) SourceOfType(schemaName string, t *value.Type) string {
	if c.typeIn(schemaName, t.Name) != t {
		return ""
	}
	return c.schemas[schemaName][0].source
}

// typesOf returns the types that a configured source defines.
func (c *Catalog) typesOf(source string) []Type {
	at := slices.Index(c.sources, source)
	if at < 0 || c.readings[at].description == nil {
		return nil
	}
	return c.readings[at].description.Types
}

// SchemaOfType returns the schema by which a view of some tables should name a type. Where several sources define it alike, that is
// a schema of a source that the view reads, so that the view follows that source's changes to the type.
func (c *Catalog) SchemaOfType(t *value.Type, tables []*algebra.Table) string {
	for _, table := range tables {
		for _, own := range c.typesOf(table.Source) {
			if own.Type == t {
				return SchemaName(table.Source, own.RemoteSchema)
			}
		}
	}
	return t.Schema
}

// TypeWithOID returns a built-in type or a source's, or nil.
func (c *Catalog) TypeWithOID(oid value.OID) *value.Type {
	return cmp.Or(builtin.TypeWithOID(oid), c.typesByOID[oid])
}

// Collation resolves a collation's name, or returns nil. Where sources differ, the first one's meaning holds.
func (c *Catalog) Collation(name string) *collate.Collation {
	if found := c.collations[name]; len(found) > 0 {
		return found[0]
	}
	return c.hostCollation(name)
}

// CollationIn is Collation for a name that may be qualified with one of a source's schemas.
func (c *Catalog) CollationIn(schemaName, name string) *collate.Collation {
	for _, s := range c.schemas[schemaName] {
		if s.source == "" {
			continue
		}
		for _, own := range c.readings[slices.Index(c.sources, s.source)].description.Collations {
			if own.Schema == s.remote && own.Name == name {
				return own
			}
		}
	}
	return c.Collation(name)
}

// Schemas returns the names of the schemas that are neither the system's nor temporary, in order.
func (c *Catalog) Schemas() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.schemas)), maps.Keys(c.own))
	for _, named := range c.types { // Those of a server made in SQL are in schemas that hold nothing else.
		for _, t := range named {
			names = append(names, t.Schema)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Tables returns the tables and views in those schemas, in no order. It leaves out those of which the user may read nothing.
// Some may be outlines.
func (c *Catalog) Tables() []*algebra.Table { return slices.DeleteFunc(c.allTables(), isHidden) }

func (c *Catalog) allTables() []*algebra.Table {
	return slices.Concat(slices.Collect(maps.Values(c.tables))...)
}

func isHidden(t *algebra.Table) bool { return t.Hidden }
