package scrub

import (
	"errors"
	"strings"
	"testing"
)

// Whatever character a password has, it is either read as the password or refused by an error that does not show it.
func TestUnencodedPasswordsStayHidden(t *testing.T) {
	for _, sign := range " :/?#@%&=[],'\"\\`\n" {
		password := "hunter" + string(sign) + "hunter"
		for _, connection := range []string{"postgres://ann:" + password + "@db/crm", "host=db password=" + password + " port=none"} {
			config, err := ParsePostgres(connection)
			if err != nil {
				checkHidden(t, connection, err)
			} else if config.Password != password {
				t.Errorf("%q has the password %q", connection, config.Password)
			}
		}
		connection := "mysql://ann:" + password + "@db/shop"
		address, _, err := ParseMySQL(connection, nil)
		if err != nil {
			checkHidden(t, connection, err)
		} else if got, _ := address.User.Password(); got != password {
			t.Errorf("%q has the password %q", connection, got)
		}
	}
}

func checkHidden(t *testing.T, connection string, err error) {
	t.Helper()
	if strings.Contains(err.Error(), "hunter") || errors.Unwrap(err) != nil {
		t.Errorf("%q: %v", connection, err)
	}
}

func TestAtSignsThatAreNotStray(t *testing.T) {
	for _, connection := range []string{"host=/run/pg@15", "postgres://db/crm?user=ann@example", "postgres://ann:p%40ss@db/crm"} {
		if _, err := ParsePostgres(connection); err != nil {
			t.Errorf("%q: %v", connection, err)
		}
	}
}
