package catalog

import (
	"maps"
	"slices"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
)

// Operator is the user on whose behalf pgsmj itself reads the sources, each as the role in its connection string. No client can
// have the name.
const Operator = "\x00"

// Sources says which sources are configured, and how each user reaches those and the servers made in SQL.
type Sources struct {
	Configured []Server
	Shards     []ShardSet
	Accounts   definition.Accounts
	// BindView returns the columns of a plain view's query under a catalog.
	BindView func(*Catalog, *definition.Relation) ([]*algebra.Column, error)
	// UniteShards returns the columns of a table that has Shards.
	UniteShards func(*Catalog, *algebra.Table) ([]*algebra.Attribute, error)
	// Login is given the server's definition, or nil for a configured source. An empty user is anyone who has no mapping.
	Login func(source string, defined *definition.Server, user string) Login
}

// Login is a way into a source. Users whose logins have the same Key share its connections and its description.
type Login struct {
	Key  string                 // may hold a password
	Open func() (Source, error) // does not connect
}

// RefusalError wraps the error of a source that answered, and would not be logged in to. Waiting is unlikely to mend that.
type RefusalError struct{ Err error }

func (r RefusalError) Error() string { return r.Err.Error() }
func (r RefusalError) Unwrap() error { return r.Err }

// state is all that sessions share at one moment. It is immutable.
type state struct {
	sources *Sources
	defined *definition.Set
	mapped  map[string]bool // the users who are named in a mapping
	// catalogs has the Operator's, and those that have been asked for since, by audience.
	catalogs map[string]*Catalog
}

func newState(sources *Sources, defined *definition.Set) *state {
	s := &state{sources: sources, defined: defined, mapped: map[string]bool{Operator: true}, catalogs: map[string]*Catalog{}}
	for _, server := range sources.Configured {
		for _, m := range server.Mappings {
			s.mapped[m.User] = true
		}
	}
	for _, server := range defined.Servers {
		for _, user := range server.Users() {
			s.mapped[user] = true
		}
	}
	return s
}

// audience returns the name under which a user's catalog is kept. All who have no mapping share one.
func (s *state) audience(user string) string {
	if s.mapped[user] {
		return user
	}
	return ""
}

func (s *state) with(audience string, c *Catalog) *state {
	next := *s
	next.catalogs = maps.Clone(s.catalogs)
	next.catalogs[audience] = c
	return &next
}

// members returns the members of all the catalogs, each once.
func (s *state) members() (all []*member) {
	for _, c := range s.catalogs {
		all = union(all, c.members)
	}
	return all
}

func union(members, more []*member) []*member {
	for _, m := range more {
		if !slices.Contains(members, m) {
			members = append(slices.Clip(members), m)
		}
	}
	return members
}

// membersFor returns a user's member for each source: the configured ones, and then the servers. It opens those that are not known.
func (s *Sources) membersFor(user string, defined *definition.Set, known []*member) (members []*member) {
	add := func(name string, server *definition.Server) {
		login := s.Login(name, server, user)
		m := lists.Find(known, func(m *member) bool { return m.name == name && m.key == login.Key && m.configured == (server == nil) })
		if m == nil {
			m = newMember(name, login, server == nil)
		}
		members = append(members, m)
	}
	for _, server := range s.Configured {
		add(server.Name, nil)
	}
	for _, server := range defined.SortedServers() {
		add(server.Name, server)
	}
	return members
}
