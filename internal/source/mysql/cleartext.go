package mysql

import (
	"context"
	"errors"

	driver "github.com/go-sql-driver/mysql"
)

// Logins through PAM, LDAP or a cloud's IAM need the password itself. The driver's own plugin for that would send it over any
// connection, and it has none for MariaDB's PAM.
func init() {
	for _, name := range []string{"mysql_clear_password", "dialog"} {
		driver.RegisterAuthPlugin(name, func() driver.AuthPlugin { return cleartextPlugin{} })
	}
}

var (
	errUnencrypted    = errors.New("the server asks for the password in clear text, which pgsmj sends only over TLS")
	errSecondQuestion = errors.New("the server asks for more than a password")
)

// cleartextPlugin answers a server's first question with the password.
type cleartextPlugin struct{}

func (cleartextPlugin) InitAuth(_ context.Context, _ []byte, auth *driver.AuthContext) ([]byte, error) {
	if !auth.TLS() {
		return nil, errUnencrypted
	}
	return append([]byte(auth.Password()), 0), nil
}

func (cleartextPlugin) ContinuationAuth(context.Context, []byte, []byte, *driver.AuthContext) ([]byte, error) {
	return nil, errSecondQuestion
}
