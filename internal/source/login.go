package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pgsmj/internal/source/pool"
)

// These keys of a connection string are pgsmj's own. They say where the password is, so that the string holds no secret.
const (
	PasswordFileKey = "password_file"
	PasswordEnvKey  = "password_env"
)

// Options is what a source is made from, besides its address.
type Options struct {
	Quota   *pool.Quota
	Silence time.Duration // after which it is asked whether it is still there; 0 never asks
	Allowed []string      // names of its own stable functions that queries may call
	Role    Role          // if it has a name

	// The rest is for sources whose columns do not have PostgreSQL's types.

	NullMisfits bool // a value that does not fit its column's type is NULL, and not an error
	ColumnTypes []ColumnType
	// Warn, if set, is told of ColumnTypes that name no column. Otherwise the source refuses its first description.
	Warn func(error)
}

// Role is who to be at a source, in place of its connection string's user.
type Role struct {
	Name, PasswordFile, PasswordEnv string
}

// Password returns what the role's file or variable holds now. If it names neither, that is the fallback.
func (r Role) Password(fallback string) (string, error) {
	switch {
	case r.PasswordFile != "" && r.PasswordEnv != "":
		return "", errors.New("give only one of " + PasswordFileKey + " and " + PasswordEnvKey)
	case r.PasswordFile != "":
		content, err := os.ReadFile(r.PasswordFile)
		if err != nil {
			return "", fmt.Errorf("%s: %w", PasswordFileKey, err)
		}
		return strings.TrimRight(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n"), nil
	case r.PasswordEnv == "":
		return fallback, nil
	case os.Getenv(r.PasswordEnv) == "":
		return "", errors.New("the variable that " + PasswordEnvKey + " names is not set")
	}
	return os.Getenv(r.PasswordEnv), nil
}

// ExpandHome replaces a path's leading ~/. No shell has done that in a config file, or in the middle of an argument.
func ExpandHome(path string) (string, error) {
	below, inHome := strings.CutPrefix(path, "~/")
	if !inHome {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, below), err
}
