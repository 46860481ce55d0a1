package postgres

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"pgsmj/internal/source"
	"pgsmj/internal/source/scrub"
)

// asRole returns a connection string that logs in as r. With neither a file nor a variable, the password comes from .pgpass.
func asRole(connection string, r source.Role) string {
	return withSettings(connection, map[string]string{
		"user": r.Name, "password": "", source.PasswordFileKey: r.PasswordFile, source.PasswordEnvKey: r.PasswordEnv,
	})
}

var (
	urlUser      = regexp.MustCompile(`^[^/]*//(?:[^@/]*@)?`)
	valueEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

// withSettings adds settings to a connection string. Later ones override earlier ones.
func withSettings(connection string, settings map[string]string) string {
	isURL := scrub.Scheme.MatchString(connection)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !isURL {
			connection += " " + key + "='" + valueEscaper.Replace(settings[key]) + "'"
			continue
		}
		separator := "?"
		if strings.Contains(connection[len(urlUser.FindString(connection)):], "?") {
			separator = "&"
		}
		connection += separator + key + "=" + strings.ReplaceAll(url.QueryEscape(settings[key]), "+", "%20")
	}
	return connection
}
