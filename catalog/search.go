package catalog

// How a bare name is resolved, and how one user's relation is kept from taking over a name that another user relies on.
//
// A relation that belongs to the session's user or to an administrator hides those further along the path, as in PostgreSQL. Any
// other hides nothing. If the name could also mean a source's table, or a relation of yet another owner's, it is ambiguous.

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// userSchema stands on a search path for the schema that has the user's name.
const userSchema = "$user"

const qualifyHint = "Qualify the name, or set search_path."

// SearchPath returns the names of the schemas that a search path stands for.
func (c *Catalog) SearchPath(path []string) []string {
	if !slices.Contains(path, userSchema) {
		return path
	}
	return lists.Map(path, func(name string) string {
		if name == userSchema {
			return c.user
		}
		return name
	})
}

// FirstSchema returns the first schema of a search path that exists, or "".
func (c *Catalog) FirstSchema(path []string) string {
	return lists.Find(c.SearchPath(path), func(name string) bool {
		return name == "pg_catalog" || c.own[name] != nil || len(c.schemas[name]) > 0
	})
}

// untrustedOwner returns the owner of a view that is another ordinary user's, and otherwise "".
func (c *Catalog) untrustedOwner(table *algebra.Table) string {
	if table == nil || table.View == nil || c.Definition(table) == nil {
		return ""
	}
	if owner := c.Definition(table).Owner; !c.Accounts().Trusts(c.user, owner) {
		return owner
	}
	return ""
}

// tableOnPath resolves a bare name under a search path.
func (c *Catalog) tableOnPath(name string, path []string) (first *algebra.Table, err error) {
	for _, schemaName := range c.SearchPath(path) {
		table := c.localTable(schemaName, name)
		if table == nil {
			table, err = c.tableIn(schemaName, name)
		}
		switch {
		case err != nil:
			return nil, err
		case table == nil:
		case first == nil && c.untrustedOwner(table) == "":
			return table, nil
		case first == nil:
			first = table
		case c.untrustedOwner(table) != c.untrustedOwner(first):
			return nil, c.hidingError(first, table)
		}
	}
	return first, nil
}

// tableOnDefaultPath resolves a bare name under the default path. That has pgsmj's public, and then all the sources' tables.
func (c *Catalog) tableOnDefaultPath(name string) (*algebra.Table, error) {
	own := c.own["public"][name]
	if own != nil && c.untrustedOwner(own) == "" {
		return own, nil
	}
	if c.unread != nil {
		return nil, c.unread.WithDetail(`Until it has been read, "%s" could be any source's table.`, name).WithHint(qualifyHint)
	}
	switch candidates := c.sourceTablesNamed(name); {
	case len(candidates) == 0:
		return own, nil
	case own != nil:
		return nil, c.hidingError(own, candidates[0])
	case len(candidates) == 1:
		return candidates[0], nil
	default:
		return nil, ambiguousName(candidates...)
	}
}

// sourceTablesNamed returns the sources' tables that a bare name could mean. Within a source, public wins, as it would there. A
// table that appears under several schemas counts once.
func (c *Catalog) sourceTablesNamed(name string) (candidates []*algebra.Table) {
	type place struct{ source, schema string }
	inPublic, seen := map[string]bool{}, map[place]bool{}
	named := c.tables[name]
	for _, t := range named {
		if t.RemoteSchema == "public" {
			inPublic[t.Source] = true
		}
	}
	for _, t := range named {
		at := place{t.Source, t.RemoteSchema}
		if t.View == nil && t.Shards == nil && !seen[at] && (t.RemoteSchema == "public" || !inPublic[t.Source]) {
			candidates = append(candidates, t)
		}
		seen[at] = true
	}
	return candidates
}

func ambiguousName(candidates ...*algebra.Table) *pgerr.Error {
	return pgerr.New(pgerr.AmbiguousAlias, `table name "%s" is ambiguous: it could be %s`, candidates[0].Name, listTables(candidates, " or ")).
		WithHint(qualifyHint)
}

func (c *Catalog) hidingError(view, hidden *algebra.Table) *pgerr.Error {
	return ambiguousName(view, hidden).
		WithDetail(`The first belongs to user "%s", and so takes no precedence for other users.`, c.untrustedOwner(view))
}
