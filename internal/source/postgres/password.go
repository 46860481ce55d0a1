package postgres

import (
	"context"
	"io"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/catalog/definition"
)

// passwordMessage is the type of every message in which a client sends a password, or a proof of one.
const passwordMessage = 'p'

// requirePassword makes one connection fail unless its login used the password. A server that lets pgsmj in for its address or its
// system account has not checked that the mapping's author may be that role.
func requirePassword(server string, config *pgconn.Config) {
	var attempt *loginWatcher // the latest, of one for each host and TLS mode
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		attempt = &loginWatcher{Writer: w}
		return pgproto3.NewFrontend(r, attempt)
	}
	validate := config.ValidateConnect
	config.ValidateConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		switch {
		case !attempt.sentPassword:
			return definition.NoPassword(server, "The server did not ask for the user mapping's password.")
		case validate != nil:
			return validate(ctx, conn)
		}
		return nil
	}
}

// loginWatcher notes whether a password is sent. During a login, each write is one message.
type loginWatcher struct {
	io.Writer
	sentPassword bool
}

func (w *loginWatcher) Write(message []byte) (int, error) {
	if !w.sentPassword && len(message) > 0 && message[0] == passwordMessage {
		w.sentPassword = true
	}
	return w.Writer.Write(message)
}
