package postgres

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/source"

	"github.com/jackc/pgx/v5/pgconn"
)

// blankSettings has a value for every setting that pgx would otherwise take from a PG* variable, a service or a file in the
// home folder.
var blankSettings = map[string]string{
	"host": "", "port": "", "dbname": "", "password": "", "passfile": "", "connect_timeout": "0", "target_session_attrs": "any",
	"sslmode": "", "sslnegotiation": "", "sslsni": "", "sslrootcert": "", "sslcert": "", "sslkey": "", "sslpassword": "",
	"sslcertmode": "disable", "channel_binding": "", "require_auth": "", "krbsrvname": "", "krbspn": "",
	"min_protocol_version": "", "max_protocol_version": "",
}

// NewServer returns a source for libpq settings that a client gave, which must include a user. Unlike New it borrows nothing
// from the process's environment, whose passwords and keys are not the client's to use. Nor, unless the settings waive the
// password, does it borrow a server's trust in the process.
func NewServer(name string, settings map[string]string, options source.Options) (*Source, error) {
	if err := definition.CheckPassword(name, settings); err != nil {
		return nil, err
	}
	needsPassword := settings[definition.PasswordRequired] != "false"
	all := maps.Clone(blankSettings)
	maps.Copy(all, settings)
	delete(all, definition.PasswordRequired)
	connection := withSettings("", all)
	return newSource(name, options, func() (*pgconn.Config, error) {
		config, err := parseSettings(connection, func(key string) bool { return settings[key] != "" })
		if err == nil && needsPassword {
			requirePassword(name, config)
		}
		return config, err
	})
}

// Address implements source.Database.
func (s *Source) Address() (server catalog.Server, role string) {
	config := s.config
	ports := []string{strconv.Itoa(int(config.Port))}
	for _, fallback := range config.Fallbacks {
		ports = append(ports, strconv.Itoa(int(fallback.Port)))
	}
	options := []string{"host=" + strings.Join(hosts(config), ","), "port=" + strings.Join(slices.Compact(ports), ",")}
	if config.Database != "" {
		options = append(options, "dbname="+config.Database)
	}
	return catalog.Server{Name: s.name, Wrapper: definition.PostgresWrapper, Options: options}, config.User
}
