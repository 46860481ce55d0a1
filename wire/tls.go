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

// encrypter encrypts a connection's output in memory. A tls.Conn is ruined by a write that is interrupted, as cancelling does to
// one that waits for a slow client. So it never waits: the writer takes its records, and sends them as it would plain messages.
type encrypter struct {
	net.Conn
	secure *tls.Conn

	mu        sync.Mutex // reading may write too
	gathering bool       // once the handshake is over
	encrypted []byte
}

func (e *encrypter) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.gathering {
		return e.Conn.Write(p)
	}
	e.encrypted = append(e.encrypted, p...)
	return len(p), nil
}

// encrypt appends the records for some data to dst.
func (e *encrypter) encrypt(dst []byte, data ...[]byte) ([]byte, error) {
	e.mu.Lock()
	e.encrypted = append(dst, e.encrypted...)
	e.mu.Unlock()
	var err error
	for i := 0; i < len(data) && err == nil; i++ {
		_, err = e.secure.Write(data[i])
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	dst, e.encrypted = e.encrypted, nil
	return dst, err
}

// startTLS makes the handshake. Nothing may have been read ahead, since that would pass for having been encrypted.
func (c *connection) startTLS(ctx context.Context) error {
	e := &encrypter{Conn: c.socket.conn}
	e.secure = tls.Server(e, &tls.Config{
		Certificates: []tls.Certificate{*c.config.Certificate}, MinVersion: tls.VersionTLS12, NextProtos: []string{alpn},
		SessionTicketsDisabled: true,
	})
	if err := e.secure.HandshakeContext(ctx); err != nil {
		c.log.Info("a TLS handshake failed", "error", err)
		return fmt.Errorf("%w: %w", errClientGone, err)
	}
	e.gathering = true
	c.socket.secure, c.out.encrypter = e.secure, e
	return nil
}
