package wire

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"sync"
)

// alpn is the protocol's name, which keeps a client of another protocol from being turned against this one.
const alpn = "postgresql"

// sealer encrypts a connection's output in memory. A tls.Conn is ruined by a write that is interrupted, as cancelling does to
// one that waits for a slow client. So it never waits: the writer takes its records, and sends them as it would plain messages.
type sealer struct {
	net.Conn
	secure *tls.Conn

	mu        sync.Mutex // reading may write too
	gathering bool       // once the handshake is over
	sealed    []byte
}

func (s *sealer) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.gathering {
		return s.Conn.Write(p)
	}
	s.sealed = append(s.sealed, p...)
	return len(p), nil
}

// seal appends the records for some data to dst.
func (s *sealer) seal(dst []byte, data ...[]byte) ([]byte, error) {
	s.mu.Lock()
	s.sealed = append(dst, s.sealed...)
	s.mu.Unlock()
	var err error
	for i := 0; i < len(data) && err == nil; i++ {
		_, err = s.secure.Write(data[i])
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	dst, s.sealed = s.sealed, nil
	return dst, err
}

// startTLS makes the handshake. Nothing may have been read ahead, since that would pass for having been encrypted.
func (c *connection) startTLS(ctx context.Context) error {
	s := &sealer{Conn: c.socket.conn}
	s.secure = tls.Server(s, &tls.Config{
		Certificates: []tls.Certificate{*c.config.Certificate}, MinVersion: tls.VersionTLS12, NextProtos: []string{alpn},
		SessionTicketsDisabled: true,
	})
	if err := s.secure.HandshakeContext(ctx); err != nil {
		c.log.Info("a TLS handshake failed", "error", err)
		return fmt.Errorf("%w: %w", errClientGone, err)
	}
	s.gathering = true
	c.socket.secure, c.out.sealer = s.secure, s
	return nil
}
