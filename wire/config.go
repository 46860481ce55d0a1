package wire

import (
	"crypto/tls"
	"log/slog"
	"net/netip"
	"time"
)

// TLSPolicy says which clients must use TLS, where there is a certificate.
type TLSPolicy uint8

// The policies.
const (
	TLSForRemote TLSPolicy = iota // those that are not on loopback
	TLSForAll
	TLSForNone
)

// Config is how a Server treats clients. A limit of 0 is none, unless it says otherwise.
type Config struct {
	Certificate *tls.Certificate // nil declines TLS
	RequireTLS  TLSPolicy

	Connections  int
	MessageSize  int           // of those that carry SQL or data; 0 is DefaultMessageSize
	LoginTimeout time.Duration // 0 is DefaultLoginTimeout
	// DrainTimeout is how long a shutdown waits for statements and transactions to end. 0 ends them at once.
	DrainTimeout time.Duration
}

const (
	// DefaultMessageSize is modest because a message lies outside the memory budget.
	DefaultMessageSize = 64 << 20
	// DefaultLoginTimeout is PostgreSQL's authentication_timeout.
	DefaultLoginTimeout = time.Minute
)

func (c *Config) requiresTLS(client netip.Addr) bool {
	return c.Certificate != nil && (c.RequireTLS == TLSForAll || c.RequireTLS == TLSForRemote && !client.IsLoopback())
}

// Observer is told what clients do. It must be safe for concurrent use.
type Observer interface {
	// Login is given the SQLSTATE of a refusal, or 00000.
	Login(sqlstate string)
	// Statement is called for each simple query and each Execute, and for any other message that fails.
	Statement(sqlstate string, took time.Duration)
}

type unobserved struct{}

func (unobserved) Login(string)                    {}
func (unobserved) Statement(string, time.Duration) {}

// AuditLevel is above every level that a log can be limited to, so that asking for an audit is enough.
const AuditLevel = slog.LevelError + 4
