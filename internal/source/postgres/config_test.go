package postgres

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

func mustParse(t *testing.T, connection string) *pgconn.Config {
	t.Helper()
	for _, name := range []string{"PGHOST", "PGAPPNAME", "PGOPTIONS", "PGTZ", "PGSERVICE", "PGCONNECT_TIMEOUT"} {
		t.Setenv(name, "")
	}
	config, err := parseConfig(connection)
	if err != nil {
		t.Fatalf("%s: %v", connection, err)
	}
	return config
}

func TestSettingsSentToTheServer(t *testing.T) {
	for connection, name := range map[string]string{
		"host=db keepalives=0 client_encoding=LATIN1":                         "pgsmj",
		"host=db fallback_application_name=spare":                             "spare",
		"postgresql://db?application_name=mine&fallback_application_name=not": "mine",
	} {
		want := map[string]string{"application_name": name, "client_encoding": "UTF8"}
		if got := mustParse(t, connection).RuntimeParams; !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", connection, got, want)
		}
	}
}

func TestConnectTimeout(t *testing.T) {
	for connection, want := range map[string]time.Duration{"": defaultConnectTimeout, "connect_timeout=3": 3 * time.Second} {
		if got := mustParse(t, connection).ConnectTimeout; got != want {
			t.Errorf("%q: got %v, want %v", connection, got, want)
		}
	}
}

func TestHostAddressKeepsTLS(t *testing.T) {
	for _, connection := range []string{
		"hostaddr=127.0.0.1 sslmode=require",
		"host=/tmp hostaddr=127.0.0.1 sslmode=require",
		"host=db hostaddr=127.0.0.1 sslmode=require",
		"postgres:///crm?hostaddr=127.0.0.1&sslmode=require",
		"postgres://ann:why?@/crm?hostaddr=::1&sslmode=require",
	} {
		if config := mustParse(t, connection); config.TLSConfig == nil || len(config.Fallbacks) > 0 {
			t.Errorf("%s would connect without TLS", connection)
		}
	}
}

func TestHostAddressesPairWithHosts(t *testing.T) {
	config := mustParse(t, "host=first,second port=1,2 hostaddr=127.0.0.1,127.0.0.2")
	for host, want := range map[string]string{"first": "127.0.0.1", "second": "127.0.0.2"} {
		if got, err := config.LookupFunc(t.Context(), host); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%s is at %q, want %s: %v", host, got, want, err)
		}
	}
}

func TestMalformedStringsKeepTheirPasswords(t *testing.T) {
	for connection, reason := range map[string]string{
		"host=db dbname= password=secret":              "no value",
		"postgres://ann:secret@db:port/crm":            "port",
		"postgres://ann:secret/secret@db/crm":          "percent-encode",
		"postgres://ann:secret@secret@db/crm":          "percent-encode",
		"postgres://ann:secret%zzsecret@db/crm":        "percent-encoded",
		"postgres://ann:secret@[::1/crm":               "IPv6",
		"postgres://db/crm?password=secret&secret":     "separator",
		"postgres://db/crm?password=secret&`: secret":  "invalid connection string",
		"postgres://db/crm?password=secret&se\ncret":   "separator",
		"postgres://ann:secret@db/crm?sslmode=perhaps": "sslmode",
		"postgres:/ann:secret@db/crm":                  "keyword/value",
		"ann:secret@db/crm?sslmode=disable":            "postgres://",
		"mysql://ann:secret@db/crm":                    "mysql://",
		"host=db password='secret":                     "unterminated",
		"host=db password=secret secret user=ann":      "missing",
		"host=db password=secret port=secret":          "port",
		"host=db password=secret keepalives=secret":    "keepalives",
		"host=db password=secret gssencmode=require":   "gssencmode",
	} {
		_, err := New("crm", connection, source.Options{Quota: pool.NewQuota(1)})
		if err == nil {
			t.Errorf("%q was accepted", connection)
		} else if text := err.Error(); strings.Contains(text, "cret") || !strings.Contains(text, reason) ||
			!strings.Contains(text, `"crm"`) {
			t.Errorf("%q: the error should name the source and %q, and no password: %s", connection, reason, text)
		}
	}
}

func TestRoleReplacesTheUserAndItsPassword(t *testing.T) {
	t.Setenv("PGPASSWORD", "the process's")
	t.Setenv("CLERK", "pencil")
	for _, connection := range []string{
		"postgres://app:se?cret@db/crm", "postgres://db/crm?user=app&password=secret&password_env=HOME", "host=db user=app password=secret",
	} {
		for role, want := range map[source.Role]string{{Name: `o'br\ien & co`}: "", {Name: "clerk", PasswordEnv: "CLERK"}: "pencil"} {
			if got := mustParse(t, asRole(connection, role)); got.User != role.Name || got.Password != want || got.Host != "db" {
				t.Errorf("%s as %v: got user %q, password %q, host %q", connection, role, got.User, got.Password, got.Host)
			}
		}
	}
}
