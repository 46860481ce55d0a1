package definition

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
)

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

// NoPassword is the error for a login that would not prove that a mapping's author may be its role.
func NoPassword(server, detail string) *pgerr.Error {
	return pgerr.New(pgerr.ProhibitedStatementAttempted, "password is required for server %q", server).WithDetail("%s", detail).
		WithHint("Give this source to pgsmj with --source, or have a user that --admin names set password_required 'false' in the mapping.")
}

// CheckPassword fails unless a Connection's settings have a password, or waive it.
func CheckPassword(server string, settings map[string]string) error {
	if settings["password"] == "" && settings[PasswordRequired] != "false" {
		return NoPassword(server, "The user mapping has no password.")
	}
	return nil
}

// CreateServer adds a server with some options. Like postgres_fdw, it does not try them out.
func (e *Editor) CreateServer(server Server, options []OptionChange, ifNotExists bool) error {
	switch name := server.Name; {
	case name == "public" || name == "information_schema" || strings.HasPrefix(name, "pg_"):
		return pgerr.New(pgerr.ReservedName, `unacceptable server name "%s"`, name).
			WithDetail("The names public, information_schema and pg_* are reserved.")
	case e.Servers[name] != nil:
		return e.Refuse(ServerExists(name), ifNotExists)
	case !IsWrapper(server.Wrapper):
		return noWrapper(server.Wrapper)
	}
	e.Servers[server.Name] = &server
	return server.changeOptions(options)
}

func (s *Server) changeOptions(changes []OptionChange) (err error) {
	s.Options, err = wrappers[s.Wrapper].server.change(s.Options, changes)
	if err == nil && s.Wrapper == SQLiteWrapper && !filepath.IsAbs(s.Option(FileOption)) { // Any other would depend on how pgsmj is started.
		return pgerr.New(pgerr.InvalidParameterValue, `option "%s" must be the absolute path of an SQLite file`, FileOption)
	}
	return err
}

// Option returns the value of one of the server's options, or "".
func (s *Server) Option(name string) string { return valueOf(s.Options, name) }

// ChooseDatabase has a MySQL server read a database, unless it has one already.
func (e *Editor) ChooseDatabase(serverName, database string) error {
	server, missing := e.server(serverName)
	switch {
	case missing != nil:
		return missing
	case server.Option(DatabaseOption) == database:
		return nil
	case server.Option(DatabaseOption) != "":
		return OtherDatabase(serverName, server.Option(DatabaseOption), database)
	}
	server.Options = lists.Filter(server.Options, func(o Option) bool { return o.Name != DatabaseOption })
	server.Options = append(server.Options, Option{DatabaseOption, database})
	return nil
}

// OtherDatabase is the error for an import from a database that a MySQL server does not read.
func OtherDatabase(server, has, wanted string) *pgerr.Error {
	return pgerr.New(pgerr.FDWSchemaNotFound, `schema "%s" is not present on foreign server "%s"`, wanted, server).
		WithDetail(`A server reads one MySQL database, and this one reads "%s".`, has).WithHint("Create a server for each database.")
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
func (e *Editor) AlterServer(name string, version *string, options []OptionChange) error {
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
	return server.changeOptions(options)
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
	err = e.changeMapping(server, &m, options)
	server.Mappings = append(server.Mappings, m)
	return err
}

// changeMapping applies an OPTIONS clause. With no users, password_required 'false' has no effect, since anybody could have set it.
func (e *Editor) changeMapping(server *Server, m *Mapping, changes []OptionChange) (err error) {
	m.Options, err = wrappers[server.Wrapper].mapping.change(m.Options, changes)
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

func (m Mapping) option(name string) string { return valueOf(m.Options, name) }

func valueOf(options []Option, name string) string {
	return lists.Find(options, func(o Option) bool { return o.Name == name }).Value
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
	return e.changeMapping(server, &server.Mappings[at], options)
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

// Users returns those who have a way of their own into the server. An SQLite file needs no login, so its owner needs no mapping.
func (s *Server) Users() []string {
	users := lists.Map(s.Mappings, func(m Mapping) string { return m.User })
	if s.Wrapper == SQLiteWrapper {
		users = append(users, s.Owner)
	}
	return users
}

// Connection returns the settings with which a user reaches the server: those of the user's own mapping, or else PUBLIC's.
// Where pgsmj is open to all, a server's only mapping serves everyone, and must always log in by password.
func (s *Server) Connection(user string, open bool) (map[string]string, error) {
	if s.Wrapper == SQLiteWrapper && (open || slices.Contains(s.Users(), user) || s.mappingOf("") >= 0) {
		return map[string]string{FileOption: s.Option(FileOption)}, nil
	}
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
	valid := wrappers[s.Wrapper]
	for _, o := range slices.Concat(s.Options, m.Options) {
		if valid.server[o.Name] == connectionOption || valid.mapping[o.Name] == connectionOption {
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
