package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const defaultConnectTimeout = 10 * time.Second

// ignoredKeys are libpq's keys for things that pgx does not do, and that are safe to go without. pgx would send them to
// the server as settings, which it would refuse.
var ignoredKeys = []string{
	"tcp_user_timeout", "sslcompression", "gsslib", "gssdelegation", "load_balance_hosts", "fallback_application_name",
}

// parseConfig reads a connection string as libpq does. Its errors quote no part of the string, which may be a password.
func parseConfig(connection string) (*pgconn.Config, error) {
	if scheme := urlScheme.FindString(connection); scheme != "" && scheme != "postgres://" && scheme != "postgresql://" {
		return nil, fmt.Errorf("%s is not a kind of source; a URL starts with postgres://", scheme)
	}
	config, err := pgconn.ParseConfig(connection)
	if err != nil {
		return nil, fmt.Errorf("invalid connection string: %s", parseProblem(err))
	}
	params := config.RuntimeParams
	take := func(key string) string {
		defer delete(params, key)
		return params[key]
	}
	params["application_name"] = cmp.Or(params["application_name"], params["fallback_application_name"], "pgsmj")
	params["client_encoding"] = "UTF8"
	for _, key := range ignoredKeys {
		take(key)
	}
	if take("gssencmode") == "require" {
		return nil, errors.New("gssencmode=require is not supported; use TLS")
	}
	if address := take("hostaddr"); address != "" {
		if strings.HasPrefix(config.Host, "/") {
			config.Host, config.Fallbacks = address, nil
		}
		config.LookupFunc = func(context.Context, string) ([]string, error) { return strings.Split(address, ","), nil }
	}

	var numbers [4]int
	for i, key := range []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"} {
		if numbers[i], err = strconv.Atoi(cmp.Or(take(key), "-1")); err != nil {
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

var (
	urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+:.-]*://`)
	quoted    = regexp.MustCompile(`\s*".*"`)
)

// parseProblem keeps the reason from pgx's error, and drops what it quotes. Its own masking of the password relies on
// the string being well formed.
func parseProblem(err error) string {
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		return "the URL is malformed; check the port, and percent-encode any of : / ? # @ % in the user or password"
	}
	text := err.Error()
	if end := strings.LastIndex(text, "`: "); end >= 0 {
		text = text[end+len("`: "):]
	}
	return quoted.ReplaceAllString(text, "")
}
