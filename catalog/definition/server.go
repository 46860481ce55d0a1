package definition

import (
	"cmp"
	"slices"
	"strings"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

// PostgresWrapper is the one foreign-data wrapper that there is.
const PostgresWrapper = "postgres_fdw"

// PasswordRequired is the option of a mapping that, when false, lets it log in without a password. Connection's settings have it
// only then.
const PasswordRequired = "password_required"

// NoServer is the error for a server that does not exist.
func NoServer(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `server "%s" does not exist`, name)
}

// ServerExists is the error for a server's name that is taken.
func ServerExists(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateObject, `server "%s" already exists`, name)
}

// CreateServer adds a server with some options. Like postgres_fdw, it does not try them out.
func (e *Editor) CreateServer(server Server, options []OptionChange, ifNotExists bool) (err error) {
	switch name := server.Name; {
	case name == "public" || name == "information_schema" || strings.HasPrefix(name, "pg_"):
		return pgerr.New(pgerr.ReservedName, `unacceptable server name "%s"`, name).
			WithDetail("The names public, information_schema and pg_* are reserved.")
	case e.Servers[name] != nil:
		return e.Refuse(ServerExists(name), ifNotExists)
	case server.Wrapper != PostgresWrapper:
		return pgerr.New(pgerr.UndefinedObject, `foreign-data wrapper "%s" does not exist`, server.Wrapper).
			WithHint("pgsmj has only %s.", PostgresWrapper)
	}
	server.Options, err = serverOptions.change(nil, options)
	e.Servers[server.Name] = &server
	return err
}

// server puts a copy of a server in its place, for the caller to change.
func (e *Editor) server(name string) (*Server, *pgerr.Error) {
	if e.Servers[name] == nil {
		return nil, NoServer(name)
	}
	server := *e.Servers[name]
	server.Mappings = slices.Clone(server.Mappings)
	e.Servers[name] = &server
	return &server, nil
}

// AlterServer changes a server's options, and its version unless that is nil.
func (e *Editor) AlterServer(name string, version *string, options []OptionChange) (err error) {
	server, missing := e.server(name)
	if missing != nil {
		return missing
	}
	if version != nil {
		server.Version = *version
	}
	if e.accounts.IsOpen() { // Anybody could be pointing the server at another host.
		for i := range server.Mappings {
			server.Mappings[i].PasswordWaived = false
		}
	}
	server.Options, err = serverOptions.change(server.Options, options)
	return err
}

func (m Mapping) userName() string { return cmp.Or(m.User, "public") }

func (s *Server) mappingOf(user string) int {
	return slices.IndexFunc(s.Mappings, func(m Mapping) bool { return m.User == user })
}

// CreateMapping adds a user's mapping, or PUBLIC's if user is empty.
func (e *Editor) CreateMapping(serverName, user string, options []OptionChange, ifNotExists bool) (err error) {
	server, missing := e.server(serverName)
	if missing != nil {
		return missing
	}
	m := Mapping{User: user}
	if server.mappingOf(user) >= 0 {
		return e.Refuse(pgerr.New(pgerr.DuplicateObject, `user mapping for "%s" already exists for server "%s"`,
			m.userName(), serverName), ifNotExists)
	}
	err = e.changeMapping(&m, options)
	server.Mappings = append(server.Mappings, m)
	return err
}

// changeMapping applies an OPTIONS clause. With no users, password_required 'false' has no effect, since anybody could have set it.
func (e *Editor) changeMapping(m *Mapping, changes []OptionChange) (err error) {
	m.Options, err = mappingOptions.change(m.Options, changes)
	if err != nil {
		return err
	}
	isOff := slices.Contains([]string{"false", "off"}, strings.ToLower(m.option(PasswordRequired)))
	isSetNow := slices.ContainsFunc(changes, func(c OptionChange) bool { return c.Name == PasswordRequired })
	if isOff && isSetNow && e.accounts.IsOpen() && m.option("password") == "" {
		return pgerr.New(pgerr.InsufficientPrivilege, "password_required=false is for administrators only").
			WithDetail("With no users, anybody may claim to be one.").
			WithHint("Give the mapping a password, or give this source to pgsmj with --source.")
	}
	m.PasswordWaived = isOff && !e.accounts.IsOpen() && (isSetNow || m.PasswordWaived)
	return nil
}

func (m Mapping) option(name string) string {
	return lists.Find(m.Options, func(o Option) bool { return o.Name == name }).Value
}

func (e *Editor) mapping(serverName, user string) (*Server, int, *pgerr.Error) {
	server, missing := e.server(serverName)
	if missing != nil {
		return nil, 0, missing
	}
	if at := server.mappingOf(user); at >= 0 {
		return server, at, nil
	}
	return nil, 0, pgerr.New(pgerr.UndefinedObject, `user mapping for "%s" does not exist for server "%s"`,
		Mapping{User: user}.userName(), serverName)
}

// AlterMapping changes a mapping's options.
func (e *Editor) AlterMapping(serverName, user string, options []OptionChange) error {
	server, at, missing := e.mapping(serverName, user)
	if missing != nil {
		return missing
	}
	return e.changeMapping(&server.Mappings[at], options)
}

// DropMapping removes a mapping.
func (e *Editor) DropMapping(serverName, user string, ifExists bool) error {
	server, at, missing := e.mapping(serverName, user)
	if missing != nil {
		return e.Refuse(missing, ifExists)
	}
	server.Mappings = slices.Delete(server.Mappings, at, at+1)
	return nil
}

// Connection returns the libpq settings with which a user reaches the server: those of the user's own mapping, or else PUBLIC's.
// Where pgsmj is open to all, a server's only mapping serves everyone, and must always log in by password.
func (s *Server) Connection(user string, open bool) (map[string]string, error) {
	at := s.mappingOf(user)
	if at < 0 {
		at = s.mappingOf("")
	}
	if at < 0 && open && len(s.Mappings) == 1 {
		at = 0
	}
	if at < 0 {
		return nil, pgerr.New(pgerr.UndefinedObject, `user mapping not found for server "%s"`, s.Name).
			WithHint("Create one with CREATE USER MAPPING.")
	}
	m := s.Mappings[at]
	settings := map[string]string{"user": cmp.Or(m.User, s.Owner)}
	for _, o := range slices.Concat(s.Options, m.Options) {
		if serverOptions[o.Name] == connectionOption || mappingOptions[o.Name] == connectionOption {
			settings[o.Name] = cmp.Or(o.Value, settings[o.Name])
		}
	}
	if m.PasswordWaived && !open {
		settings[PasswordRequired] = "false"
	}
	return settings, nil
}

// Shown returns options as the catalogs show them, which is without a password.
func Shown(options []Option) (list []string) {
	for _, o := range options {
		if o.Name != "password" {
			list = append(list, o.Name+"="+o.Value)
		}
	}
	return list
}
