package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"pgsmj/internal/source"
	"pgsmj/internal/source/scrub"
)

const (
	defaultPort           = "3306"
	defaultConnectTimeout = "10"
)

// keys are those that a URL may have. They are libpq's where it has one, so that all sources are written alike.
var keys = []string{
	"user", "password", source.PasswordFileKey, source.PasswordEnvKey, "socket", "connect_timeout",
	"sslmode", "sslrootcert", "sslcert", "sslkey",
}

// parseURL reads a URL, and the files that it names. Its errors quote no part that may be a password.
func parseURL(text string, role source.Role) (*driver.Config, error) {
	address, settings, err := scrub.ParseMySQL(text, keys)
	if err != nil {
		return nil, err
	}
	config := driver.NewConfig()
	config.AllowCleartextPasswords = true // cleartextPlugin insists on TLS.
	config.MultiStatements = true         // See script.go.
	config.Logger, config.ConnectionAttributes = new(driver.NopLogger), "program_name:pgsmj"
	config.DBName = strings.TrimPrefix(address.Path, "/")
	if config.DBName == "" {
		return nil, errors.New("invalid URL: it names no database, as in mysql://user@host/database")
	}
	host := cmp.Or(address.Hostname(), "localhost")
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, cmp.Or(address.Port(), defaultPort))
	if settings.Get("socket") != "" {
		config.Net, config.Addr = "unix", settings.Get("socket")
	}
	seconds, err := strconv.ParseUint(cmp.Or(settings.Get("connect_timeout"), defaultConnectTimeout), 10, 31)
	if err != nil {
		return nil, errors.New("invalid URL: connect_timeout must be a number of seconds")
	}
	config.Timeout = time.Duration(seconds) * time.Second

	var password string
	if role.Name == "" {
		role = source.Role{
			Name:         cmp.Or(settings.Get("user"), address.User.Username(), os.Getenv("USER")),
			PasswordFile: settings.Get(source.PasswordFileKey), PasswordEnv: settings.Get(source.PasswordEnvKey),
		}
		password, _ = address.User.Password()
		password = cmp.Or(settings.Get("password"), password)
	}
	config.User = role.Name
	config.Passwd, err = role.Password(password)
	if err != nil {
		return nil, err
	}
	mode := cmp.Or(settings.Get("sslmode"), map[string]string{"tcp": "prefer", "unix": "disable"}[config.Net])
	config.AllowFallbackToPlaintext = mode == "prefer"
	if mode != "disable" {
		config.TLS, err = configureTLS(mode, host, settings)
	}
	return config, err
}

func configureTLS(mode, host string, settings url.Values) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, InsecureSkipVerify: mode != "verify-full"}
	if file := settings.Get("sslrootcert"); file != "" && file != "system" {
		roots, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("sslrootcert: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(roots) {
			return nil, fmt.Errorf("sslrootcert: %s holds no certificate in PEM form", file)
		}
	}
	if settings.Get("sslcert") != "" || settings.Get("sslkey") != "" {
		pair, err := tls.LoadX509KeyPair(settings.Get("sslcert"), settings.Get("sslkey"))
		if err != nil {
			return nil, fmt.Errorf("sslcert and sslkey: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	switch {
	case mode == "verify-ca" || mode == "require" && config.RootCAs != nil:
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	case mode != "prefer" && mode != "require" && mode != "verify-full":
		return nil, errors.New("invalid URL: sslmode must be disable, prefer, require, verify-ca or verify-full")
	}
	return config, nil
}

// verifyChain checks who signed a certificate, and not whom it is for.
func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, signer := range chain[1:] {
		options.Intermediates.AddCert(signer)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
