package main

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/engine"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
)

var (
	// plainWord is too plain to be a connection string, and so may be quoted in an error.
	plainWord = regexp.MustCompile(`^[\pL\d_.-]+$`)
	// sourceName is what SQL can write without quotes, within PostgreSQL's 63 bytes.
	sourceName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)
	// urlStart captures the host and database, which follow the first @ unless a / comes before it.
	urlStart      = regexp.MustCompile(`^postgres(?:ql)?://(?:[^@/]*@)?([^?]*)`)
	keyValueStart = regexp.MustCompile(`^\w+\s*=`)
)

func (c *config) addSource(text string) error {
	name, url, found := strings.Cut(text, "=")
	name, url = strings.TrimSpace(name), strings.TrimSpace(url)
	switch {
	case !found || !plainWord.MatchString(name):
		return errors.New("a source starts with its name, as in crm=postgres://host/database")
	case !sourceName.MatchString(name):
		return fmt.Errorf("%q cannot name a source: use up to 63 lower-case letters, digits and underscores, "+
			"and no digit first", name)
	case name == "public" || name == "information_schema" || strings.HasPrefix(name, "pg_"):
		return fmt.Errorf("%q cannot name a source: public, information_schema and pg_* are reserved", name)
	case c.source(name) != nil:
		return fmt.Errorf("two sources are called %q", name)
	}
	if !kinds.IsPostgres(url) {
		if _, err := kinds.Open(name, url, source.Options{Quota: pool.NewQuota(1)}); err != nil {
			return err
		}
	} else if err := checkConnectionString(url); err != nil {
		return fmt.Errorf("source %q: %w", name, err)
	}
	c.engine.Sources = append(c.engine.Sources, engine.Source{Name: name, URL: url})
	return nil
}

// checkConnectionString refuses a string that pgx would quote in an error, or misread so that part of the password
// became a host or database name, which errors do show.
func checkConnectionString(text string) error {
	if url := urlStart.FindStringSubmatch(text); url == nil && !keyValueStart.MatchString(text) {
		return errors.New("the name must be followed by a postgres://, mysql:// or sqlite: URL, or by key=value pairs, " +
			"as in crm=postgres://host/database or crm='host=db1 dbname=crm'")
	} else if url != nil && strings.Contains(url[1], "@") {
		return errors.New("the URL has a stray @: in a user name or password, write @ as %40 and / as %2F")
	}

	_, err := pgconn.ParseConfig(text)
	if err == nil {
		return nil
	}
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok {
		return unreadable
	}
	// pgx's message is "cannot parse `string`: reason (cause)", and both the string and the cause may hold the password.
	reason := "malformed"
	if malformed, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bare := *malformed
		bare.ConnString = ""
		if rest, ok := strings.CutPrefix(bare.Error(), "cannot parse ``: "); ok {
			reason, _, _ = strings.Cut(rest, " (")
		}
	}
	return fmt.Errorf("invalid connection string: %s", reason)
}
