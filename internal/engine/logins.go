package engine

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
)

// quotas has each source's connections, which outlast its logins and reloads.
type quotas struct {
	mu  sync.Mutex
	all map[quotaKey]*pool.Quota
}

type quotaKey struct {
	source      string
	connections int
}

func (q *quotas) options(name string, policy Policy) source.Options {
	q.mu.Lock()
	defer q.mu.Unlock()
	key := quotaKey{name, cmp.Or(policy.Connections, DefaultConnections)}
	if q.all == nil {
		q.all = map[quotaKey]*pool.Quota{}
	}
	if q.all[key] == nil {
		q.all[key] = pool.NewQuota(key.connections)
	}
	return source.Options{Quota: q.all[key], Silence: policy.Silence, NullMisfits: policy.NullMisfits, ColumnTypes: policy.ColumnTypes}
}

// logins decides who each user is at each source, under one Config.
type logins struct {
	*Config
	quotas *quotas
	log    *slog.Logger // which outlasts reloads, as the Config's does not
}

func (l logins) hasRoles(name string) bool {
	return slices.ContainsFunc(l.Sources, func(s Source) bool { return s.Name == name && len(s.Roles) > 0 })
}

func (c *Config) accounts() definition.Accounts {
	return definition.Accounts{Users: slices.Sorted(maps.Keys(c.Users)), Admins: c.Admins}
}

func (l logins) sources() (*catalog.Sources, error) {
	sources := &catalog.Sources{Login: l.login, Shards: l.Shards, Accounts: l.accounts(), BindView: bind.ViewOutput, UniteShards: bind.UniteShards}
	for _, s := range l.Sources {
		opened, err := s.open(l.quotas.options(s.Name, l.PolicyOf(s.Name)))
		if err != nil {
			return nil, err
		}
		server, role := catalog.Server{Name: s.Name}, ""
		if database, is := opened.(source.Database); is {
			server, role = database.Address()
		}
		if !l.PolicyOf(s.Name).MappedOnly {
			server.Mappings = []catalog.Mapping{{}}
			if role != "" {
				server.Mappings[0].Options = []string{"user=" + role}
			}
		}
		for _, user := range slices.Sorted(maps.Keys(s.Roles)) {
			server.Mappings = append(server.Mappings, catalog.Mapping{User: user, Options: []string{"user=" + s.Roles[user].Name}})
		}
		sources.Configured = append(sources.Configured, server)
	}
	return sources, nil
}

func (l logins) login(name string, defined *definition.Server, user string) catalog.Login {
	policy := l.PolicyOf(name)
	options := l.quotas.options(name, policy)
	key := fmt.Sprintf("%p %d %t %v ", options.Quota, options.Silence, options.NullMisfits, options.ColumnTypes)
	if defined != nil || l.hasRoles(name) { // A role may lack a column that another can read.
		options.Warn = func(err error) { l.log.Warn("a column's type has no effect", "error", err) }
	}
	if defined != nil {
		settings, err := defined.Connection(user, l.IsOpen())
		if err != nil {
			return refusedLogin(err)
		}
		return newLogin(key+fmt.Sprintf("%s %q", defined.Wrapper, settings),
			func() (source.Source, error) { return kinds.OpenServer(name, defined.Wrapper, settings, options) })
	}
	s := l.Sources[slices.IndexFunc(l.Sources, func(s Source) bool { return s.Name == name })]
	options.Allowed, options.Role = s.AllowedFunctions, s.Roles[user]
	if policy.MappedOnly && options.Role.Name == "" && user != catalog.Operator {
		return refusedLogin(pgerr.New(pgerr.InsufficientPrivilege, "permission denied for source %q", name).
			WithDetail("It serves only users who have a mapping."))
	}
	return newLogin(key+fmt.Sprintf("%q %q %q", s.URL, options.Allowed, options.Role),
		func() (source.Source, error) { return s.open(options) })
}

func newLogin(key string, open func() (source.Source, error)) catalog.Login {
	return catalog.Login{Key: key, Open: func() (catalog.Source, error) {
		opened, err := open()
		if err != nil {
			return nil, err
		}
		return opened, nil
	}}
}

func refusedLogin(why error) catalog.Login {
	return catalog.Login{Key: why.Error(), Open: func() (catalog.Source, error) { return nil, why }}
}
