package wire

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/auth"
	"pgsmj/internal/engine"
)

// script is a client that sends some bytes and leaves.
type script struct {
	net.Conn
	in  io.Reader
	out bytes.Buffer
}

func newScript(t *testing.T, data []byte) *script {
	near, far := net.Pipe()
	t.Cleanup(func() { _ = far.Close() })
	return &script{Conn: near, in: bytes.NewReader(data)}
}

func (s *script) Read(p []byte) (int, error)  { return s.in.Read(p) }
func (s *script) Write(p []byte) (int, error) { return s.out.Write(p) }

func encodeAll(messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, m := range messages {
		data, _ = m.Encode(data)
	}
	return data
}

// FuzzStartup checks that nothing which a client can send before it has logged in is a fault of ours, or lets it in.
func FuzzStartup(f *testing.F) {
	startup := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "ann"}}
	f.Add(encodeAll(&pgproto3.SSLRequest{}))
	f.Add(encodeAll(&pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("1234")}))
	f.Add(encodeAll(&pgproto3.StartupMessage{ProtocolVersion: 3<<16 | 2, Parameters: map[string]string{"user": "x", "options": `-c a=\ b`}}))
	f.Add(encodeAll(startup, &pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=nonce")},
		&pgproto3.SASLResponse{Data: []byte("c=biws,r=nonce,p=AAAA")}))
	log := slog.New(slog.DiscardHandler)
	e, err := engine.New(f.Context(), engine.Config{
		Users: map[string]*auth.Verifier{"ann": auth.Decoy("ann", nil, nil)}, Memory: 64 << 20, SpillDir: f.TempDir(), Log: log,
	})
	if err != nil {
		f.Fatal(err)
	}
	defer e.Close()
	server := NewServer(e, log, Config{})
	f.Fuzz(func(t *testing.T, data []byte) {
		client := newScript(t, data)
		server.serveClient(t.Context(), t.Context(), client)
		replies := pgproto3.NewFrontend(bytes.NewReader(bytes.TrimLeft(client.out.Bytes(), "N")), nil)
		for reply, err := replies.Receive(); err == nil; reply, err = replies.Receive() {
			failure, failed := reply.(*pgproto3.ErrorResponse)
			if _, admitted := reply.(*pgproto3.AuthenticationOk); admitted || failed && failure.Code == "XX000" {
				t.Fatalf("got %+v", reply)
			}
		}
	})
}

// FuzzMessages checks that the reader ends, and makes no more messages than there are headers.
func FuzzMessages(f *testing.F) {
	f.Add(encodeAll(&pgproto3.Query{String: "SELECT 1"}, &pgproto3.Terminate{}))
	f.Add(encodeAll(&pgproto3.Parse{Name: "s", Query: "SELECT $1", ParameterOIDs: []uint32{23}},
		&pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1}, Parameters: [][]byte{{0, 0, 0, 1}, nil}, ResultFormatCodes: []int16{0}},
		&pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{}))
	f.Add(encodeAll(&pgproto3.CopyData{Data: []byte("1\n")}, &pgproto3.CopyFail{Message: "no"}, &pgproto3.CopyDone{}, &pgproto3.Flush{},
		&pgproto3.FunctionCall{Function: 1, ArgFormatCodes: []uint16{0}, Arguments: [][]byte{{1}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := newReader(&socket{conn: newScript(t, data)}, 1<<16)
		for count := 0; ; count++ {
			if _, err := r.receive(context.WithoutCancel(t.Context())); err != nil {
				return
			} else if count*headerLength >= len(data) {
				t.Fatalf("%d messages from %d bytes", count+1, len(data))
			}
		}
	})
}
