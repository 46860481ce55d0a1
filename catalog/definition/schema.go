package definition

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// HasSchema reports whether a schema is pgsmj's own.
func (s *Set) HasSchema(name string) bool { return name == "public" || s.Schemas[name] != nil }

// CreateSchema adds a schema.
func (e *Editor) CreateSchema(schema Schema, ifNotExists bool) error {
	switch {
	case strings.HasPrefix(schema.Name, "pg_"):
		return pgerr.New(pgerr.ReservedName, `unacceptable schema name "%s"`, schema.Name).
			WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	case e.HasSchema(schema.Name):
		return e.Refuse(SchemaExists(schema.Name), ifNotExists)
	}
	e.Schemas[schema.Name] = &schema
	delete(e.Creators, schema.Name) // A source that has gone may have had a schema of this name.
	return nil
}

// CheckSchemaClaim refuses an ordinary user a schema for somebody else, or under a name that others would take for a source's or
// for another user's.
func (e *Editor) CheckSchemaClaim(schema Schema, sources []string) error {
	if e.accounts.IsAdmin(e.user) {
		return nil
	}
	if schema.Owner != e.user {
		return pgerr.New(pgerr.InsufficientPrivilege, `must be member of role "%s"`, schema.Owner)
	}
	if e.HasSchema(schema.Name) {
		return nil // CreateSchema has the answer.
	}
	denied := pgerr.New(pgerr.InsufficientPrivilege, `permission denied to create schema "%s"`, schema.Name).
		WithHint("Choose another name, or ask an administrator to create it.")
	if schema.Name != e.user && e.accounts.HasUser(schema.Name) {
		return denied.WithDetail("The name is kept for the user who has it.")
	}
	for _, source := range sources {
		if schema.Name == source || strings.HasPrefix(schema.Name, source+"_") {
			return denied.WithDetail(`The name is kept for the schemas of source "%s".`, source)
		}
	}
	return nil
}

// SchemaExists is the error for a schema's name that is taken.
func SchemaExists(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateSchema, `schema "%s" already exists`, name)
}

// NoSchema is the error for a schema that does not exist.
func NoSchema(name string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

func notSchemaOwner(name string) *pgerr.Error {
	return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of schema %s", name)
}

// Namespace is a schema that relations can be defined in: one of pgsmj's own, or a source's.
type Namespace struct {
	Name     string
	InSource bool // a source has a schema that appears under the name
}

// OwnerOf returns a schema's owner, or "" for the administrators, who own public and the sources' schemas.
func (s *Set) OwnerOf(n Namespace) string {
	if schema := s.Schemas[n.Name]; schema != nil && !n.InSource {
		return schema.Owner
	}
	return ""
}

// MayCreate reports whether a user has the CREATE privilege on a schema. An empty user is PUBLIC.
func (s *Set) MayCreate(n Namespace, user string, accounts Accounts) bool {
	creators := s.Creators[n.Name]
	return accounts.IsAdmin(user) || user != "" && user == s.OwnerOf(n) || slices.Contains(creators, user) || slices.Contains(creators, "")
}

// CheckCreate refuses a schema that is not there, or that the user may not create in.
func (e *Editor) CheckCreate(n Namespace) error {
	switch {
	case !n.InSource && !e.HasSchema(n.Name):
		return NoSchema(n.Name)
	case !e.MayCreate(n, e.user, e.accounts):
		return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for schema %s", n.Name).
			WithHint("Use a schema of your own, or ask for GRANT CREATE ON SCHEMA %s TO %s.", algebra.QuoteName(n.Name), algebra.QuoteName(e.user))
	}
	return nil
}

// CheckGrantor refuses a schema that is not there, or whose privileges are not the user's to give and take.
func (e *Editor) CheckGrantor(n Namespace) error {
	switch {
	case !n.InSource && !e.HasSchema(n.Name):
		return NoSchema(n.Name)
	case e.user != e.OwnerOf(n) && !e.accounts.IsAdmin(e.user):
		return notSchemaOwner(n.Name)
	}
	return nil
}

// GrantCreate lets a user create in a schema, or else no longer. An empty user is PUBLIC.
func (e *Editor) GrantCreate(schema, user string, granted bool) {
	e.Creators[schema] = withGrant(e.Creators[schema], user, granted)
	if len(e.Creators[schema]) == 0 {
		delete(e.Creators, schema)
	}
}

// withGrant returns a copy of some grantees, with or without a user.
func withGrant(grantees []string, user string, granted bool) []string {
	others := slices.DeleteFunc(slices.Clone(grantees), func(grantee string) bool { return grantee == user })
	if granted {
		return append(others, user)
	}
	return others
}
