package kinds

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
	"pgsmj/internal/source/postgres"
)

// OpenServer returns a source for a server that was made in SQL, given its Connection's settings. Those are a client's text, so
// none of them can come to mean another, or anything in the process's environment. It does not connect yet.
func OpenServer(name, wrapper string, settings map[string]string, options source.Options) (source.Database, error) {
	var connection string
	var err error
	switch wrapper {
	case definition.MySQLWrapper:
		connection, err = mysqlURL(name, settings)
	case definition.SQLiteWrapper:
		connection, err = sqliteURL(name, settings[definition.FileOption])
	default:
		if len(options.ColumnTypes) > 0 && options.Warn != nil {
			options.Warn(fmt.Errorf("--column-type names server %q, which is PostgreSQL, whose columns keep their types", name))
		}
		return postgres.NewServer(name, settings, options)
	}
	if err != nil {
		return nil, err
	}
	return Open(name, connection, options)
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// mysqlURL is always for TCP. On a Unix socket, MySQL may let pgsmj in for its system account.
func mysqlURL(name string, settings map[string]string) (string, error) {
	if err := definition.CheckPassword(name, settings); err != nil {
		return "", err
	}
	host, port := cmp.Or(settings["host"], "127.0.0.1"), cmp.Or(settings["port"], "3306")
	if address, err := netip.ParseAddr(host); (err != nil || address.Zone() != "") && !hostName.MatchString(host) {
		return "", unusable(name, `its option "host" is not a host's name or address`)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", unusable(name, `its option "port" is not a port's number`)
	}
	database := settings[definition.DatabaseOption]
	if database == "" {
		return "", unusable(name, `it has no option "dbname"`)
	}
	query := url.Values{"user": {cmp.Or(settings["username"], settings["user"])}}
	for _, key := range []string{"password", "sslmode", "connect_timeout"} {
		query.Set(key, settings[key])
	}
	path := strings.ReplaceAll(url.PathEscape(database), "@", "%40")
	return "mysql://" + net.JoinHostPort(host, port) + "/" + path + "?" + query.Encode(), nil
}

// sqliteURL refuses a pipe or a device, which might take for ever to open. The path may end in the parameters of any SQLite source.
func sqliteURL(name, path string) (string, error) {
	info, err := os.Stat(path)
	if mark := strings.LastIndexByte(path, '?'); err != nil && mark >= 0 {
		info, err = os.Stat(path[:mark])
	}
	if err == nil && !info.Mode().IsRegular() {
		return "", unusable(name, path+" is not a regular file")
	}
	return "sqlite://" + path, nil
}

func unusable(server, reason string) error {
	return pgerr.New(pgerr.UnableToConnect, "could not connect to source %q: %s", server, reason)
}
