package session

import (
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
)

// Backend returns the session as other sessions see it.
func (s *Session) Backend() *engine.Backend { return s.backend }

// Rest tells other sessions that this one now waits for its client.
func (s *Session) Rest() {
	state := engine.Idle
	switch s.tx.state {
	case block:
		state = engine.IdleInTransaction
	case failedBlock:
		state = engine.IdleInFailure
	}
	s.backend.Rested(state, s.tx.started, s.settings.Effect().ApplicationName)
}

// AuditText returns the SQL that the last message concerned, without any password.
func (s *Session) AuditText() string { return bind.WithoutPassword(s.source) }

// Holds reports whether the session has a snapshot of a source, or memory for a query.
func (s *Session) Holds() bool { return s.client.Holds() }
