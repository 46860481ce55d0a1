package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"pgsmj/internal/engine"
	"pgsmj/internal/source"
	"pgsmj/internal/source/kinds"
	"pgsmj/internal/source/pool"
	"pgsmj/internal/source/scrub"
)

var (
	// plainWord is too plain to be a connection string, and so may be quoted in an error.
	plainWord = regexp.MustCompile(`^[\pL\d_.-]+$`)
	// sourceName is what SQL can write without quotes, within PostgreSQL's 63 bytes.
	sourceName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)
	// postgresStart begins a URL or key=value pairs.
	postgresStart = regexp.MustCompile(`^(postgres(ql)?://|\w+\s*=)`)
)

func (c *config) addSource(text string) error {
	name, url, found := strings.Cut(text, "=")
	name, url = strings.TrimSpace(name), strings.TrimSpace(url)
	if !found || !plainWord.MatchString(name) {
		return errors.New("a source starts with its name, as in crm=postgres://host/database")
	}
	if err := checkSchemaName(name, "a source"); err != nil {
		return err
	}
	if c.source(name) != nil {
		return fmt.Errorf("two sources are called %q", name)
	}
	if err := checkConnectionString(name, url); err != nil {
		return err
	}
	c.engine.Sources = append(c.engine.Sources, engine.Source{Name: name, URL: url})
	return nil
}

// checkSchemaName checks the name of something that appears as a schema.
func checkSchemaName(name, what string) error {
	switch {
	case !sourceName.MatchString(name):
		return fmt.Errorf("%q cannot name %s: use up to 63 lower-case letters, digits and underscores, and no digit first", name, what)
	case name == "public" || name == "information_schema" || strings.HasPrefix(name, "pg_"):
		return fmt.Errorf("%q cannot name %s: public, information_schema and pg_* are reserved", name, what)
	}
	return nil
}

// checkConnectionString parses a source's string. For PostgreSQL it does not yet read the password that the string may refer to.
func checkConnectionString(name, text string) error {
	if !kinds.IsPostgres(text) {
		_, err := kinds.Open(name, text, source.Options{Quota: pool.NewQuota(1)})
		return err
	}
	if !postgresStart.MatchString(text) {
		return fmt.Errorf("source %q: the name must be followed by a postgres://, mysql:// or sqlite: URL, or by key=value pairs, "+
			"as in crm=postgres://host/database or crm='host=db1 dbname=crm'", name)
	}
	if _, err := scrub.ParsePostgres(text); err != nil {
		return fmt.Errorf("source %q: %w", name, err)
	}
	return nil
}
