package postgres

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// These keys of a connection string are pgsmj's own. They say where the password is, so that the string holds no secret.
const (
	passwordFileKey = "password_file"
	passwordEnvKey  = "password_env"
)

// Role is who to be at a source, in place of its connection string's user. With neither a file nor a variable, the password
// comes from .pgpass, if one is needed.
type Role struct {
	Name, PasswordFile, PasswordEnv string
}

// asRole returns a connection string that logs in as r. Later settings override earlier ones.
func asRole(connection string, r Role) string {
	return withSettings(connection, map[string]string{
		"user": r.Name, "password": "", passwordFileKey: r.PasswordFile, passwordEnvKey: r.PasswordEnv,
	})
}

var (
	urlUser      = regexp.MustCompile(`^[^/]*//(?:[^@/]*@)?`)
	valueEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)
)

func withSettings(connection string, settings map[string]string) string {
	isURL := urlScheme.MatchString(connection)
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

// fetchPassword sets the password from a file or a variable, if one is named.
func fetchPassword(config *pgconn.Config, file, variable string) error {
	switch {
	case file != "" && variable != "":
		return errors.New("give only one of " + passwordFileKey + " and " + passwordEnvKey)
	case file != "":
		content, err := os.ReadFile(file)
		if err != nil {
			return fmt.Errorf("%s: %w", passwordFileKey, err)
		}
		config.Password = strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n")
	case variable != "":
		if config.Password = os.Getenv(variable); config.Password == "" {
			return errors.New("the variable that " + passwordEnvKey + " names is not set")
		}
	}
	return nil
}
