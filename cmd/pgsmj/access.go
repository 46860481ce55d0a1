package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"pgsmj/internal/base/auth"
	"pgsmj/internal/source"
)

// userName allows what directories commonly do, within PostgreSQL's 63 bytes, and too little to be a verifier or a URL.
var userName = regexp.MustCompile(`^[\pL\d_][\pL\d_.@-]*$`)

func checkUserName(name string) error {
	if !userName.MatchString(name) || len(name) > 63 {
		return errors.New("a user's name has up to 63 letters, digits and any of _ . @ -")
	}
	return nil
}

func (c *config) addUser(text string) error {
	name, encoded, found := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	if !found || checkUserName(name) != nil {
		return errors.New("a user is a name and a verifier, as pgsmj passwd NAME prints them")
	}
	if c.engine.Users[name] != nil {
		return fmt.Errorf("two users are called %q", name)
	}
	verifier, err := auth.ParseVerifier(strings.TrimSpace(encoded))
	if err != nil {
		return fmt.Errorf("user %q: %w", name, err)
	}
	put(&c.engine.Users, name, verifier)
	return nil
}

func (c *config) addAdmin(name string) error {
	if !c.engine.Admits(name) {
		return fmt.Errorf("there is no user called %q", name)
	}
	c.engine.Admins = append(c.engine.Admins, name)
	return nil
}

var mappingForm = regexp.MustCompile(`^(\w+)\.([^=\s]+)\s*=\s*([^=\s:]+)(?:\s+password_file\s*=\s*(.+)|\s+password_env\s*=\s*(\w+))?$`)

func (c *config) addMapping(text string) error {
	match := mappingForm.FindStringSubmatch(text)
	if match == nil || checkUserName(match[2]) != nil {
		return errors.New("a mapping is source.user=role, and then password_file=PATH or password_env=NAME unless .pgpass has the password")
	}
	mapped, user, role := c.source(match[1]), match[2], source.Role{Name: match[3], PasswordFile: match[4], PasswordEnv: match[5]}
	switch {
	case mapped == nil:
		return fmt.Errorf("there is no source called %q", match[1])
	case c.engine.IsOpen():
		return errors.New("a mapping needs --user, since with none a client may claim any name")
	case !c.engine.Admits(user):
		return fmt.Errorf("there is no user called %q", user)
	case mapped.Roles[user].Name != "":
		return fmt.Errorf("user %q has two mappings for source %q", user, mapped.Name)
	}
	put(&mapped.Roles, user, role)
	return nil
}

func (c *config) loadCertificate() error {
	if c.tlsCert == "" && c.tlsKey == "" {
		return nil
	}
	if c.tlsCert == "" || c.tlsKey == "" {
		return errors.New("give both --tls-cert and --tls-key, or neither")
	}
	certificate, err := tls.LoadX509KeyPair(c.tlsCert, c.tlsKey)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	c.wire.Certificate = &certificate
	return nil
}
