// Package kinds knows which kind of source a connection string is for.
package kinds

import (
	"strings"

	"pgsmj/internal/source"
	"pgsmj/internal/source/adapter"
	"pgsmj/internal/source/mysql"
	"pgsmj/internal/source/postgres"
	"pgsmj/internal/source/sqlite"
)

var adapted = map[string]func(name, url string, options source.Options) (*adapter.Source, error){
	"mysql": mysql.New, "mariadb": mysql.New, "sqlite": sqlite.New,
}

func scheme(connection string) string {
	before, _, _ := strings.Cut(connection, ":")
	return strings.ToLower(before)
}

// IsPostgres reports whether a connection string is for PostgreSQL, as any is that names no other kind.
func IsPostgres(connection string) bool { return adapted[scheme(connection)] == nil }

// Open returns a source. It does not connect yet.
func Open(name, connection string, options source.Options) (opened source.Database, err error) {
	if IsPostgres(connection) {
		opened, err = postgres.New(name, connection, options)
	} else {
		opened, err = adapted[scheme(connection)](name, connection, options)
	}
	if err != nil {
		return nil, err
	}
	return opened, nil
}
