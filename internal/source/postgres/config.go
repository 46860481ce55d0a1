package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/source"
	"pgsmj/internal/source/scrub"
)

const defaultConnectTimeout = 10 * time.Second

// ignoredKeys are libpq's keys for things that pgx does not do, and that are safe to go without. pgx would send them to
// the server as settings, which it would refuse.
var ignoredKeys = []string{
	"tcp_user_timeout", "sslcompression", "gsslib", "gssdelegation", "load_balance_hosts", "fallback_application_name",
}

// clientKeys are the keys that Prisma and JDBC add to a URL for themselves. pgsmj shows every schema, and has its own pool.
var clientKeys = []string{"schema", "currentSchema", "connection_limit", "pool_timeout", "pgbouncer"}

// parseConfig reads a connection string as libpq does. Its errors quote no part of the string, which may be a password.
func parseConfig(connection string) (*pgconn.Config, error) {
	return parseSettings(connection, func(string) bool { return true })
}

// parseSettings is parseConfig, but of the keys that pgx does not itself act on, it keeps only those that are wanted.
func parseSettings(connection string, wanted func(key string) bool) (*pgconn.Config, error) {
	if scheme := scrub.Scheme.FindString(connection); scheme != "" && scheme != "postgres://" && scheme != "postgresql://" {
		return nil, fmt.Errorf("%s is not a kind of source; a URL starts with postgres://, mysql:// or sqlite:", scheme)
	}
	config, err := scrub.ParsePostgres(connection)
	if err == nil && wanted("hostaddr") && config.RuntimeParams["hostaddr"] != "" && strings.HasPrefix(config.Host, "/") {
		// Given no host, pgx assumes a Unix socket and drops the TLS settings, which a hostaddr still needs.
		config, err = scrub.ParsePostgres(withSettings(connection, map[string]string{"host": config.RuntimeParams["hostaddr"]}))
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(config.RuntimeParams, func(key, _ string) bool { return !wanted(key) })
	params := config.RuntimeParams
	take := func(key string) string {
		defer delete(params, key)
		return params[key]
	}
	role := source.Role{PasswordFile: take(source.PasswordFileKey), PasswordEnv: take(source.PasswordEnvKey)}
	config.Password, err = role.Password(config.Password)
	if err != nil {
		return nil, err
	}
	params["application_name"] = cmp.Or(params["application_name"], params["fallback_application_name"], "pgsmj")
	params["client_encoding"] = "UTF8"
	for _, key := range slices.Concat(ignoredKeys, clientKeys) {
		take(key)
	}
	if take("gssencmode") == "require" {
		return nil, errors.New("gssencmode=require is not supported; use TLS")
	}
	if address := take("hostaddr"); address != "" {
		config.LookupFunc = lookUpIn(hosts(config), strings.Split(address, ","))
	}

	var numbers [4]int
	for i, key := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		numbers[i], err = strconv.Atoi(cmp.Or(take(key), "-1"))
		if err != nil {
			return nil, fmt.Errorf("invalid connection string: %s must be an integer", key)
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	dialer := &net.Dialer{Timeout: config.ConnectTimeout, KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   numbers[0] != 0,
		Idle:     time.Duration(max(numbers[1], 0)) * time.Second,
		Interval: time.Duration(max(numbers[2], 0)) * time.Second,
		Count:    max(numbers[3], 0),
	}}
	config.DialFunc = dialer.DialContext
	return config, nil
}

func hosts(config *pgconn.Config) []string {
	names := []string{config.Host}
	for _, fallback := range config.Fallbacks {
		names = append(names, fallback.Host)
	}
	return slices.Compact(names) // Each may be listed with TLS and without.
}

// lookUpIn resolves each host to the address in the same position, or to them all if the lists differ in length.
func lookUpIn(hosts, addresses []string) pgconn.LookupFunc {
	return func(_ context.Context, host string) ([]string, error) {
		if at := slices.Index(hosts, host); at >= 0 && len(hosts) == len(addresses) {
			return addresses[at : at+1], nil
		}
		return addresses, nil
	}
}
