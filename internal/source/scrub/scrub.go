// Package scrub parses connection strings so that their passwords stay out of errors and logs.
//
// A password can get there in two ways. A parser's error may quote the string, and its own masking relies on the string being
// well formed. Or a password with an unencoded character may be read as something else that later errors do show: in
// postgres://ann:p@ss@db/crm the host would be "ss@db". So errors lose all that they quote, and such strings are refused.
package scrub

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const encodingAdvice = "must percent-encode any of : / ? # @ % in its user or password"

var (
	// Scheme matches the start of a URL, which is safe to show.
	Scheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+:.-]*://`)
	// afterUser captures a URL's hosts and database, which follow the first @ unless a / comes before it.
	afterUser = regexp.MustCompile(`^postgres(?:ql)?://(?:[^@/]*@)?([^?]*)`)
	// swallowed matches a password that would be read as the value of the key before it.
	swallowed = regexp.MustCompile(`=\s+(?:ssl)?password\s*=`)
	urlSign   = regexp.MustCompile(`[:/@]`)
	quoted    = regexp.MustCompile(`(?s):?\s*".*"`)

	errStrayAt    = errors.New("the URL has a stray @: it " + encodingAdvice + ", such as @ as %40 and / as %2F")
	errMisread    = errors.New("invalid connection string: a URL starts with postgres://, and " + encodingAdvice)
	errEmptyValue = errors.New("invalid connection string: the key before the password has no value; leave it out, or write ''")
	errMySQL      = errors.New("invalid URL: it should be mysql://user@host:port/database, and " + encodingAdvice)
)

// ParsePostgres reads a URL or key=value pairs as libpq does.
func ParsePostgres(connection string) (*pgconn.Config, error) {
	if parts := afterUser.FindStringSubmatch(connection); parts != nil && strings.Contains(parts[1], "@") {
		return nil, errStrayAt
	}
	if swallowed.MatchString(connection) {
		return nil, errEmptyValue
	}
	config, err := pgconn.ParseConfig(connection)
	if err != nil {
		return nil, unquoted(connection, err)
	}
	// The tail of a password can land in a host, and a whole URL in a key.
	if hasStrayAt(config.Host) || slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return hasStrayAt(f.Host) }) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(config.RuntimeParams)), urlSign.MatchString) {
		return nil, errMisread
	}
	return config, nil
}

// hasStrayAt allows an @ in the folder of a Unix socket.
func hasStrayAt(host string) bool {
	return !strings.HasPrefix(host, "/") && strings.Contains(host, "@")
}

// unquoted keeps the reason from pgx's error, which reads "cannot parse `string`: reason (cause)". The result does not wrap it.
func unquoted(connection string, err error) error {
	if failure, is := errors.AsType[*pgconn.ParseConfigError](err); is {
		failure.ConnString = ""
	}
	reason := quoted.ReplaceAllString(strings.TrimPrefix(err.Error(), "cannot parse ``: "), "")
	if reason == "invalid port" && Scheme.MatchString(connection) {
		reason += "; a URL " + encodingAdvice
	}
	return fmt.Errorf("invalid connection string: %s", reason)
}

// ParseMySQL reads a URL, and the settings after its ?, which may have only the given keys.
func ParseMySQL(connection string, keys []string) (*url.URL, url.Values, error) {
	address, err := url.Parse(connection)
	if err != nil || address.Opaque != "" || address.Fragment != "" || strings.Contains(address.EscapedPath(), "@") {
		return nil, nil, errMySQL
	}
	settings, err := url.ParseQuery(address.RawQuery)
	if err != nil {
		return nil, nil, errMySQL
	}
	for key := range settings {
		if !slices.Contains(keys, key) { // It may be the tail of a password.
			return nil, nil, errors.New("invalid URL: after the ? it may have only " + strings.Join(keys, ", "))
		}
	}
	return address, settings, nil
}
