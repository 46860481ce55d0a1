// Package mysql reads MySQL and MariaDB databases.
package mysql

import (
	"fmt"
	"net"

	driver "github.com/go-sql-driver/mysql"

	"pgsmj/catalog"
	"pgsmj/internal/source"
	"pgsmj/internal/source/adapter"
)

// flavor implements adapter.Flavor.
type flavor struct {
	// configure is called for each connection, so a password or a certificate that has changed on disk is used at once.
	configure func() (*driver.Config, error)
	first     *driver.Config
}

// New returns a source for a mysql:// or mariadb:// URL. It does not connect yet.
func New(name, url string, options source.Options) (*adapter.Source, error) {
	f := &flavor{configure: func() (*driver.Config, error) { return parseURL(url, options.Role) }}
	var err error
	f.first, err = f.configure()
	if err != nil {
		return nil, fmt.Errorf("source %q: %w", name, err)
	}
	return adapter.New(name, f, options), nil
}

func (f *flavor) Address() (server catalog.Server, role string) {
	options := []string{"socket=" + f.first.Addr}
	if host, port, err := net.SplitHostPort(f.first.Addr); err == nil {
		options = []string{"host=" + host, "port=" + port}
	}
	return catalog.Server{Wrapper: "mysql_fdw", Options: append(options, "dbname="+f.first.DBName)}, f.first.User
}

// Like compares by characters. Under some collations an index's range for a pattern leaves out text that matches it.
func (*flavor) Like(operand, pattern string) string {
	return operand + " COLLATE utf8mb4_bin LIKE " + pattern
}
