package mysql

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"strings"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/source"
	"pgsmj/internal/source/pool"
)

// loginServer plays a server whose account needs the password itself, as far as the end of the login.
type loginServer struct {
	tls     *tls.Config // nil if it offers none
	plugin  string
	atOnce  bool // the greeting names the plugin
	twoAsks bool

	conn     net.Conn
	sequence byte
	received []byte
}

func (s *loginServer) send(payload string) {
	header := binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(s.sequence)<<24)
	_, _ = s.conn.Write(append(header, payload...)) // The client may have hung up.
}

func (s *loginServer) receive() []byte {
	var header [4]byte
	_, _ = io.ReadFull(s.conn, header[:]) // Likewise.
	payload := make([]byte, binary.LittleEndian.Uint32(header[:])&0xFFFFFF)
	_, _ = io.ReadFull(s.conn, payload)
	s.sequence, s.received = header[3]+1, append(s.received, payload...)
	return payload
}

func (s *loginServer) serve() {
	const protocol41, ssl, secureConnection, pluginAuth, sslRequestSize = 0x200, 0x800, 0x8000, 0x80000, 32
	flags, first := uint32(1|protocol41|secureConnection|pluginAuth), "mysql_native_password"
	if s.tls != nil {
		flags |= ssl
	}
	if s.atOnce {
		first = s.plugin
	}
	halves := string(binary.LittleEndian.AppendUint32(nil, flags))
	s.send("\x0a8.0.0\x00\x01\x00\x00\x0012345678\x00" + halves[:2] + "\x2d\x02\x00" + halves[2:] + "\x15" + strings.Repeat("\x00", 10) +
		"123456789012\x00" + first + "\x00")
	if len(s.receive()) == sslRequestSize {
		s.conn = tls.Server(s.conn, s.tls)
		s.receive()
	}
	if !s.atOnce {
		s.send("\xfe" + s.plugin + "\x00\x04Password: ")
		s.receive()
	}
	if s.twoAsks {
		s.send("\x04Code: ")
		s.receive()
	}
	s.send("\xff\x15\x04#28000the end of the login")
}

func TestCleartextLogin(t *testing.T) {
	certificate := pgtest.NewCertificate(t)
	pair, err := tls.X509KeyPair(certificate.PEM, certificate.KeyPEM)
	if err != nil {
		t.Fatal(err)
	}
	offered := &tls.Config{Certificates: []tls.Certificate{pair}}
	token := strings.Repeat("secret", 200) // as long as one of IAM's
	const finished, refused = "the end of the login", "only over TLS"
	for _, c := range []struct {
		server     loginServer
		mode, want string
		times      int // that the password is sent
	}{
		{loginServer{tls: offered, plugin: "mysql_clear_password"}, "prefer", finished, 1},
		{loginServer{tls: offered, plugin: "mysql_clear_password", atOnce: true}, "require", finished, 1},
		{loginServer{tls: offered, plugin: "dialog"}, "require", finished, 1},
		{loginServer{tls: offered, plugin: "dialog", twoAsks: true}, "require", "more than a password", 1},
		{loginServer{tls: offered, plugin: "mysql_clear_password"}, "disable", refused, 0},
		{loginServer{plugin: "mysql_clear_password"}, "prefer", refused, 0},
		{loginServer{plugin: "mysql_clear_password", atOnce: true}, "prefer", refused, 0},
		{loginServer{plugin: "dialog"}, "prefer", refused, 0},
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		served := make(chan error)
		go func() {
			var err error
			c.server.conn, err = listener.Accept()
			if err == nil {
				c.server.serve()
				_ = c.server.conn.Close() // The client may have hung up.
			}
			served <- listener.Close()
		}()
		s, err := New("m", "mysql://app:"+token+"@"+listener.Addr().String()+"/db?sslmode="+c.mode, source.Options{Quota: pool.NewQuota(1)})
		if err != nil {
			t.Fatal(err)
		}
		failure := s.Ping(t.Context())
		if err := <-served; err != nil {
			t.Fatal(err)
		}
		times := bytes.Count(c.server.received, []byte(token+"\x00"))
		if failure == nil || !strings.Contains(failure.Error(), c.want) || times != c.times {
			t.Errorf("%s with sslmode=%s: the password was sent %d times, want %d; got %v, want %s", c.server.plugin, c.mode, times, c.times, failure, c.want)
		}
	}
}
