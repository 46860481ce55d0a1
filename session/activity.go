package session

import "pgsmj/session/engine"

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
