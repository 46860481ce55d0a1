package integration

import (
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"
)

// saltShown starts to log in, and returns the salt and the iteration count of the server's challenge.
func (p *proxy) saltShown(t *testing.T, user string) string {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", p.address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	client := pgproto3.NewFrontend(conn, conn)
	var answer pgproto3.BackendMessage
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": user}},
		&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=nonce")},
	} {
		client.Send(message)
		err = client.Flush()
		if err == nil {
			answer, err = client.Receive()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	_, factors, _ := strings.Cut(string(answer.(*pgproto3.AuthenticationSASLContinue).Data), ",")
	return factors
}

func TestUnknownUserKeepsItsSalt(t *testing.T) {
	t.Parallel()
	data := newDataSet(t, dataSetup{})
	for _, folder := range []string{"", t.TempDir()} {
		var salts []string
		for range 2 {
			t.Run("a start", func(t *testing.T) {
				p := startProxy(t, data, defaultBudget, withoutSources, withDataDir(folder), withUsers(t, "ann"))
				salts = append(salts, p.saltShown(t, "eve"))
				p.reload(t, withUsers(t, "ann", "bob"))
				salts = append(salts, p.saltShown(t, "eve"))
				if genuine := p.saltShown(t, "bob"); len(genuine) != len(salts[0]) {
					t.Errorf("a user is shown %s, and a stranger %s", genuine, salts[0])
				}
			})
		}
		for _, salt := range salts {
			if salt != salts[0] {
				t.Fatalf("with data folder %q, the salts are %q", folder, salts)
			}
		}
	}
}
